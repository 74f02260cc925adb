//! Opens the store with all of dag-memory's tables, and connects the memory bank to the history of runs.

use mcp_core::search::{self, Index};
use mcp_core::store::{Schema, Store};
use mcp_core::{Result, migrations};

use super::Config;
use crate::learning::StoredRuns;
use crate::memory::MemoryBank;

const SCHEMA: Schema = Schema {
    server: "dag-memory",
    prefix: "dag",
    parts: &[migrations!("dag", ["0001_memories", "0002_runs"]), search::MIGRATIONS],
};

impl MemoryBank {
    /// Opens the store, creating it if need be.
    pub async fn open(config: Config) -> Result<Self> {
        let store = Store::open(&config.db, SCHEMA).await?;
        let index = Index::open(&store, &config.search).await?;
        let project = config.project.resolved_in(&store).await?;
        Ok(Self::new(store, index, project, config.origin, &StoredRuns))
    }
}
