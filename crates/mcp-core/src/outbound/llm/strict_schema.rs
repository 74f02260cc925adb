//! Narrows a JSON Schema to the subset that structured-output APIs accept.

use serde_json::{Map, Value, json};

/// What becomes of the properties that a schema does not require.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Optional {
    Stays,
    /// OpenAI wants every property required, so null has to stand for "absent".
    BecomesNullable,
}

/// The schema with every object closed, and without bounds, formats or `oneOf`.
pub(super) fn narrow(schema: &Value, optional: Optional) -> Value {
    let narrow_each = |schemas: &Map<String, Value>| -> Value {
        schemas.iter().map(|(name, schema)| (name.clone(), narrow(schema, optional))).collect()
    };
    let mut narrowed = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let (keyword, value) = match (keyword.as_str(), value) {
            // Nothing may stand beside a reference.
            ("$ref", _) => return json!({ "$ref": value }),
            ("type" | "enum" | "const" | "description" | "required", _) => (keyword.as_str(), value.clone()),
            ("properties" | "$defs", Value::Object(schemas)) => (keyword.as_str(), narrow_each(schemas)),
            ("items", _) => ("items", narrow(value, optional)),
            ("anyOf" | "oneOf", Value::Array(all)) => ("anyOf", all.iter().map(|one| narrow(one, optional)).collect()),
            _ => continue,
        };
        narrowed.insert(keyword.into(), value);
    }
    if narrowed.contains_key("properties") || schema["type"] == "object" {
        narrowed.insert("additionalProperties".into(), false.into());
        if optional == Optional::BecomesNullable {
            require_all(&mut narrowed);
        }
    }
    narrowed.into()
}

fn require_all(object: &mut Map<String, Value>) {
    let required = object.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Value::Object(properties) = object.entry("properties").or_insert_with(|| json!({})) else { return };
    for (name, schema) in properties.iter_mut() {
        if !required.iter().any(|required| required == name) && !allows_null(schema) {
            *schema = json!({ "anyOf": [schema.take(), { "type": "null" }] });
        }
    }
    let names = properties.keys().cloned().collect();
    object.insert("required".into(), names);
}

fn allows_null(schema: &Value) -> bool {
    let members = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    schema["type"] == "null" || members("type").any(|name| name == "null") || members("anyOf").any(allows_null)
}
