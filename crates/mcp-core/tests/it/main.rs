//! The integration tests of mcp-core.

mod child;
mod client;
mod model;
#[path = "../../examples/notes/notes.rs"]
mod notes;
#[path = "../../examples/notes/pages.rs"]
mod pages;
mod served;
mod store;
mod web;
