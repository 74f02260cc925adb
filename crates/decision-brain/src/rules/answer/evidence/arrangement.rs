//! Decides whether the facts or the passages lead a brief, and notes what was looked for in vain.

use std::collections::HashSet;

use mcp_core::search::{Mode, words};
use mcp_core::wording::joined;

use super::{Evidence, Finding, FoundPassage};
use crate::domain::statement::Statement;
use crate::rules::answer::passages::scope::{own_words, rows_with_headers, speaks_of_owner};
use crate::rules::answer::question::{Goal, Question, QuestionWord, WordRole};
use crate::text::language::written_sentences;

const MAX_LEADING_PASSAGES: usize = 4;
const MAX_CONTEXT_PASSAGES: usize = 2;
/// The share of the question that a passage must have, to be given beside the facts.
const CONTEXT_COVERAGE: f64 = 0.5;

/// Whether the facts leave some of the question open.
pub(crate) fn needs_passages(question: &Question, findings: &[Finding]) -> bool {
    findings.is_empty() || question.plan.goal == Goal::Explanation || !unexplained(question, findings).is_empty()
}

/// The evidence in the order in which it answers. `missing` are the topics that have no facts.
pub(crate) fn arrange(
    question: &Question,
    mut findings: Vec<Finding>,
    mut passages: Vec<FoundPassage>,
    missing: &[String],
    mode: Option<Mode>,
) -> Evidence {
    let open = unexplained(question, &findings);
    let is_figure =
        matches!(findings.first(), Some(Finding::Figure(_)) | None) && !question.stems_of(&[WordRole::Cue]).is_empty();
    let qualifiers = if is_figure { unmet_qualifiers(question, findings.first(), &open) } else { Vec::new() };
    let owners = question.names.iter().filter(|named| named.is_owner).map(|named| named.written.as_str());
    let strangers = qualifiers.iter().filter(|token| token.names_something()).map(|token| token.written.as_str());
    let owners: Vec<_> = owners.filter(|_| findings.is_empty()).chain(strangers).collect();
    let mut gaps = Vec::new();
    if is_figure && !owners.is_empty() && !question.plan.goal.wants_words() {
        // The company's own figure says nothing of Globex's, and neither does a passage that never names Globex.
        gaps.extend(findings.drain(..).next().map(|finding| absence(question, finding.label(), &owners)));
        let cues = question.stems_of(&[WordRole::Cue]);
        passages.retain(|found| owners.iter().any(|owner| speaks_of_owner(found, &words(owner), &cues)));
    }
    if !findings.is_empty() {
        let mut named: Vec<_> = question.names.iter().map(|named| named.written.as_str()).collect();
        named.dedup();
        gaps.extend(missing.iter().map(|label| absence(question, label, &named)));
    } else if !question.plan.goal.wants_words() {
        gaps.extend(missing.first().map(|label| absence(question, label, &owners)));
    }
    if let (Some(finding), [_, ..]) = (findings.first(), &qualifiers[..]) {
        let narrowed: Vec<_> = qualifiers.iter().map(|token| format!("“{}”", token.written)).collect();
        let (label, narrowed) = (finding.label(), joined(&narrowed));
        gaps.push(format!("No fact narrows {label} to {narrowed}, so the figure given is the overall one."));
    }
    let is_broken_out = |found: &FoundPassage| qualifiers.iter().any(|token| states_figure_for(found, token, question));
    let passages_lead = match findings.first() {
        _ if passages.is_empty() => false,
        None => true,
        Some(_) if passages.iter().any(is_broken_out) && !question.plan.goal.wants_words() => {
            passages.retain(is_broken_out);
            true
        }
        Some(finding) => is_only_background(finding, question, &open),
    };
    if passages_lead {
        passages.truncate(MAX_LEADING_PASSAGES);
        findings.truncate(1);
    } else {
        passages.retain(|found| {
            found.coverage >= CONTEXT_COVERAGE && open.iter().any(|stem| mentions(found, std::slice::from_ref(stem)))
        });
        passages.truncate(MAX_CONTEXT_PASSAGES);
    }
    Evidence { findings, passages, passages_lead, gaps, precedents: Vec::new(), mode }
}

/// The words that narrow the figure asked for, and that are still `open`.
fn unmet_qualifiers<'a>(question: &'a Question, first: Option<&Finding>, open: &[String]) -> Vec<&'a QuestionWord> {
    // A metric has parts, such as a region's, but "our runway for the board" is still our runway.
    let has_no_parts = first.is_some_and(|finding| finding.lead().fact.predicate.family() != "metric");
    if question.is_decision() || question.plan.is_about_us && has_no_parts {
        return Vec::new();
    }
    let mut qualifiers = question.qualifiers();
    qualifiers.retain(|token| token.stems.iter().any(|stem| open.contains(stem)));
    qualifiers
}

/// Whether the question wants what a finding cannot give, given the words that it leaves `open`.
fn is_only_background(finding: &Finding, question: &Question, open: &[String]) -> bool {
    match finding {
        Finding::Ranking(_) => question.plan.goal.wants_words() && open.len() > 1,
        _ if question.is_decision() => false,
        Finding::List(_) => {
            // No price on record is the price of the Voyager, if none of them names it.
            let is_unmatched = |token: &QuestionWord| {
                token.role == WordRole::Open
                    && token.names_something()
                    && token.stems.iter().any(|stem| open.contains(stem))
            };
            let names_another = question.tokens.iter().skip(1).any(is_unmatched);
            question.plan.goal == Goal::Explanation
                || question.plan.goal.wants_words() && !open.is_empty()
                || open.len() > 2
                || names_another
        }
        Finding::Figure(figure) => {
            let is_number = figure.sides[0][0].fact.value.as_quantity().is_some();
            let wants_words = question.plan.goal.wants_words()
                || is_number && matches!(question.plan.goal, Goal::Party | Goal::Choice)
                || open.len() > 3;
            question.plan.goal == Goal::Explanation || wants_words && !open.is_empty()
        }
    }
}

/// The question's open words that the findings do not have.
fn unexplained(question: &Question, findings: &[Finding]) -> Vec<String> {
    let mut open = question.stems_of(&[WordRole::Open]);
    if !open.is_empty() {
        let text = |Statement { fact, .. }: &Statement| {
            format!(
                "{} {} {} {}",
                own_words(fact),
                fact.value,
                fact.source_ref,
                fact.condition.as_deref().unwrap_or_default()
            )
        };
        let stated: HashSet<_> =
            findings.iter().flat_map(Finding::leading_statements).flat_map(|lead| words(&text(lead))).collect();
        open.retain(|stem| !stated.contains(stem));
    }
    open
}

fn absence(question: &Question, label: &str, owners: &[&str]) -> String {
    let whose = if owners.is_empty() { String::new() } else { format!(" for {}", joined(owners)) };
    let when = question.period.as_ref().map(|asked| format!(" in {}", asked.period.in_words())).unwrap_or_default();
    format!("No fact on {label}{whose}{when} is on record.")
}

fn mentions(found: &FoundPassage, stems: &[String]) -> bool {
    let stated = words(&format!("{} {}", found.passage.text, found.source_ref));
    stems.iter().all(|stem| stated.contains(stem))
}

/// Whether one sentence or row has a number, what is measured, and the word that narrows it.
fn states_figure_for(found: &FoundPassage, qualifier: &QuestionWord, question: &Question) -> bool {
    let cues = question.stems_of(&[WordRole::Cue]);
    let (text, rows) = (&found.passage.text, rows_with_headers(&found.passage.text));
    let statements = written_sentences(text).into_iter().chain(rows.iter().map(String::as_str));
    let with_numbers = statements.filter(|sentence| sentence.contains(|it: char| it.is_ascii_digit()));
    with_numbers.map(words).any(|stems| qualifier.stems.iter().chain(&cues).all(|stem| stems.contains(stem)))
}
