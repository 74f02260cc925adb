//! Times, costs and logs as people read them, in the terminal and on the pages alike.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, Utc};
use regex::Regex;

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

/// A log without the sequences that would colour a terminal, and with each redrawn line on a line of its own.
pub(crate) fn without_colours(log: &str) -> Cow<'_, str> {
    static SEQUENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\([0-B])")
            .expect("the pattern is fixed and valid")
    });
    match SEQUENCE.replace_all(log, "") {
        plain if plain.contains('\r') => plain.replace("\r\n", "\n").replace('\r', "\n").into(),
        plain => plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_costs_and_logs_read_plainly() {
        let times = [12, 1240, 42_000, 125_000, 7_380_000].map(|millis| duration(Duration::from_millis(millis)));
        assert_eq!(times, ["12 ms", "1.2 s", "42 s", "2 min 5 s", "2 h 3 min"]);
        let costs = [cost(None, false), cost(Some(0.0), true), cost(Some(0.0042), true), cost(Some(1.5), false)];
        assert_eq!(costs, ["unknown", "", "$0.0042", "at least $1.50"]);
        assert_eq!(without_colours("\x1b[1;31merror\x1b[0m\r\n1%\r2%"), "error\n1%\n2%");
    }
}
