//! Stops a run.

use std::time::Duration;

use mcp_core::store::Transaction;
use mcp_core::wording::{counted, grouped};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, arguments, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resume::close_open_steps;
use crate::codes;
use crate::roles::DECIDE;
use crate::run::store::{self, RunRow, progress};
use crate::run::{Receipt, Runner, reread};
use crate::status::{RunStatus, StageStatus};

/// How long to wait for the owner to end its programs. It stays under what MCP hosts allow a call.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// Which run to stop.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CancelRun {
    /// The run's id.
    #[schemars(length(max = crate::run::MAX_ID_CHARS))]
    pub run_id: String,
    /// Check everything and say what would happen, but change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Any text that marks this call, so that repeating it gives the first answer.
    pub idempotency_key: Option<IdempotencyKey>,
}

impl CancelRun {
    /// Stops the run with this id.
    pub fn new(run_id: impl Into<String>) -> Self {
        Self { run_id: run_id.into(), dry_run: false, idempotency_key: None }
    }
}

impl Runner {
    /// Stops a run on any machine, and waits until its programs have ended. What it has finished is kept.
    pub async fn cancel(&self, caller: &Caller, request: CancelRun) -> Result<Receipt> {
        caller.require(DECIDE)?;
        let request = arguments::validated(request)?;
        let id = self.find(caller, &request.run_id).await?.id;
        let receipt = self.request_stop(caller, &id, &request).await?;
        if receipt.dry_run || receipt.status != RunStatus::Running {
            return Ok(receipt);
        }
        // The reply was stored before the run had stopped, so a replayed call also waits and reads the status afresh.
        Ok(Receipt { status: self.wait_while_running(caller, &id, Some(STOP_TIMEOUT)).await?, ..receipt })
    }

    async fn request_stop(&self, caller: &Caller, id: &str, request: &CancelRun) -> Result<Receipt> {
        let once = Once::new(caller, "run_cancel", request);
        let mut transaction = self.store().write(&store::scope(id)).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let mut run = reread(&mut transaction, id).await?;
        if run.status == RunStatus::Cancelled {
            return Ok(Receipt { dry_run: request.dry_run, ..Receipt::new(&run, "The run was cancelled already.") });
        }
        if run.status.has_ended() {
            let message = format!("Run {id} has ended already.");
            return Err(Error::new(codes::RUN_FINISHED, message, "There is nothing left to cancel."));
        }
        if request.dry_run {
            let stages = progress::stages(&mut transaction, id).await?;
            let unfinished = stages.iter().filter(|stage| !stage.record.status.has_ended()).count();
            let (unfinished, all) = (grouped(unfinished), counted(stages.len(), "stage"));
            let message = format!("The run would be cancelled, with {unfinished} of its {all} unfinished.");
            return Ok(Receipt { dry_run: true, ..Receipt::new(&run, message) });
        }
        (run.cancelled_by, run.signals) = (Some(caller.name().to_owned()), run.signals + 1);
        if !run.has_live_owner() {
            cancel_in_store(&mut transaction, &mut run).await?;
        }
        store::put(&mut transaction, &run).await?;
        once.commit(
            transaction,
            Receipt::new(&run, "The run was told to stop. Resuming it would keep what it has finished."),
        )
        .await
    }
}

async fn cancel_in_store(transaction: &mut Transaction, run: &mut RunRow) -> Result<()> {
    for mut stage in progress::stages(transaction, &run.id).await? {
        if !stage.record.status.has_ended() {
            stage.record.end(StageStatus::Cancelled, None, now().timestamp_millis());
            progress::update(transaction, &run.id, &stage).await?;
        }
    }
    close_open_steps(transaction, run).await?;
    (run.status, run.finished_at, run.error, run.owner) =
        (RunStatus::Cancelled, Some(now()), run.cancellation_notice(), None);
    Ok(())
}
