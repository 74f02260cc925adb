//! A table of either kind, as `query_tables` shows it.

use chrono::{DateTime, Utc};
use mcp_core::search::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::domain::records::{Column, ColumnKind, spelled_time};
use crate::domain::table::{Cell, Scenario, Table};
use crate::domain::time::Timeframe;
use crate::service::records::OpenRecords;
use crate::store::tables::StoredTable;
use crate::text::wording::shortened;

const MAX_TITLE_CHARACTERS: usize = 300;
const MAX_CELL_CHARACTERS: usize = 120;
/// Past this many columns, a column's common values are left out, so that the table fits a page.
const MAX_COLUMNS_WITH_VALUES: usize = 30;

/// A table, with its columns and some of its rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FoundTable {
    /// For `calculate`, and for reading its rows.
    pub table_id: String,
    /// How `calculate` names its figures.
    pub kind: TableKind,
    /// The headings above it, or its sheet and file.
    pub title: String,
    /// The company that it is about, if that is not your own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Its source. Exports with the same columns make one table, and this is then the latest.
    pub source_id: Uuid,
    /// The name under which that source was ingested.
    pub source_ref: String,
    /// The source's date.
    pub valid_at: DateTime<Utc>,
    /// The time that its figures cover, written as a `period` of `calculate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// How many rows it has.
    pub row_count: usize,
    /// How many columns it has. A list shows the first 16, and `table_id` the first 100.
    pub column_count: usize,
    /// A report's first column holds the rows' labels.
    pub columns: Vec<TableColumn>,
    /// One text for each column. A number has its scale and sign applied, and its unit if that is not its column's.
    pub rows: Vec<Vec<String>>,
}

/// The two kinds of table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TableKind {
    /// Figures by label and period, such as an income statement. Name one by `label`, `column` and `period`.
    Report,
    /// A row for each transaction, deal or day. Aggregate a `column` over the rows that pass `where`.
    Records,
}

/// One column of a table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TableColumn {
    /// Its header.
    pub name: String,
    /// `label`, `number`, `balance` (a running one, which is not added up), `date`, `text` or `identifier`.
    pub kind: String,
    /// The unit of most of its numbers: an ISO currency code (`XXX` if none is named), `percent` or the like.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The time that its figures are for, or that its dates cover.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// Whether its figures are a budget or a forecast. Absent for results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<Scenario>,
    /// In records: its most frequent texts, or its least and greatest number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

/// How much of a wide table is shown.
#[derive(Debug, Clone, Copy)]
pub(super) enum Extent {
    Glimpse = 16,
    Whole = 100,
}

impl FoundTable {
    /// `open` has all its columns in memory.
    pub(super) fn of_records(open: &OpenRecords, rows: impl Iterator<Item = usize>, extent: Extent) -> Self {
        let (shape, source) = (&open.frame.shape, &open.set.latest().source);
        let width = shape.columns.len().min(extent as usize);
        let days = shape.columns.iter().filter_map(Column::days).map(|(first, last)| Timeframe::between(first, last));
        let row =
            |row| (0..width).map(|column| shortened(&open.frame.text(column, row), MAX_CELL_CHARACTERS)).collect();
        Self {
            table_id: open.set.id(),
            kind: TableKind::Records,
            title: shortened(&open.set.name(), MAX_TITLE_CHARACTERS),
            subject: None,
            source_id: source.id,
            source_ref: source.source_ref.clone(),
            valid_at: source.valid_at,
            period: days.reduce(Timeframe::joined).map(as_period),
            row_count: shape.rows,
            column_count: shape.columns.len(),
            columns: shape.columns[..width].iter().map(|column| TableColumn::of_records(column, width)).collect(),
            rows: rows.map(row).collect(),
        }
    }

    /// `withdrawn` are the indexes of the cells whose figures a person has corrected, retracted or overruled.
    pub(super) fn of_report(stored: &StoredTable, rows: &[usize], withdrawn: &[usize], extent: Extent) -> Self {
        let table = &stored.table;
        let width = table.columns.len().min(extent as usize - 1);
        let labels = TableColumn {
            name: label(std::slice::from_ref(&table.corner)),
            kind: "label".into(),
            ..TableColumn::default()
        };
        let columns: Vec<_> =
            [labels].into_iter().chain((0..width).map(|column| TableColumn::of_report(table, column))).collect();
        let row = |row: &usize| {
            let mut texts = vec![String::new(); width + 1];
            texts[0] = label(&table.rows[*row].path);
            let ranges = table
                .ranges
                .iter()
                .map(|(cell, high)| (cell, format!("{} to {}", cell.number.normalize(), high.normalize())));
            let numbers = table.cells.iter().enumerate().filter(|(_, cell)| cell.row == *row).map(|(index, cell)| {
                (
                    cell,
                    format!(
                        "{}{}",
                        cell.number.normalize(),
                        if withdrawn.contains(&index) { " (withdrawn)" } else { "" }
                    ),
                )
            });
            for (cell, number) in numbers.chain(ranges).filter(|(cell, _)| cell.row == *row && cell.column < width) {
                let is_usual = columns[cell.column + 1].unit.as_ref() == Some(&cell.unit);
                texts[cell.column + 1] = if is_usual { number } else { format!("{number} {}", cell.unit) };
            }
            texts
        };
        Self {
            table_id: stored.id.to_string(),
            kind: TableKind::Report,
            title: shortened(&table.title.join(" > "), MAX_TITLE_CHARACTERS),
            subject: table.subject.clone(),
            source_id: stored.source_id,
            source_ref: stored.source_ref.clone(),
            valid_at: stored.valid_at,
            period: table.cells.iter().filter_map(|cell| cell.timeframe).reduce(Timeframe::joined).map(as_period),
            row_count: table.rows.len(),
            column_count: table.columns.len() + 1,
            rows: rows.iter().map(row).collect(),
            columns,
        }
    }
}

impl TableColumn {
    fn of_records(column: &Column, width: usize) -> Self {
        let kind: &str = if column.is_running { "balance" } else { column.kind.into() };
        let values = match (column.kind, column.range) {
            (ColumnKind::Number, Some((low, high))) => {
                [low, high].iter().filter_map(|stored| Some(column.number((*stored).into())?.to_string())).collect()
            }
            (ColumnKind::Text, _) if width <= MAX_COLUMNS_WITH_VALUES => column.common.clone(),
            _ => Vec::new(),
        };
        let dates = column.range.filter(|_| column.kind == ColumnKind::Date);
        let day = |seconds| spelled_time(seconds, column.is_monthly).chars().take(10).collect::<String>();
        Self {
            name: shortened(&column.name, MAX_CELL_CHARACTERS),
            kind: kind.to_owned(),
            unit: column.currency_from.as_ref().map(|name| format!("as in {name}")).or(column.unit.clone()),
            period: dates.map(|(first, last)| format!("{}..{}", day(first), day(last))),
            scenario: None,
            values,
        }
    }

    fn of_report(table: &Table, column: usize) -> Self {
        let cells: Vec<&Cell> = table.cells.iter().filter(|cell| cell.column == column).collect();
        let mut units = Vec::from_iter(cells.iter().map(|cell| &cell.unit));
        units.sort();
        let scenario =
            cells.first().map(|first| first.scenario).filter(|first| cells.iter().all(|cell| cell.scenario == *first));
        Self {
            name: label(&table.columns[column].path),
            kind: "number".to_owned(),
            unit: units.chunk_by(|one, other| one == other).max_by_key(|same| same.len()).map(|same| same[0].clone()),
            period: cells.iter().filter_map(|cell| cell.timeframe).reduce(Timeframe::joined).map(as_period),
            scenario: scenario.filter(|scenario| *scenario != Scenario::Actual),
            values: Vec::new(),
        }
    }
}

/// Up to `limit` rows that have figures, in their order: first those whose labels have the most of the words.
pub(super) fn rows_with(table: &Table, query: &str, limit: usize) -> Vec<usize> {
    let (wanted, mut rows) = (words(query), Vec::from_iter(table.cells.iter().map(|cell| cell.row)));
    rows.dedup();
    rows.sort_by_cached_key(|row| {
        let own = words(&table.rows[*row].path.join(" "));
        std::cmp::Reverse(wanted.iter().filter(|stem| own.contains(stem)).count())
    });
    rows.truncate(limit);
    rows.sort_unstable();
    rows
}

fn label(path: &[String]) -> String {
    shortened(&path.join(", "), MAX_CELL_CHARACTERS)
}

/// As `calculate` reads it.
fn as_period(frame: Timeframe) -> String {
    match frame.period() {
        Some(period) => period.to_string(),
        None if frame.first == frame.last => frame.last.to_string(),
        None => format!("{}..{}", frame.first, frame.last),
    }
}
