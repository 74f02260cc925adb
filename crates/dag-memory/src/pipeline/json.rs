//! Finds what reading JSON would lose: a number's digits, or the first of two equal keys.

use serde_json::{Number, Value};

/// Beyond this, not every whole number has a 64-bit float of its own.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

/// The number that `text` spells, if it would print differently, as `1.30` and `1e3` do.
pub(super) fn respelt(text: &str) -> Option<Number> {
    text.parse().ok().filter(|number: &Number| number.to_string() != text)
}

/// Whether `number` is the very amount that `text` spells, however it prints.
pub(super) fn is_same_amount(text: &str, number: &Number) -> bool {
    let digits = |text: &str| {
        let before_exponent = text.split(['e', 'E']).next().unwrap_or_default();
        before_exponent.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    digits(text) == digits(&number.to_string())
}

/// The numbers and punctuation of valid JSON: all that stands outside its quoted texts.
pub(super) fn outside_quotes(json: &str) -> String {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_outside = |&c: &char| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        !is_quoted
    };
    json.chars().filter(is_outside).collect()
}

/// The number of keys in all the objects within `value`.
pub(super) fn count_keys(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_keys).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(count_keys).sum::<usize>(),
        _ => 0,
    }
}

/// Whether `value` holds a number so large that its last digits may have been rounded when it was read.
pub(super) fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(fields) => fields.values().any(may_be_rounded),
        _ => value.is_f64() && value.as_f64().is_some_and(|number| number.abs() >= LARGEST_EXACT),
    }
}
