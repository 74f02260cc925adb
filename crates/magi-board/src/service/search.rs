//! Searches the journal. A post never waits for the index: the journal only grows, so a search first adds what is new.

use std::collections::HashSet;
use std::future::ready;
use std::time::Duration;

use mcp_core::arguments::{require_text, validated};
use mcp_core::page::{self, Cursor, Limit, Listing, Paging};
use mcp_core::search::{Document, MAX_QUERY_CHARS, Mode, Query, RankedIds};
use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Board;
use crate::roles;
use crate::rules::decision::journal;
use crate::rules::excerpt::QueryWords;
use crate::rules::message::Message;
use crate::rules::thread_name;
use crate::store::{indexed, messages, threads};

const COLLECTION: &str = "messages";
const CHARS_OF_A_HIT: usize = 2_000;
/// A running server leaves no more than this for the next search to add, which takes it a few hundredths of a second.
const TOLERATED_BACKLOG: i64 = 500;
const LOOK_AT_BACKLOG_EVERY: Duration = Duration::from_secs(10);

/// Asks for the messages that best match some words.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchMessages {
    /// What to look for, in plain words. There are no operators.
    #[schemars(length(min = 1, max = MAX_QUERY_CHARS))]
    pub query: String,
    /// Look in this thread alone.
    #[schemars(length(max = thread_name::MAX_CHARS))]
    pub thread: Option<String>,
    /// The most messages to return.
    #[serde(default)]
    pub limit: Limit<20>,
    /// `next_cursor` from the page before.
    pub cursor: Option<Cursor>,
}

/// A page of a search.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// The messages, the best match first.
    pub messages: Vec<Hit>,
    /// How they were ranked.
    pub mode: Mode,
    /// Where the list goes on. A search holds its best 200.
    #[serde(flatten)]
    pub paging: Paging,
}

/// A message that a search found.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The message, with the first 2,000 characters of its body.
    #[serde(flatten)]
    pub message: Message,
    /// The part of the whole body that matches best.
    pub excerpt: String,
}

impl SearchMessages {
    /// In all threads.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), thread: None, limit: Limit::default(), cursor: None }
    }
}

impl Board {
    /// Finds messages by their words and, where there is a model, by their meaning.
    pub async fn search_messages(&self, caller: &Caller, request: SearchMessages) -> Result<Found> {
        caller.require(roles::READ)?;
        let SearchMessages { query, thread, limit, cursor } = validated(request)?;
        require_text("query", &query)?;
        let listing = Listing::new("search_messages", &(&query, &thread)).if_empty(match thread {
            Some(_) => "Nothing in that thread matches. Try other words, or leave `thread` out.",
            None => "Nothing matches. Try other words, or browse with list_threads.",
        });
        let ranked = match listing.position(cursor.as_ref())? {
            Some(ranked) => ranked,
            None => self.rank(caller, &query, thread.as_deref()).await?,
        };
        let (query_words, mut hits) = (QueryWords::of(&query), Vec::new());
        let mut connection = self.store.read().await?;
        for id in ranked.ids().iter().take(limit.get() + 1) {
            hits.extend(messages::find(&mut connection, *id).await?.map(|message| hit(message, &query_words)));
            if page::fitting(&hits, usize::MAX) < hits.len() {
                break;
            }
        }
        let shown_through = |last: &Hit| ranked.ids().iter().take_while(|id| **id != last.message.id).count() + 1;
        let (messages, paging) =
            listing.page(hits, limit.get(), ranked.total() as u64, |last| ranked.after(shown_through(last)));
        Ok(Found { messages, mode: ranked.mode(), paging })
    }

    /// Keeps the index close behind the journal until the caller's cancellation fires.
    pub(crate) async fn keep_indexing(&self, caller: &Caller) {
        while caller.unless_cancelled(tokio::time::sleep(LOOK_AT_BACKLOG_EVERY)).await.is_ok() {
            if let Err(error) = self.index_new_messages(caller, TOLERATED_BACKLOG).await {
                tracing::debug!("indexing stopped, and will be taken up again: {}", error.message());
            }
        }
    }

    async fn rank(&self, caller: &Caller, query: &str, thread: Option<&str>) -> Result<RankedIds> {
        self.enforce_deadlines().await?;
        self.index_new_messages(caller, 0).await?;
        let query = Query::new(COLLECTION, query);
        let Some(thread) = thread else { return Ok(caller.unless_cancelled(self.index.search(&query)).await??.into()) };
        let thread = self.thread_called(thread).await?;
        let its_ids: HashSet<i64> =
            messages::ids_in(&mut self.store.read().await?, &thread).await?.into_iter().collect();
        let in_thread = |ids: Vec<i64>| ready(Ok(ids.into_iter().filter(|id| its_ids.contains(id)).collect()));
        Ok(caller.unless_cancelled(self.index.search_where(&query, in_thread)).await??.into())
    }

    /// Each batch is a write of its own, so that posts get their turns in between.
    async fn index_new_messages(&self, caller: &Caller, tolerated: i64) -> Result<()> {
        let (_, newest) = threads::totals(&mut self.store.read().await?).await?;
        let mut done = indexed::through(&mut self.store.read().await?).await?;
        if newest - done <= tolerated {
            return Ok(());
        }
        self.store.wait_for_writers(messages::TABLE).await?;
        while done < newest {
            caller.progress(done as f64, Some(newest as f64), "Indexing new messages");
            done = caller.unless_cancelled(self.index_a_batch(newest)).await??;
        }
        Ok(())
    }

    async fn index_a_batch(&self, newest: i64) -> Result<i64> {
        let mut transaction = self.store.write(indexed::SCOPE).await?;
        let done = indexed::through(&mut transaction).await?;
        let batch = messages::batch_between(&mut transaction, done, newest).await?;
        let documents: Vec<_> = batch.iter().filter_map(document).collect();
        self.index.put(&mut transaction, COLLECTION, &documents).await?;
        let done = batch.last().map_or(newest.max(done), |(_, last)| last.id);
        indexed::move_to(&mut transaction, done).await?;
        transaction.commit().await.map(|()| done)
    }
}

/// A thread's name goes with its first message, so that a search for it finds the thread once.
fn document((place, message): &(i64, Message)) -> Option<Document> {
    let Message { id, thread, kind, body, artifact, .. } = message;
    let parts = [Some(journal::what_was_said(*kind, body)?), artifact.as_deref(), (*place == 1).then_some(thread)];
    Some(Document::new(*id, Vec::from_iter(parts.into_iter().flatten()).join("\n")).in_sequence(number_for(thread)))
}

/// The index knows a thread by a number: a polynomial hash of its name. It is stored, so it must never change.
fn number_for(thread: &str) -> i64 {
    thread.bytes().fold(0, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
}

fn hit(mut message: Message, query_words: &QueryWords) -> Hit {
    let excerpt = query_words.excerpt(journal::what_was_said(message.kind, &message.body).unwrap_or_default());
    message.truncated = page::cut(&mut message.body, CHARS_OF_A_HIT);
    Hit { message: message.continued_at(0), excerpt }
}
