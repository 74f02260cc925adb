//! Facts at each stage: proposed by an extractor, passed by the gate as a claim, and stored.

mod predicate;
mod value;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::passage::Span;
use super::time::Period;

pub use predicate::{InvalidPredicate, Predicate};
pub(crate) use value::NO_CURRENCY;
pub use value::{Quantity, Value};

/// One statement about one subject, with the words that support it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fact {
    /// The fact's id.
    pub id: Uuid,
    /// Who or what the fact is about.
    pub subject: String,
    /// What kind of thing the subject is.
    pub subject_type: SubjectType,
    /// What is stated, as `family:topic`.
    pub predicate: Predicate,
    /// The part of the subject that it is for, such as a region or a product line. Absent for the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,
    /// The stated quantity or text.
    pub value: Value,
    /// Whether it happened, is expected, or depends on a condition.
    pub modality: Modality,
    /// What a conditional fact depends on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// The year, quarter or month that the fact speaks of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
    /// 1 casual mention, 2 hint, 3 direct claim, 4 claim with context, 5 committed statement.
    pub evidence_tier: u8,
    /// How sure the extractor is that it read the quote rightly, from 0 to 1.
    pub confidence: f64,
    /// The source's own text at `span`.
    pub verbatim_quote: String,
    /// Where the quote stands in the source.
    pub span: Span,
    /// The source's id.
    pub source_id: Uuid,
    /// The name under which the source was ingested.
    pub source_ref: String,
    /// The source's date.
    pub valid_at: DateTime<Utc>,
    /// Whether the source has no date, so that `valid_at` is only when it was stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    /// When the fact was stored.
    pub learned_at: DateTime<Utc>,
    /// Whether the fact still stands.
    pub status: FactStatus,
    /// Who said it, where known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// The customer, prospect or investor whose voice it is, where known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// Who wrote the correction that states it, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrected_by: Option<String>,
}

/// A fact that you read in the item's body. It is kept only if its quote is in the body and states its numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ProposedFact {
    /// Who or what the fact is about. "we" means the venture.
    #[schemars(length(max = 200))]
    pub subject: String,
    /// What kind of thing the subject is.
    pub subject_type: SubjectType,
    /// What is stated, as `family:topic`, such as `runway:months` or `objection:price`.
    #[schemars(length(max = 130))]
    pub predicate: String,
    /// `{"number": 1200000, "unit": "USD"}`, with `max` for a range, or `{"text": "enterprise"}`.
    pub value: Value,
    /// The words of the body that state the fact, copied exactly.
    #[schemars(length(max = 2000))]
    pub verbatim_quote: String,
    /// Defaults to `actual`, or to `conditional` when there is a `condition`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modality: Option<Modality>,
    /// What a conditional fact depends on, such as "once we hire".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 500))]
    pub condition: Option<String>,
    /// The time that the fact speaks of: `2026`, `2026-Q3` or `2026-03`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16))]
    pub period: Option<String>,
    /// The region, product line or other part that the figure is for, such as "Europe". Leave it out for the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200))]
    pub segment: Option<String>,
    /// 1 casual mention, 2 hint, 3 direct claim (the default), 4 claim with context, 5 committed statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_tier: Option<u8>,
    /// How sure you are of the reading, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// Where the quote stands. Needed only when the body has the same words twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// Who said it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200))]
    pub speaker: Option<String>,
    /// The customer, prospect or investor whose voice it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200))]
    pub account: Option<String>,
}

impl ProposedFact {
    /// A proposal with the required fields alone.
    pub fn new(
        subject: impl Into<String>,
        subject_type: SubjectType,
        predicate: impl Into<String>,
        value: Value,
        verbatim_quote: impl Into<String>,
    ) -> Self {
        Self {
            subject: subject.into(),
            subject_type,
            predicate: predicate.into(),
            value,
            verbatim_quote: verbatim_quote.into(),
            modality: None,
            condition: None,
            period: None,
            segment: None,
            evidence_tier: None,
            confidence: None,
            span: None,
            speaker: None,
            account: None,
        }
    }
}

/// A proposed fact that passed the gate: all of a [`Fact`] but what the store adds.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Claim {
    pub subject: String,
    pub subject_type: SubjectType,
    pub predicate: Predicate,
    pub segment: Option<String>,
    pub value: Value,
    /// How far the true number may lie from the stated one: 50,000 for "$1.2M", and 0 for text.
    pub rounding: f64,
    pub modality: Modality,
    pub condition: Option<String>,
    pub period: Option<Period>,
    /// The day that it was said on or is given for, where that is not the source's date: a timeline's line has its own.
    pub day: Option<chrono::NaiveDate>,
    pub evidence_tier: u8,
    pub confidence: f64,
    pub verbatim_quote: String,
    pub span: Span,
    pub speaker: Option<String>,
    pub account: Option<String>,
    pub proposer: Proposer,
}

/// Who proposed a fact. Only the rules' facts change when a source is read again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proposer {
    Rules,
    /// The first release stored it, and it may be a caller's or a model's.
    Unknown,
    Model,
    Caller,
    /// A person, in a correction.
    Person,
}

impl Claim {
    /// Equal for two claims of one source that say the same thing, whoever proposed them and wherever they stand.
    pub(crate) fn identity(&self) -> String {
        let value = match &self.value {
            // Extractors word one objection differently, and it is still one voice with one objection.
            Value::Text(_) if self.predicate.is_stated_by_topic() => String::new(),
            value => value.normal_form(),
        };
        let period = self.period.map(|period| period.to_string()).unwrap_or_default();
        let account = self.account.as_deref().unwrap_or_default().to_lowercase();
        let subject = self.subject.to_lowercase();
        let segment = self.segment.as_deref().map(|name| format!("\n{}", segment_key(name))).unwrap_or_default();
        format!("{subject}\n{}\n{value}\n{}\n{period}\n{account}{segment}", self.predicate, self.modality.as_str())
    }
}

/// The key of a segment's name, which is the same for "Services", "service" and "Services segment".
pub(crate) fn segment_key(name: &str) -> i64 {
    let form = super::name::normal_form(name);
    let bare = ["segment", "division", "region"].iter().find_map(|word| form.strip_suffix(word));
    let bare = bare.filter(|bare| !bare.is_empty()).unwrap_or(&form);
    super::key::key_of(&["segment", bare.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(bare)])
}

/// What kind of thing a subject is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum SubjectType {
    /// A person.
    Person,
    /// Another company: a customer, prospect or competitor.
    Company,
    /// A fund or an angel.
    Investor,
    /// A product or a line of business.
    Product,
    /// A sale under way.
    Deal,
    /// Your own company.
    Venture,
}

impl SubjectType {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Whether a statement is a result, an expectation or a hypothesis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Modality {
    /// It is or was so.
    Actual,
    /// It is expected, planned or aimed at.
    Forecast,
    /// It holds only under a condition.
    Conditional,
}

impl Modality {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Whether a fact still stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum FactStatus {
    /// It stands.
    Active,
    /// A newer fact, version or reading took its place.
    Superseded,
    /// A person withdrew it.
    Retracted,
}

impl FactStatus {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
