//! Streams the cells of an OpenDocument spreadsheet, each of which has both its value and the text that it shows.

use std::collections::HashMap;

use chrono::NaiveDateTime;
use regex::regex;

use super::number::{day_and_time, figure, signed};
use super::{Address, Book, Form, MAX_COLUMNS};
use crate::files::bundle::Bundle;
use crate::files::formats::opendocument::{self, Look};
use crate::files::formats::xml::{self, Step, Tag};
use crate::files::{Cause, text};

const MAX_STYLES: usize = 1 << 18;

pub(super) fn read(bundle: &mut Bundle, book: &mut Book) -> Result<(), Cause> {
    opendocument::check_unlocked(bundle)?;
    let mut reader = Reader { book, styles: Styles::default(), sheet: Sheet::default(), cell: None };
    if bundle.has("styles.xml") {
        xml::walk(bundle, "styles.xml", &mut |step| reader.follow(step))?;
    }
    xml::walk(bundle, "content.xml", &mut |step| reader.follow(step))
}

struct Reader<'a, 'options> {
    book: &'a mut Book<'options>,
    styles: Styles,
    sheet: Sheet,
    cell: Option<Cell>,
}

/// The styles of sheets, cells, letters and numbers, by name.
#[derive(Default)]
struct Styles {
    known: HashMap<String, Style>,
    last: String,
}

#[derive(Clone, Copy, Default)]
struct Style {
    look: Look,
    /// The power of ten by which a number is shown larger.
    shift: i32,
    shows_month: bool,
    shows_day: bool,
}

#[derive(Default)]
struct Sheet {
    name: String,
    is_hidden: bool,
    column_styles: Vec<Style>,
    next: Address,
    /// The cells of the row that is being read, and how often it is repeated.
    row: Vec<(u32, String, Form)>,
    row_count: u32,
}

struct Cell {
    style: Style,
    count: u32,
    kind: String,
    value: String,
    shown: String,
    /// Where each open span of letters starts, and how it looks.
    spans: Vec<(usize, Look)>,
    is_in_paragraph: bool,
    /// How deep in comments and drawings, whose words are not the cell's.
    aside: usize,
}

impl Styles {
    fn get(&self, tag: &Tag, key: &str) -> Option<Style> {
        self.known.get(&*tag.get(key)?).copied()
    }

    fn follow(&mut self, tag: &Tag) {
        if tag.name().ends_with("style") && self.known.len() < MAX_STYLES {
            let parent = self.get(tag, "parent-style-name").unwrap_or_default();
            let style = Style { look: parent.look, ..self.get(tag, "data-style-name").unwrap_or(parent) };
            self.last = tag.get("name").unwrap_or_default().chars().take(100).collect();
            self.known.insert(self.last.clone(), style);
        } else if let Some(style) = self.known.get_mut(&self.last) {
            style.look = style.look.with(&|key| tag.get(key).map(Into::into));
            style.shows_month |= tag.name() == "month";
            style.shows_day |= tag.name() == "day";
            if let Some(factor) = tag.get("display-factor").and_then(|factor| factor.parse::<f64>().ok()) {
                style.shift = -factor.log10().clamp(0.0, 15.0).round() as i32;
            }
        }
    }
}

impl Reader<'_, '_> {
    fn follow(&mut self, step: Step) -> Result<(), Cause> {
        match (step, &mut self.cell) {
            (Step::Close("table-cell" | "covered-table-cell"), Some(Cell { aside: 0, .. })) => self.end_cell(),
            (step, Some(cell)) => cell.follow(&step, &self.styles),
            (Step::Open(tag), None) => {
                self.open(&tag);
                Ok(())
            }
            (Step::Close("table-row"), None) => self.end_row(),
            (Step::Close("table"), None) => self.book.end_sheet(&self.sheet.name),
            _ => Ok(()),
        }
    }

    fn open(&mut self, tag: &Tag) {
        let (sheet, count) = (&mut self.sheet, |key: &str| tag.number(key).unwrap_or(1).max(1));
        let is_hidden = || tag.get("visibility").is_some_and(|visibility| visibility != "visible");
        match tag.name() {
            "table" => {
                let is_hidden = self.styles.get(tag, "style-name").is_some_and(|style| style.look.is_hidden);
                *sheet = Sheet { name: tag.get("name").unwrap_or_default().into(), is_hidden, ..Sheet::default() };
            }
            "table-column" => {
                let first = sheet.column_styles.len() as u32;
                let end = first.saturating_add(count("number-columns-repeated")).min(MAX_COLUMNS);
                sheet
                    .column_styles
                    .resize(end as usize, self.styles.get(tag, "default-cell-style-name").unwrap_or_default());
                if is_hidden() {
                    self.book.hide_columns(first..end);
                }
            }
            "table-row" => {
                (sheet.next.1, sheet.row_count) = (0, count("number-rows-repeated"));
                if is_hidden() {
                    self.book.hide_rows(sheet.next.0..sheet.next.0.saturating_add(sheet.row_count));
                }
            }
            name @ ("table-cell" | "covered-table-cell") => {
                let (rows, columns, at) = (count("number-rows-spanned"), count("number-columns-spanned"), sheet.next);
                if rows > 1 || columns > 1 {
                    self.book.merge(at, (at.0.saturating_add(rows - 1), at.1.saturating_add(columns - 1)));
                }
                let style = self.styles.get(tag, "style-name").or(sheet.column_styles.get(at.1 as usize).copied());
                let kind = if name == "table-cell" {
                    tag.get("value-type").unwrap_or_default().into()
                } else {
                    "covered".into()
                };
                self.cell = Some(Cell {
                    style: style.unwrap_or_default(),
                    count: count("number-columns-repeated"),
                    kind,
                    value: tag.get("value").or(tag.get("date-value")).unwrap_or_default().into(),
                    shown: String::new(),
                    spans: Vec::new(),
                    is_in_paragraph: false,
                    aside: 0,
                });
            }
            _ => self.styles.follow(tag),
        }
    }

    fn end_cell(&mut self) -> Result<(), Cause> {
        let Some(cell) = self.cell.take() else { return Ok(()) };
        let (sheet, words) = (&mut self.sheet, cell.words());
        let form = Form { is_number: !cell.value.is_empty(), is_struck: cell.style.look.is_struck };
        let columns = sheet.next.1..sheet.next.1.saturating_add(cell.count).min(MAX_COLUMNS);
        sheet.next.1 = columns.end;
        if !words.is_empty() && !sheet.is_hidden {
            if words.len() * columns.len() > xml::MAX_PIECE_BYTES / 16 {
                return Err(Cause::TOO_MUCH_TEXT);
            }
            sheet.row.extend(columns.map(|column| (column, words.clone(), form)));
        }
        // A row that is not repeated need not wait.
        if sheet.row_count == 1 {
            for (column, words, form) in sheet.row.drain(..) {
                self.book.add((sheet.next.0, column), &words, form)?;
            }
        }
        if sheet.row.iter().map(|(_, words, _)| words.len()).sum::<usize>() > xml::MAX_PIECE_BYTES {
            return Err(Cause::TOO_MUCH_TEXT);
        }
        Ok(())
    }

    fn end_row(&mut self) -> Result<(), Cause> {
        let (cells, first) = (std::mem::take(&mut self.sheet.row), self.sheet.next.0);
        self.sheet.next.0 = first.saturating_add(self.sheet.row_count);
        for row in (first..self.sheet.next.0).take_while(|_| !cells.is_empty()) {
            for (column, words, form) in &cells {
                self.book.add((row, *column), words, *form)?;
            }
        }
        Ok(())
    }
}

impl Cell {
    fn follow(&mut self, step: &Step, styles: &Styles) -> Result<(), Cause> {
        let is_aside = |name: &str| matches!(name, "annotation" | "frame" | "custom-shape");
        match step {
            Step::Open(tag) if is_aside(tag.name()) => self.aside += 1,
            Step::Close(name) if is_aside(name) => self.aside = self.aside.saturating_sub(1),
            _ if self.aside > 0 => {}
            Step::Open(tag) if tag.name() == "span" => {
                self.spans.push((self.shown.len(), styles.get(tag, "style-name").unwrap_or_default().look));
            }
            Step::Close("span") => {
                let (start, look) = self.spans.pop().unwrap_or_default();
                let span = look.applied_to(&self.shown.split_off(start));
                xml::append(&mut self.shown, &span)?;
            }
            Step::Open(tag) if matches!(tag.name(), "p" | "s" | "tab" | "line-break") => {
                self.is_in_paragraph = true;
                xml::append(&mut self.shown, " ")?;
            }
            Step::Close("p") => self.is_in_paragraph = false,
            Step::Text(words) if self.is_in_paragraph => xml::append(&mut self.shown, words)?,
            _ => {}
        }
        Ok(())
    }

    fn words(&self) -> String {
        let (shown, number) = (text::one_line(&self.shown), self.value.parse::<f64>().ok().filter(|it| it.is_finite()));
        let is_plain = shown.is_empty() || regex!(r"[0-9](?:[eE][-+]?|/)[0-9]").is_match(&shown);
        match (self.kind.as_str(), number) {
            ("covered", _) => String::new(),
            ("percentage", Some(number)) => signed(number * 100.0, "", "%"),
            ("float" | "currency", Some(number)) if is_plain => signed(number, "", ""),
            ("float" | "currency", Some(number)) => figure(number, self.style.shift, &shown),
            ("date", _) if self.style.shows_month && !self.style.shows_day => {
                self.value.chars().take("2026-03".len()).collect()
            }
            ("date", _) => self.value.parse::<NaiveDateTime>().map_or_else(|_| self.value.clone(), day_and_time),
            _ => shown,
        }
    }
}
