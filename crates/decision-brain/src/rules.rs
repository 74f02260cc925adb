//! All that the brain decides, as pure functions: none of them reaches the store, a file, the clock or the network.

pub(crate) mod answer;
pub(crate) mod check;
pub(crate) mod compute;
pub(crate) mod extract;
pub(crate) mod gate;
#[cfg(feature = "model")]
pub(crate) mod llm;
pub(crate) mod names;
pub(crate) mod overlap;
pub(crate) mod reconcile;
pub(crate) mod records;
pub(crate) mod review;
pub(crate) mod revision;
pub(crate) mod table;
pub(crate) mod wording;
