//! The calls that change a run. Each checks its caller, writes to the store, and may then hand the run to the engine.

pub(super) mod approve;
pub(super) mod cancel;
pub(super) mod prune;
pub(super) mod resume;
pub(super) mod start;
