//! Applies a correction that is made in passing: "MRR is $50k, sorry, $52k" states one figure, and that is the second.

use std::ops::Range;

use super::cell::{fits, quantity};
use crate::rules::extract::reading::Reading;
use crate::rules::extract::scene::Scene;
use crate::text::language::{Amount, Kind, Sentence, Unit, patterns};
use crate::vocabulary::{ValueType, word_list};

/// How far back a correction reaches, unless it names the figure or its old value.
const REACH_BYTES: usize = 160;
const MAX_QUOTE_BYTES: usize = 800;

patterns! {
    CORRECTS = word_list("correction", "corrects");
    MAY_CORRECT = word_list("correction", "may_correct");
    BEFORE_VALUE = word_list("correction", "before_value");
    RETRACTS = word_list("correction", "retracts");
    OLD_VALUE = "(not|rather than|instead of) (the)? <amount>";
}

/// `found[first..]` are the figures of this sentence.
pub(crate) fn read(scene: &Scene, sentence: &Sentence, first: usize, found: &mut Vec<Reading>) {
    if found.is_empty() {
        return;
    }
    let (tokens, start) = (&sentence.tokens, sentence.bytes(sentence.all()).start);
    let marks = || [&CORRECTS, &MAY_CORRECT].into_iter().flat_map(|words| words.find_all(tokens, sentence.all()));
    let old = OLD_VALUE.find(tokens, sentence.all());
    let old = old.and_then(|old| sentence.amounts.iter().find(|amount| amount.range.end == old.end));
    let is_near = |reading: &Reading| reading.quote.end + REACH_BYTES >= start;
    let is_meant = |reading: &Reading| old.map_or(is_near(reading), |old| has_number(reading, old));
    let is_own = |reading: &Reading| reading.speaker == scene.voice.speaker && reading.value.as_quantity().is_some();
    let is_unread = |amount: &&Amount| !found[first..].iter().any(|reading| has_number(reading, amount));
    if let Some(new) = marks().find_map(|mark| value_after(sentence, &mark)).filter(is_unread) {
        let is_like = |reading: &Reading| {
            let entry = scene.vocabulary.entry(&reading.predicate);
            is_own(reading)
                && is_meant(reading)
                && entry.is_some_and(|entry| new.unit == Unit::Bare || fits(entry, new))
        };
        if let Some(index) = found.iter().rposition(is_like) {
            let wrong = found.remove(index);
            found.extend(with_value(scene, wrong, sentence, new));
        }
    } else if found.len() > first {
        let is_sure = old.is_some() || CORRECTS.is_in(tokens);
        if is_sure || MAY_CORRECT.is_in(tokens) {
            let is_in_reach =
                |reading: &Reading| if is_sure { old.is_none() || is_meant(reading) } else { is_near(reading) };
            restate(found, is_sure, |reading| is_own(reading) && is_in_reach(reading));
        }
    }
    if RETRACTS.is_in(tokens) {
        let is_earlier = |reading: &Reading| is_own(reading) && is_near(reading) && reading.cell.is_none();
        let index =
            found.iter().rposition(is_earlier).filter(|_| sentence.amounts.len() <= found.len().saturating_sub(first));
        if let Some(index) = index.filter(|_| is_last_word(sentence)) {
            found.remove(index);
        }
    }
}

/// The amount in "sorry, I meant 14.", which has no words of its own.
fn value_after<'a>(sentence: &'a Sentence, mark: &Range<usize>) -> Option<&'a Amount> {
    let mut at = mark.end;
    while sentence.amount_at(at).is_none() {
        at = BEFORE_VALUE.match_at(&sentence.tokens, at)?;
    }
    let amount = sentence.amount_at(at)?;
    let next = sentence.tokens.get(amount.range.end);
    next.is_none_or(|next| next.kind == Kind::Mark || matches!(&*next.word, "not" | "now" | "rather")).then_some(amount)
}

/// None if the new number leaves a doubt, as the "52" of "$50k, sorry, 52" does.
fn with_value(scene: &Scene, mut reading: Reading, sentence: &Sentence, new: &Amount) -> Option<Reading> {
    let entry = scene.vocabulary.entry(&reading.predicate)?;
    let is_loss = reading.value.as_quantity()?.number < 0.0;
    reading.value = quantity(scene, Some(entry), is_loss, new, None)?;
    reading.quote.end = sentence.bytes(sentence.all()).end;
    reading.cell = Some(sentence.bytes(new.range.clone()));
    let is_clear = fits(entry, new) || entry.definition.value_type == ValueType::Months;
    (is_clear && reading.quote.len() <= MAX_QUOTE_BYTES).then_some(reading)
}

/// Puts the last figure in the place of the latest one that it corrects.
fn restate(found: &mut Vec<Reading>, is_sure: bool, may_be_meant: impl Fn(&Reading) -> bool) {
    let Some((new, earlier)) = found.split_last_mut() else { return };
    let is_corrected = |old: &Reading| {
        (&old.subject, &old.predicate, old.modality, &old.condition, old.day)
            == (&new.subject, &new.predicate, new.modality, &new.condition, new.day)
            && (old.period == new.period || is_sure && new.period.is_none())
            && old.segment == new.segment
            && old.value != new.value
            && may_be_meant(old)
    };
    if let Some(index) = earlier.iter().rposition(is_corrected) {
        new.period = earlier[index].period;
        found.remove(index);
    }
}

/// Whether no figure follows the words that take one back.
fn is_last_word(sentence: &Sentence) -> bool {
    let retraction = RETRACTS.find(&sentence.tokens, sentence.all());
    retraction.is_some_and(|place| sentence.amounts.iter().all(|amount| amount.range.end <= place.start))
}

fn has_number(reading: &Reading, amount: &Amount) -> bool {
    reading.value.as_quantity().is_some_and(|quantity| quantity.number.abs() == amount.number.abs())
}
