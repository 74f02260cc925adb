//! A figure of a draft, and what the record makes of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;
use crate::domain::brief::Citation;
use crate::domain::passage::Span;

/// One figure of a draft, checked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedClaim {
    /// Where the figure stands in the draft.
    pub span: Span,
    /// The draft's own text at `span`.
    pub text: String,
    /// The sentence or the table's row that it stands in, cut short if long.
    pub sentence: String,
    /// What the record makes of it.
    pub verdict: Verdict,
    /// What the record says, or what it lacks. A marker such as `[1]` points at the first of this claim's `citations`.
    pub record: String,
    /// The number that the record gives in its place. Null if it has none.
    pub figure: Option<Figure>,
    /// Why the sources cannot all be right on it, if nobody has ruled on that yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disagreement: Option<String>,
    /// The evidence. To keep a long draft's result short, each one's `fact` is null.
    pub citations: Vec<Citation>,
}

/// What the record makes of a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Verdict {
    /// Its subject, measure, period, unit and value all match the record.
    Supported,
    /// The record gives another value, or the other direction.
    Contradicted,
    /// It was stated, but has since been restated, corrected or overtaken.
    Outdated,
    /// The record does not tell. It may well be true.
    Unsupported,
}

impl Verdict {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
