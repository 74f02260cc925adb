//! Finds the predicates and the categories that a question is about.

use std::cmp::Reverse;
use std::ops::Range;

use super::{CueKind, Entry, Vocabulary};
use crate::domain::fact::Predicate;
use crate::text::language::Sentence;

impl Vocabulary {
    /// What the question asks about, best first: predicates such as `metric:revenue`, or families such as `objection:`.
    pub(crate) fn asked_about(&self, question: &str) -> Vec<String> {
        let sentence = Sentence::of(question);
        let mentions = self.mentions(&sentence);
        let mut found: Vec<(Range<usize>, String)> = Vec::new();
        for (name, family) in &self.0.declarations.families {
            let Some(place) = family.asked_by.find(&sentence.tokens, sentence.all()) else { continue };
            let topics = mentions.iter().filter(|mention| {
                mention.entry.predicate.family() == name
                    && mention.kind == CueKind::Topic
                    && (mention.range.end <= place.start || place.end <= mention.range.start)
            });
            // "Who objected to the price?" is about one topic first.
            found.extend(topics.map(|topic| (place.clone(), topic.entry.predicate.to_string())));
            found.push((place, format!("{name}:")));
        }
        for entry in &self.0.entries {
            let places = entry.declared.asked_by.find_all(&sentence.tokens, sentence.all());
            found.extend(places.map(|place| (place, entry.predicate.to_string())));
        }
        let figures = mentions
            .iter()
            .filter(|mention| mention.names_figure() && is_asked_for(&sentence, mention.entry, &mention.range));
        found.extend(figures.map(|mention| (mention.range.clone(), mention.entry.predicate.to_string())));
        found.sort_by_key(|(place, _)| (place.start, Reverse(place.end)));

        let mut asked: Vec<String> = Vec::new();
        for (place, name) in &found {
            let is_inside = |(other, _): &(Range<usize>, String)| {
                other != place && other.start <= place.start && place.end <= other.end
            };
            if !found.iter().any(is_inside) && !asked.contains(name) {
                asked.push(name.clone());
            }
        }
        asked
    }

    /// Whether the phrase, with every word of it, is a figure's name: "net profit".
    pub(crate) fn names_a_figure(&self, phrase: &str) -> bool {
        let sentence = Sentence::of(phrase);
        self.mentions(&sentence).iter().any(|mention| mention.names_figure() && mention.range == sentence.all())
    }

    /// The predicate's categories that the text names, in order.
    pub(crate) fn categories_in(&self, predicate: &Predicate, text: &str) -> Vec<String> {
        let sentence = Sentence::of(text);
        let found = self.entry(predicate).map(|entry| entry.categories_within(&sentence.tokens, sentence.all()));
        let mut names: Vec<String> = Vec::new();
        for (name, _) in found.unwrap_or_default() {
            if !names.iter().any(|known| known == name) {
                names.push(name.into());
            }
        }
        names
    }
}

/// "What do customers want?" does not ask for the number of customers.
fn is_asked_for(question: &Sentence, entry: &Entry, place: &Range<usize>) -> bool {
    let counts =
        question.tokens.iter().any(|token| matches!(&*token.word, "many" | "number" | "count" | "total" | "growth"));
    let is_plural = question.word(place.end - 1).ends_with('s') || question.word(place.end - 1) == "people";
    entry.definition.value_type != super::ValueType::Count
        || !is_plural
        || counts
        || !question.times.is_empty() && question.word(1) == "was"
}
