//! What the journal holds: messages, in threads.

use chrono::{DateTime, Utc};
use mcp_core::page::{self, MAX_TEXT_CHARS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::kind::Kind;

/// One entry of the journal. It is never changed or removed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// Its id. Within a thread, a later message has a higher one.
    pub id: i64,
    /// The thread that it is in.
    pub thread: String,
    /// Who wrote it; `magi` is the engine.
    pub author: String,
    /// What it is for.
    pub kind: Kind,
    /// Its text.
    pub body: String,
    /// What it concerns, as a reference such as `src/paper.rs:120`.
    pub artifact: Option<String>,
    /// When it was stored.
    pub created_at: DateTime<Utc>,
    /// Whether the text goes on past `body`.
    pub truncated: bool,
    /// How to read the rest of a truncated body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_more: Option<String>,
}

/// A thread in a list.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadSummary {
    /// Its name.
    pub thread: String,
    /// How many messages it has.
    pub n_messages: i64,
    /// When its last message was stored.
    pub last_at: DateTime<Utc>,
    /// The id of its last message.
    pub max_id: i64,
}

impl Message {
    pub(crate) fn cut_to_fit(mut self) -> Self {
        self.truncated |= page::cut(&mut self.body, MAX_TEXT_CHARS);
        self.continued_at(0)
    }

    /// Says where a truncated body goes on, given where it began.
    pub(crate) fn continued_at(mut self, start: usize) -> Self {
        if self.truncated {
            let offset = start + self.body.chars().count();
            self.read_more = Some(format!("Call get_message with id {} and offset {offset}.", self.id));
        }
        self
    }
}
