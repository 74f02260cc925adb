//! Decides whether a sentence gives a customer's view, and whose. A voice is a customer or a prospect, so a colleague's
//! complaint, a newsletter and a name in a heading are none.

use std::ops::Range;

use crate::domain::fact::SubjectType;
use crate::domain::source::SourceType;
use crate::rules::extract::reading::Party;
use crate::rules::extract::scene::Scene;
use crate::rules::extract::scene::voice::SpeakerSide;
use crate::text::language::{Pattern, Sentence, patterns};
use crate::vocabulary::word_list;

patterns! {
    CUSTOMERS = word_list("customer", "customers");
    CUSTOMERS_SAY = word_list("customer", "customers_say");
    OTHER_CUSTOMERS = word_list("customer", "other_customers");
    SAYS = word_list("customer", "says");
    STANDS = word_list("customer", "stands");
    SELLING = word_list("customer", "selling");
    OF_BUSINESS = word_list("customer", "of_business");
    THIRD_PERSON = "they|their|them|he|she|his|her";
    /// A customer has customers too, but does not set them beside the listener.
    SELLER = "(other|another|similar) (customer|customers|client|clients)|prospect|prospects|like (you|yours)";
    FIRST_PERSON = "we|i|our|my";
    FIRM = "we|us|our";
    POSSIBLE = "may|might|could|if";
}

/// How sure it is that a sentence holds a customer's view, which decides how weak a sign of a remark will do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hearing {
    /// Only a cue counts.
    Doubtful,
    /// So does a topic beside a stance.
    Likely,
    /// So do hints, and sentences that are like the vocabulary's examples.
    Sure,
}

/// Whose view a sentence gives.
pub(crate) struct Heard {
    /// One who has no name is filed under the venture.
    pub customer: Party,
    pub hearing: Hearing,
    /// Whether it counts only once a person has said that the speaker is no colleague.
    pub waits: bool,
}

pub(crate) fn of(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Option<Heard> {
    if scene.participants.form.is_formal {
        return None;
    }
    match scene.voice.side {
        SpeakerSide::Ours => reported(scene, sentence, cue),
        _ if scene.is_outside() => is_reported(sentence, cue).then(|| heard(scene.venture(), Hearing::Likely)),
        _ => spoken(scene, sentence, cue),
    }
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

/// Whether our own words here could be notes on a customer.
pub(crate) fn may_be_in_view(scene: &Scene) -> bool {
    scene.participants.form.is_jotting || scene.participants.account.is_some() || scene.section.is_on_customers
}

fn heard(customer: Party, hearing: Hearing) -> Heard {
    Heard { customer, hearing, waits: false }
}

/// The words of somebody who is not known to be ours.
fn spoken(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Option<Heard> {
    let (voice, people, form, tokens) = (&scene.voice, &scene.participants, scene.participants.form, &sentence.tokens);
    let is_told = people.account.is_some() || voice.is_buyer == Some(true);
    let is_placed = voice.side == SpeakerSide::Theirs;
    let speaks_of_others = OTHER_CUSTOMERS.find(tokens, 0..cue.end).is_some() && SELLER.is_in(tokens);
    if voice.is_buyer == Some(false) || !is_told && (form.is_bulk || form.is_results_call) {
        return None;
    }
    if speaks_of_others && !is_placed && voice.account.is_some() {
        return None;
    }
    let is_call = scene.document.source_type == SourceType::Call;
    let is_talk = scene.is_in_turn && (is_call || people.has_team() || is_placed && !form.is_meeting);
    let hearing = match is_told || is_talk || form.has_sales_talk {
        true if !(is_told && is_placed) && SELLING.is_in(tokens) => (is_told || is_talk).then_some(Hearing::Likely)?,
        true if is_told || is_talk || form.has_dealings => Hearing::Sure,
        true if scene.document.source_type == SourceType::Email && !OF_BUSINESS.is_in(tokens) => return None,
        true => Hearing::Likely,
        false => (voice.account.is_some() && FIRM.is_in(tokens)).then_some(Hearing::Doubtful)?,
    };
    let in_view = if is_placed { scene.account() } else { account_in_view(scene) };
    let named = || named_customer(scene, sentence, cue).filter(|_| !is_placed);
    let person = || voice.speaker.as_ref().map(|name| Party::new(name, SubjectType::Person));
    let may_be_colleague = form.is_meeting || scene.is_aside() && !form.has_sales_talk;
    Some(Heard {
        customer: in_view.or_else(named).or_else(person).unwrap_or_else(|| scene.venture()),
        hearing,
        waits: voice.side == SpeakerSide::Unknown && !is_told && may_be_colleague,
    })
}

/// What our own side says of a customer.
fn reported(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Option<Heard> {
    let (tokens, form, kind) = (&sentence.tokens, scene.participants.form, scene.document.source_type);
    let of_customers = is_reported(sentence, cue) || form.is_jotting && CUSTOMERS.find(tokens, 0..cue.end).is_some();
    let is_report = kind == SourceType::Doc || scene.calendar.reported.is_some();
    let named = named_customer(scene, sentence, cue).filter(|_| !is_report || CUSTOMERS.is_in(tokens));
    let named = named.map(|party| heard(party, if form.is_jotting { Hearing::Sure } else { Hearing::Likely }));
    let nameless = || heard(scene.venture(), Hearing::Likely);
    let last = |pattern: &Pattern| pattern.find_all(tokens, 0..cue.start + 1).next_back().map(|place| place.start);
    let is_quoted = tokens[..cue.start].iter().filter(|token| token.word == "\"").count() % 2 == 1;
    let is_third_person = last(&THIRD_PERSON).is_some() || is_quoted;
    let in_view = customer_in_view(scene, is_third_person || of_customers);
    // When our side tells an account what other customers say, that is not this account's view.
    if in_view.is_some() && OTHER_CUSTOMERS.find(tokens, 0..cue.end).is_some() {
        return named.or_else(|| scene.voice.speaker.is_none().then(nameless));
    }
    let speaks_of_self = last(&FIRST_PERSON)
        .is_some_and(|own| matches!(sentence.word(own), "we" | "i") && Some(own) > last(&THIRD_PERSON));
    if speaks_of_self && !is_quoted && !of_customers {
        return None;
    }
    // On a call, our own side's "the price is high" is not the customer's view; in notes on that call, it is.
    let is_notes = !scene.is_in_turn && (scene.voice.speaker.is_none() || kind != SourceType::Call);
    let in_view = in_view.filter(|_| is_notes && kind != SourceType::Email || is_third_person || of_customers);
    let they_say = form.is_jotting && form.has_sales_talk && sentence.word(0) == "they";
    named.or(in_view).or_else(|| (of_customers || they_say).then(nameless))
}

/// The account that the source or a heading says is one, or a name that a short note puts over its lines.
fn customer_in_view(scene: &Scene, is_of_another: bool) -> Option<Heard> {
    let (form, section) = (scene.participants.form, &scene.section);
    let is_company = |party: &Party| party.kind == SubjectType::Company;
    let hearing = if section.is_on_customers { Hearing::Sure } else { Hearing::Likely };
    let labelled =
        scene.labelled_party.clone().filter(is_company).filter(|_| section.is_on_customers || form.is_jotting);
    let stated = scene.participants.account.as_ref().map(|name| Party::new(name, SubjectType::Company));
    let is_dealt_with = section.is_on_customers || form.is_jotting && (form.has_dealings || is_of_another);
    let headed = section.owner.clone().filter(is_company).filter(|_| is_dealt_with);
    (labelled.map(|party| heard(party, hearing)))
        .or_else(|| stated.map(|party| heard(party, Hearing::Sure)))
        .or_else(|| headed.map(|party| heard(party, hearing)))
}

/// "Two prospects pushed back", but not what customers might do.
fn is_reported(sentence: &Sentence, cue: &Range<usize>) -> bool {
    let report = CUSTOMERS_SAY.find(&sentence.tokens, 0..cue.end);
    report.is_some_and(|report| POSSIBLE.find(&sentence.tokens, 0..report.end).is_none())
}

/// The company in "Acme said…", "Acme's CFO…" or "lost Acme over…". In "Linux is expensive", Linux says nothing.
fn named_customer(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Option<Party> {
    let follows = |words: &Pattern, name: &Range<usize>| words.match_at(&sentence.tokens, name.end).is_some();
    let is_jotting = scene.participants.form.is_jotting;
    let is_actor = |name: &&Range<usize>| {
        name.start <= cue.start && (follows(&SAYS, name) || is_jotting && follows(&STANDS, name))
            || sentence.word_before(name.start) == "lost"
            || sentence.word(name.end) == "deal"
    };
    let companies = sentence.names.iter().filter(is_actor).filter_map(|name| scene.company(sentence, name.clone()));
    companies.into_iter().find(|party| party.kind == SubjectType::Company)
}
