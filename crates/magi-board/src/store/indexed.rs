//! How far the search index has followed the journal.

use mcp_core::store::{Connection, Transaction};
use mcp_core::{Result, params};

/// The scope in which the index is extended.
pub(crate) const SCOPE: &str = "index";

/// Every message up to this id is in the index.
pub(crate) async fn through(connection: &mut Connection) -> Result<i64> {
    Ok(connection.column("SELECT total FROM board_counters WHERE name = 'indexed'", &[]).await?.pop().unwrap_or(0))
}

pub(crate) async fn move_to(transaction: &mut Transaction, id: i64) -> Result<()> {
    let upsert =
        "INSERT INTO board_counters (name, total) VALUES ('indexed', $1) ON CONFLICT (name) DO UPDATE SET total = $1";
    transaction.execute(upsert, params![id]).await.map(drop)
}
