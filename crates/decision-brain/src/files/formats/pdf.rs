//! Reads the text of a PDF into Markdown, with its paragraphs, headings and tables put together again.

mod glyphs;
mod layout;
mod packing;
mod prepare;

use pdf_extract::{Document, Error, LoadOptions, decode_text_string};

use crate::domain::source::SourceType;
use crate::files::{Cause, MAX_TEXT_BYTES, ParsedSource, dates};

pub(in crate::files) fn read(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let mut document =
        load(bytes).or_else(|error| prepare::with_new_index(bytes).map_or(Err(error), |it| load(&it)))?;
    // One that only restricts printing or copying opens with the empty password, and is no longer encrypted here.
    if document.is_encrypted() {
        return Err(Cause::Locked);
    }
    prepare::for_extraction(&mut document)?;
    let mut pages = glyphs::GlyphCollector::default();
    let extracted = pdf_extract::output_doc(&document, &mut pages);
    if pages.glyph_count > MAX_TEXT_BYTES {
        return Err(Cause::TOO_MUCH_TEXT);
    }
    extracted.map_err(Cause::damaged)?;
    if pages.unmapped_count * 10 > pages.glyph_count {
        return Err(Cause::Scanned);
    }
    let body = layout::to_markdown(&pages.lines);
    if !body.chars().any(char::is_alphabetic) {
        return Err(Cause::Scanned);
    }
    let modified = property(&document, "ModDate").or_else(|| property(&document, "CreationDate"));
    let modified = modified.and_then(|time| dates::compact_date(time.trim_start_matches("D:")));
    Ok(ParsedSource::probably(SourceType::Doc, body)
        .with_property("title", property(&document, "Title"))
        .with_property("author", property(&document, "Author"))
        .with("modified", modified.map(|day| day.to_string())))
}

fn load(bytes: &[u8]) -> Result<Document, Cause> {
    let options = LoadOptions { filter: Some(prepare::drop_oversized_index), ..LoadOptions::default() };
    Document::load_mem_with_options(bytes, options).map_err(|error| match error {
        Error::Decryption(_) | Error::InvalidPassword | Error::UnsupportedSecurityHandler(_) => Cause::Locked,
        error => Cause::damaged(error),
    })
}

fn property(document: &Document, name: &str) -> Option<String> {
    let properties = document.trailer.get_deref(b"Info", document).ok()?.as_dict().ok()?;
    let value = decode_text_string(properties.get_deref(name.as_bytes(), document).ok()?).ok()?;
    Some(value.replace(char::is_control, ""))
}
