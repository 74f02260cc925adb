//! Orders passages for citing: those whose neighbours also match come first, and no two from the same place.

/// The share of its score that a passage lends to the next, and half of that to the one after.
const LENT_SHARE: f32 = 0.4;
/// The share of its score that a passage loses beside one that is cited, and half of that one further on.
const SHADOW: f32 = 0.7;

/// A passage that a search found. A source's passages have consecutive numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub number: i64,
    pub source: i64,
    pub score: f32,
}

/// The numbers of the best `count`, in order. Of equals, the one that the search put first comes first.
pub(crate) fn spread(candidates: &[Candidate], count: usize) -> Vec<i64> {
    let in_context = |own: &Candidate| {
        own.score + LENT_SHARE * candidates.iter().map(|other| nearness(own, other) * other.score).sum::<f32>()
    };
    let mut left: Vec<_> = candidates.iter().map(|candidate| (candidate, in_context(candidate), 0.0_f32)).collect();
    let mut picked = Vec::new();
    while picked.len() < count {
        let worth = |place: &usize| left[*place].1 * (1.0 - SHADOW * left[*place].2);
        let Some(best) = (0..left.len()).rev().max_by(|one, other| worth(one).total_cmp(&worth(other))) else { break };
        let (cited, ..) = left.remove(best);
        left.iter_mut().for_each(|(other, _, shade)| *shade = shade.max(nearness(cited, other)));
        picked.push(cited.number);
    }
    picked
}

fn nearness(one: &Candidate, other: &Candidate) -> f32 {
    match one.number.abs_diff(other.number) {
        distance @ (1 | 2) if one.source == other.source => 1.0 / distance as f32,
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discussion_comes_before_a_passing_mention_and_is_cited_once() {
        let candidates = [(1, 1, 1.0), (20, 1, 0.9), (21, 1, 0.8), (19, 1, 0.7), (22, 2, 0.6)];
        assert_eq!(
            spread(&candidates.map(|(number, source, score)| Candidate { number, source, score }), 3),
            [20, 1, 22]
        );
    }
}
