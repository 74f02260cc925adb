//! The relay's claims on turns: one process holds a turn for as long as it renews its lease.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction};
use mcp_core::{Result, params};

use super::{DECISIONS, turns};
use crate::rules::turn::{FailedAttempt, Turn};

/// A turn that is a head's to take.
#[derive(Debug, Clone)]
pub(crate) struct ClaimableTurn {
    pub(crate) turn: Turn,
    pub(crate) fingerprint: String,
    pub(crate) folder: Option<String>,
    pub(crate) available_at: DateTime<Utc>,
    /// When its decision last moved.
    pub(crate) updated_at: DateTime<Utc>,
}

/// One process's hold on a turn, for one attempt.
#[derive(Debug, Clone)]
pub(crate) struct Claim {
    pub(crate) turn: Turn,
    token: String,
    pub(crate) failures: u32,
    /// What was wrong with the last reply.
    pub(crate) complaint: Option<String>,
}

const THE_TURN: &str = "decision_id = $1 AND round = $2 AND seat = $3";

/// The oldest decisions' turns come first.
pub(crate) async fn claimable_turns(connection: &mut Connection) -> Result<Vec<ClaimableTurn>> {
    let select = "SELECT decision_id, board_turns.round, seat, fingerprint, available_at, updated_at, folder
        FROM board_turns JOIN board_decisions ON id = decision_id
        WHERE seat_type IN ('command', 'api') ORDER BY decision_id, seat";
    let rows = connection.all(select, &[]).await?;
    let open_turn = |row: &Row| {
        Ok(ClaimableTurn {
            turn: Turn { decision_id: row.get("decision_id")?, round: row.get("round")?, seat: row.get("seat")? },
            fingerprint: row.get("fingerprint")?,
            folder: row.get("folder")?,
            available_at: row.get("available_at")?,
            updated_at: row.get("updated_at")?,
        })
    };
    rows.iter().map(open_turn).collect()
}

/// Takes the turn, unless it is over or another process holds it.
pub(crate) async fn take(
    transaction: &mut Transaction,
    turn: &Turn,
    now: DateTime<Utc>,
    lease_until: DateTime<Utc>,
) -> Result<Option<Claim>> {
    let token = format!("{:032x}", rand::random::<u128>());
    let update = format!(
        "UPDATE board_turns SET claim = $4, available_at = $5, started_at = $6 WHERE {THE_TURN} AND available_at <= $6
        RETURNING failures, complaint"
    );
    let row = transaction
        .optional(&update, params![turn.decision_id, turn.round, turn.seat, token, lease_until, now])
        .await?;
    let Some(row) = row else { return Ok(None) };
    transaction.notify(DECISIONS);
    Ok(Some(Claim { turn: turn.clone(), token, failures: row.get("failures")?, complaint: row.get("complaint")? }))
}

/// Adds to the turn's failures, if the claim still stands.
pub(crate) async fn note(transaction: &mut Transaction, claim: &Claim, failure: FailedAttempt) -> Result<()> {
    let Claim { turn: Turn { decision_id, round, seat }, token, .. } = claim;
    let select = format!("SELECT causes FROM board_turns WHERE {THE_TURN} AND claim = $4");
    let Some(row) = transaction.optional(&select, params![decision_id, round, seat, token]).await? else {
        return Ok(());
    };
    let causes = [turns::causes_in(&row)?, vec![failure]].concat();
    transaction.notify(DECISIONS);
    let update = format!("UPDATE board_turns SET causes = $4 WHERE {THE_TURN}");
    transaction.execute(&update, params![decision_id, round, seat, Json(causes)]).await.map(drop)
}

/// Extends the lease, and says whether the claim still stands.
pub(crate) async fn renew(transaction: &mut Transaction, claim: &Claim, lease_until: DateTime<Utc>) -> Result<bool> {
    let Claim { turn, token, .. } = claim;
    let update = format!("UPDATE board_turns SET available_at = $5 WHERE {THE_TURN} AND claim = $4");
    Ok(transaction.execute(&update, params![turn.decision_id, turn.round, turn.seat, token, lease_until]).await? > 0)
}

/// Gives the turn back with the claim's failures and complaint, and says whether the claim still stood.
pub(crate) async fn release(transaction: &mut Transaction, claim: &Claim, available_at: DateTime<Utc>) -> Result<bool> {
    let Claim { turn: Turn { decision_id, round, seat }, token, failures, complaint } = claim;
    let update = format!(
        "UPDATE board_turns SET claim = NULL, available_at = $5, failures = $6, complaint = $7
        WHERE {THE_TURN} AND claim = $4"
    );
    transaction.notify(DECISIONS);
    Ok(transaction
        .execute(&update, params![decision_id, round, seat, token, available_at, failures, complaint])
        .await?
        > 0)
}
