//! A run of days that a question, a table's header or a filter names.

use chrono::{Datelike, Months, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Period;

/// The days from `first` to `last`, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Timeframe {
    pub first: NaiveDate,
    pub last: NaiveDate,
    /// The year by which it is named: 2019 for the fiscal year that ends in March 2019.
    pub year: i32,
}

impl Timeframe {
    pub(crate) fn between(first: NaiveDate, last: NaiveDate) -> Self {
        Self { first, last, year: last.year() }
    }

    pub(crate) fn day(day: NaiveDate) -> Self {
        Self::between(day, day)
    }

    /// So many months, up to and including `last`.
    pub(crate) fn months_to(months: u32, last: NaiveDate) -> Option<Self> {
        Some(Self::between(last.succ_opt()?.checked_sub_months(Months::new(months))?, last))
    }

    /// A year or quarter of a fiscal year that starts in this month, and is named for the year in which it ends.
    pub(crate) fn fiscal(period: Period, first_month: u32) -> Option<Self> {
        let early = Months::new((13 - first_month.clamp(1, 12)) % 12);
        let last = period.last_day().succ_opt()?.checked_sub_months(early)?.pred_opt()?;
        Some(Self { year: period.last_day().year(), ..Self::months_to(period.months(), last)? })
    }

    /// From the start of the earlier to the end of the later.
    pub(crate) fn joined(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last), year: self.year.max(other.year) }
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    /// Its length to the nearest month, so that a year of 52 weeks has 12 and a day has none.
    pub(crate) fn months(self) -> u32 {
        (((self.last - self.first).num_days() + 1) as f64 / 30.44).round() as u32
    }

    /// The calendar year, quarter or month that it is exactly.
    pub(crate) fn period(self) -> Option<Period> {
        let (year, last) = (self.last.year(), self.last);
        let periods = [Period::year(year), Period::quarter(year, last.quarter()), Period::month(year, last.month())];
        periods.into_iter().flatten().find(|period| (period.first_day(), period.last_day()) == (self.first, last))
    }

    /// As it is said in a sentence: "March 2026", "5 March 2026" or "July 2025 to June 2026".
    pub(crate) fn in_words(self) -> String {
        if let Some(period) = self.period() {
            return period.in_words();
        }
        let is_whole_months = self.first.day() == 1 && self.last.succ_opt().is_some_and(|next| next.day() == 1);
        let format = if is_whole_months { "%B %Y" } else { "%-d %B %Y" };
        match self.first == self.last {
            true => self.last.format(format).to_string(),
            false => format!("{} to {}", self.first.format(format), self.last.format(format)),
        }
    }
}

impl From<Period> for Timeframe {
    fn from(period: Period) -> Self {
        Self::between(period.first_day(), period.last_day())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fiscal_year_is_named_for_the_year_in_which_it_ends() {
        for (period, first_month, expected) in [
            ("2026", 1, "2026"),
            ("2026", 7, "July 2025 to June 2026"),
            ("2026-Q1", 4, "Q2 2025"),
            ("2026-Q4", 2, "November 2025 to January 2026"),
        ] {
            let frame = Timeframe::fiscal(period.parse().unwrap(), first_month).unwrap();
            assert_eq!((frame.in_words().as_str(), frame.year), (expected, 2026));
        }
    }
}
