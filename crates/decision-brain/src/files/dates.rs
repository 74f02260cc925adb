//! Finds the dates that files carry in their names, headers and cells.

use chrono::{DateTime, NaiveDate};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern;

/// Which comes first in a date that is all figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum DateOrder {
    /// As in 31/01/2026.
    DayFirst,
    /// As in 1/31/2026.
    MonthFirst,
}

/// A time stamp as it is, or else the first unambiguous date in the text.
pub(super) fn stamp_in(text: &str) -> Option<String> {
    let stamp = DateTime::parse_from_rfc3339(text.trim()).or_else(|_| DateTime::parse_from_rfc2822(text.trim()));
    stamp.map(|stamp| stamp.to_rfc3339()).ok().or_else(|| Some(date_in(text)?.to_string()))
}

/// The first date that can be read in only one way.
pub(super) fn date_in(text: &str) -> Option<NaiveDate> {
    let candidates = pattern!(
        r"(?x) (?:^|[^0-9]) (
            (?:19|20)[0-9]{2} [-/._] [0-9]{1,2} [-/._] [0-9]{1,2} | 20[0-9]{6}
          | [0-9]{1,2} [-/.] [0-9]{1,2} [-/.] (?:19|20)[0-9]{2}
          | [0-9]{1,2} (?:st|nd|rd|th|\.)? [-\x20] [A-Za-z]{3,9} \.? ,? [-\x20] [0-9]{4}
          | [A-Za-z]{3,9} \.? \x20 [0-9]{1,2} (?:st|nd|rd|th)? ,? \x20 [0-9]{4}
        ) (?:$|[^0-9])"
    );
    let read =
        |text| whole_date(text).or_else(|| compact_date(text)).or_else(|| NumericDate::in_cell(text)?.settled(None));
    candidates.captures_iter(text).find_map(|found| read(found.get(1)?.as_str()))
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
    let digits = text.get(..8).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    NaiveDate::parse_from_str(digits, "%Y%m%d").ok()
}

/// A date in figures with its year last, and whatever time follows it.
pub(super) struct NumericDate {
    pub first: u32,
    pub second: u32,
    year: i32,
    is_dotted: bool,
    pub time: String,
}

impl NumericDate {
    pub(super) fn in_cell(cell: &str) -> Option<Self> {
        let shape =
            pattern!(r"^([0-9]{1,2})([-./])([0-9]{1,2})[-./]((?:19|20)?[0-9]{2})((?:,? [0-9]{1,2}:[0-9: APMapm]+)?)$");
        let (_, [first, mark, second, year, time]) = shape.captures(cell)?.extract();
        // `1.2.10` is a version.
        if mark == "." && year.len() == 2 && first.len() + second.len() < 4 {
            return None;
        }
        let year = year.parse::<i32>().ok().map(|year| if year < 100 { year + 2000 } else { year })?;
        let date = Self {
            first: first.parse().ok()?,
            second: second.parse().ok()?,
            year,
            is_dotted: mark == ".",
            time: time.into(),
        };
        date.read(DateOrder::DayFirst).or(date.read(DateOrder::MonthFirst)).map(|_| date)
    }

    /// The day, unless it could be two and there is no `fallback`.
    pub(super) fn settled(&self, fallback: Option<DateOrder>) -> Option<NaiveDate> {
        let either = (self.first == self.second).then_some(DateOrder::DayFirst);
        self.read(self.proven_order().or(fallback).or(either)?)
    }

    fn read(&self, order: DateOrder) -> Option<NaiveDate> {
        match order {
            DateOrder::DayFirst => NaiveDate::from_ymd_opt(self.year, self.second, self.first),
            DateOrder::MonthFirst => NaiveDate::from_ymd_opt(self.year, self.first, self.second),
        }
    }

    pub(super) fn proven_order(&self) -> Option<DateOrder> {
        match (self.read(DateOrder::DayFirst), self.read(DateOrder::MonthFirst)) {
            (None, _) => Some(DateOrder::MonthFirst),
            (_, None) => Some(DateOrder::DayFirst),
            _ => self.is_dotted.then_some(DateOrder::DayFirst),
        }
    }
}
