//! Finds a quote in its source, ignoring white space and quotation marks.

use std::ops::Range;

const MAX_OCCURRENCES: usize = 1000;

/// A text without its white space and quotation marks, and where each of its bytes came from.
pub(super) struct Folded {
    text: String,
    origins: Vec<usize>,
}

impl Folded {
    pub(super) fn of(source: &str) -> Self {
        let mut folded = Self { text: String::with_capacity(source.len()), origins: Vec::with_capacity(source.len()) };
        for (offset, letter) in source.char_indices().filter(|&(_, letter)| counts(letter)) {
            folded.text.push(letter);
            folded.origins.extend(offset..offset + letter.len_utf8());
        }
        folded
    }

    /// The source's bytes at each occurrence of the quote.
    pub(super) fn find(&self, quote: &str) -> impl Iterator<Item = Range<usize>> + use<'_> {
        let needle: String = quote.chars().filter(|&letter| counts(letter)).collect();
        let starts = self.text.match_indices(&needle).map(|(start, _)| start).take(MAX_OCCURRENCES);
        let starts: Vec<usize> = if needle.is_empty() { Vec::new() } else { starts.collect() };
        let longest = quote.len() * 4 + 1000;
        let places =
            starts.into_iter().map(move |start| self.origins[start]..self.origins[start + needle.len() - 1] + 1);
        places.filter(move |place| place.len() <= longest)
    }
}

fn counts(letter: char) -> bool {
    !letter.is_whitespace()
        && !matches!(letter, '"' | '\'' | '‘' | '’' | '‚' | '“' | '”' | '„' | '«' | '»' | '\u{feff}' | '\u{200b}')
}

/// "8 months" is not a quote from "18 months", nor "$1" from "$1.2M".
pub(super) fn splits_number(source: &str, at: usize) -> bool {
    let (before, after) = source.as_bytes().split_at(at);
    matches!(
        (before, after),
        (
            [.., b'0'..=b'9'],
            [b'0'..=b'9' | b'k' | b'K' | b'm' | b'M' | b'b' | b'B', ..] | [b'.' | b',', b'0'..=b'9', ..]
        ) | ([.., b'0'..=b'9', b'.' | b','], [b'0'..=b'9', ..])
    )
}
