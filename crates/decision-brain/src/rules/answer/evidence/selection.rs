//! Picks, from the facts that the store holds on a topic, those that answer a question.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::NaiveDate;
use mcp_core::search::words;

use crate::domain::fact::Modality;
use crate::domain::figure::Operation;
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::domain::time::Period;
use crate::rules::answer::question::{Basis, Question, WordRole};
use crate::rules::reconcile::conflict::{Comparison, Position, Side};

/// A source dated up to this long after a period is taken to report on it.
const REPORTING_DAYS: i64 = 45;
const TREND_POINTS: usize = 3;
const LONG_TREND_POINTS: usize = 11;
const MAX_LISTED: usize = 10;

/// Sorts a group's standing facts, given in order of precedence, into the sides to show and the earlier readings that
/// only make a trend, and says whether the sides conflict.
pub(crate) fn weigh(facts: Vec<Statement>, comparison: &Comparison) -> (Vec<Side>, Vec<Statement>, bool) {
    let in_conflict: Vec<_> =
        facts.iter().map(|fact| facts.iter().any(|other| comparison.conflict(fact, other))).collect();
    let lead = plain_lead(&facts).unwrap_or(&facts[0]).clone();
    let is_shown = |fact: &Statement| {
        // A slightly different figure is a trend only if the same kind of source gave it on an earlier day.
        let is_trend = fact.day() < lead.day() && fact.is_actual() && fact.is_research() == lead.is_research();
        fact.fact.period.is_some() && !(is_trend && comparison.are_of_different_days(fact, &lead))
            || states_the_same(fact, &lead)
            || fact.is_conditional() && fact.day() >= lead.day()
            || (comparison.differ(fact, &lead) || !is_trend && !is_ahead(fact))
                && !comparison.has_moved_on(fact, &lead)
                && !(is_trend && comparison.are_of_different_days(fact, &lead))
                && (lead.day() - fact.day()).abs() <= WINDOW_DAYS
    };
    let (mut shown, mut earlier) = (Vec::new(), Vec::new());
    for (fact, conflicts) in facts.into_iter().zip(&in_conflict) {
        if *conflicts || is_shown(&fact) { shown.push(fact) } else { earlier.push(fact) }
    }
    let has_conflict = in_conflict.contains(&true);
    // Figures within the tolerance are one side of a dispute. With none, only the same figure bears another out.
    let exact = Comparison::default();
    let mut sides = sides_by_condition(shown, if has_conflict { comparison } else { &exact });
    let is_disputed = has_conflict && sides.len() > 1;
    if !is_disputed {
        sides.sort_by_key(|side| (side[0].is_research(), side[0].is_conditional(), side[0].fact.undated));
    }
    (sides, earlier, is_disputed)
}

/// Of a group's facts in order of precedence, the first that hangs on no condition, unless only research has one.
pub(crate) fn plain_lead(facts: &[Statement]) -> Option<&Statement> {
    facts.iter().find(|fact| !fact.is_conditional() && fact.is_research() == facts[0].is_research())
}

/// Whether two facts differ by no more than their rounding.
pub(crate) fn states_the_same(left: &Statement, right: &Statement) -> bool {
    !Position::of(left).differs(Position::of(right), 0.0)
}

/// Sorts facts into sides, keeping each condition apart: "9 months if we hire" does not support a plain "9 months".
pub(crate) fn sides_by_condition(facts: Vec<Statement>, comparison: &Comparison) -> Vec<Side> {
    let mut scenarios: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for fact in facts {
        scenarios.entry(fact.fact.condition.as_deref().map(str::to_lowercase)).or_default().push(fact);
    }
    let mut sides: Vec<_> = scenarios.into_values().flat_map(|facts| comparison.sort_into_sides(facts)).collect();
    let first = |side: &Side| side.iter().min_by(|left, right| left.precedence(right)).cloned();
    sides.sort_by(|left, right| first(left).zip(first(right)).map_or(Ordering::Equal, |(a, b)| a.precedence(&b)));
    sides
}

/// Of the leading fact of each group, the one whose group answers the question.
pub(crate) fn answering<'a>(question: &Question, leaders: &'a [Statement], is_flow: bool) -> Option<&'a Statement> {
    let all: Vec<_> = leaders.iter().collect();
    let with =
        |keep: &dyn Fn(&Statement) -> bool| all.iter().copied().filter(|leader| keep(leader)).collect::<Vec<_>>();
    let Some(asked) = &question.period else {
        return latest(question, &all, is_flow);
    };
    let period = asked.period;
    let is_wanted_tense = |leader: &Statement| is_ahead(leader) == question.plan.looks_ahead();
    let exact = with(&|leader| leader.fact.period == Some(period));
    let within = with(&|leader| match leader.fact.period {
        Some(own) => own != period && period.contains(own),
        None => leader.is_placed_in_time() && (period.first_day()..=period.last_day()).contains(&leader.date()),
    });
    // "This quarter", asked of a report, means the quarter reported; "Q3" means the latest third quarter.
    let is_named = question.tokens.iter().any(|token| token.role == WordRole::Time && token.is_capitalised());
    let is_like = |own: Period| own.months() == period.months() && (!is_named || is_same_season(own, period));
    let alike = with(&|leader| asked.is_relative && is_wanted_tense(leader) && leader.fact.period.is_some_and(is_like));
    let undated =
        with(&|leader| asked.is_relative && !is_named && is_wanted_tense(leader) && leader.fact.period.is_none());
    let in_tense = exact.iter().copied().filter(|leader| is_wanted_tense(leader)).collect();
    // The months that a year has had say more of its result than its budget or the year before.
    let is_part = |leader: &Statement| leader.fact.period.is_some() || !is_flow && period.months() > 1;
    let parts = within.iter().copied().filter(|leader| is_part(leader) && is_wanted_tense(leader)).collect();
    let choices = if is_flow {
        [in_tense, parts, alike, exact, within, undated]
    } else {
        [in_tense, parts, exact, within, alike, undated]
    };
    choices.iter().find_map(|choice| latest(question, choice, is_flow))
}

/// What was expected of the period of a result, where the question speaks of a plan.
pub(crate) fn plan_for(question: &Question, result: &Statement, leaders: &[Statement]) -> Option<Statement> {
    let period = result.fact.period.filter(|_| question.plan.basis != Basis::Result)?;
    leaders
        .iter()
        .find(|leader| is_ahead(leader) && leader.fact.period == Some(period) && !leader.is_research())
        .cloned()
}

/// The last day on which a figure with no period is taken to report on this one.
pub(crate) fn reported_by(period: Period) -> NaiveDate {
    period.last_day() + chrono::Days::new(REPORTING_DAYS as u64)
}

/// The result for an expectation's period. Failing that, the latest for a part of it, or the nearest with no period.
pub(crate) fn result_for(expectation: &Statement, results: &[Statement]) -> Option<Statement> {
    let period = expectation.fact.period?;
    let own = || results.iter().filter(|result| result.is_actual() && !result.is_research());
    let dated = own().filter(|result| result.fact.period.is_some_and(|own| period.contains(own)));
    let by_period = dated.min_by(|left, right| {
        let rank = |result: &Statement| Reverse((result.fact.period == Some(period), result.fact.period));
        rank(left).cmp(&rank(right)).then(left.precedence(right))
    });
    let days = period.first_day().max(expectation.date())..=reported_by(period);
    let undated = own().filter(|result| result.fact.period.is_none() && days.contains(&result.date()));
    let nearest = undated.min_by(|left, right| {
        let rank = |result: &Statement| (result.date() < period.last_day(), (result.date() - period.last_day()).abs());
        rank(left).cmp(&rank(right)).then(left.precedence(right))
    });
    by_period.or(nearest).cloned()
}

/// The results before `lead` that are comparable with it, the latest first.
pub(crate) fn trend(question: &Question, lead: &Statement, earlier: &[Statement]) -> Vec<Statement> {
    let unit = |statement: &Statement| statement.fact.value.as_quantity().map(|quantity| quantity.unit.clone());
    let length = |statement: &Statement| statement.fact.period.map(Period::months);
    let mut points: Vec<_> = (earlier.iter())
        .filter(|point| point.fact.modality == Modality::Actual && point.is_research() == lead.is_research())
        .filter(|point| point.is_placed_in_time() && lead.is_placed_in_time())
        .filter(|point| unit(point) == unit(lead) && (length(lead).is_none() || length(point) == length(lead)))
        .filter(|point| match (point.fact.period, lead.fact.period) {
            (Some(own), Some(leads)) => (own, point.date()) < (leads, lead.date()),
            _ => speaks_of(point) < speaks_of(lead),
        })
        .cloned()
        .collect();
    // Beside a figure with no period, a quarter's total would pass for one of the months.
    let shortest = points.iter().filter_map(length).min();
    points.retain(|point| length(point).is_none() || length(point) == shortest);
    points.sort_by(|left, right| speaks_of(right).cmp(&speaks_of(left)).then(left.precedence(right)));
    points.dedup_by_key(|point| (point.fact.period, point.value_key()));
    if let Some(base) = points.iter().find(|point| point.fact.period.is_some() && point.fact.period == question.against)
    {
        return vec![base.clone()];
    }
    let is_part = question.period.as_ref().is_some_and(|asked| Some(asked.period.months()) > length(lead));
    points.truncate(
        if matches!(question.plan.operation, Operation::List | Operation::Difference | Operation::PercentChange)
            || is_part
        {
            LONG_TREND_POINTS
        } else {
            TREND_POINTS
        },
    );
    points
}

/// The nearest expectation beyond `lead` that no result has answered yet.
pub(crate) fn outlook(lead: &Statement, leaders: &[Statement]) -> Option<Statement> {
    let is_beyond = |leader: &&Statement| match leader.fact.period {
        Some(period) => period.last_day() > speaks_of(lead) && period.last_day() >= lead.date(),
        None => leader.date() >= lead.date(),
    };
    let ahead =
        leaders.iter().filter(|leader| is_ahead(leader) && !is_ahead(lead) && !leader.is_research()).filter(is_beyond);
    let last_result = leaders.iter().filter(|leader| leader.is_actual() && !leader.is_research());
    let last_result = last_result.filter(|leader| leader.fact.period.is_some()).map(Statement::described_day).max();
    let ahead = ahead.filter(|leader| leader.fact.period.is_none_or(|period| Some(period.last_day()) > last_result));
    ahead.min_by_key(|leader| (leader.fact.period.is_none(), leader.fact.period)).cloned()
}

/// Groups statements into a list's entries, keeping those that best match the question's keywords. Those about
/// the `named` entities come first.
pub(crate) fn list_entries(
    statements: Vec<Statement>,
    keywords: &[String],
    named: &[i64],
) -> (Vec<Vec<Statement>>, usize) {
    let matches = |statement: &Statement| {
        let fact = &statement.fact;
        let count = |text: &str| {
            let stems: HashSet<_> = words(text).into_iter().collect();
            keywords.iter().filter(|stem| stems.contains(*stem)).count()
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
        // Where one value holds at a time, the latest speaks for its group.
        let key = (statement.subject, statement.group.unwrap_or_else(|| statement.signal_key()));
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

pub(crate) fn is_ahead(statement: &Statement) -> bool {
    match statement.fact.modality {
        Modality::Actual => false,
        Modality::Forecast => true,
        Modality::Conditional => statement.fact.period.is_some(),
    }
}

fn is_same_season(left: Period, right: Period) -> bool {
    chrono::Datelike::month(&left.last_day()) == chrono::Datelike::month(&right.last_day())
}

fn latest<'a>(question: &Question, leaders: &[&'a Statement], is_flow: bool) -> Option<&'a Statement> {
    let looks_ahead = question.plan.looks_ahead();
    let last_report = leaders
        .iter()
        .filter(|leader| leader.fact.period.is_some() && !is_ahead(leader) && !leader.fact.undated)
        .map(|leader| leader.date())
        .max();
    let rank = |leader: &Statement| {
        let day = match (is_ahead(leader), leader.fact.period) {
            (true, _) => leader.date(),
            // A flow with no period says less than one with a period, unless it was said after the last of those.
            (false, None) if is_flow && Some(leader.date()) <= last_report => NaiveDate::MIN,
            (false, _) => leader.described_day(),
        };
        let nearest =
            Reverse(leader.fact.period.filter(|_| is_ahead(leader)).map(Period::last_day).unwrap_or(NaiveDate::MAX));
        let has_unit = !leader.fact.value.lacks_currency();
        // "The target" is the one for the longest period that is still to end, and not next month's forecast.
        let is_target = |period: &Period| question.plan.basis == Basis::Target && period.last_day() >= question.today;
        let reach = leader.fact.period.filter(is_target).map(|period| (period.months(), period.last_day()));
        (
            !leader.is_research(),
            is_ahead(leader) == looks_ahead,
            !leader.is_conditional(),
            leader.is_placed_in_time(),
            reach,
            day,
            nearest,
            leader.fact.period,
            has_unit,
        )
    };
    leaders.iter().copied().max_by(|left, right| rank(left).cmp(&rank(right)).then(right.precedence(left)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::statement::statement;
    use crate::vocabulary::Vocabulary;

    #[test]
    fn the_question_picks_its_period_and_its_tense() {
        let leaders = [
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
        ] {
            let today = NaiveDate::from_ymd_opt(2026, 12, 1).unwrap();
            let question = Question::read(
                text,
                None,
                crate::rules::answer::question::Dating { today, fiscal_year_start: 1 },
                &Vocabulary::built_in(),
            );
            let found = answering(&question, &leaders, true).and_then(|leader| leader.fact.value.as_quantity());
            assert_eq!(found.map(|quantity| quantity.number), expected, "{text}");
        }
    }
}
