//! The words of a decision: what a seat may say, how votes are counted, and where a decision stands.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a seat says to the question. The four are counted apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[schemars(transform = names_only)]
pub enum Position {
    /// In favour.
    Yes,
    /// Against.
    No,
    /// In favour only if the attached conditions are met.
    Conditional,
    /// Cannot decide without more information.
    Info,
}

impl Position {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// How a closed decision came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[schemars(transform = names_only)]
pub enum Ruling {
    /// In favour.
    Yes,
    /// Against.
    No,
    /// In favour only if the conditions are met.
    Conditional,
    /// More information is needed.
    Info,
    /// An arbiter closed it with reasons, and named no position.
    Arbitrated,
}

impl Ruling {
    /// The position that this ruling takes, if it takes one.
    pub fn position(self) -> Option<Position> {
        self.as_str().parse().ok()
    }

    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// When a decision goes to another round.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
#[schemars(transform = names_only)]
pub enum Protocol {
    /// One round: a majority closes it, and anything else is a split.
    #[default]
    Vote,
    /// Another round until the seats are unanimous or the rounds run out.
    Critique,
    /// Another round only while there is no majority.
    Adaptive,
}

impl Protocol {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Where a decision stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
#[schemars(transform = names_only)]
pub enum Status {
    /// Seats are voting.
    Open,
    /// There is no majority, and an arbiter must rule.
    Split,
    /// It has a ruling.
    Closed,
    /// It was withdrawn without a ruling.
    Cancelled,
}

impl Status {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Why a decision went to an arbiter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
#[schemars(transform = names_only)]
pub enum SplitReason {
    /// Enough seats voted, and they disagree.
    NoMajority,
    /// So many seats are absent that the rest could not be a majority.
    TooFewVotes,
}

impl SplitReason {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What a vote set off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
#[schemars(transform = names_only)]
pub enum Action {
    /// Other seats have yet to vote in this round.
    Wait,
    /// The decision has its ruling.
    Close,
    /// The round is over and another has begun.
    NextRound,
    /// There is no majority, and an arbiter must rule.
    Split,
}

impl Action {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl From<Position> for Ruling {
    fn from(position: Position) -> Self {
        match position {
            Position::Yes => Self::Yes,
            Position::No => Self::No,
            Position::Conditional => Self::Conditional,
            Position::Info => Self::Info,
        }
    }
}

/// Keeps the meanings of an enum's values out of its schema. They would be repeated in a dozen fields, and each
/// argument's own description gives them.
pub(super) fn names_only(schema: &mut schemars::Schema) {
    let branches = schema.get_mut("oneOf").and_then(serde_json::Value::as_array_mut).into_iter().flatten();
    branches.filter_map(serde_json::Value::as_object_mut).for_each(|branch| _ = branch.shift_remove("description"));
}
