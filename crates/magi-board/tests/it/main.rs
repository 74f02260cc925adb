//! The real binary, on both back ends: through MCP clients, its commands and a browser.

mod callers;
#[cfg(unix)]
mod commands;
mod decisions;
mod errors;
mod exact;
mod forms;
#[cfg(unix)]
mod heads;
mod journal;
mod pages;
#[cfg(unix)]
mod relay;
mod rig;
mod search;
mod verify;
#[cfg(unix)]
mod watching;
