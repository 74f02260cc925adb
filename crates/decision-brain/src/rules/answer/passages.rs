//! Judges the passages that a search found, and picks the sentences to quote.

pub(super) mod excerpt;
pub(crate) mod later_word;
pub(crate) mod relevance;
pub(super) mod scope;
pub(crate) mod stretch;
