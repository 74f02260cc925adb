//! Recognises an answer that is only a notice of a usage limit.

use std::sync::LazyLock;

use chrono::{DateTime, TimeDelta, Utc};
use regex::Regex;

use crate::schedule::Ending;

/// Anchored and short, so that an answer about rate limits is not taken for one.
pub(super) fn is_notice(text: &str) -> bool {
    static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"^(claude( ai)? )?(usage|session|weekly|[0-9]+-hour) limit reached|^you('|’)(ve (hit|reached) your( [a-z0-9-]+){0,2} limit|re out of (extra )?usage)";
        Regex::new(start).expect("the pattern is fixed and valid")
    });
    text.len() < 400 && NOTICE.is_match(&text.trim().to_lowercase())
}

/// Sleeps until the reset if its time is known. Otherwise the stage fails without spending its retries, since a
/// guess could be hours out.
pub(super) fn ending(notice: &str, resets_at: Option<DateTime<Utc>>, now: DateTime<Utc>) -> Ending {
    match resets_at.or_else(|| reset_in(notice, now)) {
        Some(time) => Ending::Limited(time),
        None => Ending::Impossible(format!(
            "The agent is at its usage limit; resume the run once that is lifted. {}",
            notice.trim()
        )),
    }
}

/// Reads `…|1782348600` and `try again in 2 hours 5 minutes`.
fn reset_in(notice: &str, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    if let Some((_, stamp)) = notice.rsplit_once('|') {
        return DateTime::from_timestamp(stamp.trim().parse().ok()?, 0);
    }
    let notice = notice.to_lowercase();
    let wait = notice.split_once("try again in ")?.1.split('.').next()?.replace([',', ' '], "").replace("and", "");
    now.checked_add_signed(TimeDelta::from_std(humantime::parse_duration(&wait).ok()?).ok()?)
}
