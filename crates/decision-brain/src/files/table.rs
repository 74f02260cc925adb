//! Writes grids of cells as Markdown pipe tables, with titles and notes outside them.

mod layout;
mod shape;
mod spelling;

pub(super) use layout::{as_line, header_rows, pipe_row, to_markdown};
pub(super) use spelling::{respell_dates, respell_figures, unambiguous};

use super::text;

/// Rows of cells, each on one line and without spaces around it. Rows may differ in length.
pub(super) type Grid = Vec<Vec<String>>;

/// A table from a document, whose cells may cover several columns or rows.
#[derive(Default)]
pub(super) struct SpannedGrid {
    rows: Grid,
    /// For each column, the first row that no cell above covers.
    covered_until: Vec<usize>,
    holds_prose: bool,
}

impl SpannedGrid {
    const MAX_SPAN: usize = 50;
    const MAX_COLUMNS: usize = 500;
    /// A cell with more paragraphs than this is part of a page's layout.
    const MAX_CELL_PARAGRAPHS: usize = 6;

    pub(super) fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    pub(super) fn add(&mut self, words: &str, columns: usize, rows: usize) {
        self.holds_prose |= words.lines().filter(|line| !line.trim().is_empty()).count() > Self::MAX_CELL_PARAGRAPHS;
        let number = self.rows.len();
        let Some(row) = self.rows.last_mut() else { return };
        while self.covered_until.get(row.len()).is_some_and(|until| *until > number) {
            row.push(String::new());
        }
        let start = row.len();
        row.push(text::one_line(words));
        row.resize(row.len().max((start + columns.min(Self::MAX_SPAN)).min(Self::MAX_COLUMNS)), String::new());
        self.covered_until.resize(self.covered_until.len().max(row.len()), 0);
        self.covered_until[start..row.len()].fill(number + rows.min(Self::MAX_SPAN));
    }

    /// Nothing, if the table only arranges text on the page.
    pub(super) fn into_markdown(self) -> Option<String> {
        let widest = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        (!self.holds_prose && (2..=Self::MAX_COLUMNS).contains(&widest)).then(|| to_markdown(self.rows))
    }
}
