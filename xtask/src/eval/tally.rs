//! Counts how often something holds, in all and by the brief's confidence.

use mcp_core::cli::output;
use serde_json::Value;

/// Where each band of confidence starts.
const BANDS: [f64; 5] = [0.0, 0.5, 0.7, 0.8, 0.9];

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    hits: usize,
    all: usize,
}

#[derive(Default)]
pub(super) struct Bands([Tally; BANDS.len()]);

impl Tally {
    pub(super) fn add(&mut self, is_hit: bool) {
        self.hits += usize::from(is_hit);
        self.all += 1;
    }

    pub(super) fn row(self, name: &str) -> [String; 3] {
        let share = if self.all == 0 { "none".into() } else { format!("{:.3}", self.hits as f64 / self.all as f64) };
        [name.to_owned(), format!("{} of {}", self.hits, self.all), share]
    }
}

impl Bands {
    pub(super) fn add(&mut self, brief: &Value, is_right: bool) {
        let confidence = brief["confidence"].as_f64().unwrap_or_default();
        self.0[BANDS.iter().rposition(|start| confidence >= *start).unwrap_or(0)].add(is_right);
    }

    pub(super) fn print(&self, heading: &str) {
        let rows = BANDS.iter().zip(self.0).map(|(start, tally)| tally.row(&format!("from {start:.1}")));
        output::table(["confidence", heading, "share"], rows);
    }
}

/// A text's words alone, in lower case.
pub(super) fn plain(text: &str) -> String {
    let text = text.to_lowercase();
    Vec::from_iter(text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())).join(" ")
}
