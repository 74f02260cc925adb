//! Matches a question's words with what is stored: the names of entities, and the labels of figures.
//!
//! Each match takes two steps: one says what to ask the store for, and the other judges what the store gave.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mcp_core::search::words;

use super::question::{Named, Question, WordRole, is_framing};
use crate::domain::fact::Predicate;
use crate::domain::name::{AliasMatch, VENTURE, name_key};
use crate::text::language::is_common_word;
use crate::vocabulary::Vocabulary;

const MAX_NAME_WORDS: usize = 8;
const MAX_LABELS: usize = 3;
const MAX_STEMS: usize = 60;

/// The phrases of a question that could be names.
pub(crate) struct PossibleNames {
    /// Each one's first word and its number of words, the longest first.
    phrases: Vec<(usize, usize)>,
    /// The name key of each.
    pub keys: Vec<i64>,
    /// The keys of the single words that could be short for a name, as "Brightwater" is for "Brightwater Foods".
    pub first_words: Vec<i64>,
}

impl PossibleNames {
    pub(crate) fn in_question(question: &Question) -> Self {
        let mut phrases = question.phrases(MAX_NAME_WORDS);
        phrases.retain(|&(start, length)| {
            let tokens = &question.tokens[start..start + length];
            let has_clean_ends =
                [&tokens[0], &tokens[length - 1]].iter().all(|end| !end.stems.is_empty() || end.is_capitalised());
            has_clean_ends && tokens.iter().any(|token| token.role == WordRole::Open)
        });
        let keys: Vec<_> = phrases.iter().map(|phrase| name_key(&question.phrase(*phrase))).collect();
        let may_be_short_name = |&(start, length): &(usize, usize)| {
            let token = &question.tokens[start];
            length == 1 && (token.is_possessive || !is_common_word(&token.written.to_lowercase()))
        };
        let short = phrases.iter().zip(&keys).filter(|(phrase, _)| may_be_short_name(phrase));
        let first_words = short.map(|(_, key)| *key).collect();
        Self { phrases, keys, first_words }
    }

    /// Marks the phrases that name the company, or an entity with one of these stored `aliases`. The longest name wins.
    pub(crate) fn mark(self, question: &mut Question, aliases: &[AliasMatch], venture: Option<&str>) {
        let venture = venture.map(name_key);
        for ((start, length), key) in self.phrases.into_iter().zip(self.keys) {
            let tokens = &mut question.tokens[start..start + length];
            if tokens.iter().any(|token| matches!(token.role, WordRole::Name | WordRole::Venture)) {
                continue;
            }
            let entities = match venture == Some(key) {
                true => vec![VENTURE],
                false => entities_under(aliases, key, self.first_words.contains(&key)),
            };
            let role = match entities[..] {
                [] => continue,
                [VENTURE, ..] => WordRole::Venture,
                _ => WordRole::Name,
            };
            tokens.iter_mut().for_each(|token| token.role = role);
            if role == WordRole::Name {
                let (written, is_owner) = (question.phrase((start, length)), question.owns_figure(start, length));
                let named = |entity| Named { entity, written: written.clone(), is_owner };
                question.names.extend(entities.into_iter().map(named));
            }
        }
    }
}

/// The stems by which to look for stored labels, such as a table's row "Unique visitors".
pub(crate) fn label_stems(question: &Question) -> Vec<String> {
    let mut stems = question.stems_of(&[WordRole::Open, WordRole::Cue]);
    stems.truncate(MAX_STEMS);
    stems
}

/// Of the `stored` predicates that share a stem with the question, the figures that it may ask for, the closest first.
pub(crate) fn matching_labels(question: &Question, stored: Vec<Predicate>, vocabulary: &Vocabulary) -> Vec<Predicate> {
    let keywords = label_stems(question);
    let (open, framing) =
        (question.stems_of(&[WordRole::Open]), question.stems_of(&[WordRole::Framing, WordRole::Time]));
    let mut scored = Vec::new();
    for predicate in stored {
        let stems = predicate.topic_stems();
        let count = |among: &[String]| stems.iter().filter(|stem| among.contains(stem)).count();
        let (matched, framed) = (count(&keywords), count(&framing));
        let is_whole = stems.iter().all(|stem| keywords.contains(stem) || framing.contains(stem) || is_framing(stem));
        let fits = match is_whole {
            // It must add to what the vocabulary found, as "hardware revenue" adds to "revenue".
            true => question.targets.is_empty() || count(&open) > 0 || matched + framed > 1,
            // "Visitors" may stand for "unique visitors", if the question asks for nothing else.
            false => question.targets.is_empty() && matched == keywords.len(),
        };
        // One declared word is left to the vocabulary, which knows that "What do customers want?" asks for no count.
        let is_declared_word = stems.len() == 1 && vocabulary.entry(&predicate).is_some();
        if fits && !is_declared_word && vocabulary.definition_or_text(&predicate).value_type.is_quantity() {
            scored.push((Reverse((is_whole, matched, framed)), stems.len(), predicate));
        }
    }
    scored.sort();
    scored.into_iter().map(|(.., predicate)| predicate).take(MAX_LABELS).collect()
}

/// Whether the question has words that neither the vocabulary nor one of these stored `labels` accounts for.
pub(crate) fn may_name_segment(question: &Question, labels: &[Predicate]) -> bool {
    let open = question.stems_of(&[WordRole::Open, WordRole::Name]);
    !open.is_empty() && !labels.iter().flat_map(Predicate::topic_stems).any(|stem| open.contains(&stem))
}

/// Notes which of a figure's `stored` segments the question names. Of two that overlap, the longer name wins.
pub(crate) fn mark_segments(question: &mut Question, predicate: &Predicate, mut stored: Vec<String>) {
    stored.sort_by_cached_key(|name| Reverse(words(name).len()));
    for name in stored {
        let (stems, open) = (words(&name), question.stems_of(&[WordRole::Open, WordRole::Name]));
        let others = question.stems_of(&[WordRole::Cue, WordRole::Framing]);
        let is_named = stems.iter().all(|stem| open.contains(stem) || others.contains(stem));
        if is_named && stems.iter().any(|stem| open.contains(stem)) {
            question.explain(&stems, WordRole::Cue);
            question.names.retain(|named| words(&named.written) != stems);
            question.segments.push((predicate.clone(), name));
        }
    }
}

/// The segments of a figure that are asked for, or None alone for the whole.
pub(crate) fn segments_asked<'a>(question: &'a Question, predicate: &Predicate) -> Vec<Option<&'a str>> {
    let own = question.segments.iter().filter(|(whole, _)| whole == predicate).map(|(_, name)| Some(name.as_str()));
    let own: Vec<_> = own.take(MAX_LABELS).collect();
    if own.is_empty() { vec![None] } else { own }
}

/// The entities with this name or, failing that, up to three whose names start with this word.
fn entities_under(aliases: &[AliasMatch], key: i64, may_be_short: bool) -> Vec<i64> {
    let those = |keep: &dyn Fn(&AliasMatch) -> bool| {
        Vec::from_iter(aliases.iter().filter(|alias| keep(alias)).map(|alias| alias.entity).collect::<BTreeSet<_>>())
    };
    match (those(&|alias| alias.name_key == key), those(&|alias| may_be_short && alias.first_word_key == key)) {
        (exact, short) if exact.is_empty() && short.len() <= 3 => short,
        (exact, _) => exact,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::name::first_word_key;
    use crate::rules::answer::question::question;

    #[test]
    fn a_question_names_the_entity_with_its_longest_phrase() {
        let stored = [(1, "Brightwater Foods"), (2, "Acme"), (3, "Acme Freight")];
        let aliases = stored.map(|(entity, name)| AliasMatch {
            entity,
            name_key: name_key(name),
            first_word_key: first_word_key(name),
        });
        for (text, expected) in [
            ("What is Brightwater's runway?", vec![(1, true)]),
            ("What did we promise Acme Freight?", vec![(3, false)]),
            ("What did we promise Acme?", vec![(2, false)]),
            ("What is Loom's runway?", vec![]),
            ("What did we promise Globex?", vec![]),
        ] {
            let mut question = question(text);
            PossibleNames::in_question(&question).mark(&mut question, &aliases, Some("Loom"));
            let found: Vec<_> = question.names.iter().map(|named| (named.entity, named.is_owner)).collect();
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn a_stored_label_matches_only_where_it_says_more_than_the_vocabulary() {
        for (text, stored, expected) in [
            ("What was hardware revenue?", ["revenue", "hardware_revenue"], vec!["hardware_revenue"]),
            ("What was revenue?", ["revenue", "hardware_revenue"], vec![]),
            ("How many visitors?", ["unique_visitors", "visitors"], vec!["visitors", "unique_visitors"]),
        ] {
            let stored = stored.map(|topic| Predicate::new("metric", topic).unwrap()).to_vec();
            let found = matching_labels(&question(text), stored, &Vocabulary::built_in());
            assert_eq!(Vec::from_iter(found.iter().map(Predicate::topic)), expected, "{text}");
        }
    }
}
