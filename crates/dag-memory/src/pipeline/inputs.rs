//! The values that a run takes, and how given ones are checked and completed.

use mcp_core::spelling::nearest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::template::truth;
use super::{MAX_OUTPUT_BYTES, Pipeline, json};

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
    /// Whether the file says `type`. If not, `default: 1.29` is a number only by guess, and may be a version.
    #[serde(skip)]
    pub(super) has_declared_type: bool,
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
pub(crate) struct InputError {
    pub(crate) message: String,
    pub(crate) suggestion: String,
}

/// Why a value cannot be an input's.
pub(super) struct ValueError {
    /// Follows "The input" or "The default".
    pub(super) what: String,
    pub(super) suggestion: String,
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
}

impl Pipeline {
    /// A value of the right type for every input, from `given` or else from its default.
    pub(crate) fn resolve_inputs(&self, given: &Map<String, Value>) -> Result<Map<String, Value>, InputError> {
        self.resolve_inputs_over(&Map::new(), given)
    }

    /// The same for a run that is resumed: what is not given again stays as it was in `earlier`.
    pub(crate) fn resolve_inputs_over(
        &self,
        earlier: &Map<String, Value>,
        given: &Map<String, Value>,
    ) -> Result<Map<String, Value>, InputError> {
        let names = || self.inputs.iter().map(|input| input.name.as_str());
        if let Some(unknown) = given.keys().find(|key| names().all(|name| name != *key)) {
            let suggestion = match nearest(unknown, names()) {
                Some(near) => format!("Did you mean `{near}`?"),
                None if self.inputs.is_empty() => "It takes no inputs.".to_owned(),
                None => format!("Its inputs are: {}.", names().collect::<Vec<_>>().join(", ")),
            };
            return Err(InputError {
                message: format!("Pipeline `{}` has no input `{unknown}`.", self.name),
                suggestion,
            });
        }
        let value_of = |input: &Input| match (given.get(&input.name), earlier.get(&input.name)) {
            (None, Some(kept)) if !kept.is_null() && InputType::of(kept) == input.value_type => Ok(kept.clone()),
            (given, kept) => input.resolve(given.or(kept)),
        };
        self.inputs.iter().map(|input| Ok((input.name.clone(), value_of(input)?))).collect()
    }
}

impl Input {
    fn resolve(&self, given: Option<&Value>) -> Result<Value, InputError> {
        let name = &self.name;
        let fault = |message: String, suggestion: String| InputError { message, suggestion };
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
        let value = match given {
            Value::String(text) => self.read(text),
            // By now 1.30 has been parsed as 1.3, so its spelling cannot be recovered.
            _ if json::may_be_rounded(given) || (given.is_f64() && self.value_type == InputType::String) => {
                let what = "came as a JSON number, which may have lost digits".to_owned();
                Err(ValueError { what, suggestion: "Send it as text, in quotes.".to_owned() })
            }
            _ if self.value_type == InputType::String => Ok(given.to_string().into()),
            _ => self.of_own_type(given.clone()),
        };
        value.map_err(|error| fault(format!("The input `{name}` {}.", error.what), error.suggestion))
    }

    /// The value that `text` stands for, unless reading it would change it.
    pub(super) fn read(&self, text: &str) -> Result<Value, ValueError> {
        let value = match self.value_type {
            InputType::String => return Ok(text.into()),
            InputType::Boolean => match text.trim() {
                digit @ ("0" | "1") => (digit == "1").into(),
                word => truth::yes_or_no(word).into(),
            },
            _ => serde_json::from_str(text).unwrap_or_default(),
        };
        let (value, bare) = (self.of_own_type(value)?, json::outside_quotes(text));
        if bare.matches(':').count() > json::count_keys(&value) {
            return Err(ValueError { what: "has a key twice".into(), suggestion: "Remove one of them.".into() });
        }
        let is_amount = self.value_type == InputType::Number && self.has_declared_type;
        let words = bare.split(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
        let mut respelt = words.filter_map(|word| Some((word, json::respelt(word)?)));
        let Some((written, number)) = respelt.find(|(word, number)| !is_amount || !json::is_same_amount(word, number))
        else {
            return Ok(value);
        };
        let for_text = if value.is_number() { "give the input `type: string`" } else { "put it in quotes" };
        let otherwise =
            if json::is_same_amount(written, &number) { format!("write {number}") } else { "round it".to_owned() };
        Err(ValueError {
            what: format!("would change: as a number, {written} is {number}"),
            suggestion: format!("If it is a version or an id, {for_text}. Otherwise {otherwise}."),
        })
    }

    pub(super) fn of_own_type(&self, value: Value) -> Result<Value, ValueError> {
        if InputType::of(&value) == self.value_type {
            return Ok(value);
        }
        Err(ValueError {
            what: "has the wrong type".into(),
            suggestion: format!("Give {}.", self.value_type.example()),
        })
    }
}
