//! Finds the dates that files carry in their names, headers and cells.

use chrono::{DateTime, NaiveDate};
use regex::{Captures, regex};

pub use crate::domain::time::DateOrder;
use crate::domain::time::{NumericDay, plain_day};

/// A time stamp as it is, or else the first unambiguous date in the text.
pub(super) fn stamp_in(text: &str) -> Option<String> {
    let stamp = DateTime::parse_from_rfc3339(text.trim()).or_else(|_| DateTime::parse_from_rfc2822(text.trim()));
    stamp.map(|stamp| stamp.to_rfc3339()).ok().or_else(|| Some(date_in(text)?.to_string()))
}

/// The first date that can be read in only one way.
pub(super) fn date_in(text: &str) -> Option<NaiveDate> {
    let candidates = regex!(
        r"(?x) (?:^|[^0-9]) (
            (?:19|20)[0-9]{2} [-/._] [0-9]{1,2} [-/._] [0-9]{1,2} | 20[0-9]{6}
          | [0-9]{1,2} [-/.] [0-9]{1,2} [-/.] (?:19|20)[0-9]{2}
          | [0-9]{1,2} (?:st|nd|rd|th|\.)? [-\x20] [A-Za-z]{3,9} \.? ,? [-\x20] [0-9]{4}
          | [A-Za-z]{3,9} \.? \x20 [0-9]{1,2} (?:st|nd|rd|th)? ,? \x20 [0-9]{4}
        ) (?:$|[^0-9])"
    );
    let read =
        |text: &str| plain_day(text).or_else(|| compact_date(text)).or_else(|| NumericDay::parse(text)?.certain());
    // Notion, Google Drive and others put an id in a file's name, and its digits may look like a date.
    let id = regex!(r"(?i-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-z]*[0-9]{8}[0-9a-z]*");
    let is_stamp = |word: &str| regex!(r"(?i)^(?:[a-z]{3,})?[0-9]{8}(?:T[0-9]{4,9}Z?|[a-z]{3,})?$").is_match(word);
    let text = id.replace_all(text, |word: &Captures| if is_stamp(&word[0]) { word[0].to_owned() } else { " ".into() });
    candidates.captures_iter(&text).find_map(|found| read(found.get(1)?.as_str()))
}

/// `20260301`, as in the names of Zoom's recordings.
fn compact_date(text: &str) -> Option<NaiveDate> {
    let digits = text.get(..8).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    NaiveDate::parse_from_str(digits, "%Y%m%d").ok()
}

/// A cell that is a date in figures with its year last, and whatever time follows it.
pub(super) struct NumericDate {
    day: NumericDay,
    pub time: String,
}

impl NumericDate {
    pub(super) fn in_cell(cell: &str) -> Option<Self> {
        let (_, [day, time]) = regex!(r"^([-./0-9]+)((?:,? [0-9]{1,2}:[0-9: APMapm]+)?)$").captures(cell)?.extract();
        Some(Self { day: NumericDay::parse(day)?, time: time.into() })
    }

    /// The day, unless it could be two and there is no `fallback`.
    pub(super) fn settled(&self, fallback: Option<DateOrder>) -> Option<NaiveDate> {
        self.day.settled(fallback)
    }

    pub(super) fn read(&self, order: DateOrder) -> Option<NaiveDate> {
        self.day.read(order)
    }

    pub(super) fn proven_order(&self) -> Option<DateOrder> {
        self.day.proven_order()
    }
}
