//! Logs to standard error: lines for a person at a terminal, and JSON otherwise.

use std::io::{self, IsTerminal};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

pub(super) fn start(server: &str, level: Option<&str>, serving_http: bool) {
    let default = if serving_http { LevelFilter::INFO } else { LevelFilter::WARN };
    let level = level.and_then(|level| level.parse().ok()).unwrap_or(default);
    // Our dependencies log queries and whole messages, which hold what users stored.
    let ours = Targets::new().with_target("mcp_core", level).with_target(server.replace('-', "_"), level);
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    let lines = if io::stderr().is_terminal() { lines.boxed() } else { lines.json().flatten_event(true).boxed() };
    let _ = tracing_subscriber::registry().with(lines.with_filter(ours)).try_init();

    // A panic's message can quote the text that was being worked on.
    if !cfg!(debug_assertions) {
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(at = panic.location().map(ToString::to_string), "a bug caused a panic; please report it");
        }));
    }
}
