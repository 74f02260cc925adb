//! How well each document has the words of a query: BM25, in which a fragment of a conversation also gets part of the
//! credit for words that were said around it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{
    catalog::{Catalog, IndexPages},
    entry::{Term, Totals, hash},
    words::{WordKind, for_each_word},
};

/// BM25's k1: how soon repeating a word stops helping.
const SATURATION: f32 = 1.2;
/// BM25's b: how much a long document is marked down, among documents that stand alone and in a conversation, where
/// the short turns are mostly small talk.
const LENGTH_WEIGHT: [f32; 2] = [0.75, 0.3];
/// The share of a word's credit that reaches the documents one to four places later. An answer follows its question,
/// so less reaches back.
const CARRIED_FORWARD: [f32; 4] = [0.7, 0.55, 0.45, 0.35];
const CARRIED_BACK: [f32; 4] = [0.5, 0.4, 0.3, 0.25];
/// How many words of a text are enough to find those that resemble it.
const SAMPLE_WORDS: usize = 6;

/// A word of a query.
#[derive(Clone, Copy, Debug)]
pub(in crate::search) struct QueryTerm {
    pub(in crate::search) term: Term,
    /// A compound adds to the score, but its parts say how much of the query is covered.
    is_compound: bool,
}

/// How each document, by its place, matches the words of a query.
pub(in crate::search) struct Matches {
    /// Above 0 also for a document that has none of the words, if those around it have.
    pub(in crate::search) scores: Vec<f32>,
    /// The share of the query that the document itself has, with rare words counting for more.
    pub(in crate::search) coverages: Vec<f32>,
    pub(in crate::search) totals: Totals,
    /// See [`Totals::cohesion`]; 0 if context is left out.
    pub(in crate::search) cohesion: f32,
    /// The sequence of each document; empty if there is no cohesion.
    pub(in crate::search) sequences: Vec<u32>,
    pub(in crate::search) word_count: usize,
}

impl QueryTerm {
    /// The words of a query. Stop words count only if it has no others.
    pub(in crate::search) fn all_in(text: &str) -> Vec<Self> {
        distinct_words(text).into_iter().map(|(sought, _)| sought).collect()
    }

    /// A few of the words of `text`: the longest, which tend to be the rarest.
    pub(in crate::search) fn sample_of(text: &str) -> Vec<Self> {
        let mut words = distinct_words(text);
        words.sort_by_key(|&(sought, length)| (sought.is_compound, Reverse(length)));
        words.into_iter().take(SAMPLE_WORDS).map(|(sought, _)| sought).collect()
    }
}

impl Matches {
    pub(in crate::search) fn in_context(catalog: &Catalog, pages: &IndexPages, sought: &[QueryTerm]) -> Self {
        Self::of(catalog, pages, sought, catalog.totals().cohesion())
    }

    /// Plain BM25.
    pub(in crate::search) fn alone(catalog: &Catalog, pages: &IndexPages, sought: &[QueryTerm]) -> Self {
        Self::of(catalog, pages, sought, 0.0)
    }

    fn of(catalog: &Catalog, pages: &IndexPages, sought: &[QueryTerm], cohesion: f32) -> Self {
        let totals = catalog.totals();
        let sequences =
            if cohesion > 0.0 { catalog.entries().map(|entry| entry.sequence).collect() } else { Vec::new() };
        let (mut scores, mut coverages) = (vec![0.0; totals.places], vec![0.0; totals.places]);
        let (documents, length_weight) = (totals.documents as f32, by_cohesion(LENGTH_WEIGHT, cohesion));
        let per_word = SATURATION * length_weight * documents / totals.words.max(1) as f32;
        let (mut found, mut credited, mut whole_query) = (Vec::new(), vec![0.0; sequences.len()], f32::MIN_POSITIVE);
        for word in sought {
            found.clear();
            catalog.postings(word.term, pages, |place, entry, count| {
                let damping = SATURATION * (1.0 - length_weight) + per_word * f32::from(entry.length);
                found.push((place, f32::from(count) / (f32::from(count) + damping)));
            });
            let rarity = ((documents + 1.0) / (found.len() as f32 + 0.5)).ln();
            // A compound counts just enough to put a document that has it whole above one that has its parts.
            let covered = if word.is_compound { 1e-3 * rarity } else { rarity };
            whole_query += covered;
            found.iter().for_each(|&(place, _)| coverages[place] += covered);
            if cohesion > 0.0 {
                found = carried(&found, &sequences, cohesion, &mut credited);
            }
            found.iter().for_each(|&(place, credit)| scores[place] += rarity * credit);
        }
        coverages.iter_mut().for_each(|coverage| *coverage /= whole_query);
        let word_count = sought.iter().filter(|word| !word.is_compound).count();
        Self { scores, coverages, totals, cohesion, sequences, word_count }
    }
}

/// A value between the one for documents that stand alone and the one for a conversation.
pub(in crate::search) fn by_cohesion([alone, in_conversation]: [f32; 2], cohesion: f32) -> f32 {
    alone + cohesion * (in_conversation - alone)
}

/// Each document's credit for a word: its own or the most that reaches it, whichever is more. `credited` is room to
/// work in, all 0 before and after.
fn carried(found: &[(usize, f32)], sequences: &[u32], cohesion: f32, credited: &mut [f32]) -> Vec<(usize, f32)> {
    let mut reached = Vec::new();
    let mut give = |place: usize, credit: f32| {
        if credited[place] == 0.0 {
            reached.push(place);
        }
        credited[place] = credited[place].max(credit);
    };
    for &(place, credit) in found {
        give(place, credit);
        let around = (place + 1..sequences.len()).zip(CARRIED_FORWARD).chain((0..place).rev().zip(CARRIED_BACK));
        let around = around.filter(|&(other, _)| sequences[place] != 0 && sequences[other] == sequences[place]);
        around.for_each(|(other, share)| give(other, cohesion * share * credit));
    }
    reached.into_iter().map(|place| (place, std::mem::take(&mut credited[place]))).collect()
}

fn distinct_words(text: &str) -> Vec<(QueryTerm, usize)> {
    let mut words = BTreeMap::new();
    for_each_word(text, |word, kind| {
        let (best_kind, _) = words.entry(hash(word.as_bytes())).or_insert((kind, word.len()));
        *best_kind = kind.min(*best_kind);
    });
    if words.values().any(|(kind, _)| *kind == WordKind::Plain) {
        words.retain(|_, (kind, _)| *kind != WordKind::Stop);
    }
    words
        .into_iter()
        .map(|(term, (kind, length))| (QueryTerm { term, is_compound: kind == WordKind::Compound }, length))
        .collect()
}
