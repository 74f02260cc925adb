//! Sums up and prints the times that a benchmark took.

use std::time::Duration;

/// There must be at least one.
pub(super) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

/// "4.20 ms", "42.0 ms" or "420 ms": fewer decimals as the time grows.
pub(super) fn millis(time: Duration) -> String {
    let millis = time.as_secs_f64() * 1e3;
    let decimals = match millis {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{millis:.decimals$} ms")
}
