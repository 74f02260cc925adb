//! What an owner does first and last: getting the worktree ready, and releasing the run.

use mcp_core::store::Transaction;
use mcp_core::{Result, now};

use super::Driver;
use crate::redaction::Secrets;
use crate::run::engine::ownership::ownership_lost;
use crate::run::store::{self, RunRow};
use crate::run::{Runner, reread};
use crate::status::{RunStatus, StageStatus};
use crate::text::excerpt;
use crate::workspace::git::Git;
use crate::workspace::worktree::Checkout;

/// The inner error says why the run cannot have its worktree.
pub(super) async fn open_worktree(
    runner: &Runner,
    run: &mut RunRow,
    secrets: &Secrets,
) -> Result<Result<Option<Checkout>, String>> {
    let Some(worktree) = &mut run.workspace.worktree else { return Ok(Ok(None)) };
    let mut warnings = Vec::new();
    let opened = worktree.open(&run.workspace.origin, run.commit.as_deref(), &mut warnings).await;
    let (mut transaction, mut stored) = as_owner(runner, run).await?;
    stored.warnings.extend(warnings.iter().map(|warning| secrets.redact(warning)));
    store::put(&mut transaction, &RunRow { workspace: run.workspace.clone(), heartbeat_at: now(), ..stored }).await?;
    transaction.commit().await?;
    Ok(opened.map(Some).map_err(|why| format!("The worktree could not be got ready: {}", secrets.redact(&why))))
}

/// Fails a run before any of its stages has been looked at.
pub(super) async fn fail_before_start(runner: &Runner, run: &RunRow, why: String) -> Result<()> {
    let (transaction, stored) = as_owner(runner, run).await?;
    release(
        transaction,
        RunRow { status: RunStatus::Failed, error: Some(why), workspace: run.workspace.clone(), ..stored },
    )
    .await
}

impl Driver {
    /// Stores the run's status and gives up ownership. Returns false, and does neither, if the run was about to wait
    /// and an answer or a cancellation has come that the scheduler has yet to see.
    pub(super) async fn try_release(&mut self, status: RunStatus) -> Result<bool> {
        let warning = self.record_commit().await.err().map(|why| self.scheduler.secrets().redact(&why));
        let ours = &self.recorder.run;
        let (transaction, mut run) = as_owner(&self.step_runner.runner, ours).await?;
        if status == RunStatus::Waiting && run.signals != self.signals_seen {
            self.recorder.saw_signals(run.signals);
            return Ok(false);
        }
        run.error = match status {
            RunStatus::Failed => self.first_failure(),
            RunStatus::Cancelled => ours.cancellation_notice(),
            _ => None,
        };
        run.warnings.extend(warning);
        run.rejected &= status != RunStatus::Succeeded;
        release(transaction, RunRow { status, workspace: ours.workspace.clone(), commit: ours.commit.clone(), ..run })
            .await?;
        Ok(true)
    }

    /// Commits what `run` stages have left in the worktree, so that the branch holds all of the run's work.
    async fn record_commit(&mut self) -> Result<(), String> {
        let run = &mut self.recorder.run;
        if let (Some(checkout), Some(worktree)) = (&self.step_runner.checkout, &mut run.workspace.worktree) {
            let message = format!("{}: changes made by commands\n\nDag-Memory-Run: {}", run.pipeline, run.id);
            run.commit = Some(checkout.commit(&message).await?);
            worktree.diffstat = Some(checkout.diffstat(&worktree.base).await?);
        } else if run.workspace.origin.ancestors().any(|folder| folder.join(".git").exists()) {
            run.commit = Git::at(&run.workspace.origin).head().await.ok();
        }
        Ok(())
    }

    fn first_failure(&self) -> Option<String> {
        let stages = self.step_runner.pipeline.stages.iter().zip(&self.scheduler.state().stages);
        let (stage, record) = stages
            .filter(|(_, record)| record.status == StageStatus::Failed)
            .min_by_key(|(_, record)| record.finished_at)?;
        let error = record.error.as_deref().unwrap_or_default();
        let ending = if record.decision.is_some() { ":" } else { " failed." };
        Some(format!("Stage {}{ending} {}", stage.name, excerpt::both_ends(error, 400)))
    }
}

/// Begins a transaction on the run, and reads its row again. Fails if the run has another owner by now.
async fn as_owner(runner: &Runner, ours: &RunRow) -> Result<(Transaction, RunRow)> {
    let mut transaction = runner.store().write(&store::scope(&ours.id)).await?;
    let stored = reread(&mut transaction, &ours.id).await?;
    if stored.owner == ours.owner { Ok((transaction, stored)) } else { Err(ownership_lost(&ours.id)) }
}

async fn release(mut transaction: Transaction, mut run: RunRow) -> Result<()> {
    (run.owner, run.finished_at) = (None, run.status.has_ended().then(now));
    store::put(&mut transaction, &run).await?;
    transaction.commit().await
}
