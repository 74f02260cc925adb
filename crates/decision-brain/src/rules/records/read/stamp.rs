//! Reads a cell that is a day, perhaps with a time, or a month.
//!
//! It runs on millions of cells, so it makes one pass and allocates nothing.

use chrono::{Month, NaiveDate, Weekday};

use crate::domain::records::{SECONDS_IN_DAY, seconds_of};

const MAX_STAMP_BYTES: usize = 48;
/// The day from which spreadsheets count, in days before 1970.
const SPREADSHEET_EPOCH: i64 = 25_569;

/// A time whose order of day and month may still be open. Both readings are in seconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    pub day_first: Option<i64>,
    pub month_first: Option<i64>,
    pub is_month: bool,
}

impl Stamp {
    pub(super) fn parse(cell: &str) -> Option<Self> {
        if !(6..=MAX_STAMP_BYTES).contains(&cell.len()) {
            return None;
        }
        let (day, time) = match cell.find(':') {
            Some(colon) => {
                let day = cell[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
                (day.trim_end_matches(" at ").trim_end_matches(['T', ' ', ',']), time_of_day(&cell[day.len()..])?)
            }
            None => (cell, 0),
        };
        let mut parts = day.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).peekable();
        parts.next_if(|part| part.parse::<Weekday>().is_ok());
        let (first, second, third) = (parts.next()?, parts.next()?, parts.next());
        if parts.next().is_some() {
            return None;
        }
        let at = |year: &str, month: Option<u32>, day: &str| {
            let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
            Some(seconds_of(NaiveDate::from_ymd_opt(year_in(year)?, month?, small(day)?)?) + time)
        };
        let certain = |time: Option<i64>| time.map(|time| Self { is_month: third.is_none(), ..Self::at(time) });
        match (month_named(first), third) {
            (Some(month), None) if second.len() == 4 || day.contains('-') => certain(at(second, Some(month), "1")),
            (Some(month), Some(year)) => certain(at(year, Some(month), second)),
            // With a point, "2026.03" is a number.
            (_, None) if day.contains(['.', ',', ' ']) => None,
            (_, None) if first.len() == 4 && second.len() == 2 => certain(at(first, small(second), "1")),
            (_, None) => certain(at(second, small(first), "1").filter(|_| second.len() == 4)),
            (_, Some(day)) if first.len() == 4 => certain(at(first, small(second).or(month_named(second)), day)),
            (_, Some(year)) if small(second).is_none() => certain(at(year, month_named(second), first)),
            // "1.2.10" is a version, and "12 10 20" is anything.
            (_, Some(year)) if day.contains([' ', ',']) && year.len() < 4 || day.contains('.') && day.len() < 8 => None,
            (_, Some(year)) => {
                let day_first = at(year, small(second), first);
                // Those who write points put the day first.
                let month_first = at(year, small(first), second).filter(|_| !day.contains('.') || day_first.is_none());
                day_first.or(month_first).map(|_| Self { day_first, month_first, is_month: false })
            }
        }
    }

    /// Reads digits that are a time only because their column is named as one: `20260301`, a spreadsheet's count of
    /// days, or seconds since 1970.
    pub(super) fn from_digits(cell: &str) -> Option<Self> {
        let time = match cell.parse::<i64>().ok()? {
            days @ 32_874..55_000 => (days - SPREADSHEET_EPOCH) * SECONDS_IN_DAY,
            day @ 19_700_101..21_000_000 => {
                seconds_of(NaiveDate::from_ymd_opt(day as i32 / 10_000, day as u32 / 100 % 100, day as u32 % 100)?)
            }
            seconds @ 946_684_800..2_524_608_000 => seconds,
            milliseconds @ 946_684_800_000..2_524_608_000_000 => milliseconds / 1000,
            _ => return None,
        };
        Some(Self::at(time))
    }

    /// Whether the day comes first, if it can be read in only one way.
    pub(super) fn proven_order(&self) -> Option<bool> {
        (self.day_first.is_some() != self.month_first.is_some()).then_some(self.day_first.is_some())
    }

    pub(super) fn read(&self, day_first: bool) -> Option<i64> {
        if day_first { self.day_first } else { self.month_first }
    }

    fn at(time: i64) -> Self {
        Self { day_first: Some(time), month_first: Some(time), is_month: false }
    }
}

fn small(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

fn year_in(digits: &str) -> Option<i32> {
    match (digits.len(), digits.parse().ok()?) {
        (4, year @ 1900..2200) => Some(year),
        (2, year @ 0..70) => Some(2000 + year),
        (2, year @ 70..100) => Some(1900 + year),
        _ => None,
    }
}

fn month_named(word: &str) -> Option<u32> {
    let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
    word.parse::<Month>().ok().map(|month| month.number_from_month())
}

/// The seconds since midnight in `14:05`, `2:05:09 PM` or `14:05:09.250+02:00`. A zone is passed over.
fn time_of_day(text: &str) -> Option<i64> {
    let (clock, rest) = text.split_at(text.find(|letter| !matches!(letter, '0'..='9' | ':')).unwrap_or(text.len()));
    let mut parts = clock.split(':').map(small);
    let (hour, minute, second) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    let half = rest.trim_start_matches(|letter| matches!(letter, '0'..='9' | '.' | ' ')).get(..2).unwrap_or_default();
    let hour = match half {
        "AM" | "am" => hour % 12,
        "PM" | "pm" => hour % 12 + 12,
        _ => hour,
    };
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::records::spelled_time;

    #[test]
    fn a_time_is_read_with_each_meaning_that_it_can_have() {
        for (cell, expected) in [
            ("2026-03-01", "2026-03-01"),
            ("2026/3/1", "2026-03-01"),
            ("2026-03-01T14:05:09.250+02:00", "2026-03-01 14:05:09"),
            ("3/31/26 2:05 PM", "2026-03-31 14:05:00"),
            ("03/04/2026", "2026-04-03 or 2026-03-04"),
            ("03.04.2026", "2026-04-03"),
            ("5-Mar-26", "2026-03-05"),
            ("Thu, March 5th, 2026 at 12:30 am", "2026-03-05 00:30:00"),
            ("Sept 2026", "2026-09"),
            ("2026-03", "2026-03"),
            ("2026.03", ""),
            ("March 12", ""),
            ("1.2.10", ""),
            ("2026-02-30", ""),
            ("12:30:00", ""),
            ("1,200.50", ""),
        ] {
            let mut readings = Vec::from_iter(Stamp::parse(cell).into_iter().flat_map(|stamp| {
                stamp.day_first.into_iter().chain(stamp.month_first).map(move |it| spelled_time(it, stamp.is_month))
            }));
            readings.dedup();
            assert_eq!(readings.join(" or "), expected, "{cell}");
        }
    }
}
