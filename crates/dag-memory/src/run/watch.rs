//! What someone who waits for a run is told as it goes.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::store::Subscription;
use mcp_core::{Caller, Result};

use super::Runner;
use super::store::{self, progress};
use crate::roles::WATCH;
use crate::scheduler::StageRecord;
use crate::status::{RunStatus, StageStatus};

pub(super) type Watcher = Arc<dyn Fn(RunEvent<'_>) + Send + Sync>;

/// How often to check whether the owner has died, which sends no notification.
const DEAD_OWNER_POLL: Duration = Duration::from_secs(1);

/// Something that happened in a run. Stages' states are stored before they are told.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum RunEvent<'a> {
    /// This process has begun to execute the run.
    #[non_exhaustive]
    Began {
        /// Its id.
        run_id: &'a str,
        /// Its pipeline's name.
        pipeline: &'a str,
    },
    /// A stage's state may have changed.
    #[non_exhaustive]
    Stage {
        /// Its name.
        name: &'a str,
        /// Where it stands.
        status: StageStatus,
        /// Its error, note or question, without secrets.
        detail: Option<&'a str>,
        /// How long it took, once it has ended.
        took: Option<Duration>,
    },
    /// A stage has added to its log.
    #[non_exhaustive]
    Printed {
        /// Its name.
        stage: &'a str,
        /// What it added.
        text: &'a str,
    },
}

/// Tells `watcher` where the stage `name` stands.
pub(super) fn emit_stage_event(watcher: &Watcher, name: &str, record: &StageRecord) {
    let question = record.question.as_ref().filter(|_| record.awaits_decision());
    let took = record.started_at.zip(record.finished_at).map(|(from, to)| Duration::from_millis(to.abs_diff(from)));
    let detail = record.error.as_ref().or(record.note.as_ref()).or(question);
    watcher(RunEvent::Stage { name, status: record.status, detail: detail.map(String::as_str), took });
}

/// Waits for one run to change.
pub(crate) struct RunChanges<'a> {
    runner: &'a Runner,
    caller: &'a Caller,
    id: String,
    subscription: Subscription,
}

impl RunChanges<'_> {
    /// Returns once the run may have changed, in any process, and at least every second.
    pub(crate) async fn next(&mut self) -> Result<()> {
        self.caller.unless_cancelled(tokio::time::timeout(DEAD_OWNER_POLL, self.subscription.changed())).await.map(drop)
    }

    /// Where the run stands now.
    pub(crate) async fn status(&self) -> Result<RunStatus> {
        Ok(self.runner.find(self.caller, &self.id).await?.status)
    }
}

impl Runner {
    /// Begins to watch a run. No change after this call is missed.
    pub(crate) async fn changes<'a>(&'a self, caller: &'a Caller, id: &str) -> Result<RunChanges<'a>> {
        caller.require(WATCH)?;
        let id = self.find(caller, id).await?.id;
        Ok(RunChanges { runner: self, caller, subscription: self.store().subscribe(&store::scope(&id)).relaxed(), id })
    }

    /// Waits until the run is no longer running, or `limit` has passed, and gives its status then.
    pub(super) async fn wait_while_running(
        &self,
        caller: &Caller,
        id: &str,
        limit: Option<Duration>,
    ) -> Result<RunStatus> {
        let deadline = limit.map(|limit| tokio::time::Instant::now() + limit);
        let mut changes = self.changes(caller, id).await?;
        let mut seen: Option<Vec<StageStatus>> = None;
        loop {
            let status = changes.status().await?;
            if let Some(watcher) = &self.watcher {
                let stages = progress::stages(&mut self.store().read().await?, id).await?;
                let before = seen.replace(stages.iter().map(|stage| stage.record.status).collect()).unwrap_or_default();
                let changed = stages.iter().zip(before).filter(|(stage, was)| stage.record.status != *was);
                changed.for_each(|(stage, _)| emit_stage_event(watcher, &stage.name, &stage.record));
            }
            let left = deadline
                .map_or(DEAD_OWNER_POLL, |deadline| deadline.saturating_duration_since(tokio::time::Instant::now()));
            if status != RunStatus::Running || left.is_zero() {
                return Ok(status);
            }
            tokio::time::timeout(left, changes.next()).await.unwrap_or(Ok(()))?;
        }
    }
}
