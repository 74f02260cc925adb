//! Judges whether facts are what a question asked for: each of its words, its time and its operation must have a match.

use std::collections::HashSet;
use std::sync::LazyLock;

use mcp_core::search::words;

use super::{Agreement, Finding, StatedFigure};
use crate::domain::figure::Operation;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::domain::time::Timeframe;
use crate::rules::answer::passages::scope::own_words;
use crate::rules::answer::question::{Basis, Cue, Goal, Piece, PieceKind, Premise, Question, QuestionWord, WordRole};
use crate::rules::answer::working::{Part, Unplaced};
use crate::rules::wording::owned_label;
use crate::vocabulary::timing::is_outflow;

/// The words that tie a qualifier to a measure: "spend on travel", "revenue without refunds".
const LINKS: [&str; 13] =
    ["of", "for", "from", "in", "at", "on", "to", "per", "by", "with", "without", "excluding", "via"];

/// The verbs by which any cost is asked for.
const PAYING: &str = "spend spent pay paid cost";

/// The plan's operation, unless its words are part of the measure's name, as in "average contract value".
pub(crate) fn operation_of(question: &Question) -> Operation {
    let (plan, naming) = (&question.plan, question.stems_of(&[WordRole::Cue]));
    let is_name = |piece: &Piece| {
        piece.cue() == Some(Cue::Operation(plan.operation)) && piece.stems.iter().all(|stem| naming.contains(stem))
    };
    let is_named = plan.pieces.iter().any(|piece| !piece.stems.is_empty() && is_name(piece));
    if is_named { plan.inner.unwrap_or(Operation::Lookup) } else { plan.operation }
}

/// The places of the question's words that neither name what was looked up nor stand in one of these statements.
pub(crate) fn unbound(question: &Question, statements: &[&Statement]) -> Vec<usize> {
    static LIGHT: LazyLock<HashSet<String>> =
        LazyLock::new(|| words(include_str!("light_words.txt")).into_iter().collect());
    let is_threshold =
        |piece: &Piece| question.plan.thresholds.iter().any(|it| piece.kind == PieceKind::Amount(it.amount.clone()));
    let operators = question.plan.pieces.iter().filter(|piece| !piece.is_content() || is_threshold(piece));
    let operators = operators.flat_map(|piece| &piece.stems);
    let operators: Vec<_> = operators.collect();
    let mut open: Vec<_> =
        (0..question.tokens.len()).filter(|at| question.tokens[*at].role == WordRole::Open).collect();
    let keep_lacking = |open: &mut Vec<usize>, has: &dyn Fn(&String) -> bool| {
        open.retain(|at| !question.tokens[*at].stems.iter().all(has));
    };
    keep_lacking(&mut open, &|stem| operators.contains(&stem) || LIGHT.contains(stem));
    if !open.is_empty() {
        let text = |Statement { fact, .. }: &Statement| {
            let condition = fact.condition.as_deref().unwrap_or_default();
            format!("{} {} {} {} {condition}", own_words(fact), fact.subject, fact.value, fact.source_ref)
        };
        let mut stated: HashSet<_> = statements.iter().flat_map(|statement| words(&text(statement))).collect();
        if statements.iter().any(|statement| is_outflow(&statement.fact.predicate.topic_stems())) {
            stated.extend(words(PAYING));
        }
        keep_lacking(&mut open, &|stem| stated.contains(stem));
    }
    open
}

/// The name or qualifier of the question that statements on `label` have no match for.
pub(crate) fn unmet(question: &Question, label: &str, statements: &[&Statement], is_figure: bool) -> Option<Unplaced> {
    let lead = statements.first().filter(|_| !question.is_decision())?;
    // A metric has parts, such as a region's, but "our runway for the board" is still our runway.
    let has_parts = lead.fact.predicate.family() == "metric";
    if is_figure && !has_parts && question.plan.is_about_us {
        return None;
    }
    if let Some(term) = question.plan.terms.first().filter(|_| has_parts && names_another_metric(question, lead)) {
        let (words, near, sources) = (term.text.clone(), vec![owned_label(lead, label)], vec![lead.source]);
        return Some(Unplaced { part: Part::Measure, words, near, near_cells: Vec::new(), sources, closeness: 0.5 });
    }
    let supposed_from = question.tokens.iter().position(|token| {
        question.plan.premise == Premise::Supposed && ["if", "once", "when", "unless"].contains(&&*token.written)
    });
    let mut places = unbound(question, statements);
    places.retain(|at| *at < supposed_from.unwrap_or(usize::MAX) && narrows(question, *at, has_parts));
    let mut unmet: Vec<_> = places.iter().map(|at| question.tokens[*at].written.as_str()).collect();
    if has_parts && lead.subject == VENTURE && !question.has_several_topics() && !question.is_named_in(lead) {
        unmet.extend(question.names.first().map(|named| named.written.as_str()));
    }
    let is_name = places.iter().any(|at| is_name(&question.tokens[*at], *at)) || places.is_empty();
    let near = if is_figure {
        format!("{}{}", owned_label(lead, label), if lead.fact.segment.is_none() { " as a whole" } else { "" })
    } else {
        format!("{label} in general")
    };
    (!unmet.is_empty()).then(|| Unplaced {
        part: if is_name { Part::Subject } else { Part::Qualifier },
        words: unmet.join(" "),
        near: vec![near],
        near_cells: Vec::new(),
        sources: vec![lead.source],
        closeness: 0.6,
    })
}

/// Whether the one thing asked for is made of two metrics' names, as "profit margin" and "revenue per customer" are.
fn names_another_metric(question: &Question, lead: &Statement) -> bool {
    let mut stated = words(&lead.fact.verbatim_quote);
    stated.extend(lead.fact.predicate.topic_stems());
    let is_other = |topic: &str| !words(&topic.replace('_', " ")).iter().all(|stem| stated.contains(stem));
    !question.has_several_topics()
        && question.targets.iter().any(|target| target == lead.fact.predicate.as_str())
        && question.targets.iter().filter_map(|target| target.strip_prefix("metric:")).any(is_other)
}

/// The part of the question that a finding does not answer for, if there is one.
pub(crate) fn misfit(question: &Question, finding: &Finding) -> Option<Unplaced> {
    match finding {
        Finding::Figure(figure) => unmet(question, &figure.label, &finding.leading_statements(), true)
            .or_else(|| other_time(question, figure))
            .or_else(|| other_operation(question, figure)),
        Finding::List(list) => unmet(question, &list.label, &finding.leading_statements(), false),
        Finding::Ranking(_) => None,
    }
}

/// The fact whose number is the one answer to the question, if every part of the question is bound to it.
pub(crate) fn sole_answer<'a>(question: &Question, findings: &'a [Finding]) -> Option<&'a Statement> {
    let Some(Finding::Figure(figure)) = findings.first() else { return None };
    let (lead, plan) = (&figure.sides[0][0], &question.plan);
    let is_one_number = lead.fact.value.as_quantity().is_some_and(|quantity| quantity.max.is_none())
        && (findings.len() == 1 && !question.has_several_topics()
            || question.proposal.is_some() && !figure.is_background)
        && plan.times.len() < 2
        && plan.range.is_none()
        && plan.thresholds.is_empty()
        && matches!(plan.goal, Goal::Value | Goal::Amount | Goal::Truth)
        && matches!(operation_of(question), Operation::Lookup | Operation::Count | Operation::Sum);
    let is_in_tense = match plan.premise {
        Premise::Supposed => question.words_of_condition(lead) > 0,
        _ => lead.is_actual() != plan.looks_ahead() && !lead.is_conditional() || plan.basis == Basis::Target,
    };
    let is_bound = lead.fact.predicate.family() != "metric" || unbound(question, &[lead]).is_empty();
    (is_one_number && is_in_tense && is_bound && is_settled(figure) && is_for_the_time(question, figure))
        .then_some(lead)
}

/// A later statement of one period's figure restates it. Any other disagreement leaves no one number.
fn is_settled(figure: &StatedFigure) -> bool {
    let lead = &figure.sides[0][0];
    let rivals =
        || figure.sides.iter().skip(1).map(|side| &side[0]).filter(|other| other.fact.modality == lead.fact.modality);
    let is_restated = lead.fact.period.is_some() && rivals().all(|other| other.date() < lead.date());
    is_restated
        || figure.agreement == Agreement::Agreed
            && rivals().all(|other| other.is_research() || other.date() < lead.date())
}

fn is_for_the_time(question: &Question, figure: &StatedFigure) -> bool {
    let lead = &figure.sides[0][0];
    let Some(time) = question.plan.times.first() else { return true };
    let Some(period) = lead.fact.period else {
        return (time.frame.first..=time.frame.last).contains(&lead.date())
            && (!figure.is_flow || time.frame.months() == 1);
    };
    let is_running = time.frame.last >= question.today;
    match (figure.is_flow || lead.unit() == "percent", time.frame.months()) {
        (true, 0) => false,
        (_, months) if months == period.months() && (time.period == Some(period) || names_no_year(question)) => true,
        (true, _) => false,
        (false, _) if !question.targets.iter().any(|target| target == lead.fact.predicate.as_str()) => false,
        (false, _) => period.last_day() == time.frame.last || is_running && time.frame.contains(period.into()),
    }
}

/// Whether it says "March" or "Q3", which is the latest such period on record.
fn names_no_year(question: &Question) -> bool {
    let is_named = question.tokens.iter().any(|token| token.role == WordRole::Time && token.is_capitalised());
    is_named && question.period.is_some_and(|asked| asked.is_relative)
}

/// "Last month" is not answered by an earlier month, though "this quarter", asked of a report, is the one reported.
fn other_time(question: &Question, figure: &StatedFigure) -> Option<Unplaced> {
    let (asked, lead) = (question.period?, &figure.sides[0][0]);
    let stated = lead.fact.period.filter(|_| asked.period.last_day() < question.today && !names_no_year(question))?;
    (!asked.period.contains(stated) && !question.is_decision()).then(|| Unplaced {
        part: Part::Period,
        words: Timeframe::from(asked.period).in_words(),
        near: vec![format!("{} in {}", owned_label(lead, &figure.label), stated.in_words())],
        near_cells: Vec::new(),
        sources: vec![lead.source],
        closeness: 0.8,
    })
}

/// A stated figure is no mean, share or ratio. It does answer for a change, since its trend follows it.
fn other_operation(question: &Question, figure: &StatedFigure) -> Option<Unplaced> {
    let (lead, operation) = (&figure.sides[0][0], operation_of(question));
    let is_computed = matches!(operation, Operation::Mean | Operation::Median | Operation::Share | Operation::Ratio);
    // "Our average burn" and "what percentage churns" may be just what the fact states.
    let is_stated = lead.unit() == "percent" && !question.has_several_topics()
        || lead.fact.period.is_none() && !matches!(operation, Operation::Share | Operation::Ratio);
    (is_computed && !is_stated && lead.fact.predicate.family() == "metric" && !question.is_decision()).then(|| {
        Unplaced {
            part: Part::Operation,
            words: operation.to_string(),
            near: vec![owned_label(lead, &figure.label)],
            near_cells: Vec::new(),
            sources: vec![lead.source],
            closeness: 0.5,
        }
    })
}

/// Whether the word at this place narrows what is asked for. For a metric, so does what we did: "did we add".
fn narrows(question: &Question, at: usize, is_metric: bool) -> bool {
    let before = question.tokens[..at].iter().rev().map(|token| token.written.to_lowercase());
    let before =
        before.into_iter().find(|word| !["the", "our", "a", "an", "my"].contains(&&**word)).unwrap_or_default();
    is_name(&question.tokens[at], at)
        || is_metric && (question.owns_figure(at, 1) || LINKS.contains(&&*before) || ["we", "i"].contains(&&*before))
}

fn is_name(token: &QuestionWord, at: usize) -> bool {
    token.is_possessive || at > 0 && token.names_something()
}
