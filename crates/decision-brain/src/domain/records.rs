//! Tables of records, such as ledgers and CRM exports, as typed columns.

mod cells;

use chrono::{DateTime, Datelike, NaiveDate};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

pub(crate) use cells::{BLANK, Cells, Dictionary, Packed};

use super::passage::Span;

/// The most rows that a table may have.
pub(crate) const MAX_ROWS: usize = 1_000_000;
pub(crate) const SECONDS_IN_DAY: i64 = 86_400;
/// The unit of a column of percentages.
pub(crate) const PERCENT: &str = "percent";

/// How many of a text column's values its description names.
const COMMON_VALUES: usize = 12;
const MAX_COMMON_VALUE_BYTES: usize = 60;

/// A table that has been read, in the form in which it is stored.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Records {
    pub shape: Shape,
    /// One for each column. If the rows stand in the source's text, two more hold where each starts and ends.
    pub packed: Vec<Packed>,
}

/// All that is known of a table without reading its rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// Its sheet's name or the heading above it, if it has one.
    pub title: String,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// The line of the source's text that names the columns, and where it stands.
    pub header: String,
    pub span: Span,
    /// Whether the rows were too many for the source's text, so that the columns are their only copy.
    pub is_attached: bool,
    /// Whether the latest row comes first, which decides the last balance of a day.
    pub is_newest_first: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    /// Unique in its table.
    pub name: String,
    pub kind: ColumnKind,
    /// A currency's ISO code (`XXX` for money that names none), or [`PERCENT`].
    pub unit: Option<String>,
    /// The column that names each row's currency.
    pub currency_from: Option<String>,
    /// A number is its stored value divided by ten to this power.
    pub scale: i32,
    /// Whether each row's number is the one before it, moved by another column's.
    pub is_running: bool,
    /// For a running balance, its stored value before the earliest row.
    pub opening: Option<i64>,
    /// Whether its dates only name a month.
    pub is_monthly: bool,
    /// How many cells hold a value of its kind.
    pub filled: usize,
    pub negatives: usize,
    /// The sum of its stored numbers, which tells whether debits and credits balance.
    pub total: i64,
    /// How many different texts it has. In a column of numbers or dates, those are the cells that hold something else.
    pub texts: usize,
    /// The least and the greatest stored value of numbers or dates.
    pub range: Option<(i64, i64)>,
    /// Its most frequent texts, the most frequent first.
    pub common: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ColumnKind {
    Number,
    /// Stored as seconds since 1970, on the writer's own clock.
    Date,
    #[default]
    Text,
    /// Text that names a row or an account, and is never added up even if it is all digits.
    Identifier,
}

/// A table with some of its columns read into memory. The others are empty.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Frame {
    pub shape: Shape,
    pub cells: Vec<Cells>,
}

impl ColumnKind {
    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Identifier)
    }
}

impl Column {
    pub(crate) fn new(name: impl Into<String>, kind: ColumnKind) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    /// The column with its counts, range and common values taken from its cells.
    pub(crate) fn describing(mut self, cells: &Cells) -> Self {
        let values = || cells.values.iter().copied().filter(|value| *value != BLANK);
        (self.filled, self.texts) = (values().count(), cells.texts.len());
        if self.kind.is_text() {
            let mut counts: Vec<_> = (0..self.texts).map(|code| (0, code)).collect();
            values().for_each(|code| counts[code as usize].0 -= 1);
            if counts.len() > COMMON_VALUES {
                counts.select_nth_unstable(COMMON_VALUES);
                counts.truncate(COMMON_VALUES);
            }
            counts.sort_unstable();
            let texts = counts.iter().map(|(_, code)| cells.texts.get(*code));
            self.common = texts.map(|text| text[..text.floor_char_boundary(MAX_COMMON_VALUE_BYTES)].into()).collect();
        } else {
            self.negatives = values().filter(|value| *value < 0).count();
            self.total = values().fold(0, i64::saturating_add);
            self.range = values().min().zip(values().max());
            let opens_month = |time: i64| time % SECONDS_IN_DAY == 0 && day_of(time).day() == 1;
            let has_several = self.kind == ColumnKind::Date && self.range.is_some_and(|(first, last)| first < last);
            self.is_monthly |= has_several && values().all(opens_month);
        }
        self
    }

    /// The number that a stored value, or a sum of them, stands for.
    pub(crate) fn number(&self, stored: i128) -> Option<Decimal> {
        let whole = stored.checked_mul(10_i128.checked_pow(self.scale.min(0).unsigned_abs())?)?;
        Decimal::try_from_i128_with_scale(whole, self.scale.max(0).unsigned_abs()).ok().map(|it| it.normalize())
    }

    /// The first and the last day of a column of dates.
    pub(crate) fn days(&self) -> Option<(NaiveDate, NaiveDate)> {
        let (first, last) = self.range.filter(|_| self.kind == ColumnKind::Date)?;
        Some((day_of(first), day_of(last)))
    }
}

impl Shape {
    pub(crate) fn place_of(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// What tables share that are exports of one thing: their columns' names, in any order.
    pub(crate) fn family(&self) -> i64 {
        let mut names: Vec<_> = self.columns.iter().map(|column| column.name.to_lowercase()).collect();
        names.sort_unstable();
        super::key::key_of(&Vec::from_iter(names.iter().map(String::as_str)))
    }
}

impl Frame {
    /// A table of which no column has been read yet.
    pub(crate) fn unread(shape: Shape) -> Self {
        Self { cells: vec![Cells::default(); shape.columns.len()], shape }
    }

    /// Whether a column's rows are in memory.
    pub(crate) fn has_rows(&self, column: usize) -> bool {
        self.cells[column].values.len() == self.shape.rows
    }

    /// Whether its texts are, which can be read without its rows.
    pub(crate) fn has_texts(&self, column: usize) -> bool {
        self.cells[column].texts.len() == self.shape.columns[column].texts
    }

    /// A cell as text: dates as `2026-03-01`, and numbers with a decimal point and no unit.
    pub(crate) fn text(&self, column: usize, row: usize) -> String {
        let (cells, column) = (&self.cells[column], &self.shape.columns[column]);
        match (cells.values[row], column.kind) {
            (BLANK, kind) if kind.is_text() => String::new(),
            (BLANK, _) => cells.odd(row).unwrap_or_default().to_owned(),
            (value, ColumnKind::Number) => column.number(value.into()).map(|it| it.to_string()).unwrap_or_default(),
            (value, ColumnKind::Date) => spelled_time(value, column.is_monthly),
            (code, _) => cells.texts.get(code as usize).to_owned(),
        }
    }
}

#[cfg(test)]
impl Records {
    pub(crate) fn unpacked(&self) -> Frame {
        let cells = self.packed.iter().take(self.shape.columns.len()).map(|packed| packed.clone().unpack().unwrap());
        Frame { shape: self.shape.clone(), cells: cells.collect() }
    }
}

pub(crate) fn day_of(seconds: i64) -> NaiveDate {
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().date_naive()
}

/// The stored value of a day's first instant.
pub(crate) fn seconds_of(day: NaiveDate) -> i64 {
    day.and_time(chrono::NaiveTime::MIN).and_utc().timestamp()
}

/// `2026-03`, `2026-03-01` or `2026-03-01 14:05:00`.
pub(crate) fn spelled_time(seconds: i64, is_monthly: bool) -> String {
    let format = match (is_monthly, seconds % SECONDS_IN_DAY) {
        (true, _) => "%Y-%m",
        (_, 0) => "%Y-%m-%d",
        _ => "%Y-%m-%d %H:%M:%S",
    };
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().format(format).to_string()
}
