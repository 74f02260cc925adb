//! Resumes a stored run.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_core::store::Transaction;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codes;
use crate::pipeline::Pipeline;
use crate::run::catalog::stored_pipeline;
use crate::run::engine::ownership::OwnedRun;
use crate::run::store::step::StepKind;
use crate::run::store::{self, RunRow, history, logs, progress};
use crate::run::{PipelineFile, Receipt, Runner, reread, stage_not_found};
use crate::scheduler::{Resumption, RunState};
use crate::status::{RunStatus, StageStatus};

/// Which run to resume, and what to do again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ResumeRun {
    /// The run's id.
    #[schemars(length(max = crate::run::MAX_ID_CHARS))]
    pub run_id: String,
    /// A stage to run again, with all below it, even if they have succeeded.
    #[schemars(length(max = 64))]
    pub from: Option<String>,
    /// New values for some inputs. The stages that read them run again.
    #[serde(default)]
    pub inputs: Map<String, Value>,
    /// Any text that marks this call, so that repeating it does nothing more.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// The pipeline and inputs that a run continues with, and the stage to run again from, if any.
pub(in crate::run) struct Continuation {
    pub(in crate::run) pipeline: Arc<Pipeline>,
    pub(in crate::run) inputs: Map<String, Value>,
    pub(in crate::run) from: Option<usize>,
}

impl ResumeRun {
    /// Resumes the run where it stopped.
    pub fn new(run_id: impl Into<String>) -> Self {
        Self { run_id: run_id.into(), from: None, inputs: Map::new(), idempotency_key: None }
    }
}

impl Runner {
    /// Goes on with a run, by its pipeline's file as that now is. Nothing that has finished is repeated, unless its
    /// definition or inputs have changed. If the run had failed or been cancelled, its failures get another try.
    pub async fn resume(&self, caller: &Caller, request: ResumeRun) -> Result<Receipt> {
        self.require_running(caller)?;
        let request = arguments::validated(request)?;
        let once = Once::new(caller, "run_resume", &request);
        let id = self.find(caller, &request.run_id).await?.id;
        let mut transaction = self.store().write(&store::scope(&id)).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let run = reread(&mut transaction, &id).await?;
        require_no_owner(&run)?;
        self.require_same_machine_and_executor(&run)?;
        let continuation = continuation(&mut transaction, &run, &request).await?;
        let (was, finished_at) = (run.status, run.finished_at);
        let owned = self.reopen(&mut transaction, run, continuation).await?;
        if was == RunStatus::Succeeded && owned.has_nothing_to_do() {
            drop(transaction);
            let run = RunRow { status: was, finished_at, ..owned.run };
            return Ok(Receipt::new(
                &run,
                "The run has succeeded already, and nothing has changed. Give `from` to run a stage again.",
            ));
        }
        let receipt = once
            .commit(transaction, Receipt::new(&owned.run, "The run goes on. Follow it with run_get and wait_secs."))
            .await?;
        self.dispatch(caller, owned, receipt).await
    }

    /// Becomes the owner of a run that has none, and stores what it will keep.
    pub(in crate::run) async fn reopen(
        &self,
        transaction: &mut Transaction,
        mut run: RunRow,
        continuation: Continuation,
    ) -> Result<OwnedRun> {
        let Continuation { pipeline, inputs, from } = continuation;
        let mut tasks = progress::tasks(transaction, &run.id, progress::Load::All).await?;
        let mut rows = progress::stages(transaction, &run.id).await?;
        // The stored fingerprints are computed again, since an older version may have computed them differently.
        let (former, former_inputs) = stored_pipeline(transaction, &run).await?;
        let mut former: HashMap<&str, _> = former.stage_names().zip(former.fingerprints(&former_inputs)).collect();
        rows.iter_mut().for_each(|row| row.record.fingerprint = former.remove(&*row.name).unwrap_or_default());
        let stored = (rows.into_iter())
            .map(|row| (row.name.clone(), (row.record, tasks.remove(&row.name).unwrap_or_default())))
            .collect();
        let (fingerprints, retry_failures) = (pipeline.fingerprints(&inputs), run.status.has_ended());
        let (planned, undo) = Resumption { pipeline: &pipeline, fingerprints, stored, from, retry_failures }.plan();
        let state = RunState { spent_usd: run.cost_usd, steps_started: run.steps_started, ..planned };
        if let Some(worktree) = &mut run.workspace.worktree {
            worktree.undo.extend(undo);
        }
        let earlier = run.workspace.secrets_in(&former_inputs);
        let secrets = self.secrets_for(&pipeline, &inputs, &state, earlier);
        run.workspace.record_secrets(&inputs, &secrets);
        close_open_steps(transaction, &mut run).await?;
        run.budget_usd = pipeline.budget_usd;
        let liveness = self.take_ownership(&mut run)?;
        store::put(transaction, &run).await?;
        store::put_definition(transaction, &run.id, &pipeline.source, &inputs).await?;
        progress::replace(transaction, &run.id, &pipeline, &state, &secrets).await?;
        let logs = logs::Writer::resume(transaction, &run.id).await?;
        Ok(OwnedRun { run, pipeline, inputs, state, secrets, logs, liveness })
    }
}

impl OwnedRun {
    fn has_nothing_to_do(&self) -> bool {
        self.state.stages.iter().all(|stage| stage.status.has_ended())
            && self.run.workspace.worktree.as_ref().is_none_or(|worktree| worktree.undo.is_empty())
    }
}

/// Notes in the history which steps the last owner's death cut off.
pub(in crate::run) async fn close_open_steps(transaction: &mut Transaction, run: &mut RunRow) -> Result<()> {
    let mut open = history::steps(transaction, &run.id).await?;
    open.retain(|step| step.record.status == StageStatus::Running);
    open.iter_mut().for_each(|step| step.record.cut_off());
    run.cost_unknown |= open.iter().any(|step| step.record.kind == StepKind::Agent);
    history::put_steps(transaction, &run.id, open.iter().collect()).await
}

pub(in crate::run) fn require_no_owner(run: &RunRow) -> Result<()> {
    let id = &run.id;
    if run.has_live_owner() {
        let recovery = format!("Wait for it with run_get or `dag-memory logs {id} -f`, or cancel it first.");
        return Err(Error::new(codes::RUN_ACTIVE, format!("Run {id} is running in another process."), recovery));
    }
    Ok(())
}

async fn continuation(transaction: &mut Transaction, run: &RunRow, request: &ResumeRun) -> Result<Continuation> {
    let (stored, earlier) = stored_pipeline(transaction, run).await?;
    let with_old_faults = || stored.parse_edited(&std::fs::read_to_string(&run.workspace.file).ok()?).map(Arc::new);
    // If the file is gone, or was a pipe, the stored definition is used.
    let pipeline = match run.workspace.file.is_file().then(|| PipelineFile::read(&run.workspace.file)) {
        Some(Ok(file)) => file.pipeline,
        Some(Err(error)) => with_old_faults().ok_or(error)?,
        None => stored,
    };
    if pipeline.worktree != run.workspace.worktree.is_some() {
        let message = "`worktree` has changed since the run began, and a run cannot move.";
        return Err(Error::new(codes::INVALID_PIPELINE, message, "Change it back, or start a new run."));
    }
    let inputs = (pipeline.resolve_inputs_over(&earlier, &request.inputs))
        .map_err(|fault| Error::invalid("inputs", fault.message, fault.suggestion))?;
    let position =
        |name: &String| pipeline.position(name).ok_or_else(|| stage_not_found("from", name, pipeline.stage_names()));
    let from = request.from.as_ref().map(position).transpose()?;
    Ok(Continuation { inputs, from, pipeline })
}
