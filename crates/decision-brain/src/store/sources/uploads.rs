//! The results of recent uploads.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Transaction};
use mcp_core::{Result, params};
use uuid::Uuid;

use crate::domain::item::ItemResult;
use crate::store::add_row;

/// Stores an upload's results in the order given, and drops those of the uploads before `oldest`. A result whose source
/// has been forgotten meanwhile is left out.
pub(crate) async fn save(
    transaction: &mut Transaction,
    (upload, now): (Uuid, DateTime<Utc>),
    results: &[ItemResult],
    oldest: DateTime<Utc>,
) -> Result<()> {
    transaction.execute("DELETE FROM brain_upload_results WHERE uploaded_at < $1", params![oldest]).await?;
    let mut cells = Vec::new();
    for (place, result) in results.iter().enumerate() {
        let mut source: Option<i64> = None;
        if let Some(id) = result.source_id {
            source = transaction.scalar("SELECT max(number) FROM brain_sources WHERE id = $1", params![id]).await?;
        }
        if source.is_some() == result.source_id.is_some() {
            let name = result.source_ref.as_deref().unwrap_or_default();
            add_row(&mut cells, params![upload, place, now, source, name, Json(result)]);
        }
    }
    let head = "INSERT INTO brain_upload_results (upload, place, uploaded_at, source, name, result)";
    transaction.insert_many(head, 6, &cells, "").await.map(drop)
}

/// An upload's results in order, each with the number of its source.
pub(crate) async fn results(connection: &mut Connection, upload: Uuid) -> Result<Vec<(Option<i64>, ItemResult)>> {
    let sql = "SELECT source, result FROM brain_upload_results WHERE upload = $1 ORDER BY place";
    connection
        .all(sql, params![upload])
        .await?
        .iter()
        .map(|row| Ok((row.get("source")?, row.json("result")?)))
        .collect()
}
