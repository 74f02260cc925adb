//! The brief that answers a question: its wording, citations, disagreements and gaps.

use chrono::{DateTime, Utc};
use mcp_core::search::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::decision::DecisionStatus;
use super::fact::{Fact, Predicate, Value};
use super::figure::{Breakdown, Figure};
use super::passage::Span;
use super::source::SourceType;
use super::time::Period;

/// An answer with its evidence, its disagreements and its gaps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Brief {
    /// The question as it was asked.
    pub question: String,
    /// False when the sources hold no evidence on the question. Nothing is then cited.
    pub answerable: bool,
    /// The answer in Markdown. A marker such as `[1]` points at the first of `citations`.
    pub answer: String,
    /// The one number that answers the question. Null if there is none, or if any part of the question found no match.
    #[serde(default)]
    pub figure: Option<Figure>,
    /// The figures behind the answer, by period or label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakdown: Option<Breakdown>,
    /// The evidence, best first.
    pub citations: Vec<Citation>,
    /// Where the cited evidence disagrees.
    pub contradictions_noted: Vec<NotedContradiction>,
    /// What is not known, or not known well.
    pub open_gaps: Vec<String>,
    /// Similar decisions of the past, with their outcomes.
    pub precedents: Vec<Precedent>,
    /// What to do with the answer.
    pub recommendation: String,
    /// From 0 to 1: the strength, support, freshness and agreement of the evidence.
    pub confidence: f64,
    /// Who worded `answer` and `recommendation`.
    pub worded_by: Author,
    /// Why the rules worded the brief although a model is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_failure: Option<String>,
    /// How the sources' text was searched. Null if the facts answered, so that it was not.
    pub mode: Option<Mode>,
}

/// Who worded a brief.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Author {
    /// Composed by rule.
    Rules,
    /// Written by the model, and checked against its citations.
    Model,
}

impl Author {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A piece of evidence: a fact with its quote, or a passage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Citation {
    /// The number in the answer's `[1]`.
    pub marker: usize,
    /// The source's own text at `span`.
    pub quote: String,
    /// The source, for `get_source`.
    pub source_id: Uuid,
    /// The name under which the source was ingested.
    pub source_ref: String,
    /// What kind of item the source is.
    pub source_type: SourceType,
    /// The source's date.
    pub valid_at: DateTime<Utc>,
    /// Whether the source has no date, so that `valid_at` is only when it was stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    /// Where the quote stands in the source.
    pub span: Span,
    /// The page of a PDF, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// Where it stands in another kind of file, in words: a sheet and its cells, a slide or a time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The numbers that a calculation takes from the quote, each with its scale applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub numbers: Vec<f64>,
    /// The whole fact, or null for a passage.
    pub fact: Option<Fact>,
}

/// A disagreement that bears on the answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotedContradiction {
    /// For `resolve_contradiction`. Null if it was open at `as_of` but is not now.
    pub id: Option<Uuid>,
    /// Who or what it is about.
    pub subject: String,
    /// What is disputed.
    pub predicate: Predicate,
    /// The period in dispute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
    /// Why the sides cannot all be true.
    pub reason: String,
    /// The later statement first.
    pub sides: Vec<NotedSide>,
}

/// One side of a noted disagreement.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotedSide {
    /// What this side says.
    pub value: Value,
    /// The markers of its citations.
    pub markers: Vec<usize>,
}

/// An earlier decision on a similar question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Precedent {
    /// For `query_decisions`.
    pub decision_id: Uuid,
    /// What was asked.
    pub question: String,
    /// What was proposed.
    pub proposal: Option<String>,
    /// Whether it was approved, rejected or later reversed.
    pub status: DecisionStatus,
    /// When it was decided.
    pub decided_at: DateTime<Utc>,
    /// What the person noted on deciding.
    pub note: Option<String>,
    /// The latest amendment's note: how it turned out, or why it was reversed.
    pub outcome: Option<String>,
    /// Whether its evidence has changed since.
    pub needs_review: bool,
}

impl Brief {
    /// The brief with all that may have come from a forgotten source taken out.
    pub(crate) fn without_sources(mut self, forgotten: &[Uuid]) -> Self {
        self.citations.retain(|citation| !forgotten.contains(&citation.source_id));
        Self {
            answer: "This answer drew on a source that has since been forgotten, so its wording was erased.".into(),
            recommendation: "Ask the question again.".into(),
            figure: None,
            breakdown: None,
            contradictions_noted: Vec::new(),
            open_gaps: Vec::new(),
            model_failure: None,
            ..self
        }
    }
}
