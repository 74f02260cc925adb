//! Finds a newer source that changes a price or a target in words that the rules did not read as a fact.
//!
//! A result is restated in plain words each month, but a price or a target changes once, in whatever words.

use mcp_core::search::words;

use crate::domain::fact::Modality;
use crate::domain::source::SourceType;
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::{Evidence, Finding, FoundPassage};
use crate::rules::answer::question::{Dating, Plan, Question, WordRole};
use crate::text::language::{Sentence, written_sentences};

/// The statement that answers the question, if it is of a kind that is revised.
pub(crate) fn revisable<'a>(question: &Question, findings: &'a [Finding]) -> Option<&'a Statement> {
    let lead = findings.first()?.lead();
    let is_set_by_choice = lead.fact.predicate.family() == "pricing" || lead.fact.modality == Modality::Forecast;
    let is_past = question.period.as_ref().is_some_and(|asked| asked.period.last_day() < question.today);
    (is_set_by_choice && lead.fact.value.as_quantity().is_some() && !is_past).then_some(lead)
}

/// Whether the passage is later than `lead` and has another figure for the same thing, beyond the facts `read` in it.
pub(crate) fn revises(found: &FoundPassage, lead: &Statement, question: &Question, read: &[Statement]) -> bool {
    let quoted = words(&lead.fact.verbatim_quote);
    let mut topic = question.stems_of(&[WordRole::Open, WordRole::Cue, WordRole::Name]);
    topic.retain(|stem| quoted.contains(stem));
    let stated = lead.fact.value.as_quantity().map(|quantity| quantity.number);
    let is_revision = |sentence: &str| {
        let stems = words(sentence);
        topic.iter().all(|stem| stems.contains(stem))
            && (lead.fact.modality != Modality::Forecast
                || Plan::parse(sentence, Dating { today: found.valid_at.date_naive(), fiscal_year_start: 1 })
                    .looks_ahead())
            && !found.was_read(sentence, read)
            && Sentence::of(sentence)
                .amounts
                .iter()
                .any(|it| it.unit.name() == lead.unit() && Some(it.number) != stated)
    };
    found.valid_at > lead.fact.valid_at
        && found.source_type != SourceType::Research
        && !topic.is_empty()
        && written_sentences(&found.passage.text)
            .into_iter()
            .filter(|sentence| !sentence.ends_with('?'))
            .any(is_revision)
}

/// Quotes the latest of the passages that revise the leading figure, and warns that the figure may no longer hold.
pub(crate) fn quote_latest_revision(evidence: &mut Evidence, revisions: Vec<FoundPassage>) {
    let latest = revisions.into_iter().rev().max_by_key(|found| found.valid_at);
    let (Some(latest), Some(finding)) = (latest, evidence.findings.first()) else { return };
    let value = &finding.lead().fact.value;
    let warning = format!("A later source, quoted as context, has another figure, so {value} may no longer hold.");
    evidence.gaps.push(warning);
    evidence.passages.retain(|found| (found.source, found.passage.span) != (latest.source, latest.passage.span));
    evidence.passages.insert(0, latest);
}
