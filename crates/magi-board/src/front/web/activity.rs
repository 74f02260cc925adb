//! Shows a head's attempts at a vote that is still missing.

use askama::Template;
use mcp_core::web::{message, time};

use crate::service::activity::{Activity, Stage};

#[derive(Template)]
#[template(path = "attempts.html")]
pub(super) struct Attempts<'a> {
    activity: &'a Activity,
}

impl Activity {
    pub(super) fn attempts(&self) -> Attempts<'_> {
        Attempts { activity: self }
    }

    /// Where it stands, in a word or two, and the tone of that.
    pub(super) fn in_brief(&self) -> (&'static str, &'static str) {
        match self.stage {
            Stage::CannotStart(_) => ("Cannot start", "bad"),
            Stage::Abandoned => ("Stalled", "bad"),
            _ if self.attempt > 1 || !self.failures.is_empty() => ("Retrying", "warn"),
            Stage::Thinking { .. } => ("Thinking", "accent"),
            Stage::Queued | Stage::Pausing { .. } => ("Not started", ""),
        }
    }
}
