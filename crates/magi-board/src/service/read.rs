//! Reads the journal: its threads, a thread's messages, and one long message.

use mcp_core::arguments::validated;
use mcp_core::page::{self, Cursor, Limit, Listing, MAX_TEXT_CHARS, Paging};
use mcp_core::{Caller, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Board;
use crate::rules::message::{Message, ThreadSummary};
use crate::rules::thread_name;
use crate::store::{messages, threads};
use crate::{codes, roles};

/// Asks for a page of threads.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListThreads {
    /// The most threads to return.
    #[serde(default)]
    pub limit: Limit,
    /// `next_cursor` from the page before.
    pub cursor: Option<Cursor>,
}

/// A page of threads.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Threads {
    /// The threads, the one with the latest message first.
    pub threads: Vec<ThreadSummary>,
    /// Where the list goes on.
    #[serde(flatten)]
    pub paging: Paging,
}

/// Asks for a page of a thread's messages.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReadThread {
    /// The thread's name; `d7` is the journal of decision 7.
    #[schemars(length(min = 1, max = thread_name::MAX_CHARS))]
    pub thread: String,
    /// Return only messages with higher ids; pass the last `next_since_id`.
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub since_id: i64,
    /// The most messages to return.
    #[serde(default)]
    pub limit: Limit,
    /// `next_cursor` from the page before.
    pub cursor: Option<Cursor>,
}

/// A page of a thread's messages.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadPage {
    /// The messages, by id.
    pub messages: Vec<Message>,
    /// The id of the thread's last message; null if it has none.
    pub max_id: Option<i64>,
    /// Pass it as `since_id` to go on, missing and repeating nothing.
    pub next_since_id: i64,
    /// Where the list goes on.
    #[serde(flatten)]
    pub paging: Paging,
}

/// Asks for a range of one message's body.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetMessage {
    /// The message's id.
    #[schemars(range(min = 1))]
    pub id: i64,
    /// How many characters of the body to skip.
    #[serde(default)]
    pub offset: usize,
    /// The most characters to return. Without it, as many as a host takes in one result: about 20,000.
    #[schemars(range(min = 1))]
    pub length: Option<usize>,
}

/// One message, with a range of its body.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MessageRange {
    /// The message, whose `body` is the range.
    #[serde(flatten)]
    pub message: Message,
    /// Where in the whole body the range begins, in characters.
    pub offset: usize,
    /// How many characters the whole body has.
    pub total_chars: usize,
    /// Pass it as `offset` to read on; null at the end.
    pub next_offset: Option<usize>,
}

/// The cursor of `list_threads`. It keeps the order that the threads had when message `as_of` was the newest.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct ThreadWalk {
    total: u64,
    as_of: i64,
    up_to_place: i64,
}

/// The cursor of `read_thread`: the last id given, and how many messages come before its `since_id`.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct MessageWalk {
    after: i64,
    skipped: i64,
}

impl ReadThread {
    /// From the start of the thread.
    pub fn new(thread: impl Into<String>) -> Self {
        Self::since(thread, 0)
    }

    /// From the message after `since_id`.
    pub fn since(thread: impl Into<String>, since_id: i64) -> Self {
        Self { thread: thread.into(), since_id, limit: Limit::default(), cursor: None }
    }
}

impl GetMessage {
    /// The whole message, however long.
    pub fn whole(id: i64) -> Self {
        Self { id, offset: 0, length: Some(i32::MAX as usize) }
    }
}

impl Board {
    /// Lists the threads, the one with the latest message first.
    pub async fn list_threads(&self, caller: &Caller, request: ListThreads) -> Result<Threads> {
        caller.require(roles::READ)?;
        let request = validated(request)?;
        let listing = Listing::new("list_threads", &()).if_empty("There are no threads yet; post_message begins one.");
        let walk = match listing.position(request.cursor.as_ref())? {
            Some(walk) => walk,
            None => self.begin_thread_walk().await?,
        };
        let limit = request.limit.get();
        let rows = threads::latest(&mut self.store.read().await?, walk.as_of, walk.up_to_place, limit + 1).await?;
        let (rows, paging) =
            listing.page(rows, limit, walk.total, |(place, _)| ThreadWalk { up_to_place: place - 1, ..walk });
        Ok(Threads { threads: rows.into_iter().map(|(_, thread)| thread).collect(), paging })
    }

    /// Reads a thread in order. Following `next_since_id` gives every message once, under any number of writers.
    pub async fn read_thread(&self, caller: &Caller, request: ReadThread) -> Result<ThreadPage> {
        caller.require(roles::READ)?;
        let mut request = validated(request)?;
        request.thread = self.thread_called(&request.thread).await?;
        self.enforce_deadline_of(&request.thread).await?;
        self.page_of_thread(&request).await
    }

    /// Reads one message, which may be longer than a page can hold.
    pub async fn get_message(&self, caller: &Caller, request: GetMessage) -> Result<MessageRange> {
        caller.require(roles::READ)?;
        let GetMessage { id, offset, length } = validated(request)?;
        let mut message = messages::find(&mut self.store.read().await?, id).await?.ok_or_else(|| {
            let recovery = "Call read_thread to see the ids in a thread.";
            Error::new(codes::MESSAGE_NOT_FOUND, format!("No message has id {id}."), recovery).with_field("id")
        })?;
        let total_chars = message.body.chars().count();
        if offset > total_chars {
            let problem = format!("`offset` is past the end of the body, which has {total_chars} characters.");
            return Err(Error::invalid("offset", problem, "Pass 0, or the last next_offset."));
        }
        message.body = message.body.chars().skip(offset).take(length.unwrap_or(MAX_TEXT_CHARS)).collect();
        if length.is_none() {
            page::cut(&mut message.body, MAX_TEXT_CHARS);
        }
        let next_offset = Some(offset + message.body.chars().count()).filter(|end| *end < total_chars);
        message.truncated = next_offset.is_some();
        Ok(MessageRange { message: message.continued_at(offset), offset, total_chars, next_offset })
    }

    /// The `since_id` from which a thread has `count` messages up to the id `through`.
    #[cfg(feature = "web")]
    pub(crate) async fn since_id_for(&self, caller: &Caller, thread: &str, through: i64, count: u32) -> Result<i64> {
        caller.require(roles::READ)?;
        let thread = self.thread_called(thread).await?;
        messages::since_id_for(&mut self.store.read().await?, &thread, through, count).await
    }

    /// The thread that `name` means: `ops ` means `ops`, unless version 0.1.0 stored a thread of exactly that name.
    pub(crate) async fn thread_called(&self, name: &str) -> Result<String> {
        let tidied = thread_name::tidied(name);
        let is_stored = tidied != name && threads::chain_end(&mut self.store.read().await?, name).await?.n_messages > 0;
        Ok(if is_stored { name.to_owned() } else { tidied })
    }

    pub(super) async fn page_of_thread(&self, request: &ReadThread) -> Result<ThreadPage> {
        let ReadThread { thread, since_id, limit, cursor } = request;
        let listing = Listing::new("read_thread", &(thread, since_id));
        let walk: Option<MessageWalk> = listing.position(cursor.as_ref())?;
        let after = walk.map_or(*since_id, |walk| walk.after);

        // The page stops at the end that was read first, so its count and `max_id` are those of one moment.
        let mut connection = self.store.read().await?;
        let end = threads::chain_end(&mut connection, thread).await?;
        let mut rows = Vec::new();
        if end.last_id > after {
            rows = messages::between(&mut connection, thread, (after, end.last_id), limit.get() + 1).await?;
        }
        drop(connection);

        let before_this_page = rows.first().map_or(end.n_messages, |(number, _)| number - 1);
        let skipped = walk.map_or(before_this_page, |walk| walk.skipped);
        let total = u64::try_from(end.n_messages - skipped).unwrap_or_default();
        let listing = listing.if_empty(match end.n_messages {
            0 => "The thread has no messages. list_threads shows the threads that do.",
            _ => "There is nothing newer. wait_messages waits for the next message.",
        });
        let rows = rows.into_iter().map(|(_, message)| message).collect();
        let (messages, paging) =
            listing.page(rows, limit.get(), total, |last: &Message| MessageWalk { after: last.id, skipped });
        let next_since_id = messages.last().map_or(after, |last| last.id);
        Ok(ThreadPage { messages, max_id: (end.n_messages > 0).then_some(end.last_id), next_since_id, paging })
    }

    async fn begin_thread_walk(&self) -> Result<ThreadWalk> {
        self.enforce_deadlines().await?;
        let (total, as_of) = threads::totals(&mut self.store.read().await?).await?;
        // Ids commit out of order across threads, and one below `as_of` that landed later would move its thread.
        self.store.wait_for_writers(messages::TABLE).await?;
        Ok(ThreadWalk { total, as_of, up_to_place: as_of })
    }
}
