//! Decisions, each with the brief that it was made on.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction, Word};
use mcp_core::{Result, params};
use uuid::Uuid;

use super::{Conditions, add_row, listed};
use crate::domain::brief::Brief;
use crate::domain::decision::{Amendment, DecisionStatus, Finalization};

#[derive(Debug, Clone)]
pub(crate) struct StoredDecision {
    pub number: i64,
    pub id: Uuid,
    pub proposal: Option<String>,
    pub as_of: Option<DateTime<Utc>>,
    pub asked_by: String,
    pub asked_at: DateTime<Utc>,
    pub status: DecisionStatus,
    pub finalization: Option<Finalization>,
    pub amendments: Vec<Amendment>,
    pub needs_review: bool,
    /// The number of the latest fact that the person could have known of. Only later ones flag the decision for review.
    pub known_up_to: i64,
    pub brief: Brief,
}

/// Which decisions to read.
#[derive(Debug, Clone, Default)]
pub(crate) struct DecisionFilter {
    pub id: Option<Uuid>,
    pub status: Option<DecisionStatus>,
    pub needs_review: Option<bool>,
    /// Whether to include the undecided questions that had no proposal.
    pub include_lookups: bool,
    /// Whether to leave out all that are undecided.
    pub is_decided: bool,
}

impl DecisionFilter {
    fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        conditions.add_with("id = ?", self.id);
        conditions.add_with("status = ?", self.status.map(Word));
        if let Some(needs_review) = self.needs_review {
            conditions.add(format!("needs_review = {}", i64::from(needs_review)));
        }
        if self.is_decided {
            conditions.add("status <> 'pending'");
        }
        match (self.include_lookups, self.status) {
            (true, _) => {}
            (false, Some(DecisionStatus::Pending)) => conditions.add("proposal IS NOT NULL"),
            (false, _) => conditions.add("proposal IS NOT NULL OR status <> 'pending'"),
        }
        conditions
    }
}

/// Stores a decision, with the sources whose words its brief may hold.
pub(crate) async fn insert(transaction: &mut Transaction, decision: &StoredDecision, sources: &[i64]) -> Result<()> {
    let sql =
        "INSERT INTO brain_decisions (number, id, question, proposal, as_of, asked_by, asked_at, status, amendments,
               needs_review, horizon, brief) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '[]', 0, $9, $10)";
    let StoredDecision { number, id, proposal, as_of, asked_by, asked_at, status, known_up_to, brief, .. } = decision;
    let (question, status, brief) = (&brief.question, Word(status), Json(brief));
    transaction
        .execute(sql, params![number, id, question, proposal, as_of, asked_by, asked_at, status, known_up_to, brief])
        .await?;
    let mut cells = Vec::new();
    for source in sources {
        add_row(&mut cells, params![source, number]);
    }
    transaction.insert_many("INSERT INTO brain_decision_sources (source, decision)", 2, &cells, "").await.map(drop)
}

/// Writes all that can change about a decision, but for `needs_review`, which follows its citations.
pub(crate) async fn update(transaction: &mut Transaction, decision: &StoredDecision) -> Result<()> {
    let sql = "UPDATE brain_decisions SET status = $2, finalization = $3, amendments = $4, horizon = $5, brief = $6
               WHERE number = $1";
    let StoredDecision { number, status, finalization, amendments, known_up_to, brief, .. } = decision;
    let finalization = finalization.as_ref().map(Json);
    transaction
        .execute(sql, params![number, Word(status), finalization, Json(amendments), known_up_to, Json(brief)])
        .await
        .map(drop)
}

pub(crate) async fn by_id(connection: &mut Connection, id: Uuid) -> Result<Option<StoredDecision>> {
    connection
        .optional("SELECT * FROM brain_decisions WHERE id = $1", params![id])
        .await?
        .as_ref()
        .map(decision)
        .transpose()
}

pub(crate) async fn any_finalized(connection: &mut Connection) -> Result<bool> {
    let sql = "SELECT 1 FROM brain_decisions WHERE status IN ('approved', 'rejected', 'reversed') LIMIT 1";
    Ok(connection.optional(sql, &[]).await?.is_some())
}

/// Up to two ids that start with `prefix`, which is enough to tell whether it is unique.
#[cfg(feature = "cli")]
pub(crate) async fn ids_starting_with(connection: &mut Connection, prefix: &str) -> Result<Vec<Uuid>> {
    let mut conditions = Conditions::default();
    conditions.add_prefix("id", prefix);
    connection
        .column(&format!("SELECT id FROM brain_decisions WHERE {} LIMIT 2", conditions.sql()), &conditions.params)
        .await
}

/// The decisions with these numbers, in that order.
pub(crate) async fn by_numbers(connection: &mut Connection, numbers: &[i64]) -> Result<Vec<StoredDecision>> {
    let rows =
        connection.all(&format!("SELECT * FROM brain_decisions WHERE number IN ({})", listed(numbers)), &[]).await?;
    let mut decisions = rows.iter().map(decision).collect::<Result<Vec<_>>>()?;
    decisions.sort_by_key(|decision| numbers.iter().position(|number| *number == decision.number));
    Ok(decisions)
}

/// Those of `numbers` that match.
pub(crate) async fn among(connection: &mut Connection, filter: &DecisionFilter, numbers: &[i64]) -> Result<Vec<i64>> {
    let conditions = filter.conditions();
    let sql =
        format!("SELECT number FROM brain_decisions WHERE number IN ({}) AND {}", listed(numbers), conditions.sql());
    connection.column(&sql, &conditions.params).await
}

/// The numbers of the matching decisions, the latest first, and how many match in all.
pub(crate) async fn list(
    connection: &mut Connection,
    filter: &DecisionFilter,
    before: Option<i64>,
    limit: usize,
) -> Result<(Vec<i64>, u64)> {
    let mut conditions = filter.conditions();
    let count = format!("SELECT count(*) FROM brain_decisions WHERE {}", conditions.sql());
    let total = connection.scalar(&count, &conditions.params).await?;
    conditions.add_with("number < ?", before);
    let sql =
        format!("SELECT number FROM brain_decisions WHERE {} ORDER BY number DESC LIMIT {limit}", conditions.sql());
    Ok((connection.column(&sql, &conditions.params).await?, total))
}

/// Unlinks some sources from the decisions whose briefs drew on them, and gives those decisions' numbers.
pub(crate) async fn unlink_sources(transaction: &mut Transaction, sources: &[i64]) -> Result<Vec<i64>> {
    let sql = format!("DELETE FROM brain_decision_sources WHERE source IN ({}) RETURNING decision", listed(sources));
    let mut numbers = transaction.column(&sql, &[]).await?;
    numbers.sort_unstable();
    numbers.dedup();
    Ok(numbers)
}

fn decision(row: &Row) -> Result<StoredDecision> {
    Ok(StoredDecision {
        number: row.get("number")?,
        id: row.get("id")?,
        proposal: row.get("proposal")?,
        as_of: row.get("as_of")?,
        asked_by: row.get("asked_by")?,
        asked_at: row.get("asked_at")?,
        status: row.word("status")?,
        finalization: row.get::<Option<Json<_>>>("finalization")?.map(|Json(finalization)| finalization),
        amendments: row.json("amendments")?,
        needs_review: row.get("needs_review")?,
        known_up_to: row.get("horizon")?,
        brief: row.json("brief")?,
    })
}
