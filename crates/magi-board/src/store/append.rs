//! Appends to the journal.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::{Param, ToParam, Transaction};

use super::{scope_of, threads};
use crate::rules::chain::{ChainEnd, Content, Link};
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
    let mut ends = threads::chain_ends(transaction, posts.iter().map(|(thread, _)| *thread).collect()).await?;
    let n_new = ends.values().filter(|end| end.n_messages == 0).count();
    let mut ids = BTreeMap::new();
    // A hash covers the id of the message before, so a statement can add only one message to each thread.
    while ids.len() < posts.len() {
        let mut next = BTreeMap::new();
        for (place, (thread, entry)) in posts.iter().enumerate().filter(|(place, _)| !ids.contains_key(place)) {
            next.entry(*thread).or_insert((place, *entry));
        }
        let rows: Vec<_> =
            next.iter().map(|(thread, (_, entry))| NewMessage::after(&ends[thread], thread, entry, now)).collect();
        for ((thread, (place, _)), end) in next.into_iter().zip(insert(transaction, &rows).await?) {
            ids.insert(place, end.last_id);
            ends.insert(thread, end);
        }
    }
    threads::save_chain_ends(transaction, &ends).await?;
    if n_new > 0 {
        threads::count_new(transaction, n_new).await?;
    }
    ends.keys().for_each(|thread| transaction.notify(&scope_of(thread)));
    Ok(ids.into_values().collect())
}

/// Adds messages of different threads, and gives their ends in the same order.
async fn insert(transaction: &mut Transaction, rows: &[NewMessage<'_>]) -> Result<Vec<ChainEnd>> {
    let cells: Vec<_> = rows.iter().flat_map(NewMessage::cells).collect();
    let stored = transaction.insert_many(INSERT, WIDTH, &cells, "RETURNING hash, id").await?;
    let ids = stored.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect::<Result<BTreeMap<String, i64>>>()?;
    Ok(rows.iter().map(|row| row.stored_as(ids[&row.hash])).collect())
}

/// A message that is ready to follow a end.
struct NewMessage<'a> {
    content: Content<'a>,
    number: i64,
    hash: String,
}

impl<'a> NewMessage<'a> {
    fn after(end: &ChainEnd, thread: &'a str, entry: &'a Entry, now: DateTime<Utc>) -> Self {
        let Entry { author, kind, body, artifact, .. } = entry;
        let (kind, artifact) = (kind.as_str(), artifact.as_deref());
        let content = Content { thread, author, kind, body, artifact, created_at_ms: now.timestamp_millis() };
        Self { content, number: end.n_messages + 1, hash: end.next_hash(content) }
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

    fn stored_as(&self, id: i64) -> ChainEnd {
        Link { id, number: self.number, hash: &self.hash, content: self.content }.as_chain_end()
    }
}
