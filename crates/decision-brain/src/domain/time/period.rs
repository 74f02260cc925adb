//! The year, quarter or month that a fact speaks of.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use chrono::{Datelike, Month, NaiveDate};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// Books are closed on the last working day, or the last Saturday.
const CLOSING_DAYS: i64 = 6;

/// A year, a quarter or a month, written `2026`, `2026-Q3` or `2026-03`.
///
/// Periods sort by their end, and a shorter one comes after a longer one that ends with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period {
    /// Counted in months from January of year 0.
    last_month: i32,
    length: Length,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Length {
    Year,
    Quarter,
    Month,
}

/// Text that is not a period.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a period is written 2026, 2026-Q3 or 2026-03")]
#[non_exhaustive]
pub struct InvalidPeriod;

impl Period {
    /// A whole year, from 1000 to 9999.
    pub fn year(year: i32) -> Option<Self> {
        Self::ending(year, 12, Length::Year)
    }

    /// A quarter, from 1 to 4.
    pub fn quarter(year: i32, quarter: u32) -> Option<Self> {
        Self::ending(year, quarter.checked_mul(3)?, Length::Quarter)
    }

    /// A month, from 1 to 12.
    pub fn month(year: i32, month: u32) -> Option<Self> {
        Self::ending(year, month, Length::Month)
    }

    fn ending(year: i32, month: u32, length: Length) -> Option<Self> {
        let is_valid = (1000..=9999).contains(&year) && (1..=12).contains(&month);
        is_valid.then(|| Self { last_month: year * 12 + month as i32 - 1, length })
    }

    /// Its length: 12, 3 or 1.
    pub fn months(self) -> u32 {
        self.length.months()
    }

    pub(crate) fn length(self) -> Length {
        self.length
    }

    /// Its first day.
    pub fn first_day(self) -> NaiveDate {
        first_day_of(self.last_month + 1 - self.months() as i32)
    }

    /// Its last day.
    pub fn last_day(self) -> NaiveDate {
        first_day_of(self.last_month + 1).pred_opt().unwrap_or_default()
    }

    /// Whether `other` lies wholly inside it.
    pub fn contains(self, other: Self) -> bool {
        self.first_day() <= other.first_day() && other.last_month <= self.last_month
    }

    /// The period of the same length that is `steps` later, or earlier if negative.
    pub fn shifted(self, steps: i32) -> Option<Self> {
        let last_month = self.last_month.checked_add(steps.checked_mul(self.months() as i32)?)?;
        Self::ending(last_month.div_euclid(12), last_month.rem_euclid(12) as u32 + 1, self.length)
    }

    /// As it is said in a sentence: `March 2022`, `Q3 2026` or `2026`.
    pub fn in_words(self) -> String {
        let end = self.last_day();
        match self.length {
            Length::Year => end.year().to_string(),
            Length::Quarter => format!("Q{} {}", end.quarter(), end.year()),
            Length::Month => {
                format!("{} {}", Month::try_from(end.month() as u8).map_or("", |month| month.name()), end.year())
            }
        }
    }

    /// Whether the day is one of its last few or later, so that what holds then is taken for its close.
    pub(crate) fn is_closing_on(self, day: NaiveDate) -> bool {
        (self.last_day() - day).num_days() <= CLOSING_DAYS
    }
}

impl Length {
    pub(crate) fn months(self) -> u32 {
        match self {
            Self::Year => 12,
            Self::Quarter => 3,
            Self::Month => 1,
        }
    }
}

fn first_day_of(month: i32) -> NaiveDate {
    NaiveDate::from_ymd_opt(month / 12, (month % 12) as u32 + 1, 1).unwrap_or_default()
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month) = (self.last_month / 12, self.last_month % 12 + 1);
        match self.length {
            Length::Year => write!(formatter, "{year}"),
            Length::Quarter => write!(formatter, "{year}-Q{}", month / 3),
            Length::Month => write!(formatter, "{year}-{month:02}"),
        }
    }
}

impl FromStr for Period {
    type Err = InvalidPeriod;

    fn from_str(text: &str) -> Result<Self, InvalidPeriod> {
        let parse = |text: &str| {
            let Some((year, part)) = text.split_once('-') else { return Self::year(text.parse().ok()?) };
            match part.strip_prefix(['Q', 'q']) {
                Some(quarter) => Self::quarter(year.parse().ok()?, quarter.parse().ok()?),
                None => Self::month(year.parse().ok()?, part.parse().ok()?),
            }
        };
        parse(text.trim()).ok_or(InvalidPeriod)
    }
}

impl TryFrom<String> for Period {
    type Error = InvalidPeriod;

    fn try_from(text: String) -> Result<Self, InvalidPeriod> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl JsonSchema for Period {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "description": "A year, quarter or month: `2026`, `2026-Q3` or `2026-03`." })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_know_their_days_and_their_names() {
        for (text, first, last, words) in [
            ("2026", "2026-01-01", "2026-12-31", "2026"),
            ("2026-Q3", "2026-07-01", "2026-09-30", "Q3 2026"),
            ("2024-02", "2024-02-01", "2024-02-29", "February 2024"),
        ] {
            let period: Period = text.parse().unwrap();
            let found = [period.to_string(), period.first_day().to_string(), period.last_day().to_string()];
            assert_eq!(found, [text, first, last]);
            assert_eq!(period.in_words(), words);
        }
    }

    #[test]
    fn other_text_is_not_a_period() {
        for text in ["", "26", "2026-13", "2026-Q5", "2026-Q0", "2026-03-01", "March", "2026-Q4294967295"] {
            assert_eq!(text.parse::<Period>(), Err(InvalidPeriod), "{text}");
        }
    }

    #[test]
    fn shifting_crosses_years() {
        assert_eq!(Period::month(2026, 1).unwrap().shifted(-1), Period::month(2025, 12));
        assert_eq!(Period::quarter(2026, 4).unwrap().shifted(1), Period::quarter(2027, 1));
    }
}
