//! Judges the passages that a search found, and picks the sentences to quote.

pub(super) mod excerpt;
pub(crate) mod newer_source;
pub(crate) mod ordering;
pub(crate) mod relevance;
pub(super) mod scope;
