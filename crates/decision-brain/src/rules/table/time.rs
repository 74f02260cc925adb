//! Reads the times in headers and labels. One time is often spread over several, such as "Year ended June 30," above
//! "2019", so each gives its parts, and these are put together for the cell.

use chrono::{Datelike, Days, Month, Months, NaiveDate};
use regex::{Captures, Regex, regex};

use crate::domain::time::{Length, NumericDay, Period, Timeframe};
use crate::text::calendar::Calendar;
use crate::text::language::{When, Year};

/// The parts of a time that some words give.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct TimeWords {
    /// A year that stands by itself.
    year: Option<i32>,
    /// The start of a run of years.
    first_year: Option<i32>,
    date: Option<NaiveDate>,
    /// How a date in figures reads with its day first.
    date_if_day_first: Option<NaiveDate>,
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

/// A text from which each part is blanked once it is read.
struct Remainder {
    written: String,
    lower: String,
}

impl Remainder {
    /// `read` says whether the match was one.
    fn take(&mut self, pattern: &Regex, mut read: impl FnMut(&Captures) -> Option<()>) {
        let taken = pattern.captures_iter(&self.lower).filter(|found| read(found).is_some());
        for range in taken.filter_map(|found| Some(found.get(0)?.range())).collect::<Vec<_>>() {
            let blank = " ".repeat(range.len());
            self.lower.replace_range(range.clone(), &blank);
            self.written.replace_range(range, &blank);
        }
    }
}

impl TimeWords {
    /// The time in a text, and the text without it.
    pub(super) fn take(text: &str) -> (Self, String) {
        let mut rest = Remainder { written: text.to_owned(), lower: text.to_ascii_lowercase() };
        let mut words = Self::default();
        let hint = regex!(
            r"[0-9]|year|quarter|month|week|half|fiscal|[yq]td|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|fy|ttm|ltm|as [ao])"
        );
        let is_open_ended = regex!(
            r"\b(?:after|before|beyond|prior to|since) (?:fiscal |fy ?)?[0-9]|[0-9](?:\+| (?:and|&|or) (?:thereafter|beyond|later|after|prior|earlier))"
        );
        if hint.is_match(&rest.lower) && !is_open_ended.is_match(&rest.lower) {
            words.take_lengths(&mut rest);
            words.take_dates(&mut rest);
            words.take_parts_of_year(&mut rest);
            words.take_years(&mut rest);
            words.take_fillers(&mut rest);
        }
        words.is_instant |= words.has_day() && !words.has_length() && rest.lower.contains("balance");
        if words == Self::default() { (words, text.to_owned()) } else { (words, rest.written) }
    }

    fn take_lengths(&mut self, rest: &mut Remainder) {
        let relative = regex!(r"^(this|current|last|previous|prior|next) (month|quarter|year)\b");
        rest.take(relative, |found| {
            let offset = match &found[1] {
                "this" | "current" => 0,
                "next" => 1,
                _ => -1,
            };
            let lengths = [("month", Length::Month), ("quarter", Length::Quarter), ("year", Length::Year)];
            self.relative = Some((lengths.into_iter().find(|(name, _)| *name == &found[2])?.1, offset));
            Some(())
        });
        let counted = regex!(
            r"(?x) (^|for\x20the\x20|[0-9,]\x20|\x20)
            ([0-9]{1,2}|one|two|three|four|six|nine|twelve|thirteen|twenty.six|thirty.nine|fifty.two|fifty.three)
            [\x20-]?(month|week)s?(?:\x20periods?)?(\x20(?:ended|ending|to)\b)?"
        );
        let is_dated = regex!(r"(?:19|20)[0-9]{2}|\bfy? ?[0-9]{2}").is_match(&rest.lower);
        let length = rest.lower.len();
        rest.take(counted, |found| {
            let is_whole = found[0].len() == length;
            let takes_digit = found[1].starts_with(|letter: char| letter.is_ascii_digit());
            let count = count(&found[2]).filter(|_| found.get(4).is_some() || is_whole || is_dated)?;
            *(if &found[3] == "month" { &mut self.months } else { &mut self.weeks }) = Some(count);
            (!takes_digit).then_some(())
        });
        if self.months.or(self.weeks).is_some() {
            rest.take(regex!(r"\b[0-9]{1,2} (?:months|weeks)\b(?: end(?:ed|ing))?"), |_| Some(()));
        }
        rest.take(regex!(r"\b(half[- ]year|year|quarter|month|week|period)s?(?: period)? end(?:ed|ing)\b"), |found| {
            match &found[1] {
                "year" => self.months = Some(12),
                "quarter" => self.months = Some(3),
                "month" if found[0].starts_with("months") => {}
                "month" => self.months = Some(1),
                "week" => self.weeks = Some(1),
                "period" => self.is_fiscal = true,
                _ => self.months = Some(6),
            }
            Some(())
        });
        rest.take(regex!(r"\b(?:(ytd|year[- ]to[- ]date)|ttm|ltm|(9m|6m))\b"), |found| {
            self.is_to_date = found.get(1).or(found.get(2)).is_some();
            self.months = if found.get(1).is_some() { None } else { Some(found[0][..1].parse().unwrap_or(12)) };
            Some(())
        });
        rest.take(regex!(r"\bw/e\b"), |_| {
            self.weeks = Some(1);
            Some(())
        });
        rest.take(regex!(r"\b(?:as (?:at|of)|year[- ]end)\b"), |_| {
            self.is_instant = true;
            Some(())
        });
    }

    fn take_dates(&mut self, rest: &mut Remainder) {
        rest.take(
            regex!(r"\b((?:19|20)[0-9]{2})[-/]([0-9]{1,2})[-/]([0-9]{1,2})(?:[ t]00:00(?::00)?z?)?\b"),
            |found| {
                self.set_date(NaiveDate::from_ymd_opt(
                    found[1].parse().ok()?,
                    found[2].parse().ok()?,
                    found[3].parse().ok()?,
                )?)
            },
        );
        rest.take(regex!(r"\b[0-9]{1,2}[-./][0-9]{1,2}[-./][0-9]{2,4}\b"), |found| {
            let day = NumericDay::parse(&found[0])?;
            self.date_if_day_first = day.day_first;
            self.set_date(day.month_first.or(day.day_first)?)
        });
        let spelled = regex!(
            r"(?x) (?:\b(?<before>[0-9]{1,2})(?:st|nd|rd|th)?[\x20-]?|\b)
            (?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?
                    |nov(?:ember)?|dec(?:ember)?)
            (?: \.?(?:-|\x20?['’])(?<short>[0-9]{2})\b | \.?\x20?(?<after>[0-9]{1,2})(?:st|nd|rd|th)?\b | \b\.? )
            (?: ,?[\x20-]*(?<year>(?:19|20)[0-9]{2}) )?"
        );
        let (written, lower) = (rest.written.clone(), rest.lower.clone());
        rest.take(spelled, |found| {
            let name = found.name("month")?;
            let month = name.as_str()[..3].parse::<Month>().ok()?.number_from_month();
            let number = |name: &str| found.name(name)?.as_str().parse::<u32>().ok();
            let day = number("before").or(number("after"));
            let year = number("year").or(number("short").map(|year| year + 2000)).map(|year| year as i32);
            // "May" is also a verb, and "Inc (Dec)" a change.
            let is_verb = month == 5 && (written[name.range()] == *"may" || lower.split_whitespace().count() > 3);
            let is_word = is_verb || lower[..name.start()].contains("inc");
            if day.is_none() && year.is_none() && is_word && lower.trim().len() > 3 {
                return None;
            }
            if let Some((year, day)) = year.zip(day) {
                return self.set_date(NaiveDate::from_ymd_opt(year, month, day)?);
            }
            self.is_compared |= self.month.is_some_and(|other| other != month);
            (self.month, self.day) = (self.month.or(Some(month)), day.filter(|day| (1..=31).contains(day)));
            year.into_iter().for_each(|year| self.set_year(year));
            Some(())
        });
    }

    fn take_parts_of_year(&mut self, rest: &mut Remainder) {
        let short = regex!(
            r"(\b|[0-9]{2}|_)(?:([qh])([1-4])|([1-4])([qh]))(?:[ -]?(fy)?['’]?((?:19|20)?[0-9]{2}))?(?:\b|[aefb]\b)"
        );
        let mut years = Vec::new();
        if let Some(found) = regex!(r"\b((?:19|20)[0-9]{2}|fy[0-9]{2})[qh][1-4]\b").captures(&rest.lower) {
            years.extend(full_year(found[1].trim_start_matches("fy")));
            self.is_fiscal |= found[1].starts_with("fy");
        }
        rest.take(short, |found| {
            let number = found.get(3).or(found.get(4))?.as_str().parse().ok()?;
            let part = if found.get(2).or(found.get(5))?.as_str() == "q" { &mut self.quarter } else { &mut self.half };
            self.is_compared |= part.is_some_and(|other| other != number);
            *part = part.or(Some(number));
            self.is_fiscal |= found.get(6).is_some();
            years.extend(found.get(7).and_then(|year| full_year(year.as_str())));
            Some(())
        });
        if !years.is_empty() {
            rest.take(regex!(r"^(?:19|20|fy) "), |_| Some(()));
        }
        years.into_iter().for_each(|year| self.set_year(year));
        let spelled = regex!(
            r"\b(?:(first|1st|second|2nd|third|3rd|fourth|4th) (?:fiscal )?(quarter|qtr|half)|(?:quarter|qtr) ([1-4]))\b"
        );
        rest.take(spelled, |found| {
            let word = found.get(1).or(found.get(3))?.as_str();
            let place = ["fi", "se", "th", "fo"].iter().position(|start| word.starts_with(start));
            let number = place.map(|place| place as u32 + 1).or_else(|| word[..1].parse().ok());
            *(if found[0].ends_with("half") { &mut self.half } else { &mut self.quarter }) = number;
            Some(())
        });
    }

    fn take_years(&mut self, rest: &mut Remainder) {
        let pair = regex!(r"\b(fy ?)?([0-9]{4}|[0-9]{1,2})(/|-| ?– ?| - | to | through )([0-9]{4}|[0-9]{1,2})\b");
        let is_change = regex!(r"change|increase|growth|variance").is_match(&rest.lower);
        rest.take(pair, |found| {
            let (first, second): (u32, u32) = (found[2].parse().ok()?, found[4].parse().ok()?);
            let (has_prefix, is_tight) = (found.get(1).is_some(), found[3].len() == 1);
            let year = full_year(&found[2]).filter(|_| found[2].len() == 4 || has_prefix);
            let follows = (first + 1) % 100 == second % 100;
            match (year, found[4].len()) {
                (Some(year), 1 | 2) if is_tight && second <= 12 && !has_prefix && !(follows && &found[3] == "/") => {
                    self.month = Some(second).filter(|month| *month > 0);
                    self.set_year(year);
                }
                (Some(year), 2 | 4) if follows && is_tight && !is_change => {
                    self.is_fiscal = true;
                    self.set_year(year + 1);
                }
                (Some(year), 4) if !is_change => {
                    let last = full_year(&found[4]).filter(|last| *last > year)?;
                    self.first_year = Some(year);
                    self.set_year(last);
                }
                (None, 4) if is_tight && (1..=12).contains(&first) => {
                    self.set_year(full_year(&found[4])?);
                    self.month = Some(first);
                }
                _ => return None,
            }
            Some(())
        });
        // A letter after the year is its scenario, and is left for the label to read.
        let mut lettered = Vec::new();
        let single = regex!(
            r"(?:\b(fy|cy|f) ?['’]?([0-9]{4}|[0-9]{2})|(?:^|[^0-9a-z$€£.,]|, ?)([0-9]{4}))([aefpb]?)\b(?:[.,][0-9])?"
        );
        rest.take(single, |found| {
            let digits = found.get(2).or(found.get(3))?;
            let letter = found.get(4)?;
            let year =
                full_year(digits.as_str()).filter(|_| letter.end() == found.get(0).map_or(0, |all| all.end()))?;
            self.is_fiscal |= found.get(1).is_some_and(|prefix| prefix.as_str() != "cy");
            self.set_year(year);
            let start = found.get(0)?.start();
            lettered.extend(found[0].starts_with('(').then(|| (start..start + 1, "(".to_owned())));
            lettered.push((letter.range(), letter.as_str().to_owned()));
            Some(())
        });
        lettered.into_iter().for_each(|(range, kept)| rest.written.replace_range(range, &kept));
    }

    /// Takes out the words that only join a time to the rest.
    fn take_fillers(&mut self, rest: &mut Remainder) {
        let is_bare =
            regex!(r"^ *(?:for )?(?:the )?(?:(?:fiscal|financial)(?: years?)?|fy|full year) *$").is_match(&rest.lower);
        if *self == Self::default() && !is_bare {
            return;
        }
        rest.take(regex!(r"\b(?:(fiscal|financial)(?: years?)?|(fy)|(?:calendar|full)[- ]year)\b"), |found| {
            // "Financial assets at 30 June" says nothing of a financial year.
            (&found[0] != "financial").then(|| self.is_fiscal |= !found[0].starts_with("cal"))
        });
        let joining = regex!(r"(?:\b(?:for|the|at|on|in|of|during|ended|ending|end|years?)\b[ ,]*)+(?:  |$)");
        rest.take(joining, |found| {
            self.is_instant |= found[0].starts_with("at ") || found[0].starts_with("end ");
            Some(())
        });
    }

    fn set_date(&mut self, date: NaiveDate) -> Option<()> {
        self.is_compared |= self.date.is_some_and(|other| other != date);
        self.date = self.date.max(Some(date));
        Some(())
    }

    fn set_year(&mut self, year: i32) {
        self.is_compared |= self.year.is_some_and(|other| other != year);
        self.year = self.year.max(Some(year));
    }

    pub(super) fn year(self) -> Option<i32> {
        self.year.or(self.date.map(|date| date.year()))
    }

    pub(super) fn is_dated(self) -> bool {
        self.year().is_some()
    }

    /// Whether it names a time of its own, if perhaps without the year, and not only the end or length of one.
    pub(super) fn is_placed(self) -> bool {
        self.is_dated() || self.names_part() || self.relative.is_some()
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
        self.day.is_some() || self.date.is_some()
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
            date_if_day_first: if self.date.is_some() { self.date_if_day_first } else { wider.date_if_day_first },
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
        let (month, day) = end.filter(|_| self.year <= wider.year().or(self.year)).unzip();
        let Self { months, weeks, is_fiscal, is_instant, .. } = wider;
        // Years that lie after "as of 31 December 2019" are whole ones, in which something falls due.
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

/// Completes the times along a header or down the labels by what they show together. Each comes with whether it is of
/// a plan. `is_fiscal` says whether the calendar's year is a fiscal one.
pub(super) fn complete(mut times: Vec<(&mut TimeWords, bool)>, calendar: Calendar, is_fiscal: bool) {
    settle_day_order(&mut times);
    date_by_total(&mut times);
    let undated: Vec<_> = (0..times.len()).filter(|at| times[*at].0.names_part() && !times[*at].0.is_dated()).collect();
    let days: Vec<_> =
        times.iter().filter_map(|(time, _)| time.month.zip(time.day).filter(|_| !time.is_dated())).collect();
    let is_year = |day: u32| (15..28).contains(&day) && days.iter().filter(|other| other.1 == day).count() > 1;
    let are_years = days.len() > 1 && days.len() < 200 && days.windows(2).all(|pair| pair[0].0 != pair[1].0);
    let mut previous: Option<Period> = None;
    for (time, is_ahead) in times.iter_mut().filter(|(time, _)| !time.has_length()) {
        // In "Jan 26, Feb 26" the number is the year.
        if let Some(day) = time.day.filter(|day| are_years && !time.is_dated() && is_year(*day)) {
            (time.year, time.day) = (Some(2000 + day as i32), None);
        }
        let year = time.year().map_or(Year::Unstated, Year::Stated);
        let when = match (time.relative, time.month, time.quarter) {
            (Some((length, offset)), ..) if !time.is_dated() => When::Relative { length, offset },
            (_, Some(number), _) if time.day.is_none() || days.len() > 2 => {
                When::Named { length: Length::Month, number, year }
            }
            (.., Some(number)) => When::Named { length: Length::Quarter, number, year },
            _ => continue,
        };
        let Some(mut period) = calendar.place(when, *is_ahead) else { continue };
        // "Nov, Dec, Jan" run on from one another, even past the day of writing.
        if let (When::Named { year: Year::Unstated, .. }, Some(previous)) = (when, previous) {
            let is_same_part = |other: &Period| {
                (other.length(), other.last_day().month()) == (period.length(), period.last_day().month())
            };
            period =
                [0, 1, -1].into_iter().filter_map(|steps| previous.shifted(steps)).find(is_same_part).unwrap_or(period);
        }
        previous = Some(period);
        let last = period.last_day();
        match period.length() {
            Length::Month => time.month = Some(last.month()),
            Length::Quarter => time.quarter = Some(last.quarter()),
            Length::Year => {}
        }
        time.year = time.year.or(time.date.is_none().then_some(last.year()));
    }
    if let Some(year) = calendar.year.filter(|_| is_fiscal).map(|year| year.last_day().year()) {
        // The months of a fiscal year end in the year that names it.
        let runs_over = undated.iter().any(|at| times[*at].0.year > Some(year));
        for at in undated {
            let time = &mut times[at].0;
            (time.year, time.is_fiscal) = (time.year.map(|own| own - i32::from(runs_over)), !runs_over);
        }
    }
    widen_days(&mut times);
}

/// Four quarters or twelve months that name no year are those of the year that follows them as their total.
fn date_by_total(times: &mut [(&mut TimeWords, bool)]) {
    for end in 0..times.len() {
        let total = *times[end].0;
        let Some(year) = total.year.filter(|_| !total.names_part() && !total.has_day()) else { continue };
        let run = times[..end].iter().rev().take_while(|(time, _)| time.names_part() && !time.is_dated()).count();
        if run == 0 || run != if times[end - 1].0.quarter.is_some() { 4 } else { 12 } {
            continue;
        }
        let last_month = times[end - 1].0.month;
        for (time, _) in &mut times[end - run..end] {
            time.year = Some(year - i32::from(time.month > last_month));
            time.is_fiscal = total.is_fiscal && time.quarter.is_some();
        }
    }
}

/// For each of some rows or columns, the time between the two dated balances that it stands between.
pub(super) fn movements(times: impl Iterator<Item = TimeWords>) -> Vec<Option<Timeframe>> {
    let days: Vec<_> = times.map(TimeWords::single_day).collect();
    let balances: Vec<_> = days.iter().enumerate().filter_map(|(index, day)| Some((index, (*day)?))).collect();
    let mut found = vec![None; days.len()];
    for pair in balances.windows(2) {
        let [(first, opening), (last, closing)] = [pair[0], pair[1]];
        // A balance on the first of a month is that of the night before.
        let start = if opening.day() == 1 { Some(opening) } else { opening.succ_opt() };
        let end = if closing.day() == 1 { closing.pred_opt() } else { Some(closing) };
        let days = start.zip(end).filter(|(start, end)| start < end);
        found[first + 1..last].fill(days.map(|(start, end)| Timeframe::between(start, end)));
    }
    found
}

/// "01/02/2026" has its day first if another date must have, or if all would then be the first of a month.
fn settle_day_order(times: &mut [(&mut TimeWords, bool)]) {
    let readings: Vec<_> = times.iter().filter_map(|(time, _)| time.date.zip(time.date_if_day_first)).collect();
    let is_proved = readings.iter().any(|(_, day_first)| day_first.day() > 12);
    if is_proved || readings.len() > 1 && readings.iter().all(|(_, day_first)| day_first.day() == 1) {
        times.iter_mut().for_each(|(time, _)| time.date = time.date_if_day_first.or(time.date));
    }
}

/// A spreadsheet writes a month as its first or last day, and a quarter as its first.
fn widen_days(times: &mut [(&mut TimeWords, bool)]) {
    let mut days: Vec<_> =
        times.iter().filter(|(time, _)| !time.is_instant).filter_map(|(time, _)| time.single_day()).collect();
    days.sort_unstable();
    days.dedup();
    let are_first = days.iter().all(|day| day.day() == 1);
    let are_last = days.iter().all(|day| day.succ_opt().is_some_and(|next| next.day() == 1));
    let index = |day: NaiveDate| day.year() * 12 + day.month0() as i32;
    let step = days.windows(2).map(|pair| index(pair[1]) - index(pair[0])).min();
    let are_quarters = are_first && step == Some(3) && days.iter().all(|day| day.month0() % 3 == 0);
    if !(are_quarters || (are_first || are_last) && step == Some(1)) {
        return;
    }
    for (time, _) in times.iter_mut().filter(|(time, _)| !time.is_instant) {
        if let Some(day) = time.single_day() {
            let (month, quarter) = if are_quarters { (None, Some(day.quarter())) } else { (Some(day.month()), None) };
            **time = TimeWords { year: Some(day.year()), month, quarter, ..TimeWords::default() };
        }
    }
}

fn full_year(digits: &str) -> Option<i32> {
    match (digits.len(), digits.parse().ok()?) {
        (4, year @ 1950..=2099) => Some(year),
        (2, year @ 0..=69) => Some(2000 + year),
        (2, year @ 70..=99) => Some(1900 + year),
        _ => None,
    }
}

fn count(word: &str) -> Option<u32> {
    const WORDS: [(&str, u32); 12] = [
        ("one", 1),
        ("two", 2),
        ("three", 3),
        ("four", 4),
        ("six", 6),
        ("nine", 9),
        ("twelve", 12),
        ("thirteen", 13),
        ("twenty six", 26),
        ("thirty nine", 39),
        ("fifty two", 52),
        ("fifty three", 53),
    ];
    let spelled = word.replace('-', " ");
    let number = word.parse().ok().or_else(|| Some(WORDS.iter().find(|(name, _)| *name == spelled)?.1));
    number.filter(|number| *number > 0)
}
