//! The ranking itself: BM25, its fusion with similarity of meaning, context from neighbours, and the relevance floor.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Add;

use super::Hit;
use super::catalog::Catalog;
use super::entry::{Entry, Term, hash};
use super::words::{Kind, for_each_word};

/// BM25's k1: how soon repeating a word stops helping.
const SATURATION: f32 = 1.2;
/// BM25's b: how much a long document is marked down.
const LENGTH_WEIGHT: f32 = 0.6;
/// The part of the score that meaning has, among documents that stand alone and among fragments of a conversation. A
/// fragment's vector lacks what came before it, so there its words are the better guide.
const MEANING_WEIGHT: [f32; 2] = [0.7, 0.45];
/// The share of its best neighbour's score that a fragment of a conversation is lent.
const LENT_SHARE: f32 = 0.55;
/// How many documents on each side are neighbours.
const NEIGHBOURHOOD: usize = 2;
/// The mean affinity of a collection that is taken to be a conversation.
const FULL_AFFINITY: f32 = 50.0;
/// Less similar than this, a document that shares no word with the query has nothing to do with it.
const SIMILARITY_FLOOR: f32 = 0.19;

/// A word of a query.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sought {
    pub(super) term: Term,
    /// A compound adds to the score, but its parts say how much of the query is covered.
    is_compound: bool,
}

/// Sums over the documents of a collection.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub(super) places: usize,
    pub(super) documents: usize,
    words: u64,
    in_sequences: usize,
    affinity: i64,
}

/// How each document, by its place, matches the words of a query.
pub(super) struct Matches {
    scores: Vec<f32>,
    coverages: Vec<f32>,
    totals: Totals,
    word_count: usize,
}

/// The documents worth returning, in no order. `similarities` has one for each place: about 0 for unrelated text, 1
/// for the same meaning, and NaN for a document that has no vector yet.
pub(super) fn rank(catalog: &Catalog, matches: &Matches, similarities: Option<&[f32]>, is_lenient: bool) -> Vec<Hit> {
    if !is_lenient && !is_related(matches, similarities) {
        return Vec::new();
    }
    let cohesion = matches.totals.cohesion();
    let mut scores = matches.scores.clone();
    scale_to_best(&mut scores);
    if let Some(similarities) = similarities {
        fuse(&mut scores, similarities, MEANING_WEIGHT[0] + cohesion * (MEANING_WEIGHT[1] - MEANING_WEIGHT[0]));
    }
    if cohesion > 0.0 {
        let sequences: Vec<u32> = catalog.entries().map(|entry| entry.sequence).collect();
        scores = with_context(&scores, &sequences, cohesion * LENT_SHARE);
    }
    scale_to_best(&mut scores);
    hits(catalog, &scores, &matches.coverages)
}

impl Sought {
    /// The words of a query. Stop words count only if it has no others.
    pub(super) fn all_in(text: &str) -> Vec<Self> {
        distinct_words(text).into_iter().map(|(sought, _)| sought).collect()
    }

    /// A few of the words of `text`: the longest, which tend to be the rarest.
    pub(super) fn sample_of(text: &str) -> Vec<Self> {
        let mut words = distinct_words(text);
        words.sort_by_key(|&(sought, length)| (sought.is_compound, Reverse(length)));
        words.into_iter().take(8).map(|(sought, _)| sought).collect()
    }
}

impl Totals {
    pub(super) fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let of_one = |entry: &Entry| Self {
            places: 1,
            documents: entry.is_live().into(),
            words: entry.length.into(),
            in_sequences: (entry.sequence != 0).into(),
            affinity: entry.affinity.into(),
        };
        entries.map(of_one).fold(Self::default(), Add::add)
    }

    /// From 0, where order means nothing, to 1, where documents carry on from one another as in a conversation.
    fn cohesion(self) -> f32 {
        // One document's affinity is mostly noise, of about twice the full mean. What noise could explain is left out.
        let count = self.in_sequences.max(1) as f32;
        (self.affinity as f32 / count / FULL_AFFINITY - 2.0 / count.sqrt()).clamp(0.0, 1.0)
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            places: self.places + other.places,
            documents: self.documents + other.documents,
            words: self.words + other.words,
            in_sequences: self.in_sequences + other.in_sequences,
            affinity: self.affinity + other.affinity,
        }
    }
}

impl Matches {
    /// BM25. `postings` gives the place, the count and the length of each document that has a term.
    pub(super) fn of(totals: Totals, sought: &[Sought], postings: impl Fn(Term, &mut Vec<(u32, u8, u16)>)) -> Self {
        let (mut scores, mut coverages) = (vec![0.0; totals.places], vec![0.0; totals.places]);
        let documents = totals.documents as f32;
        let per_word = SATURATION * LENGTH_WEIGHT * documents / totals.words.max(1) as f32;
        let (mut found, mut whole_query) = (Vec::new(), f32::MIN_POSITIVE);
        for word in sought {
            postings(word.term, &mut found);
            let rarity = ((documents + 1.0) / (found.len() as f32 + 0.5)).ln();
            let covered = if word.is_compound { 0.0 } else { rarity };
            whole_query += covered;
            for (place, count, length) in found.drain(..) {
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT) + per_word * f32::from(length);
                scores[place as usize] += rarity * f32::from(count) / (f32::from(count) + damping);
                coverages[place as usize] += covered;
            }
        }
        coverages.iter_mut().for_each(|coverage| *coverage /= whole_query);
        Self { scores, coverages, totals, word_count: sought.iter().filter(|word| !word.is_compound).count() }
    }

    /// Each document that has any of the words, with its BM25 score.
    pub(super) fn hits(&self, catalog: &Catalog) -> Vec<Hit> {
        hits(catalog, &self.scores, &self.coverages)
    }
}

fn distinct_words(text: &str) -> Vec<(Sought, usize)> {
    let mut words = BTreeMap::new();
    for_each_word(text, |word, kind| {
        let (best_kind, _) = words.entry(hash(word.as_bytes())).or_insert((kind, word.len()));
        *best_kind = kind.min(*best_kind);
    });
    if words.values().any(|(kind, _)| *kind == Kind::Plain) {
        words.retain(|_, (kind, _)| *kind != Kind::Stop);
    }
    words
        .into_iter()
        .map(|(term, (kind, length))| (Sought { term, is_compound: kind == Kind::Compound }, length))
        .collect()
}

/// Whether the best document matches better than one would by chance. Chance does better in a larger collection.
fn is_related(matches: &Matches, similarities: Option<&[f32]>) -> bool {
    // No document has much of a long query, however apt it is.
    let for_length = (6.0 / matches.word_count.max(6) as f32).sqrt();
    let enough_words = (0.065 * (matches.totals.words as f32 / 400.0).ln()).clamp(0.1, 0.4) * for_length;
    let Some(similarities) = similarities else { return best(&matches.coverages) >= enough_words };
    let by_chance = 0.1 + 0.05 * (2.0 * (matches.totals.documents.max(1) as f32).ln()).sqrt();
    let enough_meaning = by_chance.max(SIMILARITY_FLOOR);
    // Where the model sees no likeness, a word or two in common is a coincidence.
    similarities.iter().zip(&matches.coverages).any(|(&similarity, &coverage)| {
        similarity >= enough_meaning || coverage >= if similarity.is_nan() { enough_words } else { 0.5 * for_length }
    })
}

/// Mixes similarity into keyword scores that run from 0 to 1. A document without a vector keeps its keyword score.
fn fuse(scores: &mut [f32], similarities: &[f32], weight: f32) {
    let known = similarities.iter().filter(|similarity| !similarity.is_nan());
    // A few unrelated documents are counted in, so that the mean of a tiny collection is not its best.
    let (sum, count) = known.fold((0.0, 4.0), |(sum, count), similarity| (sum + similarity, count + 1.0));
    let (mean, best) = (sum / count, best(similarities).max(SIMILARITY_FLOOR));
    let floor = SIMILARITY_FLOOR.max(best / 2.0);
    for (score, &similarity) in scores.iter_mut().zip(similarities) {
        if similarity >= floor || *score > 0.0 && !similarity.is_nan() {
            *score = (1.0 - weight) * *score + weight * ((similarity - mean) / (best - mean)).max(1e-6);
        }
    }
}

/// Lends each matching document a share of its best neighbour's score: an answer seldom repeats the question's words.
fn with_context(scores: &[f32], sequences: &[u32], share: f32) -> Vec<f32> {
    let lent_to = |place: usize| {
        let around = place.saturating_sub(NEIGHBOURHOOD)..scores.len().min(place + NEIGHBOURHOOD + 1);
        let neighbours = around.filter(|&other| other != place && sequences[other] == sequences[place]);
        share * neighbours.map(|other| scores[other]).fold(0.0, f32::max)
    };
    let placed = scores.iter().zip(sequences).enumerate();
    placed
        .map(|(place, (&score, &sequence))| if score > 0.0 && sequence != 0 { score + lent_to(place) } else { score })
        .collect()
}

fn hits(catalog: &Catalog, scores: &[f32], coverages: &[f32]) -> Vec<Hit> {
    let mut hits = Vec::new();
    catalog.entries().enumerate().filter(|&(place, _)| scores[place] > 0.0).for_each(|(place, entry)| {
        hits.push(Hit { id: entry.id, score: scores[place], coverage: coverages[place] });
    });
    hits
}

fn scale_to_best(scores: &mut [f32]) {
    let best = best(scores).max(f32::MIN_POSITIVE);
    scores.iter_mut().for_each(|score| *score /= best);
}

fn best(values: &[f32]) -> f32 {
    values.iter().copied().fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::Document;
    use crate::search::entry::Analysed;

    fn ranked(texts: &[impl AsRef<str>], query: &str, similarities: Option<&[f32]>) -> Vec<i64> {
        let documents =
            (0..).zip(texts).map(|(id, text)| Analysed::of(&Document::new(id, text.as_ref()).in_sequence(1)));
        let (catalog, matches) = Catalog::in_memory(documents.collect(), &Sought::all_in(query));
        let mut hits = rank(&catalog, &matches, similarities, false);
        hits.sort_by(|left, right| right.score.total_cmp(&left.score));
        hits.iter().map(|hit| hit.id).collect()
    }

    #[test]
    fn rare_words_short_texts_and_more_of_the_query_rank_higher() {
        let texts = ["cache miss", "cache hit with many other long words around", "redis cache", "redis", "unrelated"];
        assert_eq!(ranked(&texts, "redis cache", None), [2, 3, 0, 1]);
    }

    #[test]
    fn stop_words_count_only_on_their_own() {
        let texts = ["what's this AND that", "the port"];
        assert_eq!(ranked(&texts, "what's the port", None), [1]);
        assert_eq!(ranked(&texts, "what's", None), [0]);
        assert_eq!(ranked(&texts, "AND", None), [0]);
    }

    #[test]
    fn meaning_finds_what_words_cannot_but_not_the_least_bad() {
        let texts = ["new tyres", "green tea", "time zones"];
        let check = |query, similarities: [f32; 3], expected: &[i64]| {
            assert_eq!(ranked(&texts, query, Some(&similarities)), expected, "{query} {similarities:?}");
        };
        check("car repair", [0.5, 0.1, 0.0], &[0]);
        check("medieval poetry", [0.1, 0.12, 0.0], &[]);
        check("best time for planting tomatoes", [0.0, 0.1, 0.1], &[]);
        check("zones", [0.0, 0.1, 0.0], &[2]);
        check("tea for the team meeting", [0.0, f32::NAN, 0.0], &[1]);
    }

    #[test]
    fn one_stray_word_is_enough_in_a_small_collection_but_not_in_a_large_one() {
        let text = |number: usize| format!("word{number} {}", "filler ".repeat(200));
        let texts: Vec<_> = (0..200).map(text).collect();
        assert_eq!(ranked(&texts[..3], "word1 of some medieval french poetry", None), [1]);
        assert_eq!(ranked(&texts, "word1 of some medieval french poetry", None), [0; 0]);
        assert_eq!(ranked(&texts, "word1 poetry", None), [1]);
    }

    #[test]
    fn neighbours_lend_score_only_where_order_means_something() {
        let text = |number: usize, topic: usize| format!("ana topic{topic} detail{number}");
        let conversation: Vec<_> = (0..60).map(|number| text(number, number / 5)).collect();
        let mut found = ranked(&conversation, "ana detail32", None);
        found[1..5].sort_unstable();
        assert_eq!(found[..5], [32, 30, 31, 33, 34]);

        let unordered: Vec<_> = (0..60).map(|number| text(number, number)).collect();
        assert_eq!(ranked(&unordered, "ana detail32", None)[..3], [32, 0, 1]);
    }
}
