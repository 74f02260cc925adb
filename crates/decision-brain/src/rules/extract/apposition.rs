//! Finds appositions, such as "based in Malmö" in "Globex, based in Malmö, raised", so that no subject is taken from
//! them.

use std::ops::Range;

use crate::text::language::{Kind, Sentence, patterns};

patterns! {
    DESCRIBES = "a|an|the|our|their|another|one of|which|who|whose|now|formerly|based|founded|headquartered|backed|led|owned|run|part of|out of";
}

/// Whether the token is in an apposition that closes before `end`, as "Malmö" is in "Globex, based in Malmö, raised".
pub(crate) fn holds(sentence: &Sentence, index: usize, end: usize) -> bool {
    let mut appositions = sentence.names.iter().filter_map(|name| after(sentence, name.end));
    appositions.any(|apposition| apposition.contains(&index) && apposition.end <= end)
}

/// The apposition that opens at `start`, with its commas or brackets.
pub(crate) fn after(sentence: &Sentence, start: usize) -> Option<Range<usize>> {
    let tokens = &sentence.tokens;
    let mut rest = start + 1..tokens.len();
    let last = match sentence.word(start) {
        "(" => rest.find(|&at| sentence.word(at) == ")"),
        // The comma in "Malmö, Sweden" does not close it.
        "," if DESCRIBES.match_at(tokens, start + 1).is_some() => rest.find(|&at| {
            sentence.word(at) == ","
                && tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Word && !next.is_capitalized)
        }),
        _ => None,
    }?;
    // In "At Globex, our pilot went well, and…" the commas part clauses.
    (!matches!(sentence.word(last + 1), "and" | "but" | "so" | "with")).then_some(start..last + 1)
}
