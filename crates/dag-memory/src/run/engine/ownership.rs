//! One process, its owner, executes a run at a time. This is how a process becomes the owner, how it passes a run to a
//! background process, and how others notice that an owner has died.

use std::sync::Arc;
use std::time::Duration;

use chrono::TimeDelta;
use mcp_core::child::Program;
use mcp_core::{Caller, Error, Result, now};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::driver;
use crate::codes;
use crate::execute;
use crate::pipeline::Pipeline;
use crate::redaction::Secrets;
use crate::roles::WATCH;
use crate::run::store::{self, RunFilter, RunRow, logs};
use crate::run::{Receipt, Runner, reread};
use crate::scheduler::RunState;
use crate::status::RunStatus;
use crate::workspace::LivenessLock;

/// The hidden command with which a background process takes over a run.
pub(crate) const TAKE_OVER: &str = "take-over";
/// An owner on another machine, or one that is still starting, counts as dead this long after its last heartbeat.
const HEARTBEAT_TIMEOUT: TimeDelta = TimeDelta::seconds(45);
const DEAD_OWNER_POLL: Duration = Duration::from_secs(5);

/// A run that this process owns, with all that it needs to execute it.
pub(in crate::run) struct OwnedRun {
    pub(in crate::run) run: RunRow,
    pub(in crate::run) pipeline: Arc<Pipeline>,
    pub(in crate::run) inputs: Map<String, Value>,
    pub(in crate::run) state: RunState,
    pub(in crate::run) secrets: Secrets,
    pub(in crate::run) logs: logs::Writer,
    /// `None` if a background process is to be the owner.
    pub(in crate::run) liveness: Option<LivenessLock>,
}

impl RunRow {
    /// The name of the run's executor, unless that is the local shell.
    pub(in crate::run) fn custom_executor(&self) -> Option<&str> {
        self.workspace.executor.as_deref().filter(|name| *name != execute::LOCAL)
    }

    /// What stands as the error of a run that was cancelled.
    pub(in crate::run) fn cancellation_notice(&self) -> Option<String> {
        self.cancelled_by.as_ref().map(|name| format!("Cancelled by {name}."))
    }

    /// The answer can be out of date at once, unless the row was read inside the write that acts on it.
    pub(in crate::run) fn has_live_owner(&self) -> bool {
        match &self.owner {
            None => false,
            Some(owner) if self.workspace.is_here() && !self.owner_starting => {
                self.workspace.is_owner_alive(&self.id, owner)
            }
            Some(_) => now() - self.heartbeat_at < HEARTBEAT_TIMEOUT,
        }
    }
}

impl Runner {
    /// Fails unless this process would execute the run's steps where the earlier ones were: on the same machine, and
    /// under the same executor.
    pub(in crate::run) fn require_same_machine_and_executor(&self, run: &RunRow) -> Result<()> {
        let (id, workspace) = (&run.id, &run.workspace);
        if workspace.executor.as_ref().is_some_and(|name| name != self.executor().name()) {
            let (place, recovery) = match run.custom_executor() {
                Some(name) => (
                    format!("under a program's own executor (`{name}`), which this process does not have"),
                    "To carry it on, have that program resume it.".to_owned(),
                ),
                None => (
                    "in the local shell, and this process has another executor".to_owned(),
                    format!("To carry it on, run `dag-memory resume {id}` on the machine that started it."),
                ),
            };
            return Err(Error::new(codes::OTHER_EXECUTOR, format!("Run {id} was begun {place}."), recovery));
        }
        if !workspace.is_here() {
            let origin = workspace.origin.display();
            return Err(Error::new(
                codes::OTHER_MACHINE,
                format!("Run {id} was started on another machine, in {origin}, and its stages execute there."),
                format!("To carry it on, run `dag-memory resume {id}` on that machine."),
            ));
        }
        Ok(())
    }

    /// Makes this process the owner of `run`, or else a background process that is yet to start. The caller must store
    /// the row.
    pub(in crate::run) fn take_ownership(&self, run: &mut RunRow) -> Result<Option<LivenessLock>> {
        run.workspace.executor = Some(self.executor().name().to_owned());
        let owner = Uuid::new_v4().simple().to_string();
        let is_for_another = self.watcher.is_none() && self.config.executor.is_none() && self.config.program.is_some();
        let liveness = if is_for_another { None } else { Some(run.workspace.lock_liveness(&run.id, &owner)?) };
        (run.owner, run.owner_starting, run.heartbeat_at) = (Some(owner), is_for_another, now());
        (run.status, run.finished_at, run.error, run.cancelled_by) = (RunStatus::Running, None, None, None);
        Ok(liveness)
    }

    /// Has the run executed: here and now if this handle is in the foreground, else by a background process or a task.
    pub(in crate::run) async fn dispatch(&self, caller: &Caller, owned: OwnedRun, receipt: Receipt) -> Result<Receipt> {
        if self.watcher.is_some() {
            return Ok(Receipt { status: driver::drive(self, owned, caller).await?, ..receipt });
        }
        match (&self.config.program, &owned.liveness) {
            (Some(program), None) => self.start_owner_process(Program::new(program), owned.run).await?,
            _ => {
                let runner = self.clone();
                tokio::spawn(async move {
                    if let Err(error) = driver::drive(&runner, owned, &Caller::owner()).await {
                        tracing::error!("a run was given up: {}", error.message());
                    }
                });
            }
        }
        Ok(receipt)
    }

    /// Marks the run as interrupted if it is running and its owner is gone.
    pub(in crate::run) async fn mark_if_interrupted(&self, run: RunRow) -> Result<RunRow> {
        let is_orphan = |run: &RunRow| run.status == RunStatus::Running && !run.has_live_owner();
        if !is_orphan(&run) {
            return Ok(run);
        }
        let mut transaction = self.store().write(&store::scope(&run.id)).await?;
        let mut run = reread(&mut transaction, &run.id).await?;
        if is_orphan(&run) {
            // The owner stays on record: if it was only out of reach, its next write sets this right.
            run.status = RunStatus::Interrupted;
            run.workspace.clear_scratch(&run.id);
            store::put(&mut transaction, &run).await?;
            transaction.commit().await?;
        }
        Ok(run)
    }

    /// Polls for runs whose owners have died, so that open pages learn of them. A death sends no notification.
    pub(crate) async fn watch_for_dead_owners(&self, caller: &Caller) {
        let pause = async || caller.unless_cancelled(tokio::time::sleep(DEAD_OWNER_POLL)).await.is_ok();
        while caller.may(WATCH) && pause().await {
            if let Err(error) = self.mark_interrupted_runs(self.project(caller)).await {
                tracing::debug!("the running runs could not be looked at: {}", error.message());
            }
        }
    }

    pub(in crate::run) async fn mark_interrupted_runs(&self, project: &str) -> Result<()> {
        let filter = RunFilter { project, pipeline: None, status: Some(RunStatus::Running) };
        let running = store::list(&mut self.store().read().await?, &filter, None, usize::MAX).await?;
        for run in running {
            self.mark_if_interrupted(run).await?;
        }
        Ok(())
    }

    async fn start_owner_process(&self, program: Program, run: RunRow) -> Result<()> {
        let program = program
            .args([TAKE_OVER, &run.id, run.owner.as_deref().unwrap_or_default()])
            .envs(self.environment(&run, mcp_core::OWNER, mcp_core::OWNER))
            .current_dir(&run.workspace.origin);
        let Err(cause) = program.start_detached(None) else { return Ok(()) };
        let mut transaction = self.store().write(&store::scope(&run.id)).await?;
        let stored = reread(&mut transaction, &run.id).await?;
        store::put(&mut transaction, &RunRow { owner: None, status: RunStatus::Interrupted, ..stored }).await?;
        transaction.commit().await?;
        let message = format!("Run {} is stored, but no process could be started for it. {cause}", run.id);
        Err(Error::new(
            codes::FOLDER_UNUSABLE,
            message,
            "Mend that, or restart the server if its binary has moved; then resume the run.",
        ))
    }
}

pub(in crate::run) fn ownership_lost(id: &str) -> Error {
    Error::new(
        codes::RUN_ACTIVE,
        format!("Run {id} has been taken over or cancelled by another process."),
        format!("See how it stands with `dag-memory show {id}`."),
    )
}
