//! Appends to the journal and reads it. A trigger moves a thread's head to each message that is added.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use futures_util::stream::{BoxStream, StreamExt};
use mcp_core::page::MAX_TEXT_CHARS;
use mcp_core::store::{Connection, Param, Row, Store, ToParam, Transaction};
use mcp_core::{Result, params};

use super::{rows_of, scope_of, threads};
use crate::message::Message;
use crate::rules::chain::{Content, Head, Link};
use crate::rules::decision::Entry;

pub(crate) const TABLE: &str = "board_messages";

const INSERT: &str = "INSERT INTO board_messages (thread, number, author, kind, artifact, created_at, hash, body)";
const SELECT_WHOLE: &str =
    "SELECT id, thread, author, kind, artifact, created_at, body, 0 AS is_cut FROM board_messages";

/// Adds `entries` to the end of a thread, and gives their ids. The transaction must hold the thread's scope.
pub(crate) async fn append(
    transaction: &mut Transaction,
    thread: &str,
    entries: &[Entry],
    now: DateTime<Utc>,
) -> Result<Vec<i64>> {
    let heads = append_to_each(transaction, &Vec::from_iter(entries.iter().map(|entry| (thread, entry))), now).await?;
    Ok(heads.iter().map(|head| head.last_id).collect())
}

/// The same for entries of several threads, in few statements. It gives the head that each entry became. The
/// transaction must hold all their scopes.
pub(crate) async fn append_to_each(
    transaction: &mut Transaction,
    posts: &[(&str, &Entry)],
    now: DateTime<Utc>,
) -> Result<Vec<Head>> {
    let mut heads = threads::heads(transaction, posts.iter().map(|(thread, _)| *thread).collect()).await?;
    let new: Vec<_> = heads.iter().filter(|(_, head)| head.n_messages == 0).map(|(thread, _)| *thread).collect();
    for thread in &new {
        threads::begin(transaction, thread).await?;
    }
    let mut added = BTreeMap::new();
    // A hash covers the id of the message before, so a statement can add only one message to each thread.
    while added.len() < posts.len() {
        let mut next = BTreeMap::new();
        for (place, (thread, entry)) in posts.iter().enumerate().filter(|(place, _)| !added.contains_key(place)) {
            next.entry(*thread).or_insert((place, *entry));
        }
        let rows: Vec<_> =
            next.iter().map(|(thread, (_, entry))| Next::after(&heads[thread], thread, entry, now)).collect();
        for ((thread, (place, _)), head) in next.into_iter().zip(insert(transaction, &rows).await?) {
            added.insert(place, head.clone());
            heads.insert(thread, head);
        }
    }
    if !new.is_empty() {
        threads::count_new(transaction, new.len()).await?;
    }
    heads.keys().for_each(|thread| transaction.notify(&scope_of(thread)));
    Ok(added.into_values().collect())
}

/// Adds and commits `entry` with one statement, provided that the thread still ends at `head`. It gives the new head.
pub(crate) async fn append_after(
    store: &Store,
    head: &Head,
    (thread, entry): (&str, &Entry),
    now: DateTime<Utc>,
) -> Result<Option<Head>> {
    let insert = format!(
        "{INSERT} SELECT $1, $2, $3, $4, $5, $6, $7, $8 FROM board_threads WHERE thread = $1 AND hash = $9 {}
        RETURNING id",
        store.unless_locked()
    );
    let next = Next::after(head, thread, entry, now);
    let params: Vec<_> = next.cells().into_iter().chain([head.hash.to_param()]).collect();
    let rows = store.write_at_once(&insert, &params, &scope_of(thread)).await?;
    rows.first().map(|row| Ok(next.stored_as(row.at(0)?))).transpose()
}

/// Adds messages of different threads, and gives their heads in the same order.
async fn insert(transaction: &mut Transaction, rows: &[Next<'_>]) -> Result<Vec<Head>> {
    let insert = format!("{INSERT} VALUES {} RETURNING hash, id", rows_of(8, rows.len()));
    let cells: Vec<_> = rows.iter().flat_map(Next::cells).collect();
    let stored = transaction.all(&insert, &cells).await?;
    let ids = stored.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect::<Result<BTreeMap<String, i64>>>()?;
    Ok(rows.iter().map(|row| row.stored_as(ids[&row.hash])).collect())
}

/// A message that is ready to follow a head.
struct Next<'a> {
    content: Content<'a>,
    number: i64,
    hash: String,
}

impl<'a> Next<'a> {
    fn after(head: &Head, thread: &'a str, entry: &'a Entry, now: DateTime<Utc>) -> Self {
        let Entry { author, kind, body, artifact, .. } = entry;
        let (kind, artifact) = (kind.as_str(), artifact.as_deref());
        let content = Content { thread, author, kind, body, artifact, created_at_ms: now.timestamp_millis() };
        Self { content, number: head.n_messages + 1, hash: head.next_hash(content) }
    }

    /// In the order of [`INSERT`].
    fn cells(&self) -> [Param<'_>; 8] {
        let Self { content: Content { thread, author, kind, body, artifact, created_at_ms }, number, hash } = self;
        [
            thread.to_param(),
            number.to_param(),
            author.to_param(),
            kind.to_param(),
            artifact.to_param(),
            created_at_ms.to_param(),
            hash.to_param(),
            body.to_param(),
        ]
    }

    fn stored_as(&self, id: i64) -> Head {
        Head { n_messages: self.number, last_id: id, hash: self.hash.clone() }
    }
}

/// One message, whole.
pub(crate) async fn find(connection: &mut Connection, id: i64) -> Result<Option<Message>> {
    connection.optional(&format!("{SELECT_WHOLE} WHERE id = $1"), params![id]).await?.as_ref().map(message).transpose()
}

/// The first messages of a thread with ids past `after` and up to `through`, each with its place in the thread.
pub(crate) async fn between(
    connection: &mut Connection,
    thread: &str,
    (after, through): (i64, i64),
    limit: usize,
) -> Result<Vec<(i64, Message)>> {
    let select = format!("{} WHERE thread = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT $4", select_shortened());
    let rows = connection.all(&select, params![thread, after, through, limit]).await?;
    rows.iter().map(|row| Ok((row.get("number")?, message(row)?.fit_for_a_page()))).collect()
}

/// The `since_id` from which a thread has `count` messages up to `through`, or all that it has if those are fewer.
#[cfg(feature = "web")]
pub(crate) async fn since_id_for(connection: &mut Connection, thread: &str, through: i64, count: u32) -> Result<i64> {
    let select = "SELECT id FROM board_messages WHERE thread = $1 AND id <= $2 ORDER BY id DESC LIMIT 1 OFFSET $3";
    Ok(connection.column(select, params![thread, through, count]).await?.pop().unwrap_or(0))
}

pub(crate) async fn ids_in(connection: &mut Connection, thread: &str) -> Result<Vec<i64>> {
    connection.column("SELECT id FROM board_messages WHERE thread = $1", params![thread]).await
}

/// The first messages of any thread with ids past `after` and up to `through`: whole, and as many as are quick to index.
pub(crate) async fn batch_between(connection: &mut Connection, after: i64, through: i64) -> Result<Vec<Message>> {
    const MESSAGES: usize = 1024;
    const BYTES: usize = 512 * 1024;
    let sizes = "SELECT id, CAST(octet_length(body) AS BIGINT) FROM board_messages
        WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3";
    let (mut last, mut bytes) = (after, 0);
    for row in connection.all(sizes, params![after, through, MESSAGES]).await? {
        (last, bytes) = (row.at(0)?, bytes + row.at::<usize>(1)?);
        if bytes >= BYTES {
            break;
        }
    }
    let select = format!("{SELECT_WHOLE} WHERE id > $1 AND id <= $2 ORDER BY id");
    connection.all(&select, params![after, last]).await?.iter().map(message).collect()
}

/// A thread's stored messages, or those of all threads, by id.
pub(crate) fn stored<'a>(connection: &'a mut Connection, thread: Option<&str>) -> BoxStream<'a, Result<Stored>> {
    let select = "SELECT id, thread, number, author, kind, artifact, created_at, hash, body FROM board_messages";
    let rows = match thread {
        Some(thread) => connection.stream(&format!("{select} WHERE thread = $1 ORDER BY id"), params![thread]),
        None => connection.stream(&format!("{select} ORDER BY id"), &[]),
    };
    rows.map(|row| Stored::from_row(&row?)).boxed()
}

/// A message exactly as it is stored, even if that is not as we wrote it.
pub(crate) struct Stored {
    id: i64,
    number: i64,
    hash: String,
    thread: String,
    author: String,
    kind: String,
    body: String,
    artifact: Option<String>,
    created_at_ms: i64,
}

impl Stored {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            number: row.get("number")?,
            hash: row.get("hash")?,
            thread: row.get("thread")?,
            author: row.get("author")?,
            kind: row.get("kind")?,
            body: row.get("body")?,
            artifact: row.get("artifact")?,
            created_at_ms: row.get("created_at")?,
        })
    }

    pub(crate) fn link(&self) -> Link<'_> {
        let Self { id, number, hash, thread, author, kind, body, artifact, created_at_ms } = self;
        let content =
            Content { thread, author, kind, body, artifact: artifact.as_deref(), created_at_ms: *created_at_ms };
        Link { id: *id, number: *number, hash, content }
    }
}

/// Leaves in the database the part of a long body that no page could hold.
fn select_shortened() -> String {
    format!(
        "SELECT id, thread, number, author, kind, artifact, created_at, substr(body, 1, {MAX_TEXT_CHARS}) AS body,
            substr(body, {}, 1) <> '' AS is_cut FROM board_messages",
        MAX_TEXT_CHARS + 1
    )
}

fn message(row: &Row) -> Result<Message> {
    Ok(Message {
        id: row.get("id")?,
        thread: row.get("thread")?,
        author: row.get("author")?,
        kind: row.word("kind")?,
        body: row.get("body")?,
        artifact: row.get("artifact")?,
        created_at: row.get("created_at")?,
        truncated: row.get("is_cut")?,
        read_more: None,
    })
}
