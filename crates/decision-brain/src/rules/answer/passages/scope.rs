//! Tells which words of a text belong to a figure, where the text has several figures.

use std::ops::Range;

use mcp_core::search::words;
use regex::regex;

use crate::domain::fact::Fact;
use crate::rules::answer::evidence::FoundPassage;
use crate::text::language::Sentence;
use crate::text::layout::{Block, BlockKind, Layout};

/// A first line of up to so many bytes, with no full stop, is the title of what follows.
const MAX_TITLE_BYTES: usize = 80;

/// A fact's quote without the clauses on other figures: "Margin was 47%" of "Margin was 47%; on hardware, 31%".
pub(crate) fn own_words(fact: &Fact) -> String {
    let Some(quantity) = fact.value.as_quantity() else { return fact.verbatim_quote.clone() };
    let clauses: Vec<_> = regex!(r"; |, | (?:and|but|while|of which|including) | \(")
        .split(&fact.verbatim_quote)
        .map(|clause| (clause, Sentence::of(clause).amounts))
        .collect();
    let Some(own) =
        clauses.iter().position(|(_, amounts)| amounts.iter().any(|it| it.number.abs() == quantity.number.abs()))
    else {
        return fact.verbatim_quote.clone();
    };
    // Words with no figure of their own go with the next figure, as in "In Spain, revenue was €2M".
    let start = clauses[..own].iter().rposition(|(_, amounts)| !amounts.is_empty()).map_or(0, |other| other + 1);
    let is_last = clauses[own + 1..].iter().all(|(_, amounts)| amounts.is_empty());
    let end = if is_last { clauses.len() } else { own + 1 };
    clauses[start..end].iter().map(|(clause, _)| *clause).collect::<Vec<_>>().join(" ")
}

/// Whether the passage names `owner`, and not merely somewhere apart from all that it says of the `cues`.
pub(crate) fn speaks_of_owner(found: &FoundPassage, owner: &[String], cues: &[String]) -> bool {
    let has = |text: &str, wanted: &[String]| {
        let stems = words(text);
        wanted.iter().all(|stem| stems.contains(stem))
    };
    let text = &found.passage.text;
    if has(&found.source_ref, owner) {
        return true;
    }
    let blocks = Layout::of(text, false).blocks;
    let whole = |block: &Block| &text[extent(block)];
    // A heading says whom all below it is about, and a question whom its answer is about.
    let introduces = |place: usize, later: usize| {
        let words = whole(&blocks[place]);
        let is_title = place == 0 && words.len() <= MAX_TITLE_BYTES && !words.ends_with(['.', '!', '?']);
        is_title
            || matches!(blocks[place].kind, BlockKind::Heading { .. } | BlockKind::Field { .. })
            || place + 1 == later && words.ends_with('?')
    };
    let is_owners = |place: usize| {
        (0..=place).any(|other| (other == place || introduces(other, place)) && has(whole(&blocks[other]), owner))
    };
    let on_topic: Vec<_> = (0..blocks.len()).filter(|place| has(whole(&blocks[*place]), cues)).collect();
    has(text, owner) && (on_topic.is_empty() || on_topic.into_iter().any(is_owners))
}

/// Each row of a passage's tables, after the header without which its cells mean nothing.
pub(crate) fn rows_with_headers(text: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for block in Layout::of(text, false).blocks {
        let BlockKind::Table(table) = block.kind else { continue };
        let mut lines = table
            .rows
            .iter()
            .map(|row| row.cells.iter().map(|cell| text[cell.clone()].trim()).collect::<Vec<_>>().join(" | "));
        let header = lines.next().unwrap_or_default();
        rows.extend(lines.map(|line| format!("{header} … {line}")));
    }
    rows
}

/// A block with its speaker.
fn extent(block: &Block) -> Range<usize> {
    let label = if let BlockKind::Prose(prose) = &block.kind { prose.label.as_ref() } else { None };
    label.map_or(block.range.start, |label| label.start.min(block.range.start))..block.range.end
}
