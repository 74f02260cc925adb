//! Finds the figure that a term names: as a row states it, as the sum of its parts, or as a formula derives it.

use super::binder::{Binder, Bound, best_of};
use super::periods::{self, earlier};
use super::sheet::is_telling;
use super::sought::{Known, Sought};
use crate::domain::figure::Operation;
use crate::domain::time::Timeframe;
use crate::rules::answer::question::{Calculation, NamedTime, Times};
use crate::rules::compute::{Expression, Function};
use crate::text::label::{Role, Word, words_of};
use crate::vocabulary::{DerivedUnit, Formula, KnownTerm};

/// A row that states a figure is preferred to working it out.
const DERIVED: f64 = 0.45;
const SUM_OF_PARTS: f64 = 0.3;
/// With no time asked, for a line that stops before the latest, or has no time where others have.
const NOT_LATEST: f64 = 0.25;
/// The lines that fit within this of the best show which periods there are.
const AS_GOOD: f64 = 0.2;
const SAME_TABLE: f64 = 0.1;
const MAX_DEPTH: usize = 4;

impl<'a> Binder<'a> {
    /// A term as one value: for the time or the run of months that is named, or else the latest.
    pub(super) fn term_once(&mut self, words: &[Word], times: &Times, lent: &str) -> Vec<Bound> {
        if let Some(defined) = self.defined(words, &mut |binder, definition| binder.one(definition, times, "")) {
            return defined;
        }
        match (&times.named[..], times.range) {
            ([first, ..], Some(range)) if first.frame.months() > 0 || times.named.len() == 1 => {
                self.term(words, &[NamedTime { is_named: false, ..range.into() }], lent)
            }
            ([only], _) => self.term(words, &[*only], lent),
            ([], _) if self.names_times && !words.iter().any(|word| word.role == Role::Time) => {
                self.term(words, &[], lent)
            }
            ([], _) => {
                let latest = self.periods_of_term(words, times.grain, lent).pop();
                let latest = latest.or_else(|| self.periods_of_term(words, None, lent).pop());
                let mut undated = self.term(words, &[], lent);
                undated
                    .iter_mut()
                    .for_each(|bound| bound.cost += if latest.is_some() { NOT_LATEST / 2.0 } else { 0.0 });
                undated.extend(latest.map(|latest| self.term(words, &[latest.into()], lent)).unwrap_or_default());
                undated
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn term(&mut self, words: &[Word], times: &[NamedTime], lent: &str) -> Vec<Bound> {
        if let Some(defined) = self.defined(words, &mut |binder, definition| binder.each(definition, times, "")) {
            return defined;
        }
        let lines = self.lines(words, lent);
        let mut bounds = Vec::from_iter(lines.iter().filter_map(|line| self.read(line, times)));
        if bounds.is_empty() && !lines.is_empty() && !times.is_empty() {
            self.miss_period(&lines, times);
        }
        if bounds.iter().all(|bound| bound.cost > SUM_OF_PARTS) {
            bounds.extend(self.sum_of_parts(words, times, lent));
        }
        if bounds.iter().all(|bound| bound.cost > DERIVED) {
            bounds.extend(self.derived(words, times));
        }
        best_of(bounds)
    }

    /// The periods for which there is a figure.
    pub(super) fn periods(&mut self, calculation: &Calculation, months: Option<u32>, lent: &str) -> Vec<Timeframe> {
        match calculation {
            Calculation::Term(text) => self.periods_of_term(&words_of(text), months, lent),
            Calculation::Number(_) => Vec::new(),
            Calculation::At(_, inner) | Calculation::Over(_, inner) => self.periods(inner, months, lent),
            Calculation::Of(_, parts) => first_found(parts.iter().map(|part| self.periods(part, months, lent))),
            Calculation::Either(all) => first_found(all.iter().map(|(_, one)| self.periods(one, months, lent))),
        }
    }

    fn periods_of_term(&mut self, words: &[Word], months: Option<u32>, lent: &str) -> Vec<Timeframe> {
        let mut found = Vec::new();
        self.defined(words, &mut |binder, definition| {
            found = binder.periods(definition, months, "");
            Vec::new()
        });
        let lines = self.lines(words, lent);
        let dated = Vec::from_iter(lines.iter().filter(|line| self.cell(line.cells[0].0).timeframe.is_some()).cloned());
        let good = dated.iter().take_while(|line| line.cost <= dated[0].cost + AS_GOOD).count();
        if found.is_empty() {
            found = self.periods_of(&dated[..good], months);
        }
        let Some((term, rest)) = self.derivable(words).filter(|_| found.is_empty()) else { return found };
        self.deriving.push(term.names[0].clone());
        let names = term.formulas.iter().flat_map(Formula::names);
        let found =
            first_found(names.map(|name| self.periods_of_term(&[words_of(name), rest.clone()].concat(), months, "")));
        self.deriving.pop();
        found
    }

    /// "Total deferred revenue", where the table has its current and its non-current part and no total.
    fn sum_of_parts(&mut self, words: &[Word], times: &[NamedTime], lent: &str) -> Option<Bound> {
        words.iter().any(|word| word.stem == "total").then_some(())?;
        let parts = self.named_parts(words, lent)?;
        let rows = Vec::from_iter(parts.iter().map(|line| self.cell(line.cells[0].0).row));
        rows.windows(2).all(|pair| pair[0] + 1 == pair[1]).then_some(())?;
        let bounds = parts.iter().map(|line| self.read(line, times)).collect::<Option<Vec<_>>>()?;
        let names = Vec::from_iter(bounds.iter().map(|bound| bound.name.as_str()));
        let name = format!("the sum of {}", mcp_core::wording::joined(&names));
        let mut sum = Bound { frames: bounds[0].frames.clone(), ..Bound::named(name, Operation::Sum) };
        for index in 0..sum.frames.len() {
            let value =
                Expression::Apply(Function::Sum, bounds.iter().map(|bound| bound.values[index].clone()).collect());
            self.result(&value, &sum.name)?;
            sum.values.push(value);
        }
        bounds.iter().for_each(|bound| sum.take_in(bound));
        let least = parts.iter().map(|line| line.cost).fold(f64::MAX, f64::min);
        sum.cost = (SUM_OF_PARTS + least / 2.0).min(least - SAME_TABLE).max(SUM_OF_PARTS);
        sum.gaps.push("No row states this total, so it is the sum of the rows that are listed.".to_owned());
        Some(sum)
    }

    /// The term that has a formula, and the words that narrow it.
    fn derivable(&self, words: &[Word]) -> Option<(&'a KnownTerm, Vec<Word>)> {
        let sought = Sought::new(words.to_vec(), self.shelf.vocabulary);
        let term = sought.figures().find(|known| !known.term.formulas.is_empty())?.term;
        let is_same = |known: &&Known| std::ptr::eq(known.term, term);
        let own = sought.figures().filter(is_same).fold(0, |all, known| all | known.words);
        let form = sought.matching(|word| matches!(&*word.written, "percent" | "ratio"));
        let is_free = self.deriving.len() < MAX_DEPTH && !self.deriving.contains(&term.names[0]);
        is_free.then(|| (term, sought.at(sought.required & !own & !form).cloned().collect()))
    }

    fn derived(&mut self, words: &[Word], times: &[NamedTime]) -> Option<Bound> {
        let (term, rest) = self.derivable(words)?;
        self.deriving.push(term.names[0].clone());
        let found = term.formulas.iter().find_map(|formula| match times {
            [] => self.by_formula(term, formula, &rest, None),
            _ => self.in_turn(times, &mut |binder, time| {
                Vec::from_iter(binder.by_formula(term, formula, &rest, Some(time)))
            }),
        });
        self.deriving.pop();
        found
    }

    fn by_formula(
        &mut self,
        term: &KnownTerm,
        formula: &Formula,
        rest: &[Word],
        time: Option<NamedTime>,
    ) -> Option<Bound> {
        let months = time.map_or(12, |time| periods::length(time.frame));
        let mut parts: Vec<Bound> = Vec::new();
        let value = Expression::of_formula(formula, term.unit, months, &mut |name, back| {
            let times = match time {
                Some(time) => vec![earlier(time, months * back)?],
                None => (back == 0).then(Vec::new)?,
            };
            let mut bounds = self.term(&[words_of(name), rest.to_vec()].concat(), &times, "");
            let is_beside = |bound: &Bound| parts.iter().any(|part| part.places[0].sheet == bound.places[0].sheet);
            bounds.iter_mut().for_each(|bound| bound.cost -= if is_beside(bound) { SAME_TABLE } else { 0.0 });
            let chosen = self.choose(bounds)?;
            parts.push(chosen.clone());
            chosen.values.into_iter().next()
        })?;
        let name = term.names[0].clone();
        let number = self.result(&value, &name)?;
        // A company that burns nothing has no runway to count.
        (term.unit != Some(DerivedUnit::Months) || number.is_sign_positive()).then_some(())?;
        let cost = DERIVED + parts.iter().map(|part| part.cost).fold(0.0, f64::max) / 2.0;
        let frame = parts.iter().filter_map(|part| part.frames[0]).max_by_key(|frame| (frame.last, frame.months()));
        let mut bound = Bound { cost, ..Bound::named(name, Operation::Derived) };
        bound.push(value, frame, &[]);
        parts.iter().for_each(|part| bound.take_in(part));
        Some(bound)
    }

    /// What the question's own definition of a term gives, if it has one.
    fn defined(
        &mut self,
        words: &[Word],
        bind: &mut dyn FnMut(&mut Self, &Calculation) -> Vec<Bound>,
    ) -> Option<Vec<Bound>> {
        let (name, definition, rest) = self.definitions.iter().find_map(|(name, definition)| {
            let [own, asked] = [words_of(name), words.to_vec()].map(|words| Sought::new(words, self.shelf.vocabulary));
            let is_named = |word: &Word| own.words.iter().any(|own| own.stem == word.stem && own.role != Role::Minor);
            let has_all = own.at(own.required).all(|own| words.iter().any(|word| word.stem == own.stem));
            let is_abbreviated = words.iter().any(|word| word.is_bracketed && is_named(word));
            let (names, others): (Vec<_>, Vec<_>) =
                asked.at(asked.required).filter(|word| !is_named(word)).cloned().partition(|word| word.may_be_name);
            let is_free = !self.deriving.iter().any(|open| open == name) && self.deriving.len() < MAX_DEPTH;
            let is_it = has_all && own.words.iter().any(is_telling) && (others.is_empty() || is_abbreviated);
            (is_it && is_free).then(|| (*name, definition.clone(), names))
        })?;
        let owner = [self.owner.clone(), rest].concat();
        let outer = std::mem::replace(&mut self.owner, owner);
        let known = std::mem::take(&mut self.bound_terms);
        self.deriving.push(name.to_owned());
        let bounds = bind(self, &definition);
        self.deriving.pop();
        (self.owner, self.bound_terms) = (outer, known);
        let unit =
            self.shelf.vocabulary.term(name).and_then(|term| term.unit).filter(|unit| *unit == DerivedUnit::Days);
        // A definition of many terms is no worse a fit for that.
        let spared = bounds.first().map_or(0.0, |best| best.cost * 2.0 / 3.0);
        let named = bounds.into_iter().map(|mut bound| {
            if let Some(unit) = unit {
                bound.values = bound.values.into_iter().map(|value| value.in_unit(unit)).collect();
            }
            let during = bound.frames.first().copied().flatten().map(periods::when);
            Bound { name: name.to_owned(), operation: Operation::Derived, cost: bound.cost - spared, during, ..bound }
        });
        Some(named.collect())
    }
}

fn first_found(mut found: impl Iterator<Item = Vec<Timeframe>>) -> Vec<Timeframe> {
    found.find(|frames| !frames.is_empty()).unwrap_or_default()
}
