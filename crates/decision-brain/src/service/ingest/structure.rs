//! What is read from a source besides its facts and passages.

use mcp_core::Result;
use mcp_core::store::Transaction;

use crate::domain::source::Document;
use crate::service::Brain;

/// A source's tables, records and places.
#[derive(Debug, Default)]
pub(in crate::service) struct Structure {}

impl Structure {
    /// This is slow work, which is done before the write begins.
    pub(in crate::service) fn of(_document: &Document) -> Self {
        Self {}
    }

    pub(in crate::service) async fn store(
        self,
        _brain: &Brain,
        _transaction: &mut Transaction,
        _source: i64,
    ) -> Result<()> {
        Ok(())
    }

    /// Deletes the structure of sources that are replaced, forgotten or about to be read again.
    pub(in crate::service) async fn remove(
        _brain: &Brain,
        _transaction: &mut Transaction,
        _sources: &[i64],
    ) -> Result<()> {
        Ok(())
    }
}
