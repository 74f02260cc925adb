//! Reads a workbook of Excel 95 to 2003.
//!
//! calamine gives the values. It leaves out how they are shown, which is looked up in the file's records.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use calamine::{Data, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions};
use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::number::Style;
use super::{Address, Book, Form};
use crate::files::Cause;

/// calamine keeps each sheet as a rectangle, so this bounds the memory.
const MAX_CELLS: usize = 4_000_000;

const BEGIN: u16 = 0x809;
const END: u16 = 0xa;
const PASSWORD: u16 = 0x2f;
const FONT: u16 = 0x31;
const FORMAT: u16 = 0x41e;
const STYLE: u16 = 0xe0;
const SHEET: u16 = 0x85;
const ROW: u16 = 0x208;
const COLUMNS: u16 = 0x7d;
const NUMBERS: u16 = 0xbd;
/// The records of one cell, which start with its row, its column and its style.
const CELLS: [u16; 5] = [0x6, 0xfd, 0x203, 0x204, 0x27e];

pub(super) fn read(bytes: &[u8], book: &mut Book) -> Result<(), Cause> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(Cause::damaged)?;
    let (name, mut stream) = (if file.is_stream("Workbook") { "Workbook" } else { "Book" }, Vec::new());
    let workbook = file.open_stream(name).map_err(|_| Cause::UnknownFormat)?;
    workbook.take(bytes.len() as u64).read_to_end(&mut stream).map_err(Cause::damaged)?;
    if records(&stream).any(|(kind, _)| kind == PASSWORD) {
        return Err(Cause::Locked);
    }
    let mut options = XlsOptions::default();
    options.max_cells = MAX_CELLS;
    let mut workbook = Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
        XlsError::CellLimitExceeded { .. } => Cause::TOO_MUCH_TEXT,
        error => Cause::damaged(error),
    })?;
    let (styles, plain, counts_from_1904) = (styles(&stream), Style::default(), workbook.has_1904_epoch());
    let starts =
        records(&stream).filter(|(kind, _)| *kind == SHEET).map(|(_, data)| word(data, 0) | word(data, 1) << 16);
    for (sheet, start) in workbook.sheets_metadata().to_vec().into_iter().zip(starts) {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let style_of = looks(stream.get(start as usize..).unwrap_or_default(), book);
        for merged in workbook.merge_cells_by_sheet_name(&sheet.name).map_err(Cause::damaged)? {
            book.merge(merged.start, merged.end);
        }
        let range = workbook.worksheet_range(&sheet.name).map_err(Cause::damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let at = (top + row as u32, left + column as u32);
            let style = style_of.get(&at).and_then(|style| styles.get(*style as usize)).unwrap_or(&plain);
            let shown = match value {
                Data::Int(number) => style.show(*number as f64, counts_from_1904),
                Data::Float(number) => style.show(*number, counts_from_1904),
                Data::DateTime(time) => style.show(time.as_f64(), counts_from_1904),
                words => words.to_string().replace('\0', ""),
            };
            book.add(at, &shown, Form { is_number: !matches!(value, Data::String(_)), is_struck: style.is_struck })?;
        }
        book.end_sheet(&sheet.name)?;
    }
    Ok(())
}

/// The kind and the data of each record, up to the end of the workbook's or the sheet's own.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let (head, rest) = stream.split_at_checked(4)?;
        let (data, rest) = rest.split_at_checked(word(head, 1) as usize)?;
        stream = rest;
        Some((word(head, 0) as u16, data)).filter(|(kind, _)| *kind != END)
    })
}

/// The number in the two bytes at this index, counted in pairs.
fn word(data: &[u8], index: usize) -> u32 {
    data.as_chunks::<2>().0.get(index).map_or(0, |pair| u16::from_le_bytes(*pair).into())
}

fn styles(stream: &[u8]) -> Vec<Style> {
    let (mut declared, mut struck, mut styles, mut is_unicode) = (HashMap::new(), Vec::new(), Vec::new(), true);
    for (kind, data) in records(stream) {
        match (kind, data) {
            (BEGIN, _) => is_unicode = word(data, 0) >= 0x600,
            // No font has the number 4.
            (FONT, _) => struck.resize(struck.len() + 1 + usize::from(struck.len() == 4), word(data, 1) & 8 != 0),
            (FORMAT, [_, _, _, _, flags, code @ ..]) if is_unicode => {
                let encoding = if flags & 1 == 1 { UTF_16LE } else { WINDOWS_1252 };
                declared.insert(word(data, 0), encoding.decode(code).0.into_owned());
            }
            (FORMAT, [_, _, _, code @ ..]) => {
                drop(declared.insert(word(data, 0), WINDOWS_1252.decode(code).0.into_owned()))
            }
            (STYLE, _) if styles.len() <= usize::from(u16::MAX) => {
                styles.push(Style::new(word(data, 1), &declared, struck.get(word(data, 0) as usize) == Some(&true)));
            }
            _ => {}
        }
    }
    styles
}

/// Hides the sheet's hidden rows and columns, and gives each cell's style.
fn looks(sheet: &[u8], book: &mut Book) -> HashMap<Address, u32> {
    let mut styles = HashMap::new();
    for (kind, data) in records(sheet) {
        let (first, second) = (word(data, 0), word(data, 1));
        match kind {
            ROW if word(data, 6) & 0x20 != 0 => book.hide_rows(first..first + 1),
            COLUMNS if word(data, 4) & 1 != 0 => book.hide_columns(first..second + 1),
            NUMBERS => styles.extend(
                (0..data.len().saturating_sub(6) / 6).map(|at| ((first, second + at as u32), word(data, 2 + at * 3))),
            ),
            _ if CELLS.contains(&kind) => drop(styles.insert((first, second), word(data, 2))),
            _ => {}
        }
    }
    styles
}
