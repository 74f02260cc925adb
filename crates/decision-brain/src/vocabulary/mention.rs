//! Finds the vocabulary's cues in a sentence, a label or a heading.

use std::collections::HashMap;
use std::ops::Range;

use super::file::Cue;
use super::{Cues, Entry, Vocabulary};
use crate::text::language::{Pattern, Sentence, Token};

/// A cue, found.
#[derive(Debug, Clone)]
pub(crate) struct Mention<'a> {
    pub entry: &'a Entry,
    pub kind: CueKind,
    pub range: Range<usize>,
    /// Whether the cue is a whole phrase with its number in it, such as "burning $80k".
    pub holds_amount: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CueKind {
    Cue,
    /// It makes its figure negative, as "net loss" does.
    NegativeCue,
    /// It counts only when a customer says it, as "we are also evaluating Acme" does.
    CustomerCue,
    /// It counts only beside a stance: "pricing" needs "is a concern".
    Topic,
    /// It is the topic of a hint whose other parts are there too.
    Hint,
    /// It states the category with this index.
    Category(usize),
}

/// Each cue under the keys of its first words, so that a sentence is tried only against the few that could match.
pub(super) struct CueIndex(HashMap<u32, Vec<(usize, CueKind, Cue)>>);

impl CueIndex {
    pub(super) fn of(entries: &[Entry]) -> Self {
        let mut index: HashMap<u32, Vec<_>> = HashMap::new();
        for (position, Entry { declared, .. }) in entries.iter().enumerate() {
            let lists = [
                (CueKind::Cue, &declared.cues),
                (CueKind::NegativeCue, &declared.negative_cues),
                (CueKind::CustomerCue, &declared.customer_cues),
                (CueKind::Topic, &declared.topics),
            ];
            // Where a predicate has cues, its categories are only looked for beside them.
            let categories = declared.categories.values().enumerate().filter(|_| declared.cues.0.is_empty());
            for (kind, cues) in
                lists.into_iter().chain(categories.map(|(number, cues)| (CueKind::Category(number), cues)))
            {
                for cue in &cues.0 {
                    cue.pattern
                        .openers()
                        .iter()
                        .for_each(|&key| index.entry(key).or_default().push((position, kind, cue.clone())));
                }
            }
        }
        Self(index)
    }
}

impl Vocabulary {
    /// Every cue in the sentence, in order. A figure's name inside a longer one ("profit" in "gross profit") is left
    /// out.
    pub(crate) fn mentions(&self, sentence: &Sentence) -> Vec<Mention<'_>> {
        let mut found = Vec::new();
        for (start, token) in sentence.tokens.iter().enumerate() {
            let keys = [Some(token.key), token.opens_slot().then_some(Pattern::SLOT_KEY)];
            for (entry, kind, cue) in keys.into_iter().flatten().filter_map(|key| self.0.index.0.get(&key)).flatten() {
                if let Some(end) = cue.pattern.match_at(&sentence.tokens, start) {
                    let entry = &self.0.entries[*entry];
                    found.push(Mention { entry, kind: *kind, range: start..end, holds_amount: cue.holds_amount });
                }
            }
        }
        found.sort_by_key(|mention| (mention.range.start, std::cmp::Reverse(mention.range.end)));
        let mut end_of_last_name = 0;
        found.retain(|mention| {
            let is_inside = mention.names_figure() && mention.range.end <= end_of_last_name;
            if mention.names_figure() {
                end_of_last_name = end_of_last_name.max(mention.range.end);
            }
            !is_inside
        });
        found
    }

    /// The predicate that these tokens name and no more, as a table's row or a heading does.
    pub(crate) fn labelled(&self, sentence: &Sentence, range: Range<usize>) -> Option<Mention<'_>> {
        let is_whole = |cue: &Cue| !cue.holds_amount && cue.pattern.matches_all(&sentence.tokens, range.clone());
        self.0.entries.iter().find_map(|entry| {
            let is_figure = entry.definition.value_type.is_quantity();
            let kind = if entry.declared.labels.0.iter().any(is_whole)
                || is_figure && entry.declared.cues.0.iter().any(is_whole)
            {
                CueKind::Cue
            } else {
                entry.declared.negative_cues.0.iter().any(is_whole).then_some(CueKind::NegativeCue)?
            };
            Some(Mention { entry, kind, range: range.clone(), holds_amount: false })
        })
    }
}

impl Mention<'_> {
    /// Whether it is the name of a figure, such as "revenue", whose number is still to be found.
    pub(crate) fn names_figure(&self) -> bool {
        !self.holds_amount && self.kind != CueKind::Topic && self.entry.definition.value_type.is_quantity()
    }
}

impl Entry {
    /// The categories that are named in `range`, with where each stands.
    pub(crate) fn categories_within(&self, tokens: &[Token], range: Range<usize>) -> Vec<(&str, Range<usize>)> {
        let mut found: Vec<(&str, Range<usize>)> = Vec::new();
        for (name, cues) in &self.declared.categories {
            found.extend(cues.find_all(tokens, range.clone()).map(|place| (name.as_str(), place)));
        }
        found.sort_by_key(|(_, place)| (place.start, std::cmp::Reverse(place.end)));
        found.dedup_by(|later, earlier| later.1.end <= earlier.1.end);
        found
    }
}

impl Cues {
    /// Every match that starts in `range`.
    pub(crate) fn find_all<'a>(
        &'a self,
        tokens: &'a [Token],
        range: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().flat_map(move |cue| cue.pattern.find_all(tokens, range.clone()))
    }

    /// The first and longest match that starts in `range`.
    pub(crate) fn find(&self, tokens: &[Token], range: Range<usize>) -> Option<Range<usize>> {
        self.find_all(tokens, range).min_by_key(|place| (place.start, std::cmp::Reverse(place.end)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
