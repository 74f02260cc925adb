//! All that is stored of a run's progress, and so all that a resumed run knows.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use mcp_core::ConfirmedVia;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pipeline::{Fingerprint, Stage};
use crate::redaction::{Places, Secrets};
use crate::status::StageStatus;

/// Milliseconds since 1970.
pub(crate) type Millis = i64;

/// A person's answer to an approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// False if it was rejected.
    pub approved: bool,
    /// Who answered.
    pub by: String,
    /// What they added.
    pub comment: Option<String>,
    /// How the answer was confirmed.
    pub confirmed_via: ConfirmedVia,
    /// When they answered.
    pub at: DateTime<Utc>,
}

/// A run's stages and tasks, by position in the pipeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RunState {
    pub(crate) stages: Vec<StageRecord>,
    /// Only the tasks that have started, by item.
    pub(crate) tasks: Vec<BTreeMap<usize, TaskRecord>>,
    pub(crate) spent_usd: f64,
    pub(crate) steps_started: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StageRecord {
    pub(crate) status: StageStatus,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) error: Option<String>,
    /// Why it was skipped, or what it sleeps for.
    pub(crate) note: Option<String>,
    /// For a `for_each`, once the list is known.
    pub(crate) item_count: Option<usize>,
    pub(crate) question: Option<String>,
    pub(crate) decision: Option<Decision>,
    pub(crate) started_at: Option<Millis>,
    pub(crate) finished_at: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TaskRecord {
    pub(crate) status: StageStatus,
    /// Stored apart from the rest, since it can be large.
    #[serde(skip)]
    pub(crate) output: Option<Value>,
    /// Whether a secret was redacted from the stored output, as no stage read it then. If one does now, the task
    /// reruns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_redacted: bool,
    /// Where the stored output holds secrets, which were kept since another stage reads it.
    #[serde(default, skip_serializing_if = "Places::is_empty")]
    pub(crate) secrets_in_output: Places,
    /// Why the latest attempt failed.
    pub(crate) error: Option<String>,
    /// Counted across resumes.
    pub(crate) attempts: u32,
    /// Failed attempts that count against `retries`. A resume after a failure sets it to 0.
    pub(crate) failures: u32,
    /// From 1; 0 before an attempt that has no finished round to build on.
    pub(crate) round: u32,
    /// The rounds that no longer count against `max_rounds`, since a retry or a resume came after them.
    #[serde(default)]
    pub(super) earlier_rounds: u32,
    /// Whether its next step begins an attempt that builds on finished rounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_next_attempt: bool,
    pub(super) phase: Phase,
    /// What the check printed when it last failed.
    pub(crate) feedback: Option<String>,
    pub(super) wake_at: Option<Millis>,
    /// Usage limits met in a row.
    pub(super) limits: u32,
    /// Its commits since it last took the worktree's lock. Holding that lock once is called a turn.
    pub(crate) commits: Option<Commits>,
    /// The finished rounds of its earlier turns, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) earlier_commits: Vec<Commits>,
}

/// Which step a task takes next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// Brings the worktree to a known commit. Only a task that writes to it takes this step.
    #[default]
    Checkpoint,
    Work,
    Check,
    /// The round is finished. If the task goes on, it is with the next.
    Checked,
}

/// The range of the run's branch that a task made. To the scheduler, a commit is only a name that a step reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Commits {
    pub(crate) before: String,
    /// After the last work that was finished.
    pub(crate) latest: String,
    /// After work that then failed or was stopped, if there was any.
    pub(super) unfinished: Option<String>,
    /// The number of the step at which its turn began, which orders the ranges.
    pub(super) turn: u64,
}

impl RunState {
    pub(crate) fn new(fingerprints: Vec<Fingerprint>) -> Self {
        Self {
            tasks: vec![BTreeMap::new(); fingerprints.len()],
            stages: fingerprints.into_iter().map(StageRecord::pending).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn output(&self, stage: usize) -> Option<Value> {
        self.stages[stage].output(&self.tasks[stage])
    }
}

impl StageRecord {
    pub(super) fn pending(fingerprint: Fingerprint) -> Self {
        Self { fingerprint, ..Self::default() }
    }

    pub(crate) fn awaits_decision(&self) -> bool {
        self.status == StageStatus::Waiting && self.question.is_some()
    }

    pub(crate) fn decide(&mut self, decision: Decision) {
        let comment = decision.comment.as_ref().map(|comment| format!(": {comment}")).unwrap_or_default();
        let (status, error) = match decision.approved {
            true => (StageStatus::Succeeded, None),
            false => (StageStatus::Failed, Some(format!("Rejected by {}{comment}", decision.by))),
        };
        self.end(status, error, decision.at.timestamp_millis());
        self.decision = Some(decision);
    }

    pub(crate) fn end(&mut self, status: StageStatus, error: Option<String>, now: Millis) {
        (self.status, self.error, self.note, self.finished_at) = (status, error, None, Some(now));
    }

    /// The output of a stored stage, without its secrets.
    pub(crate) fn shown_output(&self, tasks: &BTreeMap<usize, TaskRecord>) -> Option<Value> {
        let output = self.output(tasks)?;
        Some(Secrets::default().with(tasks.values().flat_map(TaskRecord::secrets).collect()).redact_json(output))
    }

    /// A stage that failed keeps what it gave, for an `always` stage to read.
    pub(crate) fn output(&self, tasks: &BTreeMap<usize, TaskRecord>) -> Option<Value> {
        if !matches!(self.status, StageStatus::Succeeded | StageStatus::Failed) {
            return None;
        }
        if let Some(decision) = &self.decision {
            return Some(json!({"approved": decision.approved, "by": decision.by, "comment": decision.comment}));
        }
        let output_of = |item| tasks.get(&item).and_then(|task: &TaskRecord| task.output.clone());
        match self.item_count {
            Some(count) => Some((0..count).map(|item| output_of(item).unwrap_or_default()).collect()),
            None => output_of(0),
        }
    }
}

impl TaskRecord {
    /// Those in the output of a task that was loaded from the store.
    pub(crate) fn secrets(&self) -> Vec<String> {
        self.secrets_in_output.read(self.output.as_ref().as_slice())
    }

    pub(super) fn holds_worktree(&self) -> bool {
        self.commits.is_some() && !self.status.has_ended()
    }

    /// Whether it is a loop whose work has been done at least once.
    pub(super) fn has_rounds_to_keep(&self) -> bool {
        self.round > 1 || matches!(self.phase, Phase::Check | Phase::Checked)
    }

    /// Leaves the task to begin a new attempt, from its last finished round or else from the commit before it.
    pub(super) fn try_again(&mut self) {
        if self.has_rounds_to_keep() {
            self.is_next_attempt = true;
            self.repeat_work();
        } else {
            (self.round, self.phase, self.output) = (0, Phase::Checkpoint, None);
        }
    }

    /// Work that did not finish is done again from a clean worktree.
    pub(super) fn repeat_work(&mut self) {
        if self.phase == Phase::Work {
            self.phase = Phase::Checkpoint;
        }
    }

    /// Gives it `max_rounds` more, counting a round that is under way.
    pub(super) fn renew_rounds(&mut self) {
        self.earlier_rounds = self.round.saturating_sub((self.phase != Phase::Checked).into());
    }

    /// The round after which a failing check ends the attempt.
    pub(super) fn last_round(&self, stage: &Stage) -> u32 {
        self.earlier_rounds + stage.max_rounds
    }
}
