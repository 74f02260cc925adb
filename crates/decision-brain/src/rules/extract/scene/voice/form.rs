//! What kind of text a source is, as far as that bears on whose words it holds. Its folder plays no part.

use std::collections::HashMap;

use super::label::Label;
use crate::domain::source::{Document, SourceType};
use crate::text::language::{Pattern, Token, is_common_word, is_given_name, patterns, tokenize};
use crate::text::layout::{BlockKind, LEAD_IN_LEVEL, Layout};
use crate::text::transcript::is_full_name;
use crate::vocabulary::word_list;

const SKIMMED_BYTES: usize = 16 * 1024;
const MAX_LABEL_BYTES: usize = 60;
/// With more speakers than this and no account, a conversation may as well be the company's own meeting.
const MAX_SPEAKERS_IN_SALES_CALL: usize = 3;
/// A text about a sale has a word for it at least this often.
const BYTES_A_SALES_WORD: usize = 2000;
const MAX_JOTTING_BYTES: usize = 4000;
const MIN_FORMAL_BYTES: usize = 8000;

patterns! {
    DEALINGS = word_list("form", "dealings");
    TERMS = word_list("form", "terms");
    BULK = word_list("form", "bulk");
    RESULTS_CALL = word_list("form", "results_call");
    FORMAL = word_list("form", "formal");
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Form {
    /// Whether people take turns in it, so that a speaker's name holds until the next one.
    pub is_conversation: bool,
    pub is_meeting: bool,
    /// A short note, in which a bare name is taken for an account's.
    pub is_jotting: bool,
    /// A filing or a press release, which gives each figure for many parts and years, and lists every risk.
    pub is_formal: bool,
    /// A company's call on its results.
    pub is_results_call: bool,
    /// A newsletter, a notice or a mailing list's post.
    pub is_bulk: bool,
    /// Whether it speaks of demos, proposals and the like.
    pub has_dealings: bool,
    /// The same, or of prices and conditions.
    pub has_sales_talk: bool,
}

impl Form {
    pub(super) fn of(document: &Document, layout: &Layout, labels: &Labels, is_report: bool) -> Self {
        let (plain, kind) = (&layout.plain, document.source_type);
        let head = tokenize(plain, 0..plain.floor_char_boundary(SKIMMED_BYTES));
        let least = (plain.len().min(SKIMMED_BYTES) / BYTES_A_SALES_WORD).max(1);
        let count = |pattern: &Pattern, tokens: &[Token]| pattern.find_all(tokens, 0..tokens.len()).count();
        let dealings = count(&DEALINGS, &head);
        let speakers = Vec::from_iter(labels.counts.iter().filter(|(label, count)| may_speak(label, **count)));
        let turns: usize = speakers.iter().map(|(_, count)| **count).sum();
        let regulars = speakers.iter().filter(|(label, count)| **count > 1 && is_full_name(label)).count();
        let is_conversation = labels.has_turns
            || kind == SourceType::Call && !is_report
            || turns > 0 && turns * 3 >= labels.paragraphs
            || regulars > 1;
        Self {
            is_conversation,
            is_meeting: speakers.len() > MAX_SPEAKERS_IN_SALES_CALL,
            is_jotting: kind != SourceType::Doc && !is_report && (is_conversation || plain.len() <= MAX_JOTTING_BYTES),
            is_formal: kind != SourceType::Call
                && !is_conversation
                && plain.len() >= MIN_FORMAL_BYTES
                && FORMAL.is_in(&head),
            is_results_call: is_report && RESULTS_CALL.is_in(&head),
            is_bulk: kind == SourceType::Email && BULK.is_in(&head),
            has_dealings: dealings >= least,
            has_sales_talk: dealings + count(&TERMS, &head) >= least,
        }
    }
}

/// What opens a source's paragraphs.
pub(super) struct Labels {
    counts: HashMap<String, usize>,
    paragraphs: usize,
    /// Whether it has the shape of a transcript.
    has_turns: bool,
}

impl Labels {
    pub(super) fn of(layout: &Layout) -> Self {
        let mut labels = Self { counts: HashMap::new(), paragraphs: 0, has_turns: false };
        for block in &layout.blocks {
            let label = match &block.kind {
                BlockKind::Prose(prose) => {
                    labels.paragraphs += 1;
                    labels.has_turns |= prose.turn.is_some();
                    prose.label.clone().filter(|_| !prose.is_item).map(|label| &layout.plain[label])
                }
                BlockKind::Heading { level: LEAD_IN_LEVEL } => layout.plain[block.range.clone()].strip_suffix(':'),
                _ => None,
            };
            if let Some(label) = label.filter(|label| label.len() <= MAX_LABEL_BYTES) {
                *labels.counts.entry(name_in(label).to_owned()).or_default() += 1;
            }
        }
        labels
    }

    pub(super) fn is_repeated(&self, label: &str) -> bool {
        self.counts.get(name_in(label)).is_some_and(|&count| count > 1)
    }
}

fn name_in(label: &str) -> &str {
    label.split('(').next().unwrap_or_default().trim()
}

fn may_speak(label: &str, count: usize) -> bool {
    let first = label.split(' ').next().unwrap_or_default().to_lowercase();
    label.split(' ').count() <= 4
        && (is_given_name(&first)
            || is_full_name(label)
            || count > 1 && (!is_common_word(&first) || count > 4 || Label::of(label).named_role.is_some()))
}
