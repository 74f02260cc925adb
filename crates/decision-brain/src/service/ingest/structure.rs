//! What is read from a source besides its facts and passages.

use mcp_core::store::Transaction;
use mcp_core::{Result, search};

use crate::domain::source::Document;
use crate::domain::source::doubts::Doubts;
use crate::domain::table::Table;
use crate::service::records::SourceRecords;
use crate::service::{Brain, TABLES};
use crate::store::sources::doubts;
use crate::store::{draw_numbers, records, tables};

/// A source's tables, records and places.
#[derive(Debug, Default)]
pub(in crate::service) struct Structure {
    /// These are read with the facts, which come from them.
    pub tables: Vec<Table>,
    pub doubts: Doubts,
    pub records: SourceRecords,
}

impl Structure {
    /// This is slow work, which is done before the write begins.
    pub(in crate::service) fn of(document: &Document) -> Self {
        Self { tables: Vec::new(), doubts: Doubts::default(), records: SourceRecords::in_text(document) }
    }

    pub(in crate::service) async fn store(
        self,
        brain: &Brain,
        transaction: &mut Transaction,
        source: i64,
    ) -> Result<()> {
        store_tables(brain, transaction, source, &self.tables).await?;
        doubts::insert(transaction, source, &self.doubts).await?;
        self.records.store(transaction, source).await?;
        Ok(())
    }

    /// Deletes the structure of sources that are replaced, forgotten or about to be read again.
    pub(in crate::service) async fn remove(
        brain: &Brain,
        transaction: &mut Transaction,
        sources: &[i64],
    ) -> Result<()> {
        records::delete_of_sources(transaction, sources, false).await?;
        let numbers = tables::delete_of_sources(transaction, sources).await?;
        brain.index.remove(transaction, TABLES, &numbers).await?;
        doubts::delete_of_sources(transaction, sources).await?;
        Ok(())
    }
}

async fn store_tables(brain: &Brain, transaction: &mut Transaction, source: i64, read: &[Table]) -> Result<()> {
    if read.is_empty() {
        return Ok(());
    }
    let first = draw_numbers(transaction, "tables", read.len()).await?;
    tables::insert(transaction, source, first, read).await?;
    let document = |(table, number): (&Table, i64)| search::Document::new(number, table.searchable_text());
    brain.index.put(transaction, TABLES, &read.iter().zip(first..).map(document).collect::<Vec<_>>()).await
}
