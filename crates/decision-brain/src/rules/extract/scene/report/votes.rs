//! Counts the signs of which quarter a text reports on, in which year, and for which company.

use std::collections::BTreeMap;

use super::is_compared;
use crate::domain::time::Length;
use crate::rules::extract::mood::{AHEAD, AIM};
use crate::rules::extract::scene::outline::actor_in_headline;
use crate::text::language::{Sentence, Time, Unit, When, Year, patterns};
use crate::vocabulary::word_list;

/// What a sentence that announces a period's results counts for, and what it takes to be a report.
const ANNOUNCEMENT: u32 = 3;

patterns! {
    RESULTS = word_list("votes", "results");
    OWN_NAME = word_list("votes", "own_name");
}

/// How often each quarter, year and name was put forward.
#[derive(Default)]
pub(super) struct Votes {
    quarters: BTreeMap<u32, u32>,
    years_of_quarters: BTreeMap<(u32, i32), u32>,
    years: BTreeMap<i32, u32>,
    /// The whole years that figures are expected for, and those that they are given for.
    years_ahead: BTreeMap<i32, u32>,
    years_behind: BTreeMap<i32, u32>,
    names: BTreeMap<String, u32>,
}

/// How a sentence puts one of its times forward.
struct TimeMention<'a> {
    time: &'a Time,
    is_announced: bool,
    is_ahead: bool,
    is_compared: bool,
    has_figure: bool,
}

impl Votes {
    pub(super) fn count(&mut self, sentence: &Sentence, wants_name: bool) {
        for place in OWN_NAME.find_all(&sentence.tokens, if wants_name { sentence.all() } else { 0..0 }) {
            let name = sentence.names.iter().find(|name| place.contains(&name.start));
            name.into_iter().for_each(|name| *self.names.entry(sentence.text(name.clone())).or_default() += 1);
        }
        let announcer = actor_in_headline(sentence).filter(|_| wants_name && RESULTS.is_in(&sentence.tokens));
        announcer.into_iter().for_each(|name| *self.names.entry(sentence.text(name)).or_default() += 1);
        for mention in time_mentions(sentence) {
            if let Some(number) = quarter_in(mention.time)
                && !(mention.is_ahead || mention.is_compared)
                && (mention.is_announced || mention.has_figure)
            {
                *self.quarters.entry(number).or_default() += mention.weight();
            }
            self.count_year(sentence, &mention);
        }
    }

    /// Counts only what tells the year, for a sentence that comes too late to tell the quarter.
    pub(super) fn count_years(&mut self, sentence: &Sentence) {
        time_mentions(sentence).iter().for_each(|mention| self.count_year(sentence, mention));
    }

    /// The quarter that the text reports on, with its year if the text tells that.
    pub(super) fn quarter(&self) -> Option<(u32, Option<i32>)> {
        let number = most(&self.quarters).filter(|number| self.quarters[number] >= ANNOUNCEMENT)?;
        let years = self.years_of_quarters.iter().filter(|((quarter, _), _)| *quarter == number);
        // Earlier years come up in comparisons, so its own is the latest that has some weight.
        let most_votes = years.clone().map(|(_, votes)| *votes).max().filter(|&votes| votes > 1);
        let years = years.filter(|(_, votes)| most_votes.is_some_and(|most| **votes * 4 >= most));
        Some((number, years.map(|((_, year), _)| *year).max().or_else(|| self.year_around(number))))
    }

    pub(super) fn likeliest_year(&self) -> Option<i32> {
        most(&self.years)
    }

    pub(super) fn has_year(&self, year: i32) -> bool {
        self.years.contains_key(&year)
    }

    pub(super) fn own_name(&self) -> Option<String> {
        most(&self.names)
    }

    fn count_year(&mut self, sentence: &Sentence, mention: &TimeMention) {
        let when = mention.time.when;
        let (When::Named { year, .. } | When::Day { year, .. } | When::Ended { year, .. }) = when else { return };
        let Year::Stated(year) = year else { return };
        *self.years.entry(year).or_default() += 1;
        let is_whole_year = matches!(when, When::Named { length: Length::Year, .. });
        if is_whole_year && mention.has_figure && !mention.is_compared {
            let years = if mention.is_ahead { &mut self.years_ahead } else { &mut self.years_behind };
            *years.entry(year).or_default() += 1;
        }
        // "Fourth quarter and full year 2021 results", or "as of September 30, 2021".
        let is_deadline = matches!(sentence.word_before(mention.time.range.start), "through" | "until" | "by" | "to");
        let meant = match when {
            When::Day { month, .. } | When::Ended { month, .. } if month % 3 == 0 => {
                (!mention.is_compared && !is_deadline).then_some(month / 3)
            }
            _ if is_whole_year && mention.is_announced => quarter_beside(sentence, mention.time),
            _ => quarter_in(mention.time),
        };
        let (quarter, votes) = match (meant, mention.is_ahead, mention.is_compared) {
            (Some(number), false, false) => ((number, year), 2 * mention.weight()),
            (Some(number), false, true) => ((number, year + 1), 1),
            // An outlook is for the quarter after the one that is reported.
            (Some(1), true, false) if quarter_in(mention.time).is_some() => ((4, year - 1), 2),
            (Some(number), true, false) if quarter_in(mention.time).is_some() => ((number - 1, year), 2),
            _ => return,
        };
        *self.years_of_quarters.entry(quarter).or_default() += votes;
    }

    /// The year, where only whole years are named. A report looks ahead to the end of its own year, except that a
    /// fourth quarter's looks back on its own and ahead to the next.
    fn year_around(&self, quarter: u32) -> Option<i32> {
        let mut votes = if quarter == 4 { self.years_behind.clone() } else { BTreeMap::new() };
        for (year, count) in &self.years_ahead {
            *votes.entry(year - i32::from(quarter == 4)).or_default() += count;
        }
        let year = most(&votes)?;
        let rivals = votes.iter().filter(|(other, _)| **other != year).map(|(_, count)| *count).max();
        (votes[&year] >= 2 * rivals.unwrap_or(1)).then_some(year)
    }
}

impl TimeMention<'_> {
    fn weight(&self) -> u32 {
        if self.is_announced { ANNOUNCEMENT } else { 1 }
    }
}

fn time_mentions<'a>(sentence: &'a Sentence) -> Vec<TimeMention<'a>> {
    let Some(last) = sentence.times.last() else { return Vec::new() };
    let looks_ahead = AHEAD.is_in(&sentence.tokens) || AIM.is_in(&sentence.tokens);
    let results = RESULTS.find(&sentence.tokens, 0..sentence.tokens.len().min(last.range.end + 8));
    let has_figure = sentence.amounts.iter().any(|amount| matches!(amount.unit, Unit::Currency(_) | Unit::Percent));
    let mention = |time: &'a Time| {
        let is_announced = results.as_ref().is_some_and(|results| results.start.abs_diff(time.range.end) <= 7);
        let is_ahead = looks_ahead && !is_announced;
        TimeMention { time, is_announced, is_ahead, is_compared: is_compared(sentence, time), has_figure }
    };
    sentence.times.iter().map(mention).collect()
}

fn quarter_in(time: &Time) -> Option<u32> {
    if let When::Named { length: Length::Quarter, number, .. } = time.when { Some(number) } else { None }
}

/// The quarter that shares a year's number, unless the year is that of an outlook: "Q4 results and 2022 guidance".
fn quarter_beside(sentence: &Sentence, year: &Time) -> Option<u32> {
    let ahead = [&AHEAD, &AIM].into_iter().filter_map(|words| words.find(&sentence.tokens, sentence.all()));
    if ahead.map(|place| place.start).min().is_some_and(|ahead| ahead >= sentence.times[0].range.start) {
        return None;
    }
    let is_beside = |other: &&Time| {
        matches!(other.when, When::Named { year: Year::Unstated, .. })
            && other.range.end.abs_diff(year.range.start) <= 3
    };
    sentence.times.iter().filter(is_beside).find_map(quarter_in)
}

fn most<T: Clone>(votes: &BTreeMap<T, u32>) -> Option<T> {
    votes.iter().max_by_key(|(_, votes)| **votes).map(|(choice, _)| choice.clone())
}
