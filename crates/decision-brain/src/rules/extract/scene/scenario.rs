//! Finds the parts of a text that hold only in a scenario: what stands under "Option 2", "Best case" or "If we hire".

use std::ops::Range;

use crate::text::language::{Kind, Sentence, patterns, tokenize};
use crate::text::layout::{Block, BlockKind, LEAD_IN_LEVEL, Layout};
use crate::vocabulary::word_list;

/// A longer line is prose, of which only the opening words can be a title.
const MAX_TITLE_BYTES: usize = 100;
const MAX_NAME_BYTES: usize = 48;

patterns! {
    NAME = word_list("scenario", "name");
    SUPPOSITION = "(what)? if (we|the|our|they|it|this|no|nothing) | (assuming|once|suppose) (we|the|our|they)";
}

/// A text's scenarios, in order and apart from one another.
pub(crate) struct Scenarios(Vec<Scenario>);

struct Scenario {
    /// In bytes, from the start of its title.
    range: Range<usize>,
    condition: String,
}

impl Scenarios {
    pub(crate) fn of(layout: &Layout) -> Self {
        let Layout { plain, blocks, .. } = layout;
        let titles: Vec<_> = (0..blocks.len()).filter_map(|at| Some((at, condition(plain, &blocks[at])?))).collect();
        let limits = titles.iter().skip(1).map(|(at, _)| *at).chain([blocks.len()]);
        let scenario = |((at, condition), limit): (&(usize, String), usize)| {
            let last = at + reach(plain, &blocks[*at], &blocks[at + 1..limit]);
            Scenario { range: blocks[*at].range.start..blocks[last].range.end, condition: condition.clone() }
        };
        Self(titles.iter().zip(limits).map(scenario).collect())
    }

    /// What the words at this byte depend on.
    pub(crate) fn condition_at(&self, byte: usize) -> Option<&str> {
        self.around(byte).map(|scenario| &*scenario.condition)
    }

    pub(crate) fn has_title_at(&self, byte: usize) -> bool {
        self.around(byte).is_some_and(|scenario| scenario.range.start == byte)
    }

    fn around(&self, byte: usize) -> Option<&Scenario> {
        let next = self.0.get(self.0.partition_point(|scenario| scenario.range.end <= byte));
        next.filter(|scenario| scenario.range.start <= byte)
    }
}

/// The names of scenarios that open a sentence or a part of it, as in "Best case: 18 months; worst case: 6".
pub(crate) fn names<'a>(sentence: &'a Sentence) -> impl Iterator<Item = Range<usize>> + 'a {
    let starts = sentence.all().filter(|&index| matches!(sentence.word_before(index), "" | ";" | ","));
    let named = starts.filter_map(|start| Some(start..NAME.match_at(&sentence.tokens, start)?));
    named.filter(|name| is_set_off(sentence, name.end))
}

/// The end of the last such name before `index`. However it is capitalised, it is no company's.
pub(crate) fn after_name(sentence: &Sentence, index: usize) -> usize {
    names(sentence).map(|name| name.end).filter(|&end| end <= index).last().unwrap_or(0)
}

/// The scenario that a block opens, in its own words.
fn condition(plain: &str, block: &Block) -> Option<String> {
    let is_heading = match block.kind {
        BlockKind::Heading { level: 1.. } => true,
        BlockKind::Prose(_) => false,
        _ => return None,
    };
    let Range { start, end } = block.range;
    let opening = tokenize(plain, start..plain.floor_char_boundary(end.min(start + MAX_NAME_BYTES)));
    NAME.match_at(&opening, 0).or_else(|| SUPPOSITION.match_at(&opening, 0))?;
    let line = Sentence::within(plain, block.range.clone());
    let is_short = block.range.len() <= MAX_TITLE_BYTES;
    let end = match NAME.match_at(&line.tokens, 0) {
        Some(end) if is_heading || is_set_off(&line, end) => {
            let gives_figures = !is_heading && line.amounts.iter().any(|amount| amount.range.start >= end);
            if is_short && !gives_figures { line.tokens.len() } else { end }
        }
        Some(_) => return None,
        // An "if" with a main clause of its own is a sentence, and governs no other.
        None => line.all().find(|&at| line.word(at) == ":").or_else(|| {
            let is_title = is_heading || !line.all().any(|at| matches!(line.word(at), "," | "." | "?" | "!"));
            (is_short && is_title).then_some(line.tokens.len())
        })?,
    };
    Some(line.text(line.trimmed(0..end))).filter(|condition| condition.len() <= MAX_TITLE_BYTES)
}

/// Whether the name that ends here stands by itself, unlike in "Option 2 was dropped" or "Option 2, which we dropped".
fn is_set_off(line: &Sentence, end: usize) -> bool {
    match line.word(end) {
        "," => matches!(line.word_before(end), "case" | "scenario"),
        _ => line.tokens[end - 1..].iter().take(2).any(|token| token.kind == Kind::Mark) || end == line.tokens.len(),
    }
}

/// How many of the blocks after a title belong to it.
fn reach(plain: &str, title: &Block, following: &[Block]) -> usize {
    let level = if let BlockKind::Heading { level } = title.kind { level } else { LEAD_IN_LEVEL };
    let is_inside = |block: &&Block| !matches!(block.kind, BlockKind::Heading { level: own } if own <= level);
    let inside = following.iter().take_while(is_inside);
    if level < LEAD_IN_LEVEL {
        return inside.count();
    }
    let is_item = |block: &Block| matches!(&block.kind, BlockKind::Prose(prose) if prose.is_item);
    let indent = |block: &Block| plain[..block.range.start].rsplit('\n').next().map_or(0, str::len);
    let inside = inside.take_while(|block| !(is_item(title) && is_item(block) && indent(block) <= indent(title)));
    let adjoins = |one: &Block, next: &Block| plain[one.range.end..next.range.start].matches('\n').count() < 2;
    let is_sentence = plain[title.range.clone()].ends_with('.');
    // Where blank lines part a title from its text they cannot mark the end, so the last line of figures does.
    if !is_sentence && following.first().is_some_and(|first| !adjoins(title, first)) {
        let has_figure = |block: &&Block| !Sentence::within(plain, block.range.clone()).amounts.is_empty();
        return inside.take_while(|block| is_item(block) || has_figure(block)).count();
    }
    inside.zip([title].into_iter().chain(following)).take_while(|(block, last)| adjoins(last, block)).count()
}
