//! Lists and searches the facts.

use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::search::{Mode, Query, RankedIds};
use mcp_core::store::Connection;
use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::paging::{next_ids, page_of, ranked_page};
use crate::domain::fact::{Fact, FactStatus, Predicate, segment_key};
use crate::domain::statement::Statement;
use crate::domain::time::Moment;
use crate::service::{Brain, FACTS, READ};
use crate::store::facts::{self, FactFilter};
use crate::store::{Predicates, labels};

/// Which facts to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryFacts {
    /// The start of a predicate, such as `runway`, `objection:` or `metric:revenue`; or its name in words.
    #[schemars(length(max = 130))]
    pub predicate: Option<String>,
    /// Who or what the facts are about, by any of its names. "we" is the company itself.
    #[schemars(length(max = 200))]
    pub subject: Option<String>,
    /// The customer, prospect or investor whose voice the facts are.
    #[schemars(length(max = 200))]
    pub account: Option<String>,
    /// Only the figures for this region, product line or other part, or with `none` only those for the whole.
    #[schemars(length(max = 200))]
    pub segment: Option<String>,
    /// Plain words to search the facts and their quotes for. The best match then comes first.
    #[schemars(length(max = 2000))]
    pub query: Option<String>,
    /// The lowest evidence tier: 1 casual mention, 2 hint, 3 direct claim, 4 claim with context, 5 committed statement.
    #[schemars(range(min = 1, max = 5))]
    pub min_tier: Option<u8>,
    /// Which facts to list. Defaults to the active ones.
    pub status: Option<FactStatus>,
    /// Count only sources dated up to this date (2026-03-31) or time stamp.
    #[schemars(length(max = 64))]
    pub as_of: Option<String>,
    /// Only the facts of the source with this id, from `query_sources`.
    pub source_id: Option<Uuid>,
    /// The most facts to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of facts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Facts {
    /// The latest first or, with a `query`, the best match first.
    pub facts: Vec<Fact>,
    /// How a `query` was searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

impl Brain {
    /// Lists facts, or searches them.
    pub async fn query_facts(&self, caller: &Caller, request: QueryFacts) -> Result<Facts> {
        caller.require(READ)?;
        let request = validated(request)?;
        let filters = QueryFacts { limit: Limit::default(), cursor: None, ..request.clone() };
        let (filter, hint) = self.fact_filter(&mut self.store.read().await?, &request).await?;
        let (listing, limit) = (Listing::new("query_facts", &filters).if_empty(hint), request.limit.get());
        // Under `as_of` a fact has the status that it had then.
        let shown = |statement: Statement| {
            (statement.number, Fact { status: filter.status.unwrap_or(statement.fact.status), ..statement.fact })
        };
        let Some(text) = &request.query else {
            let connection = &mut self.store.snapshot().await?;
            let found =
                facts::latest(connection, &filter, listing.position(request.cursor.as_ref())?, limit + 1).await?;
            let places =
                Vec::from_iter(found.iter().map(|found| (found.fact.valid_at.timestamp_millis(), found.number)));
            let rows = found.into_iter().map(|statement| shown(statement).1).collect();
            let total = facts::count(connection, &filter).await?;
            let (facts, paging) = page_of(&listing, rows, limit, total, |last| places[last]);
            return Ok(Facts { facts, mode: None, paging });
        };
        let ranked: RankedIds = match listing.position(request.cursor.as_ref())? {
            Some(rest) => rest,
            None => self.search_facts(&Query::new(FACTS, text), &filter).await?.into(),
        };
        let found = facts::by_numbers(&mut self.store.read().await?, next_ids(&ranked, limit)).await?;
        let (facts, paging) = ranked_page(&listing, &ranked, limit, found.into_iter().map(shown).collect());
        Ok(Facts { facts, mode: Some(ranked.mode()), paging })
    }

    /// One fact, whatever its status.
    #[cfg(feature = "web")]
    pub(crate) async fn fact(&self, caller: &Caller, id: Uuid) -> Result<Option<Statement>> {
        caller.require(READ)?;
        facts::by_id(&mut self.store.read().await?, id).await
    }

    pub(in crate::service) async fn search_facts(
        &self,
        query: &Query,
        filter: &FactFilter,
    ) -> Result<mcp_core::search::Ranking> {
        let passing =
            |numbers: Vec<i64>| async move { facts::among(&mut self.store.read().await?, filter, &numbers).await };
        self.index.search_where(query, passing).await
    }

    /// The filter, and what to say if nothing passes it.
    async fn fact_filter(&self, connection: &mut Connection, request: &QueryFacts) -> Result<(FactFilter, String)> {
        let mut filter = FactFilter {
            predicates: request.predicate.as_deref().map(|start| Predicates::StartingWith(self.stored_spelling(start))),
            segment: request
                .segment
                .as_deref()
                .map(|name| (!name.eq_ignore_ascii_case("none")).then(|| segment_key(name))),
            min_tier: request.min_tier,
            status: request.status.or(Some(FactStatus::Active)),
            as_of: Moment::argument("as_of", request.as_of.as_deref())?.map(Moment::end),
            ..FactFilter::default()
        };
        if let Some(name) = &request.predicate
            && let Some(named) = self.predicate_labelled(connection, name).await?
        {
            filter.predicates = Some(Predicates::Exactly(named.into()));
        }
        let mut hint =
            "No fact matches. Loosen the filters, search the text with query_sources, or add items with ingest_items."
                .to_owned();
        if let Some(predicates) = &filter.predicates
            && labels::stored_predicates(connection, predicates).await?.is_empty()
        {
            hint = self.predicate_hint(connection).await?;
        }
        for (name, entities) in [(&request.subject, &mut filter.subjects), (&request.account, &mut filter.accounts)] {
            let Some(name) = name else { continue };
            if entities.insert(self.entities_named(connection, name).await?).is_empty() {
                hint = format!("Nobody and nothing is called {name:?}. query_entities lists the known names.");
            }
        }
        if let Some(id) = request.source_id {
            filter.source = Some(self.source(connection, id).await?.number);
        }
        Ok((filter, hint))
    }

    /// The predicate that a page calls by this name, such as "Gross margin". A family's name stands for all of it.
    async fn predicate_labelled(&self, connection: &mut Connection, name: &str) -> Result<Option<Predicate>> {
        let (name, stems) = (name.trim().to_lowercase(), mcp_core::search::words(name));
        let is_family = self.vocabulary.predicates().any(|predicate| predicate.family() == name.replace(' ', "_"));
        if is_family || name.contains(':') {
            return Ok(None);
        }
        let stored = if stems.is_empty() { Vec::new() } else { labels::predicates_with(connection, &stems).await? };
        let mut known = stored.iter().chain(self.vocabulary.predicates());
        Ok(known.find(|predicate| self.vocabulary.full_label(predicate).to_lowercase() == name).cloned())
    }

    /// A predicate, or the start of one, as it is stored: `Metric:Total Revenue` is `metric:revenue`.
    pub(in crate::service) fn stored_spelling(&self, start: &str) -> String {
        match start.parse() {
            Ok(predicate) => self.vocabulary.canonical(predicate).into(),
            Err(_) => start.trim().trim_end_matches('*').to_lowercase().replace([' ', '-'], "_"),
        }
    }

    pub(in crate::service) async fn predicate_hint(&self, connection: &mut Connection) -> Result<String> {
        let stored = labels::stored_predicates(connection, &Predicates::StartingWith(String::new())).await?;
        Ok(if stored.is_empty() {
            "There are no facts yet. Add items with ingest_items.".to_owned()
        } else {
            format!("No fact has that predicate. Those in use include: {}.", stored.join(", "))
        })
    }
}
