//! Contradictions and their resolutions.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction};
use mcp_core::{Result, params};
use uuid::Uuid;

use super::{add_row, draw_numbers, facts, listed};
use crate::domain::contradiction::Resolution;
use crate::domain::statement::Statement;

#[derive(Debug, Clone)]
pub(crate) struct StoredContradiction {
    pub number: i64,
    pub id: Uuid,
    pub group: i64,
    pub detected_at: DateTime<Utc>,
    pub resolution: Option<Resolution>,
}

/// Opens a contradiction in each of these groups.
pub(crate) async fn open(transaction: &mut Transaction, groups: &[i64], now: DateTime<Utc>) -> Result<()> {
    let mut cells = Vec::new();
    for (number, group) in (draw_numbers(transaction, "contradictions", groups.len()).await?..).zip(groups) {
        add_row(&mut cells, params![number, Uuid::now_v7(), group, now]);
    }
    transaction
        .insert_many("INSERT INTO brain_contradictions (number, id, lane, detected_at)", 4, &cells, "")
        .await
        .map(drop)
}

/// Removes the open contradictions of groups whose facts no longer conflict.
pub(crate) async fn dissolve(transaction: &mut Transaction, groups: &[i64]) -> Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    let sql = format!("DELETE FROM brain_contradictions WHERE lane IN ({}) AND resolution IS NULL", listed(groups));
    transaction.execute(&sql, &[]).await.map(drop)
}

/// Records a resolution, with the facts that it was about.
pub(crate) async fn resolve(
    transaction: &mut Transaction,
    number: i64,
    resolution: &Resolution,
    facts: &[i64],
) -> Result<()> {
    let sql = "UPDATE brain_contradictions SET resolution = $2 WHERE number = $1";
    transaction.execute(sql, params![number, Json(resolution)]).await?;
    let mut cells = Vec::new();
    for fact in facts {
        add_row(&mut cells, params![number, fact, resolution.kept.is_none()]);
    }
    transaction
        .insert_many("INSERT INTO brain_resolved_facts (contradiction, fact, is_accepted)", 3, &cells, "")
        .await
        .map(drop)
}

/// Carries a resolved contradiction over to the group that its facts are in now.
pub(crate) async fn move_to(transaction: &mut Transaction, number: i64, group: i64) -> Result<()> {
    transaction
        .execute("UPDATE brain_contradictions SET lane = $2 WHERE number = $1", params![number, group])
        .await
        .map(drop)
}

/// Lets resolutions be about the facts that misread ones gave way to. `successors` has each pair, by the first's number.
pub(crate) async fn follow(
    transaction: &mut Transaction,
    successors: &HashMap<i64, (&Statement, &Statement)>,
) -> Result<()> {
    let sql =
        format!("SELECT contradiction, fact FROM brain_resolved_facts WHERE fact IN ({})", listed(successors.keys()));
    for row in transaction.all(&sql, &[]).await? {
        let (number, (old, new)): (i64, _) = (row.at(0)?, successors[&row.at::<i64>(1)?]);
        let sql = "UPDATE brain_resolved_facts SET fact = $3 WHERE contradiction = $1 AND fact = $2";
        transaction.execute(sql, params![number, old.number, new.number]).await?;
        let sql = "UPDATE brain_contradictions SET resolution = replace(resolution, $2, $3) WHERE number = $1";
        transaction.execute(sql, params![number, old.fact.id, new.fact.id]).await?;
    }
    Ok(())
}

/// Takes a resolution away. The contradiction is open again under its id, unless its group has another open one.
pub(crate) async fn reopen(transaction: &mut Transaction, contradiction: &StoredContradiction) -> Result<()> {
    let StoredContradiction { number, group, .. } = contradiction;
    transaction.execute("DELETE FROM brain_resolved_facts WHERE contradiction = $1", params![number]).await?;
    let sql = match open_in(transaction, &[*group]).await?.is_empty() {
        true => "UPDATE brain_contradictions SET resolution = NULL WHERE number = $1",
        false => "DELETE FROM brain_contradictions WHERE number = $1",
    };
    transaction.execute(sql, params![number]).await.map(drop)
}

/// Takes facts that are about to be erased out of the resolutions.
pub(crate) async fn unlink_facts(transaction: &mut Transaction, facts: &[i64]) -> Result<()> {
    transaction
        .execute(&format!("DELETE FROM brain_resolved_facts WHERE fact IN ({})", listed(facts)), &[])
        .await
        .map(drop)
}

pub(crate) async fn all_resolved(connection: &mut Connection) -> Result<Vec<StoredContradiction>> {
    let sql = "SELECT * FROM brain_contradictions WHERE resolution IS NOT NULL ORDER BY number";
    connection.all(sql, &[]).await?.iter().map(contradiction).collect()
}

pub(crate) async fn by_id(connection: &mut Connection, id: Uuid) -> Result<Option<StoredContradiction>> {
    let row = connection.optional("SELECT * FROM brain_contradictions WHERE id = $1", params![id]).await?;
    row.as_ref().map(contradiction).transpose()
}

/// The id of the open contradiction in each of these groups that has one.
pub(crate) async fn open_in(connection: &mut Connection, groups: &[i64]) -> Result<HashMap<i64, Uuid>> {
    if groups.is_empty() {
        return Ok(HashMap::new());
    }
    let sql =
        format!("SELECT lane, id FROM brain_contradictions WHERE lane IN ({}) AND resolution IS NULL", listed(groups));
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}

/// Contradictions, the latest first, and how many there are in all.
pub(crate) async fn list(
    connection: &mut Connection,
    resolved: Option<bool>,
    before: Option<i64>,
    limit: usize,
) -> Result<(Vec<StoredContradiction>, u64)> {
    let condition = match resolved {
        None => "1 = 1",
        Some(true) => "resolution IS NOT NULL",
        Some(false) => "resolution IS NULL",
    };
    let total = connection.scalar(&format!("SELECT count(*) FROM brain_contradictions WHERE {condition}"), &[]).await?;
    let sql = format!(
        "SELECT * FROM brain_contradictions WHERE {condition} AND number < $1 ORDER BY number DESC LIMIT {limit}"
    );
    let rows = connection.all(&sql, params![before.unwrap_or(i64::MAX)]).await?;
    Ok((rows.iter().map(contradiction).collect::<Result<_>>()?, total))
}

/// Up to `limit` of the facts that a contradiction had when it was resolved.
pub(crate) async fn resolved_facts(connection: &mut Connection, number: i64, limit: usize) -> Result<Vec<Statement>> {
    let numbers =
        format!("SELECT fact FROM brain_resolved_facts WHERE contradiction = $1 ORDER BY fact DESC LIMIT {limit}");
    facts::select(connection, &format!("f.number IN ({numbers})"), params![number]).await
}

/// The facts in these groups that a person has ruled may stand side by side.
pub(crate) async fn accepted_facts(connection: &mut Connection, groups: &[i64]) -> Result<Vec<Statement>> {
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT r.fact FROM brain_contradictions c JOIN brain_resolved_facts r ON r.contradiction = c.number
         WHERE c.lane IN ({}) AND r.is_accepted = 1",
        listed(groups)
    );
    let numbers = connection.column(&sql, &[]).await?;
    facts::by_numbers(connection, &numbers).await
}

fn contradiction(row: &Row) -> Result<StoredContradiction> {
    Ok(StoredContradiction {
        number: row.get("number")?,
        id: row.get("id")?,
        group: row.get("lane")?,
        detected_at: row.get("detected_at")?,
        resolution: row.get::<Option<Json<_>>>("resolution")?.map(|Json(resolution)| resolution),
    })
}
