//! Reads the journal's messages.

use futures_util::stream::{BoxStream, StreamExt};
use mcp_core::page::MAX_TEXT_CHARS;
use mcp_core::store::{Connection, Row};
use mcp_core::{Result, params};

use crate::rules::chain::{Content, Link};
use crate::rules::message::Message;

pub(crate) const TABLE: &str = "board_messages";

const SELECT_WHOLE: &str =
    "SELECT id, thread, number, author, kind, artifact, created_at, body, 0 AS is_cut FROM board_messages";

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
    rows.iter().map(|row| Ok((row.get("number")?, message(row)?.cut_to_fit()))).collect()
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

/// The first messages of any thread with ids past `after` and up to `through`: whole, each with its place in its
/// thread, and as many as are quick to index.
pub(crate) async fn batch_between(
    connection: &mut Connection,
    after: i64,
    through: i64,
) -> Result<Vec<(i64, Message)>> {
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
    connection
        .all(&select, params![after, last])
        .await?
        .iter()
        .map(|row| Ok((row.get("number")?, message(row)?)))
        .collect()
}

/// A thread's stored messages, or those of all threads, by id.
pub(crate) fn stored<'a>(connection: &'a mut Connection, thread: Option<&str>) -> BoxStream<'a, Result<StoredMessage>> {
    let select = "SELECT id, thread, number, author, kind, artifact, created_at, hash, body FROM board_messages";
    let rows = match thread {
        Some(thread) => connection.stream(&format!("{select} WHERE thread = $1 ORDER BY id"), params![thread]),
        None => connection.stream(&format!("{select} ORDER BY id"), &[]),
    };
    rows.map(|row| StoredMessage::from_row(&row?)).boxed()
}

/// A message exactly as it is stored, even if that is not as we wrote it.
pub(crate) struct StoredMessage {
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

impl StoredMessage {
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
