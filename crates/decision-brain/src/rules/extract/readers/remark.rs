//! Reads remarks: a customer's objections, pains and buying signals, and the company's risks.
//!
//! A cue counts by itself. A topic counts beside a stance: "pricing" needs "is a concern". Where a clause has
//! neither, a hint may do.

use std::ops::Range;

use super::hint;
use crate::domain::fact::{SubjectType, Value};
use crate::domain::source::SourceType;
use crate::rules::extract::mood::{is_denied, is_example, is_hedged, is_supposed};
use crate::rules::extract::reading::{Party, Reading};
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
    CUSTOMERS = word_list("remark", "customers");
    OTHER_CUSTOMERS = word_list("remark", "other_customers");
    THIRD_PERSON = "they|their|them|he|she|his|her";
    /// A customer has customers too, but does not set them beside the listener.
    SELLER = "(other|another|similar) (customer|customers|client|clients)|prospect|prospects|like (you|yours)";
    FIRST_PERSON = "we|i|our|my";
    REPORTS = word_list("remark", "reports");
    /// A question in form only: "Could we revisit this in the new year?"
    pub(crate) REQUEST = "(can|could|would) (we|you) | any (chance|flexibility|wiggle room) | how about | why (would|should) (we|i)
        | how (do|would|can) (i|we) (know|justify|trust|be sure)";
    OVER = "used to ..";
    pub(crate) RESOLVED = word_list("remark", "resolved");
    REASON = "because|since|so that|which means|otherwise|unless|without|until|every|each|deal breaker|dealbreaker|lost|<amount>";
}

pub(crate) fn read(scene: &Scene, sentence: &Sentence, mentions: &[Mention], found: &mut Vec<Reading>) {
    let remarks = mentions.iter().filter(|mention| is_remark(mention.entry));
    let hinted = hint::all_in(scene, sentence);
    let heard = Vec::from_iter(remarks.take(MAX_CUES).filter(|mention| is_meant(sentence, mention)).chain(&hinted));
    let mut kept: Vec<&Mention> = Vec::new();
    for mention in strongest_first(sentence, heard) {
        if kept.iter().any(|stronger| displaces(sentence, stronger, mention)) {
            continue;
        }
        kept.push(mention);
        let subject = match mention.entry.about {
            About::Customer => customer(scene, sentence, &mention.range),
            _ => scene.we().filter(|_| {
                scene.voice.side == SpeakerSide::Ours
                    || scene.voice.side == SpeakerSide::Either && scene.voice.account.is_none()
            }),
        };
        // In the company's own words, a hint says too little unless it is clear whom it is about.
        let is_placed = |subject: &Party| scene.voice.side != SpeakerSide::Ours || subject.kind == SubjectType::Company;
        let Some(subject) = subject.filter(|subject| mention.kind != CueKind::Hint || is_placed(subject)) else {
            continue;
        };
        let value = Value::text(gist(sentence, &mention.range));
        let mut reading =
            scene.reading(subject.clone(), &mention.entry.predicate, value, sentence.bytes(sentence.all()));
        if subject.kind == SubjectType::Company {
            reading.account = Some(subject.name);
        }
        reading.confidence = match mention.kind {
            CueKind::Hint => 0.6,
            CueKind::Topic => 0.7,
            _ => 0.8,
        };
        reading.tier = match (is_hedged(sentence, &mention.range), REASON.is_in(&sentence.tokens)) {
            (true, false) => 2,
            (false, true) => 4,
            _ => 3,
        };
        found.push(reading);
    }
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

/// The account that the line, the heading or the source is about.
pub(crate) fn account_in_view(scene: &Scene) -> Option<Party> {
    let named = scene
        .labelled_party
        .clone()
        .or_else(|| scene.account())
        .or_else(|| scene.section.owner.clone().filter(|owner| owner.kind == SubjectType::Company));
    named.filter(|party| party.kind != SubjectType::Venture)
}

/// The customer whose words or views these are. One who has no name is filed under the venture.
pub(crate) fn customer(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Option<Party> {
    let tokens = &sentence.tokens;
    let nameless = || {
        let person = scene.voice.speaker.as_ref().filter(|_| scene.voice.side != SpeakerSide::Ours);
        Some(person.map_or_else(|| scene.venture(), |name| Party::new(name, SubjectType::Person)))
    };
    let in_view = account_in_view(scene);
    let is_informal = scene.document.source_type != SourceType::Doc && scene.calendar.reported.is_none();
    let named = || named_customer(scene, sentence, cue).filter(|_| is_informal || CUSTOMERS.is_in(tokens));
    let of_customers = CUSTOMERS.find(tokens, 0..cue.end).is_some();
    let of_others = OTHER_CUSTOMERS.find(tokens, 0..cue.end).is_some();
    match scene.voice.side {
        // When our side tells an account what other customers say, that is not this account's view.
        SpeakerSide::Ours if of_others && in_view.is_some() => {
            return named().or_else(|| scene.voice.speaker.is_none().then(|| scene.venture()));
        }
        SpeakerSide::Either if of_others && scene.voice.account.is_some() && SELLER.is_in(tokens) => return None,
        SpeakerSide::Theirs if scene.is_outside() => return of_customers.then(|| scene.venture()),
        SpeakerSide::Theirs => return scene.account().or_else(nameless),
        SpeakerSide::Either => return in_view.or_else(named).or_else(nameless),
        SpeakerSide::Ours => {}
    }
    let last = |pattern: &crate::text::language::Pattern| {
        pattern.find_all(tokens, 0..cue.start + 1).next_back().map(|place| place.start)
    };
    let is_quoted = tokens[..cue.start].iter().filter(|token| token.word == "\"").count() % 2 == 1;
    let speaks_of_self = last(&FIRST_PERSON)
        .is_some_and(|own| matches!(sentence.word(own), "we" | "i") && Some(own) > last(&THIRD_PERSON));
    if speaks_of_self && !is_quoted && !of_customers {
        return None;
    }
    let is_third_person = last(&THIRD_PERSON).is_some() || is_quoted;
    // On a call, our own side's "the price is high" is not the customer's view; in notes on that call, it is.
    let is_notes = scene.voice.speaker.is_none() && !scene.is_in_turn
        || matches!(scene.document.source_type, SourceType::Note | SourceType::Doc);
    let in_view = in_view
        .filter(|_| is_notes && scene.document.source_type != SourceType::Email || is_third_person || of_customers);
    named().or(in_view).or_else(|| {
        (of_customers || is_third_person && is_informal && sentence.word(0) == "they").then(|| scene.venture())
    })
}

/// The company in "Acme said…", "Acme's CFO…", "Dana at Acme thinks…" or "lost Acme over…".
fn named_customer(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Option<Party> {
    let is_actor = |name: &&Range<usize>| {
        name.start <= cue.start && REPORTS.match_at(&sentence.tokens, name.end).is_some()
            || matches!(sentence.word_before(name.start), "lost")
            || sentence.word(name.end) == "deal"
    };
    let companies = sentence.names.iter().filter(is_actor).filter_map(|name| scene.company(sentence, name.clone()));
    companies.into_iter().find(|party| party.kind == SubjectType::Company)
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
