//! The integration tests of mcp-core.

mod child;
#[cfg(all(feature = "client", feature = "http"))]
mod client;
#[cfg(all(feature = "model", feature = "http"))]
mod model;
#[cfg(feature = "testing")]
mod store;
