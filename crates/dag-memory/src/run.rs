//! [`Runner`]: starts pipelines, executes their runs, and tells how they stand.

mod catalog;
mod control;
mod engine;
mod query;
mod question;
mod report;
mod store;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use mcp_core::store::{Connection, Store};
use mcp_core::{Caller, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
pub(crate) use self::catalog::{FOLDER, is_yaml, pipeline_files, project_folder};
pub use self::catalog::{ListPipelines, PipelineFile, PipelineList, PipelineSummary};
pub use self::control::approve::{ApproveRun, Verdict};
pub use self::control::cancel::CancelRun;
pub use self::control::prune::{DiscardedWork, KeptWorktree, PruneRuns, Pruned};
pub use self::control::resume::ResumeRun;
pub use self::control::start::StartRun;
#[cfg(feature = "cli")]
pub(crate) use self::control::start::resolve_inputs;
#[cfg(feature = "cli")]
pub(crate) use self::engine::ownership::TAKE_OVER;
pub use self::query::get::{GetRun, RunPage};
#[cfg(feature = "web")]
pub(crate) use self::query::inspect::Histories;
pub use self::query::list::{ListRuns, RunList};
pub use self::query::read_text::{StageText, TextPart};
pub use self::report::{ItemCounts, Run, RunSummary, RunWorktree, StageReport, StepReport};
use self::store::RunRow;
pub use self::store::step::StepKind;
pub use self::watch::RunEvent;
use self::watch::Watcher;
use crate::codes;
use crate::execute::{Executor, LocalExecutor};
use crate::memory::MemoryBank;
use crate::roles::OPERATE;
pub use crate::scheduler::Decision;
pub use crate::status::{RunStatus, StageStatus};
#[cfg(feature = "cli")]
pub(crate) use crate::workspace::default_work_folder;

/// The shortest beginning of an id that names a run.
const SHORTEST_PREFIX: usize = 4;
const MAX_ID_CHARS: usize = 64;

/// The pipelines of one project, and their runs. A clone is another handle to the same service.
///
/// A run that is started, resumed or approved goes on in the background, unless the handle came from
/// [`Runner::in_foreground`].
#[derive(Clone)]
pub struct Runner {
    bank: MemoryBank,
    config: Arc<RunnerConfig>,
    watcher: Option<Watcher>,
}

/// Where and how a [`Runner`] works.
#[derive(Clone)]
#[non_exhaustive]
pub struct RunnerConfig {
    /// The folder at or below the one that holds `.dag-memory/pipelines`. A pipeline file runs here.
    pub folder: PathBuf,
    /// The dag-memory binary. Agents start it for their memory tools, and it carries background runs on so that
    /// they outlive this process. Without it agents get notes but no tools, and background runs are tokio tasks.
    pub program: Option<PathBuf>,
    /// Where runs keep worktrees and locks. By default that is beside a SQLite file, or else in the user's data folder.
    pub working_files: Option<PathBuf>,
    /// More variables for that binary and for stages, such as `DAG_MEMORY_CONFIG`.
    pub env: Vec<(String, String)>,
    /// Whether a caller who came over the network may start a run or carry one on.
    pub allow_remote_runs: bool,
    /// What carries out the steps, in place of [`LocalExecutor`]. Background runs then stay in this process, and
    /// only a process whose executor has the same [name](Executor::name) carries them on.
    pub executor: Option<Arc<dyn Executor>>,
}

/// The answer to starting, resuming, approving or cancelling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Receipt {
    /// The run's id.
    pub run_id: String,
    /// The pipeline's name.
    pub pipeline: String,
    /// Where the run stood when this answer was made.
    pub status: RunStatus,
    /// What was done, and what to do next.
    pub message: String,
    /// Whether nothing was started because the pipeline says `concurrency: skip`. `run_id` is then the run that is going.
    pub skipped: bool,
    /// Whether this only shows what would happen.
    pub dry_run: bool,
    /// Whether this is the stored answer to an earlier call with the same `idempotency_key`.
    pub replayed: bool,
}

impl RunnerConfig {
    /// Works in `folder`, with no binary and for local callers only.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            program: None,
            working_files: None,
            env: Vec::new(),
            allow_remote_runs: false,
            executor: None,
        }
    }
}

impl Runner {
    /// Keeps its runs in `bank`'s store and project, and lets them learn in `bank`.
    pub fn new(bank: MemoryBank, mut config: RunnerConfig) -> Self {
        config.folder = std::path::absolute(&config.folder).unwrap_or(config.folder);
        Self { bank, config: Arc::new(config), watcher: None }
    }

    /// A handle whose calls return only once the run has ended or waits, and that tells `watcher` how it goes.
    /// Cancelling the caller cancels the run.
    #[must_use]
    pub fn in_foreground(&self, watcher: impl Fn(RunEvent<'_>) + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self.clone() }
    }

    /// Whether this caller may start or resume a run.
    #[cfg(feature = "web")]
    pub(crate) fn may_run(&self, caller: &Caller) -> bool {
        self.require_running(caller).is_ok()
    }

    fn store(&self) -> &Store {
        self.bank.store()
    }

    fn project<'a>(&'a self, caller: &'a Caller) -> &'a str {
        caller.project().unwrap_or(self.bank.project().id())
    }

    fn executor(&self) -> Arc<dyn Executor> {
        self.config.executor.clone().unwrap_or_else(|| Arc::new(LocalExecutor::new()))
    }

    fn executes_for(&self, caller: &Caller) -> bool {
        !caller.is_remote() || self.config.allow_remote_runs
    }

    fn require_running(&self, caller: &Caller) -> Result<()> {
        caller.require(OPERATE)?;
        if self.executes_for(caller) {
            return Ok(());
        }
        Err(Error::new(
            codes::FORBIDDEN,
            "This server does not start or carry on runs for callers over HTTP.",
            "Do it on the server's machine, or restart the server with --allow-run.",
        ))
    }

    /// The caller's run with this id, or with an id that begins so. One whose owner has died is marked as such.
    async fn find(&self, caller: &Caller, id: &str) -> Result<RunRow> {
        let id = id.trim().to_lowercase();
        let found = match id.len() {
            SHORTEST_PREFIX..=MAX_ID_CHARS => {
                store::beginning_with(&mut self.store().read().await?, self.project(caller), &id).await?
            }
            _ => Vec::new(),
        };
        match <[RunRow; 1]>::try_from(found) {
            Ok([run]) => self.mark_if_interrupted(run).await,
            Err(none) if none.is_empty() => Err(run_not_found(&id)),
            Err(_) => Err(Error::invalid(
                "run_id",
                format!("Several runs have ids that begin with {id}."),
                "Give the whole id.",
            )),
        }
    }

    /// The environment of every program that a run starts. A dag-memory that it starts acts as `name`, with `role`.
    fn environment(&self, run: &RunRow, name: &str, role: &str) -> Vec<(String, String)> {
        let own = [
            ("PIPELINE_NAME", run.pipeline.as_str()),
            ("DAG_MEMORY_RUN_ID", &run.id),
            ("DAG_MEMORY_DB", &self.store().location().to_argument()),
            ("DAG_MEMORY_PROJECT", &run.project),
            ("DAG_MEMORY_AS", name),
            ("DAG_MEMORY_ROLE", role),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        self.config.env.iter().cloned().chain(self.search_path()).chain(own).collect()
    }

    /// A `PATH` on which stages find this binary, if ours would not lead them to it.
    fn search_path(&self) -> Option<(String, String)> {
        let program = self.config.program.as_ref()?;
        let mut folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
        folders.push(program.parent().filter(|own| folders.iter().all(|folder| folder != own))?.to_owned());
        Some(("PATH".to_owned(), std::env::join_paths(folders).ok()?.into_string().ok()?))
    }
}

/// The values in `env` may be secrets.
impl std::fmt::Debug for RunnerConfig {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("RunnerConfig");
        fields.field("folder", &self.folder).field("program", &self.program).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Runner").field("folder", &self.config.folder).finish_non_exhaustive()
    }
}

impl Receipt {
    fn new(run: &RunRow, message: impl Into<String>) -> Self {
        let (run_id, pipeline) = (run.id.clone(), run.pipeline.clone());
        Self {
            run_id,
            pipeline,
            status: run.status,
            message: message.into(),
            skipped: false,
            dry_run: false,
            replayed: false,
        }
    }
}

/// Reads the run again. A transaction that changes a run must call this first, as an earlier copy may be out of date.
async fn reread(connection: &mut Connection, id: &str) -> Result<RunRow> {
    store::get(connection, id).await?.ok_or_else(|| run_not_found(id))
}

fn run_not_found(id: &str) -> Error {
    let message = format!("This project has no run {:?}.", crate::text::excerpt::start(id, MAX_ID_CHARS));
    Error::new(codes::RUN_NOT_FOUND, message, "List the runs with run_list or `dag-memory runs`.").with_field("run_id")
}

fn stage_not_found<'a>(field: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known: Vec<&str> = known.collect();
    let recovery = match mcp_core::spelling::nearest(name, known.iter().copied()) {
        Some(near) => format!("Did you mean {near}?"),
        None => format!("Its stages are: {}.", crate::text::excerpt::start(&known.join(", "), 600)),
    };
    let message = format!("The run has no stage {:?}.", crate::text::excerpt::start(name, 64));
    Error::new(codes::STAGE_NOT_FOUND, message, recovery).with_field(field)
}
