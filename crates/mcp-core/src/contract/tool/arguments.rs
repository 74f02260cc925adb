//! Repairs the slips that language models make in arguments, such as `"5"` for `5` or `""` for an absent value, then
//! validates them against the input schema.
//!
//! Bounds come from `schemars` attributes such as `range` and `length`. Two keywords are our own:
//! `#[schemars(extend("x-max-bytes" = 16384))]` limits a string in bytes, and
//! `#[schemars(extend("x-aliases" = {"reply": "respuesta"}))]` gives an enum other spellings.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{checked::FAULT, schema};
use crate::{Error, Result, codes, contract::message_limits, text::spelling::suggestion};

/// How deep free-form JSON may nest.
const MAX_DEPTH: usize = 32;

/// Gemini CLI adds this to every call.
const HOST_EXTRA: &str = "wait_for_previous";

/// Reads a request from JSON the way a tool does. Numbers and booleans may be text, so it suits web forms too.
pub fn parse<T: DeserializeOwned + JsonSchema + 'static>(given: Value) -> Result<T> {
    typed(conform(given, &schema::input::<T>())?)
}

/// Holds a request that was built in Rust to the limits in its schema. A service calls it, so that the limits bind
/// programs that embed it as they bind MCP clients.
pub fn validated<T: Serialize + DeserializeOwned + JsonSchema + 'static>(request: T) -> Result<T> {
    parse(serde_json::to_value(request).map_err(Error::internal)?)
}

/// Whether a request of this type has a field called `name`.
#[cfg(feature = "http")]
pub(crate) fn has_field<T: JsonSchema + 'static>(name: &str) -> bool {
    schema::input::<T>()["properties"].get(name).is_some()
}

/// Refuses text that is only white space, which a schema's minimum length lets through.
pub fn require_text(field: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() { Err(invalid(field, "is blank", "Fill it in.")) } else { Ok(()) }
}

pub(super) fn conform(mut given: Value, schema: &Value) -> Result<Value> {
    if given.is_null() {
        given = json!({});
    }
    if let Some(arguments) = given.as_object_mut() {
        arguments.shift_remove(HOST_EXTRA);
    }
    conform_value(&mut given, schema, "")?;
    Ok(given)
}

pub(super) fn typed<T: DeserializeOwned>(conformed: Value) -> Result<T> {
    serde_path_to_error::deserialize(conformed).map_err(|fault| {
        let path = if fault.path().iter().len() == 0 { String::new() } else { fault.path().to_string() };
        let reason: String = fault.inner().to_string().chars().take(300).collect();
        invalid(&path, &format!("is not valid: {}", reason.trim_end_matches('.')), "Correct it and call again.")
    })
}

/// A value as an error quotes it: short, whatever its size.
pub(super) fn excerpt(value: &Value) -> String {
    match value {
        Value::String(text) if text.chars().nth(60).is_some() => {
            format!("{}…", json!(text.chars().take(60).collect::<String>()))
        }
        Value::Array(_) => "an array".into(),
        Value::Object(_) => "an object".into(),
        short => short.to_string(),
    }
}

fn conform_value(value: &mut Value, schema: &Value, path: &str) -> Result<()> {
    let Some(expected) = schema["type"].as_str() else { return check_depth(value, path) };
    coerce(value, expected).map_err(|error| error.with_field(path))?;
    match (expected, &mut *value) {
        ("object", Value::Object(object)) if schema.get("properties").is_some() => conform_object(object, schema, path),
        ("object", Value::Object(map)) => conform_map(map, schema, path),
        ("array", Value::Array(elements)) => conform_array(elements, schema, path),
        ("string", Value::String(text)) => conform_string(text, schema, path),
        ("integer", Value::Number(number)) if !number.is_f64() => check_range(value, schema, path),
        ("number", Value::Number(_)) => check_range(value, schema, path),
        ("boolean", Value::Bool(_)) => Ok(()),
        _ => {
            let article = if expected.starts_with(['a', 'i', 'o']) { "an" } else { "a" };
            let problem = format!("must be {article} {expected}, but is {}", excerpt(value));
            Err(invalid(path, &problem, &format!("Send {article} {expected}. {}", description(schema))))
        }
    }
}

fn coerce(value: &mut Value, expected: &str) -> Result<()> {
    if let Value::String(text) = value
        && expected != "string"
    {
        message_limits::check_size(text.as_bytes())?;
        let parsed =
            if expected == "boolean" { serde_json::from_str(&text.to_lowercase()) } else { serde_json::from_str(text) };
        if let Ok(parsed) = parsed {
            *value = parsed;
        }
    }
    const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;
    if expected == "integer"
        && value.is_f64()
        && let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() <= LARGEST_EXACT)
    {
        *value = (whole as i64).into();
    }
    Ok(())
}

fn conform_object(object: &mut Map<String, Value>, schema: &Value, path: &str) -> Result<()> {
    let properties = &schema["properties"];
    let required = || schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_open = schema["additionalProperties"] != false;
    if let Some(unknown) = object.keys().find(|key| !is_open && properties.get(key).is_none()) {
        return Err(unknown_key(unknown, properties, path));
    }
    object.retain(|key, value| {
        let is_blank = value.is_null() || *value == "" || *value == "null";
        !is_blank || (!value.is_null() && required().any(|name| name == key))
    });
    if let Some(missing) = required().find(|name| !object.contains_key(*name)) {
        let recovery = format!("Add it. {}", description(&properties[missing]));
        return Err(invalid(&join(path, missing), "is required", &recovery));
    }
    object.iter_mut().try_for_each(|(key, value)| {
        conform_value(value, properties.get(key).unwrap_or(&schema["additionalProperties"]), &join(path, key))
    })
}

fn conform_map(map: &mut Map<String, Value>, schema: &Value, path: &str) -> Result<()> {
    check_count(map.len(), schema, ["minProperties", "maxProperties"], "entries", path)?;
    map.iter_mut().try_for_each(|(key, value)| conform_value(value, &schema["additionalProperties"], &join(path, key)))
}

fn conform_array(elements: &mut [Value], schema: &Value, path: &str) -> Result<()> {
    check_count(elements.len(), schema, ["minItems", "maxItems"], "items", path)?;
    let fails_alone = schema["items"][schema::FAILS_ALONE] == true;
    for (index, element) in elements.iter_mut().enumerate() {
        if fails_alone && element.get(FAULT).is_some() {
            continue;
        }
        match conform_value(element, &schema["items"], &format!("{path}[{index}]")) {
            Err(error) if fails_alone => *element = json!({ FAULT: error }),
            outcome => outcome?,
        }
    }
    Ok(())
}

fn conform_string(text: &mut String, schema: &Value, path: &str) -> Result<()> {
    if let Some(choices) = schema["enum"].as_array() {
        let choices: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
        *text = choose(text, &choices, &schema[schema::ALIASES], path)?.to_owned();
    }
    if schema["format"] == "uuid" && text.parse::<uuid::Uuid>().is_err() {
        let problem = format!("must be an id, but is {}", excerpt(&text.as_str().into()));
        return Err(invalid(path, &problem, &format!("Send the whole id, as a tool gave it. {}", description(schema))));
    }
    if let Some(most) = schema[schema::MAX_BYTES].as_u64().filter(|most| text.len() as u64 > *most) {
        return Err(too_large(path, &format!("is {} bytes long", text.len()), &schema::size_in_words(most)));
    }
    check_count(text.chars().count(), schema, ["minLength", "maxLength"], "characters", path)?;
    match schema["pattern"].as_str() {
        Some(pattern) if !regex::Regex::new(pattern).map_err(Error::internal)?.is_match(text) => {
            Err(invalid(path, &format!("must match {pattern}"), &format!("Correct it. {}", description(schema))))
        }
        _ => Ok(()),
    }
}

fn choose<'a>(given: &str, choices: &[&'a str], aliases: &'a Value, path: &str) -> Result<&'a str> {
    let lower_case = given.trim().to_lowercase();
    let chosen = choices.iter().copied().find(|choice| choice.to_lowercase() == lower_case);
    chosen.or_else(|| aliases[&lower_case].as_str()).ok_or_else(|| {
        let recovery = format!("{}Use one of: {}.", suggestion(given, choices.iter().copied()), choices.join(", "));
        invalid(path, &format!("cannot be {}", excerpt(&given.into())), &recovery)
    })
}

fn check_range(value: &Value, schema: &Value, path: &str) -> Result<()> {
    let (least, most) = (&schema["minimum"], &schema["maximum"]);
    let number = value.as_f64();
    if (least.is_null() || number >= least.as_f64()) && (most.is_null() || number <= most.as_f64()) {
        return Ok(());
    }
    let range = match (least, most) {
        (least, Value::Null) => format!("at least {least}"),
        (Value::Null, most) => format!("at most {most}"),
        (least, most) => format!("from {least} to {most}"),
    };
    Err(invalid(path, &format!("must be {range}, but is {value}"), "Send a number in that range."))
}

fn check_count(count: usize, schema: &Value, [least, most]: [&str; 2], unit: &str, path: &str) -> Result<()> {
    match (schema[least].as_u64(), schema[most].as_u64()) {
        (_, Some(most)) if count as u64 > most => {
            Err(too_large(path, &format!("has {count} {unit}"), &most.to_string()))
        }
        (Some(least), _) if (count as u64) < least => {
            let problem = if count == 0 { "is empty".into() } else { format!("has fewer than {least} {unit}") };
            Err(invalid(path, &problem, &format!("Fill it in. {}", description(schema))))
        }
        _ => Ok(()),
    }
}

fn check_depth(value: &Value, path: &str) -> Result<()> {
    fn nests_past(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(_) | Value::Object(_) if levels == 0 => true,
            Value::Array(elements) => elements.iter().any(|element| nests_past(element, levels - 1)),
            Value::Object(entries) => entries.values().any(|entry| nests_past(entry, levels - 1)),
            _ => false,
        }
    }
    if nests_past(value, MAX_DEPTH) {
        return Err(too_large(path, "is nested too deeply", &format!("{MAX_DEPTH} levels")));
    }
    Ok(())
}

fn unknown_key(key: &str, properties: &Value, path: &str) -> Error {
    let known: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
    let recovery = match known.as_slice() {
        [] => "This tool takes no arguments.".to_owned(),
        known => format!("{}The known ones are: {}.", suggestion(key, known.iter().copied()), known.join(", ")),
    };
    invalid(&join(path, key), "is not a known argument", &recovery)
}

fn invalid(path: &str, problem: &str, recovery: &str) -> Error {
    match path {
        "" => Error::new(codes::INVALID_ARGUMENT, format!("The input {problem}."), recovery.trim_end()),
        _ => Error::invalid(path, format!("`{path}` {problem}."), recovery.trim_end()),
    }
}

fn too_large(path: &str, problem: &str, limit: &str) -> Error {
    let message = format!("`{path}` {problem}, and the limit is {limit}.");
    Error::new(codes::TOO_LARGE, message, "Shorten it, or send it in several parts.").with_field(path)
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

fn join(path: &str, key: &str) -> String {
    let key: String = key.chars().take(100).collect();
    if path.is_empty() { key } else { format!("{path}.{key}") }
}
