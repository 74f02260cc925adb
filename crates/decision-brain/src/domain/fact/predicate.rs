//! The name of what a fact states, as `family:topic`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

const MAX_PART_CHARACTERS: usize = 64;

/// A name such as `metric:revenue`: a family and a topic, each of lower-case letters, digits and underscores.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Predicate(String);

/// Text that is not a predicate's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a predicate is written family:topic, such as metric:revenue, with at most 64 characters in each part")]
#[non_exhaustive]
pub struct InvalidPredicate;

impl Predicate {
    /// Joins a family and a topic, which may be free text: "Unique Visitors" becomes `unique_visitors`.
    pub fn new(family: &str, topic: &str) -> Result<Self, InvalidPredicate> {
        Ok(Self(format!("{}:{}", snake_case(family)?, snake_case(topic)?)))
    }

    /// The whole name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the colon.
    pub fn family(&self) -> &str {
        self.0.split_once(':').map_or("", |(family, _)| family)
    }

    /// The part after the colon.
    pub fn topic(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, topic)| topic)
    }

    /// The stems of its topic's words, by which a question finds it: `uniqu` and `visitor` for
    /// `metric:unique_visitors`.
    pub(crate) fn topic_stems(&self) -> Vec<String> {
        mcp_core::search::words(&self.topic().replace('_', " "))
    }

    /// Whether the topic says it all, as in `objection:price`, so that the value is only the speaker's wording.
    pub(crate) fn is_stated_by_topic(&self) -> bool {
        matches!(self.family(), "objection" | "pain" | "buying_signal") && self.topic() != "other"
    }

    /// Whether its value is a free phrase, such as a promise, which two extractors would word differently.
    pub(crate) fn is_worded_freely(&self) -> bool {
        matches!(self.family(), "objection" | "pain" | "buying_signal" | "commitment" | "risk")
    }
}

fn snake_case(text: &str) -> Result<String, InvalidPredicate> {
    // macOS saves "é" as two characters, of which the second is no letter.
    let text = if text.is_ascii() { Cow::Borrowed(text) } else { text.nfc().collect() };
    let words: Vec<_> = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    // A lower-case "İ" is also two characters, and the name must read back from the store as it was written.
    let name = words.join("_").to_lowercase().replace('\u{307}', "");
    if (1..=MAX_PART_CHARACTERS).contains(&name.chars().count()) { Ok(name) } else { Err(InvalidPredicate) }
}

impl fmt::Display for Predicate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl FromStr for Predicate {
    type Err = InvalidPredicate;

    fn from_str(text: &str) -> Result<Self, InvalidPredicate> {
        let (family, topic) = text.split_once(':').ok_or(InvalidPredicate)?;
        Self::new(family, topic)
    }
}

impl TryFrom<String> for Predicate {
    type Error = InvalidPredicate;

    fn try_from(text: String) -> Result<Self, InvalidPredicate> {
        text.parse()
    }
}

impl From<Predicate> for String {
    fn from(predicate: Predicate) -> Self {
        predicate.0
    }
}

impl JsonSchema for Predicate {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Predicate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "description": "`family:topic`, such as `metric:revenue`." })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_gives_one_predicate_however_its_accents_are_encoded() {
        for label in ["Caf\u{e9} Sales", "Cafe\u{301} sales"] {
            assert_eq!(Predicate::new("metric", label).unwrap().as_str(), "metric:caf\u{e9}_sales");
        }
    }

    #[test]
    fn a_name_reads_back_as_it_was_written() {
        let predicate = Predicate::new("metric", "İzmir orders").unwrap();
        assert_eq!(predicate.as_str(), "metric:izmir_orders");
        assert_eq!(predicate.as_str().parse(), Ok(predicate));
    }
}
