//! Finds where a transcript discusses a topic. Speech seldom has one sentence that answers, and a reranker scores all of
//! it low; but a discussion goes on for a while, so a passage counts for more if its neighbours match too.

use mcp_core::search::words;

use super::page::{Hit, Page};
use super::sought::Sought;
use crate::rules::answer::evidence::FoundPassage;

/// The share of its weight that a passage lends to the next, and half of that to the one after.
const LENT_SHARE: f32 = 0.4;
/// The share of its weight that a passage loses beside one that is cited, and half of that one further on.
const SHADOW: f32 = 0.7;
/// How much meaning counts, beside the rank in a search that takes a conversation mostly by its words.
const MEANING_WEIGHT: f32 = 0.65;
/// What a passage gains if all of it is said by someone whom the question names.
const SPEAKER_WEIGHT: f32 = 0.45;
/// A meeting opens by naming its topics, which is not to discuss them. So much of its start counts for less.
const AGENDA_CHARACTERS: usize = 1_500;
const AGENDA_SHARE: f32 = 0.6;
/// The most that is quoted of an exchange.
const EXCHANGE_BYTES: usize = 700;
/// It starts within so many sentences of its passage.
const LEAD_IN: usize = 4;

/// The places in `hits` of the best `count`, no two from the same spot. `bonus` adds to a hit's weight.
pub(super) fn spread(
    hits: &[Hit],
    sought: &Sought,
    bonus: &dyn Fn(&Hit) -> f32,
    count: usize,
    is_spaced: bool,
) -> Vec<usize> {
    let asked = words(&sought.question.text);
    let nearest = hits.iter().map(|hit| hit.similarity).fold(0.05, f32::max);
    let weight = |hit: &Hit| {
        let rank = (1.0 - MEANING_WEIGHT) * hit.rank + MEANING_WEIGHT * hit.similarity / nearest;
        let start = |hit: &Hit| hit.found.passage.span.start;
        let goes_on =
            hits.iter().any(|other| other.found.source == hit.found.source && start(other) > 4 * AGENDA_CHARACTERS);
        let share = if goes_on && start(hit) < AGENDA_CHARACTERS { AGENDA_SHARE } else { 1.0 };
        share * (rank + bonus(hit) + SPEAKER_WEIGHT * spoken_by(&hit.found.passage.text, &asked))
    };
    let weights: Vec<_> = hits.iter().map(weight).collect();
    let lent = |own: &Hit| hits.iter().zip(&weights).map(|(other, weight)| nearness(own, other) * weight).sum::<f32>();
    let mut left: Vec<_> =
        (0..hits.len()).map(|place| (place, weights[place] + LENT_SHARE * lent(&hits[place]), 0.0_f32)).collect();
    let mut picked = Vec::new();
    while picked.len() < count {
        let worth = |at: &usize| left[*at].1 * if is_spaced { 1.0 - SHADOW * left[*at].2 } else { 1.0 };
        let Some(best) = (0..left.len()).rev().max_by(|one, other| worth(one).total_cmp(&worth(other))) else { break };
        let (cited, ..) = left.remove(best);
        left.iter_mut().for_each(|(other, _, shade)| *shade = shade.max(nearness(&hits[cited], &hits[*other])));
        picked.push(cited);
    }
    picked
}

/// The talk that follows where the passage takes the topic up: the run of sentences with most of the question's
/// keywords, and of those the one that opens with them.
pub(super) fn exchange(page: &Page, sought: &Sought) -> Option<FoundPassage> {
    let said: Vec<_> = page.outline.excerpts.iter().collect();
    let stems: Vec<_> =
        said.iter().map(|excerpt| words(excerpt.text.strip_prefix(&excerpt.label).unwrap_or(&excerpt.text))).collect();
    let run = |first: usize| {
        let fits = said[first..].iter().take_while(|last| last.bytes.end - said[first].bytes.start <= EXCHANGE_BYTES);
        first..first + fits.count().max(1)
    };
    let worth = |first: usize| {
        let all = stems[run(first)].concat();
        let mentions = all.iter().filter(|stem| sought.topic.contains(stem)).count();
        (sought.share_in(&all) + 0.5 * sought.share_in(&stems[first])) * 200.0 + (10 * mentions + all.len()) as f32
    };
    // The topic may have come up just before the passage.
    let leads_in = |first: usize| {
        sought.share_in(&stems[first]) > 0.0 && said[first..].iter().take(LEAD_IN).any(|later| later.is_in_passage)
    };
    let starts = (0..said.len()).filter(|first| said[*first].is_in_passage || leads_in(*first));
    let best = run(starts.rev().max_by(|one, other| worth(*one).total_cmp(&worth(*other)))?);
    Some(page.quote(said[best.start], said[best.end - 1]))
}

/// The share of a text that is in the turns of speakers whose names are among `stems`.
fn spoken_by(text: &str, stems: &[String]) -> f32 {
    let is_theirs = |line: &&str| {
        let speaker = line.split_once(": ").map(|(speaker, _)| words(speaker)).unwrap_or_default();
        (1..=3).contains(&speaker.len()) && stems.contains(&speaker[0])
    };
    text.lines().filter(is_theirs).map(str::len).sum::<usize>() as f32 / text.len().max(1) as f32
}

fn nearness(one: &Hit, other: &Hit) -> f32 {
    match one.number.abs_diff(other.number) {
        distance @ (1 | 2) if one.found.source == other.found.source => 1.0 / distance as f32,
        _ => 0.0,
    }
}
