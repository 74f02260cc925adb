//! Recalls what a stage or a run has learned, and picks the memories for a stage's prompt.

use chrono::{DateTime, Utc};
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::search::{MAX_QUERY_CHARS, Query};
use mcp_core::{Caller, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::PageRequest;
use super::store::{self, MemoryFilter};
use super::{MAX_NAME_CHARS, Memory, MemoryBank, RunOutcome};
use crate::roles::READ;
use crate::status::StageStatus;
use crate::text::excerpt;

const RECENT_RUNS: usize = 5;

/// Whose memories to recall.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecallStage {
    /// The stage's name. Default: the one that is running, else `agent`.
    #[schemars(length(max = MAX_NAME_CHARS))]
    pub stage: Option<String>,
    /// Only that stage of this pipeline. Default: of any pipeline.
    #[schemars(length(max = MAX_NAME_CHARS))]
    pub pipeline: Option<String>,
    /// The most memories to return.
    #[serde(default)]
    pub limit: Limit<10>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Cursor>,
}

/// What a stage has learned, and how it has fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Recalled {
    /// The stage that was recalled.
    pub stage: String,
    /// What it added or confirmed, newest first.
    pub memories: Vec<Memory>,
    /// The last five runs in which it ran, newest first.
    pub recent_runs: Vec<RecentRun>,
    /// Whether more memories follow.
    #[serde(flatten)]
    pub paging: Paging,
}

/// How a stage fared in one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecentRun {
    /// The run's id.
    pub run_id: String,
    /// Its pipeline.
    pub pipeline: String,
    /// When it began.
    pub started_at: DateTime<Utc>,
    /// The stage's status in it.
    pub status: StageStatus,
    /// The status of the whole run, or `rejected` if a person turned its work down.
    pub outcome: RunOutcome,
    /// The start of the stage's error, if it failed.
    pub error: Option<String>,
    /// Otherwise, why the run failed or was rejected, if it did or was.
    pub run_error: Option<String>,
    /// If the stage succeeded only after a retry, another round or a resume, the start of its last error before that.
    pub mended_error: Option<String>,
}

impl MemoryBank {
    /// What a stage has added or confirmed, and its last outcomes.
    pub async fn recall_stage(&self, caller: &Caller, request: RecallStage) -> Result<Recalled> {
        caller.require(READ)?;
        let request = arguments::validated(request)?;
        let stage = self.origin_of(caller).resolve(None, request.stage.as_deref()).stage;
        let filter = MemoryFilter::of_stage(self.project_of(caller), request.pipeline.as_deref(), Some(&stage));
        let hint = format!("The stage {stage:?} has no memories yet. Call memory_search for those of other stages.");
        let listing = Listing::new("memory_recall_stage", &filter).if_empty(hint);
        let wanted = PageRequest { listing, cursor: request.cursor, limit: request.limit.get(), content_offset: 0 };
        let (memories, paging) = self.newest_first(&filter, wanted).await?;
        let (mut connection, pipeline) = (self.store.read().await?, filter.pipeline.as_deref());
        let recent_runs =
            self.runs.recent_runs(&mut connection, filter.project, pipeline, stage.trim(), RECENT_RUNS).await?;
        Ok(Recalled { stage, memories, recent_runs, paging })
    }

    /// Up to `limit` memories for a stage's prompt. They are taken in turn from several lists: the most relevant to
    /// each of `subjects` (say, an error and the task), and the stage's own newest. See
    /// `MemoryFilter::without_rejected` for what is left out.
    pub(crate) async fn for_prompt(
        &self,
        caller: &Caller,
        subjects: &[&str],
        pipeline: &str,
        stage: &str,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        caller.require(READ)?;
        let project = self.project_of(caller);
        let trusted = |pipeline, stage| MemoryFilter {
            without_rejected: true,
            ..MemoryFilter::of_stage(project, pipeline, stage)
        };
        let mut lists: Vec<Vec<i64>> = Vec::new();
        for subject in subjects {
            let text = excerpt::both_ends(subject, MAX_QUERY_CHARS - "……\n".len());
            let query = Query::new(self.scope_of(caller), text).best(limit);
            let hits = self.ranking(caller, &query, &trusted(None, None)).await?.hits;
            lists.push(hits.iter().map(|hit| hit.id).collect());
        }
        let mut connection = self.store.read().await?;
        let own =
            store::newest(&mut connection, self.runs, &trusted(Some(pipeline), Some(stage)), i64::MAX, limit).await?;
        lists.push(own.iter().map(|memory| memory.id).collect());
        let turns = 0..lists.iter().map(Vec::len).max().unwrap_or_default();
        let mut ids = Vec::new();
        for &id in turns.flat_map(|turn| lists.iter().filter_map(move |list| list.get(turn))) {
            if ids.len() < limit && !ids.contains(&id) {
                ids.push(id);
            }
        }
        store::by_ids(&mut connection, self.runs, project, &ids).await
    }

    /// The memories that a run added, oldest first.
    pub(crate) async fn added_by_run(&self, caller: &Caller, run_id: &str) -> Result<Vec<Memory>> {
        caller.require(READ)?;
        store::of_run(&mut self.store.read().await?, self.runs, self.project_of(caller), run_id).await
    }
}

#[cfg(test)]
mod tests {
    use mcp_core::testing::TestStore;

    use super::*;
    use crate::memory::{AddMemory, Origin};
    use crate::{Config, Embeddings};

    mcp_core::on_both_back_ends!(a_prompt_gets_what_is_relevant_and_what_its_stage_learned);

    async fn a_prompt_gets_what_is_relevant_and_what_its_stage_learned(store: TestStore) {
        let mut config = Config::new(store.location().clone());
        config.search.embeddings = Embeddings::Off;
        let (bank, owner) = (MemoryBank::open(config).await.unwrap(), Caller::owner());
        let in_stage = bank.with_origin(Origin::new("fix", "test", "run-1"));
        for (bank, text) in
            [(&bank, "The parser rejects tabs"), (&bank, "Lunch is at noon"), (&in_stage, "Start Docker first")]
        {
            bank.add(&owner, AddMemory::new(text)).await.unwrap();
        }
        let given = bank.for_prompt(&owner, &["Mend the parser"], "fix", "test", 5).await.unwrap();
        assert_eq!(Vec::from_iter(given.iter().map(|memory| memory.id)), [1, 3]);
        assert_eq!(bank.added_by_run(&owner, "run-1").await.unwrap()[0].source_stage, "test");
    }
}
