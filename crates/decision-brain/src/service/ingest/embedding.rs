//! Makes what was stored searchable by meaning, for a process that will not run long enough to do so by the way.

use mcp_core::{Caller, Result};

use crate::service::{Brain, INGEST};

impl Brain {
    /// Embeds the texts that wait for it, first fetching the search models if need be. It returns at once if
    /// `embeddings` is off or the models cannot be had. Cancelling it loses nothing.
    pub async fn embed(&self, caller: &Caller) -> Result<()> {
        caller.require(INGEST)?;
        let report = |done: u64, total: u64| caller.progress(done as f64, Some(total as f64), "Indexing by meaning");
        let work = async {
            if self.index.coverage(None).await?.is_some_and(|coverage| coverage.embedded < coverage.total) {
                caller.progress(0.0, None, "Getting the search models ready");
                self.index.embed_waiting(&report).await?;
            }
            self.reranker.fetch().await;
            Ok(())
        };
        caller.unless_cancelled(work).await?
    }
}
