//! Works a calculation out over cells, in each way that its terms can be bound, and chooses among the results.

use std::collections::HashMap;
use std::rc::Rc;

use rust_decimal::Decimal;

use super::lines::Line;
use super::misses::Miss;
use super::periods::{end_together, when};
use super::sheet::Sheet;
use super::shelf::Shelf;
use crate::domain::figure::Operation;
use crate::domain::table::Cell;
use crate::domain::time::Timeframe;
use crate::rules::answer::question::{Calculation, NamedTime, Times};
use crate::rules::compute::{Expression, Function, Quote};
use crate::text::label::{Word, words_of};
use crate::text::wording::short_name;

/// How many ways of binding each part are carried along.
const BEAM: usize = 10;
const MAX_REPEATS: usize = 2;
/// Results whose costs are this close cannot be told apart.
const TIE: f64 = 0.04;
/// A later source wins even if it words the figure a little less like the question.
const LATER_SOURCE: f64 = 0.2;
const NOT_IN_LINE: f64 = 0.15;
const OTHER_TABLE: f64 = 0.05;
const OTHER_SOURCE: f64 = 0.4;
const OTHER_TIME: f64 = 0.5;
const PART_ABOVE_WHOLE: f64 = 0.5;

pub(super) struct Binder<'a> {
    pub shelf: &'a Shelf<'a>,
    pub definitions: Vec<(&'a str, Calculation)>,
    /// The names that stood beside a defined term, and so hold for each term of its definition.
    pub owner: Vec<Word>,
    /// The derived figures that are being worked out, so that none is derived from itself.
    pub deriving: Vec<String>,
    pub bound_terms: HashMap<(String, String), Rc<Vec<Line>>>,
    pub year_starts: HashMap<i64, u32>,
    /// Whether the question names a time, so that no reading may take the latest in its place.
    pub names_times: bool,
    /// The nearest that anything came to binding.
    pub miss: Option<Miss>,
}

/// A cell on the shelf.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub sheet: usize,
    pub cell: usize,
}

/// One way to bind a calculation, with its value at each time that was wanted.
#[derive(Clone)]
pub(super) struct Bound {
    pub values: Vec<Expression>,
    pub frames: Vec<Option<Timeframe>>,
    pub places: Vec<Place>,
    pub cost: f64,
    /// What it is: "the change in rent".
    pub name: String,
    /// For which time, if the frames do not tell: "from 2023 to 2024".
    pub during: Option<String>,
    pub operation: Operation,
    pub remarks: Vec<String>,
    pub gaps: Vec<String>,
}

impl<'a> Binder<'a> {
    pub(super) fn new(shelf: &'a Shelf<'a>, definitions: Vec<(&'a str, Calculation)>) -> Self {
        let starts = shelf.sources().into_iter().filter_map(|source| Some((source, shelf.fiscal_year_start(source)?)));
        let (owner, deriving, bound_terms) = Default::default();
        Self {
            shelf,
            definitions,
            owner,
            deriving,
            bound_terms,
            year_starts: starts.collect(),
            names_times: false,
            miss: None,
        }
    }

    pub(super) fn sheet(&self, place: Place) -> &'a Sheet {
        &self.shelf.sheets[place.sheet]
    }

    pub(super) fn cell(&self, place: Place) -> &'a Cell {
        &self.sheet(place).table.cells[place.cell]
    }

    /// The ways to work a calculation out to one value. `lent` has the words of the terms beside it.
    pub(super) fn one(&mut self, calculation: &Calculation, times: &Times, lent: &str) -> Vec<Bound> {
        let bounds = match calculation {
            Calculation::Term(text) => self.term_once(&words_of(text), times, lent),
            Calculation::Number(number) => vec![Bound::constant(*number, 1)],
            Calculation::At(own, inner) => self.one(inner, &own.within(times), lent),
            Calculation::Over(function, inner) => self.over(*function, inner, times, lent),
            Calculation::Either(readings) => either(readings, &mut |reading| self.one(reading, times, lent)),
            Calculation::Of(function, parts) => {
                let is_dated = !times.named.is_empty() || parts.iter().any(has_times);
                self.of(*function, parts, lent, is_dated, &mut |binder, part, lent| binder.one(part, times, lent))
            }
        };
        best_of(bounds)
    }

    /// The ways to work it out for each of several times, from the same lines throughout.
    pub(super) fn each(&mut self, calculation: &Calculation, times: &[NamedTime], lent: &str) -> Vec<Bound> {
        let bounds = match calculation {
            Calculation::Term(text) => self.term(&words_of(text), times, lent),
            Calculation::Number(number) => vec![Bound::constant(*number, times.len())],
            Calculation::At(own, inner) if own.named.is_empty() && !matches!(**inner, Calculation::Over(..)) => {
                self.each(inner, times, lent)
            }
            Calculation::Either(readings) => either(readings, &mut |reading| self.each(reading, times, lent)),
            Calculation::Of(function, parts) => {
                self.of(*function, parts, lent, true, &mut |binder, part, lent| binder.each(part, times, lent))
            }
            Calculation::At(..) | Calculation::Over(..) => {
                Vec::from_iter(self.in_turn(times, &mut |binder, time| binder.one(calculation, &time.into(), lent)))
            }
        };
        best_of(bounds)
    }

    /// The choice for each time by itself, joined.
    pub(super) fn in_turn(
        &mut self,
        times: &[NamedTime],
        bind: &mut dyn FnMut(&mut Self, NamedTime) -> Vec<Bound>,
    ) -> Option<Bound> {
        let mut joined: Option<Bound> = None;
        for time in times {
            let bounds = bind(self, *time);
            let next = self.choose(bounds)?;
            match &mut joined {
                Some(joined) => {
                    joined.cost = joined.cost.max(next.cost);
                    joined.take_in(&next);
                    joined.values.extend(next.values);
                    joined.frames.extend(next.frames);
                }
                None => joined = Some(next),
            }
        }
        joined
    }

    /// A function of several figures. Those of one row or one column belong together, and no cell is taken twice.
    fn of(
        &mut self,
        function: Function,
        parts: &[Calculation],
        lent: &str,
        is_dated: bool,
        bind: &mut dyn FnMut(&mut Self, &Calculation, &str) -> Vec<Bound>,
    ) -> Vec<Bound> {
        let mut choices: Vec<(f64, Vec<Bound>)> = vec![(0.0, Vec::new())];
        for (index, part) in parts.iter().enumerate() {
            let others = parts.iter().enumerate().filter(|(other, _)| *other != index && self.deriving.is_empty());
            let others = Vec::from_iter(others.flat_map(|(_, other)| other.terms()).chain([lent])).join(" , ");
            let bounds = bind(self, part, &others);
            let mut longer = Vec::new();
            for ((cost, chosen), next) in
                choices.iter().flat_map(|choice| bounds.iter().map(move |next| (choice, next)))
            {
                let is_repeated = |earlier: &Bound| !next.places.is_empty() && earlier.places == next.places;
                if !chosen.iter().any(is_repeated) {
                    let apart =
                        chosen.iter().rfind(|it| !it.places.is_empty()).map(|it| self.distance(it, next, is_dated));
                    let all = chosen.iter().chain([next]).cloned().collect();
                    longer.push((cost + next.cost + apart.unwrap_or(0.0), all));
                }
            }
            longer.sort_by(|a: &(f64, Vec<Bound>), b| a.0.total_cmp(&b.0));
            longer.truncate(BEAM);
            choices = longer;
            if choices.is_empty() {
                break;
            }
        }
        let applied = choices.into_iter().filter_map(|(cost, chosen)| self.applied(function, chosen, cost));
        applied.collect()
    }

    fn distance(&self, one: &Bound, other: &Bound, is_dated: bool) -> f64 {
        let (Some(&first), Some(&second)) = (one.places.first(), other.places.first()) else { return 0.0 };
        let (cell, others) = (self.cell(first), self.cell(second));
        let differ = |(one, other): (&Option<Timeframe>, &Option<Timeframe>)| {
            one.zip(*other).is_some_and(|(one, other)| !end_together(one, other))
        };
        let time = if !is_dated && one.frames.iter().zip(&other.frames).any(differ) { OTHER_TIME } else { 0.0 };
        time + match () {
            () if self.sheet(first).origin.source != self.sheet(second).origin.source => NOT_IN_LINE + OTHER_SOURCE,
            () if first.sheet != second.sheet => NOT_IN_LINE + OTHER_TABLE,
            () if cell.row != others.row && cell.column != others.column => NOT_IN_LINE,
            () => 0.0,
        }
    }

    fn applied(&mut self, function: Function, parts: Vec<Bound>, cost: f64) -> Option<Bound> {
        let names = Vec::from_iter(parts.iter().map(|part| part.name.as_str()));
        let dated = Vec::from_iter(parts.iter().filter(|part| !part.places.is_empty()));
        let is_one_time = dated.iter().all(|part| part.time() == dated[0].time());
        let in_full = Vec::from_iter(parts.iter().map(Bound::in_words));
        let (name, operation) =
            described(function, &if is_one_time { names } else { in_full.iter().map(String::as_str).collect() });
        let mut bound = Bound { cost, frames: dated.first()?.frames.clone(), ..Bound::named(name, operation) };
        bound.during = Some(if is_one_time { dated[0].time() } else { String::new() });
        for index in 0..bound.frames.len() {
            let values = parts.iter().map(|part| part.values.get(index).cloned()).collect::<Option<_>>()?;
            let value = Expression::Apply(function, values);
            let number = self.result(&value, &bound.name)?;
            bound.cost +=
                if function == Function::Share && number.abs() > Decimal::ONE_HUNDRED { PART_ABOVE_WHOLE } else { 0.0 };
            bound.cost += if mixes_units(&value) { PART_ABOVE_WHOLE } else { 0.0 };
            bound.values.push(value);
        }
        // A total is seldom added to its own parts.
        let adds_up = |whole: &Bound, part: &Bound| {
            let (Some(&whole), Some(&part)) = (whole.places.first(), part.places.first()) else { return false };
            whole.sheet == part.sheet
                && self.sheet(whole).table.rows[self.cell(whole).row].parts.contains(&self.cell(part).row)
        };
        let counts_twice =
            function == Function::Sum && parts.iter().any(|whole| parts.iter().any(|part| adds_up(whole, part)));
        bound.cost += if counts_twice { PART_ABOVE_WHOLE } else { 0.0 };
        parts.iter().for_each(|part| bound.take_in(part));
        Some(bound)
    }

    /// The best of these, unless another that fits as well gives a different number.
    pub(super) fn choose(&mut self, bounds: Vec<Bound>) -> Option<Bound> {
        let bounds = best_of(bounds);
        let first = bounds.first()?;
        let date = |bound: &Bound| bound.places.iter().map(|place| self.sheet(*place).date()).max();
        let is_table = |bound: &Bound| bound.places.iter().all(|place| !self.sheet(*place).is_sentence);
        let restates = |bound: &&Bound| {
            bound.cost <= first.cost + LATER_SOURCE
                && bound.frames == first.frames
                && bound.operation == first.operation
                && bound.name.eq_ignore_ascii_case(&first.name)
                && is_table(bound)
                || bound.cost <= first.cost + TIE
        };
        let latest = bounds.iter().filter(restates).map(date).max()?;
        let current = Vec::from_iter(bounds.iter().filter(restates).filter(|bound| date(bound) == latest));
        let tied = Vec::from_iter(current.iter().copied().filter(|bound| bound.cost <= current[0].cost + TIE));
        let agreeing = |bound: &Bound| tied.iter().filter(|other| self.agree(bound, other)).count();
        // A report repeats its own totals from table to table, and gives each part of them once.
        let best = tied.iter().rev().max_by_key(|bound| agreeing(bound))?;
        let is_outvoted = |other: &&Bound| {
            self.agree(best, other) || agreeing(other) < agreeing(best) && other.places[0].sheet != best.places[0].sheet
        };
        if !tied.iter().all(is_outvoted) {
            self.miss_choice(&tied);
            return None;
        }
        let mut best = (*best).clone();
        let earlier = bounds.iter().filter(restates).find(|other| date(other) < latest && !self.agree(&best, other));
        if let Some(earlier) = earlier.filter(|earlier| best.remarks.is_empty() && earlier.frames == best.frames) {
            best.remarks.push(self.restatement(&earlier.values[0], earlier.places[0]));
        }
        Some(best)
    }

    /// The rows of the source's other tables that give the same result.
    pub(super) fn repeats_of(&self, chosen: &Bound, all: &[Bound]) -> Vec<Quote> {
        let mut sheets = Vec::from_iter(chosen.places.iter().map(|place| place.sheet));
        let mut quotes = Vec::new();
        for other in all.iter().filter(|other| other.frames.len() == chosen.frames.len() && self.agree(chosen, other)) {
            let (Some(&own), Some(&place)) = (chosen.places.first(), other.places.first()) else { continue };
            let sheet = self.sheet(place);
            if !sheets.contains(&place.sheet)
                && !sheet.is_sentence
                && sheet.origin.source == self.sheet(own).origin.source
            {
                sheets.push(place.sheet);
                quotes.push(sheet.quote(self.cell(place).row));
            }
        }
        quotes.truncate(MAX_REPEATS);
        quotes
    }

    /// Whether two results are one number, but for its sign or for the rounding of another table.
    fn agree(&self, one: &Bound, other: &Bound) -> bool {
        let is_elsewhere = one.places.first().map(|it| it.sheet) != other.places.first().map(|it| it.sheet);
        one.values.iter().zip(&other.values).all(|(one, other)| {
            let (Ok(one), Ok(other)) = (one.evaluate(), other.evaluate()) else { return false };
            let apart = (one.number.abs() - other.number.abs()).abs();
            apart.is_zero() || is_elsewhere && apart <= one.number.abs() / Decimal::from(400)
        })
    }

    pub(super) fn restatement(&self, earlier: &Expression, place: Place) -> String {
        let figure = earlier.evaluate().map(|measure| measure.in_words()).unwrap_or_default();
        format!("An earlier source, {}, gave {figure}.", short_name(&self.sheet(place).origin.source_ref))
    }
}

impl Bound {
    pub(super) fn named(name: String, operation: Operation) -> Self {
        let (values, frames, places, remarks, gaps) = Default::default();
        Self { values, frames, places, cost: 0.0, name, during: None, operation, remarks, gaps }
    }

    fn constant(number: Decimal, count: usize) -> Self {
        let (values, frames) = (vec![Expression::Constant(number); count], vec![None; count]);
        Self { values, frames, ..Self::named(number.to_string(), Operation::Lookup) }
    }

    pub(super) fn push(&mut self, value: Expression, frame: Option<Timeframe>, places: &[Place]) {
        self.values.push(value);
        self.frames.push(frame);
        self.places.extend(places);
    }

    /// Adds the cells and the caveats of one of its parts.
    pub(super) fn take_in(&mut self, part: &Self) {
        self.places.extend(&part.places);
        for (own, others) in [(&mut self.remarks, &part.remarks), (&mut self.gaps, &part.gaps)] {
            let new = Vec::from_iter(others.iter().filter(|other| !own.contains(other)).cloned());
            own.extend(new);
        }
    }

    pub(super) fn has_distinct_places(&self) -> bool {
        self.places.iter().enumerate().all(|(index, place)| !self.places[..index].contains(place))
    }

    /// "In 2024", or nothing.
    pub(super) fn time(&self) -> String {
        self.during.clone().or_else(|| self.frames.first().copied().flatten().map(when)).unwrap_or_default()
    }

    /// "Rent in 2024".
    pub(super) fn in_words(&self) -> String {
        format!("{} {}", self.name, self.time()).trim_end().to_owned()
    }
}

fn either(readings: &[(f64, Calculation)], bind: &mut dyn FnMut(&Calculation) -> Vec<Bound>) -> Vec<Bound> {
    let costed = readings.iter().flat_map(|(cost, reading)| {
        bind(reading).into_iter().map(move |bound| Bound { cost: bound.cost + cost, ..bound })
    });
    costed.collect()
}

pub(super) fn best_of(mut bounds: Vec<Bound>) -> Vec<Bound> {
    bounds.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut kept: Vec<Bound> = Vec::new();
    for bound in bounds {
        let is_known = |known: &Bound| known.places == bound.places && known.operation == bound.operation;
        if kept.len() < BEAM && !kept.iter().any(is_known) {
            kept.push(bound);
        }
    }
    kept
}

/// Whether money is set against a count in a way that only two of a kind can be.
fn mixes_units(value: &Expression) -> bool {
    let Expression::Apply(Function::Share | Function::Sum | Function::Difference, parts) = value else { return false };
    let units = parts.iter().filter_map(|part| Some(part.evaluate().ok()?.unit)).filter(|unit| unit != "ratio");
    Vec::from_iter(units).windows(2).any(|pair| pair[0] != pair[1])
}

fn has_times(calculation: &Calculation) -> bool {
    match calculation {
        Calculation::Term(_) | Calculation::Number(_) => false,
        Calculation::At(times, inner) => !times.named.is_empty() || has_times(inner),
        Calculation::Over(_, inner) => has_times(inner),
        Calculation::Of(_, parts) => parts.iter().any(has_times),
        Calculation::Either(readings) => readings.iter().any(|(_, reading)| has_times(reading)),
    }
}

fn described(function: Function, names: &[&str]) -> (String, Operation) {
    let all = mcp_core::wording::joined(names);
    match (function, names) {
        (Function::Difference, [first, second]) => (format!("{first} less {second}"), Operation::Difference),
        (Function::PercentChange, [first, second]) => {
            (format!("the difference of {first} from {second}"), Operation::PercentChange)
        }
        (Function::Share, [part, whole]) => (format!("{part} as a share of {whole}"), Operation::Share),
        (Function::Ratio, [above, below]) => (format!("the ratio of {above} to {below}"), Operation::Ratio),
        (Function::Mean, _) => (format!("the average of {all}"), Operation::Mean),
        (Function::Median, _) => (format!("the median of {all}"), Operation::Median),
        (Function::Sum, _) => (format!("the sum of {all}"), Operation::Sum),
        _ => (names.join(" times "), Operation::Derived),
    }
}
