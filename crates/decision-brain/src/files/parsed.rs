//! A file as its format's reader parsed it, before it becomes an item.

use regex::regex;
use serde_json::{Map, Value};

use super::Cause;
use crate::domain::records::Records;
use crate::domain::source::SourceType;

/// Together these keep a mail to a whole list, or an endless title, within the limit on an item's metadata.
const MAX_PARTICIPANTS: usize = 50;
const MAX_VALUE_BYTES: usize = 200;

/// One source's text, with what the file says about it.
#[derive(Debug, Clone)]
pub(super) struct ParsedSource {
    pub source_type: SourceType,
    /// Whether the type is only the usual one for the format, which a folder's name overrules.
    pub type_is_guessed: bool,
    pub body: String,
    /// A date or an RFC 3339 time stamp.
    pub date: Option<String>,
    pub metadata: Map<String, Value>,
    /// The rows of tables that are too long for the body.
    pub attached: Vec<Records>,
}

/// One of the things that a file holds, under its own `source_ref`.
#[derive(Debug)]
pub(super) struct Part {
    pub source_ref: String,
    pub content: Result<Content, Cause>,
}

#[derive(Debug)]
pub(super) enum Content {
    ParsedSource(ParsedSource),
    /// An item as its author wrote it, still unchecked.
    Item(Value),
}

impl ParsedSource {
    pub(super) fn new(source_type: SourceType, body: impl Into<String>) -> Self {
        Self {
            source_type,
            type_is_guessed: false,
            body: body.into(),
            date: None,
            metadata: Map::new(),
            attached: Vec::new(),
        }
    }

    pub(super) fn probably(source_type: SourceType, body: impl Into<String>) -> Self {
        Self { type_is_guessed: true, ..Self::new(source_type, body) }
    }

    pub(super) fn dated(self, date: Option<String>) -> Self {
        Self { date, ..self }
    }

    /// Adds metadata, unless it is absent or blank.
    pub(super) fn with(mut self, key: &str, value: Option<impl AsRef<str>>) -> Self {
        if let Some(value) = value.as_ref().map(|value| value.as_ref().trim()).filter(|value| !value.is_empty()) {
            self.metadata.insert(key.into(), shortened(value).into());
        }
        self
    }

    /// Adds a title or an author from a file's properties, unless it is only what a program fills in.
    pub(super) fn with_property(self, key: &str, value: Option<String>) -> Self {
        let placeholder = regex!(
            r"(?ix) ^ \(? (?: anonymous | untitled | unknown | un-named | author | owner | admin(?:istrator)? | (?:\w+\x20){0,2}user
                            | python-docx | openpyxl | xlsxwriter | apache\x20poi | microsoft\x20word\x20-.* ) \)? $"
        );
        self.with(key, value.filter(|value| !placeholder.is_match(value.trim())))
    }

    pub(super) fn with_participants(mut self, names: impl IntoIterator<Item = String>) -> Self {
        let mut participants = Vec::new();
        for name in names.into_iter().map(|name| shortened(&name)) {
            if !participants.contains(&name) && participants.len() < MAX_PARTICIPANTS {
                participants.push(name);
            }
        }
        if !participants.is_empty() {
            self.metadata.insert("participants".into(), participants.into());
        }
        self
    }
}

fn shortened(value: &str) -> String {
    value[..value.floor_char_boundary(MAX_VALUE_BYTES)].to_owned()
}

impl Part {
    pub(super) fn new(source_ref: impl Into<String>, parsed: Result<ParsedSource, Cause>) -> Self {
        Self { source_ref: source_ref.into(), content: parsed.map(Content::ParsedSource) }
    }
}
