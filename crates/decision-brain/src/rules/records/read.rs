//! Reads rows of text into typed columns: finds the header, sets aside what is no record, and types each column.

mod balance;
mod body;
mod columns;
mod figure;
mod grid;
mod kind;
mod stamp;
mod typing;

use std::borrow::Cow;
use std::collections::HashSet;

#[cfg(feature = "files")]
pub(crate) use body::ABRIDGED;
pub(crate) use body::{BodyRecords, end_of_records, records_in};
pub(crate) use grid::TextGrid;

use self::figure::Figure;
use self::stamp::Stamp;
use self::typing::{Proofs, TypedColumn, is_placeholder, kind_of};
use crate::domain::records::{Column, ColumnKind, MAX_ROWS};
use crate::text::language::DecimalMark;
use crate::vocabulary::records::WORDS;

/// How far down a header is looked for.
const MAX_ROWS_ABOVE_HEADER: usize = 30;

/// How dates and figures are read where the table's own cells do not settle it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Conventions {
    pub day_first: Option<bool>,
    pub decimal_mark: Option<DecimalMark>,
}

/// Why rows cannot be read as a table. Rows are counted from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(not(feature = "files"), allow(dead_code))]
pub(crate) enum Fault {
    TooLarge { what: &'static str, limit: usize },
    AmbiguousDate { row: usize, value: String },
    AmbiguousFigure { row: usize, value: String },
}

/// A grid with its header found.
#[derive(Debug)]
pub(crate) struct Outline {
    grid: TextGrid,
    /// The first row below the header, or below the title if there is no header.
    pub first: usize,
    pub has_header: bool,
    /// The row at which another table starts, or the grid's length.
    pub end: usize,
    /// Empty where the header has no name.
    pub names: Vec<String>,
    kinds: Vec<ColumnKind>,
}

/// A grid with its columns typed, and each row's part known.
#[derive(Debug)]
pub(crate) struct Reading {
    pub outline: Outline,
    typed: Vec<TypedColumn>,
    /// The rows that are records. The others below the header are totals, headings, notes or blank.
    pub rows: Vec<u32>,
    /// The first row that gives an opening balance.
    opening: Option<usize>,
}

impl Outline {
    /// Nothing, if no row has two cells.
    pub(crate) fn of(mut grid: TextGrid) -> Option<Self> {
        grid.columns.iter_mut().for_each(|column| column.texts.seal());
        let leading = || 0..grid.len().min(MAX_ROWS_ABOVE_HEADER);
        let widest =
            (0..grid.len().min(kind::ROWS_LOOKED_AT)).map(|row| grid.filled(row)).max().filter(|it| *it > 1)?;
        let is_wide = |row: &usize| grid.filled(*row) > 1 && grid.filled(*row) * 5 >= widest * 3;
        let has_values = |row: &usize| grid.row(*row).any(is_value);
        // A statement's particulars may be as wide as its header, but its records follow each other.
        let starts_records = |row: &usize| (*row..grid.len()).take(8).all(|row| is_wide(&row) && has_values(&row));
        let first_record = leading().find(starts_records).unwrap_or(MAX_ROWS_ABOVE_HEADER);
        let named = leading().take(first_record).rev().filter(|row| is_wide(row) && !has_values(row));
        let header = named.max_by_key(|row| grid.filled(*row));
        let first = header.map(|row| row + 1).or_else(|| leading().find(is_wide))?;
        let names: Vec<_> = match header {
            Some(row) => grid.row(row).map(str::to_owned).collect(),
            None => vec![String::new(); grid.columns.len()],
        };
        let starts_table = |row: &usize| {
            let is_set_apart =
                grid.filled(row - 1) == 0 || *row > 1 && grid.filled(row - 1) == 1 && grid.filled(row - 2) == 0;
            is_set_apart
                && grid.filled(*row) > 1
                && *row + 1 < grid.len()
                && !has_values(row)
                && grid.row(*row).zip(&names).any(|(cell, name)| cell != name)
                && grid.row(first).zip(grid.row(*row)).any(|(above, cell)| is_value(above) && !is_placeholder(cell))
        };
        let end = (first + 1..grid.len()).find(starts_table).unwrap_or(grid.len());
        let rows: Vec<_> = (first as u32..end as u32).filter(|row| grid.filled(*row as usize) > 1).collect();
        let kinds = grid.columns.iter().zip(&names).map(|(texts, name)| kind_of(name, texts, &rows)).collect();
        Some(Self { grid, first, has_header: header.is_some(), end, names, kinds })
    }

    pub(crate) fn holds_records(&self) -> bool {
        let rows = (self.first..self.end).take(kind::ROWS_LOOKED_AT).map(|row| self.grid.row(row).collect());
        let is_ledger = self.kinds.contains(&ColumnKind::Date) && self.kinds.contains(&ColumnKind::Number);
        // Without a header, a first row of periods would be taken for a record.
        let is_dated = || self.grid.row(self.first).filter(|cell| Stamp::parse(cell).is_some()).count() < 3;
        (self.has_header || is_ledger && is_dated())
            && kind::holds_records(&Vec::from_iter(self.names.iter().map(String::as_str)), &Vec::from_iter(rows))
    }

    /// Types the columns. `on_doubt` is given each column that could be read in two ways, which then stays text.
    pub(crate) fn read(
        self,
        conventions: Conventions,
        on_doubt: fn(Fault) -> Result<(), Fault>,
    ) -> Result<Reading, Fault> {
        let columns = || self.grid.columns.iter().zip(&self.kinds);
        let proofs: Vec<_> = columns().map(|(texts, kind)| Proofs::of(*kind, texts)).collect();
        let shared = proofs.iter().copied().fold(Proofs::default(), Proofs::and).over(conventions);
        let mut typed = Vec::new();
        for (((texts, kind), name), proofs) in columns().zip(self.unique_names()).zip(proofs) {
            typed.push(match TypedColumn::read(Column::new(&name, *kind), texts, proofs.over(shared)) {
                Ok(column) => column,
                Err(fault) => on_doubt(fault).map(|()| TypedColumn::unread(name))?,
            });
        }
        let mut reading = Reading { outline: self, typed, rows: Vec::new(), opening: None };
        reading.find_records();
        match reading.rows.len() > MAX_ROWS {
            true => Err(Fault::TooLarge { what: "rows", limit: MAX_ROWS }),
            false => Ok(reading),
        }
    }

    /// A column with no name is named for what it holds.
    fn unique_names(&self) -> Vec<String> {
        let is_wordy = |place: usize| self.grid.columns[place].texts.lines().len();
        let wordiest = (0..self.names.len()).filter(|at| self.kinds[*at].is_text()).max_by_key(|at| is_wordy(*at));
        let mut taken = HashSet::new();
        let name = |(place, name): (usize, &String)| {
            let name = match self.kinds[place] {
                _ if !name.is_empty() => name.clone(),
                ColumnKind::Date if !self.has_header => "Date".to_owned(),
                ColumnKind::Number if !self.has_header => "Amount".to_owned(),
                _ if !self.has_header && wordiest == Some(place) => "Description".to_owned(),
                _ => format!("Column {}", place + 1),
            };
            let numbered = (2..).map(|count| format!("{name} {count}"));
            [name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.to_lowercase())).unwrap_or(name)
        };
        self.names.iter().enumerate().map(name).collect()
    }
}

#[cfg(feature = "files")]
impl Outline {
    pub(crate) fn len(&self) -> usize {
        self.grid.len()
    }

    pub(crate) fn cells(&self, row: usize) -> Vec<&str> {
        self.grid.row(row).collect()
    }

    /// The first row, from 1, that was written with more cells than the header, and has something in them.
    pub(crate) fn overlong_row(&self) -> Option<usize> {
        let width = usize::from(self.grid.widths[self.first - usize::from(self.has_header)].0);
        let mut rows = (self.first..self.end).filter(|_| width < self.names.len());
        rows.find(|row| self.grid.row(*row).skip(width).any(|cell| !cell.is_empty())).map(|row| row + 1)
    }
}

impl Reading {
    /// A row's cells, written so that each can be read in only one way.
    #[cfg_attr(not(feature = "files"), allow(dead_code))]
    pub(crate) fn respelled(&self, row: usize) -> Vec<Cow<'_, str>> {
        self.columns().map(|(typed, texts)| typed.respelled(texts, row)).collect()
    }

    #[cfg(feature = "files")]
    pub(crate) fn names(&self) -> Vec<Cow<'_, str>> {
        self.typed.iter().map(|typed| typed.column.name.as_str().into()).collect()
    }

    fn columns(&self) -> impl Iterator<Item = (&TypedColumn, &grid::TextColumn)> {
        self.typed.iter().zip(&self.outline.grid.columns)
    }

    fn has(&self, kind: ColumnKind, row: usize) -> bool {
        self.columns().any(|(typed, texts)| typed.column.kind == kind && typed.value(texts, row).is_some())
    }

    /// The rows that have a text which is all one of these labels.
    fn labelled(&self, labels: &regex::Regex) -> HashSet<usize> {
        let mut rows = HashSet::new();
        for (_, texts) in self.columns().filter(|(typed, _)| typed.column.kind != ColumnKind::Number) {
            let found = labels.find_iter(texts.texts.lines()).scan(0, |code, found| {
                *code = texts.texts.at_byte(found.start(), *code)?.0;
                Some(*code as u32)
            });
            let codes: HashSet<_> = found.collect();
            if !codes.is_empty() {
                rows.extend((0..texts.codes.len()).filter(|row| codes.contains(&texts.codes[*row])));
            }
        }
        rows
    }

    fn find_records(&mut self) {
        let Outline { grid, first, end, names, .. } = &self.outline;
        let [totals, openings, closings] = WORDS.rows.each_ref().map(|labels| self.labelled(labels));
        let has_text = |row| self.columns().any(|(typed, texts)| typed.column.kind.is_text() && texts.code(row) != 0);
        let has_kind = |wanted: fn(ColumnKind) -> bool| self.typed.iter().any(|typed| wanted(typed.column.kind));
        let (has_labels, has_values) = (has_kind(|kind| kind != ColumnKind::Number), has_kind(|kind| !kind.is_text()));
        let usual = (*first..*end).take(kind::ROWS_LOOKED_AT).map(|row| grid.filled(row)).max().unwrap_or(0);
        let is_aside = |row: usize| {
            let is_dated = self.has(ColumnKind::Date, row);
            let has_words_for_values = || {
                let mut cells = self.columns().filter(|(typed, _)| !typed.column.kind.is_text());
                !self.has(ColumnKind::Number, row) && cells.any(|(_, texts)| !is_placeholder(texts.text(row)))
            };
            let is_header = || grid.row(row).zip(names).all(|(cell, name)| cell == name);
            // A dated "Total" is a filling station, unless it is the sum of the rows above it.
            let is_total = || !is_dated && (grid.filled(row) < usual || usual < 3) || self.adds_up(row);
            grid.filled(row) == 0
                || openings.contains(&row)
                || closings.contains(&row)
                || totals.contains(&row) && is_total()
                || !is_dated
                    && (grid.filled(row) == 1 && (names.len() > 2 || has_values)
                        || has_labels && !has_text(row) && (row + 3 >= *end || has_kind(ColumnKind::is_text))
                        || has_words_for_values() && row == *first
                        || is_header())
        };
        let rows = (*first..*end).filter(|row| !is_aside(*row)).map(|row| row as u32).collect();
        self.opening = openings.into_iter().filter(|row| row >= first).min();
        self.rows = rows;
    }

    /// Whether one of the last rows has the sum of a column's numbers above it.
    fn adds_up(&self, row: usize) -> bool {
        let mut numbers = self.columns().filter(|(typed, _)| typed.column.kind == ColumnKind::Number);
        row + 5 >= self.outline.end
            && numbers.any(|(typed, texts)| {
                let above = (self.outline.first..row).filter_map(|row| typed.value(texts, row)).map(i128::from);
                typed.value(texts, row).is_some_and(|value| value != 0 && i128::from(value) == above.sum::<i128>())
            })
    }
}

fn is_value(cell: &str) -> bool {
    Figure::parse(cell).is_some() || Stamp::parse(cell).is_some()
}
