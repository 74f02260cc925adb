//! Writes grids of cells as Markdown pipe tables, with titles and notes outside them.

mod blocks;
mod layout;
mod shape;
mod spelling;

use std::ops::Deref;

pub(super) use spelling::{respell_dates, respell_figures, unambiguous};

use super::{marks, text};

/// Rows of cells, each on one line and without spaces around it. Rows may differ in length.
pub(super) type Grid = Vec<Vec<String>>;

type Row = Vec<Cell>;

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub words: String,
    /// Its row and column in a sheet.
    pub at: Option<(u32, u32)>,
    /// Whether it is empty because the cell to its left is merged over it.
    pub is_covered: bool,
}

impl Deref for Cell {
    type Target = str;

    fn deref(&self) -> &str {
        &self.words
    }
}

impl From<String> for Cell {
    fn from(words: String) -> Self {
        Self { words, ..Self::default() }
    }
}

impl Cell {
    /// A longer cell is a note.
    const MAX_LABEL_BYTES: usize = 200;

    /// Whether it names each row that it is merged over. A figure counts only once.
    pub(super) fn is_label(&self) -> bool {
        self.len() <= Self::MAX_LABEL_BYTES && !layout::is_figure(self)
    }

    fn marked(&self) -> String {
        self.at.filter(|_| !self.is_empty()).map_or_else(|| self.words.clone(), |at| marks::cell(at, self))
    }
}

/// Every table of a grid, each below its own title.
pub(super) fn to_markdown(grid: Grid) -> String {
    cells_to_markdown(grid.into_iter().map(|row| row.into_iter().map(Cell::from).collect()).collect())
}

pub(super) fn cells_to_markdown(rows: Vec<Row>) -> String {
    text::tidy(&blocks::of(rows).into_iter().map(layout::table_with_title).collect::<String>())
}

/// A row outside a table: a label with its value, or words.
pub(super) fn as_line(row: &[String]) -> String {
    match row.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect::<Vec<_>>()[..] {
        [label, value] => format!("{}: {value}\n\n", label.trim_end_matches(':')),
        ref cells => format!("{}\n\n", cells.join(", ")),
    }
}

pub(super) fn header_rows(header: &[String], width: usize) -> String {
    pipe_row(header, width) + &"| --- ".repeat(width) + "|\n"
}

pub(super) fn pipe_row(row: &[String], width: usize) -> String {
    let cell = |index| format!("| {} ", row.get(index).map_or(String::new(), |cell: &String| cell.replace('|', "\\|")));
    (0..width).map(cell).collect::<String>() + "|\n"
}

/// A table from a document, whose cells may cover several columns or rows.
#[derive(Default)]
pub(super) struct SpannedGrid {
    rows: Vec<Row>,
    /// For each column, the first row that no cell above covers.
    covered_until: Vec<usize>,
    holds_prose: bool,
    cell_count: usize,
}

impl SpannedGrid {
    const MAX_SPAN: usize = 50;
    const MAX_COLUMNS: usize = 500;
    /// More could not be written within the limit on a source's text.
    const MAX_CELLS: usize = 700_000;
    /// A cell with more paragraphs than this is part of a page's layout.
    const MAX_CELL_PARAGRAPHS: usize = 6;

    pub(super) fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    pub(super) fn add(&mut self, words: &str, columns: usize, rows: usize) {
        self.holds_prose |= words.lines().filter(|line| !line.trim().is_empty()).count() > Self::MAX_CELL_PARAGRAPHS;
        let number = self.rows.len();
        while self.covered_until.get(self.column()).is_some_and(|until| *until > number) && self.has_room() {
            self.extend_down(1);
        }
        let (start, words) = (self.column(), text::one_line(words));
        let is_covered = !words.is_empty();
        self.push(words.into());
        (1..columns.min(Self::MAX_SPAN)).for_each(|_| self.push(Cell { is_covered, ..Cell::default() }));
        let end = self.column();
        self.covered_until.resize(self.covered_until.len().max(end), 0);
        self.covered_until[start..end].fill(number + rows.min(Self::MAX_SPAN));
    }

    /// Adds cells that the cell above is merged over.
    pub(super) fn extend_down(&mut self, columns: usize) {
        for _ in 0..columns.clamp(1, Self::MAX_SPAN) {
            let above = self.rows.iter().nth_back(1).and_then(|row| row.get(self.column()));
            let cell = above.filter(|cell| cell.is_label()).cloned().unwrap_or_default();
            self.push(cell);
        }
    }

    /// Adds a cell that the cell to its left is merged over.
    pub(super) fn extend_right(&mut self) {
        self.push(Cell { is_covered: true, ..Cell::default() });
    }

    /// Nothing, if the table only arranges text on the page.
    pub(super) fn into_markdown(self) -> Option<String> {
        let widest = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let is_table = !self.holds_prose && self.has_room() && (2..=Self::MAX_COLUMNS).contains(&widest);
        is_table.then(|| cells_to_markdown(self.rows))
    }

    fn column(&self) -> usize {
        self.rows.last().map_or(0, Vec::len)
    }

    fn has_room(&self) -> bool {
        self.cell_count < Self::MAX_CELLS
    }

    fn push(&mut self, cell: Cell) {
        let has_room = self.has_room();
        self.cell_count += 1;
        if let Some(row) = self.rows.last_mut().filter(|_| has_room) {
            row.push(cell);
        }
    }
}
