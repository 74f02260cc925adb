//! Finds the few tables that bear on some words, and the cells in them that no longer count.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::Query;

use crate::domain::statement::Statement;
use crate::rules::table::cells_stating;
use crate::service::{Brain, TABLES};
use crate::store::facts;
use crate::store::tables::{self, StoredTable};

const WEIGHED_PER_GIVEN: usize = 8;

impl Brain {
    /// The tables whose titles and labels fit the words best, among the current sources dated up to `as_of`.
    pub(in crate::service) async fn tables_for(
        &self,
        words: &str,
        as_of: Option<DateTime<Utc>>,
        limit: usize,
    ) -> Result<Vec<StoredTable>> {
        let mut numbers = tables::numbers(&mut self.store.read().await?, None, as_of, limit + 1).await?;
        if numbers.len() > 1 {
            let dated = |found: Vec<i64>| async move {
                if as_of.is_none() {
                    return Ok(found);
                }
                tables::numbers(&mut self.store.read().await?, Some(&found), as_of, found.len()).await
            };
            let query = Query::new(TABLES, words).best(limit * WEIGHED_PER_GIVEN).lenient();
            let mut hits = self.index.search_where(&query, dated).await?.hits;
            // A score favours short tables, so half the places go to those that have most of the words, however long.
            let by_score = hits.len().min(limit.div_ceil(2));
            hits[by_score..].sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
            let best: Vec<_> = hits.iter().take(limit).map(|hit| hit.id).collect();
            // Where all tables fit within the limit, one that only a synonym names is given too.
            let has_room = numbers.len() <= limit;
            numbers.retain(|number| has_room && !best.contains(number));
            numbers.splice(..0, best);
        }
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        tables::by_numbers(&mut self.store.read().await?, &numbers).await
    }

    /// The cells whose facts a person had retracted, corrected or overruled by `as_of`: each one's index, with its fact.
    pub(in crate::service) async fn withdrawn_cells(
        &self,
        stored: &StoredTable,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<(usize, Statement)>> {
        let withdrawn =
            facts::withdrawn_in(&mut self.store.read().await?, stored.source, stored.table.span, as_of).await?;
        let cells = |statement: Statement| {
            cells_stating(&stored.table, &statement.fact).into_iter().map(move |cell| (cell, statement.clone()))
        };
        Ok(withdrawn.into_iter().flat_map(cells).collect())
    }
}
