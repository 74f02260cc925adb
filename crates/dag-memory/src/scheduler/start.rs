//! What the scheduler tells its driver to start.

use super::TaskId;
use crate::execute::step::Step;

/// A step that the scheduler wants started.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Start {
    /// Counted from 1 through the run.
    pub(crate) number: u64,
    pub(crate) task: TaskId,
    pub(crate) attempt: u32,
    pub(crate) round: u32,
    pub(crate) operation: Operation,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    /// Commits any changes in the worktree, or else resets it to `reset_to`.
    Checkpoint {
        reset_to: Option<String>,
    },
    Execute {
        step: Box<Step>,
        then_commit: bool,
    },
}
