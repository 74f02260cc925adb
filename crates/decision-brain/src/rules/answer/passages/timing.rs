//! Whether a text speaks of the time that a question names, and whether it only recalls the past.

use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};

use crate::domain::time::{Length, Period};
use crate::text::language::{Sentence, When, Year, patterns};

/// A source dated in the month after a period is taken to report on it. A year is reported on for longer.
const YEARLY_REPORTING_MONTHS: i32 = 4;
/// A month that is named without its year lies at most this far from the day of writing.
const NEAR_MONTHS: i32 = 9;

patterns! {
    RECALLING = "back (in|then) | (years|year|months) ago | at (the|that) time | used to | originally | a year earlier
        | when (we|i) (started|launched|began|founded)";
    PAST = "was|were|had|did|made|paid|spent|earned|stood|reached|cost|charged|employed|came|grew|fell";
    PRESENT = "now|today|currently|since|still";
}

/// Some months that a text names outright.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Named {
    year: Option<i32>,
    months: RangeInclusive<u32>,
}

/// Where an excerpt stands in time.
pub(super) struct Setting<'a> {
    /// The times in its own words.
    pub own: &'a [Named],
    /// Those in its headings and its source's title.
    pub above: &'a [Named],
    /// The text around it.
    pub around: &'a str,
    pub written_on: Option<NaiveDate>,
}

pub(super) fn named_in(sentence: &Sentence) -> Vec<Named> {
    let named = |when: When| {
        let (months, year) = match when {
            When::Named { length: Length::Year, year, .. } | When::Ended { length: Length::Year, year, .. } => {
                (1..=12, year)
            }
            When::Named { length: Length::Quarter, number, year } => (3 * number - 2..=3 * number, year),
            When::Named { number: month, year, .. } | When::Day { month, year } | When::Ended { month, year, .. } => {
                (month..=month, year)
            }
            _ => return None,
        };
        let named = Named { year: if let Year::Stated(year) = year { Some(year) } else { None }, months };
        (named.year.is_some() || !named.is_year()).then_some(named)
    };
    sentence.times.iter().filter_map(|time| named(time.when)).collect()
}

/// What an excerpt gains or loses, in log-odds, for a question that names these times. None if it is of another time.
pub(super) fn fit(asked: &[Named], setting: &Setting) -> Option<f32> {
    if asked.is_empty() {
        return Some(0.0);
    }
    asked.iter().filter_map(|asked| asked.fit(setting)).max_by(f32::total_cmp)
}

/// Whether a text names times, and only others than those asked for.
pub(super) fn is_of_other_times(asked: &[Named], own: &[Named]) -> bool {
    !own.is_empty() && own.iter().all(|own| asked.iter().all(|asked| asked.differs_from(own)))
}

/// The earlier time that a sentence looks back on, and its end if that is known.
pub(super) fn recalled(said: &Sentence, written_on: NaiveDate) -> Option<Option<Period>> {
    if PRESENT.is_in(&said.tokens) {
        return None;
    }
    let named = if PAST.is_in(&said.tokens) { named_in(said) } else { Vec::new() };
    let ends = named.iter().map(|named| Period::month(named.year.unwrap_or(written_on.year()), *named.months.end()));
    match ends.flatten().max() {
        Some(end) => {
            (month_number(written_on) - month_number(end.last_day()) > YEARLY_REPORTING_MONTHS).then_some(Some(end))
        }
        None => RECALLING.is_in(&said.tokens).then_some(None),
    }
}

impl From<Period> for Named {
    fn from(period: Period) -> Self {
        Self { year: Some(period.last_day().year()), months: period.first_day().month()..=period.last_day().month() }
    }
}

impl Named {
    fn fit(&self, Setting { own, above, around, written_on }: &Setting) -> Option<f32> {
        let meets = |times: &[Self]| times.iter().any(|other| self.meets(other, *written_on));
        let differs = |times: &[Self]| times.iter().any(|other| self.differs_from(other));
        let has_year =
            |year: i32| around.contains(&year.to_string()) || around.contains(&format!("FY{:02}", year % 100));
        let reporting_months = if self.is_year() { YEARLY_REPORTING_MONTHS } else { 1 };
        let placed = match written_on.map_or(i32::MAX, |day| self.months_before(day)) {
            _ if meets(own) => return Some(1.0),
            _ if meets(above) => 2.0,
            0 => 1.0,
            months if (1..=reporting_months).contains(&months) => 0.0,
            _ if self.is_year() && self.year.is_some_and(has_year) => -0.5,
            _ if self.year.is_some_and(has_year) && !differs(above) => -3.0,
            _ => return None,
        };
        let elsewhere = if differs(own) { 3.0 } else { 0.0 } + if differs(above) && !meets(above) { 2.0 } else { 0.0 };
        Some(placed - elsewhere)
    }

    fn meets(&self, other: &Self, written_on: Option<NaiveDate>) -> bool {
        let is_placed = match (self.year, other.year) {
            (Some(_), None) => {
                !self.is_year() && written_on.is_none_or(|day| self.months_before(day).abs() <= NEAR_MONTHS)
            }
            _ => true,
        };
        is_placed && !self.differs_from(other) && (self.is_year() || !other.is_year())
    }

    fn differs_from(&self, other: &Self) -> bool {
        self.year.zip(other.year).is_some_and(|(own, other)| own != other)
            || self.months.end() < other.months.start()
            || other.months.end() < self.months.start()
    }

    /// How many months after its end the day is: 0 within it, and less before it. With no year, it is the last so far.
    fn months_before(&self, day: NaiveDate) -> i32 {
        let year = self.year.unwrap_or(day.year() - i32::from(day.month() < *self.months.start()));
        let [first, last] = [self.months.start(), self.months.end()].map(|month| 12 * year + *month as i32);
        month_number(day) - month_number(day).clamp(first, last)
    }

    fn is_year(&self) -> bool {
        self.months == (1..=12)
    }
}

fn month_number(day: NaiveDate) -> i32 {
    12 * day.year() + day.month() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit_of(question: &str, title: &str, text: &str) -> Option<f32> {
        let [asked, above, own] = [question, title, text].map(|text| named_in(&Sentence::of(text)));
        let (around, written_on) = (&format!("{title} {text}"), NaiveDate::from_ymd_opt(2025, 10, 9));
        fit(&asked, &Setting { own: &own, above: &above, around, written_on })
    }

    #[test]
    fn a_text_of_another_time_is_no_answer() {
        for (asked, title, text, fits) in [
            ("now", "", "It was $4M in 2019.", true),
            ("in October", "", "It is $4M.", true),
            ("in September 2025", "", "It was $4M.", true),
            ("in 2019", "", "It was $4M in March 2019.", true),
            ("in March", "Update for March", "It was $4M.", true),
            ("in December 2025", "Meeting of October 9, 2025", "It is $4M.", false),
            ("in 2027", "", "It is $4M for 2026.", false),
            ("in March 2021", "", "It was $4M in March.", false),
            ("in May", "", "It is $4M.", false),
        ] {
            assert_eq!(fit_of(&format!("What was it {asked}?"), title, text).is_some(), fits, "{asked}: {text}");
        }
    }

    #[test]
    fn a_sentence_recalls_what_lies_well_before_its_writing() {
        for (text, is_recalled) in [
            ("In 2021 we had 4 staff.", true),
            ("Two years ago we had 4 staff.", true),
            ("In September we had 9 staff.", false),
            ("We had 4 staff in 2021, and now have 9.", false),
            ("We have 9 staff.", false),
        ] {
            let written_on = NaiveDate::from_ymd_opt(2025, 10, 9).unwrap();
            assert_eq!(recalled(&Sentence::of(text), written_on).is_some(), is_recalled, "{text}");
        }
    }
}
