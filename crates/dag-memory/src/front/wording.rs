//! Times, costs, errors and stages as people read them, in the terminal and on the pages alike.

use std::time::Duration;

use chrono::{DateTime, Utc};
use mcp_core::wording::{counted, grouped};

use crate::run::{RunSummary, StageReport};

pub(crate) fn duration(span: Duration) -> String {
    match span.as_secs() {
        0 => format!("{} ms", span.as_millis()),
        1..10 => format!("{:.1} s", span.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

/// How long something took, if it has both begun and ended.
pub(crate) fn took(from: Option<DateTime<Utc>>, to: Option<DateTime<Utc>>) -> Option<String> {
    Some(duration((to? - from?).to_std().unwrap_or_default()))
}

/// Empty where no model was asked.
pub(crate) fn cost(usd: Option<f64>, is_complete: bool) -> String {
    let at_least = if is_complete { "" } else { "at least " };
    match usd {
        None => "unknown".to_owned(),
        Some(0.0) => String::new(),
        Some(amount @ ..0.01) => format!("{at_least}${amount:.4}"),
        Some(amount) => format!("{at_least}${amount:.2}"),
    }
}

/// The first line of an error, without the colon that leads to what the program printed.
pub(crate) fn headline(error: &str) -> &str {
    error.lines().next().unwrap_or_default().trim_end_matches(':')
}

impl RunSummary {
    /// Its status for a person, to whom a run that they turned down has not failed.
    pub(crate) fn status_word(&self) -> &'static str {
        if self.rejected { "rejected" } else { self.status.as_str() }
    }
}

impl StageReport {
    /// Its status for a person, to whom an approval that they turned down has not failed.
    pub(crate) fn status_word(&self) -> &'static str {
        if self.decision.as_ref().is_some_and(|it| !it.approved) { "rejected" } else { self.status.as_str() }
    }

    /// What is worth saying of it beside its status, in a few words each.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let several = |count: u32, noun| (count > 1).then(|| format!("{count} {noun}"));
        let memories = |ids: &[i64], verb| match ids.len() {
            0 => None,
            1 => Some(format!("{verb} 1 memory")),
            count => Some(format!("{verb} {count} memories")),
        };
        let remarks = [
            self.items.map(|items| format!("{} of {}", grouped(items.succeeded), counted(items.total, "item"))),
            several(self.attempts, "attempts"),
            several(self.rounds, "rounds").filter(|_| self.status.has_ended()),
            self.decision
                .as_ref()
                .map(|it| format!("{} by {}", if it.approved { "approved" } else { "rejected" }, it.by)),
            memories(&self.memories_given, "got"),
            memories(&self.memories_added, "added"),
            self.note.clone(),
        ];
        remarks.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_costs_read_plainly() {
        let times = [12, 1240, 42_000, 125_000, 7_380_000].map(|millis| duration(Duration::from_millis(millis)));
        assert_eq!(times, ["12 ms", "1.2 s", "42 s", "2 min 5 s", "2 h 3 min"]);
        let costs = [cost(None, false), cost(Some(0.0), true), cost(Some(0.0042), true), cost(Some(1.5), false)];
        assert_eq!(costs, ["unknown", "", "$0.0042", "at least $1.50"]);
    }
}
