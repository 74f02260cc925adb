//! Decides what a resumed run keeps, and what it does again.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::state::{Commits, Phase};
use super::{Millis, RunState, StageRecord, TaskRecord};
use crate::pipeline::{Fingerprint, Pipeline, StageKind};
use crate::status::StageStatus;

type Tasks = BTreeMap<usize, TaskRecord>;

/// A stored run, and how it is to be taken up.
pub(crate) struct Resumption<'a> {
    pub(crate) pipeline: &'a Pipeline,
    pub(crate) fingerprints: Vec<Fingerprint>,
    /// By name, since the file may have gained, lost or reordered stages.
    pub(crate) stored: HashMap<String, (StageRecord, Tasks)>,
    /// A stage to run again, with all below it.
    pub(crate) from: Option<usize>,
    /// Whether failures get another try. They do once the run has ended, but not when it was merely cut off.
    pub(crate) retry_failures: bool,
}

/// The commits `before..after` of a task that is to run again, or is no longer in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Undo {
    pub(crate) before: String,
    /// `None` if the task was cut off, so that all after `before` is its own.
    pub(crate) after: Option<String>,
    /// The step at which the task took the worktree. Undos are done in descending order of this.
    pub(crate) turn: u64,
    /// Whether no stage that is kept can have changed files since it began, so that all after `before` may go.
    pub(crate) is_last: bool,
    /// Whether it is a loop's unfinished round, which can stay if later commits build on it: the loop's check decides.
    #[serde(default)]
    pub(crate) may_stay: bool,
}

/// What a resume does with a stage, from least to most. A stage gets at least the treatment of those that it needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Treatment {
    Keep,
    /// Waits for an approval again, or is below one that does. What it has finished stays finished.
    AskAgain,
    /// Tries its failed items again.
    Retry,
    Redo,
}

impl Resumption<'_> {
    /// The state to go on from, and what to take off the branch first.
    pub(crate) fn plan(mut self) -> (RunState, Vec<Undo>) {
        let treatments = self.treatments();
        let mut state = RunState::new(std::mem::take(&mut self.fingerprints));
        let (mut undone, last_kept) = (Vec::<Undo>::new(), self.end_of_kept_work(&treatments));
        for (position, stage) in self.pipeline.stages.iter().enumerate() {
            let Some((record, mut tasks)) = self.stored.remove(&stage.name) else { continue };
            let earlier = undone.len();
            for task in tasks.values_mut() {
                let is_loop = stage.until.is_some();
                if treatments[position] == Treatment::Redo {
                    start_over(task, &mut undone);
                } else if task.status == StageStatus::Failed && self.retry_failures {
                    end_turn(task, is_loop, &mut undone);
                    retry_failed(task);
                } else if !task.status.has_ended() {
                    // It gives up the worktree: someone may have edited that since the run ended, and other stages need
                    // it while this one waits for an approval.
                    if self.retry_failures || treatments[position] == Treatment::AskAgain {
                        end_turn(task, is_loop, &mut undone);
                    }
                    continue_cut_off(task, self.retry_failures);
                }
            }
            undone[earlier..].iter_mut().for_each(|undo| undo.is_last = last_kept <= record.started_at);
            if treatments[position] == Treatment::Redo {
                continue;
            }
            let is_settled =
                record.awaits_decision() || record.status.has_ended() && record.status != StageStatus::Cancelled;
            match treatments[position] {
                Treatment::Keep if is_settled => {
                    let fingerprint = std::mem::take(&mut state.stages[position].fingerprint);
                    state.stages[position] = StageRecord { fingerprint, ..record };
                }
                Treatment::Keep => {
                    state.stages[position].started_at = record.started_at.filter(|_| record.question.is_none())
                }
                _ => {}
            }
            state.tasks[position] = tasks;
        }
        let removed = self.stored.values_mut().flat_map(|(_, tasks)| tasks.values_mut());
        removed.for_each(|task| start_over(task, &mut undone));
        if !undone.is_empty() {
            // Commits are about to be undone, so an interrupted task could no longer reset to the commit that it
            // started from.
            let cut_off = state.tasks.iter_mut().flat_map(Tasks::values_mut).filter(|task| task.holds_worktree());
            cut_off.for_each(|task| end_turn(task, task.has_rounds_to_keep(), &mut undone));
        }
        (state, undone)
    }

    /// When the last stage that can change files, and that is not to run again, ended.
    fn end_of_kept_work(&self, treatments: &[Treatment]) -> Option<Millis> {
        let kept = self.pipeline.stages.iter().zip(treatments).filter_map(|(stage, treatment)| {
            let (record, tasks) = self.stored.get(&stage.name)?;
            let stays = |task: &TaskRecord| {
                task.status == StageStatus::Succeeded
                    || task.has_rounds_to_keep()
                    || (task.status.has_ended() && !self.retry_failures)
            };
            let changes_files = self.pipeline.writes_worktree(stage) || self.pipeline.shares_worktree(stage);
            (changes_files && *treatment != Treatment::Redo && tasks.values().any(stays))
                .then(|| record.finished_at.unwrap_or(Millis::MAX))
        });
        kept.max()
    }

    fn treatments(&self) -> Vec<Treatment> {
        let mut treatments = vec![Treatment::Redo; self.pipeline.stages.len()];
        let record_of =
            |position: usize| self.stored.get(&self.pipeline.stages[position].name).map(|(record, _)| record);
        for &position in &self.pipeline.order {
            let stage = &self.pipeline.stages[position];
            let Some(record) = record_of(position).filter(|_| self.from != Some(position)) else { continue };
            let (was, is) = (&record.fingerprint, &self.fingerprints[position]);
            let is_retried = record.status == StageStatus::Failed && self.retry_failures;
            let lacks_secret = stage.is_read && self.stored[&stage.name].1.values().any(|task| task.is_redacted);
            let own = match stage.kind() {
                _ if !was.is_same_work(is) || lacks_secret => Treatment::Redo,
                StageKind::Approval if is_retried || was.guarded != is.guarded => Treatment::AskAgain,
                _ if is_retried => Treatment::Retry,
                _ => Treatment::Keep,
            };
            let inherited = stage.needs.iter().map(|&need| {
                let did_succeed = record_of(need).is_some_and(|record| record.status == StageStatus::Succeeded);
                match treatments[need] {
                    // An `always` stage that ran after a rejection must run again, since the answer may now be
                    // different.
                    Treatment::AskAgain if stage.always && !did_succeed => Treatment::Redo,
                    Treatment::Retry => Treatment::Redo,
                    same => same,
                }
            });
            treatments[position] = inherited.fold(own, Treatment::max);
        }
        treatments
    }
}

impl Undo {
    fn new(before: String, after: Option<String>, turn: u64) -> Self {
        Self { before, after, turn, is_last: false, may_stay: false }
    }
}

/// Takes back all that the task has done.
fn start_over(task: &mut TaskRecord, undone: &mut Vec<Undo>) {
    if let Some(Commits { before, latest, unfinished, turn }) = task.commits.take() {
        undone.push(Undo::new(before, task.status.has_ended().then(|| unfinished.unwrap_or(latest)), turn));
    }
    undone.extend(task.earlier_commits.drain(..).map(|turn| Undo::new(turn.before, Some(turn.latest), turn.turn)));
    *task = TaskRecord { attempts: task.attempts, ..TaskRecord::default() };
}

/// Ends the task's turn at the worktree. Its finished rounds stay on the branch, and the rest is taken back.
fn end_turn(task: &mut TaskRecord, is_loop: bool, undone: &mut Vec<Undo>) {
    let Some(mut commits) = task.commits.take() else { return };
    let (has_ended, unfinished) = (task.status.has_ended(), commits.unfinished.take());
    let undo = if has_ended && !task.has_rounds_to_keep() {
        Some(Undo::new(commits.before.clone(), unfinished.or_else(|| Some(commits.latest.clone())), commits.turn))
    } else {
        let was_at_work = !has_ended && matches!(task.phase, Phase::Checkpoint | Phase::Work);
        (unfinished.is_some() || was_at_work).then(|| Undo::new(commits.latest.clone(), unfinished, commits.turn))
    };
    undone.extend(undo.map(|undo| Undo { may_stay: is_loop, ..undo }));
    if task.has_rounds_to_keep() && commits.latest != commits.before {
        task.earlier_commits.push(commits);
    }
}

fn retry_failed(task: &mut TaskRecord) {
    if !task.has_rounds_to_keep() {
        *task = TaskRecord { attempts: task.attempts, ..TaskRecord::default() };
        return;
    }
    // The check cannot be given an output that has lost a secret.
    if std::mem::take(&mut task.is_redacted) && task.phase == Phase::Check {
        task.phase = Phase::Checked;
    }
    (task.status, task.failures, task.limits) = (StageStatus::Pending, 0, 0);
    task.error.take_if(|_| task.phase != Phase::Checked);
    task.try_again();
    task.renew_rounds();
}

fn continue_cut_off(task: &mut TaskRecord, wake_now: bool) {
    task.repeat_work();
    task.renew_rounds();
    if wake_now {
        task.wake_at = None;
    }
}
