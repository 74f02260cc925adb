//! What callers are told about runs, stages and steps.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::store::approvals::ApprovalFlags;
use super::store::step::{CUT_OFF, StepKind, StepRecord};
use super::store::{RunRow, StageRow};
use crate::pipeline::StageKind;
use crate::scheduler::{Decision, TaskRecord};
use crate::status::{RunStatus, StageStatus};

/// A run without its stages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunSummary {
    /// The run's id.
    pub run_id: String,
    /// The pipeline's name.
    pub pipeline: String,
    /// Where it stands.
    pub status: RunStatus,
    /// Whether one of its questions is open, as it can be while other stages are still running.
    #[serde(default)]
    pub needs_approval: bool,
    /// Whether it is `failed` because a person rejected it.
    #[serde(default)]
    pub rejected: bool,
    /// What its agents have reported spending, across resumes. Null if agents ran and none reported a cost.
    pub cost_usd: Option<f64>,
    /// False if an agent ran whose cost is unknown.
    pub cost_complete: bool,
    /// The most that it may spend.
    pub budget_usd: Option<f64>,
    /// Who started it.
    pub started_by: String,
    /// When.
    pub created_at: DateTime<Utc>,
    /// When it succeeded, failed or was cancelled.
    pub finished_at: Option<DateTime<Utc>>,
    /// Why it failed or who cancelled it.
    pub error: Option<String>,
    /// The git commit that its folder was at when it last ended or began to wait.
    pub commit: Option<String>,
}

/// A run with its stages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    /// What lists show too.
    #[serde(flatten)]
    pub summary: RunSummary,
    /// The values that it was given.
    pub inputs: Map<String, Value>,
    /// Its branch, if it has one.
    pub worktree: Option<RunWorktree>,
    /// The name of the executor that it was begun under, if a program gave it one. Only that can carry it on.
    pub executor: Option<String>,
    /// What went amiss without failing a stage.
    pub warnings: Vec<String>,
    /// In the order of the pipeline's file.
    pub stages: Vec<StageReport>,
}

/// The branch and worktree of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunWorktree {
    /// The branch.
    pub branch: String,
    /// The commit that it started from.
    pub base: String,
    /// Where it is checked out, on the run's machine. Null once it has been pruned.
    pub folder: Option<PathBuf>,
    /// What had changed since `base` when the run last ended or began to wait.
    pub diffstat: Option<String>,
}

/// One stage of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StageReport {
    /// Its name.
    pub name: String,
    /// What it does.
    pub kind: StageKind,
    /// The stages that it waits for.
    pub needs: Vec<String>,
    /// Where it stands.
    pub status: StageStatus,
    /// How often it was begun: 1 and its retries. With items, the most of any.
    pub attempts: u32,
    /// The rounds of its latest attempt. With items, the most of any.
    pub rounds: u32,
    /// Text, or JSON if it has an output schema; with items, the list of theirs.
    pub output: Value,
    /// Whether the output or another text was cut. `run_get` with `stage` reads all of it.
    pub truncated: bool,
    /// Why it failed.
    pub error: Option<String>,
    /// Why it was skipped, or what it sleeps for.
    pub note: Option<String>,
    /// What all its attempts cost. Null if that is unknown.
    pub cost_usd: Option<f64>,
    /// When it started.
    pub started_at: Option<DateTime<Utc>>,
    /// When it ended.
    pub finished_at: Option<DateTime<Utc>>,
    /// How far its `for_each` has come.
    pub items: Option<ItemCounts>,
    /// What an approval asks.
    pub question: Option<String>,
    /// How an approval was answered.
    pub decision: Option<Decision>,
    /// The ids of the memories that were put into its prompts.
    pub memories_given: Vec<i64>,
    /// The ids of the memories that it added.
    pub memories_added: Vec<i64>,
}

/// The items of a `for_each`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ItemCounts {
    /// How many there are.
    pub total: usize,
    /// How many have succeeded.
    pub succeeded: usize,
    /// How many have failed.
    pub failed: usize,
}

/// One entry in a stage's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepReport {
    /// What was done.
    pub kind: StepKind,
    /// For which item, from 0.
    pub item: Option<usize>,
    /// In which attempt, from 1.
    pub attempt: u32,
    /// In which round, from 1.
    pub round: u32,
    /// How it went. `waiting` means that it met a usage limit.
    pub status: StageStatus,
    /// When it started.
    pub started_at: DateTime<Utc>,
    /// When it ended.
    pub finished_at: Option<DateTime<Utc>>,
    /// Null if that is unknown.
    pub cost_usd: Option<f64>,
    /// Why it failed.
    pub error: Option<String>,
    /// What went amiss without failing it.
    pub warnings: Vec<String>,
    /// The worktree's commit afterwards.
    pub commit: Option<String>,
    /// The answer, for an approval.
    pub decision: Option<Decision>,
}

impl RunSummary {
    pub(super) fn of(row: &RunRow, flags: ApprovalFlags) -> Self {
        Self {
            run_id: row.id.clone(),
            pipeline: row.pipeline.clone(),
            status: row.status,
            needs_approval: flags.needs_approval,
            rejected: flags.rejected,
            cost_usd: known_cost(row.cost_usd, row.cost_unknown),
            cost_complete: !row.cost_unknown,
            budget_usd: row.budget_usd,
            started_by: row.started_by.clone(),
            created_at: row.created_at,
            finished_at: row.finished_at,
            error: row.error.clone(),
            commit: row.commit.clone(),
        }
    }
}

impl RunWorktree {
    pub(super) fn of(row: &RunRow) -> Option<Self> {
        row.workspace.worktree.clone().map(|worktree| Self {
            folder: worktree.exists.then_some(worktree.folder),
            branch: worktree.branch,
            base: worktree.base,
            diffstat: worktree.diffstat,
        })
    }
}

impl StageReport {
    /// The output is null unless `tasks` were loaded with theirs. The memories are left for the caller to fill in.
    pub(super) fn of(row: StageRow, tasks: &BTreeMap<usize, TaskRecord>, steps: &[StepReport], run: RunStatus) -> Self {
        let StageRow { name, kind, needs, record } = row;
        let count = |status| tasks.values().filter(|task| task.status == status).count();
        let is_cut_off = run == RunStatus::Interrupted && record.status == StageStatus::Running;
        let finished = steps.iter().filter(|step| step.status != StageStatus::Running);
        Self {
            name,
            kind,
            needs,
            status: if is_cut_off { StageStatus::Pending } else { record.status },
            attempts: tasks.values().map(|task| task.attempts).max().unwrap_or(record.question.is_some().into()),
            rounds: tasks.values().map(|task| task.round).max().unwrap_or(0),
            output: record.shown_output(tasks).unwrap_or_default(),
            truncated: false,
            cost_usd: known_cost(
                steps.iter().filter_map(|step| step.cost_usd).sum(),
                finished.clone().any(|step| step.cost_usd.is_none()),
            ),
            started_at: record.started_at.and_then(DateTime::from_timestamp_millis),
            finished_at: record.finished_at.and_then(DateTime::from_timestamp_millis),
            items: record.item_count.map(|total| ItemCounts {
                total,
                succeeded: count(StageStatus::Succeeded),
                failed: count(StageStatus::Failed),
            }),
            error: record.error,
            note: if is_cut_off { Some(CUT_OFF.to_owned()) } else { record.note },
            question: record.question,
            decision: record.decision,
            memories_given: Vec::new(),
            memories_added: Vec::new(),
        }
    }

    /// Whether it is an approval that nobody has answered.
    pub fn awaits_decision(&self) -> bool {
        self.status == StageStatus::Waiting && self.question.is_some()
    }
}

impl StepReport {
    pub(super) fn of(record: StepRecord) -> Self {
        let StepRecord {
            kind,
            item,
            attempt,
            round,
            status,
            started_at,
            finished_at,
            cost_usd,
            error,
            warnings,
            commit,
            decision,
        } = record;
        Self {
            kind,
            item,
            attempt,
            round,
            status,
            started_at,
            finished_at,
            cost_usd,
            error,
            warnings,
            commit,
            decision,
        }
    }
}

fn known_cost(reported: f64, some_unknown: bool) -> Option<f64> {
    // An empty sum is negative zero, and sums of cents are not exact.
    (reported > 0.0 || !some_unknown).then(|| (reported.abs() * 1e9).round() / 1e9)
}
