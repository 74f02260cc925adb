//! How a background process becomes the owner of the run that was prepared for it.

use mcp_core::{Caller, Result, now};

use super::driver;
use super::ownership::{OwnedRun, ownership_lost};
use crate::roles::OPERATE;
use crate::run::catalog::stored_pipeline;
use crate::run::store::{self, logs, progress};
use crate::run::{Runner, reread};
use crate::scheduler::RunState;
use crate::status::RunStatus;

impl Runner {
    /// Executes a run that another process has prepared for `owner`.
    pub(crate) async fn take_over(&self, caller: &Caller, id: &str, owner: &str) -> Result<RunStatus> {
        caller.require(OPERATE)?;
        let mut transaction = self.store().write(&store::scope(id)).await?;
        let mut run = reread(&mut transaction, id).await?;
        if run.owner.as_deref() != Some(owner) || !run.owner_starting {
            return Err(ownership_lost(id));
        }
        self.require_same_machine_and_executor(&run)?;
        let liveness = Some(run.workspace.lock_liveness(id, owner)?);
        (run.owner_starting, run.status, run.heartbeat_at) = (false, RunStatus::Running, now());
        store::put(&mut transaction, &run).await?;
        let (pipeline, inputs) = stored_pipeline(&mut transaction, &run).await?;
        let mut tasks = progress::tasks(&mut transaction, id, progress::Load::All).await?;
        let rows = progress::stages(&mut transaction, id).await?;
        let (tasks, stages) =
            rows.into_iter().map(|row| (tasks.remove(&row.name).unwrap_or_default(), row.record)).unzip();
        let state = RunState { stages, tasks, spent_usd: run.cost_usd, steps_started: run.steps_started };
        let secrets = self.secrets_for(&pipeline, &inputs, &state, run.workspace.secrets_in(&inputs));
        let logs = logs::Writer::resume(&mut transaction, id).await?;
        transaction.commit().await?;
        driver::drive(self, OwnedRun { run, pipeline, inputs, state, secrets, logs, liveness }, caller).await
    }
}
