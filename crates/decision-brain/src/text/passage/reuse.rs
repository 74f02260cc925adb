//! Cuts an edited text so that the passages which it still has stay as they are, and are stored only once.

use std::collections::HashMap;

use super::{MIN_SECTION_CHARACTERS, split};
use crate::domain::passage::{Passage, Span};

/// A passage is looked up by this many of its first bytes.
const OPENING_BYTES: usize = 64;
/// A text of like rows has many passages that open alike.
const MAX_TRIED: usize = 8;

/// The passages of `text`, each with its place in `earlier` if it is one of those.
pub(crate) fn split_reusing(text: &str, earlier: &[Passage]) -> Vec<(Passage, Option<usize>)> {
    let mut by_opening: HashMap<&[u8], Vec<usize>> = HashMap::new();
    // A short one is cut afresh with its neighbours, or a note that grows would fall into crumbs.
    let is_long = |passage: &Passage| passage.span.end - passage.span.start >= MIN_SECTION_CHARACTERS;
    for (index, passage) in earlier.iter().enumerate().rev().filter(|(_, passage)| is_long(passage)) {
        by_opening.entry(&passage.text.as_bytes()[..OPENING_BYTES]).or_default().push(index);
    }
    let (mut pieces, mut cut, mut at) = (Vec::new(), 0, 0);
    while let Some(opening) = text.as_bytes().get(at..at + OPENING_BYTES) {
        let may_start = at == cut || text.as_bytes()[at - 1].is_ascii_whitespace();
        let fits = |index: &usize| {
            let old = &earlier[*index].text;
            let rest = text.get(at..).and_then(|rest| rest.strip_prefix(old.as_str()));
            // The last one ended only because the text did.
            rest.is_some_and(|rest| rest.is_empty() || index + 1 < earlier.len())
        };
        let unused = may_start.then(|| by_opening.get_mut(opening)).flatten();
        let Some(index) = unused.and_then(|unused| {
            let from_end = unused.iter().rev().take(MAX_TRIED).position(fits)?;
            Some(unused.remove(unused.len() - 1 - from_end))
        }) else {
            at += 1;
            continue;
        };
        pieces.extend(split(&text[cut..at]).into_iter().map(|passage| (passage, None)));
        pieces.push((earlier[index].clone(), Some(index)));
        at += earlier[index].text.len();
        cut = at;
    }
    pieces.extend(split(&text[cut..]).into_iter().map(|passage| (passage, None)));
    let mut start = 0;
    for (Passage { span, .. }, _) in &mut pieces {
        *span = Span { start, end: start + span.end - span.start };
        start = span.end;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_edit_anywhere_costs_only_the_passages_around_it(
            paragraphs in prop::collection::vec("[a-zé語 ]{100,300}\\.\n\n", 30..40),
            place in 0..=30usize,
        ) {
            let earlier = split(&paragraphs.concat());
            let mut paragraphs = paragraphs;
            paragraphs.insert(place, "A new paragraph.\n\n".into());
            let text = paragraphs.concat();
            let pieces = split_reusing(&text, &earlier);
            let letters: Vec<char> = text.chars().collect();
            prop_assert_eq!(pieces.iter().map(|(passage, _)| passage.text.as_str()).collect::<String>(), text);
            for (passage, _) in &pieces {
                prop_assert_eq!(&letters[passage.span.start..passage.span.end].iter().collect::<String>(), &passage.text);
            }
            prop_assert!(pieces.iter().filter(|(_, reused)| reused.is_none()).count() <= 3);
        }
    }
}
