//! Lists and searches what is stored. Nothing here writes.

pub(super) mod contradictions;
pub(super) mod decisions;
pub(super) mod entities;
pub(super) mod facts;
mod found_tables;
#[cfg(feature = "web")]
pub(super) mod history;
pub(super) mod paging;
pub(super) mod signals;
pub(super) mod sources;
pub(super) mod tables;
