//! A memory, as callers see it.

use std::fmt;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that was learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Memory {
    /// What `supersedes` and `memory_forget` take.
    pub id: i64,
    /// What kind of thing it is.
    pub category: Category,
    /// The text, without any secret that it had.
    pub content: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// The pipeline that added it.
    pub pipeline: String,
    /// The stage that added it.
    #[serde(rename = "sourceStage")]
    pub source_stage: String,
    /// The run that added it, if one did.
    pub run_id: Option<String>,
    /// That run's status, or `rejected` if a person turned its work down.
    pub run_outcome: Option<RunOutcome>,
    /// The commit that the run ended on, if known.
    pub commit: Option<String>,
    /// When it was added.
    pub created_at: DateTime<Utc>,
    /// How long ago that was, such as "3 days".
    pub age: String,
    /// How many times the same text has been added since.
    pub confirmations: u64,
    /// The id of the memory that replaced it, if one has.
    pub superseded_by: Option<i64>,
    /// Present if `content` was cut to fit the page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// How to read the rest, if it was cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_more: Option<String>,
}

/// What kind of thing a memory is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Category {
    /// A choice that was made, and why.
    Decision,
    /// How things are done here.
    Pattern,
    /// A trap to avoid.
    Gotcha,
    /// An error, and what fixed it.
    ErrorFix,
    /// Anything else that is true.
    #[default]
    Fact,
}

/// Where the run behind a memory stands: its status, unless it was rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunOutcome {
    /// It is still going.
    Running,
    /// It waits for an approval.
    Waiting,
    /// Every stage succeeded or was skipped.
    Succeeded,
    /// A stage failed.
    Failed,
    /// Someone stopped it.
    Cancelled,
    /// Its process died.
    Interrupted,
    /// A person turned its work down.
    Rejected,
}

impl Category {
    /// Every category.
    pub const ALL: &[Self] = &[Self::Decision, Self::Pattern, Self::Gotcha, Self::ErrorFix, Self::Fact];
}

impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
