//! Keeps commands that run side by side out of the worktree while a writer has its turn. A writer's retry goes back to
//! the commit before it, which would take their changes along.

use std::collections::HashSet;

use super::{Scheduler, TaskId};

#[derive(Default)]
pub(super) struct Sharing {
    /// Tasks that have begun in the worktree without a turn of their own, and have not ended.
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
