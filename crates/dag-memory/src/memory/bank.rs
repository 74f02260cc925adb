//! The memory bank's service, and its counts.

use std::collections::BTreeMap;

use mcp_core::search::Index;
use mcp_core::store::Store;
use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Origin, RunHistory, store};
use crate::project::Project;
use crate::redaction::Secrets;
use crate::roles::READ;

/// A project's memories. A clone is another handle to the same bank.
///
/// ```
/// use dag_memory::memory::{AddMemory, MemoryBank, SearchMemories};
/// use dag_memory::{Caller, Config, Embeddings};
///
/// # #[tokio::main] async fn main() -> dag_memory::Result<()> {
/// # let folder = tempfile::tempdir().unwrap();
/// let mut config = Config::new(folder.path().join("memory.db"));
/// config.search.embeddings = Embeddings::Off;
/// let bank = MemoryBank::open(config).await?;
/// bank.add(&Caller::owner(), AddMemory::new("The tests need Docker running.")).await?;
/// let page = bank.search(&Caller::owner(), SearchMemories::for_text("docker")).await?;
/// assert_eq!(page.memories.len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct MemoryBank {
    pub(super) store: Store,
    pub(super) index: Index,
    project: Project,
    origin: Origin,
    pub(super) runs: &'static dyn RunHistory,
    pub(super) secrets: Secrets,
}

/// How many memories a project has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MemoryStats {
    /// The project's id.
    pub project: String,
    /// All of its memories.
    pub total: u64,
    /// Those that search finds.
    pub active: u64,
    /// Those that another has replaced.
    pub superseded: u64,
    /// `total`, by category.
    pub by_category: BTreeMap<String, u64>,
    /// `total`, by the pipeline that added them.
    pub by_pipeline: BTreeMap<String, u64>,
}

impl MemoryBank {
    pub(crate) fn new(
        store: Store,
        index: Index,
        project: Project,
        origin: Origin,
        runs: &'static dyn RunHistory,
    ) -> Self {
        Self { store, index, project, origin, runs, secrets: Secrets::of_process() }
    }

    /// Closes the store's connections, which leaves a SQLite store as one file.
    pub async fn close(&self) {
        self.store.close().await;
    }

    /// The same bank, for work on behalf of another stage.
    #[must_use]
    pub fn with_origin(&self, origin: Origin) -> Self {
        Self { origin, ..self.clone() }
    }

    /// The project of every caller who is not confined to another.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Counts the project's memories.
    pub async fn stats(&self, caller: &Caller) -> Result<MemoryStats> {
        caller.require(READ)?;
        let mut stats = MemoryStats { project: self.project_of(caller).to_owned(), ..MemoryStats::default() };
        for group in store::groups(&mut self.store.read().await?, &stats.project).await? {
            stats.total += group.total;
            stats.superseded += group.superseded;
            *stats.by_category.entry(group.category).or_default() += group.total;
            *stats.by_pipeline.entry(group.pipeline).or_default() += group.total;
        }
        Ok(MemoryStats { active: stats.total - stats.superseded, ..stats })
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn index(&self) -> &Index {
        &self.index
    }

    pub(super) fn project_of<'a>(&'a self, caller: &'a Caller) -> &'a str {
        caller.project().unwrap_or(self.project.id())
    }

    /// One name for three things: the project's collection in the index, the lock that its writes take, and the topic
    /// on which they are announced.
    pub(super) fn scope_of(&self, caller: &Caller) -> String {
        format!("memories/{}", self.project_of(caller))
    }

    /// A caller over the network is not the stage that this process's environment names, so it gets no origin.
    pub(super) fn origin_of(&self, caller: &Caller) -> Origin {
        if caller.is_remote() { Origin::default() } else { self.origin.clone() }
    }
}
