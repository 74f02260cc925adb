//! Where runs meet memories.

pub(crate) mod notes;
