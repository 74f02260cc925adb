//! Search by words: an inverted index that is kept in the store, and BM25 over it. It knows nothing of embeddings.

pub(super) mod bm25;
pub(super) mod catalog;
pub(super) mod entry;
mod index_tables;
mod segment;
pub(super) mod words;
pub(super) mod writer;
