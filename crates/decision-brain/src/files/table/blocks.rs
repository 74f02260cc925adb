//! Cuts a grid into its tables, which may stand below or beside each other.

use regex::regex;

use super::layout::{MAX_ROWS_ABOVE_HEADER, filled, has_figure, is_figure};
use super::{Cell, Row};

/// How often a grid is cut into tables that stand side by side, and those again.
const MAX_DEPTH: usize = 30;

/// Each table with the titles above it, in the order of reading.
pub(super) fn of(rows: Vec<Row>) -> Vec<Vec<Row>> {
    let mut blocks = Vec::new();
    cut(rows, 0, &mut blocks);
    blocks
}

fn cut(mut rows: Vec<Row>, depth: usize, blocks: &mut Vec<Vec<Row>>) {
    if let Some(column) = start_of_second_table(&rows).filter(|_| depth < MAX_DEPTH) {
        let mut right: Vec<Row> = rows.iter_mut().map(|row| row.split_off(column.min(row.len()))).collect();
        // A note on the unit above both tables is said of both.
        for (left, right) in
            rows.iter().zip(&mut right).take_while(|(left, right)| filled(left) < 2 && filled(right) == 0)
        {
            let is_unit = |cell: &&Cell| regex!(r"(?i)\b(?:thousands|millions|billions)\b|000s?\b").is_match(cell);
            *right = left.iter().filter(is_unit).cloned().collect();
        }
        cut(rows, depth + 1, blocks);
        return cut(right, depth + 1, blocks);
    }
    let mut lengths = Vec::new();
    let mut rest = rows.as_slice();
    while !rest.is_empty() {
        let length = end_of_first_table(rest);
        lengths.push(length);
        rest = &rest[length..];
    }
    if lengths.len() == 1 || depth >= MAX_DEPTH {
        return blocks.push(rows);
    }
    let mut rows = rows.into_iter();
    lengths.into_iter().for_each(|length| cut(rows.by_ref().take(length).collect(), depth + 1, blocks));
}

/// The first column of a table that stands to the right of another. It has labels of its own, as the columns after a
/// mere spacer do not, and either a gap before it or the same heading as the first table's labels.
fn start_of_second_table(rows: &[Row]) -> Option<usize> {
    #[derive(Clone, Default)]
    struct Column<'a> {
        heading: &'a str,
        words: usize,
        /// The words that have a figure to their right.
        labels: usize,
        figures: usize,
    }
    let mut columns = vec![Column::default(); rows.iter().map(Vec::len).max()?];
    for row in rows.iter().filter(|row| filled(row) > 1) {
        let last_figure = row.iter().rposition(|cell| is_figure(cell)).unwrap_or(0);
        for (index, (column, cell)) in columns.iter_mut().zip(row).enumerate().filter(|(_, (_, cell))| !cell.is_empty())
        {
            if is_figure(cell) {
                column.figures += 1;
            } else if cell.contains(char::is_alphanumeric) {
                column.heading = if column.words == 0 { cell } else { column.heading };
                column.words += 1;
                column.labels += usize::from(index < last_figure);
            }
        }
    }
    let is_empty = |column: &Column| column.words + column.figures == 0;
    let first = columns.iter().position(|column| !is_empty(column))?;
    let first_figures = (first + 1..columns.len()).find(|index| columns[*index].figures > 0)?;
    (first_figures + 1..columns.len()).find(|index| {
        let column = &columns[*index];
        let is_set_apart = is_empty(&columns[index - 1]) || column.heading == columns[first].heading;
        is_set_apart && column.labels > 0 && column.figures * 10 <= column.words
    })
}

/// A second table has a header of its own, and perhaps a title. A blank row sets it apart, or else its header starts as
/// the first one's does.
fn end_of_first_table(rows: &[Row]) -> usize {
    let is_data = |row: &Row| filled(row) > 1 && has_figure(row);
    let Some(first_data) = rows.iter().position(is_data) else { return rows.len() };
    let first_header = rows[..first_data].iter().rfind(|row| filled(row) > 1);
    let starts_table = |index: &usize| {
        let (above, row) = (&rows[index - 1], &rows[*index]);
        if filled(row) == 0 || is_data(row) || filled(above) > 0 && !is_data(above) {
            return false;
        }
        let mut wide = rows[*index..].iter().take(MAX_ROWS_ABOVE_HEADER).filter(|row| filled(row) > 1);
        let Some(header) = wide.next().filter(|header| !has_figure(header) && !is_like(header, &rows[first_data]))
        else {
            return false;
        };
        let starts_alike = |first: &Row| first[0].words == header[0].words && filled(first) == filled(header);
        (filled(above) == 0 || first_header.is_some_and(starts_alike)) && wide.take(3).any(|row| has_figure(row))
    };
    (first_data + 1..rows.len()).find(starts_table).unwrap_or(rows.len())
}

/// Whether a row without figures is one more row of the table that `data` belongs to, with its figures left out.
fn is_like(row: &Row, data: &Row) -> bool {
    let is_blank = |cell: &Cell| regex!(r"(?i)^(?:-*|–|—|n/?a|nan|tbd|#.*)$").is_match(cell);
    filled(data) >= filled(row)
        && data.iter().zip(row).filter(|(cell, _)| is_figure(cell)).all(|(_, cell)| is_blank(cell))
}
