//! Takes secrets out of text before it is stored or shown: those whose values are known, and those that fit a pattern.

mod names;
mod patterns;
mod process;
mod stream;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use self::names::{is_secret_name, may_be_secret_name, secrets_in_fields, secrets_in_variable};
pub(crate) use self::stream::StreamRedactor;
use self::values::Values;
use crate::text::excerpt;

/// What stands in the place of a secret.
pub(crate) const MARK: &str = "[REDACTED]";
/// Names a file with a JSON list of secrets, by which a run tells them to a dag-memory that one of its stages starts.
pub(crate) const FILE_VARIABLE: &str = "DAG_MEMORY_SECRETS_FILE";

/// The values that are known to be secret. With none, it still redacts by pattern. A clone is cheap.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<Values>);

/// Text without its secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Redacted {
    /// The text, with [`MARK`] for each secret.
    pub(crate) text: String,
    /// The kinds of secret that were found, such as "a private key". Empty if the text is unchanged.
    pub(crate) kinds: Vec<&'static str>,
}

/// Where known secrets stand in JSON that has to be stored whole. From it, a process that does not have them in its
/// environment learns them, and the store holds no second copy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Places(Vec<Range<usize>>);

/// A secret in a text.
struct Found {
    place: Range<usize>,
    kind: &'static str,
}

impl Secrets {
    /// These and `more`.
    pub(crate) fn with(&self, mut more: Vec<String>) -> Self {
        more.retain(|value| !self.knows(value));
        if more.is_empty() {
            return self.clone();
        }
        Self(Arc::new(Values::new(self.0.known.iter().cloned().chain(more).collect())))
    }

    pub(crate) fn knows(&self, value: &str) -> bool {
        self.0.known.contains(value)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &String> {
        self.0.known.iter()
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.redact_with_kinds(text).text
    }

    pub(crate) fn redact_with_kinds(&self, text: &str) -> Redacted {
        let (bytes, found) = self.redact_from(text.as_bytes(), 0);
        let kinds = found.iter().map(|found| found.kind).collect();
        Redacted { text: String::from_utf8_lossy(&bytes).into_owned(), kinds }
    }

    /// Redacts every text in `value`.
    pub(crate) fn redact_json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.redact(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.redact_json(item)).collect(),
            Value::Object(fields) => self.redact_fields(fields).into(),
            Value::Number(number) if !self.0.find(number.to_string().as_bytes()).is_empty() => MARK.into(),
            other => other,
        }
    }

    /// Redacts every text in `fields`. Each is read beside its name, which may be all that shows it to be a password.
    pub(crate) fn redact_fields(&self, fields: Map<String, Value>) -> Map<String, Value> {
        let beside = |name: &str, text: &str| {
            let opening = format!("\"{name}\": \"");
            Some(self.redact(&format!("{opening}{text}\"")).strip_prefix(&opening)?.strip_suffix('"')?.to_owned())
        };
        let field = |(name, value): (String, Value)| {
            let text = value.as_str().and_then(|text| beside(&name, text));
            let name = if self.0.find(name.as_bytes()).is_empty() { name } else { self.redact(&name) };
            (name, text.map_or_else(|| self.redact_json(value), Value::String))
        };
        fields.into_iter().map(field).collect()
    }

    /// The value of the input `name`, as a run would show it.
    pub(crate) fn redact_input(&self, name: &str, value: &Value) -> Value {
        let field = Map::from_iter([(name.to_owned(), value.clone())]);
        let secrets = self.with(secrets_in_fields(&field));
        secrets.redact_fields(field).into_iter().next().map_or(Value::Null, |(_, value)| value)
    }

    /// The first `bytes` of `text`, for a message. It is redacted before it is cut, since half a secret fits no pattern.
    pub(crate) fn quoted(&self, text: &str, bytes: usize) -> String {
        excerpt::start(&self.redact(text), bytes).into_owned()
    }

    /// One place for each known secret in `values`.
    pub(crate) fn places_in(&self, values: &[&Value]) -> Places {
        if self.0.known.is_empty() {
            return Places::default();
        }
        let text = all_text(values);
        let mut places = self.0.find(&text);
        places.sort_by_key(|place| &text[place.clone()]);
        places.dedup_by_key(|place| &text[place.clone()]);
        Places(places)
    }

    /// Redacts `text`, and gives it from the byte `shown` on, with all the secrets that were found. Colour codes can
    /// stand inside a secret, or between it and its name, so text with a secret loses its colours too.
    fn redact_from(&self, text: &[u8], shown: usize) -> (Vec<u8>, Vec<Found>) {
        let plain = without_colours(text);
        let found = if plain.len() < text.len() { self.find(&plain) } else { Vec::new() };
        let (text, mut copied, found) = match found.is_empty() {
            true => (text, shown, self.find(text)),
            false => (&*plain, without_colours(&text[..shown]).len(), found),
        };
        let (mut redacted, mut is_after_mark) = (Vec::new(), false);
        for Found { place, .. } in &found {
            if place.end <= copied {
                continue;
            }
            if place.start >= copied || !is_after_mark {
                redacted.extend([&text[copied..place.start.max(copied)], MARK.as_bytes()].concat());
            }
            (copied, is_after_mark) = (place.end, true);
        }
        redacted.extend_from_slice(&text[copied.min(text.len())..]);
        (redacted, found)
    }

    /// The secrets, in order of position. Patterns and known values are looked for in the same original text, since
    /// redacting one first could break up the other.
    fn find(&self, text: &[u8]) -> Vec<Found> {
        let mut found = patterns::find(text);
        found.extend(self.0.find(text).into_iter().map(|place| Found { place, kind: "the value of a secret" }));
        found.sort_by_key(|found| found.place.start);
        found
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Places {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The secrets, given the same `values` in which they were found.
    pub(crate) fn read(&self, values: &[&Value]) -> Vec<String> {
        let text = if self.is_empty() { Vec::new() } else { all_text(values) };
        let secrets = self.0.iter().filter_map(|place| text.get(place.clone()));
        secrets.map(|secret| String::from_utf8_lossy(secret).into_owned()).collect()
    }
}

/// Every name, text and number in `values`, a line each. Stored [`Places`] count in it, so it must not change.
fn all_text(values: &[&Value]) -> Vec<u8> {
    let (mut all, mut left) = (Vec::new(), values.to_vec());
    let mut add = |text: &str| all.extend([&without_colours(text.as_bytes()), &b"\n"[..]].concat());
    while let Some(value) = left.pop() {
        match value {
            Value::String(text) => add(text),
            Value::Array(items) => left.extend(items),
            Value::Object(fields) => {
                fields.keys().for_each(|name| add(name));
                left.extend(fields.values());
            }
            other => add(&other.to_string()),
        }
    }
    all
}

fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| patterns::compiled(mcp_core::terminal::control_sequence().as_str()));
    COLOUR.replace_all(text, b"")
}
