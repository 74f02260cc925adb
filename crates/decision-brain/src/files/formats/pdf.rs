//! Reads the text of a PDF into Markdown, with its paragraphs, headings and tables put together again.
//!
//! A PDF has only glyphs at positions. `drawing` finds them, `phrases` joins them, `margins` and `reading_order` sort
//! them into lines, `extent`, `grid` and `header` make tables of those, and `layout` writes it all down.

mod drawing;
mod extent;
mod fonts;
mod grid;
mod header;
mod layout;
mod line;
mod margins;
mod packing;
mod phrases;
mod reading_order;

use chrono::NaiveDate;
use encoding_rs::WINDOWS_1252;
use hayro_font::hayro_syntax::{LoadPdfError, Pdf};
use regex::bytes::regex;

use crate::domain::source::SourceType;
use crate::files::{Cause, ParsedSource};

const MAX_PAGES: usize = 20_000;

pub(in crate::files) fn read(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    // The parser would read what is left, and pages would be missing without a word.
    let end = bytes.windows(b"%%EOF".len()).rposition(|word| word == b"%%EOF");
    if end.is_none_or(|end| regex!(r"[0-9] obj").is_match(&bytes[end..])) {
        return Err(Cause::damaged("it does not end as a PDF does"));
    }
    packing::check_indexes(bytes)?;
    // One that only restricts printing or copying opens with the empty password.
    let document = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Cause::Locked,
        LoadPdfError::Invalid => Cause::damaged("its pages cannot be found"),
    })?;
    match document.pages().len() {
        0 => return Err(Cause::damaged("it has no pages")),
        1..=MAX_PAGES => {}
        _ => return Err(Cause::TOO_MUCH_TEXT),
    }
    let (mut interpreter, mut pages) = (drawing::Interpreter::default(), Vec::new());
    for page in document.pages().iter() {
        pages.push(phrases::of(interpreter.draw(page)?));
    }
    interpreter.check_legible()?;
    margins::remove_running_lines(&mut pages);
    let body = layout::to_markdown(pages.into_iter().map(reading_order::regions).collect())?;
    let metadata = document.metadata();
    let property = |bytes: &Option<Box<[u8]>>| {
        bytes.as_ref().map(|bytes| WINDOWS_1252.decode(bytes).0.replace(char::is_control, ""))
    };
    let modified = metadata.modification_date.as_ref().or(metadata.creation_date.as_ref());
    let modified = modified.and_then(|day| NaiveDate::from_ymd_opt(day.year.into(), day.month.into(), day.day.into()));
    Ok(ParsedSource::probably(SourceType::Doc, body)
        .with_property("title", property(&metadata.title))
        .with_property("author", property(&metadata.author))
        .with("modified", modified.map(|day| day.to_string())))
}
