//! The integration tests of dag-memory.

mod memory;
mod memory_commands;
mod memory_pages;
#[cfg(unix)]
mod pipelines;
mod projects;
