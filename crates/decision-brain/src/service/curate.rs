//! A person's changes to what is stored: corrections, rulings, merges, dates and erasure.

pub(super) mod corrections;
pub(super) mod dating;
pub(super) mod forget;
pub(super) mod merges;
pub(super) mod resolutions;
mod rulings;
pub(super) mod speakers;
pub(super) mod undo;
