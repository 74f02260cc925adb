//! A decision: the brief that it was made on, what the person decided, and what has happened since.

use chrono::{DateTime, Utc};
use mcp_core::ConfirmedVia;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::brief::Brief;

/// A question that was put to the brain, and what became of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// The decision's id.
    pub decision_id: Uuid,
    /// What was asked.
    pub question: String,
    /// What was proposed. Null for a mere look-up.
    pub proposal: Option<String>,
    /// Where it stands.
    pub status: DecisionStatus,
    /// Who asked.
    pub asked_by: String,
    /// When they asked.
    pub asked_at: DateTime<Utc>,
    /// The date up to which sources counted, if one was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<DateTime<Utc>>,
    /// The first record of what the person decided. A reversal does not change it. Null while pending.
    pub human_decision: Option<HumanDecision>,
    /// What they noted on deciding.
    pub note: Option<String>,
    /// Who decided.
    pub finalized_by: Option<String>,
    /// When they decided.
    pub finalized_at: Option<DateTime<Utc>>,
    /// How they confirmed it.
    pub confirmed_via: Option<ConfirmedVia>,
    /// Reversals and outcomes, the earliest first.
    pub amendments: Vec<Amendment>,
    /// Whether evidence that it cited has changed. `amend_decision` records that someone has looked.
    pub needs_review: bool,
    /// What changed.
    pub review_reasons: Vec<ReviewReason>,
    /// The brief's recommendation.
    pub recommendation: String,
    /// The brief's confidence, from 0 to 1.
    pub confidence: f64,
    /// The brief as it was. Given when the decision is asked for by its `decision_id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Brief>,
    /// Whether citations or early amendments were left out to fit the page. `get_source` reads any source in full.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// Where a decision stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum DecisionStatus {
    /// Nobody has decided yet.
    Pending,
    /// The person approved it.
    Approved,
    /// The person rejected it.
    Rejected,
    /// It was decided, and later reversed.
    Reversed,
}

impl DecisionStatus {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What the person decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum HumanDecision {
    /// Go ahead.
    Approved,
    /// Do not.
    Rejected,
}

impl HumanDecision {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// The first record of a decision, which never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finalization {
    pub human_decision: HumanDecision,
    pub note: Option<String>,
    pub finalized_by: String,
    pub finalized_at: DateTime<Utc>,
    pub confirmed_via: ConfirmedVia,
}

/// Something added to a decision after it was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Amendment {
    /// Whether it reverses the decision or says how it turned out.
    pub kind: AmendmentKind,
    /// Why, or what happened.
    pub note: String,
    /// Who added it.
    pub amended_by: String,
    /// When they did.
    pub amended_at: DateTime<Utc>,
    /// How a reversal was confirmed, where that is on record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_via: Option<ConfirmedVia>,
}

/// What an amendment does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum AmendmentKind {
    /// The decision no longer holds.
    Reversal,
    /// It holds, and this is how it turned out.
    Outcome,
}

impl AmendmentKind {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// One change in the evidence under a decision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewReason {
    /// What has happened to the cited fact.
    pub kind: Trouble,
    /// The citation's marker in the brief.
    pub marker: usize,
    /// The cited fact. Null once its source is forgotten.
    pub fact_id: Option<Uuid>,
    /// The fact that contradicts, supersedes or overtakes it.
    pub other_fact_id: Option<Uuid>,
    /// The change in a sentence.
    pub reason: String,
}

/// What has happened to a cited fact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Trouble {
    /// A fact that arrived later conflicts with it.
    Contradicted,
    /// Another fact or version took its place.
    Superseded,
    /// It was given as current, and a later result or status is markedly different.
    Overtaken,
    /// A person withdrew it.
    Retracted,
    /// Its source was erased.
    Forgotten,
    /// Its source was read again, and does not say so.
    Misread,
}

impl Trouble {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl From<HumanDecision> for DecisionStatus {
    fn from(decision: HumanDecision) -> Self {
        match decision {
            HumanDecision::Approved => Self::Approved,
            HumanDecision::Rejected => Self::Rejected,
        }
    }
}
