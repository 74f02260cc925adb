//! What executes a step. The scheduler never sees more of it than the [`Executor`] trait.

pub(crate) mod adapters;
pub(crate) mod local;
mod log;
pub(crate) mod step;

use std::fmt;
use std::path::PathBuf;
use std::pin::Pin;

use mcp_core::CancellationToken;

pub use self::local::LocalExecutor;
pub(crate) use self::log::LogPiece;
pub use self::log::{Pipe, StepLog};
pub use self::step::{Answer, Cost, Ending, Job, Outcome, Step};
use crate::redaction::Secrets;

/// Runs steps somewhere: on this machine, as [`LocalExecutor`] does, or in a container, say.
///
/// Order, retries, rounds, budgets, worktrees, memories and storage are all seen to for it. It has to keep to the
/// step's time limit, and to return promptly once the context's token fires. It can hand any step on to
/// [`LocalExecutor`].
pub trait Executor: Send + Sync {
    /// Does one step.
    fn execute<'a>(&'a self, step: &'a Step, context: &'a mut StepContext) -> Execution<'a>;

    /// A run goes on only under an executor with the name of the one that it was begun under. Give each of several
    /// executors its own. The name of [`LocalExecutor`] is `local`.
    fn name(&self) -> &str {
        "custom"
    }
}

/// The name of [`LocalExecutor`].
pub(crate) const LOCAL: &str = "local";

/// A step under way: `Box::pin(async move { … })`.
pub type Execution<'a> = Pin<Box<dyn Future<Output = Outcome> + Send + 'a>>;

/// What a step gets from its run.
#[non_exhaustive]
pub struct StepContext {
    /// The project that the run belongs to.
    pub project: String,
    /// The folder in which the run was started.
    pub origin: PathBuf,
    /// The folder to work in: `origin`, or the same place in the run's worktree.
    pub folder: PathBuf,
    /// For private files. It is removed when the run ends or waits for an approval.
    pub scratch: PathBuf,
    /// The variables that tell a program its pipeline, stage, run and store.
    pub env: Vec<(String, String)>,
    /// Fires when the run is cancelled.
    pub cancellation: CancellationToken,
    /// Where to write what the step prints.
    pub log: StepLog,
    /// The dag-memory binary, which agents start for their memory tools. Without it they get none.
    pub(crate) own_program: Option<PathBuf>,
    /// The folder for the files of stages' locks, which all runs on this machine share.
    pub(crate) locks: PathBuf,
    /// The run's secrets. Redact a text before cutting it, since half a secret is no longer recognised.
    pub(crate) secrets: Secrets,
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
