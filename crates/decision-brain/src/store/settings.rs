//! The venture's name, which is stored so that later commands know it without `--venture`.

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
