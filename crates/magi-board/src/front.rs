//! The front ends: MCP tools, commands and web pages. Each turns its input into a call of the service.

#[cfg(feature = "cli")]
pub mod cli;
mod server;
mod tools;
#[cfg(feature = "web")]
mod web;
