//! Erases a memory, and every copy of its text in the store.

use chrono::{DateTime, Utc};
use mcp_core::{Caller, IdempotencyKey, Once, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, MemoryBank, label, not_found, store};
use crate::roles::WRITE;

/// Which memory to erase.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ForgetMemory {
    /// The memory's id.
    pub id: i64,
    /// Show what would be erased, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Any unique text. A retry with the same key and arguments returns the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What was erased, or would be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    /// The memory's id, which is never used again.
    pub id: i64,
    /// What kind of thing it was.
    pub category: Category,
    /// Its first 2,000 characters. Null under an idempotency key, since that result is stored.
    pub content: Option<String>,
    /// When it was added.
    pub created_at: DateTime<Utc>,
    /// The ids of the memories that it had superseded, and that are now active again.
    pub restored: Vec<i64>,
    /// Whether nothing was changed.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl ForgetMemory {
    /// Erases the memory `id`.
    pub fn new(id: i64) -> Self {
        Self { id, dry_run: false, idempotency_key: None }
    }
}

impl MemoryBank {
    /// Erases a memory from the bank, the index, stored prompts and stored replies; on SQLite, from the file's bytes.
    pub async fn forget(&self, caller: &Caller, request: ForgetMemory) -> Result<Forgotten> {
        caller.require(WRITE)?;
        let request = arguments::validated(request)?;
        let once = Once::new(caller, "memory_forget", &request);
        let ForgetMemory { id, dry_run, idempotency_key } = request;
        let (project, scope) = (self.project_of(caller), self.scope_of(caller));
        let mut transaction = self.store.write(&scope).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            // The first call may have been cut off between its commit and its scrub.
            drop(transaction);
            return self.store.scrub().await.map(|()| first);
        }
        let memory = store::by_ids(&mut transaction, self.runs, project, &[id])
            .await?
            .pop()
            .ok_or_else(|| not_found(id, "id"))?;
        let mut restored = store::superseded_by(&mut transaction, id).await?;
        restored.retain(|_| memory.superseded_by.is_none());
        let content = (dry_run || idempotency_key.is_none()).then(|| memory.content.chars().take(2_000).collect());
        let (category, created_at) = (memory.category, memory.created_at);
        let forgotten = Forgotten { id, category, content, created_at, restored, dry_run, replayed: false };
        if dry_run {
            return Ok(forgotten);
        }
        store::delete(&mut transaction, &memory).await?;
        self.runs.erase_copies(&mut transaction, project, id).await?;
        Once::erase(&mut transaction, &label(id)).await?;
        self.index.remove(&mut transaction, &scope, &[id]).await?;
        transaction.notify(&scope);
        let forgotten = once.commit(transaction, forgotten).await?;
        self.store.scrub().await?;
        Ok(forgotten)
    }
}
