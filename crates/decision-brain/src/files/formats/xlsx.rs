//! Reads Excel workbooks: each visible sheet's values, with the currency or percent sign that their format shows.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};
use chrono::NaiveTime;
use regex::regex;

use super::office;
use crate::domain::source::SourceType;
use crate::files::DecimalMark;
use crate::files::bundle::Bundle;
use crate::files::table::{self, Grid};
use crate::files::{Cause, MAX_TEXT_BYTES, ParsedSource, ReadOptions, text};

pub(in crate::files) fn read(bytes: &[u8], options: &ReadOptions) -> Result<ParsedSource, Cause> {
    let mut bundle = Bundle::office(bytes)?;
    // The workbook's reader unpacks without a limit, so every part that it might open is measured first.
    // Pictures have an archive's wider limit, and not none, since a sheet can be filed among them.
    let mut pictures = Bundle::zip(Cursor::new(bytes))?;
    for name in bundle.names().to_vec() {
        if name.starts_with("xl/media/") { &mut pictures } else { &mut bundle }.read(&name)?;
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Cause::damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let (mut tables, mut room) = (Vec::new(), MAX_TEXT_BYTES);
    for sheet in sheets {
        let mut grid = read_sheet(&mut workbook, &sheet.name, &mut room)?;
        table::respell_dates(&mut grid, options.date_order)?;
        table::respell_figures(&mut grid, options.decimal_mark.or(Some(DecimalMark::Point)))?;
        tables.push((sheet.name, table::to_markdown(grid)));
    }
    tables.retain(|(_, table)| !table.is_empty());
    let body = match &tables[..] {
        [(_, only)] => only.clone(),
        tables => tables.iter().map(|(name, table)| format!("## {name}\n\n{table}")).collect::<Vec<_>>().join("\n\n"),
    };
    Ok(office::with_properties(ParsedSource::probably(SourceType::Doc, body), &mut bundle))
}

/// Cells are read one by one, since a single one in a far corner would make the whole range enormous.
fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, room: &mut usize) -> Result<Grid, Cause> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(Cause::damaged)?;
    let mut cells = BTreeMap::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(Cause::damaged)? {
        let shown = shown(cell.get_value(), reader.styles().get(style));
        if !shown.is_empty() {
            *room = room.checked_sub(shown.len()).ok_or(Cause::TOO_MUCH_TEXT)?;
            cells.insert(cell.get_position(), shown);
        }
    }
    let mut columns: Vec<_> = cells.keys().map(|(_, column)| *column).collect();
    columns.sort_unstable();
    columns.dedup();
    let mut grid = Grid::new();
    for ((row, column), shown) in cells {
        let (row, column) = (row as usize, columns.partition_point(|other| *other < column));
        *room = room.checked_sub((row + 1).saturating_sub(grid.len()) / 2).ok_or(Cause::TOO_MUCH_TEXT)?;
        grid.resize(grid.len().max(row + 1), Vec::new());
        *room = room.checked_sub(column + 1 - grid[row].len()).ok_or(Cause::TOO_MUCH_TEXT)?;
        grid[row].resize(column, String::new());
        grid[row].push(shown);
    }
    Ok(grid)
}

fn shown(value: &DataRef, style: Option<&Style>) -> String {
    let format = style.and_then(|style| style.number_format.as_ref()).map_or("", |format| &format.format_code);
    let shown = match value {
        DataRef::Int(number) => figure(*number as f64, format),
        DataRef::Float(number) => figure(*number, format),
        DataRef::String(words) | DataRef::DurationIso(words) => text::one_line(words),
        DataRef::SharedString(words) => text::one_line(words),
        DataRef::DateTimeIso(time) => time.trim_end_matches("T00:00:00").to_owned(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(time) if time.is_duration() => format!("{:.2} hours", time.as_f64() * 24.0),
        DataRef::DateTime(time) => match time.as_datetime() {
            Some(moment) if time.as_f64() < 1.0 => moment.format("%H:%M").to_string(),
            Some(moment) if shows_only_month(format) => moment.format("%Y-%m").to_string(),
            Some(moment) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
            Some(moment) => moment.format("%Y-%m-%d %H:%M").to_string(),
            None => String::new(),
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    };
    let is_struck = style.and_then(|style| style.font.as_ref()).is_some_and(|font| font.strikethrough);
    if is_struck { text::struck(&shown) } else { shown }
}

/// A format without its quoted words, escapes and bracketed parts.
fn placeholders(format: &str) -> String {
    regex!(r#""[^"]*"|\[[^\]]*\]|[\\_*]."#).replace_all(format, "").to_lowercase()
}

fn shows_only_month(format: &str) -> bool {
    let placeholders = placeholders(format);
    placeholders.contains('y') && placeholders.contains('m') && !placeholders.contains('d')
}

/// The whole value, whatever the format rounds away or scales down, less the noise of binary fractions.
fn figure(number: f64, format: &str) -> String {
    let is_percent = placeholders(format).contains('%');
    let scaled = if is_percent { number * 100.0 } else { number };
    let rounded: f64 = format!("{:.13e}", scaled.abs()).parse().unwrap_or(scaled);
    let (sign, digits) = (if number < 0.0 { "-" } else { "" }, table::unambiguous(rounded.to_string()));
    let currency = regex!(r#"\[\$([^-\]]*)[^\]]*\]|([A-Z]{0,2}\p{Sc})|"\s*([A-Z]{3})\s*""#)
        .captures_iter(format)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().trim()))
        .find(|currency| !currency.is_empty());
    match currency {
        _ if is_percent => format!("{sign}{digits}%"),
        Some(code) if code.chars().all(char::is_alphabetic) => format!("{sign}{digits} {code}"),
        Some(symbol) => format!("{sign}{symbol}{digits}"),
        None => format!("{sign}{digits}"),
    }
}
