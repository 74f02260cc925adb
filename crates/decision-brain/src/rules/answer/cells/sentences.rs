//! Reads the dated figures of a sentence as a small table, so that they bind as any cell does.
//!
//! "Rent was $4 million and $3 million in 2024 and 2023, respectively" is one row of two cells. Each figure's label is
//! all that its clause says, so a figure for a part keeps the words that make it one.

use std::ops::Range;

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::periods::{self, earlier};
use super::sheet::{Sheet, is_telling};
use crate::domain::passage::Span;
use crate::domain::table::{Cell, Heading, Scenario, Table};
use crate::domain::time::Timeframe;
use crate::rules::answer::question::{Dating, times_in};
use crate::rules::compute::Quote;
use crate::text::label::{Role, words_of};
use crate::text::language::{Amount, Kind, Pattern, Sentence, Unit, patterns, sentences};

/// The words by which a question may ask for a change that a sentence states.
const CHANGE_COLUMN: &str = "change increase decrease growth";

patterns! {
    UNREAL = "will|would|could|might|should|expect*|anticipat*|forecast*|if|not|budget*|target*|hope*|aim|aims";
    ABOUT = "approximately|about|around|roughly|nearly|some";
    RISES = "increase|increased|increases|grew|growth|rose|up|higher|improved";
    FALLS = "decrease|decreased|decreases|declined|decline|fell|down|lower|dropped";
    COMPARES = "compared|versus|vs|against|from|than";
    ENDS_CLAUSE = ", | ; | <open> | <close> | . | compared | versus | vs | against | due to | primarily | mainly | largely
        | driven | as | which | while | but | respectively | reflecting";
    SAYS_NOTHING = "was|were|is|are|had|have|has|totaled|totalled|totaling|amounted|recorded|recognized|recognised|incurred
        |reported|generated|reached|stood|came|we|our|company|group|'s|there|respectively|ended|ending|year|years|fiscal
        |period|periods|months|compared|versus|vs|or|also|last|prior|previous|earlier|same";
    A_YEAR_BEFORE = "(last|prior|previous) (fiscal)? year | year (earlier|ago|before)";
}

/// A sheet for each sentence of a passage that dates its figures. `is_withheld` says where no figure may be taken.
pub(crate) fn sheets_in(passage: &Quote, dating: Dating, is_withheld: &dyn Fn(Span) -> bool) -> Vec<Sheet> {
    let (text, mut start, mut sheets) = (&passage.passage.text, 0, Vec::new());
    for paragraph in text.split_inclusive("\n\n") {
        let is_prose = !paragraph.contains('|') && !paragraph.trim_start().starts_with(['#', '>']);
        for sentence in sentences(text, start..start + paragraph.len()).filter(|_| is_prose) {
            let bytes = sentence.bytes(sentence.all());
            let first = passage.passage.span.start + text[..bytes.start].chars().count();
            let span = Span { start: first, end: first + text[bytes.clone()].chars().count() };
            if sentence.amounts.is_empty()
                || sentence.is_question()
                || UNREAL.is_in(&sentence.tokens)
                || is_withheld(span)
            {
                continue;
            }
            let table = Reader::of(&sentence, dating).table(span, &text[bytes]);
            sheets.extend(
                (!table.cells.is_empty()).then(|| Sheet { is_sentence: true, ..Sheet::new(table, passage.clone()) }),
            );
        }
        start += paragraph.len();
    }
    sheets
}

/// Amounts or times that only commas and "and" divide.
struct Run<T> {
    tokens: Range<usize>,
    items: Vec<T>,
}

struct Reader<'a> {
    sentence: &'a Sentence<'a>,
    amounts: Vec<Run<&'a Amount>>,
    times: Vec<Run<Timeframe>>,
}

impl<'a> Reader<'a> {
    fn of(sentence: &'a Sentence<'a>, dating: Dating) -> Self {
        let is_figure = |amount: &&Amount| match amount.unit {
            Unit::Currency(_) | Unit::Percent => true,
            Unit::Bare => {
                amount.number >= 10.0 && !sentence.tokens[amount.range.start.saturating_sub(1)].is_capitalized
            }
            Unit::Months | Unit::Other => false,
        };
        let amounts = sentence.amounts.iter().filter(is_figure).map(|amount| (amount.range.clone(), amount));
        let times = times_in(sentence, dating).into_iter().filter(|(_, time)| !time.is_relative);
        let (amounts, times) =
            (runs(sentence, amounts), runs(sentence, times.map(|(range, time)| (range, time.frame))));
        Self { sentence, amounts, times }
    }

    fn table(&self, span: Span, text: &str) -> Table {
        let heading = |label: &str, is_change| {
            let path = Vec::from_iter((!label.is_empty()).then(|| label.to_owned()));
            Heading {
                names: path.clone(),
                path,
                is_total: false,
                parts: Vec::new(),
                is_change,
                span,
                text: text.into(),
            }
        };
        let mut table = Table { columns: vec![heading("", false), heading(CHANGE_COLUMN, true)], ..Table::at(span) };
        let (mut label, mut direction, mut start) = (String::new(), None, 0);
        for (index, run) in self.amounts.iter().enumerate() {
            let next = self.amounts.get(index + 1).map(|next| next.tokens.start);
            let (before, after) = (start..run.tokens.start, run.tokens.end..self.clause_end(run.tokens.end, next));
            start = after.end;
            let is_compared = index > 0 && COMPARES.find(&self.sentence.tokens, before.clone()).is_some();
            let (lead, tail) = (self.words(before.clone()), self.words(after.clone()));
            let is_new = words_of(&lead).iter().any(is_telling) && !is_compared;
            let own = match is_new || index == 0 {
                // What a whole includes is not that whole.
                true if lead.contains("includ") && !tail.is_empty() => tail.clone(),
                true => format!("{lead} {tail}"),
                false if tail == label => tail.clone(),
                false => format!("{label} {tail}"),
            };
            if is_new || index == 0 {
                (label, direction) = (if is_new && !lead.contains("includ") { lead } else { tail }, None);
            }
            direction = self.direction(before.start..after.end.min(after.start + 1)).or(direction);
            let link = before.clone().rfind(|at| ABOUT.match_at(&self.sentence.tokens, *at).is_none());
            let link = link.map_or("", |at| self.sentence.word(at));
            let is_change =
                direction.is_some() && !is_compared && !matches!(link, "to" | "from" | "was" | "were" | "at" | ":");
            let Some(frames) = self.frames(index, after, is_compared || link == "from", is_change) else { continue };
            let own = own.trim().trim_start_matches("of ").trim_start_matches("in ");
            if !words_of(own).iter().any(is_telling)
                || run.items.iter().any(|amount| amount.opens_range && link == "between")
            {
                continue;
            }
            let row = table.rows.iter().position(|row| row.path[0] == own).unwrap_or(table.rows.len());
            table.rows.extend((row == table.rows.len()).then(|| heading(own, false)));
            for (amount, frame) in run.items.iter().zip(frames) {
                let decimal = |number: f64| Decimal::from_f64(number).unwrap_or_default();
                let sign = direction.filter(|_| is_change).unwrap_or(1.0);
                table.cells.push(Cell {
                    row,
                    column: usize::from(is_change),
                    number: decimal(sign * amount.number),
                    rounding: decimal(amount.rounding),
                    scale: decimal(amount.scale),
                    unit: amount.unit.name().to_owned(),
                    timeframe: Some(frame),
                    scenario: Scenario::Actual,
                    span,
                });
            }
        }
        table
    }

    /// The time of each amount of a run.
    fn frames(&self, index: usize, after: Range<usize>, is_compared: bool, is_change: bool) -> Option<Vec<Timeframe>> {
        let run = &self.amounts[index];
        let fitting = || self.times.iter().filter(|times| times.items.len() == run.items.len());
        // "(2023: £4m)".
        let heads = fitting()
            .find(|times| times.tokens.end + 1 == run.tokens.start && self.sentence.word(times.tokens.end) == ":");
        // "$5 million, or 2% of assets, in 2024".
        let rival = self.amounts[index + 1..].iter().find(|next| next.items[0].unit == run.items[0].unit);
        let limit = rival.map_or(self.sentence.tokens.len(), |rival| rival.tokens.start);
        let is_own = |times: &&Run<Timeframe>| {
            let is_before_comparison = COMPARES.find(&self.sentence.tokens, after.start..times.tokens.start).is_none();
            (after.start..limit).contains(&times.tokens.start)
                && is_before_comparison
                && self.sentence.word(times.tokens.end) != ":"
        };
        let follows = || fitting().find(is_own);
        if let Some(times) = heads.or_else(follows) {
            return Some(times.items.clone());
        }
        let first = self.amounts[0].tokens.start;
        let leads = fitting().rfind(|times| times.tokens.end <= first);
        let main = leads.or_else(|| {
            fitting().find(|times| is_change || is_compared || run.items.len() > 1 && times.tokens.start > first)
        })?;
        if !is_compared {
            return Some(main.items.clone());
        }
        let is_last_year = A_YEAR_BEFORE.find(&self.sentence.tokens, after).is_some();
        let frame = *main.items.first().filter(|_| is_last_year && run.items.len() == 1)?;
        Some(vec![earlier(frame.into(), 12)?.frame]).filter(|_| periods::length(frame) <= 12)
    }

    /// Where the words end that go with the amount before `start`.
    fn clause_end(&self, start: usize, next: Option<usize>) -> usize {
        let tokens = &self.sentence.tokens;
        let ends = |at: &usize| {
            let is_link =
                next.is_some() && matches!(self.sentence.word(*at), "and" | "to" | "from" | "or" | "up" | "down");
            let dates = self.sentence.word(*at) == "as" && matches!(self.sentence.word(at + 1), "of" | "at");
            !self.is_time(*at) && !dates && (is_link || ENDS_CLAUSE.match_at(tokens, *at).is_some())
        };
        let limit = next.unwrap_or(tokens.len());
        (start..limit).find(ends).unwrap_or(limit)
    }

    /// 1 if these tokens tell of a rise, and -1 if of a fall.
    fn direction(&self, tokens: Range<usize>) -> Option<f64> {
        let last = |words: &Pattern| words.find_all(&self.sentence.tokens, tokens.clone()).next_back();
        let found = [(last(&RISES), 1.0), (last(&FALLS), -1.0)];
        found.into_iter().filter_map(|(place, sign)| Some((place?.start, sign))).max_by_key(|it| it.0).map(|it| it.1)
    }

    /// The words among these tokens that may say what a figure is.
    fn words(&self, tokens: Range<usize>) -> String {
        let all = &self.sentence.tokens;
        let says = |at: &usize| {
            let is_dated = self.sentence.times.iter().any(|time| time.range.contains(at));
            let is_filler =
                [&SAYS_NOTHING, &ABOUT, &RISES, &FALLS].iter().any(|words| words.match_at(all, *at).is_some());
            !is_dated && !self.is_time(*at) && !is_filler && (all[*at].kind != Kind::Mark || all[*at].word == "&")
        };
        let mut kept = Vec::from_iter(tokens.filter(says));
        let is_minor = |at: &usize| words_of(self.sentence.word(*at)).iter().all(|word| word.role == Role::Minor);
        while kept.pop_if(|last| is_minor(last)).is_some() {}
        let mut words = String::new();
        for at in kept {
            words += if all[at].is_attached || words.is_empty() { "" } else { " " };
            words += &self.sentence.text(at..at + 1);
        }
        words
    }

    fn is_time(&self, token: usize) -> bool {
        self.times.iter().any(|times| times.tokens.contains(&token))
    }
}

fn runs<T>(sentence: &Sentence, found: impl Iterator<Item = (Range<usize>, T)>) -> Vec<Run<T>> {
    let mut runs: Vec<Run<T>> = Vec::new();
    for (tokens, item) in found {
        let joins = |run: &&mut Run<T>| {
            let between = run.tokens.end..tokens.start;
            !between.is_empty() && between.into_iter().all(|at| matches!(sentence.word(at), "," | "and"))
        };
        match runs.last_mut().filter(joins) {
            Some(run) => {
                run.tokens.end = tokens.end;
                run.items.push(item);
            }
            None => runs.push(Run { tokens, items: vec![item] }),
        }
    }
    runs
}
