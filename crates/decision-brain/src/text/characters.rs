//! Turns a place in bytes into a span in characters, and back.

use std::ops::Range;

use crate::domain::passage::Span;

const STRIDE: usize = 256;

/// The number of characters before every 256th byte, so that a span costs no walk from the start.
pub(crate) struct Characters(Vec<usize>);

impl Characters {
    pub(crate) fn of(text: &str) -> Self {
        let mut counts = vec![0];
        for chunk in text.as_bytes().chunks(STRIDE) {
            counts.push(counts[counts.len() - 1] + count(chunk));
        }
        Self(counts)
    }

    pub(crate) fn span(&self, text: &str, bytes: Range<usize>) -> Span {
        let before = |byte: usize| self.0[byte / STRIDE] + count(&text.as_bytes()[byte - byte % STRIDE..byte]);
        Span { start: before(bytes.start), end: before(bytes.end) }
    }

    pub(crate) fn bytes(&self, text: &str, span: Span) -> Range<usize> {
        let byte = |character: usize| {
            let chunk = self.0.partition_point(|count| *count <= character) - 1;
            let start = text.ceil_char_boundary(chunk * STRIDE);
            text[start..].char_indices().nth(character - self.0[chunk]).map_or(text.len(), |(at, _)| start + at)
        };
        byte(span.start)..byte(span.end)
    }
}

fn count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}
