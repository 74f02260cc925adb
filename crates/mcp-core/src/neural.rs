//! Fetches a BERT network and runs it in this process. It knows nothing of the store, or of what its output is for.

pub(crate) mod bert;
pub(crate) mod download;
pub(crate) mod linear;
pub(crate) mod threads;
pub(crate) mod weights;
