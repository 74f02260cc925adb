//! Finds the cells that a citation of a table's row stands for.

use mcp_core::{Caller, Result};
use uuid::Uuid;

use crate::domain::fact::Fact;
use crate::domain::passage::Span;
use crate::domain::table::Table;
use crate::rules::table::cells_stating;
use crate::service::{Brain, READ};
use crate::store::tables;

const TABLES_AT_ONCE: usize = 16;

impl Brain {
    /// The cells inside `quote` that state this fact or hold one of these numbers. If none does, the quote itself.
    pub(crate) async fn narrowed(
        &self,
        caller: &Caller,
        source: Uuid,
        quote: Span,
        numbers: &[f64],
        fact: Option<&Fact>,
    ) -> Result<Vec<Span>> {
        caller.require(READ)?;
        let is_wanted = !numbers.is_empty() || fact.is_some_and(|fact| fact.value.as_quantity().is_some());
        let table = if is_wanted { self.table_around(source, quote).await? } else { None };
        let Some(table) = table else { return Ok(vec![quote]) };
        let stating = fact.map(|fact| cells_stating(&table, fact)).unwrap_or_default();
        let holds = |held: f64| numbers.iter().any(|number| (number.abs() - held.abs()).abs() <= held.abs() * 1e-9);
        let cells = table.cells.iter().enumerate();
        let cells = cells.filter(|(index, cell)| stating.contains(index) || holds(cell.number.as_f64()));
        let spans = cells.map(|(_, cell)| cell.span).filter(|cell| quote.start <= cell.start && cell.end <= quote.end);
        Ok(Some(Vec::from_iter(spans)).filter(|spans| !spans.is_empty()).unwrap_or(vec![quote]))
    }

    async fn table_around(&self, source: Uuid, quote: Span) -> Result<Option<Table>> {
        let (connection, mut after) = (&mut self.store.read().await?, None);
        loop {
            let (page, _) = tables::list(connection, Some(source), None, after, TABLES_AT_ONCE).await?;
            let Some(last) = page.last() else { return Ok(None) };
            after = Some(last.number);
            if let Some(found) = page.into_iter().find(|stored| stored.table.span.end > quote.start) {
                return Ok(Some(found.table));
            }
        }
    }
}
