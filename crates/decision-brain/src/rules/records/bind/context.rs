//! Reads each mention in the light of its neighbours.

use std::cmp::Ordering;

use super::books::{Books, is_money};
use super::mention::{Mention, Target};
use crate::domain::records::{ColumnKind, Frame};
use crate::rules::answer::question::{Goal, Question};
use crate::text::language::Unit;
use crate::vocabulary::records::{Sense, WORDS};

/// Finds the part of each number that follows no "over": one end of a range, an exact sum, or how many to list.
pub(super) fn mark_numbers(mentions: &mut [Mention]) {
    let ranks = mentions.iter().any(Mention::ranks);
    for at in 0..mentions.len() {
        let Some(amount) = mentions[at].amount.clone().filter(|_| mentions[at].threshold.is_none()) else { continue };
        let says = |at: usize, any: &[&str]| mentions.get(at).is_some_and(|mention| mention.is_word(any));
        let is_money = matches!(amount.unit, Unit::Currency(_));
        let (side, taken) = match () {
            () if says(at.wrapping_sub(1), &["between"]) || amount.opens_range => (Some(Ordering::Greater), 0),
            () if mentions
                .get(at.wrapping_sub(2))
                .is_some_and(|it| it.threshold == Some((Ordering::Greater, true))) =>
            {
                (Some(Ordering::Less), 0)
            }
            () if says(at + 1, &["or", "and"]) && says(at + 2, &["more", "above", "over", "higher", "up"]) => {
                (Some(Ordering::Greater), 2)
            }
            () if says(at + 1, &["or", "and"]) && says(at + 2, &["less", "below", "under", "lower", "fewer"]) => {
                (Some(Ordering::Less), 2)
            }
            () => (is_money.then_some(Ordering::Equal), 0),
        };
        mentions[at].threshold = side.map(|side| (side, true));
        mentions[at].is_function = side.is_none() && ranks && amount.number.fract() == 0.0 && amount.number >= 1.0;
        for mention in &mut mentions[at + 1..=at + taken] {
            (mention.sense, mention.cue, mention.is_function) = (None, None, true);
        }
    }
}

/// Passes over what only leads up to the question ("I'm writing the update. What…"), but for its names and times.
pub(super) fn pass_over_lead_in(mentions: &mut [Mention], text: &str) {
    let follows_stop =
        |at: &usize| text[mentions[at - 1].bytes.end..mentions[*at].bytes.start].contains(['.', '?', '!', ':', '—']);
    let asks = |at: &usize| {
        mentions[*at].is_word(&["what", "how", "which", "who", "when", "did", "give", "tell", "show", "can"])
    };
    let Some(start) = (1..mentions.len()).rfind(|at| follows_stop(at) && asks(at)) else { return };
    let (lead_in, asking) = mentions.split_at_mut(start);
    let is_kept = |it: &Mention| {
        it.time.is_some()
            || it.is(Sense::Not)
            || it.is_name()
            || matches!(it.target, Target::Value { is_whole: true, .. })
    };
    // "Marketing worries me. What did we spend on it?" is about a word of the lead-in.
    let points_back =
        asking.iter().any(|it| it.is_word(&["it", "its", "that", "this", "them", "they", "their", "those", "there"]));
    let is_chat = lead_in.iter().any(|it| it.is_word(&["i", "we", "me", "my"]))
        && !lead_in.iter().any(|it| it.is_word(&["only", "just"]));
    if is_chat
        && asking.iter().any(Mention::is_about_table)
        && (!points_back || lead_in.iter().any(|it| it.value_of().is_some() && is_kept(it)))
    {
        for mention in lead_in.iter_mut().filter(|mention| !is_kept(mention)) {
            let Mention { text, bytes, .. } = std::mem::take(mention);
            *mention = Mention { text, bytes, words: vec![String::new()], is_function: true, ..Mention::default() };
        }
    }
}

pub(super) fn settle(mentions: &mut [Mention], question: &Question, frame: &Frame, books: &Books) {
    let has_value = mentions.iter().any(|mention| mention.value_of().is_some());
    let holds_counts = |mention: &Mention| match mention.target {
        Target::Column { place, .. } => {
            frame.shape.columns[place].kind == ColumnKind::Number && !is_money(&frame.shape.columns[place])
        }
        _ => false,
    };
    let has_counts = mentions.iter().any(holds_counts);
    let asks_size = question.plan.goal == Goal::Amount && !mentions.iter().any(Mention::asks_count);
    for at in 0..mentions.len() {
        // "High discount" is one value of the discount band, and "the Paseo product" one product.
        let neighbours = [at.wrapping_sub(1), at + 1].map(|at| mentions.get(at).and_then(Mention::value_of));
        let mention = &mut mentions[at];
        let is_in_name = |place: &usize| mention.words.iter().all(|word| books.names[*place].contains(word));
        let is_counted =
            mention.is_unknown() && (has_counts || neighbours[0].is_some()) && WORDS.values.people.is(&mention.words);
        if is_counted
            || mention.sense.is_none() && mention.value_of().is_none() && neighbours.iter().flatten().any(is_in_name)
        {
            (mention.target, mention.is_function) = (Target::Nothing, true);
        }
        let is_named = |name: &Vec<String>| mention.words.iter().all(|word| name.contains(word));
        if mention.is(Sense::Paper) && !has_value && !books.names.iter().chain([&books.title]).any(is_named) {
            mention.sense = None;
        } else if mention.is_unknown() && has_value && WORDS.values.occasion.is(&mention.words) {
            mention.sense = Some(Sense::Paper);
        }
        let is_sale = mention.text.eq_ignore_ascii_case("sale") && mention.is(Sense::Revenue);
        if is_sale {
            (mention.target, mention.sense) = (Target::Nothing, Some(Sense::Earns));
        }
        let implied =
            if mention.is(Sense::Loss) { books.profit } else { mention.sense.and_then(|sense| books.party(sense)) };
        if let Some(place) = implied.filter(|_| mention.target == Target::Nothing) {
            mention.target = Target::Column { place, is_whole: true };
            mention.threshold = (mention.is(Sense::Loss) && !asks_size).then_some((Ordering::Less, false));
        }
        mention.names_rows = matches!(mention.sense, Some(Sense::Deal | Sense::Row | Sense::Event | Sense::Paper))
            || is_sale
            || mention.names_stage() && mention.text.ends_with('s')
            || mention.target == Target::Table
            || mention.value_of().is_some() && WORDS.values.countable.ends(&mention.words);
        if let Target::Column { place, .. } = mention.target {
            let column = &frame.shape.columns[place];
            mention.kind = Some(column.kind);
            mention.names_rows |= column.kind == ColumnKind::Identifier && mention.sense.is_none();
            // A column of counts, such as "Payments", has no direction.
            mention.sense = mention.sense.filter(|sense| !sense.is_money() || is_money(column));
            mention.names_rows &= column.kind != ColumnKind::Number;
        }
    }
    for at in 0..mentions.len() {
        if mentions[at].target == Target::Nothing {
            attach_negation(mentions, at);
        }
    }
}

/// Gives a "not", an "excluding" or a "minus" to the words that it is about. One that is about nothing stays unknown.
fn attach_negation(mentions: &mut [Mention], at: usize) {
    let next = (at + 1..mentions.len()).find(|next| !mentions[*next].is_function && !mentions[*next].is(Sense::Filler));
    let is_next = |wanted: fn(&Mention) -> bool| next.is_some_and(|next| wanted(&mentions[next]));
    let follows = mentions[at].is_word(&["aside", "excluded"]) || mentions[at].words == ["left", "out"];
    let takes_off_sum =
        !follows && is_next(|it| it.measures() && it.value_of().is_none() && !it.sense.is_some_and(Sense::is_verb));
    let says_none = mentions[at].is_word(&["no", "not", "never"])
        || mentions.get(at + 1).is_some_and(|it| it.is_word(&["a", "any"]));
    match mentions[at].sense {
        Some(Sense::Minus) if is_next(|it| it.time.is_some()) => mentions[at].sense = Some(Sense::Filler),
        // "Revenue excluding tax" is not the revenue of the rows that have no tax.
        Some(Sense::Minus | Sense::Not) if takes_off_sum && !says_none => mentions[at].sense = Some(Sense::Minus),
        Some(Sense::Minus | Sense::Not) => {
            let is_negatable = |it: &Mention| {
                it.narrows() || matches!(it.target, Target::Column { .. }) && !it.sense.is_some_and(Sense::is_money)
            };
            let near: Vec<_> =
                if follows { (0..at).rev().take(2).collect() } else { (at + 1..mentions.len()).take(5).collect() };
            let mut next = near.into_iter().find(|near| is_negatable(&mentions[*near]));
            (mentions[at].sense, mentions[at].is_function) = (None, next.is_some());
            while let Some(negated) = next {
                mentions[negated].is_negated = true;
                let is_joined = mentions.get(negated + 1).is_some_and(|it| it.is_word(&["and", "or", "nor"]));
                let is_alike = |it: &Mention| {
                    it.value_of().is_some() && (is_joined || it.value_of() == mentions[negated].value_of())
                };
                next = Some(negated + 1 + usize::from(is_joined))
                    .filter(|after| mentions.get(*after).is_some_and(is_alike));
            }
        }
        None if mentions[at].is_word(&["before"]) && !is_next(|it| it.time.is_some()) => {
            mentions[at].is_function = false
        }
        _ => {}
    }
}
