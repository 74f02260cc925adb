//! Works out a figure that no fact states, such as a margin or the runway, by the vocabulary's formula for it.

use std::collections::HashMap;

use super::series::{Series, time_of};
use crate::domain::fact::Predicate;
use crate::rules::answer::question::{AskedTime, Question};
use crate::rules::compute::Expression;
use crate::text::label::stems_of;
use crate::vocabulary::{DerivedUnit, KnownTerm, Vocabulary};

/// How deeply one formula may lean on others.
const MAX_DEPTH: usize = 3;
/// For the runway, a cash balance or a burn this much older than the other still counts as current.
const MONTHS_STILL_CURRENT: i32 = 2;

/// A term, with the series on record of the figures that its formulas name.
#[derive(Debug, Clone)]
pub(crate) struct Derivation {
    pub term: KnownTerm,
    pub parts: HashMap<String, Series>,
    pub vocabulary: Vocabulary,
}

/// The term with a formula that a question is about.
pub(crate) fn derived_term<'a>(question: &Question, vocabulary: &'a Vocabulary) -> Option<&'a KnownTerm> {
    let ([term], []) = (&question.plan.terms[..], &question.segments[..]) else { return None };
    let mention = vocabulary.terms_in(&stems_of(&term.text)).into_iter().next()?;
    (mention.term.is_figure && !mention.term.formulas.is_empty()).then_some(mention.term)
}

/// Each name in a term's formulas and in theirs, with the predicates that may hold its figures.
pub(crate) fn parts_of(term: &KnownTerm, vocabulary: &Vocabulary) -> Vec<(String, Vec<Predicate>)> {
    let (mut parts, mut level): (Vec<(String, Vec<Predicate>)>, _) = (Vec::new(), vec![term]);
    for _ in 0..MAX_DEPTH {
        let formulas = std::mem::take(&mut level).into_iter().flat_map(|term| &term.formulas);
        for name in formulas.flat_map(|formula| formula.names()).map(|name| name.to_string()) {
            if parts.iter().any(|(known, _)| *known == name) {
                continue;
            }
            let part = vocabulary.term(&name);
            let declared = std::iter::once(&name).chain(part.iter().flat_map(|part| &part.names));
            let declared = declared.filter(|name| vocabulary.names_a_figure(name));
            let declared = declared.filter_map(|name| vocabulary.asked_about(name).first()?.parse().ok()).next();
            let predicates = declared.into_iter().chain(Predicate::new("metric", &name).ok()).collect();
            parts.push((name, predicates));
            level.extend(part);
        }
    }
    parts
}

impl Derivation {
    /// The calculation for a time. With `is_current`, a part that was last stated a little earlier will do.
    pub(crate) fn at(&self, time: AskedTime, is_current: bool) -> Option<Expression> {
        self.expand(&self.term, time, is_current && self.term.unit == Some(DerivedUnit::Months), MAX_DEPTH)
    }

    fn expand(&self, term: &KnownTerm, time: AskedTime, is_lenient: bool, depth: usize) -> Option<Expression> {
        let mut figure = |name: &str, back: u32| {
            let time = if back == 0 { time } else { time_of(time.period?.shifted(-(back as i32))?) };
            let earlier = (1..=MONTHS_STILL_CURRENT).filter(|_| is_lenient && back == 0 && time.frame.months() == 1);
            let earlier = earlier.filter_map(|months| time.period?.shifted(-months)).map(time_of);
            let stated = self.parts.get(name).and_then(|series| {
                std::iter::once(time).chain(earlier).find_map(|time| series.at(time).filter(|covered| covered.is_whole))
            });
            let derived = || self.expand(self.vocabulary.term(name)?, time, false, depth.checked_sub(1)?);
            stated.map(|covered| covered.expression).or_else(derived)
        };
        let months = time.frame.months();
        term.formulas.iter().find_map(|formula| Expression::of_formula(formula, term.unit, months, &mut figure))
    }
}
