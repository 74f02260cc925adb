//! The board's rules: pure functions that know nothing of storage, clocks or callers.

pub(crate) mod answer;
pub(crate) mod chain;
pub(crate) mod decision;
pub(crate) mod excerpt;
pub(crate) mod kind;
mod markdown;
pub(crate) mod message;
pub(crate) mod position;
#[cfg(feature = "relay")]
pub(crate) mod prompt;
pub(crate) mod record;
pub(crate) mod tally;
pub(crate) mod thread_name;
#[cfg(any(feature = "relay", feature = "web"))]
pub(crate) mod turn;
