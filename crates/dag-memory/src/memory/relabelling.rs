//! Changes what a memory is filed under.

use mcp_core::{Caller, Result, arguments};

use super::adding::document;
use super::{AddMemory, MemoryBank, not_found, store};
use crate::roles::WRITE;

impl MemoryBank {
    /// Gives memory `id` the category and tags of `labels`. Its text stays, so it is still the same memory.
    pub(crate) async fn relabel(&self, caller: &Caller, id: i64, labels: AddMemory) -> Result<()> {
        caller.require(WRITE)?;
        let labels = self.draft(caller, arguments::validated(labels)?)?;
        let scope = self.scope_of(caller);
        let mut transaction = self.store.write(&scope).await?;
        let found = store::by_ids(&mut transaction, self.runs, labels.project, &[id]).await?.pop();
        let memory = found.ok_or_else(|| not_found(id, "id"))?;
        store::relabel(&mut transaction, id, labels.category, &labels.tags).await?;
        let origin = (&memory.pipeline, &memory.source_stage, &memory.run_id);
        self.index.put(&mut transaction, &scope, &[document(id, &memory.content, &labels.tags, origin)]).await?;
        transaction.notify(&scope);
        transaction.commit().await
    }

    /// Whether prompts may be given this memory, by the same rule that picks memories for them.
    pub(crate) async fn reaches_prompts(&self, caller: &Caller, id: i64) -> Result<bool> {
        caller.require(crate::roles::READ)?;
        let filter =
            store::MemoryFilter { project: self.project_of(caller), without_rejected: true, ..Default::default() };
        Ok(!store::passing(&mut self.store.read().await?, self.runs, &filter, vec![id]).await?.is_empty())
    }
}
