//! Searches the sources' text for what the facts leave open.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::{Hit, Mode, Query};
use mcp_core::store::Connection;

use crate::domain::statement::Statement;
use crate::rules::answer::evidence::{Evidence, FoundPassage};
use crate::rules::answer::passages::newer_source::{quote_latest_revision, revisable, revises};
use crate::rules::answer::passages::ordering::{Candidate, spread};
use crate::rules::answer::passages::relevance;
use crate::rules::answer::question::Question;
use crate::service::{Brain, PASSAGES};
use crate::store::facts;
use crate::store::sources::{self, StoredPassage};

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
        let text = relevance::search_text(question, sought.map_or(&[], Vec::as_slice));
        let (passages, mode) = self.search_passages(&text, question, as_of).await?;
        // What was read as another company's figure, or withdrawn by a person, must not come back as a passage.
        let mut read = Vec::new();
        if sought.is_some() && !question.targets.is_empty() {
            read = self.facts_read_in(&passages, &question.targets).await?;
        }
        let mut passages = relevance::keep_relevant(passages, question, &read, &self.vocabulary);
        self.keep_our_words(&question.text, &mut passages).await?;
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
        let read = self.facts_read_in(&passages, &[lead.fact.predicate.to_string()]).await?;
        passages.retain(|found| revises(found, lead, question, &read));
        evidence.mode = Some(mode);
        quote_latest_revision(evidence, passages);
        Ok(())
    }

    async fn facts_read_in(&self, passages: &[FoundPassage], targets: &[String]) -> Result<Vec<Statement>> {
        let places: Vec<_> = passages.iter().map(|found| (found.source, found.passage.span)).collect();
        facts::in_passages(&mut self.store.read().await?, &places, targets).await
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
        let count = if question.plan.goal.wants_words() { PASSAGES_WEIGHED } else { PASSAGES_READ };
        let ranking = self.index.search_where(&Query::new(PASSAGES, text).best(count).lenient(), passing).await?;
        Ok((read_in_order(&mut self.store.snapshot().await?, &ranking.hits, question).await?, ranking.mode))
    }
}

/// Reads the passages that a search found. For a question on what was said, they are taken from different places.
async fn read_in_order(connection: &mut Connection, hits: &[Hit], question: &Question) -> Result<Vec<FoundPassage>> {
    let mut numbers: Vec<_> = hits.iter().map(|hit| hit.id).collect();
    if question.plan.goal.wants_words() {
        let source_of: HashMap<_, _> =
            sources::passages_among(connection, &numbers, None, None).await?.into_iter().collect();
        let candidate =
            |hit: &Hit| Some(Candidate { number: hit.id, source: *source_of.get(&hit.id)?, score: hit.score });
        numbers = spread(&Vec::from_iter(hits.iter().filter_map(candidate)), PASSAGES_READ);
    }
    let mut stored: HashMap<_, _> = sources::passages_by_numbers(connection, &numbers).await?.into_iter().collect();
    let read = |number: &i64| {
        let hit = hits.iter().find(|hit| hit.id == *number)?;
        let StoredPassage { passage, source, source_id, source_ref, source_type, valid_at } = stored.remove(number)?;
        let (coverage, similarity) = (hit.coverage.into(), hit.similarity.unwrap_or(0.0).into());
        Some(FoundPassage { passage, source, source_id, source_ref, source_type, valid_at, coverage, similarity })
    };
    Ok(numbers.iter().filter_map(read).collect())
}
