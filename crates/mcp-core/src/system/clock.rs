//! The time, at the precision that the store keeps and as people say it.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use crate::text::wording::counted;

/// The present moment in whole milliseconds, so that it reads back from the store as it was written.
pub fn now() -> DateTime<Utc> {
    Utc::now().trunc_subsecs(3)
}

/// A stretch of time in its largest whole unit: "3 days".
pub fn in_words(span: TimeDelta) -> String {
    const DAY: i64 = 86_400;
    let seconds = span.num_seconds().abs();
    let units = [("year", 365 * DAY), ("month", 30 * DAY), ("day", DAY), ("hour", 3600), ("minute", 60)];
    let (unit, length) = units.into_iter().find(|(_, length)| seconds >= *length).unwrap_or(("second", 1));
    counted(seconds / length, unit)
}

/// `moment` as seen from `now`: "3 days ago", "just now" or "in 2 hours".
pub fn relative(moment: DateTime<Utc>, now: DateTime<Utc>) -> String {
    match (now - moment).num_seconds() {
        60.. => format!("{} ago", in_words(now - moment)),
        -5.. => "just now".into(),
        _ => format!("in {}", in_words(moment - now)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_told_in_its_largest_whole_unit() {
        let now = now();
        for (seconds_ago, words) in
            [(0, "just now"), (60, "1 minute ago"), (300_000, "3 days ago"), (-7200, "in 2 hours")]
        {
            assert_eq!(relative(now - TimeDelta::seconds(seconds_ago), now), words);
        }
    }
}
