//! Finds the columns' names and the cells' texts that a run of a question's words may stand for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use mcp_core::search::words;

use super::books::Books;
use super::mention::Target;
use crate::domain::records::{ColumnKind, Frame};
use crate::rules::records::finding::FEW_TEXTS;
use crate::rules::records::query::{Filter, Test};
use crate::rules::records::select::is_mentioned;
use crate::vocabulary::records::{WORDS, plain, word_ranges};

/// Some of the question's words, or a synonym of them.
#[derive(Debug)]
pub(super) struct Probe {
    pub span: Range<usize>,
    pub words: Vec<String>,
    pub is_synonym: bool,
    /// Whether it may be all of a cell's text, a part of a column's name, and a part of a cell's text.
    pub may_be_value: bool,
    pub may_be_in_name: bool,
    pub may_be_in_value: bool,
}

/// How well a probe fits a label, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Column,
    Value,
    /// By a synonym, or by another form of its words.
    LikeColumn,
    LikeValue,
    /// It fits no label, but has a sense of its own.
    Sense,
    InName,
    LikeInName,
    InValue,
    InTitle,
}

#[derive(Debug)]
pub(super) struct Found {
    pub span: Range<usize>,
    pub fit: Fit,
    /// Of equal fits, the least is taken.
    pub rank: (usize, usize),
    pub target: Target,
}

/// `asked` is all the question's words.
pub(super) fn columns_named(probes: &[Probe], asked: &[String], frame: &Frame, books: &Books) -> Vec<Found> {
    let mut found = Vec::new();
    let probe_stems: Vec<_> = probes.iter().map(|probe| stems(&probe.words)).collect();
    for (place, name) in books.names.iter().enumerate().filter(|(place, _)| frame.shape.columns[*place].filled > 0) {
        let is_number = frame.shape.columns[place].kind == ColumnKind::Number;
        // "Amount Refunded" is named by "refunded", and "Cost (USD)" by "cost".
        let mut telling = name.clone();
        telling.retain(|word| !WORDS.columns.untelling.is(std::slice::from_ref(word)));
        let (name_stems, telling_stems) = (stems(name), stems(&telling));
        for (probe, stems) in probes.iter().zip(&probe_stems) {
            let is_whole = probe.words.concat() == name.concat() && probe.may_be_value;
            let fit = match () {
                () if is_whole && !probe.is_synonym => Fit::Column,
                () if is_whole || probe.may_be_value && *stems == name_stems => Fit::LikeColumn,
                () if is_number && probe.may_be_value && *stems == telling_stems => Fit::LikeColumn,
                () if !probe.may_be_in_name || !stems.iter().all(|stem| name_stems.contains(stem)) => continue,
                () if probe.is_synonym => Fit::LikeInName,
                () => Fit::InName,
            };
            let others = name.iter().filter(|word| !asked.contains(word));
            let distance =
                others.map(|word| if WORDS.columns.usual.is(std::slice::from_ref(word)) { 1 } else { 2 }).sum();
            let target = Target::Column { place, is_whole: fit <= Fit::LikeColumn };
            found.push(Found { span: probe.span.clone(), fit, rank: (distance, 0), target });
        }
    }
    found
}

/// Looks in the columns that have few texts.
pub(super) fn values_named(probes: &[Probe], asked: &[String], frame: &Frame, books: &Books) -> Vec<Found> {
    let probes: Vec<_> = probes.iter().filter(|probe| probe.may_be_value).map(|it| (it, stems(&it.words))).collect();
    let starts: HashSet<_> = probes.iter().map(|(probe, _)| start_of(&probe.words.concat())).collect();
    let mut found = Vec::new();
    for (place, (column, cells)) in frame.shape.columns.iter().zip(&frame.cells).enumerate() {
        if !column.kind.is_text() || column.texts > FEW_TEXTS {
            continue;
        }
        // For each span and fit, the texts that it is or the words that it is in them, and how many texts those are.
        let mut hits: BTreeMap<_, (BTreeSet<&str>, usize)> = BTreeMap::new();
        for text in cells.texts.iter() {
            let ranges = word_ranges(text);
            let own: Vec<_> = ranges.iter().map(|bytes| plain(&text[bytes.clone()])).collect();
            if !own.iter().any(|word| starts.contains(&start_of(word)) || word.len() < 2) {
                continue;
            }
            let own_stems = if own.len() <= 4 { stems(&own) } else { Vec::new() };
            for (probe, stems) in &probes {
                let run = run_of(&probe.words, &own);
                let mut add = |fit, text| {
                    let hit = hits.entry((probe.span.start, probe.span.end, fit)).or_default();
                    hit.0.insert(text);
                    hit.1 += 1;
                };
                match run.as_ref().is_some_and(|run| run.len() == own.len()) {
                    true if !probe.is_synonym => add(Fit::Value, text),
                    is_whole if is_whole || *stems == own_stems => add(Fit::LikeValue, text),
                    _ => {}
                }
                if let Some(run) = run.filter(|_| probe.may_be_in_value) {
                    add(Fit::InValue, &text[ranges[run.start].start..ranges[run.end - 1].end]);
                }
            }
        }
        for ((start, end, fit), (texts, count)) in &hits {
            // Among a bank's descriptions, "Uber" is also in "Uber *Trip 8842".
            let wider = hits
                .get(&(*start, *end, Fit::InValue))
                .filter(|wider| Some(place) == books.description && wider.1 > *count);
            let is_whole = *fit != Fit::InValue && wider.is_none();
            let texts = wider.map_or(texts, |wider| &wider.0).iter().map(|text| (*text).to_owned());
            let mut texts: Vec<_> = texts.collect();
            texts.sort_by_key(|text| text.to_lowercase());
            texts.dedup_by_key(|text| text.to_lowercase());
            let filter = Filter::new(&column.name, if is_whole { Test::OneOf(texts) } else { Test::Mentions(texts) });
            let is_named = books.names[place].iter().all(|word| asked.contains(word));
            let is_party = [books.customer, books.vendor, books.category].contains(&Some(place));
            let standing = [is_named, is_party, Some(place) != books.description, true].iter().position(|it| *it);
            let (rank, target) = ((standing.unwrap_or(0), column.texts), Target::Value { place, filter, is_whole });
            found.push(Found { span: *start..*end, fit: *fit, rank, target });
        }
    }
    found
}

/// The first column with many texts in which one of these phrases stands.
pub(super) fn in_long_columns(phrases: &[String], frame: &Frame, books: &Books) -> Option<Target> {
    let columns = &frame.shape.columns;
    let mut places: Vec<_> = (0..columns.len()).filter(|place| columns[*place].kind.is_text()).collect();
    places.retain(|place| columns[*place].texts > FEW_TEXTS && frame.has_texts(*place));
    places.sort_by_key(|place| {
        (![books.customer, books.vendor].contains(&Some(*place)), Some(*place) != books.description)
    });
    let place = places.into_iter().find(|place| is_mentioned(&frame.cells[*place].texts, phrases))?;
    Some(Target::Value {
        place,
        filter: Filter::new(&columns[place].name, Test::Mentions(phrases.to_vec())),
        is_whole: false,
    })
}

/// The run of a label's words that spells the probe's, however the two are spaced: "GTX Pro" is "GTXPro".
fn run_of(probe: &[String], label: &[String]) -> Option<Range<usize>> {
    (0..label.len()).find_map(|start| {
        let mut letters = probe.iter().flat_map(|word| word.bytes()).peekable();
        for (end, word) in label.iter().enumerate().skip(start) {
            if !word.bytes().all(|letter| letters.next() == Some(letter)) {
                return None;
            }
            if letters.peek().is_none() {
                return Some(start..end + 1);
            }
        }
        None
    })
}

fn start_of(word: &str) -> [Option<char>; 2] {
    let mut letters = word.chars();
    [letters.next(), letters.next()]
}

/// A word that search passes over stands for itself.
fn stems(plain: &[String]) -> Vec<String> {
    plain.iter().map(|word| words(word).pop().unwrap_or_else(|| word.clone())).collect()
}
