//! Searches the sources' text for what the facts leave open, and has the reranker read what it finds.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::{Mode, Query};
use mcp_core::store::Connection;

use crate::domain::passage::{Passage, Span};
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::{Evidence, FoundPassage};
use crate::rules::answer::passages::newer_source::{quote_latest_revision, revisable, revision};
use crate::rules::answer::passages::page::{Hit, Surroundings};
use crate::rules::answer::passages::reading::Reading;
use crate::rules::answer::passages::sought::{Sought, search_text};
use crate::rules::answer::passages::standing;
use crate::rules::answer::question::Question;
use crate::service::{Brain, PASSAGES};
use crate::store::facts;
use crate::store::sources::{self, StoredPassage};

const PASSAGES_WEIGHED: usize = 60;
/// How many later passages are looked through for another figure.
const REVISIONS_READ: usize = 16;
/// A source's title stands within so many characters of its start, after any front matter.
const OPENING: Span = Span { start: 0, end: 1_500 };

impl Brain {
    /// The quotes that answer the question, the best first. `missing` names what no fact was found for.
    pub(super) async fn passages(
        &self,
        question: &Question,
        missing: Option<&Vec<String>>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Vec<FoundPassage>, Mode)> {
        let text = search_text(question, missing.map_or(&[], Vec::as_slice), &self.vocabulary);
        let (hits, mode) = self.search_passages(&text, PASSAGES_WEIGHED, None, as_of).await?;
        let bare = question.plan.instructions.bare(&question.text);
        let sought = Sought::by(question, &bare, &self.vocabulary);
        let mut reading = Reading::new(&sought, hits);
        let mut tried = Vec::new();
        // The best passage says what kind of text this is, and so which others are worth reading.
        for _ in ["the best", "the others"] {
            let connection = &mut self.store.snapshot().await?;
            for hit in reading.wanted(&tried) {
                tried.push(hit.number);
                if let Some(surroundings) = surroundings(connection, &hit).await? {
                    reading.add(hit, surroundings);
                }
            }
        }
        let scores = self.rerank(&sought, reading.passages()).await?;
        let excerpts = reading.excerpts(scores);
        let scores = self.rerank(&sought, excerpts).await?;
        let mut quotes = reading.quotes(scores);
        self.keep_our_words(&question.text, &mut quotes).await?;
        let read = self.facts_read_in(&quotes, String::new()).await?;
        Ok((standing::checked(quotes, question, &read), mode))
    }

    /// Adds a later sentence that may have changed the figure that the facts give.
    pub(super) async fn add_newer_source(
        &self,
        evidence: &mut Evidence,
        question: &Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<()> {
        let Some(lead) = revisable(question, &evidence.findings).filter(|_| !evidence.passages_lead) else {
            return Ok(());
        };
        let (latest, _) = sources::list(&mut self.store.read().await?, None, None, 1).await?;
        if latest.iter().all(|source| source.valid_at <= lead.fact.valid_at) {
            return Ok(());
        }
        let (hits, mode) =
            self.search_passages(&question.search_text(), REVISIONS_READ, Some(lead.fact.valid_at), as_of).await?;
        let passages: Vec<_> = hits.into_iter().map(|hit| hit.found).collect();
        let read = self.facts_read_in(&passages, lead.fact.predicate.to_string()).await?;
        let revisions = passages.iter().filter_map(|found| revision(found, lead, question, &read)).collect();
        evidence.mode = Some(mode);
        quote_latest_revision(evidence, revisions);
        Ok(())
    }

    /// With nothing to read, the model is neither loaded nor fetched.
    async fn rerank(&self, sought: &Sought<'_>, texts: Vec<String>) -> Result<Option<Vec<f32>>> {
        if texts.is_empty() { Ok(None) } else { self.reranker.scores(&sought.wording, texts).await }
    }

    async fn facts_read_in(&self, passages: &[FoundPassage], predicate_start: String) -> Result<Vec<Statement>> {
        let places: Vec<_> = passages.iter().map(|found| (found.source, found.passage.span)).collect();
        facts::in_passages(&mut self.store.read().await?, &places, &[predicate_start]).await
    }

    /// The best `count` passages of the sources dated after `after`, and up to `as_of`.
    async fn search_passages(
        &self,
        text: &str,
        count: usize,
        after: Option<DateTime<Utc>>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Vec<Hit>, Mode)> {
        let passing = |mut numbers: Vec<i64>| async move {
            for (day, is_wanted) in [(as_of, true), (after, false)] {
                if day.is_some() && !numbers.is_empty() {
                    let up_to = sources::passages_among(&mut self.store.read().await?, &numbers, None, day).await?;
                    let up_to: HashMap<_, _> = up_to.into_iter().collect();
                    numbers.retain(|number| up_to.contains_key(number) == is_wanted);
                }
            }
            Ok(numbers)
        };
        let ranking = self.index.search_where(&Query::new(PASSAGES, text).best(count).lenient(), passing).await?;
        let numbers: Vec<_> = ranking.hits.iter().map(|hit| hit.id).collect();
        let stored = sources::passages_by_numbers(&mut self.store.read().await?, &numbers).await?;
        let mut stored: HashMap<_, _> = stored.into_iter().collect();
        let hits = ranking.hits.iter().filter_map(|hit| {
            let StoredPassage { passage, source, source_id, source_ref, source_type, valid_at, undated } =
                stored.remove(&hit.id)?;
            let (shown, is_row, score, caveat) = Default::default();
            let found = FoundPassage {
                passage,
                shown,
                is_row,
                score,
                caveat,
                source,
                source_id,
                source_ref,
                source_type,
                valid_at,
                undated,
            };
            let similarity = hit.similarity.unwrap_or(0.0);
            Some(Hit { number: hit.id, rank: hit.score, coverage: hit.coverage, similarity, found })
        });
        Ok((hits.collect(), ranking.mode))
    }
}

/// None if the source has been forgotten since the search.
async fn surroundings(connection: &mut Connection, hit: &Hit) -> Result<Option<Surroundings>> {
    let number = hit.found.source;
    let Some(source) = sources::by_numbers(connection, &[number]).await?.pop() else { return Ok(None) };
    let text = Passage::joined(sources::passages_in(connection, number, hit.surroundings()).await?);
    let opening = Passage::joined(sources::passages_in(connection, number, OPENING).await?);
    let parties = ["account", "author", "participants"].iter().filter_map(|key| source.metadata.get(*key));
    let parties = parties.flat_map(|party| party.as_array().map_or(std::slice::from_ref(party), Vec::as_slice));
    let parties = parties.filter_map(|party| party.as_str()).collect::<Vec<_>>().join(", ");
    Ok(text.zip(opening).map(|(text, opening)| Surroundings { text, opening: opening.text, parties }))
}
