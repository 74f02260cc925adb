//! The integration tests of decision-brain.

#[cfg(feature = "files")]
mod files;
#[cfg(feature = "cli")]
mod folders;
#[cfg(feature = "cli")]
mod model;
#[cfg(feature = "cli")]
mod pages;
