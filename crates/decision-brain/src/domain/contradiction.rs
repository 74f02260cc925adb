//! A contradiction: the sides of one disagreement, and how a person resolved it.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::fact::{Fact, Predicate, Value};
use super::time::Period;

/// One disagreement, however many sources take sides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contradiction {
    /// The contradiction's id.
    pub id: Uuid,
    /// Who or what it is about.
    pub subject: String,
    /// What is disputed.
    pub predicate: Predicate,
    /// The segment in dispute. Absent for the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,
    /// The period in dispute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
    /// Why the sides cannot all be true.
    pub reason: String,
    /// The later statement first.
    pub sides: Vec<ContradictionSide>,
    /// When it was found.
    pub detected_at: DateTime<Utc>,
    /// How a person resolved it. Null while it is open.
    pub resolution: Option<Resolution>,
    /// Whether earlier sides or facts were left out to fit. `query_facts` lists them all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// One value in a disagreement, with the facts that state it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ContradictionSide {
    /// What this side says.
    pub value: Value,
    /// How many independent voices say it.
    pub voices: usize,
    /// The facts, the leading one first.
    pub facts: Vec<Fact>,
}

/// A person's ruling on a contradiction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Resolution {
    /// The fact that was kept. Null if all sides stand.
    pub kept: Option<Uuid>,
    /// What they noted.
    pub note: Option<String>,
    /// Who ruled.
    pub resolved_by: String,
    /// When they did.
    pub resolved_at: DateTime<Utc>,
}
