//! Searches the sources' text for what the facts leave open.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::{Hit, Mode, Query};
use mcp_core::store::Connection;

use crate::domain::source::SourceType;
use crate::rules::answer::evidence::{Evidence, FoundPassage};
use crate::rules::answer::passages::newer_source::{revisable, revises};
use crate::rules::answer::passages::ordering::{Candidate, spread};
use crate::rules::answer::passages::relevance;
use crate::rules::answer::question::{Question, WordRole};
use crate::service::{Brain, PASSAGES};
use crate::store::{facts, sources};

const PASSAGES_WEIGHED: usize = 60;
const PASSAGES_READ: usize = 16;

impl Brain {
    /// The passages that bear on the question. `sought` names what no fact was found for.
    pub(super) async fn passages(
        &self,
        question: &Question,
        sought: Option<&Vec<String>>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Vec<FoundPassage>, Mode)> {
        let labels = sought
            .filter(|_| question.stems_of(&[WordRole::Open]).is_empty())
            .map(|labels| labels.join(" "))
            .unwrap_or_default();
        let text = format!("{} {labels}", question.search_text());
        let (mut passages, mode) = self.search_passages(text.trim(), question, as_of).await?;
        // What was read as another company's figure, or withdrawn by a person, must not come back as a passage.
        let mut read = Vec::new();
        if sought.is_some() && !question.targets.is_empty() {
            read = facts::in_passages(&mut self.store.read().await?, &passages, &question.targets).await?;
        }
        passages.retain(|found| relevance::bears_on(found, question, &read, &self.vocabulary));
        if !relevance::answer_between_them(&passages, question) {
            passages.clear();
        }
        relevance::keep_the_closest(&mut passages, question);
        passages.sort_by_key(|found| found.source_type == SourceType::Research);
        Ok((passages, mode))
    }

    /// Adds a passage that may have changed the price or the target that the facts give.
    pub(super) async fn add_newer_source(
        &self,
        evidence: &mut Evidence,
        question: &Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<()> {
        let Some(lead) = revisable(question, &evidence.findings).filter(|_| !evidence.passages_lead) else {
            return Ok(());
        };
        let (mut passages, mode) = self.search_passages(&question.search_text(), question, as_of).await?;
        let predicate = [lead.fact.predicate.to_string()];
        let read = facts::in_passages(&mut self.store.read().await?, &passages, &predicate).await?;
        passages.retain(|found| revises(found, lead, question, &read));
        evidence.mode = Some(mode);
        let Some(latest) = passages.into_iter().rev().max_by_key(|found| found.valid_at) else { return Ok(()) };
        let value = &lead.fact.value;
        evidence
            .gaps
            .push(format!("A later source, quoted as context, has another figure, so {value} may no longer hold."));
        evidence.passages.retain(|found| (found.source, found.passage.span) != (latest.source, latest.passage.span));
        evidence.passages.insert(0, latest);
        Ok(())
    }

    async fn search_passages(
        &self,
        text: &str,
        question: &Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Vec<FoundPassage>, Mode)> {
        let passing = |numbers: Vec<i64>| async move {
            if as_of.is_none() {
                return Ok(numbers);
            }
            let dated = sources::passages_among(&mut self.store.read().await?, &numbers, None, as_of).await?;
            Ok(dated.into_iter().map(|(number, _)| number).collect())
        };
        let count = if question.wants_narrative() { PASSAGES_WEIGHED } else { PASSAGES_READ };
        let ranking = self.index.search_where(&Query::new(PASSAGES, text).best(count).lenient(), passing).await?;
        Ok((read_in_order(&mut self.store.snapshot().await?, &ranking.hits, question).await?, ranking.mode))
    }
}

/// The best of the passages that were found. What was said on a topic is spread over several, and a fact stands in one.
async fn read_in_order(connection: &mut Connection, hits: &[Hit], question: &Question) -> Result<Vec<FoundPassage>> {
    let mut numbers: Vec<_> = hits.iter().map(|hit| hit.id).collect();
    if question.wants_narrative() {
        let source_of: HashMap<_, _> =
            sources::passages_among(connection, &numbers, None, None).await?.into_iter().collect();
        let candidate =
            |hit: &Hit| Some(Candidate { number: hit.id, source: *source_of.get(&hit.id)?, score: hit.score });
        numbers = spread(&Vec::from_iter(hits.iter().filter_map(candidate)), PASSAGES_READ);
    }
    let mut stored: HashMap<_, _> = sources::found_passages(connection, &numbers).await?.into_iter().collect();
    let read = |number: &i64| {
        let hit = hits.iter().find(|hit| hit.id == *number)?;
        Some(FoundPassage {
            coverage: hit.coverage.into(),
            similarity: hit.similarity.unwrap_or(0.0).into(),
            ..stored.remove(number)?
        })
    };
    Ok(numbers.iter().filter_map(read).collect())
}
