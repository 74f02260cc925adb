//! A calculation as a caller or a language model writes it.
//!
//! Some hosts drop the descriptions of an input schema over 4,000 bytes, so these are short.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::table::Scenario;

/// One figure: a fact, a table's cell, or an aggregate of records.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanOperand {
    /// A `table_id`. Without it, facts and all report tables are searched.
    #[schemars(length(max = 64))]
    pub table: Option<String>,
    /// A figure's name or a row's label. Not for records.
    #[schemars(length(max = 300))]
    pub label: Option<String>,
    /// A report's column, or the records' column to aggregate.
    #[schemars(length(max = 300))]
    pub column: Option<String>,
    /// Records: a column to subtract in each row.
    #[schemars(length(max = 300))]
    pub less: Option<String>,
    /// 2026, 2026-Q1, 2026-03, 2026-03-05, FY2026 or 2026-01..2026-06.
    #[schemars(length(max = 64))]
    pub period: Option<String>,
    /// Records: the column that `period` goes by.
    #[schemars(length(max = 300))]
    pub date_column: Option<String>,
    /// Over the rows, or the months of `period`.
    pub aggregate: Option<PlanAggregate>,
    /// Records: what each row must pass.
    #[serde(rename = "where")]
    #[schemars(length(max = 20))]
    pub conditions: Option<Vec<Condition>>,
    /// Defaults to actual.
    pub scenario: Option<Scenario>,
    /// Whose fact, if not the company's.
    #[schemars(length(max = 200))]
    pub subject: Option<String>,
}

/// A test of one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Condition {
    #[schemars(length(max = 300))]
    #[allow(missing_docs)]
    pub column: String,
    /// Defaults to is.
    pub test: Option<ConditionTest>,
    /// Texts, a number or a period. Any may match.
    #[schemars(length(max = 100), inner(length(max = 300)))]
    pub values: Option<Vec<String>>,
}

/// What a condition asks of its column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ConditionTest {
    Is,
    IsNot,
    Mentions,
    Lacks,
    Over,
    AtLeast,
    Under,
    AtMost,
    Empty,
    Filled,
}

/// What is made of an operand's rows or periods.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum PlanAggregate {
    Sum,
    Count,
    Distinct,
    Mean,
    Median,
    Highest,
    Lowest,
    First,
    Last,
}

/// What is done with the operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum PlanOperation {
    Sum,
    Mean,
    Median,
    Highest,
    Lowest,
    Difference,
    PercentChange,
    Ratio,
    Share,
}

/// The order of groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum GroupOrder {
    HighestFirst,
    LowestFirst,
    Natural,
}

impl PlanOperand {
    /// A fact or a cell, by its name.
    pub fn labelled(label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..Self::default() }
    }
}

impl Condition {
    /// A test of a column against some values.
    pub fn new(column: impl Into<String>, test: ConditionTest, values: impl IntoIterator<Item = String>) -> Self {
        Self { column: column.into(), test: Some(test), values: Some(values.into_iter().collect()) }
    }
}
