//! Reads the figures in a sentence: which amount a name such as "revenue" goes with, whose it is, and for when.

mod link;
mod noun;
mod owner;
mod timing;

use std::collections::HashSet;

use link::Link;
pub(crate) use noun::NEUTRAL;

use super::cell::quantity;
use crate::domain::fact::{Modality, Predicate, SubjectType};
use crate::domain::time::Length;
use crate::rules::extract::mood::{Mood, Tense};
use crate::rules::extract::reading::{Basis, Reading};
use crate::rules::extract::scene::voice::SpeakerSide;
use crate::rules::extract::scene::{FIRST_PERSON, Scene};
use crate::text::language::{Sentence, Unit, patterns};
use crate::vocabulary::{CueKind, Mention, Timing, ValueType, word_list};

patterns! {
    NOT_THE_FIGURE = word_list("figure", "not_the_figure");
    ANY_ITEM = word_list("figure", "any_item");
    NET = "net|operating|gross";
    NARROWED = word_list("figure", "narrowed");
    WIDER_THAN_CASH = word_list("figure", "wider_than_cash");
}

const MAX_NOTE_BYTES: usize = 4000;

pub(crate) fn read(scene: &mut Scene, sentence: &Sentence, mentions: &[Mention], found: &mut Vec<Reading>) {
    if sentence.amounts.is_empty() {
        return;
    }
    let figures = || mentions.iter().filter(|mention| mention.entry.definition.value_type.is_quantity());
    if scene.voice.side == SpeakerSide::Theirs && !scene.is_outside() && FIRST_PERSON.is_in(&sentence.tokens) {
        let place = |mention: &Mention| (mention.entry.predicate.clone(), sentence.bytes(sentence.all()));
        scene.foreign.extend(figures().map(place));
    }
    let mut taken = Vec::new();
    // A whole phrase such as "burning $80k" is surer of its amount than a name is.
    for mention in
        figures().filter(|mention| mention.holds_amount).chain(figures().filter(|mention| !mention.holds_amount))
    {
        let Some(link) = Link::of(sentence, mention, mentions).filter(|link| !taken.contains(&link.amount)) else {
            continue;
        };
        taken.push(link.amount);
        let Some(reading) = figure(scene, sentence, mention, &link) else { continue };
        let others = link.others(sentence, mention).filter(|other| !taken.contains(&other.amount));
        let others: Vec<_> =
            others.filter_map(|other| other_figure(scene, sentence, mention, &reading, &other)).collect();
        scene.has_given_figure |=
            reading.basis.is_some() && reading.segment.is_none() && reading.predicate.topic() == "revenue";
        found.push(reading);
        found.extend(others);
    }
}

/// Takes its month from a figure in the present tense, where the update also gives that month's own figure.
pub(crate) fn part_from_month(found: &mut [Reading]) {
    let key = |reading: &Reading| {
        (reading.subject.clone(), reading.predicate.clone(), reading.segment.clone(), reading.period)
    };
    let is_stated = |reading: &&Reading| !reading.is_of_today && reading.period.is_some();
    let stated: HashSet<_> = found.iter().filter(is_stated).map(key).collect();
    for reading in found.iter_mut().filter(|reading| reading.is_of_today && stated.contains(&key(reading))) {
        reading.period = None;
    }
}

/// Whether the words around an amount show that it is another one than its name says, or leave that in doubt.
fn is_in_doubt(scene: &Scene, sentence: &Sentence, mention: &Mention, link: &Link) -> bool {
    let (tokens, amount) = (&sentence.tokens, &sentence.amounts[link.amount]);
    let is_bare = amount.unit == Unit::Bare;
    let is_wider =
        mention.entry.predicate.topic() == "cash" && WIDER_THAN_CASH.match_at(tokens, mention.range.end).is_some();
    let is_beside_the_point = NOT_THE_FIGURE.match_before(tokens, link.phrase.start).is_some();
    // Lists of values and of years are matched by their order, and a table that was not recognised is a row of sums.
    let is_one_of_many = sentence.all().any(|index| index >= link.phrase.end && sentence.word(index) == "respectively")
        && (sentence.times.len() > 1 && link.times.len() != 1 || scene.participants.form.is_formal && !link.is_subject)
        || sentence.amount_at(amount.range.end).is_some_and(|next| next.unit == amount.unit);
    // A filing writes out its currency and its verbs, so what lacks them is a scrap of a table.
    let is_scrap = scene.participants.form.is_formal
        && (is_bare && mention.entry.definition.value_type == ValueType::Money
            || !matches!(sentence.word_before(tokens.len()), "." | ";" | ")" | "\"") && amount.scale == 1.0
            || !tokens[0].is_capitalized);
    // "We recorded a loss of $2 million" is on one item, and so is revenue "that was included in" another.
    let is_one_item = scene.participants.form.is_formal
        && (!link.is_subject
            && ANY_ITEM.find(tokens, mention.range.clone()).is_some()
            && NET.find(tokens, link.phrase.clone()).is_none()
            || NARROWED.match_at(tokens, link.phrase.end).is_some());
    is_wider
        || is_one_item
        || is_beside_the_point
        || is_one_of_many
        || is_scrap
        || is_bare && scene.capitals.is_name(&sentence.text(amount.range.clone()))
}

fn figure(scene: &mut Scene, sentence: &Sentence, mention: &Mention, link: &Link) -> Option<Reading> {
    let entry = mention.entry;
    if is_in_doubt(scene, sentence, mention, link) {
        return None;
    }
    let subject = owner::of(scene, sentence, entry, link)?;
    let segment = owner::segment_of(sentence, link);
    // In a report, "Retail revenue was…" opens a passage on that segment.
    let is_in_report = scene.speaks_of_parts || scene.document.text.len() > MAX_NOTE_BYTES;
    let turns_to_part = is_in_report && segment.as_ref().is_some_and(|name| name.starts_with(char::is_uppercase));
    if (subject.kind != SubjectType::Venture || turns_to_part) && entry.timing == Timing::Flow {
        scene.note_part();
    }
    let mut mood = Mood::under(scene.scenario_of(sentence, &link.phrase), sentence, &link.phrase)?;
    let is_range = link.high.is_some() && entry.timing == Timing::Flow && scene.calendar.reported.is_some();
    if mood.tense == Tense::Unmarked && scene.is_on_outlook() || mood.tense != Tense::Past && is_range {
        mood.tense = Tense::Ahead;
    }
    // "The cash will last 11 months" is today's runway.
    let is_foretold =
        (link.phrase.start.saturating_sub(1)..link.phrase.end).any(|index| sentence.word(index) == "will");
    if entry.timing == Timing::Current && mention.holds_amount && is_foretold && link.times.is_empty() {
        mood.tense = Tense::Present;
    }
    let placed = timing::place(scene, sentence, entry, link, &subject, &mut mood)?;
    let value = quantity(
        scene,
        Some(entry),
        mention.kind == CueKind::NegativeCue,
        &sentence.amounts[link.amount],
        link.high.map(|high| &sentence.amounts[high]),
    )?;
    // With no period to tell them apart, a yearly rate would seem to contradict a monthly one.
    let is_yearly = link.rate == Some(Length::Year) && placed.period.is_none_or(|period| period.months() != 12);
    let predicate = match is_yearly && (entry.timing == Timing::Flow || entry.is_rate) {
        true => Predicate::new(entry.predicate.family(), &format!("annual {}", entry.predicate.topic())).ok()?,
        false => entry.predicate.clone(),
    };
    let mut reading = scene.reading(subject, &predicate, value, sentence.bytes(sentence.all()));
    (reading.period, reading.day) = (placed.period, placed.day.or(reading.day));
    reading.is_of_today = !placed.is_stated && mood.tense == Tense::Present && entry.timing == Timing::Level;
    reading.segment = segment;
    (reading.tier, reading.confidence) = match (placed.is_stated, placed.period) {
        (true, _) => (4, 0.9),
        (false, None) => (3, 0.85),
        (false, Some(_)) => (3, 0.75),
    };
    reading.basis = (entry.timing == Timing::Flow).then_some(match (placed.is_stated, link.is_total) {
        (true, true) => Basis::DatedTotal,
        (true, false) => Basis::Dated,
        (false, true) => Basis::ImpliedTotal,
        (false, false) => Basis::Implied,
    });
    Some(reading.in_mood(&mood))
}

/// A second value of the same figure: "up from $41k in August", or "or 9 months if we hire".
fn other_figure(
    scene: &Scene,
    sentence: &Sentence,
    mention: &Mention,
    main: &Reading,
    other: &link::Other,
) -> Option<Reading> {
    let is_loss = mention.kind == CueKind::NegativeCue;
    let value = quantity(scene, Some(mention.entry), is_loss, &sentence.amounts[other.amount], None)?;
    let mut reading = Reading { value, tier: 3, confidence: 0.75, condition: None, ..main.clone() };
    if let Some(when) = other.time {
        let period = timing::beside(scene, when, main.period, mention.entry, other.is_next_in_list)
            .filter(|_| !other.is_next_in_list || main.modality == Modality::Actual)?;
        (reading.period, reading.modality) = (Some(period), Modality::Actual);
        (reading.day, reading.is_of_today) = (scene.day, false);
        reading.basis = main.basis.map(|_| Basis::Implied);
        return (!is_loss).then_some(reading);
    }
    let own = crate::rules::extract::mood::condition(sentence, &sentence.amounts[other.amount].range)?;
    reading.condition = crate::rules::extract::mood::joined(
        scene.scenario_of(sentence, &sentence.amounts[other.amount].range),
        Some(own),
    );
    reading.modality = Modality::Conditional;
    (reading.condition != main.condition).then_some(reading)
}
