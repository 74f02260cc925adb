//! Who is at the other end of a network call, and how often they may call. It knows no route, header or page.

#[cfg(feature = "http")]
pub(crate) mod rate_limit;
#[cfg(feature = "http")]
pub(crate) mod sessions;
pub mod token;
