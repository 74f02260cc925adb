//! Answers a question from the cells of report tables, or says which part of it they have no match for.
//!
//! `matching` costs each cell against a term, `lines` strings the cells of one figure through time, and `binder` works
//! out every reading of the question over those. The cheapest wins, unless another as cheap gives a different number.

mod binder;
mod lines;
mod matching;
mod misses;
mod over_time;
mod periods;
mod sentences;
mod sheet;
mod shelf;
mod sought;
mod survey;
mod terms;
#[cfg(test)]
mod tests;
mod word_lists;

use mcp_core::wording::capitalised;

use self::binder::{Binder, Bound, Place};
pub(crate) use self::sentences::sheets_in;
pub(crate) use self::sheet::Sheet;
use self::sheet::is_telling;
pub(crate) use self::shelf::Shelf;
use self::sought::Sought;
use super::question::{Across, Calculation, Goal, NamedTime, Question, Reading, Times};
use super::working::{Attempt, Unplaced, Working};
use crate::domain::table::Scenario;
use crate::domain::time::Timeframe;
use crate::rules::compute::{Expression, Function};
use crate::text::label::{Word, stems_of, words_of};
use crate::vocabulary::{DerivedUnit, FinancialStatement, Formula, KnownTerm, Vocabulary};

/// For each reading that was passed over.
const LATER_READING: f64 = 0.1;
const MAX_TERMS_SOUGHT: usize = 24;

/// The first of the question's readings that binds.
pub(crate) fn attempt(question: &Question, readings: &[Reading], shelf: &mut Shelf) -> Attempt {
    shelf.statements.clone_from(&question.plan.instructions.statements);
    shelf.is_ours_only |= question.plan.is_about_us;
    let mut binder = Binder::new(shelf, question.definitions());
    if !question.plan.is_about_us {
        // A company that is named once is meant in every term.
        let has_tables =
            |word: &Word| shelf.sheets.iter().any(|sheet| sheet.table.subject.is_some() && shelf.is_owner(sheet, word));
        binder.owner = words_of(&words_asked(question, readings))
            .into_iter()
            .filter(|word| word.may_be_name && has_tables(word))
            .collect();
    }
    binder.names_times = !question.plan.times.is_empty();
    let mut first_miss = None;
    for (index, reading) in readings.iter().enumerate() {
        let found = match reading {
            Reading::Survey(survey) => binder.survey(survey),
            Reading::Figure(calculation) => {
                let bounds = binder.one(calculation, &Times::default(), "");
                match binder.choose(bounds.clone()) {
                    Some(bound) => {
                        let quotes = binder.repeats_of(&bound, &bounds);
                        working(bound, LATER_READING * index.min(2) as f64, question)
                            .map(|found| Working { quotes, ..found })
                    }
                    None if !bounds.is_empty() => break,
                    None => None,
                }
            }
        };
        if let Some(working) = found {
            return working.into();
        }
        // A later reading is a stretch, and what it lacks would only puzzle.
        first_miss = first_miss.or(binder.miss.take());
    }
    binder.miss = binder.miss.take().or(first_miss);
    let bearing = binder.bearing_on(question);
    binder.unplaced(&question.plan.instructions.bare(&question.text), bearing).map_or(Attempt::Silent, Attempt::from)
}

/// The figure that some words name, for a caller that gives the words and the time apart.
pub(crate) fn find(
    words: &str,
    timeframe: Option<Timeframe>,
    scenario: Scenario,
    shelf: &Shelf,
) -> Result<Expression, Box<Unplaced>> {
    let text = match scenario {
        Scenario::Actual => words.to_owned(),
        Scenario::Budget => format!("{words} budget"),
        Scenario::Forecast => format!("{words} forecast"),
    };
    let time = timeframe.map(NamedTime::from);
    let mut binder = Binder::new(shelf, Vec::new());
    let bounds = binder.one(&Calculation::Term(text), &time.map(Times::from).unwrap_or_default(), "");
    let found = binder.choose(bounds).and_then(|mut bound| bound.values.pop());
    found.ok_or_else(|| Box::new(binder.unplaced(words, Vec::new()).unwrap_or_else(|| binder.nothing_like(words))))
}

/// The words of all the terms that a question may have.
pub(crate) fn words_asked(question: &Question, readings: &[Reading]) -> String {
    let own = readings.first().map(|reading| match reading {
        Reading::Figure(calculation) => calculation.terms().join(" "),
        Reading::Survey(survey) => match &survey.across {
            Across::Periods(calculation) => calculation.terms().join(" "),
            Across::Parts { measure, noun } => format!("{measure} {noun}"),
            Across::Terms(terms) => terms.join(" , "),
        },
    });
    let own = own.unwrap_or_else(|| question.plan.instructions.bare(&question.text));
    let defined = question.plan.instructions.definitions.iter().flat_map(|(_, formula)| formula.names());
    Vec::from_iter([own.as_str()].into_iter().chain(defined)).join(" , ")
}

/// What to search the tables for: the words with their other names, and each statement that holds one of the figures.
pub(crate) fn searches(words: &str, named: &[FinancialStatement], vocabulary: &Vocabulary) -> Vec<String> {
    let stems = stems_of(words);
    let mut terms: Vec<&KnownTerm> = vocabulary.terms_in(&stems).iter().map(|found| found.term).collect();
    let mut next = 0;
    while let Some(term) = terms.get(next).filter(|_| next < MAX_TERMS_SOUGHT) {
        let named = term.formulas.iter().flat_map(Formula::names).filter_map(|name| vocabulary.term(name));
        let new = Vec::from_iter(named.filter(|term| !terms.iter().any(|known| std::ptr::eq(*known, *term))));
        terms.extend(new);
        next += 1;
    }
    let names = terms.iter().flat_map(|term| term.names.iter().take(3).map(String::as_str));
    let statements = [FinancialStatement::Income, FinancialStatement::Balance, FinancialStatement::CashFlow];
    let is_wanted =
        |it: &FinancialStatement| named.contains(it) || terms.iter().any(|term| term.statement == Some(*it));
    let titles = statements.into_iter().filter(is_wanted).map(|statement| statement.title().to_owned());
    [Vec::from_iter([words].into_iter().chain(names)).join(" ")].into_iter().chain(titles).collect()
}

/// The chance that a binding of this cost is what was meant.
fn fit_of(cost: f64) -> f64 {
    (1.02 - 0.22 * cost).clamp(0.3, 0.97)
}

fn working(mut bound: Bound, cost: f64, question: &Question) -> Option<Working> {
    let (mut value, asked) = (bound.values.pop()?, &question.plan.instructions);
    let unit = value.evaluate().ok()?.unit;
    if asked.wants_percent && unit == "ratio" {
        value = value.in_unit(DerivedUnit::Percent);
    }
    // Money may be wanted to so many places of a million, which the figure, having no scale, cannot show.
    if let Some(places) = asked.places.filter(|_| ["ratio", "percent", "days"].contains(&&*unit)) {
        value = Expression::Apply(Function::Rounded(places), vec![value]);
    }
    let opening = format!("{} was", capitalised(&bound.in_words()));
    let found = Working::new(opening, bound.operation, value, fit_of(bound.cost + cost));
    Some(Working { remarks: bound.remarks, gaps: bound.gaps, ..found })
}

impl Binder<'_> {
    /// For a question that wants a judgement, the cells of the known figures that it names, at its time.
    fn bearing_on(&mut self, question: &Question) -> Vec<Place> {
        let plan = &question.plan;
        if !matches!(plan.goal, Goal::Truth | Goal::Choice)
            && plan.instructions.statements.is_empty()
            && plan.instructions.asides.is_empty()
        {
            return Vec::new();
        }
        let shelf = self.shelf;
        let [bare, asked] = [&plan.instructions.bare(&question.text), &question.text]
            .map(|text| Sought::new(words_of(text), shelf.vocabulary));
        let is_owner = |word: &Word| shelf.sheets.iter().any(|sheet| shelf.is_owner(sheet, word));
        let named = bare.figures().fold(1, |all, known| all | known.words);
        let is_foreign = |word: &Word| word.may_be_name && is_telling(word) && !is_owner(word) && !shelf.has(word);
        if bare.at(bare.required & !named).any(is_foreign) {
            return Vec::new();
        }
        let is_on_record = |index: usize| {
            asked.required >> index & 1 == 0 || !is_telling(&asked.words[index]) || is_owner(&asked.words[index])
        };
        let time = plan.times.iter().max_by_key(|time| time.frame.last);
        let time = time.map(|time| NamedTime { is_fiscal: true, ..time.frame.into() });
        let (miss, mut places) = (self.miss.take(), Vec::new());
        // Around the question, only a ratio names a figure: "an equity analyst" does not.
        let is_meant =
            |term: &KnownTerm| term.statement.is_none() || bare.figures().any(|known| std::ptr::eq(known.term, term));
        for known in asked.figures().filter(|known| is_meant(known.term)) {
            // The word before it may make it another figure: "enterprise churn".
            let before = (known.words.trailing_zeros() as usize).checked_sub(1);
            if before.is_none_or(|before| is_on_record(before) || asked.words[before].written.ends_with("ing")) {
                let bounds = self.one(
                    &Calculation::Term(known.term.names[0].clone()),
                    &time.map(Times::from).unwrap_or_default(),
                    "",
                );
                places.extend(bounds.into_iter().take(1).flat_map(|bound| bound.places));
            }
        }
        self.miss = miss;
        places
    }
}
