//! What the bank needs to be told about the runs that its memories came from. It has no knowledge of its own of how
//! runs are stored.

use futures_util::future::BoxFuture;
use mcp_core::Result;
use mcp_core::store::{Connection, Transaction};

use super::RecentRun;

/// Given to the bank when it is opened.
pub(crate) trait RunHistory: std::fmt::Debug + Send + Sync {
    /// A `SELECT` that the bank joins to its own queries, so that a page of memories takes one round trip. It has a
    /// row for each run, with these columns:
    ///
    /// - `id`;
    /// - `project`, which is empty once the run has been pruned;
    /// - `outcome`, the name of a [`RunOutcome`](super::RunOutcome);
    /// - `rejected`, which is 1 if a person turned the run's work down;
    /// - `commit_sha`, which may be null.
    fn outcomes_query(&self) -> &'static str;

    /// The last runs in which `stage` started, newest first. Without `pipeline`, those of any pipeline.
    fn recent_runs<'a>(
        &self,
        connection: &'a mut Connection,
        project: &'a str,
        pipeline: Option<&'a str>,
        stage: &'a str,
        limit: usize,
    ) -> BoxFuture<'a, Result<Vec<RecentRun>>>;

    /// Removes every copy of a memory's text that the project's runs have stored.
    fn erase_copies<'a>(
        &self,
        transaction: &'a mut Transaction,
        project: &'a str,
        memory: i64,
    ) -> BoxFuture<'a, Result<()>>;
}
