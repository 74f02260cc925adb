//! Keeps one row for each vote that is missing.

use mcp_core::store::{Transaction, Word};
use mcp_core::{Result, params};

use crate::rules::decision::Decision;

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
