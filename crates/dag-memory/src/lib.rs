//! An engine for multi-stage agent pipelines, with a memory that makes each run better.
//!
//! [`memory::MemoryBank`] is the memory on its own, [`run::Runner`] runs the files that [`pipeline::Pipeline`] reads,
//! and [`DagMemory`] is both as one MCP server. To run stages somewhere else, implement [`execute::Executor`].
//!
//! ```
//! use dag_memory::run::{PipelineFile, RunStatus};
//! use dag_memory::{Caller, Config, DagMemory, Embeddings};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("hello.yaml");
//! std::fs::write(&path, "stages: { greet: { run: echo hello } }")?;
//! let mut config = Config::new(folder.path().join("runs.db"));
//! config.search.embeddings = Embeddings::Off;
//! let runner = DagMemory::open(config).await?.runner().in_foreground(|_event| {});
//! let receipt = runner.start_file(&Caller::owner(), &PipelineFile::read(&path)?, &Default::default()).await?;
//! assert_eq!(receipt.status, RunStatus::Succeeded);
//! assert_eq!(runner.report(&Caller::owner(), &receipt.run_id).await?.stages[0].output, "hello");
//! # Ok(()) }
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `embeddings` | Search by meaning |
//! | `web` | The web pages |
//! | `cli` (default) | Both, and the binary |

pub mod codes;
mod config;
pub mod execute;
mod front;
mod learning;
pub mod memory;
pub mod pipeline;
mod project;
mod redaction;
pub mod roles;
pub mod run;
mod scheduler;
mod status;
mod text;
mod workspace;

/// The crate that this one is built on, for serving it: `mcp_core::Server`, `serve_stdio` and `web::router`.
pub use mcp_core;
pub use mcp_core::page::{Cursor, Limit, Paging};
pub use mcp_core::search::{Embeddings, Mode, Settings as SearchSettings};
pub use mcp_core::store::Location;
pub use mcp_core::{
    Caller, CancellationToken, Code, Confirm, ConfirmedVia, Error, ErrorCategory, IdempotencyKey, Progress, Result,
};

pub use config::Config;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use front::cli;
pub use front::server::DagMemory;
pub use project::Project;
