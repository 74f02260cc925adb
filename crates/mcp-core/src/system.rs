//! What comes from the operating system: processes, files, settings, the time and randomness. It knows nothing of
//! stores, tools or callers.

pub mod child;
pub mod clock;
#[doc(hidden)]
pub mod digest;
pub(crate) mod health;
#[doc(hidden)]
pub mod platform;
pub mod settings;
