//! The ways in: MCP tools, commands and web pages. Each only turns input into a call of the service, and shows the
//! reply.

#[cfg(feature = "cli")]
pub mod cli;
mod server;
mod tools;
#[cfg(feature = "web")]
mod web;
