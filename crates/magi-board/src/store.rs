//! The board's tables, and the only SQL.

pub(crate) mod append;
#[cfg(feature = "web")]
pub(crate) mod attempts;
#[cfg(feature = "relay")]
pub(crate) mod claims;
pub(crate) mod decisions;
pub(crate) mod indexed;
pub(crate) mod messages;
pub(crate) mod threads;
pub(crate) mod turns;

use mcp_core::store::Schema;
use mcp_core::{migrations, search};

pub(crate) const SCHEMA: Schema = Schema {
    server: "magi-board",
    prefix: "board",
    parts: &[
        migrations!("board", ["0001_board", "0002_heads", "0003_one_way_to_write", "0004_attempts"]),
        search::MIGRATIONS,
    ],
};

/// The scope in which decisions are opened, and the topic that every change to one notifies.
pub(crate) const DECISIONS: &str = "decisions";

/// The scope in which a thread, and its decision if it has one, is written; and the topic that each post notifies.
pub(crate) fn scope_of(thread: &str) -> String {
    format!("thread:{thread}")
}
