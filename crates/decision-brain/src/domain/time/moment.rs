//! Reads the dates and time stamps that callers give.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeDelta, Utc};
use mcp_core::{Error, Result};
use regex::regex;

use super::day::{NumericDay, plain_day};

const YEARS: RangeInclusive<i32> = 1000..=9998;
const STAMP_FORMATS: [&str; 2] = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"];

/// A date or a time stamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Moment {
    /// A date is taken at its start, and a time with no zone as UTC.
    pub instant: DateTime<Utc>,
    /// The day on the writer's own calendar.
    pub date: NaiveDate,
    is_whole_day: bool,
}

impl Moment {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let stamp = text.replacen(' ', "T", 1);
        let zoned = DateTime::parse_from_rfc2822(text).ok().or_else(|| {
            let with_zone = |format| DateTime::parse_from_str(&stamp, &format!("{format}%#z")).ok();
            DateTime::parse_from_rfc3339(text).ok().or_else(|| STAMP_FORMATS.into_iter().find_map(with_zone))
        });
        let local = || STAMP_FORMATS.into_iter().find_map(|format| NaiveDateTime::parse_from_str(&stamp, format).ok());
        let day = || text.parse().ok().or_else(|| plain_day(text)).or_else(|| with_full_year(text)?.certain());
        let moment = (zoned.map(|time| Self { date: time.date_naive(), ..Self::at(time.to_utc()) }))
            .or_else(|| Some(Self::at(local()?.and_utc())))
            .or_else(|| day().map(Self::on))?;
        YEARS.contains(&moment.date.year()).then_some(moment)
    }

    /// Reads an optional argument.
    pub(crate) fn argument(field: &str, text: Option<&str>) -> Result<Option<Self>> {
        text.map(|text| Self::required(field, text)).transpose()
    }

    /// Reads an argument.
    pub(crate) fn required(field: &str, text: &str) -> Result<Self> {
        let refusal = || {
            let recovery = "Write it as 2026-03-31, or as a time stamp such as 2026-03-31T14:00:00Z.";
            let fault = match with_full_year(text.trim()) {
                Some(NumericDay { day_first: Some(one), month_first: Some(other) }) => {
                    format!("could be {one} or {other}")
                }
                _ => "is not a date".to_owned(),
            };
            Error::invalid(field, format!("{field} is {text:?}, which {fault}."), recovery)
        };
        Self::parse(text).ok_or_else(refusal)
    }

    /// The date in a name such as `calls/2026-03-02-acme.md`.
    pub(crate) fn within(name: &str) -> Option<Self> {
        let date = regex!("(?:^|[^0-9])((?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2})(?:$|[^0-9])");
        Self::parse(&date.captures_iter(name).last()?[1])
    }

    pub(crate) fn on(date: NaiveDate) -> Self {
        Self { instant: date.and_time(NaiveTime::MIN).and_utc(), date, is_whole_day: true }
    }

    pub(crate) fn at(instant: DateTime<Utc>) -> Self {
        Self { instant: instant.trunc_subsecs(3), date: instant.date_naive(), is_whole_day: false }
    }

    /// Its last instant, so that `as_of` a date includes that whole day.
    pub(crate) fn end(self) -> DateTime<Utc> {
        if self.is_whole_day { self.instant + TimeDelta::days(1) - TimeDelta::milliseconds(1) } else { self.instant }
    }
}

/// Only a four-digit year is accepted, since `26-03-31` could as well have its year first.
fn with_full_year(text: &str) -> Option<NumericDay> {
    NumericDay::parse(text).filter(|_| regex!("[0-9]{4}$").is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_is_read_in_any_spelling_that_has_one_meaning() {
        let figures = ["2026/03/31", "31/03/2026", "3/31/2026", "31.03.2026", "31-03-2026"];
        for text in figures.into_iter().chain(["31 March 2026", "31-Mar-2026", "Mar 31, 2026", "March 31st, 2026"]) {
            assert_eq!(Moment::parse(text), Moment::parse("2026-03-31"), "{text}");
        }
        let refusal = Moment::argument("as_of", Some("03/04/2026")).unwrap_err();
        assert_eq!(refusal.message(), r#"as_of is "03/04/2026", which could be 2026-04-03 or 2026-03-04."#);
    }

    #[test]
    fn dates_and_time_stamps_are_read_with_their_own_day() {
        for (text, expected) in [
            ("2026-03-31", Some(("2026-03-31T00:00:00+00:00", "2026-03-31"))),
            ("2026-03-31 14:05", Some(("2026-03-31T14:05:00+00:00", "2026-03-31"))),
            ("2026-03-31T14:05Z", Some(("2026-03-31T14:05:00+00:00", "2026-03-31"))),
            ("2026-03-31T23:00:00-08:00", Some(("2026-04-01T07:00:00+00:00", "2026-03-31"))),
            ("Tue, 31 Mar 2026 10:00:00 +0200", Some(("2026-03-31T08:00:00+00:00", "2026-03-31"))),
            ("2026-03-31T14:05:00+0200", Some(("2026-03-31T12:05:00+00:00", "2026-03-31"))),
            ("03.04.2026", Some(("2026-04-03T00:00:00+00:00", "2026-04-03"))),
            ("03/03/2026", Some(("2026-03-03T00:00:00+00:00", "2026-03-03"))),
            ("2026-02-30", None),
            ("26-03-31", None),
            ("03/04/2026", None),
            ("March 2026", None),
            ("+262142-12-31", None),
        ] {
            let found = Moment::parse(text).map(|moment| (moment.instant.to_rfc3339(), moment.date.to_string()));
            assert_eq!(found, expected.map(|(instant, date)| (instant.to_owned(), date.to_owned())), "{text}");
        }
    }
}
