//! What executes a step. The scheduler never sees more of it than the [`Executor`] trait.

mod agent;
mod local;
mod log;
mod mcp;

use std::fmt;
use std::path::PathBuf;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

pub use self::local::LocalExecutor;
pub(crate) use self::log::LogPiece;
pub use self::log::{Pipe, StepLog};
pub use crate::schedule::{Answer, Cost, Ending, Job, Outcome, Step};

/// Runs steps somewhere: on this machine, as [`LocalExecutor`] does, or in a container, or in a test's imagination.
///
/// Order, retries, rounds, budgets, worktrees, memories and storage are all seen to for it. It has to keep to the
/// step's time limit, and to return promptly once the context's token fires.
pub trait Executor: Send + Sync {
    /// Does one step.
    fn execute<'a>(&'a self, step: &'a Step, context: &'a mut StepContext) -> BoxFuture<'a, Outcome>;
}

/// What a step gets from its run.
#[non_exhaustive]
pub struct StepContext {
    /// The project that the run belongs to.
    pub project: String,
    /// The folder in which the run was started.
    pub origin: PathBuf,
    /// The folder to work in: `origin`, or the same place in the run's worktree.
    pub folder: PathBuf,
    /// For private files. It is not made until someone needs it, and is removed when the run comes to rest.
    pub scratch: PathBuf,
    /// The variables that tell a program its pipeline, stage, run and store.
    pub env: Vec<(String, String)>,
    /// Fires when the run is cancelled.
    pub cancellation: CancellationToken,
    /// Where to write what the step prints.
    pub log: StepLog,
}

/// Leaves out `env`, since a store's address can hold a password.
impl fmt::Debug for StepContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("StepContext")
            .field("project", &self.project)
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}
