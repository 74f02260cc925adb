//! Reads spreadsheets: each visible sheet as it is shown, with its values unrounded.
//!
//! Each format's reader hands its cells to a [`Book`], in order.

mod number;
mod ods;
mod xls;
mod xlsx;

use regex::regex;

pub(super) use self::number::Style;
use super::{html, office};
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::long_table::LongTable;
use crate::files::table::{self, Cell, Grid};
use crate::files::{Cause, DecimalMark, MAX_TEXT_BYTES, ParsedSource, ReadOptions, marks, text};

/// The most that the sheets' XML may unpack to. It is streamed.
const MAX_SHEET_BYTES: u64 = 1 << 30;
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// What a cell takes in a pipe table besides its words.
const BYTES_PER_CELL: usize = 3;
const MAX_MERGES: usize = 100_000;
const MAX_NAME_BYTES: usize = 200;

/// The content decides, since programs export all of these, and web pages too, as `.xls`.
pub(in crate::files) fn read(bytes: &[u8], options: &ReadOptions) -> Result<ParsedSource, Cause> {
    if bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"<") {
        return html::read(bytes);
    }
    let mut book = Book::new(options);
    let mut bundle = match Bundle::office(bytes) {
        Err(Cause::UnknownFormat) => return xls::read(bytes, &mut book).map(|()| book.parsed),
        bundle => bundle?.limited_to(MAX_SHEET_BYTES),
    };
    if bundle.has("content.xml") {
        ods::read(&mut bundle, &mut book)?;
    } else {
        xlsx::read(&mut bundle, &mut book)?;
    }
    Ok(office::with_properties(book.parsed, &mut bundle))
}

/// A row and a column, from 0.
type Address = (u32, u32);

/// What a cell is, besides its words.
#[derive(Clone, Copy)]
struct Form {
    is_number: bool,
    is_struck: bool,
}

struct Book<'a> {
    options: &'a ReadOptions,
    parsed: ParsedSource,
    /// How much more text the sheets may give.
    room: usize,
    sheet: Sheet,
}

/// The sheet that is being read.
#[derive(Default)]
struct Sheet {
    /// While it fits in the text, all its cells. After that, those of the row that is being read.
    cells: Vec<(Address, String)>,
    /// Those of them that hold a number, and not text that may look like one.
    numbers: Vec<Address>,
    size: usize,
    hidden_rows: Vec<bool>,
    hidden_columns: Vec<bool>,
    merges: Vec<(Address, Address)>,
    long: Option<Long>,
}

#[derive(Default)]
struct Long {
    table: LongTable,
    next_row: u32,
}

impl<'a> Book<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        let parsed = ParsedSource::probably(SourceType::Doc, "");
        // The rest is for the sheets' names, and the first rows of long sheets.
        Self { options, parsed, room: MAX_TEXT_BYTES / 8 * 7, sheet: Sheet::default() }
    }

    /// Must come before the row's cells.
    fn hide_rows(&mut self, rows: std::ops::Range<u32>) {
        hide(&mut self.sheet.hidden_rows, rows.start.min(MAX_ROWS)..rows.end.min(MAX_ROWS));
    }

    fn hide_columns(&mut self, columns: std::ops::Range<u32>) {
        hide(&mut self.sheet.hidden_columns, columns.start.min(MAX_COLUMNS)..columns.end.min(MAX_COLUMNS));
    }

    fn merge(&mut self, first: Address, last: Address) {
        if self.sheet.merges.len() < MAX_MERGES && first.0 <= last.0 && first.1 <= last.1 {
            self.sheet.merges.push((first, last));
        }
    }

    fn add(&mut self, at: Address, shown: &str, form: Form) -> Result<(), Cause> {
        let (sheet, words) = (&mut self.sheet, text::one_line(shown));
        if at.0 >= MAX_ROWS || at.1 >= MAX_COLUMNS {
            return Err(Cause::damaged("a cell lies outside its sheet"));
        }
        if words.is_empty() || is_hidden(&sheet.hidden_rows, at.0) || is_hidden(&sheet.hidden_columns, at.1) {
            return Ok(());
        }
        let starts_row = sheet.cells.last().is_some_and(|(last, _)| last.0 != at.0);
        if starts_row && (sheet.long.is_some() || sheet.size > self.room) {
            sheet.pass_on()?;
        }
        sheet.size += words.len() + BYTES_PER_CELL;
        if sheet.size > 2 * MAX_TEXT_BYTES {
            return Err(Cause::TOO_MUCH_TEXT);
        }
        sheet.numbers.extend(form.is_number.then_some(at));
        sheet.cells.push((at, if form.is_struck { text::struck(&words) } else { words }));
        Ok(())
    }

    fn end_sheet(&mut self, name: &str) -> Result<(), Cause> {
        let (mut sheet, name) = (std::mem::take(&mut self.sheet), text::one_line(&name.replace('\0', "")));
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        sheet.cells.sort_by_key(|(at, _)| *at);
        let (rows, columns) = sheet.rows_and_columns();
        let size = sheet.size + (rows.len() * columns.len()).saturating_sub(sheet.cells.len()) * BYTES_PER_CELL;
        let markdown = if sheet.long.is_none() && size <= self.room {
            self.room -= size;
            table::cells_to_markdown(sheet.into_cells(&rows, &columns, self.options)?)
        } else {
            sheet.pass_on()?;
            let (head, records) = sheet.long.unwrap_or_default().table.finish(name, self.options)?;
            self.room = self.room.checked_sub(head.len()).ok_or(Cause::TOO_MUCH_TEXT)?;
            self.parsed.attached.push(records);
            head
        };
        if !markdown.is_empty() {
            let body = &mut self.parsed.body;
            let unnamed = regex!(r"(?i)^(?:sheet|table|tabelle|feuille|feuil|hoja|blad|foglio) ?([0-9]*)$");
            let heading = match unnamed.captures(name) {
                Some(_) if body.is_empty() => String::new(),
                // As one word, it would be taken for a company's name.
                Some(number) => format!("## Sheet {}\n\n", &number[1]),
                None => format!("## {name}\n\n"),
            };
            let gap = if body.is_empty() { "" } else { "\n\n" };
            body.extend([gap, &marks::sheet(name), &heading, &markdown]);
        }
        Ok(())
    }
}

fn hide(hidden: &mut Vec<bool>, range: std::ops::Range<u32>) {
    hidden.resize(hidden.len().max(range.end as usize), false);
    hidden[range.start.min(range.end) as usize..range.end as usize].fill(true);
}

fn is_hidden(hidden: &[bool], index: u32) -> bool {
    hidden.get(index as usize) == Some(&true)
}

/// The rows or columns that have cells, and one for each visible gap between them.
fn with_gaps(mut used: Vec<u32>, hidden: &[bool]) -> Vec<u32> {
    used.sort_unstable();
    used.dedup();
    let gaps: Vec<_> =
        used.windows(2).filter_map(|pair| (pair[0] + 1..pair[1]).find(|index| !is_hidden(hidden, *index))).collect();
    used.extend(gaps);
    used.sort_unstable();
    used
}

impl Sheet {
    /// Moves the cells so far into the table of a sheet that is too long to be text.
    fn pass_on(&mut self) -> Result<(), Cause> {
        let long = self.long.get_or_insert_default();
        for cells in self.cells.chunk_by(|left, right| left.0.0 == right.0.0) {
            let number = cells[0].0.0;
            if (long.next_row..number).any(|row| !is_hidden(&self.hidden_rows, row)) {
                long.table.push_row(&[""])?;
            }
            let mut row = Vec::new();
            for ((_, column), words) in cells {
                row.resize(row.len().max(*column as usize + 1), "");
                row[*column as usize] = words;
            }
            long.table.push_row(&row)?;
            long.next_row = number + 1;
        }
        self.cells.clear();
        self.numbers.clear();
        self.size = 0;
        Ok(())
    }

    fn rows_and_columns(&self) -> (Vec<u32>, Vec<u32>) {
        let (rows, columns) = self.cells.iter().map(|(at, _)| *at).unzip();
        (with_gaps(rows, &self.hidden_rows), with_gaps(columns, &self.hidden_columns))
    }

    fn into_cells(self, rows: &[u32], columns: &[u32], options: &ReadOptions) -> Result<Vec<Vec<Cell>>, Cause> {
        let index =
            |(row, column): Address| (rows.partition_point(|it| *it < row), columns.partition_point(|it| *it < column));
        let mut grid: Grid = vec![vec![String::new(); columns.len()]; rows.len()];
        for (at, words) in self.cells {
            let (row, column) = index(at);
            grid[row][column] = words;
        }
        let in_sheet = |cause| match cause {
            Cause::AmbiguousDate { row, value } => Cause::AmbiguousDate { row: rows[row - 1] as usize + 1, value },
            Cause::AmbiguousFigure { row, value } => Cause::AmbiguousFigure { row: rows[row - 1] as usize + 1, value },
            cause => cause,
        };
        table::respell_dates(&mut grid, options.date_order).map_err(in_sheet)?;
        // A number's decimal point says nothing of how the figures that were typed as text are meant.
        let numbers = self.numbers.into_iter().map(index);
        let numbers: Vec<_> =
            numbers.map(|(row, column)| (row, column, std::mem::take(&mut grid[row][column]))).collect();
        let mut values = grid.iter().flat_map(|row| row.iter().skip(1));
        let is_in_doubt = values.any(|cell| regex!(r"^\D{0,4}[1-9][0-9]{0,2}\.[0-9]{3}\D{0,4}$").is_match(cell));
        let usual_mark = (!is_in_doubt).then_some(DecimalMark::Point);
        table::respell_figures(&mut grid, options.decimal_mark.or(usual_mark)).map_err(in_sheet)?;
        numbers.into_iter().for_each(|(row, column, words)| grid[row][column] = words);
        let placed = |(cells, row): (Vec<String>, &u32)| {
            let cell = |(words, column): (String, &u32)| Cell { words, at: Some((*row, *column)), is_covered: false };
            cells.into_iter().zip(columns).map(cell).collect()
        };
        let mut cells: Vec<Vec<Cell>> = grid.into_iter().zip(rows).map(placed).collect();
        // Merged ranges do not overlap, so together they cover no more than the sheet.
        let mut room = rows.len() * columns.len();
        for (first, last) in self.merges {
            let ((top, left), (bottom, right)) =
                (index(first), index((last.0.saturating_add(1), last.1.saturating_add(1))));
            room = room
                .checked_sub((bottom - top) * (right - left))
                .ok_or_else(|| Cause::damaged("its merged cells overlap"))?;
            let Some(merged) =
                cells.get(top).and_then(|row| row.get(left)).filter(|cell| cell.at == Some(first)).cloned()
            else {
                continue;
            };
            let is_repeated = merged.is_label();
            for (number, row) in cells[top..bottom].iter_mut().enumerate() {
                // A row that is blank but for the label stays blank.
                if number > 0 && is_repeated && row.iter().any(|cell| !cell.is_empty()) {
                    row[left] = merged.clone();
                }
                row[left + 1..right]
                    .iter_mut()
                    .for_each(|cell| cell.is_covered = cell.is_empty() && !merged.is_empty());
            }
        }
        Ok(cells)
    }
}
