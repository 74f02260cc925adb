//! An engine for multi-stage agent pipelines, with a memory that makes each run better.
//!
//! [`memory::MemoryBank`] is the memory on its own, and [`DagMemory`] is the whole MCP server.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `embeddings` | Search by meaning |
//! | `web` | The web pages |
//! | `cli` (default) | Both, and the binary |

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
pub mod memory;
mod project;
pub mod redaction;
mod server;
#[cfg(feature = "web")]
mod web;

pub use mcp_core::page::{Cursor, Limit, Paging};
pub use mcp_core::search::Embeddings;
pub use mcp_core::store::Location;
pub use mcp_core::{Caller, Error, IdempotencyKey, Result};

pub use config::Config;
pub use project::Project;
pub use server::DagMemory;
