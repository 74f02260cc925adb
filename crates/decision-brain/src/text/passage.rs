//! Cuts a source's text into passages, the unit in which it is stored, searched and cited.

pub(crate) mod reuse;

use crate::domain::passage::{Passage, Span};

/// The most that a passage holds.
pub(crate) const MAX_PASSAGE_CHARACTERS: usize = 1000;

/// A shorter piece says too little to be found, so no cut is made before this.
const MIN_PASSAGE_CHARACTERS: usize = 400;

/// A section this long stands by itself; a shorter one runs on into the next.
const MIN_SECTION_CHARACTERS: usize = 200;

/// Cuts before headings, and otherwise at the last paragraph, line, sentence or word that fits.
pub(crate) fn split(text: &str) -> Vec<Passage> {
    let mut passages = Vec::new();
    let (mut rest, mut start) = (text, 0);
    while !rest.is_empty() {
        let (head, tail) = rest.split_at(next_cut(rest));
        let end = start + head.chars().count();
        passages.push(Passage { span: Span { start, end }, text: head.to_owned() });
        (rest, start) = (tail, end);
    }
    passages
}

fn next_cut(text: &str) -> usize {
    let byte_at = |characters| text.char_indices().nth(characters).map_or(text.len(), |(byte, _)| byte);
    let limit = byte_at(MAX_PASSAGE_CHARACTERS);
    let section = byte_at(MIN_SECTION_CHARACTERS);
    if let Some(heading) = text[section..limit].find("\n#") {
        return section + heading + 1;
    }
    if limit == text.len() {
        return limit;
    }
    let earliest = byte_at(MIN_PASSAGE_CHARACTERS);
    let window = &text[earliest..limit];
    let breaks: [&[&str]; 4] = [&["\n\n", "\n\r\n"], &["\n"], &[". ", "? ", "! ", "。"], &[" "]];
    let last_of = |marks: &[&str]| marks.iter().filter_map(|mark| Some(window.rfind(mark)? + mark.len())).max();
    breaks.into_iter().find_map(last_of).map_or(limit, |cut| earliest + cut)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_cut_falls_at_the_most_natural_break() {
        let sentence = "Some words make up a sentence. ";
        for (text, second_starts_with) in [
            (format!("{}\n# Pricing\nIt is low.", sentence.repeat(8)), "# Pricing"),
            (format!("{}\n\nNext. {}", sentence.repeat(20), sentence.repeat(20)), "Next."),
            (format!("Ann: {}\nBob: {}", sentence.repeat(20), sentence.repeat(20)), "Bob:"),
            (sentence.repeat(40), "Some words"),
        ] {
            assert!(split(&text)[1].text.starts_with(second_starts_with), "{second_starts_with}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn passages_are_the_text_at_their_spans(text in "[a-cé語 .#\n]{0,3000}") {
            let letters: Vec<char> = text.chars().collect();
            let passages = split(&text);
            prop_assert_eq!(passages.iter().map(|passage| passage.text.as_str()).collect::<String>(), text);
            for passage in passages.iter().flat_map(|passage| [passage.clone(), passage.trimmed()]) {
                prop_assert!(passage.span.end - passage.span.start <= MAX_PASSAGE_CHARACTERS);
                prop_assert_eq!(letters[passage.span.start..passage.span.end].iter().collect::<String>(), passage.text);
            }
        }
    }
}
