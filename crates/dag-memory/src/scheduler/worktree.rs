//! Keeps two kinds of task apart, as a read-write lock does: a writer, whose changes are committed as its own, and
//! commands that run side by side. A writer's retry resets the worktree, which would also discard those commands'
//! changes.

use std::collections::HashSet;

use super::{Scheduler, TaskId};

#[derive(Default)]
pub(super) struct Sharing {
    /// Commands that are running in the worktree side by side, without its lock.
    sharers: HashSet<TaskId>,
    waiting: Vec<TaskId>,
}

impl Scheduler {
    /// Whether a task that holds its locks may start. If not, it is made ready again once it may.
    pub(super) fn enter_worktree(&mut self, task: TaskId) -> bool {
        let stage = &self.pipeline.stages[task.stage];
        let may_start = if self.pipeline.writes_worktree(stage) {
            self.sharing.sharers.is_empty()
        } else if !self.pipeline.shares_worktree(stage) || self.sharing.sharers.contains(&task) {
            true
        } else {
            !self.locks.is_worktree_held() && self.sharing.sharers.insert(task)
        };
        self.sharing.waiting.extend((!may_start).then_some(task));
        may_start
    }

    /// Call it once the task's locks are released.
    pub(super) fn leave_worktree(&mut self, task: TaskId) {
        let was_sharer = self.sharing.sharers.remove(&task);
        let is_free = if was_sharer { self.sharing.sharers.is_empty() } else { !self.locks.is_worktree_held() };
        if is_free {
            self.sharing.waiting.drain(..).rev().for_each(|next| self.ready.push_front(next));
        }
    }
}
