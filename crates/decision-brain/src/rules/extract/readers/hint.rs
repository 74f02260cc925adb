//! Finds remarks that no cue matches, from words that occur together in a clause: a word for the price,
//! say, and any sign of reluctance.
//!
//! That is weaker evidence than a cue, so it is looked for only where a customer may be speaking or spoken of.

use std::ops::Range;

use super::remark::{REQUEST, RESOLVED};
use crate::rules::extract::mood::{DENIAL, is_denied, is_supposed};
use crate::rules::extract::scene::Scene;
use crate::text::language::{Sentence, patterns};
use crate::vocabulary::{CueKind, Entry, Hint, Mention};

/// How many tokens a denial reaches across a pause, as in "we do not, sadly, have the budget".
const REACH_OF_DENIAL: usize = 6;

patterns! {
    ABSENCE = "no|nothing|none|without";
}

/// The hints in a sentence, at most one for each predicate.
pub(crate) fn all_in<'a>(scene: &Scene<'a>, sentence: &Sentence) -> Vec<Mention<'a>> {
    if sentence.is_question() && !REQUEST.is_in(&sentence.tokens) {
        return Vec::new();
    }
    let hinted = |entry: &'a Entry| {
        let range = entry.hints.iter().find_map(|hint| place_of(hint, entry, sentence))?;
        Some(Mention { entry, kind: CueKind::Hint, range, holds_amount: false })
    };
    scene.vocabulary.entries().iter().filter_map(hinted).collect()
}

/// Where the hint's topic is, in the first clause that has all its patterns and does not deny or suppose them.
fn place_of(hint: &Hint, entry: &Entry, sentence: &Sentence) -> Option<Range<usize>> {
    let tokens = &sentence.tokens;
    hint.topic.find_all(tokens, sentence.all()).find(|topic| {
        let (clause, mut parts) = (sentence.clause(topic.start), vec![topic.clone()]);
        for pattern in &hint.beside {
            let is_apart =
                |place: &Range<usize>| parts.iter().all(|part| place.end <= part.start || part.end <= place.start);
            let mut places = pattern
                .find_all(tokens, clause.clone())
                .filter(is_apart)
                .filter(|place| !corrects_figure(sentence, place));
            let Some(place) = places.find(|place| !denies_something_else(sentence, place, topic)) else { return false };
            parts.push(place);
        }
        let is_about_a_denial = parts.iter().any(|part| DENIAL.find(tokens, part.clone()).is_some());
        (is_about_a_denial || !parts.iter().any(|part| is_denied(sentence, part)))
            && !parts.iter().all(|part| is_supposed(sentence, part))
            && entry.hints_unless.find(tokens, clause.clone()).is_none()
            && RESOLVED.find(tokens, clause.end..tokens.len().min(clause.end + 1)).is_none()
    })
}

/// The "not" in "$1.4M, not $1.5M" shows no reluctance.
fn corrects_figure(sentence: &Sentence, place: &Range<usize>) -> bool {
    sentence.word(place.start) == "not"
        && sentence.amount_at(place.start + 1).is_some()
        && sentence.amounts.iter().any(|amount| amount.range.end <= place.start)
}

fn denies_something_else(sentence: &Sentence, place: &Range<usize>, topic: &Range<usize>) -> bool {
    let mut between = place.end..topic.start;
    [&DENIAL, &ABSENCE].iter().any(|denial| denial.find(&sentence.tokens, place.clone()).is_some())
        && between.len() > REACH_OF_DENIAL
        && between.any(|at| matches!(sentence.word(at), "," | ":"))
}
