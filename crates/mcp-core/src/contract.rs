//! What every tool keeps to: who calls it, and how its arguments are checked, its results paged and its retries made
//! safe. It knows no transport. Start reading at `server` and `tool`.

pub(crate) mod caller;
pub(crate) mod confirmation;
pub(crate) mod directions;
pub(crate) mod idempotency;
pub(crate) mod message_limits;
pub mod paging;
pub(crate) mod server;
pub(crate) mod tool;
