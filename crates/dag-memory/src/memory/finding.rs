//! Finds memories: by relevance, by age or by id.

use mcp_core::page::{self, Cursor, Limit, Listing, Paging};
use mcp_core::search::{MAX_QUERY_CHARS, Mode, Query, RankedIds, Ranking};
use mcp_core::{Caller, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::origin::name_in;
use super::store::{self, MemoryFilter};
use super::{Category, MAX_NAME_CHARS, MAX_TAG_CHARS, MAX_TAGS, Memory, MemoryBank};
use crate::roles::READ;

/// Which memories to find.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchMemories {
    /// Plain words, a question or an error message; there is no syntax. Leave it out to list the newest first.
    #[schemars(length(max = MAX_QUERY_CHARS))]
    pub query: Option<String>,
    /// Only memories of this kind.
    pub category: Option<Category>,
    /// Only those that this pipeline added or confirmed.
    #[schemars(length(max = MAX_NAME_CHARS))]
    pub pipeline: Option<String>,
    /// Only those that a stage of this name added or confirmed.
    #[schemars(length(max = MAX_NAME_CHARS))]
    pub stage: Option<String>,
    /// Only those that have all of these tags, in any letter case.
    #[serde(default)]
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    pub tags: Vec<String>,
    /// Also those that a newer memory has replaced.
    #[serde(default)]
    pub include_superseded: bool,
    /// Only the memory with this id, superseded or not.
    pub id: Option<i64>,
    /// How many characters to skip at the start of each `content`, to read on in one that was cut.
    #[schemars(range(max = 1_000_000))]
    pub content_offset: Option<u32>,
    /// The most memories to return.
    #[serde(default)]
    pub limit: Limit<10>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Cursor>,
}

/// A page of memories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryPage {
    /// The best first or, without a query, the newest.
    pub memories: Vec<Memory>,
    /// Whether meaning counted (hybrid), or words alone (keyword).
    pub mode: Mode,
    /// Whether more follow.
    #[serde(flatten)]
    pub paging: Paging,
}

impl SearchMemories {
    /// The ten best memories for `query`.
    pub fn for_text(query: impl Into<String>) -> Self {
        Self { query: Some(query.into()), ..Self::default() }
    }
}

impl MemoryBank {
    /// The memories that best fit a query or, without one, the newest.
    pub async fn search(&self, caller: &Caller, request: SearchMemories) -> Result<MemoryPage> {
        caller.require(READ)?;
        let request = arguments::validated(request)?;
        let filter = MemoryFilter {
            category: request.category,
            tags: request.tags.iter().filter_map(|tag| name_in(Some(&tag.to_lowercase()))).collect(),
            id: request.id,
            include_superseded: request.include_superseded || request.id.is_some(),
            ..MemoryFilter::of_stage(self.project_of(caller), request.pipeline.as_deref(), request.stage.as_deref())
        };
        let query = name_in(request.query.as_deref());
        let wanted = PageRequest {
            listing: Listing::new("memory_search", &(&query, &filter)).if_empty(hint(query.is_some(), &filter)),
            cursor: request.cursor,
            limit: request.limit.get(),
            content_offset: request.content_offset.unwrap_or(0) as usize,
        };
        match query {
            Some(query) => self.best_first(caller, &query, &filter, wanted).await,
            None => {
                let (memories, paging) = self.newest_first(&filter, wanted).await?;
                Ok(MemoryPage { memories, mode: Mode::Keyword, paging })
            }
        }
    }

    /// Those of these memories that still exist, in the order given.
    pub async fn get(&self, caller: &Caller, ids: &[i64]) -> Result<Vec<Memory>> {
        caller.require(READ)?;
        store::by_ids(&mut self.store.read().await?, self.runs, self.project_of(caller), ids).await
    }

    /// The memories that `id` superseded, oldest first.
    #[cfg(feature = "web")]
    pub(crate) async fn replaced_by(&self, caller: &Caller, id: i64) -> Result<Vec<Memory>> {
        caller.require(READ)?;
        let mut connection = self.store.read().await?;
        let ids = store::superseded_by(&mut connection, id).await?;
        store::by_ids(&mut connection, self.runs, self.project_of(caller), &ids).await
    }

    pub(super) async fn ranking(&self, caller: &Caller, query: &Query, filter: &MemoryFilter<'_>) -> Result<Ranking> {
        let passing = |ids| async move { store::passing(&mut self.store.read().await?, self.runs, filter, ids).await };
        caller.unless_cancelled(self.index.search_where(query, passing)).await?
    }

    async fn best_first(
        &self,
        caller: &Caller,
        query: &str,
        filter: &MemoryFilter<'_>,
        wanted: PageRequest,
    ) -> Result<MemoryPage> {
        let ranked: RankedIds = match wanted.listing.position(wanted.cursor.as_ref())? {
            Some(rest) => rest,
            None => self.ranking(caller, &Query::new(self.scope_of(caller), query), filter).await?.into(),
        };
        // Memories may have been forgotten since they were ranked, so it can take more than one look to fill the page.
        let mut memories = Vec::new();
        for ids in ranked.ids().chunks(wanted.limit + 1) {
            memories.extend(store::by_ids(&mut self.store.read().await?, self.runs, filter.project, ids).await?);
            if memories.len() > wanted.limit {
                break;
            }
        }
        let rest = |last: &Memory| ranked.after(ranked.ids().iter().position(|id| *id == last.id)? + 1);
        let (memories, paging) = wanted.page(memories, ranked.total() as u64, rest);
        Ok(MemoryPage { memories, mode: ranked.mode(), paging })
    }

    pub(super) async fn newest_first(
        &self,
        filter: &MemoryFilter<'_>,
        wanted: PageRequest,
    ) -> Result<(Vec<Memory>, Paging)> {
        let before = wanted.listing.position(wanted.cursor.as_ref())?.unwrap_or(i64::MAX);
        let mut connection = self.store.snapshot().await?;
        let total = store::count(&mut connection, self.runs, filter).await?;
        let memories = store::newest(&mut connection, self.runs, filter, before, wanted.limit + 1).await?;
        Ok(wanted.page(memories, total, |last| last.id))
    }
}

/// Which part of a list the caller wants.
pub(super) struct PageRequest {
    pub(super) listing: Listing,
    pub(super) cursor: Option<Cursor>,
    pub(super) limit: usize,
    pub(super) content_offset: usize,
}

impl PageRequest {
    fn page<P: Serialize>(
        &self,
        mut memories: Vec<Memory>,
        total: u64,
        after: impl FnOnce(&Memory) -> P,
    ) -> (Vec<Memory>, Paging) {
        for memory in &mut memories {
            if self.content_offset > 0 {
                memory.content = memory.content.chars().skip(self.content_offset).collect();
            }
            memory.truncated = page::cut(&mut memory.content, page::MAX_TEXT_CHARS);
            memory.read_more = memory.truncated.then(|| {
                let offset = self.content_offset + memory.content.chars().count();
                format!("Call memory_search with id {} and content_offset {offset}.", memory.id)
            });
        }
        self.listing.page(memories, self.limit, total, after)
    }
}

fn hint(has_query: bool, filter: &MemoryFilter<'_>) -> &'static str {
    match (has_query, filter.is_narrow()) {
        (_, true) => "No memory passes these filters. Try without them; memory_stats shows what there is.",
        (true, false) => "No memory is about that. Try fewer or other words, or leave out `query` to list the newest.",
        (false, false) => "This project has no memories yet. Store one with memory_add.",
    }
}
