//! An engine for multi-stage agent pipelines, with a memory that makes each run better.
//!
//! [`memory::MemoryBank`] is the memory on its own, [`run::Runner`] runs the files that [`pipeline::Pipeline`] reads,
//! and [`DagMemory`] is both as one MCP server. To run stages somewhere else, implement [`execute::Executor`].
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `embeddings` | Search by meaning |
//! | `web` | The web pages |
//! | `cli` (default) | Both, and the binary |

mod agent;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod colours;
mod config;
mod excerpt;
pub mod execute;
pub mod memory;
pub mod pipeline;
mod project;
mod redaction;
pub mod run;
mod schedule;
mod server;
#[cfg(feature = "web")]
mod web;
#[cfg(feature = "web")]
mod wording;

pub use mcp_core::page::{Cursor, Limit, Paging};
pub use mcp_core::search::Embeddings;
pub use mcp_core::store::Location;
pub use mcp_core::{Caller, Error, IdempotencyKey, Result};

pub use config::Config;
pub use project::Project;
pub use server::DagMemory;
