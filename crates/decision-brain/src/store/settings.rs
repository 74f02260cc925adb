//! The settings that are stored, so that a process need not be given them.

use mcp_core::store::{Connection, Json, Transaction};
use mcp_core::{Error, Result, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

/// The stored settings. The first release kept the venture's name alone.
pub(crate) async fn profile<T: DeserializeOwned>(connection: &mut Connection) -> Result<T> {
    let sql = "SELECT name, value FROM brain_settings WHERE name IN ('profile', 'venture') ORDER BY name LIMIT 1";
    let venture: Option<String> = match connection.optional(sql, &[]).await? {
        Some(row) if row.get::<String>("name")? == "profile" => return row.json("value"),
        Some(row) => row.get("value")?,
        None => None,
    };
    serde_json::from_value(json!({ "venture": venture })).map_err(Error::internal)
}

pub(crate) async fn keep_profile(transaction: &mut Transaction, profile: &(impl Serialize + Sync)) -> Result<()> {
    let sql = "INSERT INTO brain_settings (name, value) VALUES ('profile', $1)
               ON CONFLICT (name) DO UPDATE SET value = excluded.value";
    transaction.execute(sql, params![Json(profile)]).await.map(drop)
}
