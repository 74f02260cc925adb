//! Appends to the journal.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::{Param, ToParam, Transaction};

use super::{scope_of, threads};
use crate::rules::chain::{Content, Head, Link};
use crate::rules::decision::Entry;

const INSERT: &str = "INSERT INTO board_messages (thread, number, author, kind, artifact, created_at, hash, body)";
const WIDTH: usize = 8;

/// Adds `entries` to the end of a thread, and gives their ids. The transaction must hold the thread's scope.
pub(crate) async fn to_thread(
    transaction: &mut Transaction,
    thread: &str,
    entries: &[Entry],
    now: DateTime<Utc>,
) -> Result<Vec<i64>> {
    to_threads(transaction, &Vec::from_iter(entries.iter().map(|entry| (thread, entry))), now).await
}

/// The same for entries of several threads, in few statements. The transaction must hold all their scopes.
pub(crate) async fn to_threads(
    transaction: &mut Transaction,
    posts: &[(&str, &Entry)],
    now: DateTime<Utc>,
) -> Result<Vec<i64>> {
    let mut heads = threads::heads(transaction, posts.iter().map(|(thread, _)| *thread).collect()).await?;
    let n_new = heads.values().filter(|head| head.n_messages == 0).count();
    let mut ids = BTreeMap::new();
    // A hash covers the id of the message before, so a statement can add only one message to each thread.
    while ids.len() < posts.len() {
        let mut next = BTreeMap::new();
        for (place, (thread, entry)) in posts.iter().enumerate().filter(|(place, _)| !ids.contains_key(place)) {
            next.entry(*thread).or_insert((place, *entry));
        }
        let rows: Vec<_> =
            next.iter().map(|(thread, (_, entry))| Next::after(&heads[thread], thread, entry, now)).collect();
        for ((thread, (place, _)), head) in next.into_iter().zip(insert(transaction, &rows).await?) {
            ids.insert(place, head.last_id);
            heads.insert(thread, head);
        }
    }
    threads::save_heads(transaction, &heads).await?;
    if n_new > 0 {
        threads::count_new(transaction, n_new).await?;
    }
    heads.keys().for_each(|thread| transaction.notify(&scope_of(thread)));
    Ok(ids.into_values().collect())
}

/// Adds messages of different threads, and gives their heads in the same order.
async fn insert(transaction: &mut Transaction, rows: &[Next<'_>]) -> Result<Vec<Head>> {
    let cells: Vec<_> = rows.iter().flat_map(Next::cells).collect();
    let stored = transaction.insert_many(INSERT, WIDTH, &cells, "RETURNING hash, id").await?;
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
    fn cells(&self) -> [Param<'_>; WIDTH] {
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
        Link { id, number: self.number, hash: &self.hash, content: self.content }.as_head()
    }
}
