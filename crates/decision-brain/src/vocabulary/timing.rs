//! Tells a figure that adds up over time from one that stands at a level, where no predicate declares it.

use std::sync::LazyLock;

use mcp_core::search::words;
use serde::Deserialize;

use super::{Timing, Vocabulary};
use crate::domain::fact::Predicate;

#[derive(Deserialize)]
struct TimingWords {
    level: String,
    flow: String,
}

impl Vocabulary {
    /// Whether a predicate's figures for some months add up to its figure for them all. None if that cannot be told.
    pub(crate) fn adds_up(&self, predicate: &Predicate) -> Option<bool> {
        self.entry(predicate)
            .map(|entry| entry.timing == Timing::Flow)
            .or_else(|| label_adds_up(&predicate.topic_stems()))
    }
}

/// The same for a label with these stems. A word for a level decides, as in "deferred revenue" and "average cost".
pub(crate) fn label_adds_up(stems: &[String]) -> Option<bool> {
    static WORDS: LazyLock<[(Vec<String>, bool); 2]> = LazyLock::new(|| {
        let lists: TimingWords = toml::from_str(include_str!("timing.toml")).expect("the built-in words are valid");
        [(words(&lists.level), false), (words(&lists.flow), true)]
    });
    WORDS.iter().find(|(known, _)| stems.iter().any(|stem| known.contains(stem))).map(|(_, adds_up)| *adds_up)
}
