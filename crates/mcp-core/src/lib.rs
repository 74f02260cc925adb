//! What Cabinet's servers share.

pub mod child;
#[cfg(feature = "client")]
pub mod client;
#[cfg(any(feature = "client", feature = "model"))]
mod http_client;
#[cfg(feature = "model")]
pub mod model;
mod platform;
