//! Writes a table of records as text or, if it is too long for that, as its first rows with typed columns beside them.

use std::borrow::Cow;

use mcp_core::wording::counted;
use sha2::{Digest, Sha256};

use super::{Cause, DateOrder, DecimalMark, MAX_TEXT_BYTES, ReadOptions};
use crate::domain::records::Records;
use crate::rules::records::read::{ABRIDGED, Conventions, Fault, Outline, Reading, TextGrid};

/// How many rows of a table that is too long stand in its source's text.
const ROWS_SHOWN: usize = 20;
/// Room in that text for what is no record: the title, totals and notes.
const MAX_OTHER_BYTES: usize = MAX_TEXT_BYTES / 2;

/// A table of any length up to a million rows, as its rows come in.
#[derive(Debug, Default)]
pub(super) struct LongTable(TextGrid);

impl LongTable {
    pub(super) fn push_row(&mut self, cells: &[impl AsRef<str>]) -> Result<(), Cause> {
        Ok(self.0.push(cells.iter().map(AsRef::as_ref))?)
    }

    /// Nothing, if it has a single column.
    pub(super) fn outline(self) -> Option<Outline> {
        Outline::of(self.0)
    }

    /// The text that stands for a sheet that is too long for its source's text, and its rows.
    pub(super) fn finish(self, title: &str, options: &ReadOptions) -> Result<(String, Records), Cause> {
        let outline = self.outline().ok_or(Cause::TOO_MUCH_TEXT)?;
        abridged(read(outline, options, Some(DecimalMark::Point))?, title)
    }
}

/// Types a table's columns. `usual_mark` applies where neither its cells nor the options give the decimal mark.
pub(super) fn read(outline: Outline, options: &ReadOptions, usual_mark: Option<DecimalMark>) -> Result<Reading, Cause> {
    let day_first = options.date_order.map(|order| order == DateOrder::DayFirst);
    Ok(outline.read(Conventions { day_first, decimal_mark: options.decimal_mark.or(usual_mark) }, Err)?)
}

/// The whole table as Markdown, if that fits in a source's text.
pub(super) fn in_full(reading: &Reading) -> Option<String> {
    let mut text = head(reading);
    for row in (reading.outline.first..reading.outline.end).filter(|row| !is_blank(reading, *row)) {
        text += &pipe_row(&reading.respelled(row));
        if text.len() > MAX_TEXT_BYTES {
            return None;
        }
    }
    Some(text.trim_end().to_owned())
}

/// The table's first rows and all that is no record, as Markdown, and its typed rows.
///
/// The text ends in a digest of the rows, so that a change in any of them makes a new version of the source.
pub(super) fn abridged(reading: Reading, title: &str) -> Result<(String, Records), Cause> {
    let Outline { first, .. } = reading.outline;
    let (mut text, mut others) = (head(&reading), String::new());
    reading.rows.iter().take(ROWS_SHOWN).for_each(|row| text += &pipe_row(&reading.respelled(*row as usize)));
    let mut records = reading.rows.iter().peekable();
    for row in (first..reading.outline.len()).filter(|row| records.next_if(|next| **next as usize == *row).is_none()) {
        others += &as_line(&reading.outline.cells(row));
        if others.len() > MAX_OTHER_BYTES {
            return Err(Cause::TOO_MUCH_TEXT);
        }
    }
    let header = head(&reading).lines().nth_back(1).unwrap_or_default().to_owned();
    let mut records = reading.into_records(title);
    records.shape.header = header;
    let mut digest = Sha256::new();
    records.packed.iter().flat_map(|it| it.values.iter().chain(&it.texts)).for_each(|chunk| digest.update(chunk));
    records.shape.columns.iter().for_each(|column| digest.update(format!("{} {:?}", column.scale, column.unit)));
    let digest: String = digest.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect();
    let count = counted(records.shape.rows, "row");
    text += &format!("\nThe table has {count}, {ABRIDGED}. Their digest is {digest}.\n\n{others}");
    Ok((text.trim_end().to_owned(), records))
}

/// What stands above the header, and the header.
fn head(reading: &Reading) -> String {
    let outline = &reading.outline;
    let above: String =
        (0..outline.first - usize::from(outline.has_header)).map(|row| as_line(&outline.cells(row))).collect();
    let names = if outline.has_header { outline.names.iter().map(Cow::from).collect() } else { reading.names() };
    above + &pipe_row(&names) + &"| --- ".repeat(names.len()) + "|\n"
}

fn is_blank(reading: &Reading, row: usize) -> bool {
    reading.outline.cells(row).iter().all(|cell| cell.is_empty())
}

fn pipe_row(cells: &[Cow<str>]) -> String {
    cells.iter().map(|cell| format!("| {} ", cell.replace('\\', "\\\\").replace('|', "\\|"))).collect::<String>()
        + "|\n"
}

/// A row outside the table: a label with its value, or words.
fn as_line(cells: &[&str]) -> String {
    match Vec::from_iter(cells.iter().copied().filter(|cell| !cell.is_empty()))[..] {
        [] => String::new(),
        [label, value] => format!("{}: {value}\n\n", label.trim_end_matches(':')),
        ref cells => format!("{}\n\n", cells.join(", ")),
    }
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::TooLarge { what, limit } => Self::TooLong { what, limit },
            Fault::AmbiguousDate { row, value } => Self::AmbiguousDate { row, value },
            Fault::AmbiguousFigure { row, value } => Self::AmbiguousFigure { row, value },
        }
    }
}
