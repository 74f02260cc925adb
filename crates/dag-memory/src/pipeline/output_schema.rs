//! A stage's `output_schema`, compiled.

use serde_json::Value;

use super::problem::Problems;
use super::read::yaml::Node;

/// The keywords of JSON Schema, from draft 4 to 2020-12, whose value is a schema or a list of them.
const OF_SCHEMAS: &str = "items prefixItems additionalItems unevaluatedItems contains additionalProperties \
    unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema";
/// Those whose value has a schema under each of the user's own names.
const OF_NAMED_SCHEMAS: &str = "properties patternProperties dependentSchemas dependencies definitions $defs";
const OF_VALUES: &str = "type required enum const description title default examples format pattern minimum maximum \
    exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minContains \
    maxContains minProperties maxProperties dependentRequired contentEncoding contentMediaType deprecated readOnly \
    writeOnly id $id $schema $ref $anchor $comment $vocabulary $dynamicRef $dynamicAnchor $recursiveRef \
    $recursiveAnchor";

#[derive(Debug)]
pub(crate) struct OutputSchema {
    pub(crate) json: Value,
    validator: jsonschema::Validator,
}

impl OutputSchema {
    /// A `$ref` to another document is an error: nothing is ever fetched.
    pub(super) fn compile(json: Value) -> Result<Self, String> {
        let validator =
            jsonschema::options().should_validate_formats(true).build(&json).map_err(|error| describe(&error))?;
        Ok(Self { json, validator })
    }

    /// JSON Schema ignores a keyword that it does not know, so `requierd: [approved]` would let anything pass.
    pub(super) fn check_keywords(schema: &Node, problems: &mut Problems) {
        let keywords = || [OF_VALUES, OF_NAMED_SCHEMAS, OF_SCHEMAS].into_iter().flat_map(|list| list.split(' '));
        schema.list().unwrap_or_default().iter().for_each(|item| Self::check_keywords(item, problems));
        for entry in schema.entries().unwrap_or_default() {
            let is_in = |list: &str| list.split(' ').any(|keyword| keyword == entry.key);
            if is_in(OF_SCHEMAS) {
                Self::check_keywords(&entry.value, problems);
            } else if is_in(OF_NAMED_SCHEMAS) {
                let named = entry.value.entries().unwrap_or_default();
                named.iter().for_each(|field| Self::check_keywords(&field.value, problems));
            } else if !is_in(OF_VALUES) && !entry.key.starts_with("x-") {
                let suggestion = match mcp_core::spelling::nearest(&entry.key, keywords()) {
                    Some(near) => format!("Did you mean `{near}`? A field of the output goes under `properties`."),
                    None => "A field of the output goes under `properties`.".to_owned(),
                };
                let message = format!("JSON Schema has no keyword `{}`, so it would check nothing.", entry.key);
                problems.error(entry.line, message, suggestion);
            }
        }
    }

    /// The `enum` of the field at a path such as `["review", "verdict"]`, if it has one that holds only texts.
    pub(super) fn choices(&self, fields: &[String]) -> Option<Vec<&str>> {
        let schema = fields.iter().fold(&self.json, |schema, field| &schema["properties"][field]);
        schema["enum"].as_array()?.iter().map(Value::as_str).collect()
    }

    /// The fields that it describes or requires.
    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        let described = self.json["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        described.chain(self.json["required"].as_array().into_iter().flatten().filter_map(Value::as_str))
    }

    /// The first few ways in which `output` does not fit.
    pub(crate) fn check(&self, output: &Value) -> Result<(), String> {
        let faults: Vec<String> = self.validator.iter_errors(output).take(5).map(|error| describe(&error)).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
    }
}

fn describe(error: &jsonschema::ValidationError<'_>) -> String {
    // The message quotes the value, which can be megabytes.
    let full = error.to_string();
    let message = if full.len() > 300 { error.masked().to_string() } else { full };
    match error.instance_path().as_str() {
        "" => message,
        path => format!("at {path}, {message}"),
    }
}
