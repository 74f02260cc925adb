//! Reads tables of comma-, semicolon-, tab- or bar-separated values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::{UTF_8, WINDOWS_1252};
use regex::regex;

use crate::domain::source::SourceType;
use crate::files::long_table::{self, LongTable};
use crate::files::table::{self, Grid};
use crate::files::{Cause, DecimalMark, MAX_TEXT_BYTES, ParsedSource, ReadOptions, text};
use crate::text::csv::for_each_field;

/// A spreadsheet has no more columns, so a line with more is refused for those that it has by then.
const MAX_FIELDS: usize = 16_384;

pub(in crate::files) fn read(bytes: &[u8], options: &ReadOptions) -> Result<ParsedSource, Cause> {
    let content = decode(bytes)?;
    let content = regex!(r"\A\s*```.*")
        .find(&content)
        .map_or(&*content, |fence| content[fence.end()..].trim_end().trim_end_matches("```"));
    let (content, separator) = match regex!(r#"\A"?sep=([,;\t|])"?"#).captures(content) {
        Some(stated) => (&content[stated[0].len()..], stated[1].as_bytes()[0]),
        None => (content, likeliest_separator(content)),
    };
    // Where the comma separates cells, it is not the decimal mark.
    let usual_mark = (separator == b',').then_some(DecimalMark::Point);
    let is_long = content.len() > MAX_TEXT_BYTES;
    let outline = rows_of(content, separator)?.outline();
    let Some(outline) = outline.filter(|it| is_long || it.end == it.len() && it.holds_records()) else {
        if is_long {
            return Err(Cause::TOO_MUCH_TEXT);
        }
        let mut grid = parse(&text::plain(content), separator);
        check_rows(&grid)?;
        table::respell_dates(&mut grid, options.date_order)?;
        table::respell_figures(&mut grid, options.decimal_mark.or(usual_mark))?;
        return Ok(ParsedSource::probably(SourceType::Doc, table::to_markdown(grid)));
    };
    if let Some(row) = outline.overlong_row() {
        return Err(overlong(row));
    }
    let reading = long_table::read(outline, options, usual_mark)?;
    if let Some(body) = (!is_long).then(|| long_table::in_full(&reading)).flatten() {
        return Ok(ParsedSource::probably(SourceType::Doc, body));
    }
    let (body, records) = long_table::abridged(reading, "")?;
    Ok(ParsedSource { attached: vec![records], ..ParsedSource::probably(SourceType::Doc, body) })
}

/// UTF-8, what a byte-order mark says, or else Windows-1252, in which Excel and many banks save.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Cause> {
    let (mut content, _, mut has_faults) = UTF_8.decode(bytes);
    // Western text has its few accents among plain letters, and none of them is valid UTF-8.
    let is_western = || {
        bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
            && !bytes.windows(4).any(|run| run.iter().all(|byte| !byte.is_ascii()))
    };
    if has_faults && is_western() {
        drop(content);
        (content, has_faults) = WINDOWS_1252.decode_without_bom_handling(bytes);
    }
    match () {
        // This names the line.
        () if has_faults || content.contains('\0') => text::decode(bytes).map(Cow::from),
        () if content.contains('\n') => Ok(content),
        () => Ok(content.replace('\r', "\n").into()),
    }
}

fn rows_of(content: &str, separator: u8) -> Result<LongTable, Cause> {
    let (mut table, mut outcome) = (LongTable::default(), Ok(()));
    let (mut cells, mut width, mut spans_lines) = (Vec::<String>::new(), 0, false);
    for_each_field(content, separator, &mut |field| {
        if outcome.is_ok() && width < MAX_FIELDS {
            cells.resize(cells.len().max(width + 1), String::new());
            (*field.value).clone_into(&mut cells[width]);
            spans_lines |= field.value.contains('\n');
            width += 1;
        }
        if field.ends_row && outcome.is_ok() {
            outcome = table.push_row(&cells[..std::mem::take(&mut width)]);
        }
    });
    if outcome.is_ok() && spans_lines && content.matches('"').count() % 2 == 1 {
        return Err(Cause::damaged("a quotation mark is never closed"));
    }
    outcome.map(|()| table)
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

/// Refuses a row whose figures would move into the wrong cells.
fn check_rows(grid: &Grid) -> Result<(), Cause> {
    let width = |row: &Vec<String>| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let is_header = |row: &&Vec<String>| !row.iter().any(|cell| cell.len() != 4 && cell.parse::<f64>().is_ok());
    let header_width =
        grid.iter().filter(is_header).map(Vec::len).max().filter(|width| *width > 1).unwrap_or(usize::MAX);
    let has_split_figure = |row: &Vec<String>| {
        let ends_in_digit = |cell: &String| regex!(r"^\D{0,4}[0-9]+$").is_match(cell);
        row.windows(2)
            .any(|pair| ends_in_digit(&pair[0]) && regex!(r"^[0-9]{1,3}(?:\.[0-9]+)?\D{0,4}$").is_match(&pair[1]))
    };
    let row = grid.iter().position(|row| width(row) > header_width && has_split_figure(row));
    row.map_or(Ok(()), |index| Err(overlong(index + 1)))
}

fn overlong(row: usize) -> Cause {
    Cause::damaged(format_args!(
        "row {row} has more cells than the header, as happens when a figure with a comma is not in quotes"
    ))
}
