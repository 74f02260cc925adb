//! Places the times that a question names, against the day on which it is asked.

use std::ops::Range;

use chrono::{Datelike, Days, Months, NaiveDate};

use super::plan::{AskedTime, Dating};
use crate::domain::time::{Length, Period, Timeframe};
use crate::text::calendar::{Calendar, around};
use crate::text::language::{Sentence, Time, When, Year, day_at, patterns};

patterns! {
    AHEAD = "will|expect*|forecast*|guid*|outlook|project*|target*|goal*|plan*|budget*";
    PAST = "<start> (was|were|did) | (what|how|much|far) (was|were|did)";
    FISCAL = "fiscal|financial|fy";
    FIRST_HALF = "(first|1st) half|h1|1h";
    SECOND_HALF = "(second|2nd|back|last|latter) half|h2|2h";
    TO_DATE = "so far|to date|ytd|qtd|mtd";
    RUNNING_YEAR = "(for|of) the year|year end";
    TRAILING = "last|past|trailing|previous|prior";
}

/// Each time with its tokens, in order.
pub(crate) fn times_in(sentence: &Sentence, dating: Dating) -> Vec<(Range<usize>, AskedTime)> {
    let is_ahead = AHEAD.is_in(&sentence.tokens) && !PAST.is_in(&sentence.tokens);
    let (times, mut found) = (with_short_forms(sentence), Vec::<(Range<usize>, AskedTime)>::new());
    for (index, time) in times.iter().enumerate() {
        // In "January and March 2022" the year belongs to both, and in "For 2022, what was it in March?" too.
        let mut others = times[index..].iter().chain(times[..index].iter().rev());
        let year = others.find_map(|other| stated_year(sentence, other));
        let reader = TimeReader { sentence, range: time.range.clone(), year, dating, is_ahead };
        let asked = reader.read(time.when);
        // "Q4 2023 and 2022" are two quarters.
        let is_bare_year = time.range.len() == 1 && sentence.word(time.range.start).parse::<i32>().is_ok();
        let shared = found.last().filter(|(range, earlier)| {
            let mut between = (range.end..time.range.start).map(|index| sentence.word(index));
            is_bare_year && !earlier.is_relative && between.all(|word| matches!(word, "and" | "," | "vs" | "versus"))
        });
        let shared = shared.zip(year).and_then(|((_, earlier), year)| in_year(*earlier, year));
        found.extend(shared.or(asked).map(|asked| (time.range.clone(), asked)));
    }
    // "So far this year" and "2026 to date" may be found as two times, of which one is only "to date".
    if found.is_empty() && RUNNING_YEAR.is_in(&sentence.tokens) {
        let range = sentence.times.first().map(|time| time.range.clone());
        found.extend(range.zip(Period::year(dating.today.year()).map(|year| whole(year, true))));
    }
    found
}

/// The sentence's times, with those that only reports write: "2023/24", "F24", and the "first" of "first and second quarter".
fn with_short_forms(sentence: &Sentence) -> Vec<Time> {
    let year = |year| When::Named { length: Length::Year, number: 1, year: Year::Stated(year) };
    let (mut times, mut start) = (Vec::new(), 0);
    while start < sentence.tokens.len() {
        let word = sentence.word(start);
        let ordinal = ["first", "second", "third", "fourth"].iter().position(|name| *name == word);
        let next =
            sentence.time_at(start + 2).filter(|_| matches!(sentence.word(start + 1), "and" | "to" | "," | "or"));
        let time = match (sentence.time_at(start), ordinal, next.map(|next| next.when)) {
            // In "at 31 March in 2024" and "at 31 March from 2023 to 2024" the day names a row.
            (Some(Time { range, when: When::Day { year: stated, .. } }), ..)
                if is_day_of_row(sentence, range, *stated) =>
            {
                start = range.end;
                if let Year::Stated(stated) = stated {
                    times.push(Time { range: range.end - 1..range.end, when: year(*stated) });
                }
                continue;
            }
            (Some(time), ..) => {
                let (end, first) = (time.range.end, stated_year(sentence, time).unwrap_or_default());
                let second = sentence.word(end + 1).parse::<i32>().unwrap_or(-1);
                let is_split = match sentence.word(end) {
                    "/" => second == first + 1 || second == (first + 1) % 100,
                    "-" => second == (first + 1) % 100,
                    _ => false,
                };
                let is_year = time.when == year(first);
                Some(if is_split && is_year {
                    Time { range: start..end + 2, when: year(first + 1) }
                } else {
                    time.clone()
                })
            }
            (None, Some(index), Some(When::Named { length: length @ Length::Quarter, year, .. })) => {
                Some(Time { range: start..start + 1, when: When::Named { length, number: index as u32 + 1, year } })
            }
            _ => {
                let short =
                    word.strip_prefix('f').filter(|digits| digits.len() == 2).and_then(|it| it.parse::<i32>().ok());
                short.map(|short| Time { range: start..start + 1, when: year(2000 + short) })
            }
        };
        start = time.as_ref().map_or(start + 1, |time| time.range.end);
        times.extend(time);
    }
    times
}

fn is_day_of_row(sentence: &Sentence, day: &Range<usize>, year: Year) -> bool {
    let others = || sentence.times.iter().filter(|other| other.range != *day);
    let is_year = |other: &Time| matches!(other.when, When::Named { length: Length::Year, .. });
    let is_apart = year == Year::Unstated || sentence.word(day.end - 2) == "in";
    is_apart && others().next().is_some() && others().all(is_year)
}

/// The same day, month or quarter of another year.
fn in_year(time: AskedTime, year: i32) -> Option<AskedTime> {
    let (Timeframe { first, last, year: own }, period) = (time.frame, time.period?);
    let months = 12 * (year - own);
    let moved = |day: NaiveDate| match u32::try_from(months) {
        Ok(later) => day.checked_add_months(Months::new(later)),
        Err(_) => day.checked_sub_months(Months::new(months.unsigned_abs())),
    };
    // A year of 52 weeks ends on another day each time, so only a month's end is carried over.
    let is_shared = last.succ_opt()?.day() == 1 && months != 0;
    let frame = Timeframe { first: moved(first)?, last: moved(last.succ_opt()?)?.pred_opt()?, year };
    let frame = if first == last { Timeframe::day(frame.last) } else { frame };
    is_shared.then_some(AskedTime { frame, period: period.shifted(months / period.months() as i32), ..time })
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

pub(super) fn small_number(word: &str) -> Option<u32> {
    let names = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let named = names.iter().position(|name| *name == word).map(|index| index as u32 + 1);
    named.or_else(|| word.parse().ok()).filter(|number| (1..1000).contains(number))
}
