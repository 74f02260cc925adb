//! Finds the tables of records in a source's text.

use std::borrow::Cow;
use std::ops::Range;

use regex::regex;

use super::{Conventions, Outline, TextGrid};
use crate::domain::passage::Span;
use crate::domain::records::{Cells, Column, Records};
use crate::text::characters::Characters;
use crate::text::csv::for_each_field;
use crate::text::language::DecimalMark;
use crate::text::layout::{BlockKind, Layout, Table};

/// So many rows of a table are searched as text. The others are found by their columns.
const ROWS_SEARCHED: usize = 30;
/// A column whose texts have this many words is what people wrote, such as feedback, and all of it is searched.
const PROSE_WORDS: usize = 8;
const MAX_TITLE_BYTES: usize = 120;
/// The line below the first rows of a table that is too long for the text says this, so that they are not taken for all.
pub(crate) const ABRIDGED: &str = "which are kept as columns";

/// The records in one text.
#[derive(Debug, Default)]
pub(crate) struct BodyRecords {
    pub tables: Vec<Records>,
    /// The runs of rows that are not to be indexed.
    pub unsearched: Vec<Span>,
}

/// A row's bytes in the text, and its cells.
type Line<'a> = (Range<usize>, Vec<Cow<'a, str>>);

pub(crate) fn records_in(text: &str, layout: &Layout, day_first: Option<bool>) -> BodyRecords {
    let (mut found, mut title, mut read_to) = (BodyRecords::default(), "", 0);
    let characters = Characters::of(text);
    let span_of = |bytes: &Range<usize>| characters.span(text, bytes.clone());
    for block in &layout.blocks {
        let table = match &block.kind {
            BlockKind::Table(table) if block.range.start >= read_to => table,
            BlockKind::Heading { .. } if block.range.len() <= MAX_TITLE_BYTES => {
                title = layout.plain[block.range.clone()].trim();
                continue;
            }
            _ => continue,
        };
        let mut lines = lines_of(text, &layout.plain, table, read_to);
        let end = lines.last().map_or(read_to, |(bytes, _)| bytes.end);
        if is_abridged(text, end) {
            continue;
        }
        let outline = outline_of(&mut lines);
        let conventions = Conventions { day_first, decimal_mark: Some(DecimalMark::Point) };
        let Some(Ok(reading)) = outline.map(|outline| outline.read(conventions, |_| Ok(()))) else { continue };
        let header = lines[reading.outline.first - 1].0.clone();
        let span = span_of(&header);
        let rows: Vec<_> = reading.rows.iter().map(|row| span_of(&lines[*row as usize].0)).collect();
        read_to = end;
        let mut records = reading.into_records(title);
        (records.shape.header, records.shape.span, records.shape.is_attached) = (text[header].to_owned(), span, false);
        records.packed.push(Cells::of(rows.iter().map(|row| row.start as i64).collect()).pack());
        records.packed.push(Cells::of(rows.iter().map(|row| row.end as i64).collect()).pack());
        if let Some([first, .., last]) = rows.get(ROWS_SEARCHED..)
            && !records.shape.columns.iter().any(is_prose)
        {
            found.unsearched.push(Span { start: first.start, end: last.end });
        }
        found.tables.push(records);
    }
    found
}

/// Where a table ends, if it is one of records or the first rows of one. Nothing else is to be read from it.
pub(crate) fn end_of_records(text: &str, layout: &Layout, table: &Table, read_to: usize) -> Option<usize> {
    let mut lines = lines_of(text, &layout.plain, table, read_to);
    let end = lines.last()?.0.end;
    lines.truncate(2 * super::kind::ROWS_LOOKED_AT);
    (is_abridged(text, end) || outline_of(&mut lines).is_some()).then_some(end)
}

fn is_abridged(text: &str, end: usize) -> bool {
    text[end..].trim_start().lines().next().is_some_and(|below| below.contains(ABRIDGED))
}

/// Drops the empty lines, and gives the outline of the others if they are records.
fn outline_of(lines: &mut Vec<Line>) -> Option<Outline> {
    lines.retain(|(_, cells)| cells.iter().any(|cell| cell.contains(char::is_alphanumeric)));
    let mut grid = TextGrid::default();
    lines.iter().try_for_each(|(_, cells)| grid.push(cells.iter().map(|cell| &**cell))).ok()?;
    // Years above a row of units, such as "Number", head a report's columns.
    let has_years =
        |(_, cells): &Line| cells.iter().filter(|cell| regex!(r"^ *(?:19|20)[0-9]{2} *$").is_match(cell)).count() > 1;
    let is_under_years = |outline: &Outline| lines.iter().take(outline.first).any(has_years);
    Outline::of(grid).filter(|outline| outline.has_header && !is_under_years(outline) && outline.holds_records())
}

/// Judged by its common texts, which are cut short, so that it is their words in lower case that tell.
fn is_prose(column: &Column) -> bool {
    let is_word = |word: &&str| word.starts_with(char::is_lowercase);
    let wordy = column.common.iter().filter(|text| text.split(' ').filter(is_word).count() + 1 >= PROSE_WORDS);
    wordy.count() * 3 > column.common.len()
}

/// A table's rows. The layout only says where it starts: it ends a table at a row without a figure, and takes the `*`
/// in a card payment's description for emphasis.
fn lines_of<'a>(text: &'a str, plain: &'a str, table: &Table, read_to: usize) -> Vec<Line<'a>> {
    let Some(header) = table.rows.first() else { return Vec::new() };
    let start = text[..text.floor_char_boundary(header.range.start)].rfind('\n').map_or(0, |at| at + 1).max(read_to);
    let first_line = text[start..].lines().next().unwrap_or_default();
    if regex!(r"(?i)<(?:table|tr|td|th)\b").is_match(first_line) {
        let cells = |cells: &[Range<usize>]| cells.iter().map(|cell| plain[cell.clone()].into()).collect();
        let is_whole = |row: &Range<usize>| text.get(row.clone()).is_some() && row.start >= read_to;
        let rows = table.rows.iter().filter(|row| is_whole(&row.range));
        return rows.map(|row| (row.range.clone(), cells(&row.cells))).collect();
    }
    let separator = match [b'|', b'\t'].into_iter().find(|mark| first_line.as_bytes().contains(mark)) {
        Some(mark) => mark,
        None if first_line.matches(';').count() >= first_line.matches(',').count() => b';',
        None => b',',
    };
    let (mut lines, mut at): (Vec<Line>, _) = (Vec::new(), start);
    for line in text[start..].split_inclusive('\n') {
        let bytes = at..at + line.trim_end_matches(['\n', '\r']).len();
        at += line.len();
        let mut cells: Vec<Cow<str>> = Vec::new();
        match separator {
            b'|' => cells = pipe_cells(text, plain, bytes.clone()),
            _ => for_each_field(&text[bytes.clone()], separator, &mut |it| cells.push(it.value.into_owned().into())),
        }
        let is_prose = matches!(separator, b',' | b';') && lines.first().is_some_and(|it| it.1.len() != cells.len());
        if cells.len() < 2 || is_prose {
            break;
        }
        lines.push((bytes, cells));
    }
    lines
}

fn pipe_cells<'a>(text: &'a str, plain: &'a str, line: Range<usize>) -> Vec<Cow<'a, str>> {
    let bars = text[line.clone()].match_indices('|').map(|(at, _)| line.start + at);
    let mut edges: Vec<_> = bars.filter(|at| !text[..*at].ends_with('\\')).collect();
    let is_fenced = edges.first().is_some_and(|first| text[line.start..*first].trim().is_empty());
    edges.push(line.end);
    let starts = [line.start].into_iter().chain(edges.iter().map(|edge| edge + 1));
    let cell = |(start, end): (usize, &usize)| match &text[start..*end] {
        cell if regex!(r"\*\*|~~|`|\]\(|</|<br|&\w+;").is_match(cell) => plain.get(start..*end).unwrap_or(cell).into(),
        cell => regex!(r"\\([[:punct:]])").replace_all(cell, "$1"),
    };
    starts.zip(&edges).skip(usize::from(is_fenced)).map(cell).collect()
}
