//! The integration tests of mcp-core.

mod child;
mod client;
mod model;
#[path = "../../examples/notes/notes.rs"]
mod notes;
#[path = "../../examples/notes/pages.rs"]
mod pages;
mod search;
mod search_by_meaning;
mod served;
mod store;
mod web;
