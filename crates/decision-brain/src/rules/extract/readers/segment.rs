//! Knows the words that name a segment in any company: regions, and lines such as "hardware".

use std::ops::Range;

use crate::text::language::{Sentence, Token, patterns};
use crate::vocabulary::{Entry, Timing, ValueType, word_list};

patterns! {
    pub(super) REGION = word_list("segment", "region");
    LINE = word_list("segment", "line");
}

/// The segment whose name starts at this token.
pub(super) fn starting_at(tokens: &[Token], start: usize) -> Option<Range<usize>> {
    let end = REGION.match_at(tokens, start).max(LINE.match_at(tokens, start))?;
    is_name(tokens, start..end).then_some(start..end)
}

/// The segment whose name ends before this token.
pub(super) fn ending_at(tokens: &[Token], end: usize) -> Option<Range<usize>> {
    let start = [&REGION, &LINE].into_iter().filter_map(|words| words.match_before(tokens, end)).min()?;
    is_name(tokens, start..end).then_some(start..end)
}

/// The segment that these tokens name, if they are all of its name.
pub(super) fn named(sentence: &Sentence, range: &Range<usize>) -> Option<String> {
    (starting_at(&sentence.tokens, range.start)? == *range).then(|| sentence.text(range.clone()))
}

/// "Us" is a country only with its capitals, and "the" is no part of a name.
fn is_name(tokens: &[Token], range: Range<usize>) -> bool {
    let first = &tokens[range.start];
    !matches!(&*first.word, "the" | "total") && (first.word != "us" || first.is_capitalized)
}

/// Whether a figure can be given for a part of the business, as revenue can and runway cannot.
pub(super) fn can_divide(entry: &Entry) -> bool {
    entry.timing == Timing::Flow || entry.is_rate || is_sum_of_segments(entry)
}

/// Whether the rows that add up to a figure are segments, as those of revenue are and those of profit are not.
pub(super) fn is_sum_of_segments(entry: &Entry) -> bool {
    let is_count = entry.definition.value_type == ValueType::Count && entry.timing == Timing::Level;
    is_count || matches!(entry.predicate.topic(), "revenue" | "arr" | "mrr" | "bookings")
}
