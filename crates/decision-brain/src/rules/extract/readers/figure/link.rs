//! Joins a figure's name to its amount, and tells a level ("rose to $5M") from a change ("rose by $5M").
//!
//! Only known words may stand between the two, so an unknown turn of phrase gives no fact rather than a wrong one.

mod tail;

use std::ops::Range;

pub(super) use self::tail::Other;
use super::noun::{Holder, Noun};
use crate::domain::time::Length;
use crate::rules::extract::readers::cell::fits;
use crate::rules::extract::readers::segment;
use crate::rules::extract::scene::report::is_compared;
use crate::rules::table::ROUGHLY;
use crate::text::language::{Amount, Kind, Sentence, Unit, When, patterns};
use crate::vocabulary::{Mention, Timing, ValueType, word_list};

const MAX_LINK_TOKENS: usize = 32;

patterns! {
    VERB = word_list("link", "verb");
    FILLER = word_list("link", "filler");
    CHANGE = word_list("link", "change");
    ENDS_CHANGE = "but|while|which|because|due|driven|reflecting|as (we|a|the)|with|;|primarily|mainly|offset|contribut*|led|thanks|related|and (we|our|the|i)";
    ASIDE = ",? (including|which includes|inclusive of) ... (was|were|is|are|,)";
    SET_RIGHT = "not <amount> (,|-|—)? (but|it is|it was)";
    OPENER = word_list("link", "opener");
    COMPARISON = "compar* (to|with|against)|versus|vs .?|than|(in line|consistent|along) with|except for|adjust* for|account* for";
    HOLDS = word_list("link", "holds");
    EARNS = "generat*|earn*|made|make|did|do|(brought|bring|bringing|pulled|took) in|book*|deliver*|post|posted|record|recorded|achiev*|produc*|saw|clos*|recogniz*";
    ENDS_WITH = word_list("link", "ends_with");
    RATE = "(a|per|each|every|/) (month|mo|year|yr|annum|quarter)|monthly|annually|yearly|annualized";
    AFTER_NAME = word_list("link", "after_name");
    AFTER_COUNT = word_list("link", "after_count");
}

/// A figure's name, joined to its amount.
#[derive(Debug, Clone)]
pub(super) struct Link {
    /// Indexes into the sentence's amounts: the value, and the high end if it is a range.
    pub amount: usize,
    pub high: Option<usize>,
    /// From the first to the last word of name and amount.
    pub phrase: Range<usize>,
    pub holder: Holder,
    /// The times named in the phrase or right after it.
    pub times: Vec<When>,
    pub rate: Option<Length>,
    pub is_total: bool,
    /// Whether the name is the subject of its own verb, as in "revenue was".
    pub is_subject: bool,
}

impl Link {
    pub(super) fn of(sentence: &Sentence, mention: &Mention, all: &[Mention]) -> Option<Self> {
        let mut link = if mention.holds_amount {
            Self::inside(sentence, mention)?
        } else {
            let noun = Noun::before(sentence, mention.range.start)?;
            Self::amount_first(sentence, mention, &noun).or_else(|| Self::name_first(sentence, mention, &noun, all))?
        };
        link.read_tail(sentence, mention.entry)?;
        Some(link)
    }

    fn new(sentence: &Sentence, noun: &Noun, amount: usize, phrase: Range<usize>) -> Self {
        let low = &sentence.amounts[amount];
        let high = sentence.amounts.get(amount + 1).filter(|high| {
            low.opens_range && high.range.start == low.range.end + 1 && high.number.abs() > low.number.abs()
        });
        Self {
            amount,
            high: high.map(|_| amount + 1),
            phrase: phrase.start..phrase.end.max(high.unwrap_or(low).range.end),
            holder: noun.holder.clone(),
            times: noun.times.clone(),
            rate: noun.rate,
            is_total: noun.is_total,
            is_subject: false,
        }
    }

    /// "Burning $80k".
    fn inside(sentence: &Sentence, mention: &Mention) -> Option<Self> {
        let is_inside = |index: &usize| mention.range.contains(&sentence.amounts[*index].range.start);
        let mut amount = (0..sentence.amounts.len())
            .filter(is_inside)
            .find(|&index| fits(mention.entry, &sentence.amounts[index]))?;
        let mut start = mention.range.start;
        if sentence.amounts[amount].range.start == start {
            amount = low_end(sentence, amount);
            start = sentence.amounts[amount].range.start;
            if matches!(
                sentence.word_before(before_hedges(sentence, start)),
                "by" | "another" | "extra" | "additional" | "add" | "adds" | "added"
            ) {
                return None;
            }
        }
        let mut link = Self::new(sentence, &Noun::default(), amount, start..mention.range.end);
        link.times.extend(
            sentence.times.iter().filter(|time| mention.range.contains(&time.range.start)).map(|time| time.when),
        );
        link.holder = if matches!(sentence.word(start), "we" | "i" | "our") { Holder::We } else { Holder::Unstated };
        Some(link)
    }

    /// "$69k in total revenue", "140 customers".
    fn amount_first(sentence: &Sentence, mention: &Mention, noun: &Noun) -> Option<Self> {
        let (entry, tokens) = (mention.entry, &sentence.tokens);
        let is_count = entry.definition.value_type == ValueType::Count;
        let mut end = noun.start - usize::from(!is_count && matches!(sentence.word_before(noun.start), "in" | "of"));
        end -= usize::from(matches!(sentence.word_before(end), "'" | "worth" | "+"));
        let rate = RATE
            .match_before(tokens, end)
            .filter(|&start| sentence.amounts.iter().any(|amount| amount.range.end == start));
        let amount = sentence
            .amounts
            .iter()
            .position(|amount| amount.range.end == rate.unwrap_or(end) && fits(entry, amount))?;
        let low = low_end(sentence, amount);
        let lead = before_hedges(sentence, sentence.amounts[low].range.start);
        let is_change = sentence.word_before(lead) == "from" && low < amount;
        let has_changed = || CHANGE.find(tokens, lead.saturating_sub(8)..lead).is_some();
        let is_held = match sentence.word_before(lead) {
            "" | ":" | "-" | "—" | "," | "and" | ";" | "so" | "or" => true,
            "to" => has_changed() || entry.definition.value_type == ValueType::Months,
            "from" => is_change && has_changed(),
            "with" => {
                ENDS_WITH.match_before(tokens, lead).is_some() || entry.definition.value_type == ValueType::Months
            }
            "a" | "an" => entry.definition.value_type != ValueType::Money && !is_count,
            _ => {
                HOLDS.match_before(tokens, lead).is_some()
                    || entry.timing == Timing::Flow && EARNS.match_before(tokens, lead).is_some()
            }
        };
        let after = mention.range.end;
        let ends_well = tokens.get(after).is_none_or(|next| next.kind == Kind::Mark)
            || sentence.time_at(after).is_some()
            || if is_count { &AFTER_COUNT } else { &AFTER_NAME }.match_at(tokens, after).is_some();
        let is_share = entry.definition.value_type == ValueType::Percent && noun.has_determiner;
        let mut link =
            Self::new(sentence, noun, if is_change { amount } else { low }, sentence.amounts[low].range.start..after);
        link.rate = link.rate.or(rate.map(|start| rate_in(sentence, start..end)));
        (is_held && ends_well && !is_share && !(noun.has_determiner && end < noun.start)).then_some(link)
    }

    /// "Revenue for the quarter grew 14% to $1.7 billion".
    fn name_first(sentence: &Sentence, mention: &Mention, noun: &Noun, all: &[Mention]) -> Option<Self> {
        let tokens = &sentence.tokens;
        let mut is_change = CHANGE.match_before(tokens, noun.start).is_some();
        if !(is_change || opens_well(sentence, noun, mention)) {
            return None;
        }
        let (mut noun, mut is_subject, mut has_start) = (noun.clone(), false, false);
        let mut at = mention.range.end;
        while at < tokens.len().min(mention.range.end + MAX_LINK_TOKENS) {
            if let Some(index) = sentence.amounts.iter().position(|amount| amount.range.start == at) {
                let amount = &sentence.amounts[index];
                has_start |= sentence.word_before(before_hedges(sentence, at)) == "from";
                if is_level(sentence, amount, is_change) && fits(mention.entry, amount) {
                    let link = Self::new(sentence, &noun, index, noun.start..amount.range.end);
                    return Some(Self { is_subject, ..link });
                }
                let sizes_change = !has_start && is_range_of_change(sentence, noun.start, amount);
                if !(is_change || has_arrow_after(sentence, amount)) || sizes_change && fits(mention.entry, amount) {
                    return None;
                }
                at = amount.range.end;
            } else if let Some(time) = sentence.time_at(at).filter(|_| ROUGHLY.match_at(tokens, at).is_none()) {
                if !(is_compared(sentence, time) || has_start && is_change) {
                    noun.times.push(time.when);
                }
                let is_bracketed = sentence.word_before(at) == "(" && sentence.word(time.range.end) == ")";
                at = time.range.end + usize::from(is_bracketed);
            } else if let Some((name, end)) = line_at(sentence, at).filter(|_| !is_change && !is_subject) {
                (noun.holder, at) = (Holder::Line(name), end);
            } else if let Some(end) = ASIDE.match_at(tokens, at).filter(|_| !is_subject && !is_change) {
                let is_end = |&index: &usize| matches!(sentence.word(index), "was" | "were" | "is" | "are" | ",");
                at = (at + 1..end).find(is_end)?;
            } else if let Some(end) = SET_RIGHT.match_at(tokens, at) {
                at = end;
            } else if let Some(end) = VERB.match_at(tokens, at) {
                (is_subject, at) = (true, end);
            } else if let Some(end) = CHANGE.match_at(tokens, at) {
                // In "revenue increase of $4M" the change is the thing measured.
                if matches!(sentence.word(end), "of" | "was" | "is" | "in")
                    && sentence.time_at(end + 1).is_none()
                    && sentence.time_at(end + 2).is_none()
                {
                    return None;
                }
                (is_subject, is_change, at) = (is_subject || !is_change, true, end);
            } else if let Some(end) =
                [&ROUGHLY, &FILLER].into_iter().filter_map(|words| words.match_at(tokens, at)).max()
            {
                // A filler must not swallow the article of "the quarter".
                at = (at + 1..end)
                    .find(|&index| sentence.time_at(index).is_some() && ROUGHLY.match_at(tokens, at).is_none())
                    .unwrap_or(end);
            } else if is_change && continues_change(sentence, at, all) {
                at += 1;
            } else {
                return None;
            }
        }
        None
    }
}

/// Whether the amount is what the figure stands at, and not what it changed by or from.
fn is_level(sentence: &Sentence, amount: &Amount, is_change: bool) -> bool {
    let lead = before_hedges(sentence, amount.range.start);
    !has_arrow_after(sentence, amount)
        && match sentence.word_before(lead) {
            "to" | "at" | "reach" | "reaching" | "→" | ">" => true,
            "by" => false,
            "from" => !is_change && sentence.word_before(lead.saturating_sub(1)).starts_with("rang"),
            _ => !is_change,
        }
}

/// "$40k → $48k" or "$40k -> $48k".
fn has_arrow_after(sentence: &Sentence, amount: &Amount) -> bool {
    sentence.word(amount.range.end) == "→" || sentence.word(amount.range.end + 1) == ">"
}

/// "Will grow $5M to $10M" gives the size of the change as a range. The figure's phrase opens at `start`.
fn is_range_of_change(sentence: &Sentence, start: usize, amount: &Amount) -> bool {
    let is_expected = (start..amount.range.start).any(|index| matches!(sentence.word(index), "will" | "to" | "should"));
    let is_by = sentence.word_before(before_hedges(sentence, amount.range.start)) == "by";
    amount.opens_range && (is_expected || is_by && amount.unit == Unit::Percent)
}

/// Whether this word may stand between a change and its amount, like "on a reported basis" in "grew 5% on a reported
/// basis to $2M".
fn continues_change(sentence: &Sentence, at: usize, all: &[Mention]) -> bool {
    let names_figure = all.iter().any(|other| other.range.start == at && other.names_figure());
    let joins_clause = sentence.word(at) == "and"
        && sentence.amount_at(at + 1).is_none()
        && !matches!(sentence.word(at + 1), "also" | "up" | "down");
    !names_figure && !joins_clause && ENDS_CHANGE.match_at(&sentence.tokens, at).is_none()
}

/// Whether the name stands for the figure itself, unlike "sales" in "cost of sales" or "revenue" in "growth in
/// revenue".
fn opens_well(sentence: &Sentence, noun: &Noun, mention: &Mention) -> bool {
    let tokens = &sentence.tokens;
    let Some(before) = noun.start.checked_sub(1) else { return true };
    let word = sentence.word(before);
    let opens_part = before == 0
        || tokens[before - 1].kind == Kind::Mark
        || matches!(sentence.word(before - 1), "and" | "so" | "but");
    if COMPARISON.match_before(tokens, noun.start).is_some() || matches!(word, "&" | "/") {
        return false;
    }
    let is_preposition =
        matches!(word, "of" | "in" | "on" | "to" | "from" | "by" | "over" | "into" | "at" | "per" | "during" | "about");
    tokens[before].kind == Kind::Mark
        || OPENER.match_before(tokens, noun.start).is_some()
        || word.ends_with("ly") && opens_part
        || is_preposition && opens_part && !noun.times.is_empty()
        || word == "on" && sentence.word(mention.range.end) == "of"
        || noun.has_determiner && !is_preposition
}

/// The name in "for the Marine segment", and the end of those words.
fn line_at(sentence: &Sentence, at: usize) -> Option<(Range<usize>, usize)> {
    if !matches!(sentence.word(at), "for" | "of" | "in" | "at" | "from" | "within") {
        return None;
    }
    let start = at + 1 + usize::from(matches!(sentence.word(at + 1), "the" | "our"));
    // "From hardware sales" and "in support of" go on to name something else.
    let stands_alone = |part: &Range<usize>| {
        let next = sentence.tokens.get(part.end);
        next.is_none_or(|next| next.kind != Kind::Word || matches!(&*next.word, "in" | "for" | "segment" | "business"))
            || [&VERB, &CHANGE].iter().any(|words| words.match_at(&sentence.tokens, part.end).is_some())
    };
    let part = segment::starting_at(&sentence.tokens, start).filter(stands_alone);
    let name = [sentence.name_at(start), part].into_iter().flatten().max_by_key(|name| name.end)?;
    let end = name.end
        + usize::from(matches!(sentence.word(name.end), "segment" | "division" | "business" | "unit" | "group"));
    Some((name, end))
}

fn before_hedges(sentence: &Sentence, mut start: usize) -> usize {
    while let Some(earlier) = ROUGHLY.match_before(&sentence.tokens, start) {
        start = earlier;
    }
    start
}

fn low_end(sentence: &Sentence, amount: usize) -> usize {
    let is_low = |low: &usize| {
        sentence.amounts[*low].opens_range
            && sentence.amounts[*low].range.end + 1 == sentence.amounts[amount].range.start
    };
    amount.checked_sub(1).filter(is_low).unwrap_or(amount)
}

fn rate_in(sentence: &Sentence, range: Range<usize>) -> Length {
    match sentence.word(range.end - 1) {
        "month" | "mo" | "monthly" => Length::Month,
        "quarter" => Length::Quarter,
        _ => Length::Year,
    }
}
