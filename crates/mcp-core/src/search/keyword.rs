//! Search by words: an inverted index that is kept in the store, and BM25 over it. It knows nothing of embeddings.

pub(super) mod catalog;
pub(super) mod entry;
pub(super) mod keywords;
mod segment;
mod tables;
pub(super) mod words;
pub(super) mod writer;
