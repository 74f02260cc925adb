//! JSON with gaps in it, as the table of servers writes calls and what they should leave behind.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::Value;

/// What goes into the gaps.
///
/// `KEY` and `TEXT` are replaced inside any string. A string such as `@ask/decision_id` becomes that part of the latest
/// reply of that tool.
#[derive(Clone, Debug, Default)]
pub struct Gaps {
    /// A word that no other write has.
    pub key: String,
    /// Any text.
    pub text: String,
    /// The latest reply of each tool.
    pub replies: BTreeMap<&'static str, Value>,
}

impl Gaps {
    /// For a write whose text is a sentence with `key` in it.
    pub fn keyed(key: &str) -> Self {
        Self { key: key.into(), text: format!("Parcel {key} left the depot"), replies: BTreeMap::new() }
    }

    /// `template` with its gaps filled.
    pub fn fill(&self, template: &str) -> Result<Value> {
        let mut value = serde_json::from_str(template).with_context(|| format!("{template} is no JSON"))?;
        self.fill_in(&mut value)?;
        Ok(value)
    }

    fn fill_in(&self, value: &mut Value) -> Result<()> {
        match value {
            Value::Array(elements) => elements.iter_mut().try_for_each(|element| self.fill_in(element))?,
            Value::Object(entries) => entries.values_mut().try_for_each(|entry| self.fill_in(entry))?,
            Value::String(text) => *value = self.value_of(text)?,
            _ => {}
        }
        Ok(())
    }

    fn value_of(&self, text: &str) -> Result<Value> {
        let Some((tool, pointer)) = text.strip_prefix('@').and_then(|path| path.split_once('/')) else {
            return Ok(text.replace("KEY", &self.key).replace("TEXT", &self.text).into());
        };
        let reply = self.replies.get(tool).with_context(|| format!("{tool} has not been called"))?;
        reply.pointer(&format!("/{pointer}")).cloned().with_context(|| format!("there is no {text} in {reply}"))
    }
}

/// Whether `actual` equals `pattern`, but for keys that the pattern does not have.
pub fn matches(actual: &Value, pattern: &Value) -> bool {
    match (actual, pattern) {
        (Value::Object(actual), Value::Object(pattern)) => {
            pattern.iter().all(|(key, pattern)| actual.get(key).is_some_and(|actual| matches(actual, pattern)))
        }
        (Value::Array(actual), Value::Array(pattern)) => {
            actual.len() == pattern.len() && actual.iter().zip(pattern).all(|pair| matches(pair.0, pair.1))
        }
        _ => actual == pattern,
    }
}

/// Removes, at every depth, the entries whose key and value are `unwanted`.
pub fn remove(value: &mut Value, unwanted: &impl Fn(&str, &Value) -> bool) {
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(|element| remove(element, unwanted)),
        Value::Object(entries) => {
            entries.retain(|key, entry| !unwanted(key, entry));
            entries.values_mut().for_each(|entry| remove(entry, unwanted));
        }
        _ => {}
    }
}
