//! A stage's `output_schema`, compiled.

use serde_json::Value;

#[derive(Debug)]
pub(crate) struct OutputSchema {
    pub(crate) json: Value,
    validator: jsonschema::Validator,
}

impl OutputSchema {
    /// A `$ref` to another document is an error: nothing is ever fetched.
    pub(super) fn compile(json: Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&json).map_err(|error| describe(&error))?;
        Ok(Self { json, validator })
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
