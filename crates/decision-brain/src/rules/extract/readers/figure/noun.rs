//! Reads the words in front of a figure's name: "our record third-quarter" in "our record third-quarter revenue".

use std::ops::Range;

use crate::domain::time::Length;
use crate::rules::extract::readers::segment;
use crate::text::language::{Sentence, When, patterns};
use crate::vocabulary::word_list;

patterns! {
    pub(crate) NEUTRAL = word_list("noun", "neutral");
    TOTAL = "total|consolidated|overall|company|firm|worldwide|companywide";
    VERB = "reported|expected|projected|forecast|forecasted|estimated|target|planned|anticipated|updated";
    OTHER_BASIS = "non gaap|pro forma";
}

/// A figure's name with its modifiers.
#[derive(Debug, Clone, Default)]
pub(super) struct Noun {
    pub start: usize,
    pub holder: Holder,
    pub times: Vec<When>,
    /// Set by "monthly" or "annual".
    pub rate: Option<Length>,
    pub is_total: bool,
    pub has_determiner: bool,
}

/// Whose figure it is, by the phrase alone: "our revenue", "their revenue".
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Holder {
    #[default]
    Unstated,
    We,
    They,
    You,
    /// "Acme's revenue".
    Owner(Range<usize>),
    /// "Aviation revenue", or "revenue for Aviation".
    Line(Range<usize>),
}

impl Noun {
    /// The phrase whose last words, the figure's name, start at `head`.
    pub(super) fn before(sentence: &Sentence, head: usize) -> Option<Self> {
        let tokens = &sentence.tokens;
        let mut noun = Self { start: head, ..Self::default() };
        let mut is_possessive = false;
        while let Some(last) = noun.start.checked_sub(1) {
            if OTHER_BASIS.match_before(tokens, noun.start).is_some() {
                return None;
            }
            let neutral = NEUTRAL.match_before(tokens, noun.start).filter(|&start| !is_verb(sentence, start));
            let name = sentence.names.iter().find(|name| name.contains(&last) && noun.holder == Holder::Unstated);
            // "Group" is a plain word in "group revenue", and part of the name in "Vector Group's revenue".
            let name = name.filter(|name| neutral.is_none_or(|start| start > name.start && name.end == noun.start));
            let part = segment::ending_at(tokens, noun.start).filter(|part| {
                noun.holder == Holder::Unstated && !is_possessive && name.is_none_or(|name| part.start <= name.start)
            });
            noun.start = if let Some(part) = part.filter(|part| sentence.word_before(part.start) != "and") {
                noun.holder = Holder::Line(part.clone());
                part.start
            } else if let Some(name) = name {
                let name = if is_possessive { name.start } else { joined_start(sentence, name.start) }..noun.start;
                noun.holder = if is_possessive { Holder::Owner(name.clone()) } else { Holder::Line(name.clone()) };
                name.start
            } else if let Some(time) =
                sentence.time_before(noun.start).filter(|time| neutral.is_none_or(|start| time.range.start < start))
            {
                noun.times.push(time.when);
                time.range.start
            } else if let Some(start) = neutral {
                noun.is_total |= TOTAL.match_at(tokens, start).is_some();
                noun.rate = noun.rate.or(rate_of(sentence.word(start)));
                start
            } else if sentence.word(last) == "'s" || sentence.word(last) == "'" && tokens[last].is_attached {
                is_possessive = true;
                last
            } else {
                break;
            };
        }
        let holder = match sentence.word_before(noun.start) {
            "our" | "my" => Holder::We,
            "their" | "its" | "his" | "her" | "whose" => Holder::They,
            "your" => Holder::You,
            "the" | "a" | "an" => Holder::Unstated,
            _ => return (sentence.word(noun.start) != "'s" && sentence.word(noun.start) != "'").then_some(noun),
        };
        if noun.holder == Holder::Unstated {
            noun.holder = holder;
        }
        Some(Self { start: noun.start - 1, has_determiner: true, ..noun })
    }
}

/// Where "Storage and Logistics" starts, given "Logistics". Later in a clause, "and" may as well open another clause.
fn joined_start(sentence: &Sentence, start: usize) -> usize {
    let Some(last) = start.checked_sub(2).filter(|_| sentence.word_before(start) == "and") else { return start };
    let first = sentence.names.iter().find(|name| name.contains(&last)).map_or(last, |name| name.start);
    let opens_clause = matches!(sentence.word_before(first), "" | "," | ":" | ";")
        || first == 1 && sentence.word(0) == "our"
        || sentence.time_before(first).is_some();
    if opens_clause && sentence.tokens[last].is_capitalized && sentence.time_before(last + 1).is_none() {
        first
    } else {
        start
    }
}

/// "Reported" is a modifier in "our reported revenue", and a verb in "we reported revenue".
fn is_verb(sentence: &Sentence, index: usize) -> bool {
    let has_subject = matches!(
        sentence.word_before(index),
        "we" | "i" | "they" | "company" | "firm" | "have" | "has" | "had" | "also" | "now"
    ) || sentence.names.iter().any(|name| name.end == index);
    has_subject && VERB.match_at(&sentence.tokens, index).is_some()
}

fn rate_of(word: &str) -> Option<Length> {
    match word {
        "monthly" => Some(Length::Month),
        "annual" | "yearly" => Some(Length::Year),
        _ => None,
    }
}
