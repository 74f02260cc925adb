//! Picks the part of a message that shows why a search found it.

use std::collections::HashSet;

use mcp_core::search::words;

const EXCERPT_CHARS: usize = 300;

/// The words of a query, as search compares them.
pub(crate) struct QueryWords(HashSet<String>);

impl QueryWords {
    pub(crate) fn of(query: &str) -> Self {
        Self(words(query).into_iter().collect())
    }

    /// How many of the words `text` has.
    pub(crate) fn count_in(&self, text: &str) -> usize {
        HashSet::<String>::from_iter(words(text)).intersection(&self.0).count()
    }

    /// The first of the spans of `body` that have the most words, on one line.
    pub(crate) fn excerpt(&self, body: &str) -> String {
        let spans = spans(body);
        let best = spans.iter().enumerate().rev().max_by_key(|(_, span)| self.count_in(span));
        let Some((place, span)) = best else { return String::new() };
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        let line = Vec::from_iter(span.split_whitespace()).join(" ");
        format!("{}{line}{}", ellipsis(place > 0), ellipsis(place + 1 < spans.len()))
    }
}

/// Cuts at white space where there is any.
fn spans(text: &str) -> Vec<&str> {
    let (mut spans, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let end = match rest.char_indices().nth(EXCERPT_CHARS) {
            Some((limit, _)) => rest[..limit].rfind(char::is_whitespace).unwrap_or(limit),
            None => rest.len(),
        };
        spans.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_excerpt_is_where_the_words_are() {
        let filler = "Nothing of note happened. ".repeat(40);
        let excerpt =
            QueryWords::of("locking tables").excerpt(&format!("A table. {filler}It locks the\ntable. {filler}"));
        assert!(excerpt.starts_with('…') && excerpt.contains("It locks the table.") && excerpt.ends_with('…'));
        assert_eq!(QueryWords::of("absent").excerpt(" Short\nand whole. "), "Short and whole.");
        assert_eq!(QueryWords::of("absent").excerpt(&"語".repeat(400)), "語".repeat(EXCERPT_CHARS) + "…");
    }
}
