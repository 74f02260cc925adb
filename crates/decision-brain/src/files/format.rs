//! Chooses the reader for a file by its name, and holds each format's size limit.

use std::io::{BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::bundle::{Bundle, ReadSeek};
use super::formats::{csv, docx, html, items, mail, notes, pdf, slack, transcript, x_archive, xlsx};
use super::{Cause, ParsedSource, Part, ReadOptions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Markdown,
    Text,
    Html,
    Captions,
    Word,
    Pdf,
    Csv,
    Excel,
    Mail,
    Mailbox,
    Json,
    JsonLines,
    Posts,
    Zip,
    /// A document that we cannot read. Unlike a picture or a program, it is not passed over in silence.
    Foreign,
}

impl Format {
    pub(super) fn of(name: &str) -> Option<Self> {
        let file_name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
        Some(match file_name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "md" | "markdown" | "mdx" => Self::Markdown,
            "txt" | "text" => Self::Text,
            "html" | "htm" | "xhtml" => Self::Html,
            "vtt" | "srt" => Self::Captions,
            "docx" | "docm" => Self::Word,
            "pdf" => Self::Pdf,
            "csv" | "tsv" => Self::Csv,
            "xlsx" | "xlsm" => Self::Excel,
            "eml" => Self::Mail,
            "mbox" => Self::Mailbox,
            // Apple Mail exports a folder that holds a file of this name.
            "" if file_name == "mbox" => Self::Mailbox,
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "js" if x_archive::holds_posts(name) => Self::Posts,
            "zip" => Self::Zip,
            "doc" | "rtf" | "odt" | "pages" | "xls" | "ods" | "numbers" | "ppt" | "pptx" | "odp" | "msg" | "pst" => {
                Self::Foreign
            }
            _ => return None,
        })
    }

    fn max_bytes(self) -> u64 {
        match self {
            Self::Markdown | Self::Text | Self::Captions => 8 << 20,
            Self::Csv => 128 << 20,
            Self::Html => 16 << 20,
            Self::Mailbox => 2 << 30,
            // Only its text files are unpacked, and an export is mostly pictures and video.
            Self::Zip | Self::Foreign => u64::MAX,
            _ => 64 << 20,
        }
    }

    /// Everything that a file of `size` bytes holds, or the one cause that it cannot be read.
    pub(super) fn read(self, name: &str, source: impl ReadSeek, size: u64, options: &ReadOptions) -> Vec<Part> {
        or_failure(name, without_panic(|| self.parts(name, source, size, options)))
    }

    /// Nothing, if this is not a format of single documents.
    pub(super) fn read_document(self, bytes: &[u8], options: &ReadOptions) -> Option<Result<ParsedSource, Cause>> {
        let reader: fn(&[u8], &ReadOptions) -> Result<ParsedSource, Cause> = match self {
            Self::Markdown => notes::read_markdown,
            Self::Text => notes::read_text,
            Self::Html => |bytes, _| html::read(bytes),
            Self::Captions => |bytes, _| transcript::read_captions(bytes),
            Self::Word => |bytes, _| docx::read(bytes),
            Self::Pdf => |bytes, _| pdf::read(bytes),
            Self::Csv => csv::read,
            Self::Excel => xlsx::read,
            _ => return None,
        };
        Some(self.check_size(bytes.len() as u64).and_then(|()| without_panic(|| reader(bytes, options))))
    }

    fn check_size(self, size: u64) -> Result<(), Cause> {
        match size {
            0 => Err(Cause::Empty),
            _ if size > self.max_bytes() => Err(Cause::TooLarge { what: "the file", limit: self.max_bytes() }),
            _ => Ok(()),
        }
    }

    fn parts(self, name: &str, source: impl ReadSeek, size: u64, options: &ReadOptions) -> Result<Vec<Part>, Cause> {
        self.check_size(size)?;
        match self {
            Self::Foreign => Err(Cause::UnknownFormat),
            Self::Zip => read_archive(name, &mut Bundle::zip(BufReader::new(source))?, options),
            Self::Mailbox => mail::read_mailbox(name, BufReader::new(source), options),
            _ => {
                let mut bytes = Vec::new();
                source.take(size).read_to_end(&mut bytes)?;
                self.parts_in(name, &bytes, options)
            }
        }
    }

    fn parts_in(self, name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Vec<Part>, Cause> {
        match self {
            Self::Mail => mail::read_message(name, bytes, options),
            Self::Mailbox => mail::read_mailbox(name, bytes, options),
            Self::Json => items::read_json(name, bytes),
            Self::JsonLines => {
                items::read_json_lines(name, bytes).or_else(|cause| items::read_json(name, bytes).or(Err(cause)))
            }
            Self::Posts => x_archive::read_posts(bytes),
            Self::Text if let Some(days) = transcript::days_of_chat(name, bytes, options) => Ok(days),
            _ => Ok(vec![Part::new(name, self.read_document(bytes, options).ok_or(Cause::UnknownFormat)?)]),
        }
    }
}

/// Parsers of binary formats panic on some damaged files, and the other files must go on.
fn without_panic<T>(read: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(Cause::damaged("its structure could not be followed")))
}

/// An archive's Slack exports, and then each other file in it. An archive inside an archive is not opened.
fn read_archive(name: &str, bundle: &mut Bundle, options: &ReadOptions) -> Result<Vec<Part>, Cause> {
    let (exports, mut parts) = (slack::roots_in(bundle), Vec::new());
    for root in &exports {
        parts.extend(slack::read_export(bundle, root)?);
    }
    for member in bundle.names().to_vec() {
        let (folder, file_name) = member.split_at(member.rfind('/').map_or(0, |slash| slash + 1));
        let is_passed_over = member.split('/').any(super::walk::is_clutter)
            || exports.iter().any(|root| member.strip_prefix(root).is_some_and(slack::owns))
            || x_archive::is_guide(file_name, |other| bundle.has(&format!("{folder}{other}")));
        let Some(format) = Format::of(&member).filter(|_| !is_passed_over) else { continue };
        let name = format!("{name}/{member}");
        let read = match format {
            Format::Foreign | Format::Zip => Err(Cause::UnknownFormat),
            Format::Posts => x_archive::read_in(bundle, &member),
            _ => bundle.read(&member).and_then(|bytes| format.parts_in(&name, &bytes, options)),
        };
        if bundle.is_exhausted() {
            return read;
        }
        parts.extend(or_failure(&name, read));
    }
    Ok(parts)
}

pub(super) fn or_failure(name: &str, parts: Result<Vec<Part>, Cause>) -> Vec<Part> {
    match parts {
        Ok(parts) if parts.is_empty() => vec![Part::new(name, Err(Cause::Empty))],
        Ok(parts) => parts,
        Err(cause) => vec![Part::new(name, Err(cause))],
    }
}
