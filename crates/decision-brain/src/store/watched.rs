//! How far each file has been taken in, which all the processes on a store share.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Transaction};
use mcp_core::{Result, params};

use super::{add_row, listed};
use crate::domain::item::UnreadFile;

/// One file, as it was when a process last took it up.
#[derive(Debug, Clone)]
pub(crate) struct WatchedFile {
    /// The key of its path. The path itself is kept only in `failure`, so that a forgotten source leaves no name here.
    pub key: i64,
    /// The key of its size and time of change.
    pub stamp: i64,
    pub attempts: u32,
    /// When any process may try it again. None once it is finished.
    pub due_at: Option<DateTime<Utc>>,
    pub failure: Option<UnreadFile>,
}

/// A file that was read without a fault, and need not be parsed again while its stamp and reading are the same.
#[derive(Debug, Clone)]
pub(crate) struct ReadFile {
    /// The key of its path or, for an upload, of its bytes.
    pub key: i64,
    pub stamp: i64,
    /// The key of the readers' version and options.
    pub reading: i64,
    /// The number of each of its sources, and whether the file has only a copy of that.
    pub sources: Vec<(i64, bool)>,
}

pub(crate) async fn read_file(connection: &mut Connection, key: i64) -> Result<Option<ReadFile>> {
    let Some(row) = connection.optional("SELECT * FROM brain_read_files WHERE key = $1", params![key]).await? else {
        return Ok(None);
    };
    Ok(Some(ReadFile { key, stamp: row.get("stamp")?, reading: row.get("reading")?, sources: row.json("sources")? }))
}

/// No two of the files may have one key.
pub(crate) async fn save_read_files(transaction: &mut Transaction, files: &[ReadFile]) -> Result<()> {
    let mut cells = Vec::new();
    for ReadFile { key, stamp, reading, sources } in files {
        add_row(&mut cells, params![key, stamp, reading, Json(sources)]);
    }
    let update = "ON CONFLICT (key) DO UPDATE SET stamp = excluded.stamp, reading = excluded.reading,
                  sources = excluded.sources";
    transaction
        .insert_many("INSERT INTO brain_read_files (key, stamp, reading, sources)", 4, &cells, update)
        .await
        .map(drop)
}

pub(crate) async fn by_keys(connection: &mut Connection, keys: &[i64]) -> Result<HashMap<i64, WatchedFile>> {
    let sql = format!("SELECT key, stamp, attempts, due_at FROM brain_watched_files WHERE key IN ({})", listed(keys));
    let file = |row: &mcp_core::store::Row| {
        let (key, stamp, attempts, due_at) =
            (row.get("key")?, row.get("stamp")?, row.get("attempts")?, row.get("due_at")?);
        Ok((key, WatchedFile { key, stamp, attempts, due_at, failure: None }))
    };
    connection.all(&sql, &[]).await?.iter().map(file).collect()
}

pub(crate) async fn save(transaction: &mut Transaction, folder: i64, files: &[WatchedFile]) -> Result<()> {
    let mut cells = Vec::new();
    for WatchedFile { key, stamp, attempts, due_at, failure } in files {
        add_row(&mut cells, params![key, folder, stamp, attempts, due_at, failure.as_ref().map(Json)]);
    }
    let head = "INSERT INTO brain_watched_files (key, folder, stamp, attempts, due_at, failure)";
    let update = "ON CONFLICT (key) DO UPDATE SET folder = excluded.folder, stamp = excluded.stamp,
                  attempts = excluded.attempts, due_at = excluded.due_at, failure = excluded.failure";
    transaction.insert_many(head, 6, &cells, update).await.map(drop)
}

/// The first `limit` failures in `folder`, each with its file's key.
pub(crate) async fn failures(connection: &mut Connection, folder: i64, limit: usize) -> Result<Vec<(i64, UnreadFile)>> {
    let sql = format!(
        "SELECT key, failure FROM brain_watched_files WHERE folder = $1 AND failure IS NOT NULL ORDER BY key LIMIT {limit}"
    );
    connection.all(&sql, params![folder]).await?.iter().map(|row| Ok((row.get("key")?, row.json("failure")?))).collect()
}

pub(crate) async fn delete(transaction: &mut Transaction, keys: &[i64]) -> Result<()> {
    transaction
        .execute(&format!("DELETE FROM brain_watched_files WHERE key IN ({})", listed(keys)), &[])
        .await
        .map(drop)
}
