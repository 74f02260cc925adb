//! Waits for a thread to change, holding no database connection.

use std::time::Duration;

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit};
use mcp_core::store::Subscription;
use mcp_core::{Caller, ErrorCategory, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};

use super::Board;
use super::read::{ReadThread, ThreadPage};
use crate::roles;
use crate::rules::thread_name;
use crate::store::scope_of;

const LONGEST_WAIT_SECS: u64 = 300;
const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);

/// Asks for the messages after `since_id`, as soon as there are any.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WaitMessages {
    /// The thread's name. It need not have a message yet.
    #[schemars(length(min = 1, max = thread_name::MAX_CHARS))]
    pub thread: String,
    /// Wait for a message with a higher id: pass the last `next_since_id`, or 0 for any.
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub since_id: i64,
    /// How long to wait, in seconds; over 300 counts as 300. Many hosts give up on a call at about 60.
    #[serde(default = "default_timeout_secs")]
    pub timeout_secs: u64,
    /// The most messages to return.
    #[serde(default)]
    pub limit: Limit,
    /// `next_cursor` from the page before.
    pub cursor: Option<Cursor>,
}

/// The messages that came, if any did.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Waited {
    /// As from `read_thread`.
    #[serde(flatten)]
    pub page: ThreadPage,
    /// Whether the time ran out with no message.
    pub timed_out: bool,
}

/// One caller's wait on one thread: the caller reads, and calls [`Waiter::pause`] until something may have changed.
pub(super) struct Waiter<'a> {
    caller: &'a Caller,
    thread: &'a str,
    subscription: Subscription,
    began: Instant,
    ends: Instant,
    next_progress: Instant,
}

fn default_timeout_secs() -> u64 {
    45
}

impl WaitMessages {
    /// Waits for the default time.
    pub fn new(thread: impl Into<String>, since_id: i64) -> Self {
        Self {
            thread: thread.into(),
            since_id,
            timeout_secs: default_timeout_secs(),
            limit: Limit::default(),
            cursor: None,
        }
    }
}

impl Board {
    /// Returns as soon as the thread has a message past `since_id`, whichever process posted it.
    pub async fn wait_messages(&self, caller: &Caller, request: WaitMessages) -> Result<Waited> {
        caller.require(roles::READ)?;
        let WaitMessages { thread, since_id, timeout_secs, limit, cursor } = validated(request)?;
        let request = ReadThread { thread: self.thread_called(&thread).await?, since_id, limit, cursor };
        let mut wait = Waiter::begin(self, caller, &request.thread, timeout_secs);
        loop {
            let looked = async {
                let deadline = self.enforce_deadline_of(&request.thread).await?;
                Ok((self.page_of_thread(&request).await?, deadline))
            };
            match caller.unless_cancelled(looked).await? {
                Ok((page, _)) if !page.messages.is_empty() || wait.is_over() => {
                    return Ok(Waited { timed_out: page.messages.is_empty(), page });
                }
                looked => wait.pause(looked.map(|(_, deadline)| deadline)).await?,
            }
        }
    }
}

impl<'a> Waiter<'a> {
    pub(super) fn begin(board: &Board, caller: &'a Caller, thread: &'a str, seconds: u64) -> Self {
        let began = Instant::now();
        let ends = began + Duration::from_secs(seconds.min(LONGEST_WAIT_SECS));
        Self {
            caller,
            thread,
            subscription: board.store.subscribe(&scope_of(thread)),
            began,
            ends,
            next_progress: began,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        Instant::now() >= self.ends
    }

    /// `looked` is the deadline of the thread's decision, or why the last look failed. A store that is out of reach,
    /// as while it restarts, is tried again for as long as the wait lasts.
    pub(super) async fn pause(&mut self, looked: Result<Option<DateTime<Utc>>>) -> Result<()> {
        let at_most = match looked {
            Ok(deadline) => deadline.map(|deadline| (deadline - now()).to_std().unwrap_or_default()),
            Err(error) if error.category() == ErrorCategory::Retryable && !self.is_over() => Some(PAUSE_AFTER_FAILURE),
            Err(error) => return Err(error),
        };
        let until = at_most.map_or(self.ends, |at_most| self.ends.min(Instant::now() + at_most));
        let mut changed = std::pin::pin!(self.subscription.changed());
        while Instant::now() < until {
            if Instant::now() >= self.next_progress {
                let (waited, total) = (self.began.elapsed().as_secs_f64(), (self.ends - self.began).as_secs_f64());
                self.caller.progress(waited, Some(total), format!("Waiting on thread {}", self.thread));
                self.next_progress = Instant::now() + PROGRESS_EVERY;
            }
            if self.caller.unless_cancelled(timeout_at(until.min(self.next_progress), &mut changed)).await?.is_ok() {
                break;
            }
        }
        Ok(())
    }
}
