//! Finds a figure that made no fact in the sources' own sentences, by reading those as a draft is read.

use std::collections::BTreeSet;

use chrono::Days;
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::assertion::{Assertion, Role, Timed, stem_of};
use super::draft::{Draft, Names};
use super::recorded::{Recorded, Standing, Version};
use super::stated::{Hedge, StatedUnit};
use crate::domain::figure::Operation;
use crate::domain::passage::{Passage, Span};
use crate::rules::answer::question::Dating;
use crate::rules::compute::{Backing, Measure, Operand, Quote};
use crate::vocabulary::Vocabulary;

/// A source that names no time is taken to speak of a period that ended at most this long before its date.
const DAYS_TO_REPORT: u64 = 31;

/// The values that the `passages` give, in the assertion's own terms, for the same thing at the same time.
pub(crate) fn echoes(
    assertion: &Assertion,
    passages: &[Quote],
    dating: Dating,
    names: &Names,
    vocabulary: &Vocabulary,
) -> Option<Recorded> {
    let mut found = Vec::new();
    for quote in passages {
        let day = quote.valid_at.date_naive();
        let said = Draft::new(&quote.passage.text).assertions(Dating { today: day, ..dating }, day, names, vocabulary);
        let is_same_time = |said: &Assertion| match (&assertion.time, said.time.frame()) {
            (Timed::Latest, _) => !matches!(said.time, Timed::Unplaced(_)),
            (Timed::Implied(frame), None) => (frame.first..=frame.last + Days::new(DAYS_TO_REPORT)).contains(&day),
            (time, frame) => frame.is_some() && time.frame() == frame,
        };
        let same = said.into_iter().filter(|said| says_the_same(assertion, said) && is_same_time(said));
        found.extend(same.map(|said| (said, quote)));
    }
    let newest = found.iter().map(|(_, quote)| quote.valid_at).max()?;
    let version = |(said, quote): &(Assertion, &Quote)| {
        let unit = match said.stated.unit {
            StatedUnit::Currency(code) => code,
            StatedUnit::Percent => "percent",
            StatedUnit::Months => "months",
            StatedUnit::Days => "days",
            StatedUnit::Times => "times",
            _ => "count",
        };
        let sign = if said.topic.is_loss { -1.0 } else { 1.0 };
        let (text, start) = (&quote.passage.text, quote.passage.span.start);
        let place = |byte: usize| start + text[..byte].chars().count();
        let span = Span { start: place(said.sentence.start), end: place(said.sentence.end) };
        let passage = Passage { span, text: text[said.sentence.clone()].to_owned() };
        let operand = Operand {
            measure: Measure::new(Decimal::from_f64(said.stated.number * sign)?, unit),
            label: String::new(),
            backing: Backing::Quote(Quote { passage, ..(*quote).clone() }),
        };
        let standing = if quote.valid_at == newest { Standing::Current } else { Standing::Former };
        Some(Version { expression: operand.into(), high: said.stated.high, rounding: 0.0, standing })
    };
    let mut versions: Vec<_> = found.iter().filter_map(version).collect();
    versions.sort_by_key(|version| version.standing);
    Some(Recorded {
        label: format!("“{}”", assertion.topic.in_words()),
        frame: found.iter().find(|(_, quote)| quote.valid_at == newest).and_then(|(said, _)| said.time.frame()),
        operation: Operation::Lookup,
        versions,
        disputes: Vec::new(),
        is_cost: false,
        is_sure: false,
    })
}

fn says_the_same(one: &Assertion, other: &Assertion) -> bool {
    let stems = |said: &Assertion| {
        let verbs = said.topic.verbs.iter().map(|verb| stem_of(verb));
        BTreeSet::from_iter(said.topic.words.iter().map(|word| word.stem.clone()).chain(verbs))
    };
    matches!((&one.role, &other.role), (Role::Level, Role::Level))
        && matches!(other.stated.hedge, Hedge::None | Hedge::About)
        && (one.stated.unit, &one.mood, one.manner) == (other.stated.unit, &other.mood, other.manner)
        && one.topic.subjects.first() == other.topic.subjects.first()
        && stems(one) == stems(other)
}
