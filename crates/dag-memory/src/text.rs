//! Small operations on text, for every layer.

pub(crate) mod colours;
pub(crate) mod excerpt;
