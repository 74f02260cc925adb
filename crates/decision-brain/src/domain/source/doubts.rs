//! What the reading of a source left open, for a person or for other sources to settle.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::domain::fact::{Claim, Predicate};
use crate::domain::passage::Span;
use crate::domain::time::DateOrder;

/// A speaker or a sender who is not known to be on the team or off it, and whose words wait for that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UnknownSpeaker {
    /// Who it is, as `set_team_member` takes it.
    pub person: String,
    /// How many facts wait.
    pub facts_waiting: u64,
    /// In how many sources.
    pub sources: u64,
    /// The words of one of those facts.
    pub quote: String,
    /// The source of those words.
    pub source_id: Uuid,
    /// Its name.
    pub source_ref: String,
}

/// A date that could be two days, where neither a setting nor any other date says which.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AmbiguousDate {
    /// As it is written, such as 03/04/2026.
    pub date: String,
    /// The name of a source that has it.
    pub source_ref: String,
    /// How many sources have such dates.
    pub sources: u64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Doubts {
    /// What would be a fact if it were known which side its speaker is on, each with that speaker.
    pub waiting: Vec<(String, Claim)>,
    /// Where somebody who is not on the team gives a figure of their own. No fact need say so, and it is not ours.
    pub foreign: Vec<(Predicate, Span)>,
    /// The order of day and month that a text of the company's own shows.
    pub proven_order: Option<DateOrder>,
    /// Its first date that could be two days, unless the source settles that itself.
    pub ambiguous_date: Option<String>,
    /// The order in which that date was read.
    pub read_in: Option<DateOrder>,
    /// Whether it has customers' sentences that the sentence model has not read.
    pub is_unheard: bool,
}

impl Doubts {
    /// The date that nothing settles.
    pub(crate) fn unread_date(&self) -> Option<&String> {
        self.ambiguous_date.as_ref().filter(|_| self.read_in.is_none())
    }
}
