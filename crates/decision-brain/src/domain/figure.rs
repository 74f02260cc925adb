//! The one number that answers a question, and the parts that it is broken into.

mod plan;
mod verdict;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use plan::{Condition, ConditionTest, GroupOrder, PlanAggregate, PlanOperand, PlanOperation};
pub use verdict::{CheckedClaim, Verdict};

/// The number that answers a question, with its working.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Figure {
    /// With no scale: $1.2M is 1200000, and 12.5% is 12.5.
    pub number: f64,
    /// An ISO currency code (`XXX` if none is named), `percent`, `ratio`, `months`, `days` or `count`.
    pub unit: String,
    /// How it was arrived at.
    pub operation: Operation,
    /// The working, in which `[1]` is the first citation.
    pub formula: String,
    /// The markers of the citations that it is computed from.
    pub operands: Vec<usize>,
}

/// What a question has done with the figures that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Operation {
    /// One figure, as it is stated.
    Lookup,
    /// One figure less another.
    Difference,
    /// The change from one figure to another, in percent of the first.
    PercentChange,
    /// The total.
    Sum,
    /// The average.
    Mean,
    /// The middle figure.
    Median,
    /// One figure divided by another.
    Ratio,
    /// One figure in percent of another.
    Share,
    /// How many there are.
    Count,
    /// The largest.
    Highest,
    /// The smallest.
    Lowest,
    /// The largest few.
    Top,
    /// Each of them.
    List,
    /// A figure that the vocabulary or the question defines by others, such as a margin.
    Derived,
}

impl Operation {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// The figures behind an answer, one for each period or label, for a table or a chart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Breakdown {
    /// What the rows are, such as "month" or "product".
    pub by: String,
    /// The unit of their numbers.
    pub unit: String,
    /// Whether the rows are periods, in order of time.
    pub is_series: bool,
    /// The rows that are shown.
    pub rows: Vec<BreakdownRow>,
    /// How many more there are.
    pub left_out: usize,
}

/// One period or label, with its figure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BreakdownRow {
    /// The period or label.
    pub label: String,
    /// Its figure, with no scale.
    pub number: f64,
}

impl Figure {
    #[cfg(any(feature = "model", feature = "web"))]
    pub(crate) fn in_words(&self) -> String {
        in_words(self.number, &self.unit)
    }
}

/// As a person would write it, to two places, or to four if it is small.
pub(crate) fn in_words(number: f64, unit: &str) -> String {
    let scale = if number.abs() < 1.0 { 1e4 } else { 1e2 };
    let unit = if unit == "ratio" { String::new() } else { unit.to_owned() };
    super::fact::Quantity { number: (number * scale).round() / scale, max: None, unit }.to_string()
}
