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
    /// What stands above the rows' labels.
    pub corner: String,
    pub rows: Vec<Heading>,
    pub columns: Vec<Heading>,
    /// Those that hold a number, row by row.
    pub cells: Vec<Cell>,
    /// Those that hold a range, each with its high end.
    pub ranges: Vec<(Cell, Decimal)>,
}

impl Table {
    /// A table with nothing in it yet.
    pub(crate) fn at(span: Span) -> Self {
        let (title, corner, rows, columns, cells, ranges) = Default::default();
        Self { span, title, subject: None, corner, rows, columns, cells, ranges }
    }

    /// The first cell that ends after this character, if it starts before `end`.
    pub(crate) fn cell_in(&self, Span { start, end }: Span) -> Option<&Cell> {
        let range = self.ranges.get(self.ranges.partition_point(|(cell, _)| cell.span.end <= start));
        let single = self.cells.get(self.cells.partition_point(|cell| cell.span.end <= start));
        single.into_iter().chain(range.map(|(cell, _)| cell)).find(|cell| cell.span.start < end)
    }

    /// The words by which it is found: its title and subject, and each of its labels and years once.
    pub(crate) fn searchable_text(&self) -> String {
        let labels = self.columns.iter().chain(&self.rows).flat_map(|heading| &heading.path);
        let named = self.title.iter().rev().chain(&self.subject).chain([&self.corner]).chain(labels).cloned();
        let years = self.cells.iter().filter_map(|cell| Some(cell.timeframe?.year.to_string()));
        let mut seen = std::collections::HashSet::new();
        named.chain(years).filter(|text| !text.is_empty() && seen.insert(text.clone())).collect::<Vec<_>>().join("\n")
    }
}

/// What names a row or a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// Its groups and then its own label, as they are written but for footnote marks.
    pub path: Vec<String>,
    /// The same, without the words that gave the cells their time, unit and scenario.
    pub names: Vec<String>,
    /// Whether it adds up others, with or without a label that says so.
    pub is_total: bool,
    /// The rows that it was found to be the sum of.
    pub parts: Vec<usize>,
    /// Whether it is a column that compares others, such as "% change".
    pub is_change: bool,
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
    /// Half of its last written digit, times the scale.
    pub rounding: Decimal,
    /// What the written number was multiplied by: 1000 under "in thousands".
    pub scale: Decimal,
    /// As in a fact's value: an ISO code, `XXX`, `percent`, `months` or `count`. Also `years`, `days`, `cents`,
    /// `times` and the like, where the table says so.
    pub unit: String,
    pub timeframe: Option<Timeframe>,
    pub scenario: Scenario,
    pub span: Span,
}

/// Whether a figure is a result, or what was planned or is expected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Scenario {
    #[default]
    Actual,
    Budget,
    Forecast,
}
