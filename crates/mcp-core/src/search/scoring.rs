//! The ranking itself: the fusion of words with meaning, context from neighbours, and the relevance floor.

use super::{
    Hit,
    keyword::{
        bm25::{Matches, by_cohesion},
        catalog::Catalog,
    },
};

/// The part of the score that meaning has, among documents that stand alone and among fragments of a conversation. A
/// fragment's vector lacks what came before it, so there its words are the better guide.
const MEANING_WEIGHT: [f32; 2] = [0.75, 0.35];
/// The share of its best neighbour's fused score that a fragment of a conversation is lent.
const LENT_SHARE: f32 = 0.3;
/// How many documents on each side are neighbours.
const NEIGHBOURHOOD: usize = 2;
/// A bonus that is divided among the documents that have every word of the query. The fused score is at most 1.
const WHOLE_MATCH_BONUS: f32 = 0.6;
/// Less similar than this, a document that shares no word with the query has nothing to do with it.
const SIMILARITY_FLOOR: f32 = 0.19;

/// The documents worth returning, in no order. `similarities` has one for each place: about 0 for unrelated text, 1
/// for the same meaning, and NaN for a document that has no vector yet.
pub(super) fn rank(catalog: &Catalog, matches: Matches, similarities: Option<&[f32]>, is_lenient: bool) -> Vec<Hit> {
    if !is_lenient && !is_related(&matches, similarities) {
        return Vec::new();
    }
    let Matches { mut scores, coverages, cohesion, sequences, .. } = matches;
    // Context orders the documents that match, but brings in no others.
    let mut floor = f32::INFINITY;
    if let Some(similarities) = similarities {
        floor = fuse(&mut scores, similarities, by_cohesion(MEANING_WEIGHT, cohesion));
        favour_whole_matches(&mut scores, &coverages);
        if cohesion > 0.0 {
            scores = with_context(&scores, &sequences, cohesion * LENT_SHARE);
        }
    }
    let mut hits = Vec::new();
    catalog.entries().enumerate().for_each(|(place, entry)| {
        let similarity = similarities.map_or(f32::NAN, |similarities| similarities[place]);
        if coverages[place] > 0.0 || similarity >= floor {
            let similarity = Some(similarity.clamp(0.0, 1.0)).filter(|similarity| !similarity.is_nan());
            hits.push(Hit { id: entry.id, score: scores[place], coverage: coverages[place], similarity });
        }
    });
    let best = hits.iter().map(|hit| hit.score).fold(f32::MIN_POSITIVE, f32::max);
    hits.iter_mut().for_each(|hit| hit.score /= best);
    hits
}

/// The documents that match at least half as well as the best, in no order.
pub(super) fn near_best(catalog: &Catalog, Matches { scores, coverages, .. }: Matches) -> Vec<Hit> {
    let (floor, mut hits) = (best(&scores) / 2.0, Vec::new());
    catalog.entries().enumerate().filter(|&(place, _)| scores[place] > floor).for_each(|(place, entry)| {
        hits.push(Hit { id: entry.id, score: scores[place], coverage: coverages[place], similarity: None });
    });
    hits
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

/// Mixes similarity into the keyword scores, each scaled to its best. A document without a vector keeps its keyword
/// score. Gives the similarity that makes a document a match on its own.
fn fuse(scores: &mut [f32], similarities: &[f32], weight: f32) -> f32 {
    let known = similarities.iter().filter(|similarity| !similarity.is_nan());
    // Four imaginary documents of similarity 0 are counted in, so that with only one real document the mean is still
    // below the best.
    let (sum, count) = known.fold((0.0, 4.0), |(sum, count), similarity| (sum + similarity, count + 1.0));
    let (mean, most_similar) = (sum / count, best(similarities).max(SIMILARITY_FLOOR));
    let (per_keyword, per_similarity) = (best(scores).max(1e-9).recip(), (most_similar - mean).recip());
    for (score, &similarity) in scores.iter_mut().zip(similarities) {
        let (words, meaning) = (*score * per_keyword, ((similarity - mean) * per_similarity).max(1e-6));
        *score = if similarity.is_nan() { words } else { (1.0 - weight) * words + weight * meaning };
    }
    SIMILARITY_FLOOR.max(most_similar / 2.0)
}

/// Embeddings barely register an error code, a hash or a rare name, and would rank the one document that has it low.
fn favour_whole_matches(scores: &mut [f32], coverages: &[f32]) {
    let whole = best(coverages).max(0.99);
    if let count @ 1.. = coverages.iter().filter(|&&coverage| coverage >= whole).count() {
        let matching = scores.iter_mut().zip(coverages).filter(|(_, coverage)| **coverage >= whole);
        matching.for_each(|(score, _)| *score += WHOLE_MATCH_BONUS / count as f32);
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

/// The largest value, or 0. Eight at a time, which compiles to vector instructions.
fn best(values: &[f32]) -> f32 {
    let larger = |known: f32, value: f32| if value > known { value } else { known };
    let (eights, rest) = values.as_chunks::<8>();
    let lanes = eights.iter().fold([0.0; 8], |known, eight| std::array::from_fn(|at| larger(known[at], eight[at])));
    lanes.iter().chain(rest).copied().fold(0.0, larger)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::Document;
    use crate::search::keyword::bm25::QueryTerm;
    use crate::search::keyword::entry::Analysed;

    fn ranked(texts: &[impl AsRef<str>], query: &str, similarities: Option<&[f32]>) -> Vec<i64> {
        let documents =
            (0..).zip(texts).map(|(id, text)| Analysed::of(&Document::new(id, text.as_ref()).in_sequence(1)));
        let catalog = Catalog::in_memory(documents.collect());
        let matches = Matches::in_context(&catalog, &Default::default(), &QueryTerm::all_in(query));
        let mut hits = rank(&catalog, matches, similarities, false);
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
    fn the_one_document_with_a_rare_term_beats_those_that_the_model_prefers() {
        let texts = ["error E0437", "the build stops at E0438", "error E0439"];
        assert_eq!(ranked(&texts, "E0438", Some(&[0.6, 0.2, 0.5]))[0], 1);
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
        assert_eq!(ranked(&conversation, "ana detail32", None)[..4], [32, 33, 34, 31]);
        assert_eq!(ranked(&conversation, "detail32", None), [32]);

        let unordered: Vec<_> = (0..60).map(|number| text(number, number)).collect();
        assert_eq!(ranked(&unordered, "ana detail32", None)[..3], [32, 0, 1]);
    }
}
