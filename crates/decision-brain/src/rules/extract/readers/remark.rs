//! Reads remarks: a customer's objections, pains and buying signals, and the company's risks.
//!
//! A cue counts by itself. A topic counts beside a stance: "pricing" needs "is a concern". Where a clause has
//! neither, a hint may do.

use std::ops::Range;

pub(crate) use super::customer::account_in_view;
use super::customer::{self, Hearing};
use super::hint;
use crate::domain::fact::{SubjectType, Value};
use crate::rules::extract::mood::{is_denied, is_example, is_hedged, is_supposed};
use crate::rules::extract::reading::Reading;
use crate::rules::extract::scene::Scene;
use crate::rules::extract::scene::voice::SpeakerSide;
use crate::text::language::{Sentence, patterns};
use crate::vocabulary::{About, CueKind, Entry, Mention, ValueType, word_list};

/// The most tokens between a topic and its stance.
const MAX_STANCE_DISTANCE: usize = 12;
/// No real sentence has more, and each one costs a search for its stance.
const MAX_CUES: usize = 16;
const MAX_VALUE_TOKENS: usize = 40;

patterns! {
    /// A question in form only: "Could we revisit this in the new year?"
    pub(crate) REQUEST = "(can|could|would) (we|you) | any (chance|flexibility|wiggle room) | how about | why (would|should) (we|i)
        | how (do|would|can) (i|we) (know|justify|trust|be sure)";
    OVER = "used to ..";
    pub(crate) RESOLVED = word_list("remark", "resolved");
    REASON = "because|since|so that|which means|otherwise|unless|without|until|every|each|deal breaker|dealbreaker|lost|<amount>";
}

pub(crate) fn read(scene: &Scene, sentence: &Sentence, mentions: &[Mention], found: &mut Vec<Reading>) {
    let remarks = mentions.iter().filter(|mention| is_remark(mention.entry));
    let last = sentence.tokens.len() - 1..sentence.tokens.len();
    let is_sure = scene.voice.side == SpeakerSide::Ours && customer::may_be_in_view(scene)
        || customer::of(scene, sentence, &last).is_some_and(|heard| heard.hearing == Hearing::Sure);
    let hinted = if is_sure { hint::all_in(scene, sentence) } else { Vec::new() };
    let heard = Vec::from_iter(remarks.take(MAX_CUES).filter(|mention| is_meant(sentence, mention)).chain(&hinted));
    let mut kept: Vec<&Mention> = Vec::new();
    for mention in strongest_first(sentence, heard) {
        if !kept.iter().any(|stronger| displaces(sentence, stronger, mention)) {
            kept.push(mention);
            found.extend(reading(scene, sentence, mention));
        }
    }
}

fn reading(scene: &Scene, sentence: &Sentence, mention: &Mention) -> Option<Reading> {
    let (needed, confidence) = match mention.kind {
        CueKind::Hint => (Hearing::Sure, 0.6),
        CueKind::Topic => (Hearing::Likely, 0.7),
        _ => (Hearing::Doubtful, 0.8),
    };
    let of = |subject| {
        let value = Value::text(gist(sentence, &mention.range));
        scene.reading(subject, &mention.entry.predicate, value, sentence.bytes(sentence.all()))
    };
    let mut reading = if mention.entry.about == About::Customer {
        let heard = customer::of(scene, sentence, &mention.range).filter(|heard| heard.hearing >= needed)?;
        Reading { waits_for: scene.voice.asked_as.clone().filter(|_| heard.waits), ..of(heard.customer) }
    } else {
        let is_ours = match scene.voice.side {
            SpeakerSide::Ours | SpeakerSide::Unknown => true,
            SpeakerSide::Either => scene.voice.account.is_none(),
            SpeakerSide::Theirs => false,
        };
        // A filing lists every risk that a lawyer can think of.
        of(scene.we().filter(|_| is_ours && !scene.participants.form.is_formal)?)
    };
    if reading.subject.kind == SubjectType::Company {
        reading.account = Some(reading.subject.name.clone());
    }
    reading.confidence = confidence;
    reading.tier = match (is_hedged(sentence, &mention.range), REASON.is_in(&sentence.tokens)) {
        (true, false) => 2,
        (false, true) => 4,
        _ => 3,
    };
    Some(reading)
}

/// The topic of the family that these words speak of, where a label has already given the family.
pub(crate) fn topic_of<'a>(scene: &Scene<'a>, family: &Entry, words: &Sentence) -> Option<&'a Entry> {
    let mut mentions = scene.vocabulary.mentions(words);
    mentions
        .retain(|mention| mention.entry.predicate.family() == family.predicate.family() && is_remark(mention.entry));
    mentions
        .iter()
        .min_by_key(|mention| (is_catch_all(mention), mention.kind == CueKind::Topic))
        .map(|mention| mention.entry)
}

pub(crate) fn is_remark(entry: &Entry) -> bool {
    entry.definition.value_type == ValueType::Text
        && entry.values.is_empty()
        && matches!(entry.about, About::Customer | About::Venture)
}

/// Whether the sentence asserts the remark, and does not ask, deny or suppose it.
fn is_meant(sentence: &Sentence, mention: &Mention) -> bool {
    let (entry, cue, tokens) = (mention.entry, &mention.range, &sentence.tokens);
    let clause = sentence.clause(cue.start);
    let stance = stance_near(sentence, mention);
    let is_own = |place: &Range<usize>| cue.contains(&place.start) && mention.kind != CueKind::Topic;
    if sentence.is_question()
        && !entry.counts_in_questions
        && !(REQUEST.is_in(tokens) && mention.kind != CueKind::Topic)
        || entry.about == About::Customer
            && RESOLVED.find(tokens, clause.end..tokens.len().min(clause.end + 1)).is_some()
        || mention.kind == CueKind::Topic && stance.is_none()
        || entry
            .unless
            .find_all(tokens, clause)
            .any(|place| !is_own(&place) && stance.as_ref().is_none_or(|stance| stance.start != place.start))
        || is_example(sentence, cue)
    {
        return false;
    }
    if OVER.match_before(tokens, cue.start).is_some() || OVER.find(tokens, cue.clone()).is_some() {
        return false;
    }
    match (mention.kind, stance) {
        (CueKind::Topic, Some(stance)) => !is_denied(sentence, &stance) && !is_supposed(sentence, &stance),
        // "If it does not sync with our ERP, it is a non-starter" is still an objection.
        (_, Some(stance)) if stance.start >= cue.end || stance.end <= cue.start => {
            !is_denied(sentence, &stance) || !is_denied(sentence, cue)
        }
        _ if matches!(sentence.word(cue.start), "unless" | "until" | "if") => !is_example(sentence, cue),
        _ => !is_denied(sentence, cue) && !is_supposed(sentence, cue),
    }
}

fn stance_near(sentence: &Sentence, mention: &Mention) -> Option<Range<usize>> {
    let (cue, clause) = (&mention.range, sentence.clause(mention.range.start));
    let reach = clause.start.max(cue.start.saturating_sub(MAX_STANCE_DISTANCE + 4))
        ..clause.end.min(cue.end + MAX_STANCE_DISTANCE);
    let stances = mention.entry.stances.find_all(&sentence.tokens, reach);
    stances.filter(|stance| stance.start < cue.start || cue.end < stance.end).min_by_key(|stance| distance(stance, cue))
}

fn distance(one: &Range<usize>, other: &Range<usize>) -> usize {
    one.start.saturating_sub(other.end).max(other.start.saturating_sub(one.end))
}

fn is_catch_all(mention: &Mention) -> bool {
    mention.entry.predicate.topic() == "other"
}

/// Cues, then topics, then hints. Longer cues come before shorter ones, and topics by how near their stance is.
fn strongest_first<'a, 'b>(sentence: &Sentence, mut heard: Vec<&'a Mention<'b>>) -> Vec<&'a Mention<'b>> {
    heard.sort_by_cached_key(|mention| {
        let gap = (mention.kind == CueKind::Topic)
            .then(|| stance_near(sentence, mention).map(|stance| distance(&stance, &mention.range)));
        (
            is_catch_all(mention),
            mention.kind == CueKind::Hint,
            gap,
            mention.entry.rank,
            std::cmp::Reverse(mention.range.len()),
        )
    });
    heard
}

/// Whether a stronger match in the sentence rules out a weaker one, since it covers the same words or clause.
fn displaces(sentence: &Sentence, stronger: &Mention, weaker: &Mention) -> bool {
    let overlaps = stronger.range.start < weaker.range.end && weaker.range.start < stronger.range.end;
    let is_same_voice = stronger.entry.about == weaker.entry.about;
    let is_in_list = stronger.kind == CueKind::Topic
        && weaker.kind == CueKind::Topic
        && (stronger.range.end.min(weaker.range.end)..stronger.range.start.max(weaker.range.start))
            .all(|index| matches!(sentence.word(index), "and" | "," | "the"));
    let is_guess = matches!(weaker.kind, CueKind::Topic | CueKind::Hint) || is_catch_all(weaker);
    let is_same_clause = sentence.clause(stronger.range.start) == sentence.clause(weaker.range.start);
    stronger.entry.predicate == weaker.entry.predicate
        || is_same_voice && (overlaps || is_guess && is_same_clause && !is_in_list)
}

/// The clause that holds the cue, cut to a readable length.
pub(crate) fn gist(sentence: &Sentence, cue: &Range<usize>) -> String {
    let clause = sentence.clause(cue.start);
    let start =
        if clause.len() > MAX_VALUE_TOKENS { clause.start.max(cue.start.saturating_sub(6)) } else { clause.start };
    let end = clause.end.max(cue.end).min(start + MAX_VALUE_TOKENS);
    let is_split =
        |amount: &&crate::text::language::Amount| amount.range.contains(&start) && amount.range.start < start;
    let start = sentence.amounts.iter().find(is_split).map_or(start, |amount| amount.range.start);
    let text = sentence.text(sentence.trimmed(start..end));
    text[..text.floor_char_boundary(480)].to_owned()
}
