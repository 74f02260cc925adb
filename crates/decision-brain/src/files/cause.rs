//! Why a file cannot be read.

use std::{fmt, io};

use super::MAX_TEXT_BYTES;

/// Why a file, or a part of one, cannot be read. It displays as the rest of a sentence that starts with its name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system would not hand it over.
    #[error("cannot be opened: {0}")]
    Inaccessible(String),
    /// Its format is none of ours.
    #[error("is in a format that cannot be read")]
    UnknownFormat,
    /// It needs a password.
    #[error("is locked with a password")]
    Locked,
    /// It is a PDF of pictures.
    #[error("has no text, only scanned pages or pictures")]
    Scanned,
    /// It holds nothing.
    #[error("is empty: it has no text")]
    Empty,
    /// It breaks the rules of its format.
    #[error("is damaged, or is not what its name says: {0}")]
    Damaged(String),
    /// Its bytes are not text in the encoding that applies.
    #[error("cannot be decoded: {0}")]
    Undecodable(String),
    /// It passes a limit.
    #[error("is too large: {what} is over the limit of {} MiB", limit >> 20)]
    #[non_exhaustive]
    TooLarge {
        /// What was measured, such as "its text".
        what: &'static str,
        /// The limit, in bytes.
        limit: u64,
    },
    /// It has a table that passes a limit.
    #[error("is too large: a table may have {} {what}", mcp_core::wording::grouped(limit))]
    #[non_exhaustive]
    TooLong {
        /// What was counted: "rows", "columns" or "cells".
        what: &'static str,
        /// The limit.
        limit: usize,
    },
    /// Its reader got no further for far longer than a file of its size takes.
    #[error("took too long to read")]
    TooSlow,
    /// Its elements lie inside each other more deeply than any editor writes them.
    #[error("is nested more than {limit} levels deep")]
    #[non_exhaustive]
    TooDeep {
        /// The limit.
        limit: usize,
    },
    /// A table or front matter has a date whose day and month could be either way round.
    #[error("has an ambiguous date in row {row}: {value} could have its day or its month first")]
    #[non_exhaustive]
    AmbiguousDate {
        /// The row, from 1.
        row: usize,
        /// The cell.
        value: String,
    },
    /// A table has a figure whose mark could be a decimal or a thousands one.
    #[error("has an ambiguous figure in row {row}: the mark in {value} could be a decimal or a thousands mark")]
    #[non_exhaustive]
    AmbiguousFigure {
        /// The row, from 1.
        row: usize,
        /// The cell.
        value: String,
    },
    /// It is mail that was thrown away, or never sent.
    #[error("holds only spam, trash or drafts")]
    Discarded,
    /// It is JSON, but not of items.
    #[error("is JSON, but holds no items")]
    NotItems,
    /// It is in the watched folder, but what it links to is not.
    #[error("is a link that leads out of the watched folder")]
    LinksOutside,
}

impl Cause {
    pub(super) const TOO_MUCH_TEXT: Self = Self::TooLarge { what: "its text", limit: MAX_TEXT_BYTES as u64 };

    /// A stable word for it, for programs.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Inaccessible(_) => "inaccessible",
            Self::UnknownFormat => "unknown_format",
            Self::Locked => "locked",
            Self::Scanned => "scanned",
            Self::Empty => "empty",
            Self::Damaged(_) => "damaged",
            Self::Undecodable(_) => "undecodable",
            Self::TooLarge { .. } | Self::TooLong { .. } => "too_large",
            Self::TooSlow => "too_slow",
            Self::TooDeep { .. } => "too_deep",
            Self::AmbiguousDate { .. } => "ambiguous_date",
            Self::AmbiguousFigure { .. } => "ambiguous_figure",
            Self::Discarded => "discarded",
            Self::NotItems => "not_items",
            Self::LinksOutside => "links_outside",
        }
    }

    /// What to do about it.
    pub fn recovery(&self) -> &'static str {
        match self {
            Self::Inaccessible(_) => "Check the path and its permissions.",
            Self::UnknownFormat => {
                "Save it as Markdown, text, HTML, .eml, .mbox, .vtt, .srt, .docx, .pptx, .pdf, .csv or .xlsx."
            }
            Self::Locked => "Save a copy without the password, and ingest that.",
            Self::Scanned => "Run OCR on it (for example with ocrmypdf), or ingest the document that it came from.",
            Self::Empty => "Check that it was saved or exported in full.",
            Self::Damaged(_) | Self::TooSlow | Self::TooDeep { .. } => "Save or export it again.",
            Self::Undecodable(_) => "Save it again as UTF-8 (in Excel: \"CSV UTF-8\").",
            Self::TooLarge { .. } | Self::TooLong { .. } => "Split it into smaller files.",
            Self::AmbiguousDate { .. } => {
                "Write dates as 2026-03-01, or say which comes first (--dates day-first or month-first)."
            }
            Self::AmbiguousFigure { .. } => {
                "Leave out thousands marks, or name the decimal mark (--decimal-mark point or comma)."
            }
            Self::Discarded => "Move what should be read to another mail folder, and export that.",
            Self::NotItems => "Give objects with source_type, source_ref and body, as ingest_items takes them.",
            Self::LinksOutside => "Put a copy in its place.",
        }
    }

    pub(super) fn damaged(detail: impl fmt::Display) -> Self {
        Self::Damaged(detail.to_string())
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::InvalidData => Self::damaged(error),
            _ => Self::Inaccessible(error.to_string()),
        }
    }
}
