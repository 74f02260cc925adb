//! Finds the dates that files carry in their names, headers and cells.

use chrono::{DateTime, NaiveDate};

use super::pattern;

/// A time stamp as it is, or else the first unambiguous date in the text.
pub(super) fn stamp_in(text: &str) -> Option<String> {
    let stamp = DateTime::parse_from_rfc3339(text.trim()).or_else(|_| DateTime::parse_from_rfc2822(text.trim()));
    stamp.map(|stamp| stamp.to_rfc3339()).ok().or_else(|| Some(date_in(text)?.to_string()))
}

/// The first date that has its year first or its month in words.
pub(super) fn date_in(text: &str) -> Option<NaiveDate> {
    let candidates = pattern!(
        r"(?x) (?:^|[^0-9]) (
            (?:19|20)[0-9]{2} [-/._] [0-9]{1,2} [-/._] [0-9]{1,2} | 20[0-9]{6}
          | [0-9]{1,2} (?:st|nd|rd|th|\.)? [-\x20] [A-Za-z]{3,9} \.? ,? [-\x20] [0-9]{4}
          | [A-Za-z]{3,9} \.? \x20 [0-9]{1,2} (?:st|nd|rd|th)? ,? \x20 [0-9]{4}
        ) (?:$|[^0-9])"
    );
    candidates.captures_iter(text).find_map(|found| whole_date(&found[1]).or_else(|| compact_date(&found[1])))
}

/// The date, if the text is nothing else and has its year first or its month in words.
pub(super) fn whole_date(text: &str) -> Option<NaiveDate> {
    if text.len() > 24 || !pattern!(r"(?:19|20)[0-9]{2}").is_match(text) {
        return None;
    }
    let words = pattern!(r"([0-9])(?:st|nd|rd|th)\b|[-/._, ]+").replace_all(text, "$1 ").replace("Sept ", "Sep ");
    let has_year_first = pattern!(r"^[0-9]{4} ").is_match(&words);
    let formats: &[&str] = if has_year_first { &["%Y %m %d"] } else { &["%d %B %Y", "%B %d %Y"] };
    let is_three_words = words.split_whitespace().count() == 3;
    formats.iter().filter(|_| is_three_words).find_map(|format| NaiveDate::parse_from_str(words.trim(), format).ok())
}

/// `20260301`, as in the names of Zoom's recordings.
pub(super) fn compact_date(text: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text.get(..8)?, "%Y%m%d").ok()
}
