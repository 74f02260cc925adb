//! Carries a whole store to and from JSON Lines, on either back end. It does not know what the rows mean.

mod export;
mod import;

pub use export::Transferred;
