//! The ways in: the MCP server and its tools, the command line and the web pages. They call only the two services.

#[cfg(feature = "cli")]
pub mod cli;
pub(crate) mod server;
mod tools;
#[cfg(feature = "web")]
mod web;
#[cfg(feature = "web")]
mod wording;
