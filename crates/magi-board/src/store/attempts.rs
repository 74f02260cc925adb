//! Reads how far the heads have got with their turns.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Row};
use mcp_core::{Result, params};

use super::turns;
use crate::rules::turn::{FailedAttempt, Turn};

/// What has been tried for one turn.
pub(crate) struct Attempts {
    pub(crate) turn: Turn,
    pub(crate) folder: Option<String>,
    /// When the attempt began that a process has claimed, if one has.
    pub(crate) claimed_since: Option<DateTime<Utc>>,
    /// The end of that claim's lease, or of the pause after a failure.
    pub(crate) available_at: DateTime<Utc>,
    pub(crate) n_failures: u32,
    pub(crate) failures: Vec<FailedAttempt>,
}

const SELECT: &str = "SELECT decision_id, board_turns.round, seat, folder, available_at, failures, causes,
        CASE WHEN claim IS NOT NULL THEN coalesce(started_at, updated_at) END AS claimed_since
    FROM board_turns JOIN board_decisions ON id = decision_id WHERE seat_type <> 'external'";

pub(crate) async fn in_decision(connection: &mut Connection, id: i64) -> Result<Vec<Attempts>> {
    let select = format!("{SELECT} AND decision_id = $1 ORDER BY seat");
    connection.all(&select, params![id]).await?.iter().map(attempts).collect()
}

/// Those that were begun last come first.
pub(crate) async fn of_seat(connection: &mut Connection, seat: &str, limit: usize) -> Result<Vec<Attempts>> {
    let select = format!("{SELECT} AND seat = $1 ORDER BY started_at DESC NULLS LAST, decision_id DESC LIMIT $2");
    connection.all(&select, params![seat, limit]).await?.iter().map(attempts).collect()
}

fn attempts(row: &Row) -> Result<Attempts> {
    Ok(Attempts {
        turn: Turn { decision_id: row.get("decision_id")?, round: row.get("round")?, seat: row.get("seat")? },
        folder: row.get("folder")?,
        claimed_since: row.get("claimed_since")?,
        available_at: row.get("available_at")?,
        n_failures: row.get("failures")?,
        failures: turns::causes_in(row)?,
    })
}
