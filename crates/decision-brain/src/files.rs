//! Reads files into items, as `ingest_items` takes them.
//!
//! Whatever the format, the text comes out in the few shapes that the extractors know: tables as Markdown pipe tables,
//! transcripts as `Speaker: text` lines, struck text as `~~struck~~`, and mails below From, To, Subject and Date lines.
//! Markdown and plain text stay as they were written.

mod boundary;
mod bundle;
mod cause;
mod dates;
mod format;
mod formats;
mod long_table;
mod marks;
mod parsed;
mod parts;
mod table;
mod text;
pub(crate) mod walk;

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub use cause::Cause;
pub use dates::DateOrder;

use crate::domain::item::MAX_BODY_BYTES as MAX_TEXT_BYTES;
use crate::domain::passage::place::Placed;
use crate::domain::records::Records;
use crate::domain::source::SourceType;
pub use crate::text::language::DecimalMark;
use format::Format;
use formats::notes;
use parsed::{Content, ParsedSource, Part};
pub(crate) use parts::Entries;

/// What a person knows about their files that the files do not say.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The type of every source, in place of the one that its format or folder suggests.
    pub source_type: Option<SourceType>,
    /// The customer or investor that the files are about, where they name none themselves.
    #[schemars(length(max = 200))]
    pub account: Option<String>,
    /// How to read `01/02/2026` in front matter, or in a table that does not settle it.
    pub date_order: Option<DateOrder>,
    /// How to read `1.234` in a table that does not settle it.
    pub decimal_mark: Option<DecimalMark>,
    /// Whether to read the direct messages of a Slack export too. Everyone who may read the store will see them.
    #[serde(default)]
    pub direct_messages: bool,
}

/// One thing that a file holds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The file, and the place in it if it holds several things.
    pub name: String,
    /// The item as JSON, or why there is none.
    pub item: Result<Value, Cause>,
    /// The rows of tables that are too long for the item's body.
    pub(crate) attached: Vec<Arc<Records>>,
    /// Where in the file the item's text stood.
    pub(crate) places: Vec<Placed>,
}

/// Reads files and folders, one file at a time. A file that cannot be read gives an entry that says why.
pub fn read_paths(paths: &[PathBuf], options: &ReadOptions) -> impl Iterator<Item = Entry> {
    walk::list(paths).found.into_iter().flat_map(|found| read_found(found, options))
}

/// Reads a file that is already in memory, such as an upload. Its name gives its format and its `source_ref`.
pub fn read_bytes(name: &str, bytes: &[u8], options: &ReadOptions) -> Vec<Entry> {
    read_upload(name.to_owned(), bytes.to_vec(), options).collect()
}

pub(crate) fn read_upload(name: String, bytes: Vec<u8>, options: &ReadOptions) -> Entries {
    let (format, size) = (Format::of(&name).unwrap_or(Format::Foreign), bytes.len() as u64);
    Entries::of(name, size, options, Box::new(move |name, parts| format.read(name, Cursor::new(bytes), size, parts)))
}

pub(crate) fn read_found(found: walk::Found, options: &ReadOptions) -> Entries {
    let size = found.path.metadata().map_or(0, |state| state.len());
    Entries::of(found.name(), size, options, Box::new(move |name, parts| found.read(name, parts)))
}

fn entry_of(Part { source_ref: name, content }: Part, options: &ReadOptions) -> Entry {
    let (mut attached, mut places) = Default::default();
    let item = content.and_then(|content| match content {
        Content::Item(item) => Ok(with_options(item, options)),
        Content::ParsedSource(mut parsed) => {
            attached = parsed.attached.drain(..).map(Arc::new).collect();
            (parsed.body, places) = marks::take_out(parsed.body);
            item_of(&name, parsed, options)
        }
    });
    Entry { name, item, attached, places }
}

/// Whatever else is wrong with the item is left for `ingest_items` to name.
fn with_options(mut item: Value, options: &ReadOptions) -> Value {
    let Some(fields) = item.as_object_mut() else { return item };
    if let Some(source_type) = options.source_type {
        fields.insert("source_type".into(), json!(source_type));
    }
    if let Some(account) = options.account.as_deref().map(str::trim).filter(|account| !account.is_empty()) {
        let metadata = fields.entry("metadata").or_insert(Value::Null);
        if metadata.is_null() || metadata.is_object() && metadata["account"].is_null() {
            metadata["account"] = account.into();
        }
    }
    item
}

fn item_of(source_ref: &str, mut parsed: ParsedSource, options: &ReadOptions) -> Result<Value, Cause> {
    if parsed.body.trim().is_empty() {
        return Err(Cause::Empty);
    }
    if parsed.body.len() > MAX_TEXT_BYTES {
        return Err(Cause::TOO_MUCH_TEXT);
    }
    if !parsed.metadata.contains_key("account") {
        parsed = parsed.with("account", options.account.as_ref());
    }
    let mut path = source_ref.rsplit(['/', '\\']);
    let file_name = path.next().unwrap_or_default();
    // A team's #research channel is its own word, not outside material.
    let is_chat = parsed.metadata.contains_key("channel");
    let folder = path.find(|folder| folder.contains(char::is_alphabetic)).filter(|_| !is_chat);
    let by_folder = folder
        .and_then(notes::source_type_named)
        .filter(|named| parsed.type_is_guessed || *named == SourceType::Research);
    let date = parsed.date.or_else(|| dates::date_in(file_name).map(|date| date.to_string()));
    Ok(json!({
        "source_type": options.source_type.or(by_folder).unwrap_or(parsed.source_type),
        "source_ref": source_ref,
        "body": parsed.body,
        "valid_at": date,
        "metadata": parsed.metadata,
    }))
}
