//! Lists and searches the decisions, and gathers what needs a person.

use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::search::{Mode, Query, RankedIds};
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::contradictions::{Contradictions, GetContradictions};
use super::paging::{MAX_SINGLE_ROW_CHARS, json_length, next_ids, page_of, ranked_page};
use crate::codes::DECISION_NOT_FOUND;
use crate::domain::decision::{Decision, DecisionStatus, ReviewReason};
use crate::domain::source::doubts::AmbiguousDate;
use crate::service::{Brain, CONFIGURE, CORRECT, DECISIONS, FINALIZE, QuerySpeakers, READ, Speakers};
use crate::store::decisions::{self, DecisionFilter, StoredDecision};
use crate::store::sources::doubts;

/// Which decisions to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryDecisions {
    /// The id of one decision, which then comes with its whole brief.
    pub decision_id: Option<Uuid>,
    /// Only decisions that stand so.
    pub status: Option<DecisionStatus>,
    /// True lists those whose evidence has changed, and false the others.
    pub needs_review: Option<bool>,
    /// Plain words to search the questions and proposals for. The best match then comes first.
    #[schemars(length(max = 2000))]
    pub query: Option<String>,
    /// Whether to list undecided questions that had no proposal. They are, unless `status` is pending.
    pub include_lookups: Option<bool>,
    /// The most decisions to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of decisions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decisions {
    /// The latest first or, with a `query`, the best match first.
    pub decisions: Vec<Decision>,
    /// How a `query` was searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

/// The first page of each thing that waits for a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Inbox {
    /// How many of all these the caller's role lets them act on, each counted once.
    #[serde(default)]
    pub waiting: u64,
    /// Proposals that nobody has decided.
    pub pending: Decisions,
    /// Decisions whose evidence has changed, the pending ones too.
    pub needs_review: Decisions,
    /// Open contradictions.
    pub conflicts: Contradictions,
    /// Those of whom it is asked whether they are on the team.
    #[serde(default)]
    pub speakers: Speakers,
    /// A date that could be two days, which the `date_order` setting would settle.
    pub ambiguous_date: Option<AmbiguousDate>,
    /// What could not be read from the watched folder.
    #[cfg(feature = "files")]
    pub unread_files: Vec<crate::domain::item::UnreadFile>,
}

impl Inbox {
    /// How many answers it asks for on who is on the team and on how dates are written.
    pub fn open_questions(&self) -> u64 {
        self.speakers.unknown_count + u64::from(self.ambiguous_date.is_some())
    }
}

impl Brain {
    /// Lists decisions, or searches them.
    pub async fn query_decisions(&self, caller: &Caller, request: QueryDecisions) -> Result<Decisions> {
        caller.require(READ)?;
        self.list_decisions(request, false).await
    }

    async fn list_decisions(&self, request: QueryDecisions, is_decided: bool) -> Result<Decisions> {
        let QueryDecisions { decision_id: id, status, needs_review, query, include_lookups, limit, cursor } =
            validated(request)?;
        let listing = Listing::new("query_decisions", &(id, status, needs_review, &query, include_lookups))
            .if_empty("No decision matches. Loosen the filters, or start one by calling ask with a proposal.");
        let include_lookups = include_lookups.unwrap_or(id.is_some() || status != Some(DecisionStatus::Pending));
        let (filter, limit) = (&DecisionFilter { id, status, needs_review, include_lookups, is_decided }, limit.get());
        if let Some(id) = id {
            stored_decision(&mut self.store.read().await?, id).await?;
        }
        let Some(text) = query else {
            let connection = &mut self.store.snapshot().await?;
            let (numbers, total) =
                decisions::list(connection, filter, listing.position(cursor.as_ref())?, limit + 1).await?;
            let (numbers, rows): (Vec<_>, Vec<_>) =
                self.decisions(connection, &numbers, id.is_some()).await?.into_iter().unzip();
            let (decisions, paging) = page_of(&listing, rows, limit, total, |last| numbers[last]);
            return Ok(Decisions { decisions, mode: None, paging });
        };
        let passing =
            |numbers: Vec<i64>| async move { decisions::among(&mut self.store.read().await?, filter, &numbers).await };
        let ranked: RankedIds = match listing.position(cursor.as_ref())? {
            Some(rest) => rest,
            None => self.index.search_where(&Query::new(DECISIONS, text), passing).await?.into(),
        };
        let rows = self.decisions(&mut self.store.snapshot().await?, next_ids(&ranked, limit), id.is_some()).await?;
        let (decisions, paging) = ranked_page(&listing, &ranked, limit, rows);
        Ok(Decisions { decisions, mode: Some(ranked.mode()), paging })
    }

    /// One decision with every citation and amendment, for a page or a terminal, which have no host's limit to fit.
    #[cfg(feature = "web")]
    pub(crate) async fn whole_decision(&self, caller: &Caller, id: Uuid) -> Result<Decision> {
        caller.require(READ)?;
        let connection = &mut self.store.snapshot().await?;
        let stored = stored_decision(connection, id).await?;
        let reasons = self.reasons_to_review(connection, &stored).await?;
        Ok(described(stored, reasons, true))
    }

    /// What is pending, in conflict, or needs another look.
    pub async fn inbox(&self, caller: &Caller) -> Result<Inbox> {
        let inbox = self.inbox_without_repeats(caller).await?;
        let shaken = QueryDecisions { needs_review: Some(true), ..QueryDecisions::default() };
        Ok(Inbox { needs_review: self.query_decisions(caller, shaken).await?, ..inbox })
    }

    /// The inbox as a person is shown it: a proposal whose evidence has changed stands only among the pending ones.
    pub(crate) async fn inbox_without_repeats(&self, caller: &Caller) -> Result<Inbox> {
        let pending = QueryDecisions { status: Some(DecisionStatus::Pending), ..QueryDecisions::default() };
        let shaken = QueryDecisions { needs_review: Some(true), ..QueryDecisions::default() };
        let open = GetContradictions { resolved: Some(false), ..GetContradictions::default() };
        let mut inbox = Inbox {
            waiting: 0,
            pending: self.query_decisions(caller, pending).await?,
            needs_review: self.list_decisions(shaken, true).await?,
            conflicts: self.get_contradictions(caller, open).await?,
            speakers: self.query_speakers(caller, QuerySpeakers::default()).await?,
            ambiguous_date: self.ambiguous_date().await?,
            #[cfg(feature = "files")]
            unread_files: self.unread_files(caller).await?,
        };
        let counts = [
            (FINALIZE, inbox.pending.paging.total_count + inbox.needs_review.paging.total_count),
            (CORRECT, inbox.conflicts.paging.total_count),
            (CONFIGURE, inbox.open_questions()),
            #[cfg(feature = "files")]
            (crate::roles::INGEST, inbox.unread_files.len() as u64),
        ];
        inbox.waiting = counts.into_iter().filter(|(access, _)| caller.may(*access)).map(|(_, count)| count).sum();
        Ok(inbox)
    }

    async fn ambiguous_date(&self) -> Result<Option<AmbiguousDate>> {
        doubts::ambiguous_date(&mut self.store.read().await?).await
    }

    /// The id of the one decision whose id starts so, as people type it.
    #[cfg(feature = "cli")]
    pub(crate) async fn decision_id_from(&self, start: &str) -> Result<Uuid> {
        let start = start.trim().to_lowercase();
        let recovery = "`decision-brain review` lists the pending decisions.";
        match decisions::ids_starting_with(&mut self.store.read().await?, &start).await?[..] {
            _ if start.len() < 4 => {
                Err(Error::invalid("id", "Give at least the first 4 characters of the id.", recovery))
            }
            [only] => Ok(only),
            [] => Err(Error::new(
                DECISION_NOT_FOUND,
                format!("No decision has an id that starts with {start}."),
                recovery,
            )),
            _ => {
                Err(Error::invalid("id", format!("Several decisions' ids start with {start}."), "Give more of the id."))
            }
        }
    }

    async fn decisions(
        &self,
        connection: &mut Connection,
        numbers: &[i64],
        with_brief: bool,
    ) -> Result<Vec<(i64, Decision)>> {
        let mut reasons = self.review_reasons(connection, numbers).await?;
        let stored = decisions::by_numbers(connection, numbers).await?;
        for decision in stored.iter().filter(|_| with_brief) {
            reasons.insert(decision.number, self.reasons_to_review(connection, decision).await?);
        }
        let row = |stored: StoredDecision| {
            let (number, reasons) = (stored.number, reasons.remove(&stored.number).unwrap_or_default());
            (number, cut_to_fit(described(stored, reasons, with_brief)))
        };
        Ok(stored.into_iter().map(row).collect())
    }
}

pub(in crate::service) async fn stored_decision(connection: &mut Connection, id: Uuid) -> Result<StoredDecision> {
    decisions::by_id(connection, id).await?.ok_or_else(|| {
        let recovery = "Call query_decisions to see the ids that exist, or ask to start a decision.";
        Error::new(DECISION_NOT_FOUND, format!("No decision has id {id}."), recovery).with_field("decision_id")
    })
}

fn described(stored: StoredDecision, review_reasons: Vec<ReviewReason>, with_brief: bool) -> Decision {
    let record = stored.finalization.as_ref();
    Decision {
        decision_id: stored.id,
        question: stored.brief.question.clone(),
        proposal: stored.proposal,
        status: stored.status,
        asked_by: stored.asked_by,
        asked_at: stored.asked_at,
        as_of: stored.as_of,
        human_decision: record.map(|record| record.human_decision),
        note: record.and_then(|record| record.note.clone()),
        finalized_by: record.map(|record| record.finalized_by.clone()),
        finalized_at: record.map(|record| record.finalized_at),
        confirmed_via: record.map(|record| record.confirmed_via),
        amendments: stored.amendments,
        needs_review: stored.needs_review || !review_reasons.is_empty(),
        review_reasons,
        recommendation: stored.brief.recommendation.clone(),
        confidence: stored.brief.confidence,
        brief: with_brief.then_some(stored.brief),
        truncated: false,
    }
}

fn cut_to_fit(mut decision: Decision) -> Decision {
    while json_length(&decision) > MAX_SINGLE_ROW_CHARS {
        if decision.amendments.len() > 1 {
            decision.amendments.remove(0);
        } else if decision.brief.as_mut().and_then(|brief| brief.citations.pop()).is_none() {
            break;
        }
        decision.truncated = true;
    }
    decision
}
