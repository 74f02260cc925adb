//! Composes a brief by rule: the answer first, then the trend, the disagreement and the gaps.

use super::confidence::confidence;
use super::footnotes::Footnotes;
use super::{dispute, figure, list, quotation, ranking, working};
use crate::domain::brief::{Author, Brief, Precedent};
use crate::domain::decision::DecisionStatus;
use crate::domain::figure::{Figure, Operation};
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::binding::sole_answer;
use crate::rules::answer::evidence::{Evidence, Finding};
use crate::rules::answer::question::Question;
use crate::text::wording::{date, escaped, shortened};

const MAX_CITED_BYTES: usize = 14_000;

/// A brief, with what the store must know of it.
#[derive(Debug)]
pub(crate) struct Composed {
    pub brief: Brief,
    /// The cited facts.
    pub statements: Vec<Statement>,
    /// The numbers of the facts that it gives as current, which a later result may overtake.
    pub current: Vec<i64>,
    /// The numbers of the sources whose words it may hold.
    pub sources: Vec<i64>,
}

pub(crate) fn compose(question: &Question, evidence: Evidence) -> Composed {
    let mut notes = Footnotes::new(question.today);
    notes.gaps.clone_from(&evidence.gaps);
    notes.latest_quote = evidence.passages.iter().filter(|found| !found.undated).map(|found| found.valid_at).max();
    let (mut paragraphs, mut figure) = (Vec::new(), None);
    if evidence.passages_lead {
        paragraphs.extend(quotation::answer(&evidence.passages, &mut notes));
    }
    if let Some(working) = &evidence.working {
        let (worked, result) = working::paragraphs(working, &mut notes);
        paragraphs.extend(worked);
        figure = result;
        if let Some(Finding::Figure(stated)) = evidence.findings.first() {
            paragraphs.extend(dispute::in_cited_periods(stated, &mut notes));
        }
    }
    let is_computed = evidence.working.is_some();
    // A decision is still shown the other matters that it touches on.
    let told = if !is_computed {
        0
    } else if question.is_decision() {
        1
    } else {
        evidence.findings.len()
    };
    for finding in evidence.findings.iter().skip(told) {
        // Hosts cut long results, so the background gives way once the citations fill most of one.
        if serde_json::to_string(&notes.citations).is_ok_and(|json| json.len() > MAX_CITED_BYTES) {
            break;
        }
        paragraphs.extend(match finding {
            Finding::Figure(figure) => figure::paragraphs(figure, question, &mut notes),
            Finding::Ranking(ranking) => ranking::paragraphs(ranking, &mut notes),
            Finding::List(list) => list::paragraphs(list, question, &mut notes),
        });
    }
    if !evidence.passages_lead {
        paragraphs.extend(quotation::listed("**Context.**", &evidence.passages, &mut notes));
    }
    if let Some(unplaced) = &evidence.unplaced {
        paragraphs.extend(working::near_cells(&unplaced.near_cells, &mut notes));
        notes.sources.extend(&unplaced.sources);
    }
    if let Some(lead) = sole_answer(question, &evidence.findings).filter(|_| !is_computed && !evidence.passages_lead) {
        figure = stated(lead, notes.marker(lead));
    }
    let answerable = !notes.citations.is_empty();
    if !answerable {
        paragraphs.push("**The sources do not answer this.**".to_owned());
        if notes.gaps.is_empty() {
            notes.gaps.push("No fact or passage bears on the question.".to_owned());
        }
    }
    if !notes.gaps.is_empty() {
        paragraphs.push(format!("**Gaps.** {}", escaped(&notes.gaps.join(" "))));
    }
    let brief = Brief {
        question: question.text.clone(),
        answerable,
        answer: paragraphs.join("\n\n"),
        figure,
        recommendation: recommendation(question, &evidence, !notes.contradictions.is_empty()),
        confidence: match &evidence.working {
            Some(working) if notes.contradictions.is_empty() => (working.fit * 100.0).round() / 100.0,
            Some(working) => (working.fit * 60.0).round() / 100.0,
            None => confidence(&evidence, question),
        },
        citations: notes.citations,
        contradictions_noted: notes.contradictions,
        open_gaps: notes.gaps,
        breakdown: evidence.working.and_then(|working| working.breakdown),
        precedents: evidence.precedents,
        worded_by: Author::Rules,
        model_failure: None,
        mode: evidence.mode,
    };
    // A disagreement's reason names values beyond those that are cited.
    let weighed = evidence.findings.iter().flat_map(|finding| match finding {
        Finding::Figure(figure) => std::slice::from_ref(&**figure),
        Finding::List(list) => &list.disputes,
        Finding::Ranking(_) => &[],
    });
    let weighed = weighed.flat_map(|figure| std::iter::once(figure).chain(&figure.disputed_in_trend));
    notes.sources.extend(weighed.flat_map(|figure| &figure.sides).map(|side| side[0].source));
    notes.sources.sort_unstable();
    notes.sources.dedup();
    let results = evidence.findings.iter().skip(told).flat_map(Finding::current_results);
    let current = results.filter(|result| question.takes_as_current(result)).map(|result| result.number).collect();
    Composed { brief, statements: notes.statements, current, sources: notes.sources }
}

/// A figure that one fact states.
fn stated(lead: &Statement, marker: usize) -> Option<Figure> {
    let quantity = lead.fact.value.as_quantity()?;
    Some(Figure {
        number: quantity.number,
        unit: quantity.unit.clone(),
        operation: Operation::Lookup,
        formula: format!("{quantity} [{marker}]"),
        operands: vec![marker],
    })
}

fn recommendation(question: &Question, evidence: &Evidence, is_disputed: bool) -> String {
    let finding = evidence.findings.first().filter(|_| !evidence.passages_lead);
    let is_near =
        evidence.unplaced.as_ref().is_some_and(|unplaced| !unplaced.near.is_empty() || !unplaced.near_cells.is_empty());
    let advice = match finding {
        _ if evidence.working.as_ref().is_some_and(|working| !working.gaps.is_empty()) => {
            "Mind the gaps before you quote this.".to_owned()
        }
        _ if evidence.working.is_some() => "Quote this with its working and its sources.".to_owned(),
        None if is_near && evidence.passages.is_empty() => {
            "Ask again in the words that are on record, or choose the figures yourself with `calculate`.".to_owned()
        }
        Some(Finding::Figure(figure)) => figure::recommendation(figure, question),
        Some(Finding::Ranking(ranking)) => ranking::recommendation(ranking),
        Some(Finding::List(list)) => list::recommendation(list, question),
        None if evidence.passages.is_empty() => "Add a source that speaks to this, then ask again.".to_owned(),
        None => "Read the quotation in its place: it is a source's own word, not a checked fact.".to_owned(),
    };
    let verdict = question.is_decision().then_some(if is_disputed {
        "Settle the disagreement before you decide, or decide so that either side may be right."
    } else if finding.is_none() && evidence.working.is_none() {
        "No checked fact speaks for or against this, so it would be a decision on judgement."
    } else {
        "The facts that bear on this agree with each other; whether they justify it is your call."
    });
    let parts = verdict.map(str::to_owned).into_iter().chain([advice]).chain(evidence.precedents.first().map(lesson));
    parts.collect::<Vec<_>>().join(" ")
}

fn lesson(precedent: &Precedent) -> String {
    let matter = shortened(precedent.proposal.as_deref().unwrap_or(&precedent.question), 120);
    let verdict = match precedent.status {
        DecisionStatus::Reversed => "decided, and later reversed",
        status => status.as_str(),
    };
    let outcome = precedent.outcome.as_deref().map(|outcome| format!(": {}", shortened(outcome, 200)));
    let outcome = outcome.unwrap_or_default();
    let day = date(precedent.decided_at.date_naive());
    format!("On {day}, “{matter}” was {verdict}{}.", outcome.trim_end_matches('.'))
}
