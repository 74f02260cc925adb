//! Records what a person decided, exactly once, and what they add to it later.

use chrono::{DateTime, Utc};
use mcp_core::arguments::{require_text, validated};
use mcp_core::search::Document;
use mcp_core::store::{Connection, Transaction};
use mcp_core::wording::capitalised;
use mcp_core::{Caller, ConfirmedVia, Directions, Error, IdempotencyKey, Once, Result, codes, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::review::stood_in;
use crate::codes::{ALREADY_FINALIZED, ALREADY_REVERSED, NOT_FINALIZED};
use crate::domain::decision::{
    Amendment, AmendmentKind, DecisionStatus, Finalization, HumanDecision, ReviewReason, Trouble,
};
use crate::service::browse::decisions::stored_decision;
use crate::service::{Brain, FINALIZE, PRECEDENTS};
use crate::store::decisions::{self, StoredDecision};
use crate::store::{citations, last_fact_number};
use crate::text::wording::date;

const MAX_AMENDMENTS: usize = 100;

/// What the person decided.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LogDecision {
    /// The id that `ask` returned.
    pub decision_id: Uuid,
    /// What the person decided. Never decide for them.
    pub human_decision: HumanDecision,
    /// Their reasons, in their own words.
    #[schemars(length(max = 2000))]
    pub note: Option<String>,
    /// Check everything and show the effect, but record nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// The record of a decision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Logged {
    /// The decision's id.
    pub decision_id: Uuid,
    /// What the person decided.
    pub human_decision: HumanDecision,
    /// Where the decision now stands. After a dry run it is still pending.
    pub status: DecisionStatus,
    /// Who decided.
    pub finalized_by: String,
    /// When they did. Null in a dry run.
    pub finalized_at: Option<DateTime<Utc>>,
    /// How they confirmed it. Null in a dry run.
    pub confirmed_via: Option<ConfirmedVia>,
    /// Whether evidence that the brief cited has changed since it was written.
    pub needs_review: bool,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

/// Something to add to a decision that has been made.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AmendDecision {
    /// The decision's id.
    pub decision_id: Uuid,
    /// Whether this reverses the decision, or says how it has turned out.
    pub kind: AmendmentKind,
    /// Why, or what happened. Later briefs quote it as a precedent.
    #[schemars(length(min = 1, max = 2000))]
    pub note: String,
    /// Leave `needs_review` as it is, for an outcome that does not say whether the decision still holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_review: bool,
    /// Check everything and show the effect, but record nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// An amendment, as it was recorded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Amended {
    /// The decision's id.
    pub decision_id: Uuid,
    /// What was added.
    pub amendment: Amendment,
    /// Where the decision stands with it.
    pub status: DecisionStatus,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl LogDecision {
    /// Records a decision with no note.
    pub fn new(decision_id: Uuid, human_decision: HumanDecision) -> Self {
        Self { decision_id, human_decision, note: None, dry_run: false, idempotency_key: None }
    }
}

impl AmendDecision {
    /// Adds a reversal or an outcome.
    pub fn new(decision_id: Uuid, kind: AmendmentKind, note: impl Into<String>) -> Self {
        Self { decision_id, kind, note: note.into(), keep_review: false, dry_run: false, idempotency_key: None }
    }
}

impl Brain {
    /// Finalizes a pending decision, once the person has confirmed it. Of two calls that race, one wins.
    pub async fn log_decision(&self, caller: &Caller, request: LogDecision) -> Result<Logged> {
        caller.require(FINALIZE)?;
        let request = validated(request)?;
        let once = Once::new(caller, "log_decision", &request);
        let LogDecision { decision_id, human_decision, note, dry_run, .. } = request;
        let (decision, changes) = {
            // One snapshot, so that a twin call's commit cannot fall between the two looks.
            let connection = &mut self.store.snapshot().await?;
            if let Some(first) = once.replay(connection).await? {
                return Ok(first);
            }
            let decision = pending_decision(connection, decision_id).await?;
            let changes = self.reasons_to_review(connection, &decision).await?;
            (decision, changes)
        };
        let mut reply = Logged {
            decision_id,
            human_decision,
            status: decision.status,
            finalized_by: caller.name().to_owned(),
            finalized_at: None,
            confirmed_via: None,
            needs_review: !changes.is_empty(),
            dry_run,
            replayed: false,
        };
        if dry_run {
            return Ok(reply);
        }
        let command = if human_decision == HumanDecision::Approved { "approve" } else { "reject" };
        let directions = Directions::new(&[command, &decision_id.to_string()], format!("decisions/{decision_id}"));
        let directions = directions.with_note("--note", note.as_deref());
        let confirmed_via =
            caller.confirm_or_direct(&confirmation(&decision, human_decision, &changes), directions).await?;
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let mut decision = pending_decision(&mut transaction, decision_id).await?;
        let (finalized_by, finalized_at) = (caller.name().to_owned(), now());
        decision.status = human_decision.into();
        decision.finalization = Some(Finalization { human_decision, note, finalized_by, finalized_at, confirmed_via });
        self.finalize(&mut transaction, &decision).await?;
        reply.needs_review |= stored_decision(&mut transaction, decision_id).await?.needs_review;
        (reply.status, reply.finalized_at, reply.confirmed_via) =
            (decision.status, Some(finalized_at), Some(confirmed_via));
        once.commit(transaction, reply).await
    }

    /// Adds a reversal or an outcome to a decision, whose first record stays. Either clears `needs_review`, unless
    /// an outcome is to `keep_review`. A reversal undoes what a person signed, so a person confirms it.
    pub async fn amend_decision(&self, caller: &Caller, request: AmendDecision) -> Result<Amended> {
        caller.require(FINALIZE)?;
        let request = validated(request)?;
        require_text("note", &request.note)?;
        let once = Once::new(caller, "amend_decision", &request);
        let mut confirmed_via = None;
        if request.kind == AmendmentKind::Reversal && !request.dry_run {
            let decision = {
                let connection = &mut self.store.snapshot().await?;
                if let Some(first) = once.replay(connection).await? {
                    return Ok(first);
                }
                stored_decision(connection, request.decision_id).await?
            };
            confirmed_via = Some(confirm_reversal(caller, &decision, &request).await?);
        }
        let AmendDecision { decision_id, kind, note, keep_review, dry_run, .. } = request;
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let mut decision = stored_decision(&mut transaction, decision_id).await?;
        check_amendable(&decision, kind)?;
        let amendment =
            Amendment { kind, note, amended_by: caller.name().to_owned(), amended_at: now(), confirmed_via };
        if kind == AmendmentKind::Reversal {
            decision.status = DecisionStatus::Reversed;
        }
        decision.amendments.push(amendment.clone());
        if !keep_review || kind == AmendmentKind::Reversal {
            mark_as_seen(&mut transaction, &mut decision).await?;
        }
        decisions::update(&mut transaction, &decision).await?;
        let reply = Amended { decision_id, amendment, status: decision.status, dry_run, replayed: false };
        if dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    /// Stores the decision as made, starts to watch its evidence, and offers it as a precedent.
    async fn finalize(&self, transaction: &mut Transaction, decision: &StoredDecision) -> Result<()> {
        decisions::update(transaction, decision).await?;
        let mut cited = citations::of_decisions(transaction, &[decision.number]).await?;
        for citation in &mut cited {
            citation.is_watched = stood_in(&decision.brief, citation);
        }
        citations::save(transaction, &cited).await?;
        let watched = cited.into_iter().filter(|citation| citation.is_watched);
        self.recheck_citations(transaction, watched.map(|citation| (citation, decision.known_up_to)).collect()).await?;
        let matter = self.precedent_text(&decision.brief.question, decision.proposal.as_deref());
        self.index.put(transaction, PRECEDENTS, &[Document::new(decision.number, matter)]).await
    }
}

/// Records that a person has looked at the evidence as it is now.
async fn mark_as_seen(transaction: &mut Transaction, decision: &mut StoredDecision) -> Result<()> {
    decision.known_up_to = last_fact_number(transaction).await?;
    let mut cited = citations::of_decisions(transaction, &[decision.number]).await?;
    for citation in &mut cited {
        let still_stands = matches!(citation.trouble.take(), None | Some(Trouble::Contradicted | Trouble::Overtaken));
        citation.is_watched &= still_stands && decision.status != DecisionStatus::Reversed;
        citation.rival = None;
    }
    citations::save(transaction, &cited).await
}

fn confirmation(decision: &StoredDecision, human_decision: HumanDecision, changes: &[ReviewReason]) -> String {
    let matter = decision.proposal.as_ref().unwrap_or(&decision.brief.question);
    let warning =
        changes.first().map(|first| format!(" Evidence that its brief cited has changed since. {}", first.reason));
    let warning = warning.unwrap_or_default();
    format!("Record “{matter}” as {human_decision}? The record cannot be changed, only amended.{warning}")
}

async fn confirm_reversal(caller: &Caller, decision: &StoredDecision, request: &AmendDecision) -> Result<ConfirmedVia> {
    let AmendDecision { decision_id, kind, note, .. } = request;
    check_amendable(decision, *kind)?;
    let matter = decision.proposal.as_ref().unwrap_or(&decision.brief.question);
    let question =
        format!("Reverse the decision on “{matter}”, which stands as {}? The reason: {note}", decision.status);
    let arguments = json!({ "decision_id": decision_id, "kind": kind, "note": note }).to_string();
    let directions = Directions::new(&["call", "amend_decision", &arguments], format!("decisions/{decision_id}"));
    caller.confirm_or_direct(&question, directions).await
}

async fn pending_decision(connection: &mut Connection, id: Uuid) -> Result<StoredDecision> {
    let decision = stored_decision(connection, id).await?;
    let Some(record) = &decision.finalization else { return Ok(decision) };
    let (who, day) = (capitalised(&record.finalized_by), date(record.finalized_at.date_naive()));
    let message = format!("{who} already {} this decision on {day}.", record.human_decision);
    let recovery = "That record stays. To reverse it or to add its outcome, call amend_decision.";
    Err(Error::new(ALREADY_FINALIZED, message, recovery).with_details(json!(record)))
}

fn check_amendable(decision: &StoredDecision, kind: AmendmentKind) -> Result<()> {
    let (code, message, recovery) = match (decision.status, kind) {
        (DecisionStatus::Pending, _) => (NOT_FINALIZED, "This decision is still pending.", "Call log_decision first."),
        (DecisionStatus::Reversed, AmendmentKind::Reversal) => (
            ALREADY_REVERSED,
            "This decision has already been reversed.",
            "To decide it anew, call ask with a proposal.",
        ),
        _ if decision.amendments.len() >= MAX_AMENDMENTS => {
            (codes::TOO_LARGE, "This decision has 100 amendments, which is the most.", "Call ask to start a new one.")
        }
        _ => return Ok(()),
    };
    Err(Error::new(code, message, recovery))
}
