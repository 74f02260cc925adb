//! Finds a newer source that gives another figure in words that the rules did not read as a fact.
//!
//! A price or a target changes once, in whatever words. And a brief must not call an old result the last word on its
//! subject while a later passage has the figure.

use mcp_core::search::words;

use super::outline::on_one_line;
use super::timing::recalled;
use crate::domain::fact::Modality;
use crate::domain::source::SourceType;
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::rules::answer::evidence::{Evidence, Finding, FoundPassage};
use crate::rules::answer::question::{Question, WordRole};
use crate::text::language::{Sentence, Unit, patterns, sentences};
use crate::text::layout::{BlockKind, Layout};

patterns! {
    AHEAD = "will|expect*|forecast*|guidance|guided|guiding|outlook|projected|projection*|target|targets|goal|goals|next";
}

/// The statement that answers the question, if a later source may have revised it.
pub(crate) fn revisable<'a>(question: &Question, findings: &'a [Finding]) -> Option<&'a Statement> {
    let finding = findings.first()?;
    let lead = finding.lead();
    let is_set_by_choice = lead.fact.predicate.family() == "pricing" || lead.fact.modality == Modality::Forecast;
    let is_old = matches!(finding, Finding::Figure(_)) && (question.today - lead.date()).num_days() > WINDOW_DAYS;
    let is_past = question.period.as_ref().is_some_and(|asked| asked.period.last_day() < question.today);
    ((is_set_by_choice || is_old) && lead.fact.value.as_quantity().is_some() && !is_past).then_some(lead)
}

/// The sentence of a later passage that has another figure for the same thing, beyond the facts `read` in it.
pub(crate) fn revision(
    found: &FoundPassage,
    lead: &Statement,
    question: &Question,
    read: &[Statement],
) -> Option<FoundPassage> {
    let known = words(&format!("{} {}", lead.fact.verbatim_quote, lead.fact.predicate.topic().replace('_', " ")));
    let mut topic = question.stems_of(&[WordRole::Open, WordRole::Cue, WordRole::Name]);
    topic.retain(|stem| known.contains(stem));
    let is_on_topic = |text: &str| {
        let stems = words(text);
        topic.iter().all(|stem| stems.contains(stem))
    };
    if found.undated
        || found.source_type == SourceType::Research
        || topic.is_empty()
        || !is_on_topic(&found.passage.text)
    {
        return None;
    }
    let stated = lead.fact.value.as_quantity()?.number;
    let is_revision = |said: &Sentence| {
        let mut amounts = said.amounts.iter().filter(|amount| amount.unit != Unit::Other);
        amounts.any(|amount| amount.unit.name() == lead.unit() && amount.number != stated)
            && (lead.fact.modality != Modality::Forecast || AHEAD.is_in(&said.tokens))
            && !said.is_question()
            && recalled(said, found.valid_at.date_naive()).is_none()
            && is_on_topic(&said.text(said.all()))
    };
    let layout = Layout::of(&found.passage.text, found.source_type == SourceType::Email);
    let prose = layout.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Prose(_)));
    let revisions = prose.flat_map(|block| sentences(&layout.plain, block.range.clone())).filter(is_revision);
    let mut quotes = revisions.map(|said| {
        let bytes = said.bytes(said.all());
        let passage = found.passage.part(layout.with_markup(&found.passage.text, bytes.clone()));
        FoundPassage { passage, shown: on_one_line(&layout.plain[bytes]), ..found.clone() }
    });
    quotes.find(|quote| quote.facts_in(read).next().is_none())
}

/// Quotes the latest of the sentences that revise the leading figure, and warns that the figure may no longer hold.
pub(crate) fn quote_latest_revision(evidence: &mut Evidence, revisions: Vec<FoundPassage>) {
    let latest = revisions.into_iter().rev().max_by_key(|found| found.valid_at);
    let (Some(latest), Some(finding)) = (latest, evidence.findings.first()) else { return };
    let value = &finding.lead().fact.value;
    let warning = format!("A later source, quoted as context, has another figure, so {value} may no longer hold.");
    evidence.gaps.push(warning);
    evidence.passages.retain(|found| !found.overlaps(latest.source, latest.passage.span));
    evidence.passages.insert(0, latest);
}
