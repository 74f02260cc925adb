//! Reads memories from a file: Markdown notes, or JSON Lines of `memory_add`'s arguments.

mod json;
mod markdown;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use mcp_core::{Error, Result, codes};

use self::json::from_json;
use self::markdown::from_markdown;
use crate::memory::{AddMemory, Category};

const LARGEST_FILE: u64 = 64 << 20;

/// One memory of a file, or why that part of the file is none.
#[derive(Clone)]
pub(super) struct Note {
    pub(super) line: usize,
    pub(super) request: Result<AddMemory>,
}

/// The notes in the file at `path`, or on standard input for `-`. Those that name no category get `category`.
pub(super) fn read(path: &Path, category: Category) -> Result<Vec<Note>> {
    let text = text_of(path)?;
    let is_json = match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
        Some("json" | "jsonl" | "ndjson") => true,
        Some("md" | "markdown") => false,
        _ => text.trim_start().trim_start_matches('[').trim_start().starts_with('{'),
    };
    let notes = if is_json { from_json(&text, category) } else { from_markdown(&text, category) };
    if notes.is_empty() {
        let recovery = "Give Markdown with a list item or a paragraph for each memory, or JSON Lines.";
        return Err(Error::invalid("from", format!("There are no notes in {}.", path.display()), recovery));
    }
    Ok(notes)
}

/// The text of a file, or of standard input for `-`.
pub(super) fn text_of(path: &Path) -> Result<String> {
    let read = || {
        let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::invalid(
            "from",
            format!("{} cannot be read: {cause}.", path.display()),
            "Give a text file, saved as UTF-8.",
        )
    };
    let bytes = read().map_err(|cause| unreadable(&cause))?;
    if bytes.len() as u64 > LARGEST_FILE {
        let message = format!("{} is larger than {} MiB.", path.display(), LARGEST_FILE >> 20);
        return Err(Error::new(codes::TOO_LARGE, message, "Split the file.").with_field("from"));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| unreadable(&"it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
