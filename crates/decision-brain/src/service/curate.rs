//! A person's changes to what is stored: corrections, rulings, merges and erasure.

pub(crate) mod corrections;
pub(crate) mod forget;
pub(crate) mod merges;
pub(crate) mod resolutions;
