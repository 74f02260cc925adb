//! What a person decided, and whether its evidence still holds.

mod review;
pub(super) mod verdicts;
