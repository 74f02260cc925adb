//! Lists and searches the sources, and reads their text.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, MAX_TEXT_CHARS, Paging, cut};
use mcp_core::search::{Mode, Query, RankedIds, Ranking};
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::paging::{MAX_SINGLE_ROW_CHARS, json_length, next_ids, page_of, ranked_page};
use crate::codes::SOURCE_NOT_FOUND;
use crate::domain::passage::Span;
use crate::domain::source::SourceType;
use crate::service::ingest::description::Description;
use crate::service::{Brain, PASSAGES, READ};
use crate::store::facts;
use crate::store::sources::{self, StoredSource};
use crate::text::wording::date;

const PREDICATES_SHOWN: usize = 20;
/// Reading moves on by this much, however long the metadata is.
const MIN_TEXT_CHARS: usize = 2000;

/// One version of an ingested item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// The source's id.
    pub source_id: Uuid,
    /// What kind of item it is.
    pub source_type: SourceType,
    /// The name under which it was ingested.
    pub source_ref: String,
    /// Counted from 1, among the versions of this source.
    pub version: u32,
    /// False once a later version has replaced it.
    pub is_current: bool,
    /// Its date.
    pub valid_at: DateTime<Utc>,
    /// Whether it has no date, so that `valid_at` is only when it was stored. `date_source` gives it one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    /// When it was stored.
    pub learned_at: DateTime<Utc>,
    /// Who stored it.
    pub ingested_by: String,
    /// The metadata that it came with.
    pub metadata: Map<String, Value>,
    /// The length of its text.
    pub characters: usize,
    /// How many facts it yielded.
    pub fact_count: u64,
    /// How many of them have each predicate, for the 20 most frequent.
    pub predicates: BTreeMap<String, u64>,
    /// The passage that best matches the `query`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passage: Option<Excerpt>,
}

/// A part of a source's text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    /// The source's own text at `span`.
    pub text: String,
    /// Where it stands in the source.
    pub span: Span,
}

/// Which sources to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QuerySources {
    /// Only sources of this kind.
    pub source_type: Option<SourceType>,
    /// Plain words to search the sources' text and names for. The best match then comes first.
    #[schemars(length(max = 2000))]
    pub query: Option<String>,
    /// The most sources to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of sources.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sources {
    /// The current version of each, the latest first or, with a `query`, the best match first.
    pub sources: Vec<Source>,
    /// How a `query` was searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

/// Which text to read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetSource {
    /// The source's id, as a fact, a citation or `query_sources` gives it.
    pub source_id: Uuid,
    /// The first character to read, counted from 0 as in a `span`.
    #[serde(default)]
    #[schemars(range(max = 100_000_000))]
    pub start: usize,
    /// One past the last character to read. Defaults to the end of the text.
    #[schemars(range(max = 100_000_000))]
    pub end: Option<usize>,
}

/// A source with some or all of its text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceText {
    /// What is known of the source.
    #[serde(flatten)]
    pub source: Source,
    /// The source's own text at `span`.
    pub text: String,
    /// The range that `text` covers.
    pub span: Span,
    /// Whether the range was cut short to fit.
    pub truncated: bool,
    /// If it was cut short, the `start` from which to read on.
    pub next_start: Option<usize>,
}

impl GetSource {
    /// Reads a source from its start.
    pub fn new(source_id: Uuid) -> Self {
        Self { source_id, start: 0, end: None }
    }
}

impl Brain {
    /// Lists the sources with what each yielded, or searches their text.
    pub async fn query_sources(&self, caller: &Caller, request: QuerySources) -> Result<Sources> {
        caller.require(READ)?;
        let QuerySources { source_type, query, limit, cursor } = validated(request)?;
        let listing = Listing::new("query_sources", &(source_type, &query))
            .if_empty("No source matches. Try other words, leave source_type out, or add items with ingest_items.");
        let limit = limit.get();
        let Some(text) = query else {
            let connection = &mut self.store.snapshot().await?;
            let (stored, total) =
                sources::list(connection, source_type, listing.position(cursor.as_ref())?, limit + 1).await?;
            let rows = described(connection, &stored).await?;
            let place = |last: usize| (stored[last].valid_at.timestamp_millis(), stored[last].number);
            let (sources, paging) = page_of(&listing, rows, limit, total, place);
            return Ok(Sources { sources, mode: None, paging });
        };
        let ranked: RankedIds = match listing.position(cursor.as_ref())? {
            Some(rest) => rest,
            None => self.best_passage_of_each(&text, source_type).await?.into(),
        };
        let rows = with_passages(&mut self.store.snapshot().await?, next_ids(&ranked, limit)).await?;
        let (sources, paging) = ranked_page(&listing, &ranked, limit, rows);
        Ok(Sources { sources, mode: Some(ranked.mode()), paging })
    }

    /// Reads a source's text, up to about 20,000 characters at a time.
    pub async fn get_source(&self, caller: &Caller, request: GetSource) -> Result<SourceText> {
        caller.require(READ)?;
        let GetSource { source_id, start, end } = validated(request)?;
        let connection = &mut self.store.snapshot().await?;
        let stored = self.source(connection, source_id).await?;
        let end = end.unwrap_or(usize::MAX).min(stored.characters);
        if start > end {
            let message = format!(
                "start is {start}, but the range ends at {end}. The text has {} characters.",
                stored.characters
            );
            return Err(Error::invalid("start", message, "Give a start inside the text, and before end."));
        }
        let wanted = Span { start, end: end.min(start + MAX_TEXT_CHARS) };
        let passages = sources::passages_in(connection, stored.number, wanted).await?;
        let skipped = passages.first().map_or(0, |first| start - first.span.start);
        let mut text: String =
            passages.iter().flat_map(|passage| passage.text.chars()).skip(skipped).take(wanted.end - start).collect();
        let source = described(connection, &[stored]).await?.remove(0);
        cut(&mut text, MAX_SINGLE_ROW_CHARS.saturating_sub(json_length(&source)).max(MIN_TEXT_CHARS));
        let span = Span { start, end: start + text.chars().count() };
        let truncated = span.end < end;
        Ok(SourceText { source, text, span, truncated, next_start: truncated.then_some(span.end) })
    }

    pub(in crate::service) async fn source(&self, connection: &mut Connection, id: Uuid) -> Result<StoredSource> {
        if let Some(source) = sources::by_id(connection, id).await? {
            return Ok(source);
        }
        let message = match sources::forgetting(connection, id).await? {
            Some((by, at)) => format!("The source {id} was forgotten by {by} on {}.", date(at.date_naive())),
            None => format!("No source has id {id}."),
        };
        Err(Error::new(SOURCE_NOT_FOUND, message, "Call query_sources to see the ids that exist.")
            .with_field("source_id"))
    }

    async fn best_passage_of_each(&self, text: &str, source_type: Option<SourceType>) -> Result<Ranking> {
        let heard = &tokio::sync::Mutex::new(HashSet::new());
        let first_of_source = |mut numbers: Vec<i64>| async move {
            let found = sources::passages_among(&mut self.store.read().await?, &numbers, source_type, None).await?;
            let (source_of, mut heard) = (HashMap::<i64, i64>::from_iter(found), heard.lock().await);
            numbers.retain(|number| source_of.get(number).is_some_and(|source| heard.insert(*source)));
            Ok(numbers)
        };
        self.index.search_where(&Query::new(PASSAGES, text), first_of_source).await
    }
}

/// The source of each of these passages, with the passage.
async fn with_passages(connection: &mut Connection, numbers: &[i64]) -> Result<Vec<(i64, Source)>> {
    let found: HashMap<_, _> = sources::passages_by_numbers(connection, numbers).await?.into_iter().collect();
    let stored = sources::by_numbers(connection, &Vec::from_iter(found.values().map(|found| found.source))).await?;
    let by_id: HashMap<_, _> =
        described(connection, &stored).await?.into_iter().map(|source| (source.source_id, source)).collect();
    let row = |number: &i64| {
        let found = found.get(number)?;
        let passage = Some(Excerpt { text: found.passage.text.clone(), span: found.passage.span });
        Some((*number, Source { passage, ..by_id.get(&found.source_id)?.clone() }))
    };
    Ok(numbers.iter().filter_map(row).collect())
}

pub(in crate::service) async fn described(connection: &mut Connection, stored: &[StoredSource]) -> Result<Vec<Source>> {
    let counts_by_predicate =
        facts::counts_by_predicate(connection, &Vec::from_iter(stored.iter().map(|source| source.number))).await?;
    let describe = |source: &StoredSource| {
        let own = counts_by_predicate.iter().filter(|(number, ..)| *number == source.number);
        Source {
            source_id: source.id,
            source_type: source.source_type,
            source_ref: source.source_ref.clone(),
            version: source.version,
            is_current: source.is_current,
            valid_at: source.valid_at,
            undated: !Description::of(source).is_dated(),
            learned_at: source.learned_at,
            ingested_by: source.ingested_by.clone(),
            metadata: source.metadata.clone(),
            characters: source.characters,
            fact_count: own.clone().map(|(.., count)| count).sum(),
            predicates: own
                .take(PREDICATES_SHOWN)
                .map(|(_, predicate, count)| (predicate.to_string(), *count))
                .collect(),
            passage: None,
        }
    };
    Ok(stored.iter().map(describe).collect())
}
