//! The venture's name, which is kept so that a flag left out later does not make the company a stranger to itself.

use mcp_core::store::{Connection, Transaction};
use mcp_core::{Result, params};

pub(crate) async fn venture(connection: &mut Connection) -> Result<Option<String>> {
    connection.scalar("SELECT max(value) FROM brain_settings WHERE name = 'venture'", &[]).await
}

pub(crate) async fn keep_venture(transaction: &mut Transaction, venture: &str) -> Result<()> {
    let sql = "INSERT INTO brain_settings (name, value) VALUES ('venture', $1)
               ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE brain_settings.value <> excluded.value";
    transaction.execute(sql, params![venture]).await.map(drop)
}
