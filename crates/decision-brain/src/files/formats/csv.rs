//! Reads tables of comma-, semicolon-, tab- or bar-separated values.

use std::collections::BTreeMap;

use regex::regex;

use crate::domain::source::SourceType;
use crate::files::DecimalMark;
use crate::files::table::{self, Grid};
use crate::files::{Cause, ParsedSource, ReadOptions, text};
use crate::text::csv::for_each_field;

pub(in crate::files) fn read(bytes: &[u8], options: &ReadOptions) -> Result<ParsedSource, Cause> {
    let content = text::decode(bytes)?;
    let content = regex!(r"\A\s*```.*|```\s*\z").replace_all(&content, "");
    let (content, separator) = match regex!(r#"\A"?sep=([,;\t|])"?"#).captures(&content) {
        Some(stated) => (&content[stated[0].len()..], stated[1].as_bytes()[0]),
        None => (&*content, likeliest_separator(&content)),
    };
    let mut grid = parse(content, separator);
    check_rows(content, &grid)?;
    table::respell_dates(&mut grid, options.date_order)?;
    // Where the comma separates cells, it is not the decimal mark.
    table::respell_figures(&mut grid, options.decimal_mark.or((separator == b',').then_some(DecimalMark::Point)))?;
    Ok(ParsedSource::probably(SourceType::Doc, table::to_markdown(grid)))
}

fn parse(content: &str, separator: u8) -> Grid {
    let (mut grid, mut row) = (Grid::new(), Vec::new());
    for_each_field(content, separator, &mut |field| {
        row.push(text::one_line(&field.value));
        if field.ends_row {
            grid.push(std::mem::take(&mut row));
        }
    });
    grid
}

/// The separator that splits the most rows into the same number of cells.
fn likeliest_separator(content: &str) -> u8 {
    let sample = &content[..content.floor_char_boundary(64 << 10)];
    let agreeing_rows = |separator: &u8| {
        let mut rows_by_width = BTreeMap::new();
        for row in parse(sample, *separator).iter().filter(|row| row.len() > 1) {
            *rows_by_width.entry(row.len()).or_insert(0) += 1;
        }
        rows_by_width.into_values().max()
    };
    // The last of equals wins, and a comma is the likeliest to occur for other reasons.
    [b'|', b',', b';', b'\t'].into_iter().max_by_key(agreeing_rows).unwrap_or(b',')
}

/// Refuses the two faults that would move figures into the wrong cells.
fn check_rows(content: &str, grid: &Grid) -> Result<(), Cause> {
    let swallowed_lines = content.lines().count() > grid.len();
    if swallowed_lines && content.matches('"').count() % 2 == 1 {
        return Err(Cause::damaged("a quotation mark is never closed"));
    }
    let width = |row: &Vec<String>| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let is_header = |row: &&Vec<String>| !row.iter().any(|cell| cell.len() != 4 && cell.parse::<f64>().is_ok());
    let header_width =
        grid.iter().filter(is_header).map(Vec::len).max().filter(|width| *width > 1).unwrap_or(usize::MAX);
    let has_split_figure = |row: &Vec<String>| {
        let ends_in_digit = |cell: &String| regex!(r"^\D{0,4}[0-9]+$").is_match(cell);
        row.windows(2)
            .any(|pair| ends_in_digit(&pair[0]) && regex!(r"^[0-9]{1,3}(?:\.[0-9]+)?\D{0,4}$").is_match(&pair[1]))
    };
    match grid.iter().position(|row| width(row) > header_width && has_split_figure(row)) {
        Some(index) => Err(Cause::damaged(format_args!(
            "row {} has more cells than the header, as happens when a figure with a comma is not in quotes",
            index + 1
        ))),
        None => Ok(()),
    }
}
