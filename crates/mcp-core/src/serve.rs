//! The ways in to a server: MCP, HTTP, web pages and the command line. Each finds out who is calling and passes the
//! call on. None knows a particular server.

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "http")]
pub mod http;
pub(crate) mod mcp;
#[cfg(feature = "http")]
pub mod web;
