//! The values that a run takes, and how given ones are checked and completed.

use mcp_core::spelling::nearest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{MAX_OUTPUT_BYTES, Pipeline};

/// A value that a pipeline takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub name: String,
    /// What to give.
    pub description: Option<String>,
    /// The type of the value.
    #[serde(rename = "type")]
    pub value_type: InputType,
    /// Whether a run must be given it.
    pub required: bool,
    /// The value when none is given.
    pub default: Option<Value>,
}

/// The type of an input. Text given for any type but `string` is read as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputType {
    /// Text.
    String,
    /// A number.
    Number,
    /// True or false.
    Boolean,
    /// A list.
    Array,
    /// Keys and values.
    Object,
}

/// Why a run cannot take the inputs that it was given.
#[derive(Debug, PartialEq)]
pub(crate) struct InputFault {
    pub(crate) message: String,
    pub(crate) suggestion: String,
}

impl InputType {
    pub(super) const NAMES: &[&str] = &["string", "number", "boolean", "array", "object"];

    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Null | Value::String(_) => Self::String,
            Value::Number(_) => Self::Number,
            Value::Bool(_) => Self::Boolean,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub(crate) fn example(self) -> &'static str {
        match self {
            Self::String => "text",
            Self::Number => "a number, such as 3",
            Self::Boolean => "true or false",
            Self::Array => "a JSON list, such as [\"a\", \"b\"]",
            Self::Object => "a JSON object, such as {\"a\": 1}",
        }
    }

    pub(super) fn convert(self, value: Value) -> Option<Value> {
        let value = match (self, value) {
            (Self::String, Value::String(text)) => text.into(),
            (Self::String, other) => other.to_string().into(),
            (Self::Boolean, Value::String(text)) => serde_json::from_str(&text.to_lowercase()).ok()?,
            (_, Value::String(text)) => serde_json::from_str(&text).ok()?,
            (_, other) => other,
        };
        (Self::of(&value) == self).then_some(value)
    }
}

impl Pipeline {
    /// A value of the right type for every input, from `given` or else from its default.
    pub(crate) fn resolve_inputs(&self, given: &Map<String, Value>) -> Result<Map<String, Value>, InputFault> {
        let names = || self.inputs.iter().map(|input| input.name.as_str());
        if let Some(unknown) = given.keys().find(|key| names().all(|name| name != *key)) {
            let suggestion = match nearest(unknown, names()) {
                Some(near) => format!("Did you mean `{near}`?"),
                None if self.inputs.is_empty() => "It takes no inputs.".to_owned(),
                None => format!("Its inputs are: {}.", names().collect::<Vec<_>>().join(", ")),
            };
            return Err(InputFault {
                message: format!("Pipeline `{}` has no input `{unknown}`.", self.name),
                suggestion,
            });
        }
        self.inputs.iter().map(|input| Ok((input.name.clone(), input.resolve(given.get(&input.name))?))).collect()
    }
}

impl Input {
    fn resolve(&self, given: Option<&Value>) -> Result<Value, InputFault> {
        let name = &self.name;
        let fault = |message: String, suggestion: String| InputFault { message, suggestion };
        let Some(given) = given.filter(|value| !value.is_null()) else {
            let about = self.description.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
            return self.default.clone().ok_or_else(|| {
                let suggestion = format!("Give it a value; on the command line, with --input {name}=VALUE.");
                fault(format!("The input `{name}` is required{about}."), suggestion)
            });
        };
        if given.to_string().len() > MAX_OUTPUT_BYTES {
            return Err(fault(format!("The input `{name}` is over 8 MiB."), "Pass the path of a file instead.".into()));
        }
        self.value_type.convert(given.clone()).ok_or_else(|| {
            fault(format!("The input `{name}` has the wrong type."), format!("Give {}.", self.value_type.example()))
        })
    }
}
