//! The words of a question, and which of them say nothing about its topic.

use std::collections::HashSet;
use std::sync::LazyLock;

use mcp_core::search::words;

use super::lexicon::Cue;
use super::plan::Plan;

/// One written word.
#[derive(Debug, Clone)]
pub(crate) struct QuestionWord {
    pub written: String,
    /// Empty for a stop word.
    pub stems: Vec<String>,
    pub is_possessive: bool,
    pub role: WordRole,
}

/// What a word does in its question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WordRole {
    /// It only makes the sentence a question: "what", "tell", "currently".
    Framing,
    /// It names the time.
    Time,
    /// It names what is measured.
    Cue,
    /// It names the company itself.
    Venture,
    /// It names another known entity.
    Name,
    /// None of these, so only the sources' own text can speak to it.
    Open,
}

/// Whether a stem only makes a sentence a question, or is a word for the figure as a whole.
pub(crate) fn is_framing(stem: &str) -> bool {
    static FRAMING: LazyLock<HashSet<String>> =
        LazyLock::new(|| words(include_str!("framing_words.txt")).into_iter().collect());
    FRAMING.contains(stem)
}

/// A text without the words that only frame it.
pub(crate) fn keywords_of(text: &str) -> String {
    let keywords = text.split_whitespace().filter_map(QuestionWord::new).filter(|token| token.role == WordRole::Open);
    keywords.map(|token| token.written).collect::<Vec<_>>().join(" ")
}

impl QuestionWord {
    /// The words of a question, given its plan. Those of the instructions around it are left out.
    pub(super) fn all_in(text: &str, Plan { pieces, instructions, .. }: &Plan) -> Vec<Self> {
        let with_role = |written: &str| {
            let (start, mut word) = (written.as_ptr().addr() - text.as_ptr().addr(), Self::new(written)?);
            let holds = |range: &std::ops::Range<usize>| range.start < start + written.len() && start < range.end;
            if instructions.asides.iter().any(holds) {
                return None;
            }
            let mut own = pieces.iter().filter(|piece| holds(&piece.bytes));
            if own.clone().any(|piece| piece.time().is_some()) {
                word.role = WordRole::Time;
            } else if own.any(|piece| matches!(piece.cue(), Some(Cue::HowMany | Cue::Against | Cue::Step(_)))) {
                word.role = WordRole::Framing;
            }
            Some(word)
        };
        text.split_whitespace().filter_map(with_role).collect()
    }

    fn new(word: &str) -> Option<Self> {
        let word = word.trim_matches(|letter: char| letter.is_ascii_punctuation() && !"+#".contains(letter));
        let word = word.trim_matches(['“', '”', '‘', '’', '¿', '？']);
        let owner = word.strip_suffix("'s").or_else(|| word.strip_suffix("’s"));
        let written = owner.unwrap_or(word).to_owned();
        let stems = words(&written);
        let role = if stems.iter().all(|stem| is_framing(stem)) { WordRole::Framing } else { WordRole::Open };
        (!written.is_empty()).then_some(Self { written, stems, is_possessive: owner.is_some(), role })
    }

    pub(crate) fn is_capitalised(&self) -> bool {
        self.written.starts_with(char::is_uppercase)
    }

    /// Whether it looks like the name of a company or a place.
    pub(crate) fn names_something(&self) -> bool {
        let is_acronym = !self.written.contains(char::is_lowercase);
        self.is_possessive || self.is_capitalised() && !is_acronym
    }
}
