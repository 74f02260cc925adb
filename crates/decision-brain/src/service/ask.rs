//! Answers a question with a brief, and keeps that as a pending decision.

mod caveats;
mod cells;
mod findings;
mod gather;
#[cfg(feature = "model")]
mod llm;
mod passages;
mod places;
#[cfg(feature = "model")]
mod planning;
mod records;

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use mcp_core::arguments::{require_text, validated};
use mcp_core::search::{Document, Query};
use mcp_core::store::Transaction;
use mcp_core::{Caller, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub(super) use self::cells::CellQuery;
use super::{Brain, DECISIONS, PRECEDENTS, READ, source_label};
use crate::domain::brief::{Brief, Precedent};
use crate::domain::decision::{AmendmentKind, DecisionStatus};
use crate::domain::time::Moment;
use crate::rules::answer::prose::compose::{Composed, compose};
use crate::rules::answer::question::{Dating, Question, keywords_of};
use crate::store::citations::{self, CitedFact};
use crate::store::decisions::{self, StoredDecision};
use crate::store::{draw_numbers, facts, last_fact_number, sources};
use crate::text::wording::shortened;

const MAX_PRECEDENTS: usize = 3;
/// The share of a question's words that an earlier decision must have, to be a precedent for it.
const PRECEDENT_COVERAGE: f32 = 0.25;
/// The least score in the search that makes a precedent.
const PRECEDENT_SCORE: f32 = 0.5;
/// How much of each of its texts a precedent quotes.
const PRECEDENT_CHARACTERS: usize = 300;
/// A question, its proposal and their labels must fit one search query.
const TOPIC_CHARACTERS: usize = 1500;
const TOPIC_LABELS: usize = 8;

/// A question for the brain.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ask {
    /// The question, in plain words.
    #[schemars(length(min = 1, max = 2000))]
    pub question: String,
    /// What is proposed, if a decision hangs on the answer. It then waits in the person's inbox.
    #[schemars(length(max = 2000))]
    pub proposal: Option<String>,
    /// Answer from the sources dated up to this date (2026-03-31) or time stamp.
    #[schemars(length(max = 64))]
    pub as_of: Option<String>,
    /// Only answer, and store no pending decision.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// A brief, and the decision that can now be made on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Asked {
    /// For `log_decision`. Null in a dry run.
    pub decision_id: Option<Uuid>,
    /// Whether a pending decision was stored. Only one with a proposal is listed as waiting for the person.
    pub pending: bool,
    /// The answer with its evidence.
    pub brief: Brief,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl Ask {
    /// A look-up.
    pub fn new(question: impl Into<String>) -> Self {
        Self { question: question.into(), proposal: None, as_of: None, dry_run: false, idempotency_key: None }
    }

    /// The question with a proposal that hangs on it.
    #[must_use]
    pub fn proposing(self, proposal: impl Into<String>) -> Self {
        Self { proposal: Some(proposal.into()), ..self }
    }

    /// The question as it would have been answered on a date, written as 2026-03-31.
    #[must_use]
    pub fn as_of(self, date: impl Into<String>) -> Self {
        Self { as_of: Some(date.into()), ..self }
    }
}

impl Brain {
    /// Answers a question from the facts and passages, with citations, disagreements and gaps.
    pub async fn ask(&self, caller: &Caller, request: Ask) -> Result<Asked> {
        caller.require(READ)?;
        let mut request = validated(request)?;
        require_text("question", &request.question)?;
        request.proposal.take_if(|proposal| proposal.trim().is_empty());
        let as_of = Moment::argument("as_of", request.as_of.as_deref())?;
        let mut once = Once::new(caller, "ask", &request);
        if let Some(first) = once.replay(&mut self.store.read().await?).await? {
            return Ok(first);
        }
        loop {
            let known_up_to = last_fact_number(&mut self.store.read().await?).await?;
            let composed = self.brief(caller, &request, as_of).await?;
            if request.dry_run {
                return Ok(Asked { decision_id: None, pending: false, brief: composed.brief, replayed: false });
            }
            let mut transaction = self.write().await?;
            if let Some(first) = once.replay(&mut transaction).await? {
                return Ok(first);
            }
            if !is_still_there(&mut transaction, &composed).await? {
                continue;
            }
            let decision = StoredDecision {
                number: draw_numbers(&mut transaction, "decisions", 1).await?,
                // Random from the first digit, so that a person need type only a few.
                id: Uuid::new_v4(),
                proposal: request.proposal,
                as_of: as_of.map(Moment::end),
                asked_by: caller.name().to_owned(),
                asked_at: now(),
                status: DecisionStatus::Pending,
                finalization: None,
                amendments: Vec::new(),
                needs_review: false,
                known_up_to: composed.statements.iter().map(|cited| cited.first_number).fold(known_up_to, i64::max),
                brief: composed.brief.clone(),
            };
            self.store_pending(&mut transaction, &decision, &composed).await?;
            composed.sources.iter().for_each(|source| once.quotes(&source_label(*source)));
            let reply = Asked { decision_id: Some(decision.id), pending: true, brief: composed.brief, replayed: false };
            return once.commit(transaction, reply).await;
        }
    }

    /// The text by which precedents are matched. It has the predicates' labels, so that two wordings of one question
    /// match.
    pub(super) fn precedent_text(&self, question: &str, proposal: Option<&str>) -> String {
        let text = format!(
            "{} {}",
            shortened(question, TOPIC_CHARACTERS),
            shortened(proposal.unwrap_or_default(), TOPIC_CHARACTERS)
        );
        let labels = self
            .vocabulary
            .asked_about(&text)
            .into_iter()
            .take(TOPIC_LABELS)
            .map(|target| self.vocabulary.target_label(&target));
        format!("{} {}", keywords_of(&text), labels.collect::<Vec<_>>().join(" "))
    }

    async fn brief(&self, caller: &Caller, request: &Ask, as_of: Option<Moment>) -> Result<Composed> {
        let (today, until) = (as_of.map_or(now().date_naive(), |moment| moment.date), as_of.map(Moment::end));
        self.catch_up_at_first(caller).await;
        let reading_gap = self.reading_gap().await?;
        let dating = Dating { today, fiscal_year_start: self.profile().fiscal_year_start() };
        let mut question = Question::read(&request.question, request.proposal.as_deref(), dating, &self.vocabulary);
        let mut evidence = caller.unless_cancelled(Box::pin(self.gather(&mut question, until))).await??;
        #[cfg(feature = "model")]
        self.add_planned(caller, &question, as_of, &mut evidence).await?;
        evidence.precedents = self.precedents(request, until).await?;
        let mut composed = compose(&question, evidence);
        self.note_waiting_words(&mut composed).await?;
        self.locate(&mut composed.brief.citations).await?;
        #[cfg(feature = "model")]
        {
            composed.brief = self.worded_by_llm(caller, composed.brief, request.proposal.as_deref()).await?;
        }
        self.add_caveats(&mut composed, reading_gap).await?;
        Ok(composed)
    }

    async fn precedents(&self, request: &Ask, as_of: Option<DateTime<Utc>>) -> Result<Vec<Precedent>> {
        if !decisions::any_finalized(&mut self.store.read().await?).await? {
            return Ok(Vec::new());
        }
        let query = Query::new(PRECEDENTS, self.precedent_text(&request.question, request.proposal.as_deref()));
        let hits = self.index.search(&query.best(4 * MAX_PRECEDENTS)).await?.hits;
        let numbers: Vec<_> = hits
            .iter()
            .filter(|hit| hit.coverage >= PRECEDENT_COVERAGE && hit.score >= PRECEDENT_SCORE)
            .map(|hit| hit.id)
            .collect();
        let precedent = |decision: StoredDecision| {
            let had_happened = |moment| as_of.is_none_or(|as_of| moment <= as_of);
            let record = decision.finalization.filter(|record| had_happened(record.finalized_at))?;
            let mut amendments = decision.amendments.iter().filter(|amendment| had_happened(amendment.amended_at));
            let was_reversed = amendments.clone().any(|amendment| amendment.kind == AmendmentKind::Reversal);
            Some(Precedent {
                decision_id: decision.id,
                question: shortened(&decision.brief.question, PRECEDENT_CHARACTERS),
                proposal: decision.proposal.map(|proposal| shortened(&proposal, PRECEDENT_CHARACTERS)),
                status: if was_reversed { DecisionStatus::Reversed } else { record.human_decision.into() },
                decided_at: record.finalized_at,
                note: record.note.map(|note| shortened(&note, PRECEDENT_CHARACTERS)),
                outcome: amendments.next_back().map(|amendment| shortened(&amendment.note, PRECEDENT_CHARACTERS)),
                needs_review: decision.needs_review,
            })
        };
        let similar = decisions::by_numbers(&mut self.store.read().await?, &numbers).await?;
        Ok(similar.into_iter().filter_map(precedent).take(MAX_PRECEDENTS).collect())
    }

    async fn store_pending(
        &self,
        transaction: &mut Transaction,
        decision: &StoredDecision,
        composed: &Composed,
    ) -> Result<()> {
        decisions::insert(transaction, decision, &composed.sources).await?;
        let markers =
            composed.brief.citations.iter().filter(|citation| citation.fact.is_some()).map(|citation| citation.marker);
        let cited = markers.zip(&composed.statements).map(|(marker, statement)| CitedFact {
            decision: decision.number,
            marker,
            fact: statement.number,
            group: statement.group,
            series: composed.current.contains(&statement.number).then(|| statement.series_key()),
            is_watched: decision.proposal.is_some() && statement.is_active(),
            trouble: None,
            rival: None,
        });
        let cited: Vec<_> = cited.collect();
        citations::save(transaction, &cited).await?;
        // Facts may have come in while the brief was being written.
        let watched = cited.into_iter().filter(|citation| citation.is_watched);
        self.recheck_citations(transaction, watched.map(|citation| (citation, decision.known_up_to)).collect()).await?;
        let text = format!("{}\n{}", decision.brief.question, decision.proposal.as_deref().unwrap_or_default());
        self.index.put(transaction, DECISIONS, &[Document::new(decision.number, text)]).await
    }
}

/// False if, while the brief was being written, a source that it quotes was forgotten or a merge moved its facts.
async fn is_still_there(transaction: &mut Transaction, composed: &Composed) -> Result<bool> {
    let cited: BTreeSet<_> = composed.statements.iter().map(|statement| (statement.number, statement.group)).collect();
    let stored = facts::groups_of(transaction, &Vec::from_iter(cited.iter().map(|(number, _)| *number))).await?;
    Ok(stored == cited && sources::by_numbers(transaction, &composed.sources).await?.len() == composed.sources.len())
}
