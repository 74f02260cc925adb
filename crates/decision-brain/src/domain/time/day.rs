//! The spellings of a day, which are the same in an argument, a file's name, front matter and a table's cell.

use chrono::NaiveDate;
use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The longest spelling is "30th September, 2026", with some room for spaces.
const MAX_DAY_BYTES: usize = 24;

/// Which comes first in a date that is all figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DateOrder {
    /// As in 31/01/2026.
    DayFirst,
    /// As in 1/31/2026.
    MonthFirst,
}

impl DateOrder {
    /// The order that all these proofs show, if there are any and they agree.
    pub(crate) fn agreed(mut proofs: impl Iterator<Item = Self>) -> Option<Self> {
        proofs.next().filter(|first| proofs.all(|other| other == *first))
    }
}

/// A day in figures with its year last, such as `03/04/2026`. At least one of its readings exists.
pub(crate) struct NumericDay {
    pub day_first: Option<NaiveDate>,
    pub month_first: Option<NaiveDate>,
}

impl NumericDay {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let shape = regex!(r"^([0-9]{1,2})([-./])([0-9]{1,2})[-./]((?:19|20)?[0-9]{2})$");
        let (_, [first, mark, second, year]) = shape.captures(text)?.extract();
        // `1.2.10` is a version.
        if mark == "." && year.len() == 2 && first.len() + second.len() < 4 {
            return None;
        }
        let year = year.parse::<i32>().ok().map(|year| if year < 100 { year + 2000 } else { year })?;
        let (first, second) = (first.parse().ok()?, second.parse().ok()?);
        let day_first = NaiveDate::from_ymd_opt(year, second, first);
        // Those who write dots put the day first.
        let month_first = NaiveDate::from_ymd_opt(year, first, second).filter(|_| mark != "." || day_first.is_none());
        day_first.or(month_first).map(|_| Self { day_first, month_first })
    }

    /// The day, unless it could be two.
    pub(crate) fn certain(&self) -> Option<NaiveDate> {
        self.day_first.or(self.month_first).filter(|day| self.month_first.is_none_or(|other| other == *day))
    }

    /// The day, unless it could be two and no order is known.
    pub(crate) fn settled(&self, order: Option<DateOrder>) -> Option<NaiveDate> {
        self.certain().or_else(|| self.read(order?))
    }

    pub(crate) fn read(&self, order: DateOrder) -> Option<NaiveDate> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
        }
    }

    /// The order that it must be in, if it has only one reading.
    pub(crate) fn proven_order(&self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (None, _) => Some(DateOrder::MonthFirst),
            (_, None) => Some(DateOrder::DayFirst),
            _ => None,
        }
    }
}

/// The day, if the text is nothing else and has its year first or its month in words.
pub(crate) fn plain_day(text: &str) -> Option<NaiveDate> {
    if text.len() > MAX_DAY_BYTES || !regex!(r"(?:19|20)[0-9]{2}").is_match(text) {
        return None;
    }
    let words = regex!(r"([0-9])(?:st|nd|rd|th)\b|[-/._, ]+").replace_all(text, "$1 ").replace("Sept ", "Sep ");
    let has_year_first = regex!(r"^[0-9]{4} ").is_match(&words);
    let formats: &[&str] = if has_year_first { &["%Y %m %d"] } else { &["%d %B %Y", "%B %d %Y"] };
    let is_three_words = words.split_whitespace().count() == 3;
    formats.iter().filter(|_| is_three_words).find_map(|format| NaiveDate::parse_from_str(words.trim(), format).ok())
}
