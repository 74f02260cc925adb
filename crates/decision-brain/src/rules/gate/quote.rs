//! Finds a quote in its source, ignoring white space and quotation marks, and gives its place in characters.

use std::ops::Range;

use crate::domain::passage::Span;

const STRIDE: usize = 256;
const MAX_OCCURRENCES: usize = 1000;

/// The number of characters before every 256th byte, so that a span costs no walk from the start.
pub(super) struct Characters(Vec<usize>);

impl Characters {
    pub(super) fn of(text: &str) -> Self {
        let mut counts = vec![0];
        for chunk in text.as_bytes().chunks(STRIDE) {
            counts.push(counts[counts.len() - 1] + count(chunk));
        }
        Self(counts)
    }

    pub(super) fn span(&self, text: &str, bytes: Range<usize>) -> Span {
        let before = |byte: usize| self.0[byte / STRIDE] + count(&text.as_bytes()[byte - byte % STRIDE..byte]);
        Span { start: before(bytes.start), end: before(bytes.end) }
    }
}

fn count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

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
