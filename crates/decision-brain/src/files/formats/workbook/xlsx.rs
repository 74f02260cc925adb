//! Streams the cells of an Excel workbook.
//!
//! calamine leaves out which rows are hidden and which letters are raised, so the XML is followed here.

use std::collections::HashMap;

use regex::{Captures, regex};
use roxmltree::Node;

use super::number::Style;
use super::{Address, Book, Form};
use crate::files::bundle::Bundle;
use crate::files::formats::office::{self, attribute, child, name, with_xml};
use crate::files::formats::xml::{self, Step, Tag};
use crate::files::{Cause, text};

/// The most that the texts which cells share may take in memory.
const MAX_SHARED_BYTES: usize = 128 << 20;
/// Excel's own limit is 65,490.
const MAX_STYLES: usize = 1 << 16;

pub(super) fn read(bundle: &mut Bundle, book: &mut Book) -> Result<(), Cause> {
    let main = office::main_part(bundle, "xl/workbook.xml");
    let links = office::links(bundle, &main)?;
    let (sheets, counts_from_1904) = with_xml(bundle, &main, |root| {
        let sheets = child(root, "sheets").into_iter().flat_map(|sheets| sheets.children());
        let visible = sheets.filter(|sheet| matches!(attribute(*sheet, "state"), None | Some("visible")));
        let named = visible.filter_map(|sheet| Some((attribute(sheet, "name")?.to_owned(), links.of(sheet)?)));
        let epoch = child(root, "workbookPr").and_then(|properties| attribute(properties, "date1904"));
        (named.collect::<Vec<_>>(), matches!(epoch, Some("1" | "true")))
    })?;
    let part = |kind: &str, bundle: &Bundle| {
        Some(links.of_kind(kind).unwrap_or_else(|| format!("xl/{kind}.xml"))).filter(|part| bundle.has(part))
    };
    let styles = part("styles", bundle).map(|part| with_xml(bundle, &part, styles)).transpose()?.unwrap_or_default();
    let mut shared = SharedTexts::default();
    if let Some(part) = part("sharedStrings", bundle) {
        let mut rich = RichText::default();
        xml::walk(bundle, &part, &mut |step| match step {
            Step::Close("si") => shared.push(&rich.take()),
            step => rich.follow(&step),
        })?;
    }
    for (name, part) in sheets {
        let (styles, shared) = (styles.as_slice(), &shared);
        let mut sheet = Sheet { book, styles, shared, counts_from_1904, cell: Cell::default(), next: (0, 0) };
        xml::walk(bundle, &part, &mut |step| sheet.follow(step))?;
        book.end_sheet(&name)?;
    }
    Ok(())
}

fn styles(root: Node) -> Vec<Style> {
    let list = |wanted| child(root, wanted).into_iter().flat_map(|list| list.children()).filter(Node::is_element);
    let number = |node: Node, wanted| attribute(node, wanted)?.parse::<u32>().ok();
    let declared = |format| Some((number(format, "numFmtId")?, attribute(format, "formatCode")?.to_owned()));
    let declared: HashMap<_, _> = list("numFmts").filter_map(declared).collect();
    let is_strike = |node: Node| name(node) == "strike" && !matches!(attribute(node, "val"), Some("0" | "false"));
    let struck: Vec<_> = list("fonts").map(|font| font.children().any(is_strike)).collect();
    let style = |style| {
        let is_struck = number(style, "fontId").and_then(|font| struck.get(font as usize)) == Some(&true);
        Style::new(number(style, "numFmtId").unwrap_or(0), &declared, is_struck)
    };
    list("cellXfs").take(MAX_STYLES).map(style).collect()
}

#[derive(Default)]
struct SharedTexts {
    joined: String,
    ends: Vec<usize>,
}

impl SharedTexts {
    fn push(&mut self, text: &str) -> Result<(), Cause> {
        self.joined += text;
        self.ends.push(self.joined.len());
        if self.joined.len() + self.ends.len() * size_of::<usize>() > MAX_SHARED_BYTES {
            return Err(Cause::TooLarge { what: "the text of its cells", limit: MAX_SHARED_BYTES as u64 });
        }
        Ok(())
    }

    fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}

/// A cell's text, of which parts may be raised or struck through.
#[derive(Default)]
struct RichText {
    whole: String,
    run: String,
    is_raised: bool,
    is_struck: bool,
    is_in_text: bool,
    /// In the guide to its pronunciation.
    is_in_guide: bool,
}

impl RichText {
    fn follow(&mut self, step: &Step) -> Result<(), Cause> {
        match step {
            Step::Open(tag) => match tag.name() {
                "t" | "v" => self.is_in_text = !self.is_in_guide,
                "rPh" => self.is_in_guide = true,
                "vertAlign" => self.is_raised = tag.get("val").as_deref() == Some("superscript"),
                "strike" => self.is_struck = !matches!(tag.get("val").as_deref(), Some("0" | "false")),
                _ => {}
            },
            Step::Text(words) if self.is_in_text => xml::append(&mut self.run, words)?,
            Step::Close("t" | "v") => self.is_in_text = false,
            Step::Close("rPh") => self.is_in_guide = false,
            Step::Close("r") => {
                let run = std::mem::take(&mut self.run);
                let run = if std::mem::take(&mut self.is_raised) { text::raised(&run) } else { run };
                let run = if std::mem::take(&mut self.is_struck) { text::struck(&run) } else { run };
                xml::append(&mut self.whole, &run)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn take(&mut self) -> String {
        let Self { whole, run, .. } = std::mem::take(self);
        let whole = if whole.is_empty() { run } else { whole + &run };
        if !whole.contains("_x") {
            return whole;
        }
        let letter = |code: &Captures| {
            let letter = u32::from_str_radix(&code[1], 16).ok().and_then(char::from_u32);
            letter.filter(|letter| !letter.is_control()).unwrap_or(' ').to_string()
        };
        regex!(r"_x([0-9A-Fa-f]{4})_").replace_all(&whole, letter).into_owned()
    }
}

struct Sheet<'a, 'options> {
    book: &'a mut Book<'options>,
    styles: &'a [Style],
    shared: &'a SharedTexts,
    counts_from_1904: bool,
    cell: Cell,
    /// Where a cell lies that does not say.
    next: Address,
}

#[derive(Default)]
struct Cell {
    kind: String,
    style: usize,
    value: RichText,
}

impl Sheet<'_, '_> {
    fn follow(&mut self, step: Step) -> Result<(), Cause> {
        match &step {
            Step::Open(tag) if tag.name() == "c" => {
                self.next = tag.get("r").and_then(|name| address(&name)).unwrap_or(self.next);
                let (kind, style) = (tag.get("t").unwrap_or_default().into_owned(), tag.number("s").unwrap_or(0));
                self.cell = Cell { kind, style: style as usize, value: RichText::default() };
            }
            Step::Open(tag) if tag.name() == "row" => {
                self.next = (tag.number("r").map_or(self.next.0, |row| row.saturating_sub(1)), 0);
                if is_hidden(tag, "ht") {
                    self.book.hide_rows(self.next.0..self.next.0.saturating_add(1));
                }
            }
            Step::Open(tag) if tag.name() == "col" && is_hidden(tag, "width") => {
                let (first, last) = (tag.number("min").unwrap_or(1), tag.number("max").unwrap_or(0));
                self.book.hide_columns(first.saturating_sub(1)..last);
            }
            Step::Open(tag) if tag.name() == "mergeCell" => {
                let range = tag.get("ref").unwrap_or_default();
                if let Some((first, last)) =
                    range.split_once(':').and_then(|(first, last)| address(first).zip(address(last)))
                {
                    self.book.merge(first, last);
                }
            }
            Step::Close("c") => self.end_cell()?,
            Step::Close("row") => self.next.0 = self.next.0.saturating_add(1),
            step => self.cell.value.follow(step)?,
        }
        Ok(())
    }

    fn end_cell(&mut self) -> Result<(), Cause> {
        let (value, plain) = (self.cell.value.take(), Style::default());
        let (style, number) = (self.styles.get(self.cell.style).unwrap_or(&plain), value.trim().parse::<f64>().ok());
        let formatted;
        let shown = match (self.cell.kind.as_str(), number.filter(|number| number.is_finite())) {
            ("s", Some(index)) => {
                self.shared.get(index as usize).ok_or_else(|| Cause::damaged("a cell's text is missing"))?
            }
            ("b", Some(0.0)) => "false",
            ("b", Some(_)) => "true",
            ("d", _) => value.trim_end_matches('Z').trim_end_matches("T00:00:00"),
            ("" | "n", Some(number)) => {
                formatted = style.show(number, self.counts_from_1904);
                &formatted
            }
            _ => &value,
        };
        let is_number = matches!(&*self.cell.kind, "" | "n");
        self.book.add(self.next, shown, Form { is_number, is_struck: style.is_struck })?;
        self.next.1 += 1;
        Ok(())
    }
}

fn is_hidden(tag: &Tag, measure: &str) -> bool {
    matches!(tag.get("hidden").as_deref(), Some("1" | "true")) || tag.get(measure).as_deref() == Some("0")
}

/// `C7` is the seventh row and the third column.
fn address(name: &str) -> Option<Address> {
    let (letters, digits) = name.split_at(name.bytes().take(3).take_while(u8::is_ascii_alphabetic).count());
    let column =
        letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter.to_ascii_uppercase() - b'A') + 1);
    digits.parse::<u32>().ok()?.checked_sub(1).zip(column.checked_sub(1))
}
