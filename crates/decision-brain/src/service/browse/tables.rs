//! Finds tables of both kinds, and shows their columns and rows.

#[cfg(feature = "web")]
mod cited;
mod described;

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging, fitting};
use mcp_core::search::Query;
use mcp_core::{Caller, Error, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::described::Extent;
pub use self::described::{FoundTable, TableColumn, TableKind};
use super::paging::{json_length, page_of};
use crate::domain::figure::Condition;
use crate::domain::time::Moment;
use crate::rules::answer::question::Dating;
use crate::rules::records::finding::words_of_question;
use crate::rules::records::list;
use crate::rules::records::query::{self, Order};
use crate::service::calculate::records::{filters_of, is_id_of_records, no_table, refusal};
use crate::service::records::RecordSet;
use crate::service::{Brain, READ, TABLES};
use crate::store::records;
use crate::store::tables::{self, StoredTable};

const MAX_FOUND: usize = 100;
const MAX_LISTED: usize = 100_000;
const ROWS_IN_LIST: usize = 5;
/// What one table and its rows may take of a page, in characters of JSON.
const TABLE_CHARACTERS: usize = 26_000;

/// Which tables to list, or whose rows to read.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryTables {
    /// Plain words to find in titles, labels and values. The best match then comes first.
    #[schemars(length(max = 2000))]
    pub query: Option<String>,
    /// Only the tables of the source with this id, from `query_sources` or a citation.
    pub source_id: Option<Uuid>,
    /// Only this table. The pages then go through its rows.
    #[schemars(length(max = 64))]
    pub table_id: Option<String>,
    /// With the `table_id` of records: what each row must pass.
    #[serde(rename = "where")]
    #[schemars(length(max = 20))]
    pub conditions: Option<Vec<Condition>>,
    /// Count only sources dated up to this date (2026-03-31) or time stamp.
    #[schemars(length(max = 64))]
    pub as_of: Option<String>,
    /// The most tables to return or, with `table_id`, the most rows.
    #[serde(default)]
    pub limit: Limit<20>,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of tables, or one table with a page of its rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tables {
    /// Records first, then reports: the latest first or, with a `query`, the best match first.
    pub tables: Vec<FoundTable>,
    /// Where the page stands among the tables or, with `table_id`, among the rows.
    #[serde(flatten)]
    pub paging: Paging,
}

/// A table that is yet to be read.
enum Entry {
    Records(RecordSet),
    Report(i64),
}

impl Brain {
    /// Lists or finds tables, with their columns and some rows, or pages through the rows of one.
    pub async fn query_tables(&self, caller: &Caller, request: QueryTables) -> Result<Tables> {
        caller.require(READ)?;
        let request = validated(request)?;
        let as_of = Moment::argument("as_of", request.as_of.as_deref())?;
        let listing =
            Listing::new("query_tables", &QueryTables { limit: Limit::default(), cursor: None, ..request.clone() });
        let (start, limit) = (listing.position(request.cursor.as_ref())?.unwrap_or(0_usize), request.limit.get());
        self.catch_up_at_first(caller).await;
        if let Some(id) = &request.table_id {
            let (mut table, total) =
                self.rows_of(id, request.conditions.as_deref(), as_of, start..start.saturating_add(limit + 1)).await?;
            let rows = std::mem::take(&mut table.rows);
            let mut room = TABLE_CHARACTERS.saturating_sub(json_length(&table));
            let fits = |row: &&Vec<String>| room.checked_sub(json_length(row) + 1).map(|left| room = left).is_some();
            let limit = rows.iter().take_while(fits).count().clamp(1, limit);
            let paging;
            (table.rows, paging) =
                page_of(&listing.if_empty("No row passes. Loosen `where`."), rows, limit, total as u64, |last| {
                    start + last + 1
                });
            return Ok(Tables { tables: vec![table], paging });
        }
        if request.conditions.is_some() {
            return Err(Error::invalid(
                "where",
                "`where` chooses among the rows of one table.",
                "Give the table_id of records too.",
            ));
        }
        let as_of = as_of.map(Moment::end);
        let entries = self.entries(request.query.as_deref(), request.source_id, as_of).await?;
        let (total, mut found) = (entries.len() as u64, Vec::new());
        for entry in entries.into_iter().skip(start).take(limit + 1) {
            found.extend(self.described(entry, request.query.as_deref(), ROWS_IN_LIST, as_of).await?);
            if fitting(&found, limit) < found.len() {
                break;
            }
        }
        let listing = listing.if_empty("No table matches. Try other words, or search the text with query_sources.");
        let (tables, paging) = page_of(&listing, found, limit, total, |last| start + last + 1);
        Ok(Tables { tables, paging })
    }

    /// The few tables that bear most on some words, for a model to choose from.
    #[cfg(feature = "model")]
    pub(in crate::service) async fn nearest_tables(
        &self,
        words: &str,
        as_of: Option<DateTime<Utc>>,
        [sets, reports, rows]: [usize; 3],
    ) -> Result<Vec<FoundTable>> {
        let (of_records, of_reports): (Vec<_>, Vec<_>) = self
            .entries(Some(words), None, as_of)
            .await?
            .into_iter()
            .partition(|entry| matches!(entry, Entry::Records(_)));
        let mut found = Vec::new();
        for entry in of_records.into_iter().take(sets).chain(of_reports.into_iter().take(reports)) {
            let rows = if matches!(entry, Entry::Records(_)) { ROWS_IN_LIST } else { rows };
            found.extend(self.described(entry, Some(words), rows, as_of).await?);
        }
        Ok(found)
    }

    pub(in crate::service) async fn report_table(&self, id: &str, field: &str) -> Result<StoredTable> {
        let Ok(parsed) = id.trim().parse() else { return Err(no_table(id, field)) };
        tables::by_id(&mut self.store.read().await?, parsed).await?.ok_or_else(|| no_table(id, field))
    }

    async fn entries(
        &self,
        query: Option<&str>,
        source: Option<Uuid>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<Entry>> {
        let query = query.filter(|words| !words.trim().is_empty());
        let (mut sets, mut numbers) = {
            let connection = &mut self.store.snapshot().await?;
            let sets = match query {
                Some(words) => {
                    RecordSet::of(records::with_words(connection, &words_of_question(words), MAX_FOUND).await?, as_of)
                }
                None => self.record_sets(connection, as_of).await?,
            };
            let numbers = match source {
                Some(id) => {
                    self.source(connection, id).await?;
                    tables::list(connection, Some(id), as_of, None, MAX_LISTED)
                        .await?
                        .0
                        .iter()
                        .map(|table| table.number)
                        .collect()
                }
                None => tables::numbers(connection, None, as_of, MAX_LISTED).await?,
            };
            (sets, numbers)
        };
        sets.retain(|set| source.is_none_or(|id| set.tables.iter().any(|table| table.source.id == id)));
        numbers.sort_unstable();
        if let Some(words) = query {
            let known = &numbers;
            let passing = |found: Vec<i64>| async move {
                Ok(found.into_iter().filter(|number| known.binary_search(number).is_ok()).collect())
            };
            let hits = self.index.search_where(&Query::new(TABLES, words).best(MAX_FOUND), passing).await?.hits;
            numbers = hits.iter().map(|hit| hit.id).collect();
        } else if source.is_none() {
            numbers.reverse();
        }
        Ok(sets.into_iter().map(Entry::Records).chain(numbers.into_iter().map(Entry::Report)).collect())
    }

    /// A table with some rows: of a report, those that have the `words` first.
    async fn described(
        &self,
        entry: Entry,
        words: Option<&str>,
        rows: usize,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Option<FoundTable>> {
        match entry {
            Entry::Records(set) => {
                let connection = &mut self.store.snapshot().await?;
                let mut open = self.open_records(connection, set).await?;
                open.read_all(connection).await?;
                Ok(Some(FoundTable::of_records(&open, 0..rows.min(open.frame.shape.rows), Extent::Glimpse)))
            }
            Entry::Report(number) => {
                let Some(stored) = tables::by_numbers(&mut self.store.read().await?, &[number]).await?.pop() else {
                    return Ok(None);
                };
                let shown = described::rows_with(&stored.table, words.unwrap_or_default(), rows);
                Ok(Some(self.report(&stored, &shown, Extent::Glimpse, as_of).await?))
            }
        }
    }

    async fn report(
        &self,
        stored: &StoredTable,
        rows: &[usize],
        extent: Extent,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<FoundTable> {
        let withdrawn = Vec::from_iter(self.withdrawn_cells(stored, as_of).await?.into_iter().map(|(cell, _)| cell));
        Ok(FoundTable::of_report(stored, rows, &withdrawn, extent))
    }

    /// One table with a page of its rows, and how many rows there are to page through.
    async fn rows_of(
        &self,
        id: &str,
        conditions: Option<&[Condition]>,
        as_of: Option<Moment>,
        page: std::ops::Range<usize>,
    ) -> Result<(FoundTable, usize)> {
        let until = as_of.map(Moment::end);
        if !is_id_of_records(id) {
            if conditions.is_some_and(|conditions| !conditions.is_empty()) {
                return Err(Error::invalid(
                    "where",
                    "`where` is only for tables of records.",
                    "Leave it out, and page through the rows.",
                ));
            }
            let stored = self.report_table(id, "table_id").await?;
            let rows = Vec::from_iter(page.start..page.end.min(stored.table.rows.len()));
            return Ok((self.report(&stored, &rows, Extent::Whole, until).await?, stored.table.rows.len()));
        }
        let connection = &mut self.store.snapshot().await?;
        let mut open = self.records_with_id(connection, id, "table_id", until).await?;
        let dating = Dating {
            today: as_of.map_or(now().date_naive(), |moment| moment.date),
            fiscal_year_start: self.profile().fiscal_year_start(),
        };
        let filters = filters_of(conditions.unwrap_or_default(), &open.frame.shape, dating, "where")?;
        open.read_all(connection).await?;
        let query = query::Query { filters, order: Order::Natural, ..query::Query::default() };
        let listed = list(&query, &open.frame, page).map_err(|fault| refusal(&fault, "where"))?;
        Ok((FoundTable::of_records(&open, listed.rows.iter().map(|(row, _)| *row), Extent::Whole), listed.rows_in_all))
    }
}
