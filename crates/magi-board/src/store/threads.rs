//! The end of each thread's chain, and the list of threads.

use std::collections::{BTreeMap, BTreeSet};

use mcp_core::store::{Connection, Row, ToParam, Transaction, placeholders};
use mcp_core::{Result, params};

use crate::rules::chain::ChainEnd;
use crate::rules::message::ThreadSummary;

pub(crate) async fn chain_end(connection: &mut Connection, thread: &str) -> Result<ChainEnd> {
    let select = "SELECT n_messages, last_id, last_at, last_hash FROM board_threads WHERE thread = $1";
    connection.optional(select, params![thread]).await?.as_ref().map_or_else(|| Ok(ChainEnd::default()), chain_end_in)
}

pub(crate) async fn all_chain_ends(connection: &mut Connection) -> Result<BTreeMap<String, ChainEnd>> {
    let rows = connection.all("SELECT thread, n_messages, last_id, last_at, last_hash FROM board_threads", &[]).await?;
    by_thread(&rows)
}

pub(super) async fn chain_ends<'a>(
    transaction: &mut Transaction,
    threads: BTreeSet<&'a str>,
) -> Result<BTreeMap<&'a str, ChainEnd>> {
    let select = format!(
        "SELECT thread, n_messages, last_id, last_at, last_hash FROM board_threads WHERE thread IN ({})",
        placeholders(1, threads.len())
    );
    let rows = transaction.all(&select, &Vec::from_iter(threads.iter().map(ToParam::to_param))).await?;
    let mut found = by_thread(&rows)?;
    Ok(threads.into_iter().map(|thread| (thread, found.remove(thread).unwrap_or_default())).collect())
}

pub(super) async fn save_chain_ends(transaction: &mut Transaction, ends: &BTreeMap<&str, ChainEnd>) -> Result<()> {
    let insert = "INSERT INTO board_threads (thread, n_messages, last_id, last_at, last_hash)";
    let or_update = "ON CONFLICT (thread) DO UPDATE SET n_messages = excluded.n_messages, last_id = excluded.last_id,
        last_at = excluded.last_at, last_hash = excluded.last_hash";
    let cells = ends.iter().flat_map(|(thread, ChainEnd { n_messages, last_id, last_at_ms, hash })| {
        [thread.to_param(), n_messages.to_param(), last_id.to_param(), last_at_ms.to_param(), hash.to_param()]
    });
    transaction.insert_many(insert, 5, &Vec::from_iter(cells), or_update).await.map(drop)
}

pub(super) async fn count_new(transaction: &mut Transaction, count: usize) -> Result<()> {
    let upsert = "INSERT INTO board_counters (name, total) VALUES ('threads', $1)
        ON CONFLICT (name) DO UPDATE SET total = board_counters.total + $1";
    transaction.execute(upsert, params![count]).await.map(drop)
}

/// How many threads there are, and the id of the newest message.
pub(crate) async fn totals(connection: &mut Connection) -> Result<(u64, i64)> {
    let select = "SELECT coalesce((SELECT total FROM board_counters WHERE name = 'threads'), 0),
        coalesce((SELECT max(last_id) FROM board_threads), 0)";
    let row = connection.one(select, &[]).await?;
    Ok((row.at(0)?, row.at(1)?))
}

/// Threads in the order that they had when `as_of` was the newest message, each with its place in that order: the id of
/// its last message then. A thread that is posted to during a walk so keeps its place, and is not skipped.
pub(crate) async fn latest(
    connection: &mut Connection,
    as_of: i64,
    up_to_place: i64,
    limit: usize,
) -> Result<Vec<(i64, ThreadSummary)>> {
    let select = "
        SELECT * FROM (
            SELECT thread, n_messages, last_at, last_id, last_id AS place FROM board_threads
            WHERE last_id <= $2 ORDER BY last_id DESC LIMIT $3
        ) AS quiet
        UNION ALL
        SELECT * FROM (
            SELECT thread, n_messages, last_at, last_id,
                (SELECT max(id) FROM board_messages WHERE thread = board_threads.thread AND id <= $1) AS place
            FROM board_threads WHERE last_id > $1
        ) AS moved WHERE place <= $2
        ORDER BY place DESC LIMIT $3";
    let rows = connection.all(select, params![as_of, up_to_place, limit]).await?;
    rows.iter().map(|row| Ok((row.get("place")?, summary(row)?))).collect()
}

fn summary(row: &Row) -> Result<ThreadSummary> {
    Ok(ThreadSummary {
        thread: row.get("thread")?,
        n_messages: row.get("n_messages")?,
        last_at: row.get("last_at")?,
        max_id: row.get("last_id")?,
    })
}

fn by_thread(rows: &[Row]) -> Result<BTreeMap<String, ChainEnd>> {
    rows.iter().map(|row| Ok((row.get("thread")?, chain_end_in(row)?))).collect()
}

fn chain_end_in(row: &Row) -> Result<ChainEnd> {
    Ok(ChainEnd {
        n_messages: row.get("n_messages")?,
        last_id: row.get("last_id")?,
        last_at_ms: row.get("last_at")?,
        hash: row.get("last_hash")?,
    })
}
