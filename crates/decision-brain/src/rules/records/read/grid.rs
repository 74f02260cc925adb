//! A table's cells as text, kept compactly enough for a million rows.

use std::borrow::Cow;

use super::Fault;
use crate::domain::records::{Dictionary, MAX_ROWS};

const MAX_COLUMNS: usize = 500;
const MAX_CELLS: usize = 40_000_000;
const MAX_BLANK_ROWS_TOGETHER: usize = 20;
/// Room for a title, a header and totals.
const MAX_OTHER_ROWS: usize = 1000;

/// Rows in the order in which they were written. Each different text of a column is kept, and later read, once.
#[derive(Debug, Default)]
pub(crate) struct TextGrid {
    pub(super) columns: Vec<TextColumn>,
    /// How many cells each row was written with, and how many of them hold something.
    pub(super) widths: Vec<(u16, u16)>,
    blank_rows: usize,
}

#[derive(Debug, Default)]
pub(super) struct TextColumn {
    /// The empty text comes first.
    pub texts: Dictionary,
    pub codes: Vec<u32>,
}

impl TextGrid {
    /// Adds a row. Of a long run of blank ones, only the first few are kept.
    pub(crate) fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>) -> Result<(), Fault> {
        let (row, mut width, mut filled) = (self.len(), 0, 0);
        for cell in cells {
            width += 1;
            let cell = one_line(cell);
            if cell.is_empty() {
                continue;
            }
            if width > MAX_COLUMNS {
                return Err(Fault::TooLarge { what: "columns", limit: MAX_COLUMNS });
            }
            while self.columns.len() < width {
                let mut column = TextColumn::default();
                column.texts.intern("");
                self.columns.push(column);
            }
            let column = &mut self.columns[width - 1];
            column.codes.resize(row, 0);
            column.codes.push(column.texts.intern(&cell));
            filled += 1;
        }
        let mut last = self.widths.iter().rev().take(MAX_BLANK_ROWS_TOGETHER);
        if filled > 0 || row < MAX_BLANK_ROWS_TOGETHER || last.any(|(_, filled)| *filled > 0) {
            self.blank_rows += usize::from(filled == 0);
            self.widths.push((width.min(MAX_COLUMNS) as u16, filled));
        }
        match () {
            () if self.len() - self.blank_rows > MAX_ROWS + MAX_OTHER_ROWS => {
                Err(Fault::TooLarge { what: "rows", limit: MAX_ROWS })
            }
            () if row * self.columns.len() > MAX_CELLS => Err(Fault::TooLarge { what: "cells", limit: MAX_CELLS }),
            () => Ok(()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.widths.len()
    }

    pub(super) fn filled(&self, row: usize) -> usize {
        self.widths[row].1.into()
    }

    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = &str> {
        self.columns.iter().map(move |column| column.text(row))
    }
}

impl TextColumn {
    pub(super) fn code(&self, row: usize) -> usize {
        self.codes.get(row).map_or(0, |code| *code as usize)
    }

    pub(super) fn text(&self, row: usize) -> &str {
        self.texts.get(self.code(row))
    }
}

/// The cell's words with single spaces between them, and without the `="…"` that keeps Excel from reading digits.
fn one_line(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim();
    let cell = cell.strip_prefix("=\"").and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim);
    if cell.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !cell.contains("  ") {
        return cell.into();
    }
    let words = cell.split(|letter: char| letter.is_whitespace() || letter.is_control());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ").into()
}
