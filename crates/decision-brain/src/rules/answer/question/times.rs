//! Places the times that a question names, against the day on which it is asked.

use std::ops::Range;

use chrono::{Datelike, Days, NaiveDate};

use super::plan::{AskedTime, Dating};
use crate::domain::time::{Length, Period, Timeframe};
use crate::text::calendar::{Calendar, around};
use crate::text::language::{Sentence, Time, When, Year, day_at, patterns};

patterns! {
    AHEAD = "will|expect*|forecast*|guid*|outlook|project*|target*|goal*|plan*|budget*";
    FISCAL = "fiscal|financial|fy";
    FIRST_HALF = "(first|1st) half|h1|1h";
    SECOND_HALF = "(second|2nd|back|last|latter) half|h2|2h";
    TO_DATE = "so far|to date|ytd|qtd|mtd";
    RUNNING_YEAR = "(for|of) the year|year end";
    TRAILING = "last|past|trailing|previous|prior";
}

/// Each time with its tokens, in order.
pub(super) fn times_in(sentence: &Sentence, dating: Dating) -> Vec<(Range<usize>, AskedTime)> {
    let is_ahead = AHEAD.is_in(&sentence.tokens);
    let mut found = Vec::new();
    for (index, time) in sentence.times.iter().enumerate() {
        // In "January and March 2022" the year belongs to both.
        let year = sentence.times[index..].iter().find_map(|later| stated_year(sentence, later));
        let reader = TimeReader { sentence, range: time.range.clone(), year, dating, is_ahead };
        found.extend(reader.read(time.when).map(|asked| (time.range.clone(), asked)));
    }
    // "So far this year" and "2026 to date" may be found as two times, of which one is only "to date".
    if found.is_empty() && RUNNING_YEAR.is_in(&sentence.tokens) {
        let range = sentence.times.first().map(|time| time.range.clone());
        found.extend(range.zip(Period::year(dating.today.year()).map(|year| whole(year, true))));
    }
    found
}

fn stated_year(sentence: &Sentence, time: &Time) -> Option<i32> {
    match time.when {
        When::Named { year: Year::Stated(year), .. }
        | When::Day { year: Year::Stated(year), .. }
        | When::Ended { year: Year::Stated(year), .. } => Some(year),
        When::Other => time.range.clone().find_map(|index| {
            sentence.word(index).trim_start_matches("fy").parse().ok().filter(|year| (1990..2100).contains(year))
        }),
        _ => None,
    }
}

fn whole(period: Period, is_relative: bool) -> AskedTime {
    AskedTime { frame: period.into(), period: Some(period), is_relative }
}

struct TimeReader<'a> {
    sentence: &'a Sentence<'a>,
    range: Range<usize>,
    /// The year that it states, or that a later time lends it.
    year: Option<i32>,
    dating: Dating,
    is_ahead: bool,
}

impl TimeReader<'_> {
    fn read(&self, when: When) -> Option<AskedTime> {
        let calendar = Calendar { year: self.year.and_then(Period::year), ..Calendar::on(Some(self.dating.today)) };
        let placed = || calendar.place(when, self.is_ahead);
        let is_relative = self.year.is_none() || matches!(when, When::Relative { .. });
        let (frame, period) = match when {
            When::Reported(_) => return None,
            When::Other => return self.run_of_days(),
            When::Day { .. } => (Timeframe::day(self.day(placed()?)?), placed()?),
            When::Ended { length, month, year } => {
                let month = calendar.place(When::Day { month, year }, self.is_ahead)?;
                let last = self.day(month).unwrap_or(month.last_day());
                (Timeframe::months_to(length.months(), last)?, placed()?)
            }
            When::Relative { length: Length::Year, offset } if self.is_fiscal() => {
                let (today, start) = (self.dating.today, self.dating.fiscal_year_start);
                let period = Period::year(today.year() + i32::from(start > 1 && today.month() >= start) + offset)?;
                (Timeframe::fiscal(period, start)?, period)
            }
            When::Named { length: Length::Year | Length::Quarter, .. } if self.is_fiscal() => {
                (Timeframe::fiscal(placed()?, self.dating.fiscal_year_start)?, placed()?)
            }
            When::Named { .. } | When::Relative { .. } => (placed()?.into(), placed()?),
        };
        Some(AskedTime { frame, period: Some(period), is_relative })
    }

    fn is_fiscal(&self) -> bool {
        FISCAL.find(&self.sentence.tokens, self.range.clone()).is_some()
            || self.range.clone().any(|index| self.sentence.word(index).contains("fy"))
    }

    /// The day of `month` that it names.
    fn day(&self, month: Period) -> Option<NaiveDate> {
        let full = self.range.clone().find_map(|index| day_at(&self.sentence.tokens, index));
        let mut numbers = self.range.clone().rev().filter_map(|index| self.sentence.word(index).parse::<u32>().ok());
        full.map(|(day, _)| day).or_else(|| numbers.find_map(|day| month.first_day().with_day(day)))
    }

    /// A half, a time "to date", or the last so many months.
    fn run_of_days(&self) -> Option<AskedTime> {
        let (tokens, today) = (&self.sentence.tokens, self.dating.today);
        let words = || self.range.clone().map(|index| self.sentence.word(index));
        let has = |unit: &str| words().any(|word| word.starts_with(unit));
        let half = [(&FIRST_HALF, 6), (&SECOND_HALF, 12)]
            .into_iter()
            .find(|(half, _)| half.match_at(tokens, self.range.start).is_some());
        if let Some((_, month)) = half {
            let last = Period::month(self.year.unwrap_or(today.year()), month)?.last_day();
            return Some(AskedTime {
                frame: Timeframe::months_to(6, last)?,
                period: None,
                is_relative: self.year.is_none(),
            });
        }
        if TO_DATE.find(tokens, self.range.clone()).is_some() {
            let lengths =
                [("year", "ytd", Length::Year), ("quarter", "qtd", Length::Quarter), ("month", "mtd", Length::Month)];
            let (.., length) = lengths.into_iter().find(|(long, short, _)| has(long) || has(short))?;
            let period = self.year.filter(|_| length == Length::Year).map_or(around(today, length), Period::year)?;
            return Some(whole(period, false));
        }
        let frame = if has("ttm") || has("ltm") || has("past") && has("year") && self.range.len() == 2 {
            self.last_whole_months(12)?
        } else if TRAILING.match_at(tokens, self.range.start).is_some() && !has("ago") {
            let count = words().find_map(small_number).unwrap_or(1);
            match [("day", 1), ("week", 7)].into_iter().find(|(unit, _)| has(unit)) {
                Some((_, days)) => {
                    Timeframe::between(today.checked_sub_days(Days::new(u64::from(count * days - 1)))?, today)
                }
                None => {
                    let units = [("month", 1), ("quarter", 3), ("year", 12)];
                    self.last_whole_months(count * units.into_iter().find(|(unit, _)| has(unit))?.1)?
                }
            }
        } else {
            return None;
        };
        Some(AskedTime { frame, period: None, is_relative: true })
    }

    fn last_whole_months(&self, months: u32) -> Option<Timeframe> {
        let last = self.dating.today.succ_opt()?.with_day(1)?.pred_opt()?;
        Timeframe::months_to(months, last)
    }
}

fn small_number(word: &str) -> Option<u32> {
    let names = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let named = names.iter().position(|name| *name == word).map(|index| index as u32 + 1);
    named.or_else(|| word.parse().ok()).filter(|number| (1..1000).contains(number))
}
