//! What is stored of one step.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scheduler::Decision;
use crate::status::{RunStatus, StageStatus};

pub(in crate::run) const CUT_OFF: &str = "cut off when the run's process died";

/// Stored as JSON, so a new field needs a default for the rows that lack it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::run) struct StepRecord {
    pub(in crate::run) kind: StepKind,
    pub(in crate::run) item: Option<usize>,
    pub(in crate::run) attempt: u32,
    pub(in crate::run) round: u32,
    pub(in crate::run) status: StageStatus,
    pub(in crate::run) started_at: DateTime<Utc>,
    pub(in crate::run) finished_at: Option<DateTime<Utc>>,
    pub(in crate::run) cost_usd: Option<f64>,
    pub(in crate::run) error: Option<String>,
    pub(in crate::run) warnings: Vec<String>,
    pub(in crate::run) commit: Option<String>,
    pub(in crate::run) decision: Option<Decision>,
}

/// What a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// Brings the worktree to a known commit.
    Checkpoint,
    /// Runs the stage's command.
    Command,
    /// Asks the stage's agent.
    Agent,
    /// Calls the stage's MCP tool.
    Call,
    /// Runs the stage's `until`.
    Check,
    /// Records a person's answer.
    Approval,
}

impl StepRecord {
    pub(in crate::run) fn begun(kind: StepKind, at: DateTime<Utc>) -> Self {
        Self {
            kind,
            item: None,
            attempt: 1,
            round: 1,
            status: StageStatus::Running,
            started_at: at,
            finished_at: None,
            cost_usd: (kind != StepKind::Agent).then_some(0.0),
            error: None,
            warnings: Vec::new(),
            commit: None,
            decision: None,
        }
    }

    /// Shows a step as cut off if its run was interrupted. The store says `running` until the run is next resumed.
    pub(in crate::run) fn show_if_cut_off(&mut self, run: RunStatus) {
        if run == RunStatus::Interrupted && self.status == StageStatus::Running {
            self.cut_off();
        }
    }

    pub(in crate::run) fn cut_off(&mut self) {
        (self.status, self.error) = (StageStatus::Cancelled, Some(CUT_OFF.to_owned()));
    }
}
