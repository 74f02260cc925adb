//! Reads the times in headers and labels. One time is often spread over several, such as "Year ended June 30," above
//! "2019", so each gives its parts, and these are put together for the cell.

mod reading;
mod sequence;

use chrono::{Datelike, Days, Months, NaiveDate};

pub(super) use sequence::{complete, movements};

use crate::domain::time::{Length, Period, Timeframe};
use crate::text::calendar::Calendar;

/// The parts of a time that some words give.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct TimeWords {
    /// A year that stands by itself.
    year: Option<i32>,
    /// The start of a run of years.
    first_year: Option<i32>,
    date: Option<NaiveDate>,
    /// A date in figures that could be two days: with its day first, and with its month first.
    ambiguous: Option<[NaiveDate; 2]>,
    month: Option<u32>,
    day: Option<u32>,
    quarter: Option<u32>,
    half: Option<u32>,
    months: Option<u32>,
    weeks: Option<u32>,
    relative: Option<(Length, i32)>,
    pub is_fiscal: bool,
    is_to_date: bool,
    /// "As at", or "year end".
    is_instant: bool,
    /// Whether it names several times, as "2019 vs. 2018" does.
    pub is_compared: bool,
}

impl TimeWords {
    pub(super) fn year(self) -> Option<i32> {
        self.year.or(self.date.map(|date| date.year()))
    }

    pub(super) fn is_dated(self) -> bool {
        self.year().is_some()
    }

    /// Whether it names a time of its own, if perhaps without the year, and not only the end or length of one.
    pub(super) fn is_placed(self) -> bool {
        self.is_dated() || self.names_part() || self.relative.is_some() || self.ambiguous.is_some()
    }

    fn names_part(self) -> bool {
        self.quarter.or(self.half).is_some() || self.month.is_some() && self.day.is_none() && !self.has_length()
    }

    fn has_length(self) -> bool {
        self.months.or(self.weeks).is_some()
    }

    /// The day, if that is all that it names.
    pub(super) fn single_day(self) -> Option<NaiveDate> {
        self.date.filter(|_| !self.has_length())
    }

    /// Whether it can narrow a year that a column names, as "Q1" can and "At 1 April" cannot.
    pub(super) fn narrows_year(self) -> bool {
        !self.is_dated() && (self.names_part() || self.has_length())
    }

    pub(super) fn has_day(self) -> bool {
        self.day.is_some() || self.date.is_some() || self.ambiguous.is_some()
    }

    /// What a title says of the table under it. The date of a meeting is not that of its figures, and of several
    /// years only their common end and length hold for all.
    pub(super) fn in_title(self) -> Self {
        let has_several = self.is_compared || self.date.zip(self.year).is_some_and(|(date, year)| date.year() != year);
        match self.date {
            date if has_several => Self {
                month: date.map(|date| date.month()).or(self.month),
                day: date.map(|date| date.day()).or(self.day),
                months: self.months,
                ..Self::default()
            }
            .in_title(),
            _ if self.has_day() && !self.has_length() && !self.is_instant => Self::default(),
            _ => self,
        }
    }

    /// The year in which months and quarters lie that name none, or else the period that is reported on.
    pub(super) fn set_in(self, mut calendar: Calendar) -> Calendar {
        let Some(year) = self.year() else { return calendar };
        match (self.month, self.quarter) {
            (Some(month), _) if self.date.is_none() => calendar.reported = Period::month(year, month),
            (_, Some(quarter)) => calendar.reported = Period::quarter(year, quarter),
            _ if self.date.is_none() => calendar.year = Period::year(year),
            _ => {}
        }
        calendar
    }

    /// These parts, with their gaps filled from a wider label's.
    pub(super) fn or(self, wider: Self) -> Self {
        let (month, day) = if self.month.is_some() { (self.month, self.day) } else { (wider.month, wider.day) };
        let (months, weeks) = if self.has_length() { (self.months, self.weeks) } else { (wider.months, wider.weeks) };
        Self {
            year: self.year.or(wider.year),
            first_year: if self.year.is_some() { self.first_year } else { wider.first_year },
            date: self.date.or(wider.date.filter(|_| self.year.is_none())),
            ambiguous: self.ambiguous.or(wider.ambiguous),
            month,
            day,
            quarter: self.quarter.or(wider.quarter),
            half: self.half.or(wider.half),
            months,
            weeks,
            relative: self.relative.or(wider.relative),
            is_fiscal: self.is_fiscal || wider.is_fiscal,
            is_to_date: self.is_to_date || wider.is_to_date,
            is_instant: self.is_instant || wider.is_instant,
            is_compared: self.is_compared || wider.is_compared,
        }
    }

    /// A bare year or date, under words such as "Years ended June 30" that stand somewhere else in the table.
    pub(super) fn in_period(self, wider: Self) -> Self {
        if !self.is_dated() || self.names_part() || self.first_year.is_some() || self.is_instant && wider.has_length() {
            return self;
        }
        let end = wider.date.map(|date| (date.month(), date.day())).or(wider.month.zip(wider.day));
        // Years that lie after "as of 31 December 2019" are whole ones, in which something falls due.
        let (month, day) = end.filter(|_| self.year <= wider.year().or(self.year)).unzip();
        let Self { months, weeks, is_fiscal, is_instant, .. } = wider;
        if month.is_none() && self.date.is_none() && self.month.is_none() && months != Some(12) {
            return self;
        }
        self.or(Self { month, day, months, weeks, is_fiscal, is_instant, ..Self::default() })
    }

    /// A cell's time, where this is its column's.
    pub(super) fn with_row(self, row: Self) -> Self {
        match self.is_dated() {
            true if row.narrows_year() && !self.names_part() => {
                Self { year: self.year, is_fiscal: self.is_fiscal, ..Self::default() }.or(row)
            }
            true => self,
            false if self.names_part() && row.is_dated() => {
                self.or(Self { year: row.year(), is_fiscal: row.is_fiscal, ..Self::default() })
            }
            false => row.or(self),
        }
    }

    pub(super) fn timeframe(self, fiscal_year_start: u32) -> Option<Timeframe> {
        let year = self.year()?;
        let first_month = if self.is_fiscal { fiscal_year_start } else { 1 };
        let named = |period: Option<Period>| Timeframe::fiscal(period?, first_month);
        let whole = named(Period::year(year))?;
        let from_start = |months: u32| whole.first.checked_add_months(Months::new(months))?.pred_opt();
        let last = match (self.date, self.month, self.day) {
            (Some(date), ..) => Some(date),
            (_, Some(month), Some(day)) if self.quarter.is_none() => NaiveDate::from_ymd_opt(year, month, day),
            (_, Some(month), None) => {
                let is_early = first_month > 1 && month >= first_month && !self.has_length();
                Some(Period::month(year - i32::from(is_early), month)?.last_day())
            }
            _ => None,
        };
        let frame = match (last, self.weeks, self.months) {
            (Some(last), Some(weeks), _) => {
                Timeframe::between(last.succ_opt()? - Days::new(u64::from(weeks) * 7), last)
            }
            // "Year ended December 31, 2025" above "First quarter".
            (Some(last), _, Some(12)) if self.quarter.is_some() => {
                Timeframe::months_to(3, Timeframe::months_to(3 * (4 - self.quarter?), last)?.first.pred_opt()?)?
            }
            (Some(last), ..) if self.quarter.is_some() && self.has_day() => Timeframe::months_to(3, last)?,
            (Some(last), _, Some(months)) if !self.names_part() => Timeframe::months_to(months, last)?,
            (Some(last), ..) if self.is_to_date => {
                let first = last.with_day(1)?.with_month(first_month)?;
                Timeframe::between(if first > last { first.with_year(last.year() - 1)? } else { first }, last)
            }
            (Some(last), ..) if !self.has_day() => Timeframe::between(last.with_day(1)?, last),
            (Some(last), ..) if self.is_fiscal && !self.is_instant => Timeframe::months_to(12, last)?,
            (Some(last), ..) => Timeframe::day(last),
            _ => match (self.quarter, self.half, self.first_year) {
                (Some(quarter), ..) if self.is_to_date => Timeframe::between(whole.first, from_start(quarter * 3)?),
                (Some(quarter), ..) => named(Period::quarter(year, quarter))?,
                (_, Some(half @ (1 | 2)), _) => Timeframe::months_to(6, from_start(half * 6)?)?,
                (.., Some(first)) => named(Period::year(first))?.joined(whole),
                _ if self.is_to_date || matches!(self.months, Some(6 | 9)) => {
                    Timeframe::between(whole.first, from_start(self.months?)?)
                }
                _ if self.months.is_some_and(|months| months != 12) || self.weeks.is_some_and(|weeks| weeks < 52) => {
                    return None;
                }
                _ => whole,
            },
        };
        Some(Timeframe { year, ..frame })
    }
}
