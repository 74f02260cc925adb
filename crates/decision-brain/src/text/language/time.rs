//! Finds the words that name a time, such as "Q3", "March 2022" or "last month", without yet placing them.

use std::ops::Range;

use chrono::{Datelike, NaiveDate};

use super::amount::{currency_of, scale_of};
use super::pattern::patterns;
use super::token::{Kind, Slot, Token, word_at};
use crate::domain::time::{DateOrder, Length, NumericDay};

/// A time as the text names it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Time {
    /// Its tokens.
    pub range: Range<usize>,
    pub when: When,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum When {
    /// The quarter or month with this number, or a whole year (number 1).
    Named { length: Length, number: u32, year: Year },
    /// A day in this month.
    Day { month: u32, year: Year },
    /// "Last month" is -1 and "this quarter" is 0.
    Relative { length: Length, offset: i32 },
    /// "The quarter" or "the full year": whichever the text is about.
    Reported(Length),
    /// "The quarter ended June 30".
    Ended { length: Length, month: u32, year: Year },
    /// A time that is no year, quarter or month: "last week", "the first half", "a year ago". So is `03/04/2026`, until
    /// the order of day and month is known.
    Other,
}

impl When {
    pub(crate) fn on(day: NaiveDate) -> Self {
        Self::Day { month: day.month(), year: Year::Stated(day.year()) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Year {
    Stated(i32),
    /// "Of last year" is -1.
    Relative(i32),
    Unstated,
}

patterns! {
    OTHER_TIME = "(first|second|1st|2nd|back|last|latter) half (of (the|this) (fiscal)? year)? | h1 | h2 | 1h | 2h | ytd | qtd | mtd | ttm | ltm
        | (year|quarter|month) to date | so far this (year|quarter) | this (year|quarter) so far | to date | all time | lifetime | cumulative* | since (launch*|inception)
        | (first|last|past|trailing|next|prior|previous|initial|final|remaining) <amount> (quarters|months)? (of the (fiscal)? year)?
        | (6|six|9|nine) (months ended|months ending|month period) | <amount> ago | (year|month|quarter) (ago|earlier)
        | (this|last|next|that|the|first|per|a|one|each|every) (week|weekend|day) | yesterday | weekly | daily
        | (same|comparable|corresponding) (period|quarter|month|time) (of|in)? (the)? ((last|prior|previous) year)?
        | (prior|previous) year ('s)? (period|quarter) | this time last year | (that|first|second) (year|month)
        | (rest|remainder|balance) of (the|this) (fiscal)? year | past (year|decade)";
    ENDED = "(quarter|year|month|(three|3|twelve|12) (months|month period)) (that)? (ended|ending) (on)?";
    REPORTED = "(the|full|fiscal|whole|entire|full fiscal) year | the (quarter|month) | quarterly
        | (strong|great|record|good|solid|exceptional|outstanding|excellent|tough|challenging) (year|quarter|month)
        | (year|quarter|month) end | end of (quarter|year|month)";
    YEAR_PREFIX = "(full)? (fiscal|calendar|financial) (year)? | full year | fy | cy";
    RELATIVE = "(this|current|last|previous|prior|next|coming|upcoming|this past|past|latest|most recent)
        (fiscal|calendar)? (year|quarter|month)";
    COUNTED = "customers|users|people|employees|clients|subscribers|seats|units|accounts|visitors|%";
}

/// Every time in the tokens, in order. Amounts must be marked already.
pub(super) fn times(tokens: &[Token]) -> Vec<Time> {
    let mut found = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        match time_at(tokens, start) {
            Some((when, end)) => {
                found.push(Time { range: start..end, when });
                start = end;
            }
            None => start += 1,
        }
    }
    found
}

/// The full date at `start`, and its end: `2026-03-05`, `5 March 2026`, `March 5th, 2026` or `05.03.2026`.
pub(crate) fn day_at(tokens: &[Token], start: usize) -> Option<(NaiveDate, usize)> {
    day_in_order(tokens, start, None)
}

/// The day of its month that the date at `start` names, whether or not it has a year.
pub(super) fn day_of_month(tokens: &[Token], start: usize, order: Option<DateOrder>) -> Option<u32> {
    day_in_order(tokens, start, order).map(|(day, _)| day.day()).or_else(|| Some(spelled_day(tokens, start)?.1))
}

/// As [`day_at`], and `03/04/2026` too if there is an order to read it in.
pub(crate) fn day_in_order(tokens: &[Token], start: usize, order: Option<DateOrder>) -> Option<(NaiveDate, usize)> {
    if let Some((day, end)) = numeric_day(tokens, start) {
        return Some((day.settled(order)?, end));
    }
    match spelled_day(tokens, start)? {
        (month, day, Year::Stated(year), end) => Some((NaiveDate::from_ymd_opt(year, month, day)?, end)),
        _ => None,
    }
}

fn time_at(tokens: &[Token], start: usize) -> Option<(When, usize)> {
    if let Some(end) = ENDED.match_at(tokens, start)
        && let Some((When::Day { month, year } | When::Named { number: month, year, .. }, after)) =
            month_at(tokens, end)
    {
        let length = match word_at(tokens, start) {
            "year" | "twelve" | "12" => Length::Year,
            "month" => Length::Month,
            _ => Length::Quarter,
        };
        return Some((When::Ended { length, month, year }, after));
    }
    if let Some(found) = quarter_at(tokens, start, Year::Unstated).or_else(|| month_at(tokens, start)) {
        return Some(found);
    }
    if let Some(end) = other_time_at(tokens, start) {
        return Some((When::Other, year_after(tokens, end).1));
    }
    if let Some((year, end)) = year_at(tokens, start) {
        let part = quarter_at(tokens, end + usize::from(matches!(word_at(tokens, end), "-" | "/" | "'s")), year);
        let whole = match year {
            Year::Relative(offset) => When::Relative { length: Length::Year, offset },
            _ => When::Named { length: Length::Year, number: 1, year },
        };
        let other = || Some((When::Other, other_time_at(tokens, end).filter(|_| word_at(tokens, end) != "to")?));
        return part.or_else(other).or(Some((whole, end)));
    }
    if let Some(end) = RELATIVE.match_at(tokens, start) {
        let length = length_of(&tokens[start..end]);
        return Some(match word_at(tokens, start) {
            "latest" | "most" => (When::Reported(length), end),
            _ => (When::Relative { length, offset: offset_of(&tokens[start..end]) }, end),
        });
    }
    let end = REPORTED.match_at(tokens, start)?;
    // "The year" may be only the start of "the year ended June 30" or "the year-ago quarter".
    let is_only_article = word_at(tokens, start) == "the"
        && (ENDED.match_at(tokens, start + 1).is_some()
            || other_time_at(tokens, start + 1).is_some()
            || word_at(tokens, end) == "over"
            || word_at(tokens, end) == "of" && month_at(tokens, end + 1).is_some());
    (!is_only_article).then(|| (When::Reported(length_of(&tokens[start..end])), end))
}

fn other_time_at(tokens: &[Token], start: usize) -> Option<usize> {
    let end = OTHER_TIME.match_at(tokens, start)?;
    let counts_things = tokens[start..end].iter().any(|token| token.slot_length(Slot::Amount) > 0)
        && !tokens[start..end]
            .iter()
            .any(|token| ["month", "year", "quarter", "week", "day"].iter().any(|unit| token.word.starts_with(unit)));
    let is_verb = word_at(tokens, start) == "last"
        && matches!(
            word_at(tokens, start.wrapping_sub(1)),
            "will" | "would" | "should" | "could" | "can" | "may" | "might" | "to" | "only" | "probably" | "funds"
        );
    (!counts_things && !is_verb).then_some(end)
}

fn length_of(tokens: &[Token]) -> Length {
    let has = |unit: &str| tokens.iter().any(|token| token.word.starts_with(unit));
    match (has("quarter"), has("month")) {
        (true, _) => Length::Quarter,
        (_, true) => Length::Month,
        _ => Length::Year,
    }
}

fn offset_of(tokens: &[Token]) -> i32 {
    let offset = |token: &Token| match &*token.word {
        "last" | "previous" | "prior" | "past" => -1,
        "next" | "coming" | "upcoming" => 1,
        _ => 0,
    };
    tokens.iter().map(offset).sum()
}

fn quarter_at(tokens: &[Token], start: usize, known_year: Year) -> Option<(When, usize)> {
    let word = |offset| word_at(tokens, start + offset);
    let digit = |text: &str| text.parse::<u32>().ok().filter(|number| (1..=4).contains(number));
    let quarter_word =
        |at: usize| (at..=at + 1).find(|&at| word(at) == "quarter").filter(|&end| end == at || word(at) == "fiscal");
    let (number, glued_year, length) = match tokens.get(start)?.kind {
        Kind::Numeral if word(1).starts_with('q') && tokens[start + 1].is_attached => {
            (digit(word(0))?, &word(1)[1..], 2)
        }
        Kind::Numeral if matches!(word(1), "st" | "nd" | "rd" | "th") => (digit(word(0))?, "", quarter_word(2)? + 1),
        Kind::Word if word(0).starts_with('q') => (digit(word(0).get(1..2)?)?, &word(0)[2..], 1),
        Kind::Word => {
            let index = ["first", "second", "third", "fourth"].iter().position(|&name| name == word(0))?;
            (index as u32 + 1, "", quarter_word(1)? + 1)
        }
        _ => return None,
    };
    let (year, end) = match (glued_year, known_year) {
        ("", Year::Unstated) => year_after(tokens, start + length),
        ("", known) => (known, start + length),
        (digits, _) => (Year::Stated(year_number(digits.trim_start_matches("fy"), true)?), start + length),
    };
    Some((When::Named { length: Length::Quarter, number, year }, end))
}

fn month_at(tokens: &[Token], start: usize) -> Option<(When, usize)> {
    let word = |offset| word_at(tokens, start + offset);
    let named = |number, year| When::Named { length: Length::Month, number, year };
    if let Some((day, end)) = numeric_day(tokens, start) {
        return Some((day.certain().map_or(When::Other, When::on), end));
    }
    if matches!(word(1), "-" | "/") && tokens[start + 1].is_attached && tokens[start].kind == Kind::Numeral {
        let (year, month) = if word(0).len() == 4 { (word(0), word(2)) } else { (word(2), word(0)) };
        let month = month.parse().ok().filter(|month| (1..=12).contains(month))?;
        return Some((named(month, Year::Stated(year_number(year, false)?)), start + 3));
    }
    // Spreadsheets write March 2026 as "Mar-26".
    if word(1) == "-" && tokens[start + 1].is_attached && word(2).len() == 2 {
        return Some((named(month_number(tokens, start)?, Year::Stated(year_number(word(2), true)?)), start + 3));
    }
    if let Some((month, _, year, end)) = spelled_day(tokens, start) {
        return Some((When::Day { month, year }, end));
    }
    let number = month_number(tokens, start)?;
    let (year, end) = year_after(
        tokens,
        start + 1 + usize::from(matches!(word(1), "." | "-") && year_at(tokens, start + 2).is_some()),
    );
    Some((named(number, year), end))
}

fn month_number(tokens: &[Token], index: usize) -> Option<u32> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let token = tokens.get(index).filter(|token| token.word.len() >= 3 && token.kind == Kind::Word)?;
    let word = &*token.word;
    let position = MONTHS
        .iter()
        .position(|month| *month == word || (word.len() == 3 || word == "sept") && month.starts_with(word))?;
    let (before, next) = (word_at(tokens, index.wrapping_sub(1)), tokens.get(index + 1));
    let is_dated = matches!(before, "in" | "for" | "of" | "since" | "during" | "until")
        || next.is_some_and(|next| next.kind == Kind::Numeral);
    let is_other_word = match word {
        "may" | "mar" | "march" if !token.is_capitalized => !is_dated && tokens.len() > 1,
        "may" => matches!(word_at(tokens, index + 1), "i" | "we" | "be" | "have" | "not" | "need"),
        // Jan Novak and April Chen are people.
        "jan" | "april" | "june" | "august" => {
            let is_surname = |next: &Token| next.is_capitalized && !super::name::is_common_word(&next.word);
            !is_dated && next.is_some_and(is_surname)
        }
        _ => false,
    };
    (!is_other_word).then_some(position as u32 + 1)
}

fn numeric_day(tokens: &[Token], start: usize) -> Option<(NumericDay, usize)> {
    let word = |offset| word_at(tokens, start + offset);
    tokens.get(start).filter(|token| token.kind == Kind::Numeral)?;
    let (parts, length): (Vec<&str>, _) = match word(1) {
        "-" | "/" if word(3) == word(1) => (vec![word(0), word(2), word(4)], 5),
        _ => (word(0).split('.').collect(), 1),
    };
    let [first, second, third] = parts[..] else { return None };
    let day = if first.len() == 4 {
        let day = NaiveDate::from_ymd_opt(year_number(first, false)?, second.parse().ok()?, third.parse().ok()?)?;
        NumericDay { day_first: Some(day), month_first: Some(day) }
    } else {
        year_number(third, word(1) == "/")?;
        NumericDay::parse(&parts.join(if length == 1 { "." } else { "/" }))?
    };
    Some((day, start + length))
}

fn spelled_day(tokens: &[Token], start: usize) -> Option<(u32, u32, Year, usize)> {
    let word = |index| word_at(tokens, index);
    let day_number = |index: usize| {
        let day = word(index).parse::<u32>().ok().filter(|day| (1..=31).contains(day))?;
        let is_amount = scale_of(word(index + 1)).is_some() || COUNTED.match_at(tokens, index + 1).is_some();
        let end = index + 1 + usize::from(matches!(word(index + 1), "st" | "nd" | "rd" | "th"));
        (!is_amount).then_some((day, end))
    };
    let (month, day, end) = if tokens.get(start)?.kind == Kind::Numeral {
        let (day, end) = day_number(start)?;
        let end = end + usize::from(word(end) == "of");
        (month_number(tokens, end)?, day, end + 1)
    } else {
        let month = month_number(tokens, start)?;
        let (day, end) = day_number(start + 1 + usize::from(word(start + 1) == "."))?;
        (month, day, end)
    };
    let (year, end) = year_after(tokens, end);
    Some((month, day, year, end))
}

/// The year that follows a month or a quarter, and the end of the whole phrase.
fn year_after(tokens: &[Token], end: usize) -> (Year, usize) {
    let mut at = end + usize::from(matches!(word_at(tokens, end), "of" | "," | "in" | "/" | "-"));
    at += usize::from(at > end && matches!(word_at(tokens, at), "the" | "our"));
    match year_at(tokens, at) {
        Some((Year::Relative(_), _)) if word_at(tokens, end) == "," => (Year::Unstated, end),
        found => found.unwrap_or((Year::Unstated, end)),
    }
}

fn year_at(tokens: &[Token], start: usize) -> Option<(Year, usize)> {
    let word = |index| word_at(tokens, index);
    if let Some(end) = RELATIVE.match_at(tokens, start) {
        return (word(end - 1) == "year").then(|| (Year::Relative(offset_of(&tokens[start..end])), end));
    }
    let mut at = YEAR_PREFIX.match_at(tokens, start).unwrap_or(start);
    if let Some(digits) = word(at).strip_prefix("fy").or(word(at).strip_prefix("cy")) {
        return Some((Year::Stated(year_number(digits, true)?), at + 1));
    }
    at += usize::from(at > start && word(at) == "of");
    at += usize::from(word(at) == "'");
    let year = year_number(word(at), at > start)?;
    let is_amount = currency_of(word(at.wrapping_sub(1))).is_some()
        || scale_of(word(at + 1)).is_some()
        || COUNTED.match_at(tokens, at + 1).is_some();
    (!is_amount).then_some((Year::Stated(year), at + 1))
}

fn year_number(digits: &str, may_be_short: bool) -> Option<i32> {
    match (digits.len(), digits.parse().ok()?) {
        (4, year @ 1990..=2099) => Some(year),
        (2, year @ 0..=99) if may_be_short => Some(2000 + year),
        _ => None,
    }
}
