//! The scheduler: a state machine that is told the time and what has happened, and says what to start.
//! It does no I/O and knows nothing of how a step is executed.
//!
//! A *stage* has one *task*, or one for each item. A task goes through attempts and rounds, a *step* at a time.

mod locks;
mod output;
mod resume;
mod secrets;
mod stages;
mod start;
mod state;
mod tasks;
#[cfg(test)]
mod tests;
mod worktree;

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, VecDeque};
use std::sync::Arc;

use serde_json::{Map, Value};

use self::locks::Locks;
pub(crate) use self::resume::{Resumption, Undo};
pub(crate) use self::secrets::secrets_of_run;
pub(crate) use self::start::{Operation, Start};
pub use self::state::Decision;
pub(crate) use self::state::{Millis, RunState, StageRecord, TaskRecord};
use crate::execute::step::Outcome;
use crate::pipeline::Pipeline;
use crate::pipeline::template::Scope;
use crate::redaction::Secrets;
use crate::status::{RunStatus, StageStatus};

pub(crate) struct Scheduler {
    pipeline: Arc<Pipeline>,
    inputs: Map<String, Value>,
    /// What templates see as `run`.
    about_run: Value,
    state: RunState,
    /// Kept out of every error, question and feedback in `state`. Outputs hold them, since other stages need those.
    secrets: Secrets,
    secret_readers: Vec<Vec<usize>>,
    /// For each stage, how many of its needs have not ended.
    unmet: Vec<usize>,
    /// Stages whose needs have all ended, and that have yet to be opened or skipped.
    due: VecDeque<usize>,
    open: HashMap<usize, OpenStage>,
    ready: VecDeque<TaskId>,
    running: HashMap<u64, TaskId>,
    asleep: BinaryHeap<Reverse<(Millis, TaskId)>>,
    /// Tasks asleep at a usage limit. They still count against `max_parallel`, or every other item would start and meet
    /// the limit too.
    limited: BTreeSet<TaskId>,
    locks: Locks,
    sharing: worktree::Sharing,
    is_cancelled: bool,
    changes: Changes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TaskId {
    pub(crate) stage: usize,
    pub(crate) item: usize,
}

/// What has happened since the scheduler was last asked. It must be stored before the new steps start.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) stages: BTreeSet<usize>,
    pub(crate) tasks: BTreeSet<TaskId>,
    pub(crate) lessons: Vec<Lesson>,
    /// Whether an approval has begun to wait.
    pub(crate) asked: bool,
}

/// A check that failed, and then passed once an agent had been shown the failure. Its texts are redacted.
#[derive(Debug, PartialEq)]
pub(crate) struct Lesson {
    pub(crate) stage: usize,
    pub(crate) check: String,
    pub(crate) failure: String,
    pub(crate) answer: String,
}

/// A stage whose tasks are under way.
struct OpenStage {
    scope: Scope,
    items: Option<Vec<Value>>,
    unfinished: usize,
    output_bytes: usize,
}

impl Scheduler {
    /// Starts from `state`, which is new or has been through [`Resumption`].
    pub(crate) fn new(
        pipeline: Arc<Pipeline>,
        inputs: Map<String, Value>,
        about_run: Value,
        state: RunState,
        secrets: Secrets,
    ) -> Self {
        let has_ended = |stage: usize| state.stages[stage].status.has_ended();
        let unmet: Vec<usize> =
            pipeline.stages.iter().map(|stage| stage.needs.iter().filter(|&&need| !has_ended(need)).count()).collect();
        let is_due = |&stage: &usize| unmet[stage] == 0 && state.stages[stage].status == StageStatus::Pending;
        let mut scheduler = Self {
            due: (0..unmet.len()).filter(is_due).collect(),
            unmet,
            secrets,
            secret_readers: secrets::secret_readers(&pipeline),
            pipeline,
            inputs,
            about_run,
            state,
            open: HashMap::new(),
            ready: VecDeque::new(),
            running: HashMap::new(),
            asleep: BinaryHeap::new(),
            limited: BTreeSet::new(),
            locks: Locks::default(),
            sharing: worktree::Sharing::default(),
            is_cancelled: false,
            changes: Changes::default(),
        };
        scheduler.retake_worktree();
        scheduler
    }

    /// The steps to start now.
    pub(crate) fn advance(&mut self, now: Millis) -> Vec<Start> {
        let mut starts = Vec::new();
        if self.is_cancelled {
            if self.running.is_empty() {
                self.cancel_unfinished(now);
            }
            return starts;
        }
        self.wake(now);
        loop {
            while let Some(stage) = self.due.pop_front() {
                self.open_stage(stage, now);
            }
            if self.running.len() + self.limited.len() >= self.pipeline.max_parallel {
                return starts;
            }
            let Some(task) = self.ready.pop_front() else { return starts };
            if self.locks.take(task, &self.pipeline) && self.enter_worktree(task) {
                starts.extend(self.start_task(task, now));
            }
        }
    }

    /// Takes in how a step ended.
    pub(crate) fn finish(&mut self, step: u64, outcome: Outcome, now: Millis) {
        if let Some(task) = self.running.remove(&step) {
            self.finish_step(task, outcome, now);
        }
    }

    /// Takes in a person's answer, if the stage is still waiting for one.
    pub(crate) fn decide(&mut self, stage: usize, decision: Decision) {
        let record = &mut self.state.stages[stage];
        if record.awaits_decision() {
            record.decide(decision);
            self.release_dependents(stage);
        }
    }

    /// Starts nothing more. Steps that are running must still be finished.
    pub(crate) fn cancel(&mut self) {
        self.is_cancelled = true;
    }

    /// When to call [`Self::advance`] even if nothing has happened.
    pub(crate) fn next_wake(&self) -> Option<Millis> {
        self.asleep.peek().map(|Reverse((at, _))| *at)
    }

    /// After [`Self::advance`]: the run's status, if nothing more will happen without a person.
    pub(crate) fn stop_status(&self) -> Option<RunStatus> {
        if !self.running.is_empty() || !self.asleep.is_empty() {
            return None;
        }
        let any = |status| self.state.stages.iter().any(|stage| stage.status == status);
        Some(if any(StageStatus::Cancelled) {
            RunStatus::Cancelled
        } else if any(StageStatus::Waiting) {
            RunStatus::Waiting
        } else if any(StageStatus::Failed) {
            RunStatus::Failed
        } else {
            RunStatus::Succeeded
        })
    }

    pub(crate) fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }

    pub(crate) fn state(&self) -> &RunState {
        &self.state
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn wake(&mut self, now: Millis) {
        while let Some(&Reverse((_, task))) = self.asleep.peek().filter(|Reverse((at, _))| *at <= now) {
            self.asleep.pop();
            self.limited.remove(&task);
            self.ready.push_front(task);
        }
    }

    /// A task that was interrupted while it held the worktree's lock gets the lock back before any other can take it.
    fn retake_worktree(&mut self) {
        for (stage, tasks) in self.state.tasks.iter().enumerate() {
            for (&item, _) in tasks.iter().filter(|(_, task)| task.holds_worktree()) {
                self.locks.take(TaskId { stage, item }, &self.pipeline);
            }
        }
    }

    fn cancel_unfinished(&mut self, now: Millis) {
        self.asleep.clear();
        for (stage, record) in self.state.stages.iter_mut().enumerate().filter(|(_, record)| !record.status.has_ended())
        {
            record.end(StageStatus::Cancelled, None, now);
            self.changes.stages.insert(stage);
        }
    }
}
