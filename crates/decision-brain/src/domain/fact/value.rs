//! What a fact states: a quantity with its unit, or a piece of text.

use std::borrow::Cow;
use std::fmt;

use mcp_core::wording::grouped;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

/// ISO 4217's code for a sum whose source names no currency.
pub(crate) const NO_CURRENCY: &str = "XXX";

/// A fact's value. In JSON it is `{"number": 1200000, "unit": "USD"}` or `{"text": "enterprise"}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "ValueFields", into = "ValueFields")]
#[non_exhaustive]
pub enum Value {
    /// A number or a range.
    Quantity(Quantity),
    /// A category, a name or a phrase.
    Text(String),
}

/// A number or a range, with its unit.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Quantity {
    /// The number in whole units, or the low end of a range.
    pub number: f64,
    /// The high end of a range.
    pub max: Option<f64>,
    /// An ISO currency code, `percent`, `months` or `count`. Empty in a proposal, it is taken from the quote.
    pub unit: String,
}

impl Value {
    /// A single number.
    pub fn number(number: f64, unit: impl Into<String>) -> Self {
        Self::Quantity(Quantity { number, max: None, unit: unit.into() })
    }

    /// A range of numbers.
    pub fn range(number: f64, max: f64, unit: impl Into<String>) -> Self {
        Self::Quantity(Quantity { number, max: Some(max), unit: unit.into() })
    }

    /// A category, a name or a phrase.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// The quantity, if this is one.
    pub fn as_quantity(&self) -> Option<&Quantity> {
        match self {
            Self::Quantity(quantity) => Some(quantity),
            Self::Text(_) => None,
        }
    }

    /// The text, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Quantity(_) => None,
            Self::Text(text) => Some(text),
        }
    }

    /// Whether it is a sum whose source named no currency.
    pub(crate) fn lacks_currency(&self) -> bool {
        self.as_quantity().is_some_and(|sum| sum.unit == NO_CURRENCY)
    }

    /// Equal for values that differ only in letter case, spacing or punctuation.
    pub(crate) fn normal_form(&self) -> String {
        match self {
            Self::Quantity(Quantity { number, max: None, unit }) => format!("{number} {unit}"),
            Self::Quantity(Quantity { number, max: Some(max), unit }) => format!("{number}..{max} {unit}"),
            Self::Text(text) => {
                let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
                words.collect::<Vec<_>>().join(" ").to_lowercase()
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantity(quantity) => quantity.fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}

/// As a person would write it: `$69,232.40`, `$1.2 million`, `12 to 15 months`, `4.5%`.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = match self.unit.as_str() {
            "USD" => ("$", ""),
            "EUR" => ("€", ""),
            "GBP" => ("£", ""),
            "percent" => ("", "%"),
            _ => ("", ""),
        };
        let write = |number: f64| {
            let sign = if number < 0.0 { "-" } else { "" };
            format!("{sign}{before}{}{after}", digits(number.abs(), !before.is_empty()))
        };
        formatter.write_str(&write(self.number))?;
        if let Some(max) = self.max {
            write!(formatter, " to {}", write(max))?;
        }
        match self.unit.as_str() {
            "USD" | "EUR" | "GBP" | "percent" | "count" | NO_CURRENCY | "" => Ok(()),
            "months" if self.number == 1.0 && self.max.is_none() => formatter.write_str(" month"),
            unit => write!(formatter, " {unit}"),
        }
    }
}

fn digits(number: f64, is_money: bool) -> String {
    for (scale, word) in [(1e9, "billion"), (1e6, "million")] {
        if number >= scale && number % (scale / 1000.0) == 0.0 {
            return format!("{} {word}", grouped(number / scale));
        }
    }
    let digits = grouped((number * 1e4).round() / 1e4);
    let lacks_cents = is_money && digits.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 1);
    if lacks_cents { digits + "0" } else { digits }
}

/// A quantity (`number` and `unit`, with `max` for a range) or a `text`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ValueFields {
    /// The number in whole units (1200000 for $1.2M), or the low end of a range. A loss is negative.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    number: Option<f64>,
    /// The high end of a range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max: Option<f64>,
    /// An ISO currency code such as `USD`, or `percent`, `months` or `count`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 40))]
    unit: Option<String>,
    /// A category, a name or a short phrase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 500))]
    text: Option<String>,
}

impl TryFrom<ValueFields> for Value {
    type Error = &'static str;

    fn try_from(fields: ValueFields) -> Result<Self, Self::Error> {
        match fields {
            ValueFields { number: Some(number), max, unit, text: None } => {
                Ok(Self::Quantity(Quantity { number, max, unit: unit.unwrap_or_default() }))
            }
            ValueFields { number: None, max: None, unit: None, text: Some(text) } => Ok(Self::Text(text)),
            _ => Err(r#"a value is either {"number": 1200000, "unit": "USD"} or {"text": "enterprise"}"#),
        }
    }
}

impl From<Value> for ValueFields {
    fn from(value: Value) -> Self {
        match value {
            Value::Quantity(Quantity { number, max, unit }) => {
                Self { number: Some(number), max, unit: Some(unit).filter(|unit| !unit.is_empty()), text: None }
            }
            Value::Text(text) => Self { number: None, max: None, unit: None, text: Some(text) },
        }
    }
}

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        ValueFields::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_print_as_people_write_them() {
        for (value, expected) in [
            (Value::number(69232.4, "USD"), "$69,232.40"),
            (Value::number(1_200_000.0, "EUR"), "€1.2 million"),
            (Value::number(1_234_567.0, "USD"), "$1,234,567"),
            (Value::number(-3000.0, "USD"), "-$3,000"),
            (Value::range(12.0, 15.0, "months"), "12 to 15 months"),
            (Value::number(1.0, "months"), "1 month"),
            (Value::number(4.5, "percent"), "4.5%"),
            (Value::number(1400.0, "count"), "1,400"),
            (Value::number(90.0, "CHF"), "90 CHF"),
        ] {
            assert_eq!(value.to_string(), expected);
        }
    }

    #[test]
    fn a_value_is_a_quantity_or_text_but_not_both() {
        let read = serde_json::from_str::<Value>;
        assert_eq!(read(r#"{"number": 1, "max": 2, "unit": "USD"}"#).unwrap(), Value::range(1.0, 2.0, "USD"));
        assert_eq!(read(r#"{"text": "smb"}"#).unwrap(), Value::text("smb"));
        assert!(read(r#"{"text": "smb", "number": 1}"#).is_err());
        assert!(read("{}").is_err());
    }
}
