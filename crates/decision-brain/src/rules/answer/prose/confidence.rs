//! A brief's confidence, as docs/decision-brain.md sets out: for a fact, strength × support × freshness × agreement ×
//! fit; for a quotation, the chance that it answers.

use super::expectation::lacking_result;
use super::figure::is_stale;
use crate::domain::source::SourceType;
use crate::domain::statement::{WINDOW_DAYS, count_voices};
use crate::rules::answer::evidence::{Agreement, Evidence, Finding};
use crate::rules::answer::question::Question;

/// How far the leading evidence can be trusted, from 0 to 1, to two places.
pub(super) fn confidence(evidence: &Evidence, question: &Question) -> f64 {
    let finding = evidence.findings.first().filter(|_| !evidence.passages_lead);
    let lacks_result = matches!(finding, Some(Finding::Figure(figure)) if lacking_result(figure, question).is_some());
    let fit = if evidence.gaps.is_empty() && !lacks_result { 1.0 } else { 0.7 };
    let product = match (finding, evidence.passages.first()) {
        (Some(finding), _) => of_finding(finding, question) * fit,
        (None, Some(found)) => found.score * discount_research(found.source_type),
        (None, None) => 0.0,
    };
    (product * 100.0).round() / 100.0
}

fn of_finding(finding: &Finding, question: &Question) -> f64 {
    let lead = finding.lead();
    let (voices, is_disputed) = match finding {
        Finding::Figure(figure) => (count_voices(&figure.sides[0]), figure.agreement != Agreement::Agreed),
        Finding::Ranking(ranking) => {
            let voices = ranking.entries[0].voices;
            (voices as usize, ranking.entries.get(1).is_some_and(|second| second.voices == voices))
        }
        Finding::List(list) => (count_voices(&list.entries[0]), !list.disputes.is_empty()),
    };
    let strength = (0.5 + 0.1 * f64::from(lead.fact.evidence_tier)) * discount_research(lead.source_type);
    let support = 1.0 - 0.15 / voices.max(1) as f64;
    let days_overdue = ((question.today - lead.date()).num_days() - WINDOW_DAYS) as f64;
    let freshness = if is_stale(lead, question) { (1.0 - days_overdue / 600.0).max(0.5) } else { 1.0 };
    let agreement = if is_disputed { 0.6 } else { 1.0 };
    strength * support * freshness * agreement
}

fn discount_research(source_type: SourceType) -> f64 {
    if source_type == SourceType::Research { 0.7 } else { 1.0 }
}
