//! Places in a source's text: a span, and a passage.

pub(crate) mod place;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A range of a source's stored text, in characters (Unicode scalar values).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    /// The first character, counted from 0.
    pub start: usize,
    /// One past the last character.
    pub end: usize,
}

/// A piece of a source. A source's passages follow each other with no gap, so together they are its text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Passage {
    pub span: Span,
    pub text: String,
}

impl Passage {
    /// Passages that follow each other, as one.
    pub(crate) fn joined(passages: Vec<Self>) -> Option<Self> {
        let span = Span { start: passages.first()?.span.start, end: passages.last()?.span.end };
        Some(Self { span, text: passages.into_iter().map(|passage| passage.text).collect() })
    }

    /// These bytes of it, without the white space around them.
    pub(crate) fn part(&self, bytes: std::ops::Range<usize>) -> Self {
        let start = self.span.start + self.text[..bytes.start].chars().count();
        let text = self.text[bytes].to_owned();
        Self { span: Span { start, end: start + text.chars().count() }, text }.trimmed()
    }

    /// The passage without the white space around it, as it is cited.
    pub(crate) fn trimmed(&self) -> Self {
        let text = self.text.trim();
        let start = self.span.start + self.text.chars().take_while(|letter| letter.is_whitespace()).count();
        Self { span: Span { start, end: start + text.chars().count() }, text: text.to_owned() }
    }
}
