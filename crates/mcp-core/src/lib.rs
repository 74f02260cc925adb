//! What Cabinet's servers share.

pub mod child;
mod platform;
