//! What can be quoted of a passage, and how its words are put on one line.

use std::ops::Range;

use crate::text::layout::{Block, BlockKind, Layout};

const MAX_TITLE_BYTES: usize = 80;

/// What can be quoted of one passage.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// In the order of the text, with a few on either side of the passage.
    pub excerpts: Vec<Excerpt>,
    /// The passage as a reranker reads it: under its headings, and without markup, front matter or tables' numbers.
    pub gist: String,
    /// Whether it is speech written down as it came, turn after turn, with no headings to say what it is about.
    pub is_transcript: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Excerpt {
    pub form: Form,
    /// What is quoted, in bytes.
    pub bytes: Range<usize>,
    /// Where its own words start, after those that it leans on.
    pub start: usize,
    /// The quote on one line and without markup. A row's cells stand with their columns' names.
    pub text: String,
    /// Of a list, its opening and its items; of a fragment, its heading and itself.
    pub parts: Vec<Range<usize>>,
    /// What stands above it: headings, the opening of its list, its speaker, or the row that it is a footnote to.
    pub context: String,
    /// What stands before a colon at the start of its paragraph.
    pub label: String,
    /// The nearest heading above it.
    pub heading: String,
    /// Whether it goes on from the excerpt before it, in one paragraph.
    pub follows: bool,
    /// Where the list that it is in starts.
    pub list: Option<usize>,
    pub is_in_passage: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Sentence,
    /// It is quoted only with its reply.
    Question,
    /// With the heading or the words that open it, which take so many bytes of the text.
    List(usize),
    Row,
    Heading,
}

/// The title in a text's front matter, its subject line or its top heading; or a short first line with no full stop.
pub(super) fn title(layout: &Layout) -> String {
    let words = |block: &Block| on_one_line(&layout.plain[block.range.clone()]).trim_matches('"').to_owned();
    let marked = layout.blocks.iter().find(|block| matches!(block.kind, BlockKind::Heading { level: 0 | 1 }));
    let opening = layout.blocks.first().filter(|block| {
        let is_plain = matches!(&block.kind, BlockKind::Prose(prose) if prose.label.is_none() && !prose.is_item);
        is_plain && block.range.len() <= MAX_TITLE_BYTES && !words(block).ends_with(['.', '!', '?', ','])
    });
    marked.or(opening).map(words).unwrap_or_default()
}

/// An opening and its items, on one line.
pub(super) fn as_list(mut parts: impl Iterator<Item = String>) -> String {
    let mut line = format!("{}:", parts.next().unwrap_or_default().trim_end_matches(':'));
    for item in parts {
        line += if line.ends_with([':', '.', ';', ',']) { " " } else { "; " };
        line += &item;
    }
    line
}

/// Blanked markup leaves spaces, before punctuation too.
pub(super) fn on_one_line(plain: &str) -> String {
    let mut line = String::with_capacity(plain.len());
    for word in plain.split_whitespace() {
        let is_closing = word.chars().all(|letter| ".,;:!?)".contains(letter));
        if !line.is_empty() && !is_closing && !line.ends_with('(') {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}
