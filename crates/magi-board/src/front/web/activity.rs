//! Shows a head's attempts at a vote that is still missing.

use askama::Template;
use mcp_core::web::{message, time};

use crate::service::{Activity, AttemptState};

#[derive(Template)]
#[template(path = "attempts.html")]
pub(super) struct AttemptList<'a> {
    activity: &'a Activity,
}

impl Activity {
    pub(super) fn attempts(&self) -> AttemptList<'_> {
        AttemptList { activity: self }
    }

    /// Where it stands, in a word or two, and the tone of that.
    pub(super) fn in_brief(&self) -> (&'static str, &'static str) {
        match self.state {
            AttemptState::CannotStart(_) => ("Cannot start", "bad"),
            AttemptState::Abandoned => ("Stalled", "bad"),
            _ if self.attempt > 1 || !self.failures.is_empty() => ("Retrying", "warn"),
            AttemptState::Thinking { .. } => ("Thinking", "accent"),
            AttemptState::Queued | AttemptState::Pausing { .. } => ("Not started", ""),
        }
    }
}
