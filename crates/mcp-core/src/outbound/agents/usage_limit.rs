//! Recognises an answer that is only a notice of a usage limit, and reads when that resets.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, FixedOffset, Month, NaiveDate, NaiveTime, TimeDelta, Utc};
use regex::Regex;

use super::Ending;

/// Notices round their times and clocks differ, so one that passed this recently means "any moment", not "tomorrow".
const JUST_PASSED: TimeDelta = TimeDelta::minutes(10);
/// No limit lasts longer, so a date that seems further off is one that has passed.
const LONGEST_WAIT: TimeDelta = TimeDelta::days(32);

/// How the notices begin, in lower case.
const NOTICES: [&str; 12] = [
    r"(claude( ai)? )?(usage|session|weekly|[0-9]+-hour) limit reached",
    r"you('ve| have)? (hit|reached) your( [\w.'-]+){0,4} (limit|cap|budget)\b",
    r"you're out of ((extra )?usage|credits)",
    r"your (org|organi[sz]ation|workspace|team) is out of (usage|credits)",
    r"your seat type doesn't include",
    r"your usage allocation has been disabled",
    r"your group's usage limit is set to",
    r"\w+ [0-9.]+ requires usage credits",
    r"this service is disabled for your org",
    r"(your )?credit balance is too low",
    r"quota exceeded\. check your plan",
    r"you have exhausted your (daily quota|capacity)",
];

/// Anchored and short, so that an answer that only discusses rate limits is not taken for a notice.
pub(super) fn is_notice(text: &str) -> bool {
    static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r"(?-u)^(\[?(api )?error: )?({})", NOTICES.join("|"));
        Regex::new(&pattern).expect("the pattern is fixed and valid")
    });
    text.len() < 400 && NOTICE.is_match(&text.trim().to_lowercase().replace('’', "'"))
}

/// The time of the reset is left open unless it is given, since a guess could be hours out.
pub(super) fn ending(notice: &str, resets_at: Option<DateTime<Utc>>, now: DateTime<FixedOffset>) -> Ending {
    let words = notice.to_lowercase();
    let resets_at =
        resets_at.or_else(|| stamp(&words)).or_else(|| after_wait(&words, now)).or_else(|| on_the_clock(&words, now));
    Ending::Limited { notice: notice.trim().to_owned(), resets_at }
}

/// Reads `…|1782348600`.
fn stamp(notice: &str) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(notice.rsplit_once('|')?.1.trim().parse().ok()?, 0)
}

/// Reads `try again in 2 hours 5 minutes` and `resets in 45m`.
fn after_wait(notice: &str, now: DateTime<FixedOffset>) -> Option<DateTime<Utc>> {
    let (_, rest) =
        ["try again in ", "resets in ", "reset after "].into_iter().find_map(|lead| notice.split_once(lead))?;
    let wait = rest.split(['.', '\n']).next()?.replace([',', ' '], "").replace("and", "");
    now.to_utc().checked_add_signed(TimeDelta::from_std(humantime::parse_duration(&wait).ok()?).ok()?)
}

/// Reads `resets 3pm`, `resets nov 4 at 1:30pm (utc)` and `try again at sep 30th, 2026 4:05 pm`. The agent runs on
/// this machine, so a zone that it names or leaves out is that of `now`.
fn on_the_clock(notice: &str, now: DateTime<FixedOffset>) -> Option<DateTime<Utc>> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"(?<month>[a-z]{3,9}) (?<day>[0-9]{1,2})(st|nd|rd|th)?,?( (?<year>[0-9]{4}),?)?( at)? ";
        let time = r"(?<hour>[0-9]{1,2})(:(?<minute>[0-9]{2}))?\s?(?<half>[ap]m)\b";
        Regex::new(&format!(r"(resets?( at)?|try again at) ({date})?{time}")).expect("the pattern is fixed and valid")
    });
    let found = TIME.captures(notice)?;
    let number = |name| found.name(name)?.as_str().parse::<u32>().ok();
    let hour = number("hour")? % 12 + if &found["half"] == "pm" { 12 } else { 0 };
    let time = NaiveTime::from_hms_opt(hour, number("minute").unwrap_or(0), 0)?;
    let here = if notice.contains("(utc)") { now.naive_utc() } else { now.naive_local() };
    let days: Vec<NaiveDate> = match found.name("month") {
        None => here.date().pred_opt()?.iter_days().take(3).collect(),
        Some(month) => {
            let (month, day) = (month.as_str().parse::<Month>().ok()?.number_from_month(), number("day")?);
            let year = number("year").map_or(here.year(), u32::cast_signed);
            [year, year + 1].into_iter().filter_map(|year| NaiveDate::from_ymd_opt(year, month, day)).collect()
        }
    };
    let wait = days.into_iter().map(|day| day.and_time(time) - here).find(|wait| *wait > -JUST_PASSED)?;
    (wait < LONGEST_WAIT).then(|| now.to_utc() + wait.max(TimeDelta::minutes(1)))
}
