//! People's corrections and rulings on claims, which also hold for later versions of their sources.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Result, params};

use super::facts::withdrawal;
use super::{add_row, listed};
use crate::domain::statement::{Statement, Withdrawal};

/// Remembers a person's ruling on some facts, for later versions of their sources.
pub(crate) async fn record(
    transaction: &mut Transaction,
    statements: &[Statement],
    withdrawal: Withdrawal,
    (reason, by, at): (Option<&str>, &str, DateTime<Utc>),
) -> Result<()> {
    let mut cells = Vec::new();
    for (origin, claim) in
        statements.iter().map(|statement| (statement.origin, statement.claim)).collect::<BTreeSet<_>>()
    {
        add_row(&mut cells, params![origin, claim, withdrawal.name(), withdrawal.since(), reason, by, at]);
    }
    let head = "INSERT INTO brain_rulings (origin, claim, fate, fate_at, reason, ruled_by, ruled_at)";
    let tail = "ON CONFLICT (origin, claim) DO UPDATE SET fate = excluded.fate, fate_at = excluded.fate_at,
                reason = excluded.reason, ruled_by = excluded.ruled_by, ruled_at = excluded.ruled_at";
    transaction.insert_many(head, 7, &cells, tail).await.map(drop)
}

/// The rulings on the claims of some origins, by origin and claim.
pub(crate) async fn of_origins(
    connection: &mut Connection,
    origins: &[i64],
) -> Result<HashMap<(i64, i64), Option<Withdrawal>>> {
    let sql = format!("SELECT * FROM brain_rulings WHERE origin IN ({})", listed(origins));
    connection
        .all(&sql, &[])
        .await?
        .iter()
        .map(|row| Ok(((row.get("origin")?, row.get("claim")?), withdrawal(row)?)))
        .collect()
}

/// Lets the ruling on a claim hold for what that claim is now read as.
pub(crate) async fn follow(transaction: &mut Transaction, origin: i64, (from, to): (i64, i64)) -> Result<()> {
    let sql = "UPDATE brain_rulings SET claim = $3 WHERE origin = $1 AND claim = $2
               AND NOT EXISTS (SELECT 1 FROM brain_rulings r WHERE r.origin = $1 AND r.claim = $3)";
    transaction.execute(sql, params![origin, from, to]).await.map(drop)
}

/// The origin and claim of each fact that lost a contradiction, and when it did.
pub(crate) async fn overrulings(connection: &mut Connection) -> Result<Vec<((i64, i64), DateTime<Utc>)>> {
    let rows =
        connection.all("SELECT origin, claim, ruled_at FROM brain_rulings WHERE fate = 'overruled'", &[]).await?;
    rows.iter().map(|row| Ok(((row.at(0)?, row.at(1)?), row.at(2)?))).collect()
}

/// Deletes the rulings on some claims, each given with its origin.
pub(crate) async fn delete(transaction: &mut Transaction, claims: &[(i64, i64)]) -> Result<()> {
    for (origin, claim) in claims {
        transaction
            .execute("DELETE FROM brain_rulings WHERE origin = $1 AND claim = $2", params![origin, claim])
            .await?;
    }
    Ok(())
}
