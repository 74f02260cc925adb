//! The integration tests of mcp-core.

mod arguments;
mod child;
mod client;
mod idempotency;
mod mcp;
mod model;
#[path = "../../examples/notes/notes.rs"]
mod notes;
#[path = "../../examples/notes/pages.rs"]
mod pages;
mod reranking;
mod search;
mod search_by_meaning;
mod served;
mod store;
mod transfer;
mod web;
