//! Derives JSON Schemas that every MCP host accepts.

use std::{
    any::TypeId,
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// On an array's element: an invalid one gets an error of its own, and the call goes on with the rest.
pub(super) const FAILS_ALONE: &str = "x-fails-alone";
/// On a string: its limit in bytes of UTF-8.
pub(super) const MAX_BYTES: &str = "x-max-bytes";
/// On an enum: other spellings, each with the value that it stands for.
pub(super) const ALIASES: &str = "x-aliases";

const STANDARD_FORMATS: [&str; 6] = ["date", "date-time", "duration", "email", "uri", "uuid"];

type Node = Map<String, Value>;
/// Gives the schema of one type. The rest of the work is the same for all types, and so is compiled once.
type Generate = fn(SchemaGenerator) -> Schema;

/// The schema that arguments are validated against. It still has our own `x-` keywords.
pub(super) fn input<T: JsonSchema + 'static>() -> Arc<Value> {
    input_of(TypeId::of::<T>(), SchemaGenerator::into_root_schema_for::<T>)
}

fn input_of(request: TypeId, generate: Generate) -> Arc<Value> {
    static DERIVED: Mutex<BTreeMap<TypeId, Arc<Value>>> = Mutex::new(BTreeMap::new());
    let derive = || {
        let mut schema = derive(SchemaSettings::draft2020_12().for_deserialize(), generate);
        rewrite(&mut schema, &|node| {
            drop_null(node);
            simplify(node);
            if node.contains_key("properties") {
                node.entry("additionalProperties").or_insert(false.into());
            }
        });
        Arc::new(as_root(schema, json!({ "properties": {}, "additionalProperties": false })))
    };
    DERIVED.lock().unwrap_or_else(PoisonError::into_inner).entry(request).or_insert_with(derive).clone()
}

/// An input schema as hosts get it. Some drop bounds and defaults, so the descriptions repeat them.
pub(super) fn published(input: &Value) -> Value {
    let mut schema = input.clone();
    rewrite(&mut schema, &|node| {
        let limits = limits_in_words(node);
        if !limits.is_empty() {
            append_description(node, &limits.join(" "));
        }
        if let Some(bytes) = node.get(MAX_BYTES).cloned() {
            node.entry("maxLength").or_insert(bytes);
        }
        node.retain(|keyword, _| !keyword.starts_with("x-"));
    });
    schema
}

pub(super) fn output<T: JsonSchema>() -> Value {
    output_of(SchemaGenerator::into_root_schema_for::<T>)
}

fn output_of(generate: Generate) -> Value {
    let mut schema = derive(SchemaSettings::draft2020_12().for_serialize(), generate);
    rewrite(&mut schema, &|node| {
        simplify(node);
        // Results gain fields in later versions, which a client that kept this schema must not refuse.
        node.retain(|keyword, value| *value != false || keyword != "additionalProperties");
        node.retain(|keyword, _| !keyword.starts_with("x-") && keyword != "default");
        // A schema with no type looks like an oversight to a host, so a free-form value names them all.
        if node.keys().all(|keyword| keyword == "description") {
            node.insert("type".into(), json!(["string", "number", "boolean", "array", "object", "null"]));
        }
        split_types(node);
    });
    as_root(schema, json!({}))
}

fn derive(settings: SchemaSettings, generate: Generate) -> Value {
    let settings = settings.with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    generate(settings.into_generator()).to_value()
}

/// A root is an object, and the tool's own title and description stand for its type's.
fn as_root(schema: Value, defaults: Value) -> Value {
    let mut root = json!({ "type": "object" });
    for (keyword, value) in [defaults, schema].iter().filter_map(Value::as_object).flatten() {
        if keyword != "description" {
            root[keyword] = value.clone();
        }
    }
    root
}

/// Applies `change` to every schema inside `schema`, innermost first.
fn rewrite(schema: &mut Value, change: &impl Fn(&mut Node)) {
    if *schema == true {
        *schema = json!({});
    }
    let Value::Object(node) = schema else { return };
    for (keyword, inner) in node.iter_mut() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(|it| rewrite(it, change)),
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(branches)) => {
                branches.iter_mut().for_each(|it| rewrite(it, change));
            }
            ("items" | "additionalProperties", inner) => rewrite(inner, change),
            _ => {}
        }
    }
    change(node);
}

fn simplify(node: &mut Node) {
    node.retain(|keyword, value| match keyword.as_str() {
        "title" => false,
        "default" => !value.is_null() && *value != json!([]) && *value != json!({}) && *value != "",
        "format" => STANDARD_FORMATS.iter().any(|format| value == format),
        "additionalProperties" => *value != json!({}),
        _ => true,
    });
    if let Some(Value::String(description)) = node.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    if let Some(only) = node.shift_remove("const") {
        node.insert("enum".into(), json!([only]));
    }
    merge_enum_branches(node);
}

/// A Rust enum whose variants have doc comments comes as one branch for each. Hosts want one `enum`.
fn merge_enum_branches(node: &mut Node) {
    let Some(Value::Array(branches)) = node.get("oneOf") else { return };
    if !branches.iter().all(|branch| branch["type"] == "string" && branch["enum"].is_array()) {
        return;
    }
    let values: Value = branches.iter().filter_map(|branch| branch["enum"].as_array()).flatten().cloned().collect();
    let meaning =
        |branch: &Value| Some(format!("{}: {}", branch["enum"][0].as_str()?, branch["description"].as_str()?));
    let meanings: Vec<_> = branches.iter().filter_map(meaning).collect();
    node.shift_remove("oneOf");
    node.insert("type".into(), "string".into());
    node.insert("enum".into(), values);
    if !meanings.is_empty() {
        append_description(node, &meanings.join(" "));
    }
}

/// In an input, an optional value is one that is not required; null is accepted, but the schema does not list it.
fn drop_null(node: &mut Node) {
    if let Some(Value::Array(branches)) = node.get_mut("anyOf") {
        branches.retain(|branch| branch["type"] != "null");
        if let [Value::Object(only)] = branches.as_mut_slice() {
            let only = std::mem::take(only);
            node.shift_remove("anyOf");
            for (keyword, value) in only {
                node.entry(keyword).or_insert(value);
            }
        }
    }
    if let Some(Value::Array(values)) = node.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(types)) = node.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            node["type"] = only.clone();
        }
    }
}

/// Some hosts take one `type` a schema, so a value that may be null gets a branch for each.
fn split_types(node: &mut Node) {
    let Some(Value::Array(types)) = node.get("type").cloned() else { return };
    let mut rest = std::mem::take(node);
    node.extend(rest.shift_remove_entry("description"));
    if let Some(Value::Array(values)) = rest.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    let branches = types.into_iter().map(|name| {
        let mut branch = if name == "null" { Node::new() } else { rest.clone() };
        branch.insert("type".into(), name);
        Value::Object(branch)
    });
    node.insert("anyOf".into(), branches.collect());
}

fn append_description(node: &mut Node, more: &str) {
    let description = match node.get("description").and_then(Value::as_str) {
        Some(description) => format!("{description} {more}"),
        None => more.to_owned(),
    };
    node.insert("description".into(), description.into());
}

fn limits_in_words(node: &Node) -> Vec<String> {
    let span = |least: &str, most: &str, unit: &str| {
        let least = node.get(least).filter(|least| unit.is_empty() || **least != 1 || node.contains_key(most));
        match (least, node.get(most)) {
            (Some(least), Some(most)) => Some(format!("{least} to {most}{unit}.")),
            (Some(least), None) => Some(format!("At least {least}{unit}.")),
            (None, Some(most)) => Some(format!("At most {most}{unit}.")),
            (None, None) => None,
        }
    };
    [
        span("minimum", "maximum", ""),
        span("minLength", "maxLength", " characters"),
        span("minItems", "maxItems", " items"),
        node.get(MAX_BYTES).and_then(Value::as_u64).map(|bytes| format!("At most {}.", size_in_words(bytes))),
        node.get("format").and_then(Value::as_str).map(|format| format!("Format: {format}.")),
        node.get("default").map(|default| format!("Default: {default}.")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub(super) fn size_in_words(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}
