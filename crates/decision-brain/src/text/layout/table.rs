//! Splits a table into cells, and finds the decimal mark that its numbers are written in.

use std::ops::Range;

use super::{Line, separated};
use crate::text::language::DecimalMark;

/// A pipe table, an HTML table, or lines of values that tabs, commas or semicolons separate.
#[derive(Debug)]
pub(crate) struct Table {
    /// The header comes first.
    pub rows: Vec<Row>,
    /// The rows above the header that have one cell only.
    pub titles: Vec<Range<usize>>,
    pub decimal_mark: DecimalMark,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub range: Range<usize>,
    pub cells: Vec<Range<usize>>,
}

impl Table {
    /// The table that starts at the first of these lines, and how many of them it takes.
    pub(super) fn at(plain: &str, lines: &[Line]) -> Option<(Self, usize)> {
        let [first, second, ..] = lines else { return None };
        let separator =
            if first.text.starts_with('|') || first.text.contains('|') && is_rule(second.text) { '|' } else { '\t' };
        let length = lines.iter().take_while(|line| line.text.contains(separator)).count();
        let (separator, length) = if length < 2 { separated::values_at(lines)? } else { (separator, length) };
        let rows = lines[..length].iter().filter(|line| !is_rule(line.text));
        let mut rows: Vec<Row> = rows.map(|line| Row::of(plain, line, separator)).collect();
        // Tabs that open every line only indent the table.
        while separator == '\t'
            && rows.iter().all(|row| row.cells.len() > 1 && row.cells[0].is_empty())
            && !rows.is_empty()
        {
            rows.iter_mut().for_each(|row| row.cells = row.cells[1..].to_vec());
        }
        let filled = |row: &Row| row.cells.iter().filter(|&cell| !plain[cell.clone()].trim().is_empty()).count();
        let is_title = |row: &&Row| {
            filled(row) == 0
                || filled(row) == 1 && row.cells.first().is_some_and(|cell| !plain[cell.clone()].trim().is_empty())
        };
        let titles = rows.iter().take_while(is_title).count();
        let titles = rows.drain(..titles).filter(|row| filled(row) == 1).map(|row| row.cells[0].clone()).collect();
        let numerals = plain[first.range.start..lines[length - 1].range.end]
            .split(|letter: char| !matches!(letter, '0'..='9' | '.' | ','))
            .map(|numeral| numeral.trim_matches(['.', ',']))
            .filter(|numeral| !is_dotted_date(numeral));
        let lead =
            numerals.filter_map(DecimalMark::shown_by).map(|mark| if mark == DecimalMark::Comma { 1 } else { -1 });
        let has_decimal_comma = separator != ',' && lead.sum::<i64>() > 0;
        let decimal_mark = if has_decimal_comma { DecimalMark::Comma } else { DecimalMark::Point };
        Some((Self { rows, titles, decimal_mark }, length))
    }
}

impl Row {
    fn of(plain: &str, line: &Line, separator: char) -> Self {
        let mut start = line.range.start;
        let mut cells = Vec::new();
        if matches!(separator, ',' | ';') {
            cells
                .extend(separated::cells(line.text, separator).iter().map(|cell| start + cell.start..start + cell.end));
        } else {
            for cell in line.text.split(separator) {
                cells.push(start..start + cell.len());
                start += cell.len() + 1;
            }
        }
        if line.text.ends_with('|') {
            cells.pop();
        }
        if line.text.starts_with('|') && !cells.is_empty() {
            cells.remove(0);
        }
        // A line comes without the tabs that open it, each of which ends an empty cell.
        if separator == '\t' {
            let indent = plain[..line.range.start].bytes().rev().take_while(|byte| matches!(byte, b'\t' | b' '));
            let start = line.range.start;
            cells.splice(..0, indent.filter(|byte| *byte == b'\t').take(20).map(|_| start..start));
        }
        Self { range: line.range.clone(), cells }
    }
}

fn is_rule(line: &str) -> bool {
    line.contains('-') && line.bytes().all(|byte| matches!(byte, b'|' | b'-' | b':' | b' ' | b'+'))
}

fn is_dotted_date(numeral: &str) -> bool {
    numeral.split('.').count() == 3 && numeral.split('.').nth(1).is_some_and(|month| month.len() <= 2)
}
