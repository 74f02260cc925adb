//! Starts a run.

use mcp_core::store::Connection;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, arguments, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::codes;
use crate::pipeline::Pipeline;
use crate::run::engine::ownership::OwnedRun;
use crate::run::store::{self, RunFilter, RunRow, progress};
use crate::run::{PipelineFile, Receipt, Runner};
use crate::scheduler::RunState;
use crate::status::RunStatus;
use crate::workspace::git::Git;
use crate::workspace::worktree::Worktree;
use crate::workspace::{WorkFolder, Workspace};

/// Which pipeline to run, and with what.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StartRun {
    /// The name of one of the project's pipelines, as `pipeline_list` gives it. Never a path.
    #[schemars(length(min = 1, max = 255))]
    pub pipeline: String,
    /// Values for the pipeline's inputs, by name.
    #[serde(default)]
    pub inputs: Map<String, Value>,
    /// Any text that marks this call, so that repeating it starts no second run.
    pub idempotency_key: Option<IdempotencyKey>,
}

impl StartRun {
    /// Runs `pipeline` with its default inputs.
    pub fn new(pipeline: impl Into<String>) -> Self {
        Self { pipeline: pipeline.into(), inputs: Map::new(), idempotency_key: None }
    }
}

impl Runner {
    /// Starts one of the project's pipelines, in the folder that holds `.dag-memory`.
    pub async fn start(&self, caller: &Caller, request: StartRun) -> Result<Receipt> {
        self.require_running(caller)?;
        let request = arguments::validated(request)?;
        let once = Once::new(caller, "pipeline_run", &request);
        if let Some(first) = once.replay(&mut self.store().read().await?).await? {
            return Ok(first);
        }
        self.begin(caller, &self.pipeline(caller, &request.pipeline)?, &request.inputs, once).await
    }

    /// Starts the pipeline in any file.
    pub async fn start_file(
        &self,
        caller: &Caller,
        file: &PipelineFile,
        inputs: &Map<String, Value>,
    ) -> Result<Receipt> {
        self.require_running(caller)?;
        self.begin(caller, file, inputs, Once::new(caller, "pipeline_run", &())).await
    }

    async fn begin(
        &self,
        caller: &Caller,
        file: &PipelineFile,
        given: &Map<String, Value>,
        once: Once,
    ) -> Result<Receipt> {
        let pipeline = file.pipeline.clone();
        let inputs = resolve_inputs(&pipeline, given)?;
        let mut run = self.new_run(caller, file).await?;
        // A run that has died must neither hold this one up nor be told to its agents as still running.
        self.mark_interrupted_runs(&run.project).await?;
        let mut transaction = self.store().write(&format!("pipeline/{}/{}", run.project, run.pipeline)).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        if pipeline.skip_if_going
            && let Some(going) = still_going(&mut transaction, &run).await?
        {
            let message =
                format!("Skipped: run {} of {} is still {}.", going.id, going.pipeline, going.status.as_str());
            return once.commit(transaction, Receipt { skipped: true, ..Receipt::new(&going, message) }).await;
        }
        let liveness = self.take_ownership(&mut run)?;
        let state = RunState::new(pipeline.fingerprints(&inputs));
        let secrets = self.secrets_for(&pipeline, &inputs, &state, Vec::new());
        run.workspace.record_secrets(&inputs, &secrets);
        store::put(&mut transaction, &run).await?;
        store::put_definition(&mut transaction, &run.id, &pipeline.source, &inputs).await?;
        progress::replace(&mut transaction, &run.id, &pipeline, &state, &secrets).await?;
        let receipt = once
            .commit(transaction, Receipt::new(&run, "The run has started. Follow it with run_get and wait_secs."))
            .await?;
        let owned = OwnedRun { run, pipeline, inputs, state, secrets, logs: Default::default(), liveness };
        self.dispatch(caller, owned, receipt).await
    }

    async fn new_run(&self, caller: &Caller, file: &PipelineFile) -> Result<RunRow> {
        // Random rather than ordered by time, so that a few characters are enough to name a run.
        let id = Uuid::new_v4().simple().to_string()[..12].to_owned();
        let origin = file.project_folder.as_ref().unwrap_or(&self.config.folder);
        let chosen = self.config.working_files.as_ref().map(|folder| self.config.folder.join(folder));
        let work_folder = WorkFolder::new(chosen, self.store().location())?;
        let mut workspace = Workspace::here(work_folder, origin, &file.path, self.executor().name())?;
        let mut warnings = Vec::new();
        if file.pipeline.worktree {
            let planned = Worktree::plan(origin, workspace.work_folder.worktree(&id), &file.pipeline.name, &id).await;
            workspace.worktree = Some(planned.map_err(|why| {
                let message = format!(
                    "The pipeline says `worktree: true`, but {} is not in a git repository with a commit. {why}",
                    origin.display()
                );
                Error::new(
                    codes::WORKTREE_UNAVAILABLE,
                    message,
                    "Run it in a repository after a first commit, or remove `worktree`.",
                )
            })?);
            if !Git::at(origin).succeeds(["diff", "--quiet", "HEAD", "--"]).await {
                warnings
                    .push("Your checkout had changes that were not committed. The run's worktree lacks them.".into());
            }
        }
        Ok(RunRow {
            id,
            project: self.project(caller).to_owned(),
            pipeline: file.pipeline.name.clone(),
            status: RunStatus::Running,
            started_by: caller.name().to_owned(),
            created_at: now(),
            finished_at: None,
            error: None,
            warnings,
            budget_usd: file.pipeline.budget_usd,
            cost_usd: 0.0,
            cost_unknown: false,
            steps_started: 0,
            rejected: false,
            commit: None,
            workspace,
            owner: None,
            owner_starting: false,
            heartbeat_at: now(),
            signals: 0,
            cancelled_by: None,
        })
    }
}

pub(crate) fn resolve_inputs(pipeline: &Pipeline, given: &Map<String, Value>) -> Result<Map<String, Value>> {
    pipeline.resolve_inputs(given).map_err(|fault| Error::invalid("inputs", fault.message, fault.suggestion))
}

/// Another run of the same pipeline that has not ended. One that waits for an approval counts, or a nightly pipeline
/// would pile up questions.
async fn still_going(connection: &mut Connection, new: &RunRow) -> Result<Option<RunRow>> {
    for status in [RunStatus::Running, RunStatus::Waiting] {
        let filter = RunFilter { project: &new.project, pipeline: Some(&new.pipeline), status: Some(status) };
        if let Some(going) = store::list(connection, &filter, None, 1).await?.pop() {
            return Ok(Some(going));
        }
    }
    Ok(None)
}
