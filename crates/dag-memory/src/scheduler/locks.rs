//! Named locks within one run, handed on first come, first served.

use std::collections::{HashMap, VecDeque};

use super::TaskId;
use crate::pipeline::{Pipeline, WORKTREE_LOCK};

/// For each lock, its holder and then those who wait for it.
#[derive(Default)]
pub(super) struct Locks(HashMap<String, VecDeque<TaskId>>);

impl Locks {
    /// Whether the task now holds all its locks. If not, [`Self::release`] will name it when its turn comes.
    pub(super) fn take(&mut self, task: TaskId, pipeline: &Pipeline) -> bool {
        names(task, pipeline).all(|name| {
            let queue = self.0.entry(name.to_owned()).or_default();
            if queue.front() != Some(&task) {
                queue.push_back(task);
            }
            queue.front() == Some(&task)
        })
    }

    pub(super) fn is_worktree_held(&self) -> bool {
        self.0.get(WORKTREE_LOCK).is_some_and(|queue| !queue.is_empty())
    }

    /// The tasks whose turn it now is.
    pub(super) fn release(&mut self, task: TaskId, pipeline: &Pipeline) -> Vec<TaskId> {
        let hand_on = |name| {
            let queue = self.0.get_mut(name)?;
            queue.pop_front_if(|holder| *holder == task)?;
            queue.front().copied()
        };
        names(task, pipeline).filter_map(hand_on).collect()
    }
}

/// The worktree always comes last, so that two tasks never wait for each other.
fn names(task: TaskId, pipeline: &Pipeline) -> impl Iterator<Item = &str> {
    let stage = &pipeline.stages[task.stage];
    let worktree = pipeline.writes_worktree(stage).then_some(WORKTREE_LOCK);
    stage.lock.as_deref().filter(|&own| Some(own) != worktree).into_iter().chain(worktree)
}
