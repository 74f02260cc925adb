//! Withdraws a decision.

use mcp_core::arguments::{require_text, validated};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Board;
use super::authors::{Author, Names};
use crate::rules::decision::Decision;
use crate::rules::decision::dossier::{Cancellation, Dossier};
use crate::rules::position::Status;
use crate::store::decisions;
use crate::{codes, roles};

/// Asks to withdraw a decision that is open or split.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CancelDecision {
    /// The decision's id.
    #[schemars(range(min = 1))]
    pub decision_id: i64,
    /// Why it is withdrawn, for the record.
    #[schemars(length(min = 1, max = 2000))]
    pub reason: String,
    /// The arbiter who cancels it. The default is the caller's own name, or else the only arbiter's. Where there are
    /// several and none is named, the record gives the caller's role.
    #[schemars(length(max = 200))]
    pub author: Option<String>,
    /// Check everything and show the effect, but store nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments return the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// A decision that was withdrawn.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cancelled {
    /// The decision, with its long texts cut as on a page.
    #[serde(flatten)]
    pub dossier: Dossier,
    /// Whether nothing was stored, because this was a dry run.
    pub dry_run: bool,
    /// Whether this is the result of an earlier call with the same key.
    pub replayed: bool,
}

impl CancelDecision {
    /// Withdraws the decision for this reason.
    pub fn new(decision_id: i64, reason: impl Into<String>) -> Self {
        Self { decision_id, reason: reason.into(), author: None, dry_run: false, idempotency_key: None }
    }
}

impl Board {
    /// Ends a decision without a ruling. Its heads are stopped, and its sealed votes are shown.
    pub async fn cancel_decision(&self, caller: &Caller, request: CancelDecision) -> Result<Cancelled> {
        caller.require(roles::PROPOSE)?;
        let request = validated(request)?;
        require_text("reason", &request.reason)?;
        let once = Once::new(caller, "cancel_decision", &request);
        let (mut transaction, mut decision) = self.begin_change(request.decision_id).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let author = Names { settings: &self.settings.last_valid(), decision: None }
            .canceller(caller, request.author.as_deref())?;
        may_cancel(&author, &decision)?;
        if request.dry_run {
            // Cancelling shows the sealed votes, which a mere rehearsal must not.
            decision.votes = decision.shown_votes().cloned().collect();
        }
        decision.cancel(Cancellation { by: author.name, reason: request.reason, at: now() });
        if !request.dry_run {
            decisions::save(&mut transaction, &mut decision).await?;
        }
        let dossier = decision.dossier().cut_to_fit();
        once.commit(transaction, Cancelled { dossier, dry_run: request.dry_run, replayed: false }).await
    }
}

fn may_cancel(author: &Author, decision: &Decision) -> Result<()> {
    let Decision { id, status, terms, .. } = decision;
    author.require(roles::PROPOSE)?;
    if author.role == roles::PROPOSER && author.name != terms.created_by {
        let message = format!("Decision {id} was opened by {}, and a proposer cancels only its own.", terms.created_by);
        return Err(Error::new(codes::FORBIDDEN, message, "Ask an arbiter to cancel it."));
    }
    if matches!(status, Status::Closed | Status::Cancelled) {
        let message = format!("Decision {id} is already {status}.");
        return Err(Error::new(codes::DECISION_NOT_OPEN, message, "To put the question again, call start_decision."));
    }
    Ok(())
}
