//! Decides whose figure it is: the speaker's company, another that is named, or one that cannot be told.

use super::link::Link;
use super::noun::Holder;
use crate::domain::fact::SubjectType;
use crate::rules::extract::apposition;
use crate::rules::extract::readers::segment;
use crate::rules::extract::reading::Party;
use crate::rules::extract::scene::voice::SpeakerSide;
use crate::rules::extract::scene::{PART, Scene, scenario};
use crate::text::language::{Kind, Sentence, patterns};
use crate::vocabulary::{Entry, Timing, word_list};

patterns! {
    WE = "we|i|us|(the|our) (company|firm|team|business|startup|group) | (our|my|the) (<time>)? (results|performance|highlights|guidance|outlook|goal|target|plan|forecast|focus)";
    THEY = "they|he|she|who|which|whose";
    LEFT_OUT = word_list("owner", "left_out");
    SAYS = "said|says|mentioned|noted|described|discussed|indicated|explained|shared|told|confirmed|highlighted|stated|thinks|presented|reported that";
    OUTSIDE_VIEW = word_list("owner", "outside_view");
    TAKES_ON = word_list("owner", "takes_on");
    PERSONS_TITLE = "(mr|mrs|ms|dr) .?";
    OWN_CLAUSE = "(and|so|,) (we|i|our)";
    WHOLE_MARKET = "market|industry|sector|economy";
    FIGURES_OF_A_DEAL = "arr|mrr|revenue|sales|bookings|acv|gmv|users";
    WHOLE_COMPANY = "(we|i) (are|am|were|have|had|hit|reached|crossed|passed|ended|finished|did|made|expect)|us (to|at|over|past|above)|now|total|overall|ended|finished";
    /// Nouns that can be the subject of a sentence about the speaker's own figures.
    HARMLESS = "<time>|month|quarter|year|round|raise|plan|cash|money|funding|hires|hiring|result|results|goal|target|bank|balance|new|current|latest|good|bad|bottom|model|forecast|budget|board|cuts";
}

pub(super) fn of(scene: &Scene, sentence: &Sentence, entry: &Entry, link: &Link) -> Option<Party> {
    let before = 0..link.phrase.start;
    let is_flow = entry.timing == Timing::Flow;
    if is_flow && LEFT_OUT.find(&sentence.tokens, before.clone()).is_some() {
        return None;
    }
    if is_outside_view(sentence, link) || describes_others(sentence, link) || is_of_one_deal(scene, sentence, link) {
        return None;
    }
    if let Holder::Line(name) = &link.holder
        && segment::named(sentence, name).is_some()
    {
        return of_segment(scene, sentence, entry, link);
    }
    let party = match &link.holder {
        Holder::Owner(name) => return scene.company(sentence, name.clone()),
        Holder::Line(name) => {
            let party = scene.company(sentence, name.clone())?;
            let is_line = party.kind == SubjectType::Company
                && !scene.is_outside()
                && scene.account().is_none_or(|account| account != party);
            return Some(if is_line { Party { kind: SubjectType::Product, ..party } } else { party });
        }
        Holder::They => return they(scene),
        Holder::You => return None,
        Holder::We => we(scene, entry)?,
        Holder::Unstated if link.is_subject => unstated(scene, entry)?,
        Holder::Unstated => subject_before(scene, sentence, entry, link.phrase.start)?,
    };
    let is_in_part = PART.find(&sentence.tokens, before).is_some() || is_flow && scene.is_on_part() && !link.is_total;
    let is_named =
        sentence.names.iter().any(|name| name.end <= link.phrase.start && sentence.text(name.clone()) == party.name);
    (!is_in_part || is_named && party.kind != SubjectType::Venture).then_some(party)
}

/// The segment that the figure is for, as in "hardware revenue" or "revenue in Europe".
pub(super) fn segment_of(sentence: &Sentence, link: &Link) -> Option<String> {
    if let Holder::Line(name) = &link.holder { segment::named(sentence, name) } else { None }
}

fn of_segment(scene: &Scene, sentence: &Sentence, entry: &Entry, link: &Link) -> Option<Party> {
    let is_within_other = PART.find(&sentence.tokens, 0..link.phrase.start).is_some();
    match sentence.word(link.phrase.start) {
        _ if !segment::can_divide(entry) || is_within_other => None,
        "our" | "my" => we(scene, entry),
        "their" | "its" | "his" | "her" | "whose" | "your" => None,
        _ if link.is_subject => unstated(scene, entry),
        _ => subject_before(scene, sentence, entry, link.phrase.start),
    }
}

fn is_outside_view(sentence: &Sentence, link: &Link) -> bool {
    let (tokens, start) = (&sentence.tokens, link.phrase.start);
    let view = OUTSIDE_VIEW.find(tokens, sentence.clause(start).start..start);
    view.is_some_and(|view| OWN_CLAUSE.find(tokens, view.end..start + 1).is_none())
}

/// "Firms doing $5M in revenue" says what kind of firms are meant.
fn describes_others(sentence: &Sentence, link: &Link) -> bool {
    (link.phrase.start.saturating_sub(3)..link.phrase.start).any(|index| {
        let doer = sentence.word_before(index);
        matches!(sentence.word(index), "doing" | "making")
            && doer.ends_with('s')
            && !matches!(doer, "is" | "was" | "'s" | "us" | "business")
    })
}

/// "Globex signed! 40 seats, $60k ARR" gives the size of that deal.
fn is_of_one_deal(scene: &Scene, sentence: &Sentence, link: &Link) -> bool {
    let Some(from) = scene.on_deal_from().filter(|&from| from <= link.phrase.start) else { return false };
    let has_own_verb = link.is_subject || matches!(sentence.word(link.phrase.end), "was" | "were" | "is");
    !has_own_verb
        && link.holder == Holder::Unstated
        && link.times.is_empty()
        && FIGURES_OF_A_DEAL.find(&sentence.tokens, link.phrase.clone()).is_some()
        && WHOLE_COMPANY.find(&sentence.tokens, from..sentence.tokens.len().min(link.phrase.end + 2)).is_none()
}

/// The subject of the verb that the figure is the object of: "Acme" in "Acme ended the year with $5M in revenue".
fn subject_before(scene: &Scene, sentence: &Sentence, entry: &Entry, start: usize) -> Option<Party> {
    let tokens = &sentence.tokens;
    for index in
        (scenario::after_name(sentence, start)..start).rev().filter(|&index| !apposition::holds(sentence, index, start))
    {
        if WE.match_at(tokens, index).is_some() {
            // Once a report has turned to its parts, "the business" is one of them.
            if sentence.word(index + 1) == "business" && scene.speaks_of_parts {
                return None;
            }
            return if sentence.word(index) == "the" { unstated(scene, entry) } else { we(scene, entry) };
        }
        let opens_part = index == 0
            || tokens[index - 1].kind == Kind::Mark
            || matches!(sentence.word(index - 1), "and" | "but" | "that" | "so");
        let word = sentence.word(index);
        if word == "you"
            || word == "it" && !matches!(sentence.word(index + 1), "was" | "is" | "gives" | "leaves" | "puts")
        {
            return None;
        }
        if THEY.match_at(tokens, index).is_some() && (word != "which" || entry.timing == Timing::Flow) {
            return they(scene).filter(|_| word == "they");
        }
        if let Some(name) = sentence.name_at(index) {
            let is_object = matches!(
                sentence.word_before(index),
                "as" | "in" | "on" | "to" | "of" | "with" | "from" | "for" | "at" | "by" | "the" | "our"
            ) && !(index == 1 && sentence.word(0) == "the")
                || TAKES_ON.match_before(tokens, name.start).is_some()
                    && matches!(sentence.word(name.end), "," | "and");
            // In our own minutes, a colleague who reports a figure does not own it.
            let is_reporting = sentence.word(name.end) == "reported"
                && scene.voice.account.is_none()
                && (scene.participants.is_present(&sentence.text(name.clone()))
                    || PERSONS_TITLE.match_before(tokens, name.start).is_some());
            if !is_object && !is_reporting && SAYS.match_at(tokens, name.end).is_none() {
                if WHOLE_MARKET.match_at(tokens, name.end).is_some() {
                    return None;
                }
                let is_of_theirs = sentence.word(name.end) == "'s";
                let is_line = PART.match_at(tokens, name.end).is_some();
                let party = scene
                    .company(sentence, name)
                    .filter(|party| !is_of_theirs || party.kind == SubjectType::Venture)?;
                return Some(if is_line { Party { kind: SubjectType::Product, ..party } } else { party });
            }
        }
        let is_other_noun = matches!(
            word,
            "the"
                | "this"
                | "these"
                | "those"
                | "a"
                | "an"
                | "each"
                | "every"
                | "one"
                | "our"
                | "most"
                | "many"
                | "some"
        ) && sentence.time_at(index).is_none()
            && HARMLESS.match_at(tokens, index + 1).is_none()
            && index + 2 < start
            && !matches!(sentence.word(index + 1), "is" | "gives" | "leaves" | "means" | "puts" | "brings");
        let is_plural_subject = index == 0
            && word.ends_with('s')
            && matches!(sentence.word(1), "with" | "that" | "have" | "had" | "are" | "like");
        if opens_part && is_other_noun && index == 0 || is_plural_subject {
            return None;
        }
    }
    unstated(scene, entry)
}

fn we(scene: &Scene, entry: &Entry) -> Option<Party> {
    scene.we().filter(|_| is_told(scene, entry))
}

fn unstated(scene: &Scene, entry: &Entry) -> Option<Party> {
    let party = scene.topic()?;
    // In notes on an account, a bare "200 employees" may be either company's.
    let is_in_doubt = party.kind == SubjectType::Venture
        && scene.voice.account.is_some()
        && scene.voice.speaker.is_none()
        && !entry.is_confided;
    (is_told(scene, entry) && !is_in_doubt).then_some(party)
}

fn they(scene: &Scene) -> Option<Party> {
    let named = scene
        .labelled_party
        .clone()
        .or_else(|| scene.section.owner.clone().filter(|owner| owner.kind == SubjectType::Company));
    named.or_else(|| {
        scene.account().filter(|_| scene.voice.side != SpeakerSide::Theirs && scene.voice.speaker.is_none())
    })
}

/// If it is unknown which side of a sales call speaks, only figures that a customer would not give, such as runway,
/// count.
fn is_told(scene: &Scene, entry: &Entry) -> bool {
    scene.voice.side != SpeakerSide::Either || scene.voice.account.is_none() || entry.is_confided
}
