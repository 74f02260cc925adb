//! Picks, from the facts that the store holds on a topic, those that answer a question.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use mcp_core::search::words;

use super::question::{Question, Role};
use crate::fact::{Modality, Period};
use crate::reconcile::Statement;
use crate::reconcile::conflict::{Position, Side, Yardstick};

const TREND_POINTS: usize = 3;
const LONG_TREND_POINTS: usize = 11;
const MAX_LISTED: usize = 10;

/// Sorts a lane's standing facts, given in order of precedence, into the sides to show and the earlier readings that
/// only make a trend, and says whether the sides conflict.
pub(crate) fn weigh(facts: Vec<Statement>, yardstick: &Yardstick) -> (Vec<Side>, Vec<Statement>, bool) {
    let in_conflict: Vec<_> =
        facts.iter().map(|fact| facts.iter().any(|other| yardstick.conflict(fact, other))).collect();
    let lead = facts[0].clone();
    let is_shown = |fact: &Statement| {
        fact.fact.period.is_some()
            || !Position::of(fact).differs(Position::of(&lead), 0.0)
            || yardstick.differ(fact, &lead)
                && !yardstick.has_moved_on(fact, &lead)
                && (lead.day() - fact.day()).abs() <= crate::reconcile::WINDOW_DAYS
    };
    let (mut shown, mut earlier) = (Vec::new(), Vec::new());
    for (fact, conflicts) in facts.into_iter().zip(&in_conflict) {
        if *conflicts || is_shown(&fact) { shown.push(fact) } else { earlier.push(fact) }
    }
    let sides = yardstick.group(shown);
    let is_disputed = in_conflict.contains(&true) && sides.len() > 1;
    (sides, earlier, is_disputed)
}

/// Of the leading fact of each lane, the one whose lane answers the question.
pub(crate) fn answering<'a>(question: &Question, heads: &'a [Statement], is_flow: bool) -> Option<&'a Statement> {
    let all: Vec<_> = heads.iter().collect();
    let with = |keep: &dyn Fn(&Statement) -> bool| all.iter().copied().filter(|head| keep(head)).collect::<Vec<_>>();
    let Some(asked) = &question.period else {
        return extreme(question, &all).or_else(|| latest(question, &all, is_flow));
    };
    let period = asked.period;
    let is_wanted_tense = |head: &Statement| is_ahead(head) == question.looks_ahead();
    let exact = with(&|head| head.fact.period == Some(period));
    let within = with(&|head| match head.fact.period {
        Some(own) => own != period && period.contains(own),
        None => (period.first_day()..=period.last_day()).contains(&head.date()),
    });
    // "This quarter", asked of a report, means the quarter reported; "Q3" means the latest third quarter.
    let is_named = question.tokens.iter().any(|token| token.role == Role::Time && token.is_capitalised());
    let is_like = |own: Period| own.months() == period.months() && (!is_named || is_same_season(own, period));
    let alike = with(&|head| asked.is_relative && is_wanted_tense(head) && head.fact.period.is_some_and(is_like));
    let undated = with(&|head| asked.is_relative && !is_named && is_wanted_tense(head) && head.fact.period.is_none());
    let in_tense = exact.iter().copied().filter(|head| is_wanted_tense(head)).collect();
    let choices =
        if is_flow { [in_tense, alike, exact, within, undated] } else { [in_tense, exact, within, alike, undated] };
    extreme(question, &choices[if is_flow { 3 } else { 2 }])
        .or_else(|| choices.iter().find_map(|choice| latest(question, choice, is_flow)))
}

/// The results before `lead` that are comparable with it, the latest first.
pub(crate) fn trend(question: &Question, lead: &Statement, earlier: &[Statement]) -> Vec<Statement> {
    let unit = |statement: &Statement| statement.fact.value.as_quantity().map(|quantity| quantity.unit.clone());
    let length = |statement: &Statement| statement.fact.period.map(Period::months);
    let mut points: Vec<_> = (earlier.iter())
        .filter(|point| point.fact.modality == Modality::Actual && point.is_research() == lead.is_research())
        .filter(|point| unit(point) == unit(lead) && (length(lead).is_none() || length(point) == length(lead)))
        .filter(|point| match (point.fact.period, lead.fact.period) {
            (Some(own), Some(leads)) => own < leads,
            _ => speaks_of(point) < speaks_of(lead),
        })
        .cloned()
        .collect();
    points.sort_by(|left, right| speaks_of(right).cmp(&speaks_of(left)).then(left.precedence(right)));
    points.dedup_by_key(|point| (point.fact.period, point.value_key()));
    if let Some(base) = points.iter().find(|point| point.fact.period.is_some() && point.fact.period == question.against)
    {
        return vec![base.clone()];
    }
    let is_part = question.period.as_ref().is_some_and(|asked| Some(asked.period.months()) > length(lead));
    points.truncate(if question.wants_trend() || is_part { LONG_TREND_POINTS } else { TREND_POINTS });
    points
}

/// The nearest expectation beyond `lead`.
pub(crate) fn outlook(lead: &Statement, heads: &[Statement]) -> Option<Statement> {
    let is_beyond = |head: &&Statement| match head.fact.period {
        Some(period) => period.last_day() > speaks_of(lead) && period.last_day() >= lead.date(),
        None => head.date() >= lead.date(),
    };
    let ahead = heads.iter().filter(|head| is_ahead(head) && !is_ahead(lead) && !head.is_research()).filter(is_beyond);
    ahead.min_by_key(|head| (head.fact.period.is_none(), head.fact.period)).cloned()
}

/// Groups statements into a list's entries, keeping those that best match the question's telling words. Those about
/// the `named` entities come first.
pub(crate) fn list_entries(
    statements: Vec<Statement>,
    telling: &[String],
    named: &[i64],
) -> (Vec<Vec<Statement>>, usize) {
    let matches = |statement: &Statement| {
        let fact = &statement.fact;
        let count = |text: &str| {
            let stems: HashSet<_> = words(text).into_iter().collect();
            telling.iter().filter(|stem| stems.contains(*stem)).count()
        };
        let own = count(&format!("{} {} {}", fact.subject, fact.predicate.topic().replace('_', " "), fact.value));
        (own, count(&fact.verbatim_quote))
    };
    let mut scored: Vec<_> = statements.into_iter().map(|statement| (matches(&statement), statement)).collect();
    let best = scored.iter().map(|(score, _)| *score).max().unwrap_or_default();
    scored.retain(|(score, _)| if best.0 > 0 { score.0 == best.0 } else { *score == best });
    let is_elsewhere = |statement: &Statement| !named.contains(&statement.subject);
    scored.sort_by(|(_, left), (_, right)| is_elsewhere(left).cmp(&is_elsewhere(right)).then(left.precedence(right)));
    let mut entries: Vec<Vec<Statement>> = Vec::new();
    let mut places = HashMap::new();
    for (_, statement) in scored {
        // Where one value holds at a time, the latest speaks for its lane.
        let key = (statement.subject, statement.lane.unwrap_or_else(|| statement.signal_key()));
        let place = *places.entry(key).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(entry) if entry[0].signal_key() == statement.signal_key() => entry.push(statement),
            Some(_) => {}
            None => entries.push(vec![statement]),
        }
    }
    let left_out = entries.len().saturating_sub(MAX_LISTED);
    entries.truncate(MAX_LISTED);
    (entries, left_out)
}

/// The day that a statement describes: the end of its period, or its own date.
pub(crate) fn speaks_of(statement: &Statement) -> NaiveDate {
    statement.fact.period.map_or(statement.date(), Period::last_day)
}

fn is_ahead(statement: &Statement) -> bool {
    match statement.fact.modality {
        Modality::Actual => false,
        Modality::Forecast => true,
        Modality::Conditional => statement.fact.period.is_some(),
    }
}

fn is_same_season(left: Period, right: Period) -> bool {
    chrono::Datelike::month(&left.last_day()) == chrono::Datelike::month(&right.last_day())
}

fn latest<'a>(question: &Question, heads: &[&'a Statement], is_flow: bool) -> Option<&'a Statement> {
    let looks_ahead = question.looks_ahead();
    let last_report =
        heads.iter().filter(|head| head.fact.period.is_some() && !is_ahead(head)).map(|head| head.date()).max();
    let rank = |head: &Statement| {
        let day = match (is_ahead(head), head.fact.period) {
            (true, _) => head.date(),
            // A flow with no period says less than one with a period, unless it was said after the last of those.
            (false, None) if is_flow && Some(head.date()) <= last_report => NaiveDate::MIN,
            (false, _) => speaks_of(head).min(head.date()),
        };
        let nearest =
            Reverse(head.fact.period.filter(|_| is_ahead(head)).map(Period::last_day).unwrap_or(NaiveDate::MAX));
        let has_unit = !head.fact.value.lacks_currency();
        (!head.is_research(), is_ahead(head) == looks_ahead, day, nearest, head.fact.period, has_unit)
    };
    heads.iter().copied().max_by(|left, right| rank(left).cmp(&rank(right)).then(right.precedence(left)))
}

/// The highest or lowest result, where the question asks for one. Only periods of the shortest length compete.
fn extreme<'a>(question: &Question, heads: &[&'a Statement]) -> Option<&'a Statement> {
    let sign = match (question.wants_highest(), question.wants_lowest()) {
        (true, false) => 1.0,
        (false, true) => -1.0,
        _ => return None,
    };
    let results = heads.iter().copied().filter(|head| !is_ahead(head) && !head.is_research());
    let measured =
        results.filter_map(|head| Some((head, head.fact.period?.months(), head.fact.value.as_quantity()?.number)));
    let best = measured.max_by(|left, right| right.1.cmp(&left.1).then((sign * left.2).total_cmp(&(sign * right.2))));
    best.map(|(head, ..)| head)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reconcile::statement;
    use crate::vocabulary::Vocabulary;

    #[test]
    fn the_question_picks_its_period_and_its_tense() {
        let heads = [
            "10 period=2025-Q3 day=10",
            "30 period=2025-Q4 day=10",
            "70 period=2025 day=10",
            "20 period=2026-Q1 day=100",
            "99 period=2026-Q2 day=100 type=research",
            "40 period=2026-Q3 day=100 modality=forecast",
            "5 day=100",
        ]
        .map(statement);
        for (text, expected) in [
            ("What is revenue?", Some(20.0)),
            ("What was revenue in Q4 2025?", Some(30.0)),
            ("What was revenue in 2025?", Some(70.0)),
            ("What was revenue in Q1 2019?", None),
            ("What was revenue this quarter?", Some(20.0)),
            ("What revenue do we expect?", Some(40.0)),
            ("What was our highest revenue?", Some(30.0)),
        ] {
            let today = NaiveDate::from_ymd_opt(2026, 12, 1).unwrap();
            let question = Question::read(text, None, today, &Vocabulary::built_in());
            let found = answering(&question, &heads, true).and_then(|head| head.fact.value.as_quantity());
            assert_eq!(found.map(|quantity| quantity.number), expected, "{text}");
        }
    }
}
