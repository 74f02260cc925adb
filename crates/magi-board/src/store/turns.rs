//! Keeps one row for each vote that is missing, with the attempts that its head has made.

use mcp_core::store::{Connection, Transaction, Word};
use mcp_core::{Result, params};

use crate::rules::decision::{Decision, Seat, SeatType};

/// Leaves exactly the turns that the decision awaits. One that was there keeps its claim.
pub(super) async fn match_to(transaction: &mut Transaction, decision: &Decision) -> Result<()> {
    let Decision { id, round, .. } = decision;
    let mut missing: Vec<_> = decision.awaiting().collect();
    for row in transaction.all("SELECT round, seat FROM board_turns WHERE decision_id = $1", params![id]).await? {
        let (its_round, its_seat): (u32, String) = (row.get("round")?, row.get("seat")?);
        if let Some(index) = missing.iter().position(|seat| its_round == *round && seat.name == its_seat) {
            missing.remove(index);
        } else {
            let delete = "DELETE FROM board_turns WHERE decision_id = $1 AND round = $2 AND seat = $3";
            transaction.execute(delete, params![id, its_round, its_seat]).await?;
        }
    }
    for seat in missing {
        let insert =
            "INSERT INTO board_turns (decision_id, round, seat, seat_type, fingerprint, available_at, failures)
            VALUES ($1, $2, $3, $4, $5, 0, 0)";
        transaction.execute(insert, params![id, round, seat.name, Word(seat.seat_type), seat.fingerprint]).await?;
    }
    Ok(())
}

/// Whether the turns are those that [`match_to`] leaves. A relay never touches the turn of an external seat.
pub(crate) async fn are_those_of(connection: &mut Connection, decision: &Decision) -> Result<bool> {
    let select = "SELECT round, seat, seat_type, fingerprint,
            coalesce(claim, complaint, causes) IS NULL AND started_at IS NULL AND available_at = 0 AND failures = 0
            AS is_untouched
        FROM board_turns WHERE decision_id = $1";
    let rows = connection.all(select, params![decision.id]).await?;
    for row in &rows {
        let (round, name, seat_type): (u32, String, SeatType) =
            (row.get("round")?, row.get("seat")?, row.word("seat_type")?);
        let (fingerprint, is_untouched): (Option<String>, bool) = (row.get("fingerprint")?, row.get("is_untouched")?);
        let is_its_seat =
            |seat: &Seat| seat.name == name && seat.seat_type == seat_type && seat.fingerprint == fingerprint;
        let is_awaited = round == decision.round && decision.awaiting().any(is_its_seat);
        if !is_awaited || (seat_type == SeatType::External && !is_untouched) {
            return Ok(false);
        }
    }
    Ok(rows.len() == decision.awaiting().count())
}

#[cfg(any(feature = "relay", feature = "web"))]
pub(super) fn causes_in(row: &mcp_core::store::Row) -> Result<Vec<crate::rules::turn::FailedAttempt>> {
    Ok(row.get::<Option<_>>("causes")?.map(|mcp_core::store::Json(causes)| causes).unwrap_or_default())
}
