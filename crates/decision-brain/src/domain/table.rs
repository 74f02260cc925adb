//! A table of figures as data: each cell with what its row, its column and the text around it say of it.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::passage::Span;
use super::time::Timeframe;

/// One table of a source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub span: Span,
    /// The headings above it, its caption and the sentence that leads to it, the widest first.
    pub title: Vec<String>,
    /// The company that it is about, if that is not the venture.
    pub subject: Option<String>,
    pub rows: Vec<Heading>,
    pub columns: Vec<Heading>,
    /// Those that hold a number, row by row.
    pub cells: Vec<Cell>,
}

/// What names a row or a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// Its groups and then its own label, as they are written but for footnote marks.
    pub path: Vec<String>,
    /// Whether it adds up others, with or without a label that says so.
    pub is_total: bool,
    /// The whole row, or the column's lowest header.
    pub span: Span,
    /// The row as it stands in the source, for a citation. Empty for a column.
    pub text: String,
}

/// One number of a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub row: usize,
    pub column: usize,
    /// With its scale and sign applied. A dash is zero.
    pub number: Decimal,
    /// What the written number was multiplied by: 1000 under "in thousands".
    pub scale: Decimal,
    /// As in a fact's value: an ISO code, `XXX`, `percent`, `months` or `count`.
    pub unit: String,
    pub timeframe: Option<Timeframe>,
    pub scenario: Scenario,
    pub span: Span,
}

/// Whether a figure is a result, or what was planned or is expected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scenario {
    #[default]
    Actual,
    Budget,
    Forecast,
}
