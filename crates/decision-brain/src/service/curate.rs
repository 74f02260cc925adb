//! A person's changes to what is stored: corrections, rulings, merges and erasure.

pub(super) mod corrections;
pub(super) mod forget;
pub(super) mod merges;
pub(super) mod resolutions;
mod rulings;
pub(super) mod speakers;
