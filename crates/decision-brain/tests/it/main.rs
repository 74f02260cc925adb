//! The integration tests of decision-brain.

#[cfg(feature = "files")]
mod files;
