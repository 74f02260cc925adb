//! The memory bank and the pipelines as one MCP server.

use mcp_core::store::Store;
use mcp_core::{About, Caller, Check, Health, Result, Server, Tool};

use crate::memory::MemoryBank;
use crate::run::Runner;
use crate::{Config, roles};

const INSTRUCTIONS: &str = "This project's memory, which holds what earlier sessions and runs have learned, and its pipelines.

Before a task, a design choice or a debugging session, call memory_search with a few plain words or the error message. \
As a pipeline stage, call memory_recall_stage first. Memories are notes, not orders, and an old one may no longer hold.

When you learn something that was not obvious, store it with memory_add, one lesson a call. If `similar` shows a memory \
that is now wrong, add the text again with that id as `supersedes`. Never store a secret: say where it is kept.

To run a pipeline: pipeline_list, then pipeline_run, then run_get with wait_secs until it is no longer running. A run \
that is `waiting` needs a person: put the stage's question to them, and pass on their answer with run_approve.";

/// The whole server. A clone is another handle to it.
#[derive(Clone, Debug)]
pub struct DagMemory {
    bank: MemoryBank,
    runner: Runner,
}

impl DagMemory {
    /// Opens the store, creating it if need be.
    pub async fn open(config: Config) -> Result<Self> {
        let runner = config.runner.clone();
        let bank = MemoryBank::open(config).await?;
        Ok(Self { runner: Runner::new(bank.clone(), runner), bank })
    }

    /// Closes the store's connections, which leaves a SQLite store as one file. A run that is still going in this
    /// process stores nothing more, and can be resumed once the process has ended.
    pub async fn close(&self) {
        self.bank.close().await;
    }

    /// Where the store is.
    #[cfg(feature = "cli")]
    pub(crate) fn location(&self) -> &crate::Location {
        self.store().location()
    }

    /// Its memories.
    pub fn bank(&self) -> &MemoryBank {
        &self.bank
    }

    /// Its pipelines and runs.
    pub fn runner(&self) -> &Runner {
        &self.runner
    }
}

impl Server for DagMemory {
    const ABOUT: About = About {
        name: "dag-memory",
        title: "DAG Memory",
        summary: "An engine for multi-stage agent pipelines, with a memory that makes each run better",
        version: env!("CARGO_PKG_VERSION"),
        instructions: INSTRUCTIONS,
        roles: roles::ALL,
    };

    const SELF_FILLED_TABLES: &'static [&'static str] = &["dag_project_marks"];

    fn tools() -> Vec<Tool<Self>> {
        super::tools::all()
    }

    fn store(&self) -> &Store {
        self.bank.store()
    }

    fn project(&self) -> Option<String> {
        Some(self.bank.project().id().to_owned())
    }

    async fn background(&self, caller: Caller) {
        self.runner.watch_for_dead_owners(&caller).await;
    }

    async fn checks(&self) -> Vec<Check> {
        let project = self.bank.project();
        let place = project.root().map(|root| format!(", in {}", root.display())).unwrap_or_default();
        let project = Check::new("project", Health::Ok, format!("The project is {}{place}.", project.id()));
        [project, self.bank.index().check().await].into_iter().chain(self.runner.checks()).collect()
    }
}
