//! Runs child programs so that they can neither hang us nor outlive us. It knows no particular program.
//!
//! A child gets its input on stdin, and both of its pipes are drained. It runs in a process group, and the whole group
//! is ended when the child exits, runs out of time, is cancelled or is dropped, and when this process dies, even by
//! `kill -9`. Only a descendant that leaves the group on purpose survives. The group is not the terminal's foreground
//! one, so a child cannot prompt there, and Ctrl-C reaches it only through us.
//!
//! ```no_run
//! # async fn example() -> Result<(), mcp_core::child::ChildError> {
//! use mcp_core::child::Program;
//!
//! let output = Program::new("sort").stdin("b\na\n").time_limit(std::time::Duration::from_secs(5)).run().await?;
//! assert!(output.ending.is_success());
//! assert_eq!(output.stdout, b"a\nb\n");
//! # Ok(()) }
//! ```

mod error;
mod output;
mod program;
mod running;

pub use error::ChildError;
pub use output::{Chunk, Ending, Output, Stream};
pub use program::Program;
pub use running::Running;
