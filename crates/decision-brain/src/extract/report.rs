//! Skims the start of a source for what the whole of it assumes: the period it reports on, its year and its currency.

use std::collections::BTreeMap;

use chrono::Datelike;

use super::calendar::{Calendar, UNKNOWN_YEAR};
use super::mood::{AHEAD, AIM};
use super::table::latest_period;
use crate::document::{Document, UNNAMED_VENTURE};
use crate::fact::Period;
use crate::language::{Length, Sentence, Time, Unit, When, Year, patterns, sentences};
use crate::layout::{BlockKind, Layout};

const SKIMMED_BYTES: usize = 16 * 1024;
/// An undated text shorter than this is taken for a note of today.
const MAX_NOTE_BYTES: usize = 2000;
/// What a sentence that announces a period's results counts for, and what it takes to be a report.
const ANNOUNCEMENT: u32 = 3;

patterns! {
    pub(super) COMPARED = "(compar* (to|with)|versus|vs .?|than|from|over|since|against|relative to|above|below|ahead of|behind|matching|(similar|close|back) to)
        (the|our|a)? (same|record|strong|reported|pre pandemic|end of (the)?)? (<amount> (in|for|during|at|of|reported in) (the)? (end of (the)?)?)?";
    RESULTS = "results|earnings|performance|update|report|recap|review|retrospective|highlights";
    PLANS = "plan|plans|planning|goals|okrs|budget|forecast|roadmap|targets|outlook|agenda|meeting|minutes|call with";
    OWN_NAME = "welcome to (the)? <name> | interest in <name> | on behalf of (the|all of us at)? <name> | <name> (reported|announced) (<time>)? (net|total|record)? (sales|revenue|revenues|earnings|results)
        | <start> <name> : (month|week|<time>)
        | <name> 's (website|ceo|chief|president|chairman|vice president|senior|board|shareholders|<time>|consolidated|investor|earnings|results)
        | <name> (<time>)? (investor|board|monthly|quarterly|shareholder) (update|report|letter)";
}

/// What a source takes for granted.
pub(super) struct Report {
    pub calendar: Calendar,
    /// The first currency that it names.
    pub currency: Option<&'static str>,
    /// What it calls the venture, where no setting names that.
    pub own_name: Option<String>,
}

/// How often each quarter, year and name was put forward.
#[derive(Default)]
struct Votes {
    quarters: BTreeMap<u32, u32>,
    years_of_quarters: BTreeMap<(u32, i32), u32>,
    years: BTreeMap<i32, u32>,
    names: BTreeMap<String, u32>,
}

impl Report {
    pub(super) fn of(document: &Document, layout: &Layout) -> Self {
        let blocks = || layout.blocks.iter().take_while(|block| block.range.start < SKIMMED_BYTES);
        let (mut votes, mut currency) = (Votes::default(), None);
        for block in blocks() {
            let end = layout.plain.floor_char_boundary(block.range.end.min(SKIMMED_BYTES));
            for sentence in sentences(&layout.plain, block.range.start..end) {
                votes.count(&sentence, document.venture == UNNAMED_VENTURE);
                let code = |amount: &crate::language::Amount| {
                    if let Unit::Currency(code) = amount.unit { Some(code) } else { None }
                };
                currency = currency.or_else(|| sentence.amounts.iter().find_map(code));
            }
        }
        // With no date of its own, a text that speaks only of years long past was not written on the day of import.
        let is_old = !document.date_is_stated && most(&votes.years).is_some_and(|year| year < document.date.year() - 1);
        let mut calendar = Calendar::on((!is_old).then_some(document.date));
        let titled = || {
            let title = blocks().take(12).find(|block| matches!(block.kind, BlockKind::Heading { level: 0 | 1 }))?;
            period_in_title(&Sentence::within(&layout.plain, title.range.clone()), calendar)
        };
        let tabled = || {
            let table = |block: &'_ crate::layout::Block| match &block.kind {
                BlockKind::Table(table) => latest_period(&layout.plain, table, calendar),
                _ => None,
            };
            blocks().find_map(table)
        };
        let voted = || {
            let (number, year) = votes.quarter()?;
            let is_recent = votes.years.contains_key(&document.date.year()) || document.text.len() < MAX_NOTE_BYTES;
            let is_placed = document.date_is_stated || is_recent && !is_old;
            let year = year.or((!is_placed).then_some(UNKNOWN_YEAR)).map_or(Year::Unstated, Year::Stated);
            calendar.place(When::Named { length: Length::Quarter, number, year }, false)
        };
        calendar.reported = titled().or_else(tabled).or_else(voted);
        if !document.date_is_stated
            && calendar.reported.is_some_and(|period| period.last_day().year() < document.date.year() - 1)
        {
            calendar.today = None;
        }
        Self { calendar, currency, own_name: most(&votes.names) }
    }
}

/// Whether the time is only what a figure is compared with.
pub(super) fn is_compared(sentence: &Sentence, time: &Time) -> bool {
    COMPARED.match_before(&sentence.tokens, time.range.start).is_some()
}

fn period_in_title(title: &Sentence, calendar: Calendar) -> Option<Period> {
    let time = title.times.iter().find(|time| matches!(time.when, When::Named { .. } | When::Ended { .. }))?;
    let period = calendar.place(time.when, false)?;
    let has_begun = calendar.today.is_none_or(|today| period.first_day() <= today);
    (has_begun && !PLANS.is_in(&title.tokens)).then_some(period)
}

impl Votes {
    fn count(&mut self, sentence: &Sentence, wants_name: bool) {
        for place in OWN_NAME.find_all(&sentence.tokens, if wants_name { sentence.all() } else { 0..0 }) {
            let name = sentence.names.iter().find(|name| place.contains(&name.start));
            name.into_iter().for_each(|name| *self.names.entry(sentence.text(name.clone())).or_default() += 1);
        }
        let Some(last) = sentence.times.last() else { return };
        let ahead = [&AHEAD, &AIM].into_iter().filter_map(|words| words.find(&sentence.tokens, sentence.all()));
        let ahead = ahead.map(|place| place.start).min();
        let results = RESULTS.find(&sentence.tokens, 0..sentence.tokens.len().min(last.range.end + 8));
        let has_figure = sentence.amounts.iter().any(|amount| matches!(amount.unit, Unit::Currency(_) | Unit::Percent));
        for time in &sentence.times {
            let is_announced = results.as_ref().is_some_and(|results| results.start.abs_diff(time.range.end) <= 7);
            let is_ahead = ahead.is_some() && !is_announced;
            let (is_compared, weight) = (is_compared(sentence, time), if is_announced { ANNOUNCEMENT } else { 1 });
            let (When::Named { year, .. } | When::Day { year, .. } | When::Ended { year, .. }) = time.when else {
                continue;
            };
            let quarter =
                if let When::Named { length: Length::Quarter, number, .. } = time.when { Some(number) } else { None };
            if let (Some(number), true) = (quarter, !is_ahead && !is_compared && (is_announced || has_figure)) {
                *self.quarters.entry(number).or_default() += weight;
            }
            let Year::Stated(year) = year else { continue };
            *self.years.entry(year).or_default() += 1;
            // "Fourth quarter and full year 2021 results", or "as of September 30, 2021".
            let meant = match time.when {
                When::Day { month, .. } | When::Ended { month, .. } if month % 3 == 0 && !is_compared => {
                    Some(month / 3)
                }
                When::Named { length: Length::Year, .. }
                    if is_announced && ahead.is_none_or(|ahead| ahead < sentence.times[0].range.start) =>
                {
                    sentence.times.iter().find_map(|other| match other.when {
                        When::Named { length: Length::Quarter, number, year: Year::Unstated }
                            if other.range.end.abs_diff(time.range.start) <= 3 =>
                        {
                            Some(number)
                        }
                        _ => None,
                    })
                }
                _ => quarter,
            };
            if let (Some(number), false) = (meant, is_ahead) {
                let (year, votes) = if is_compared { (year + 1, 1) } else { (year, 2 * weight) };
                *self.years_of_quarters.entry((number, year)).or_default() += votes;
            }
        }
    }

    /// The quarter that the text reports on, with its year if the text gives that.
    fn quarter(&self) -> Option<(u32, Option<i32>)> {
        let number = most(&self.quarters).filter(|number| self.quarters[number] >= ANNOUNCEMENT)?;
        let years = self.years_of_quarters.iter().filter(|((quarter, _), _)| *quarter == number);
        // Earlier years come up in comparisons, so its own is the latest that has some weight.
        let most_votes = years.clone().map(|(_, votes)| *votes).max().filter(|&votes| votes > 1);
        let years = years.filter(|(_, votes)| most_votes.is_some_and(|most| **votes * 4 >= most));
        Some((number, years.map(|((_, year), _)| *year).max()))
    }
}

fn most<T: Clone>(votes: &BTreeMap<T, u32>) -> Option<T> {
    votes.iter().max_by_key(|(_, votes)| **votes).map(|(choice, _)| choice.clone())
}
