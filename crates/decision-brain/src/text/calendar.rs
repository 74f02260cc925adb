//! Turns the times that a text names, such as "last month" or "Q3", into periods.

use chrono::{Datelike, NaiveDate};

use super::language::{When, Year};
use crate::domain::time::{Length, Period};

/// Stands in for the year of a report that never gives it, so that its quarters can still be told apart.
pub(crate) const UNKNOWN_YEAR: i32 = 1500;

/// The dates that give "last month" or "Q3" a meaning in one source.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Calendar {
    /// The day of writing, unless that cannot be told.
    pub today: Option<NaiveDate>,
    /// The period that the text, or this part of it, reports on.
    pub reported: Option<Period>,
    /// The year of every month and quarter that names none, where a caption gives it.
    pub year: Option<Period>,
}

impl Calendar {
    pub(crate) fn on(today: Option<NaiveDate>) -> Self {
        Self { today, reported: None, year: None }
    }

    /// The period that these words mean. One without a year is the latest so far, or the next for what lies ahead.
    pub(crate) fn place(self, when: When, is_ahead: bool) -> Option<Period> {
        match when {
            When::Named { length, number, year } => self.numbered(length, number, year, is_ahead),
            When::Day { month, year } => self.numbered(Length::Month, month, year, is_ahead),
            When::Ended { length, month, year } => {
                let own = self.reported.filter(|reported| {
                    reported.length() == length
                        && (year == Year::Unstated || year == Year::Stated(reported.last_day().year()))
                });
                own.or_else(|| around(self.numbered(Length::Month, month, year, is_ahead)?.last_day(), length))
            }
            When::Relative { length, offset } => self.relative(length, offset, is_ahead),
            When::Reported(length) => match self.reported {
                Some(reported) if reported.months() <= length.months() => {
                    let own = around(reported.last_day(), length)?;
                    if is_ahead && own.last_day() == reported.last_day() { own.shifted(1) } else { Some(own) }
                }
                _ => around(self.today.filter(|_| is_ahead)?, length),
            },
            When::Other => None,
        }
    }

    pub(crate) fn has_ended(self, period: Period) -> bool {
        self.today.is_none_or(|today| period.last_day() <= today)
    }

    /// Whether the period is over or in its last days, so that a level is its closing one.
    pub(crate) fn is_closing(self, period: Period) -> bool {
        self.today.is_none_or(|today| period.is_closing_on(today))
    }

    fn relative(self, length: Length, offset: i32, is_ahead: bool) -> Option<Period> {
        // A report on March that is written in April calls March both "this month" and "last month".
        let Some(reported) = self.reported.filter(|reported| reported.months() <= length.months()) else {
            return around(self.today?, length)?.shifted(offset);
        };
        let own = around(reported.last_day(), length)?;
        match self.today.and_then(|today| around(today, length)) {
            Some(current) if offset < 0 && length != Length::Quarter => current.shifted(offset),
            _ if offset == 0
                && is_ahead
                && own.last_day() == reported.last_day()
                && self.today.is_none_or(|today| today > own.last_day()) =>
            {
                own.shifted(1)
            }
            _ => own.shifted(offset),
        }
    }

    fn numbered(self, length: Length, number: u32, year: Year, is_ahead: bool) -> Option<Period> {
        let in_year = |year| match length {
            Length::Year => Period::year(year),
            Length::Quarter => Period::quarter(year, number),
            Length::Month => Period::month(year, number),
        };
        match year {
            Year::Stated(year) => in_year(year),
            Year::Relative(offset) => in_year(self.relative(Length::Year, offset, is_ahead)?.last_day().year()),
            Year::Unstated if self.year.is_some() => in_year(self.year?.last_day().year()),
            Year::Unstated => {
                // A fiscal year's quarters may run ahead of the calendar's.
                let reported = self.reported.map(Period::last_day);
                let day = if length == Length::Quarter { reported.or(self.today) } else { self.today.or(reported) }?;
                let period = in_year(day.year())?;
                match is_ahead {
                    true if period.last_day() < day || Some(period) == self.reported && length == Length::Quarter => {
                        in_year(day.year() + 1)
                    }
                    false if period.first_day() > day => in_year(day.year() - 1),
                    _ => Some(period),
                }
            }
        }
    }
}

/// The year, quarter or month that holds this day.
pub(crate) fn around(day: NaiveDate, length: Length) -> Option<Period> {
    match length {
        Length::Year => Period::year(day.year()),
        Length::Quarter => Period::quarter(day.year(), day.quarter()),
        Length::Month => Period::month(day.year(), day.month()),
    }
}

/// Whether the period was placed only against [`UNKNOWN_YEAR`].
pub(crate) fn lacks_year(period: Period) -> bool {
    period.last_day().year().abs_diff(UNKNOWN_YEAR) < 100
}
