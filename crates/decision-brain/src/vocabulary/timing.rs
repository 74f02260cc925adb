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
    outflow: String,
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
    let [level, flow, outflow] = kinds_in(stems);
    (level || flow || outflow).then_some(!level)
}

/// Whether a label with these stems names money going out, and nothing that could be a result.
pub(crate) fn is_outflow(stems: &[String]) -> bool {
    kinds_in(stems) == [false, false, true]
}

fn kinds_in(stems: &[String]) -> [bool; 3] {
    static WORDS: LazyLock<[Vec<String>; 3]> = LazyLock::new(|| {
        let lists: TimingWords = toml::from_str(include_str!("timing.toml")).expect("the built-in words are valid");
        [words(&lists.level), words(&lists.flow), words(&lists.outflow)]
    });
    WORDS.each_ref().map(|known| stems.iter().any(|stem| known.contains(stem)))
}
