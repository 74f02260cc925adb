//! Chooses the reader for a file by its name, and holds each format's size limit.

use std::io::{BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::bundle::{Bundle, ReadSeek};
use super::formats::{
    csv, docx, html, items, mail, notes, opendocument, pdf, pptx, slack, transcript, workbook, x_archive,
};
use super::parts::Parts;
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
    Workbook,
    Slides,
    OpenDocument,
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
            "xlsx" | "xlsm" | "xls" | "ods" => Self::Workbook,
            "pptx" | "pptm" | "ppsx" => Self::Slides,
            "odt" | "odp" => Self::OpenDocument,
            "eml" => Self::Mail,
            "mbox" => Self::Mailbox,
            // Apple Mail exports a folder that holds a file of this name.
            "" if file_name == "mbox" => Self::Mailbox,
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "js" if x_archive::holds_posts(name) => Self::Posts,
            "zip" => Self::Zip,
            "doc" | "rtf" | "pages" | "xlsb" | "numbers" | "ppt" | "msg" | "pst" => Self::Foreign,
            _ => return None,
        })
    }

    fn max_bytes(self) -> u64 {
        match self {
            Self::Markdown | Self::Text | Self::Captions => 8 << 20,
            Self::Csv => 128 << 20,
            Self::Html => 16 << 20,
            Self::Workbook | Self::Slides => 128 << 20,
            // These are streamed, or not read at all.
            Self::Mailbox | Self::Posts | Self::Zip | Self::Foreign => u64::MAX,
            _ => 64 << 20,
        }
    }

    /// Gives everything that a file of `size` bytes holds.
    pub(super) fn read(self, name: &str, mut source: impl ReadSeek, size: u64, parts: &mut Parts) -> Result<(), Cause> {
        self.check_size(size)?;
        match self {
            Self::Zip => read_archive(name, &mut Bundle::zip(BufReader::new(source))?, parts),
            _ => self.read_stream(name, &mut source, size, parts),
        }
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
            Self::Workbook => workbook::read,
            Self::Slides => |bytes, _| pptx::read(bytes),
            Self::OpenDocument => |bytes, _| opendocument::read(bytes),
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

    fn read_stream(self, name: &str, source: &mut dyn Read, size: u64, parts: &mut Parts) -> Result<(), Cause> {
        match self {
            Self::Foreign | Self::Zip => Err(Cause::UnknownFormat),
            Self::Mailbox => mail::read_mailbox(name, source, parts),
            Self::Posts => x_archive::read_posts(source, parts),
            _ => {
                // The byte more shows whether an archive's member is longer than it says.
                let mut bytes = Vec::with_capacity(size as usize + 1);
                source.take(size + 1).read_to_end(&mut bytes)?;
                let read = self.parts_in(name, &bytes, parts.options)?;
                drop(bytes);
                read.into_iter().try_for_each(|part| parts.add(part))
            }
        }
    }

    fn parts_in(self, name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Vec<Part>, Cause> {
        match self {
            Self::Mail => mail::read_message(name, bytes, options),
            Self::Json => items::read_json(name, bytes),
            Self::JsonLines => {
                items::read_json_lines(name, bytes).or_else(|cause| items::read_json(name, bytes).or(Err(cause)))
            }
            Self::Text if let Some(days) = transcript::days_of_chat(name, bytes, options) => Ok(days),
            _ => Ok(vec![Part::new(name, self.read_document(bytes, options).ok_or(Cause::UnknownFormat)?)]),
        }
    }
}

/// Parsers of binary formats panic on some damaged files, and the other files must go on.
pub(super) fn without_panic<T>(read: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(Cause::damaged("its structure could not be followed")))
}

/// An archive's Slack exports, and then each other file in it. An archive inside an archive is not opened.
fn read_archive(name: &str, bundle: &mut Bundle, parts: &mut Parts) -> Result<(), Cause> {
    let exports = slack::roots_in(bundle);
    slack::read_exports(bundle, parts)?;
    for member in bundle.names().to_vec() {
        let (folder, file_name) = member.split_at(member.rfind('/').map_or(0, |slash| slash + 1));
        let is_passed_over = member.split('/').any(super::walk::is_clutter)
            || exports.iter().any(|root| member.strip_prefix(root).is_some_and(slack::owns))
            || x_archive::is_guide(file_name, |other| bundle.has(&format!("{folder}{other}")));
        let Some(format) = Format::of(&member).filter(|_| !is_passed_over) else { continue };
        let name = format!("{name}/{member}");
        let read = parts.of_one_file(|parts| match format {
            Format::Foreign | Format::Zip => Err(Cause::UnknownFormat),
            Format::Posts => x_archive::read_in(bundle, &member, parts),
            _ => {
                let (mut content, size) = bundle.open(&member, format.max_bytes())?;
                format.check_size(size).and_then(|()| format.read_stream(&name, &mut content, size, parts))
            }
        });
        match read {
            // A whole account's export has its folders of spam and trash too.
            Ok(()) | Err(Cause::Discarded) => {}
            Err(cause) if bundle.is_exhausted() => return Err(cause),
            Err(cause) => parts.add(Part::new(name, Err(cause)))?,
        }
    }
    Ok(())
}
