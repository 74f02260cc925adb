//! Tells pasted comma- or semicolon-separated values from prose, and splits their lines where they stand.

use std::ops::Range;

use regex::regex;

use super::{Line, MAX_LABEL_BYTES};
use crate::text::csv::{Field, for_each_field};

/// The separator of the values that start at the first of these lines, and how many of the lines they take.
pub(super) fn values_at(lines: &[Line]) -> Option<(char, usize)> {
    let (header, below) = lines.split_first()?;
    // In "$82,000" and "2,5%" the comma is part of a number.
    if regex!(r"^[^,;]*[0-9],[0-9]|[.?!:]$").is_match(header.text) {
        return None;
    }
    [';', ','].into_iter().filter(|separator| header.text.contains(*separator)).find_map(|separator| {
        let labels = cells(header.text, separator);
        if labels.len() < 2 || labels.iter().any(|label| label.len() > MAX_LABEL_BYTES) {
            return None;
        }
        let rows = below.iter().take_while(|line| is_row(line.text, separator, labels.len())).count();
        // Prose has a space after its commas too, so there one row may be chance.
        let enough = if header.text.contains(&format!("{separator} ")) { 2 } else { 1 };
        (rows >= enough).then_some((separator, rows + 1))
    })
}

/// The bytes of each cell in the line, without the quotation marks that keep a separator inside it.
pub(super) fn cells(line: &str, separator: char) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    for_each_field(line, separator as u8, &mut |Field { range, .. }| {
        let start = range.end - line[range.clone()].trim_start_matches([' ', '"']).len();
        cells.push(start..start + line[range].trim_matches([' ', '"']).len());
    });
    cells
}

/// Whether the line has the header's width, and is empty or has a figure alone in a cell.
fn is_row(line: &str, separator: char, width: usize) -> bool {
    let cells: Vec<_> = cells(line, separator).into_iter().map(|cell| &line[cell]).collect();
    let is_figure = |cell: &&str| regex!(r"^[^\pL0-9]{0,3}[0-9][0-9.,]* ?[kKmM]?[^\pL0-9]{0,3}$").is_match(cell);
    let is_cut_off = |cell: &&str| regex!(r"^0[0-9]{2}$").is_match(cell);
    cells.len() == width
        && !cells.iter().any(is_cut_off)
        && (cells.iter().any(is_figure) || cells.iter().skip(1).all(|cell| cell.is_empty()))
}
