//! Reads the parts of a time out of one header or label.

use chrono::{Month, NaiveDate};
use regex::{Captures, Regex, regex};

use super::TimeWords;
use crate::domain::time::{Length, NumericDay};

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
    pub(in crate::rules::table) fn take(text: &str) -> (Self, String) {
        let mut rest = Remainder { written: text.to_owned(), lower: text.to_ascii_lowercase() };
        let mut words = Self::default();
        let hint = regex!(
            r"(?x) [0-9]|year|quarter|month|week|half|fiscal|[yq]td|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep
            |oct|nov|dec|fy|ttm|ltm|as\x20[ao])"
        );
        let is_open_ended = regex!(
            r"(?x) \b(?:after|before|beyond|prior\x20to|since)\x20(?:fiscal\x20|fy\x20?)?[0-9]|[0-9](?:\+
            |\x20(?:and|&|or)\x20(?:thereafter|beyond|later|after|prior|earlier))"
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
            if let Some(date) = day.certain() {
                return self.set_date(date);
            }
            self.ambiguous = Some([day.day_first?, day.month_first?]);
            Some(())
        });
        let spelled = regex!(
            r"(?x) (?:\b(?<before>[0-9]{1,2})(?:st|nd|rd|th)?[\x20-]?|\b)
            (?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
                    |sep(?:t|tember)?|oct(?:ober)?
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
            r"(?x) (\b|[0-9]{2}|_)(?:([qh])([1-4])|([1-4])([qh]))(?:[\x20-]?(fy)?['’]?((?:19
            |20)?[0-9]{2}))?(?:\b|[aefb]\b)"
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
            r"(?x) \b(?:(first|1st|second|2nd|third|3rd|fourth|4th)\x20(?:fiscal\x20)?(quarter|qtr|half)
            |(?:quarter|qtr)\x20([1-4]))\b"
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
            r"(?x) (?:\b(fy|cy|f)\x20?['’]?([0-9]{4}|[0-9]{2})|(?:^|[^0-9a-z$€£.,]
            |,\x20?)([0-9]{4}))([aefpb]?)\b(?:[.,][0-9])?"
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
