//! Lists and searches what is stored. Nothing here writes.

pub(crate) mod contradictions;
pub(crate) mod decisions;
pub(crate) mod entities;
pub(crate) mod facts;
#[cfg(feature = "web")]
pub(crate) mod history;
mod paging;
pub(crate) mod signals;
pub(crate) mod sources;
