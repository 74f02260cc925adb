//! Keeps, of all the ways in which a question failed to bind, the one that came nearest.

use rust_decimal::Decimal;

use super::binder::{Binder, Bound, Place};
use super::lines::Line;
use super::periods::named;
use super::sought::Sought;
use crate::rules::answer::question::NamedTime;
use crate::rules::answer::working::{Part, Unplaced};
use crate::rules::compute::{Expression, Quote};

const MAX_NEAR: usize = 5;
const MAX_QUOTES: usize = 3;
/// How much of a question is placed, if all but this is.
const ALL_BUT_PERIOD: f64 = 0.8;
const ALL_BUT_CHOICE: f64 = 0.85;
const ALL_BUT_ARITHMETIC: f64 = 0.75;
const ALL_BUT_WORDS: f64 = 0.7;

pub(super) struct Miss {
    part: Part,
    words: String,
    near: Vec<String>,
    places: Vec<Place>,
    closeness: f64,
}

impl Binder<'_> {
    /// `near` has the cells that share words with the term, each with the words that it lacks.
    pub(super) fn miss_words(&mut self, sought: &Sought, mut near: Vec<(Place, u64)>) {
        // A word that few tables have says more of what is meant.
        let weight = |words: u64| -> f64 {
            let tables = |stem: &str| self.shelf.sheets.iter().filter(|sheet| sheet.stems.contains(stem)).count();
            sought.at(words).map(|word| 1.0 / (2.0 + tables(&word.stem) as f64).log2()).sum()
        };
        near.dedup_by_key(|(place, missing)| (place.sheet, self.cell(*place).row, *missing));
        near.retain(|(place, _)| !self.sheet(*place).is_sentence);
        let mut weighed = Vec::from_iter(near.into_iter().map(|(place, missing)| (weight(missing), place, missing)));
        weighed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(least, _, missing)) = weighed.first() else { return };
        let places =
            Vec::from_iter(weighed.iter().take_while(|(own, ..)| *own <= least + 1e-9).map(|(_, place, _)| *place));
        let is_mostly_placed = 2 * missing.count_ones() <= sought.required.count_ones();
        let owner = places.first().and_then(|place| self.sheet(*place).table.subject.clone()).filter(|_| missing == 0);
        if let Some(owner) = owner.filter(|_| self.owner.is_empty()) {
            let (words, near) = ("our own company".to_owned(), vec![format!("a table on {owner}")]);
            return self.note(Miss { part: Part::Subject, words, near, places, closeness: ALL_BUT_WORDS });
        }
        let (part, words) = match () {
            () if missing == 0 || !is_mostly_placed => (Part::Measure, sought.required),
            () => (Part::Qualifier, missing),
        };
        let words = Vec::from_iter(sought.at(words).map(|word| word.written.as_str())).join(" ");
        let closeness = ALL_BUT_WORDS * (1.0 - least / weight(sought.required));
        self.note(Miss { part, words, near: self.names(&places), places, closeness });
    }

    pub(super) fn miss_period(&mut self, lines: &[Line], times: &[NamedTime]) {
        let lacking = times.iter().filter(|time| self.read(&lines[0], &[**time]).is_none());
        let words = mcp_core::wording::joined(&Vec::from_iter(lacking.take(MAX_NEAR).map(|time| named(time.frame))));
        let mut periods = self.periods_of(&lines[..1], None);
        periods.sort_by_key(|frame| (frame.last - times[0].frame.last).num_days().abs());
        periods.truncate(MAX_NEAR);
        periods.sort_by_key(|frame| frame.last);
        let (near, places) = (periods.into_iter().map(named).collect(), vec![lines[0].cells[0].0]);
        let closeness = ALL_BUT_PERIOD - lines[0].cost.max(0.0) / 4.0;
        self.note(Miss { part: Part::Period, words, near, places, closeness });
    }

    /// Several figures fit alike.
    pub(super) fn miss_choice(&mut self, tied: &[&Bound]) {
        let places = Vec::from_iter(tied.iter().filter_map(|bound| bound.places.first().copied()));
        let near = Vec::from_iter(tied.iter().take(MAX_NEAR).map(|bound| {
            let figure = bound.values[0].evaluate().map(|measure| measure.in_words()).unwrap_or_default();
            format!("{} ({figure})", bound.in_words())
        }));
        let words = "which of several figures is meant".to_owned();
        self.note(Miss { part: Part::Choice, words, near, places, closeness: ALL_BUT_CHOICE });
    }

    /// The number that an expression comes to, if it makes sense.
    pub(super) fn result(&mut self, value: &Expression, name: &str) -> Option<Decimal> {
        let result = value.evaluate().inspect_err(|cause| {
            let (words, (near, places)) = (format!("{name}, as {cause}"), Default::default());
            self.note(Miss { part: Part::Operation, words, near, places, closeness: ALL_BUT_ARITHMETIC });
        });
        result.ok().map(|measure| measure.number)
    }

    /// The nearest miss. `bearing` has the cells that bear on the question even so.
    pub(super) fn unplaced(&mut self, asked: &str, bearing: Vec<Place>) -> Option<Unplaced> {
        let open = || Miss {
            part: Part::Operation,
            words: asked.to_owned(),
            near: Vec::new(),
            places: Vec::new(),
            closeness: 0.0,
        };
        let Miss { part, words, near, places, closeness } =
            self.miss.take().or_else(|| (!bearing.is_empty()).then(open))?;
        let mut sources = Vec::from_iter(places.iter().map(|place| self.sheet(*place).origin.source));
        sources.sort_unstable();
        sources.dedup();
        let closeness = if bearing.is_empty() { closeness } else { closeness.max(ALL_BUT_WORDS / 2.0) };
        // Rows that lack a name, a time or a qualifier of the question do not bear on it, but rows that tie do.
        let near_cells = self.quotes(&if bearing.is_empty() && part == Part::Choice { places } else { bearing });
        Some(Unplaced { part, words, near, near_cells, sources, closeness })
    }

    /// For words of which no label has any: the labels that are spelled most like them.
    pub(super) fn nothing_like(&self, words: &str) -> Unplaced {
        let rows = self.shelf.sheets.iter().flat_map(|sheet| &sheet.table.rows).filter_map(|row| row.names.last());
        let nearest = mcp_core::spelling::nearest(words, rows.clone().map(String::as_str));
        let near = nearest.into_iter().chain(rows.map(String::as_str).filter(|row| Some(*row) != nearest));
        let (near, words) = (near.take(MAX_NEAR).map(str::to_owned).collect(), words.to_owned());
        Unplaced {
            part: Part::Measure,
            words,
            near,
            near_cells: Vec::new(),
            sources: self.shelf.sources(),
            closeness: 0.0,
        }
    }

    /// One row of each table before a second of any.
    fn quotes(&self, places: &[Place]) -> Vec<Quote> {
        let is_first = |index: usize| places[..index].iter().all(|other| other.sheet != places[index].sheet);
        let mut order = Vec::from_iter(0..places.len().min(50));
        order.sort_by_key(|index| !is_first(*index));
        let mut quotes: Vec<Quote> = Vec::new();
        for place in order.into_iter().map(|index| places[index]) {
            let quote = self.sheet(place).quote(self.cell(place).row);
            quotes.extend((quotes.len() < MAX_QUOTES && !quotes.contains(&quote)).then_some(quote));
        }
        quotes
    }

    fn names(&self, places: &[Place]) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for name in places.iter().take(50).map(|place| self.sheet(*place).name(self.cell(*place))) {
            names.extend((names.len() < MAX_NEAR && !names.contains(&name)).then_some(name));
        }
        names
    }

    fn note(&mut self, miss: Miss) {
        // What a formula lacks is not what the question lacks.
        let miss = Miss { closeness: miss.closeness * if self.deriving.is_empty() { 1.0 } else { 0.6 }, ..miss };
        if self.miss.as_ref().is_none_or(|best| miss.closeness > best.closeness) {
            self.miss = Some(miss);
        }
    }
}
