//! Finds remarks that no words foretell, by how like the vocabulary's examples a customer's sentence is in meaning.
//!
//! The sentence model is not run here. This picks the sentences to put to it, and judges the similarities that it gives.

use super::customer::{self, Hearing};
use super::remark::{REQUEST, RESOLVED, gist};
use crate::domain::fact::{Claim, Predicate, SubjectType, Value};
use crate::rules::extract::mood::is_supposed;
use crate::rules::extract::reading::Reading;
use crate::rules::extract::scene::Scene;
use crate::rules::extract::scene::voice::SpeakerSide;
use crate::text::language::{Kind, Sentence};
use crate::vocabulary::{About, CueKind, Entry, Mention, Vocabulary};

/// A shorter sentence means little by itself, and a longer one means many things.
const WORDS: std::ops::RangeInclusive<usize> = 4..=45;
/// A kind of remark is as like a sentence as its nearest few examples are, so that no single one decides.
const NEAREST: usize = 3;
/// By how much a remark's examples must be nearer than the counter-examples.
const MARGIN: f32 = 0.05;
/// The same, for a sentence with a word of grievance. The model sees what a sentence is about, but hardly its mood.
const MARGIN_WITH_GRIEVANCE: f32 = -0.015;
/// A sentence that is less like any example than this is about something else.
const LEAST_LIKENESS: f32 = 0.2;
const CONFIDENCE: f64 = 0.5;

/// A customer's sentence in which the rules found nothing. `T` is the fact that it would be, but for its predicate.
#[derive(Debug, Clone)]
pub(crate) struct Unheard<T = Claim> {
    pub text: String,
    pub(in crate::rules::extract) fact: T,
    /// The predicates that none of its words rule out.
    pub(in crate::rules::extract) possible: Vec<Predicate>,
    pub(in crate::rules::extract) has_grievance: bool,
}

pub(crate) fn unheard(scene: &Scene, sentence: &Sentence, mentions: &[Mention]) -> Option<Unheard<Reading>> {
    let (tokens, all) = (&sentence.tokens, sentence.all());
    if scene.voice.side == SpeakerSide::Ours {
        return None;
    }
    let last = all.end - 1..all.end;
    let heard = customer::of(scene, sentence, &last).filter(|heard| heard.hearing == Hearing::Sure && !heard.waits)?;
    let has = |list: &str| scene.vocabulary.words(list).is_some_and(|words| words.is_in(tokens));
    // A cue that gave no fact was denied or taken back.
    let has_cue = mentions.iter().any(|mention| mention.kind == CueKind::Cue && mention.entry.about == About::Customer);
    if has_cue
        || !WORDS.contains(&tokens.iter().filter(|token| token.kind == Kind::Word).count())
        || sentence.is_question() && !REQUEST.is_in(tokens)
        || sentence.word(0) == "if" && is_supposed(sentence, &(1..2)) && !has("against")
        || has("contentment")
        || RESOLVED.is_in(tokens)
    {
        return None;
    }
    let is_possible =
        |entry: &&Entry| !entry.examples().is_empty() && entry.hints_unless.find(tokens, all.clone()).is_none();
    let possible = Vec::from_iter(scene.vocabulary.entries().iter().filter(is_possible).map(|it| it.predicate.clone()));
    let value = Value::text(gist(sentence, &(all.start..all.start + 1)));
    let mut fact = scene.reading(heard.customer, possible.first()?, value, sentence.bytes(all.clone()));
    (fact.confidence, fact.waits_for) = (CONFIDENCE, None);
    if fact.subject.kind == SubjectType::Company {
        fact.account = Some(fact.subject.name.clone());
    }
    Some(Unheard { text: sentence.text(all), fact, possible, has_grievance: has("grievance") })
}

impl Unheard {
    /// Its remark, if it makes one. `likeness` is its similarity to each of [`Vocabulary::examples`].
    pub(crate) fn judged(self, likeness: &[f32], vocabulary: &Vocabulary) -> Option<Claim> {
        let nearness = |predicate: Option<&Predicate>| {
            let own = vocabulary.examples().zip(likeness).filter(|((of, _), _)| *of == predicate);
            let mut nearest = Vec::from_iter(own.map(|(_, likeness)| *likeness));
            nearest.sort_by(|left, right| right.total_cmp(left));
            nearest.truncate(NEAREST);
            nearest.iter().sum::<f32>() / nearest.len().max(1) as f32
        };
        let scored = self.possible.iter().map(|predicate| (nearness(Some(predicate)), predicate));
        let (best, predicate) = scored.max_by(|left, right| left.0.total_cmp(&right.0))?;
        let margin = if self.has_grievance { MARGIN_WITH_GRIEVANCE } else { MARGIN };
        (best >= LEAST_LIKENESS && best - nearness(None) > margin)
            .then(|| Claim { predicate: predicate.clone(), ..self.fact })
    }
}
