//! Loads and saves a decision, with its votes and its journal, and lists decisions.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Param, Row, ToParam, Transaction, Word, placeholders};
use mcp_core::{Error, Result, params};

use super::{DECISIONS, append, turns};
use crate::rules::answer::Answer;
use crate::rules::decision::{Decision, Outcome, Terms, Vote};
use crate::rules::position::Status;
use crate::rules::thread_name;

/// Which decisions a list holds.
#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub(crate) struct Filter<'a> {
    pub(crate) status: Option<Status>,
    pub(crate) awaiting: Option<&'a str>,
}

/// Which decisions lead a list: those that were opened last, or those that changed last.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub(crate) enum Order {
    Opened,
    #[cfg_attr(not(feature = "web"), expect(dead_code, reason = "only the pages list by it"))]
    Changed,
}

/// The transaction must hold the scope in which decisions are opened.
pub(crate) async fn next_id(transaction: &mut Transaction) -> Result<i64> {
    transaction.scalar("SELECT coalesce(max(id), 0) + 1 FROM board_decisions", &[]).await
}

/// It takes two queries, so `connection` must be a snapshot or hold the decision's scope.
pub(crate) async fn find(connection: &mut Connection, id: i64) -> Result<Option<Decision>> {
    let Some(row) = connection.optional("SELECT * FROM board_decisions WHERE id = $1", params![id]).await? else {
        return Ok(None);
    };
    let votes =
        connection.all("SELECT * FROM board_votes WHERE decision_id = $1 ORDER BY round, seat", params![id]).await?;
    decision(&row, votes.iter().map(vote).collect::<Result<_>>()?).map(Some)
}

/// Stores the decision as it now is, and gives the ids of the messages that its changes added.
pub(crate) async fn save(transaction: &mut Transaction, decision: &mut Decision) -> Result<Vec<i64>> {
    let entries = std::mem::take(&mut decision.new_entries);
    // A vote that already has its message never changes again, so it need not be written.
    let was_final: Vec<bool> = decision.votes.iter().map(|vote| vote.message_id.is_some()).collect();
    let thread = thread_name::of_decision(decision.id);
    let ids = append::to_thread(transaction, &thread, &entries, decision.updated_at).await?;
    for (entry, id) in entries.iter().zip(&ids) {
        decision.stored_as(entry, *id);
    }
    for (vote, _) in decision.votes.iter().zip(was_final).filter(|(_, was_final)| !was_final) {
        save_vote(transaction, decision.id, vote).await?;
    }
    save_row(transaction, decision).await?;
    turns::match_to(transaction, decision).await?;
    transaction.notify(DECISIONS);
    Ok(ids)
}

/// Open decisions whose deadlines have passed.
pub(crate) async fn overdue(connection: &mut Connection, now: DateTime<Utc>) -> Result<Vec<i64>> {
    connection.column("SELECT id FROM board_decisions WHERE status = 'open' AND deadline_at <= $1", params![now]).await
}

/// When an open decision's deadline passes: that of decision `id`, or else the soonest of any.
pub(crate) async fn next_deadline(connection: &mut Connection, id: Option<i64>) -> Result<Option<DateTime<Utc>>> {
    let select = "SELECT min(deadline_at) FROM board_decisions WHERE status = 'open'";
    match id {
        Some(id) => connection.scalar(&format!("{select} AND id = $1"), params![id]).await,
        None => connection.scalar(select, &[]).await,
    }
}

pub(crate) async fn all_ids(connection: &mut Connection) -> Result<Vec<i64>> {
    connection.column("SELECT id FROM board_decisions ORDER BY id", &[]).await
}

/// The decisions that any vote or turn belongs to.
pub(crate) async fn ids_with_votes_or_turns(connection: &mut Connection) -> Result<Vec<i64>> {
    connection.column("SELECT decision_id FROM board_votes UNION SELECT decision_id FROM board_turns", &[]).await
}

/// The question of each of these decisions that exists.
#[cfg(feature = "web")]
pub(crate) async fn titles(connection: &mut Connection, ids: &[i64]) -> Result<Vec<(i64, String)>> {
    let select = format!("SELECT id, title FROM board_decisions WHERE id IN ({})", placeholders(1, ids.len()));
    let rows = connection.all(&select, &Vec::from_iter(ids.iter().map(ToParam::to_param))).await?;
    rows.iter().map(|row| Ok((row.get("id")?, row.get("title")?))).collect()
}

pub(crate) async fn count(connection: &mut Connection, filter: Filter<'_>) -> Result<u64> {
    let (condition, params) = filter.condition();
    connection.scalar(&format!("SELECT count(*) FROM board_decisions WHERE {condition}"), &params).await
}

/// The decisions that come `after` the one with that last change and id. Their votes come without reasoning, which a
/// list never shows.
pub(crate) async fn list(
    connection: &mut Connection,
    filter: Filter<'_>,
    order: Order,
    after: Option<(DateTime<Utc>, i64)>,
    limit: usize,
) -> Result<Vec<Decision>> {
    let (condition, mut params) = filter.condition();
    let (updated_at, id) = after.map_or((i64::MAX, i64::MAX), |(at, id)| (at.timestamp_millis(), id));
    let (key, bounds, sorting) = match order {
        Order::Opened => ("id", &[id][..], "id DESC"),
        Order::Changed => ("updated_at, id", &[updated_at, id][..], "updated_at DESC, id DESC"),
    };
    let select = format!(
        "SELECT * FROM board_decisions WHERE {condition} AND ({key}) < ({}) ORDER BY {sorting} LIMIT {limit}",
        placeholders(params.len() + 1, bounds.len())
    );
    params.extend(bounds.iter().map(|bound| Param::Integer(Some(*bound))));
    let rows = connection.all(&select, &params).await?;
    let ids: Vec<i64> = rows.iter().map(|row| row.get("id")).collect::<Result<_>>()?;
    let select_votes = format!(
        "SELECT decision_id, round, seat, position, salt, message_id, '[]' AS conditions, '' AS reasoning
        FROM board_votes WHERE decision_id IN ({})",
        placeholders(1, ids.len())
    );
    let mut votes: HashMap<i64, Vec<Vote>> = HashMap::new();
    for row in connection.all(&select_votes, &Vec::from_iter(ids.iter().map(ToParam::to_param))).await? {
        votes.entry(row.get("decision_id")?).or_default().push(vote(&row)?);
    }
    rows.iter().zip(&ids).map(|(row, id)| decision(row, votes.remove(id).unwrap_or_default())).collect()
}

impl<'a> Filter<'a> {
    fn condition(self) -> (String, Vec<Param<'a>>) {
        let (mut condition, mut params) = ("TRUE".to_owned(), Vec::new());
        if let Some(status) = self.status {
            // In the text, so that PostgreSQL plans for this status: some are rare, and one is nearly every row.
            condition += &format!(" AND status = '{status}'");
        }
        if let Some(seat) = self.awaiting {
            params.push(Param::Text(Some(seat.into())));
            condition += &format!(" AND id IN (SELECT decision_id FROM board_turns WHERE seat = ${})", params.len());
        }
        (condition, params)
    }
}

async fn save_row(transaction: &mut Transaction, decision: &Decision) -> Result<()> {
    let Decision { id, terms, seats, status, round, outcome, updated_at, closed_at, .. } = decision;
    let upsert = "INSERT INTO board_decisions (
            id, title, artifact, protocol, sealed, max_rounds, created_by, folder, context_message_id, created_at,
            deadline_at, status, round, ruling, ruling_round, split_reason, updated_at, closed_at, seats, cancellation,
            arbitration
        ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)
        ON CONFLICT (id) DO UPDATE SET status = $12, round = $13, ruling = $14, ruling_round = $15, split_reason = $16,
            updated_at = $17, closed_at = $18, seats = $19, cancellation = $20, arbitration = $21";
    transaction
        .execute(
            upsert,
            params![
                id,
                terms.title,
                terms.artifact,
                Word(terms.protocol),
                terms.sealed,
                terms.max_rounds,
                terms.created_by,
                terms.folder,
                terms.context_message_id,
                terms.created_at,
                terms.deadline_at,
                Word(status),
                round,
                outcome.ruling.map(Word),
                outcome.ruling_round,
                outcome.split_reason.map(Word),
                updated_at,
                closed_at,
                Json(seats),
                outcome.cancellation.as_ref().map(Json),
                outcome.arbitration.as_ref().map(Json),
            ],
        )
        .await
        .map(drop)
}

async fn save_vote(transaction: &mut Transaction, decision_id: i64, vote: &Vote) -> Result<()> {
    let Vote { seat, round, answer: Answer { position, reasoning, conditions }, salt, message_id } = vote;
    let upsert = "INSERT INTO board_votes (decision_id, round, seat, position, salt, message_id, conditions, reasoning)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (decision_id, round, seat) DO UPDATE SET message_id = $6";
    transaction
        .execute(
            upsert,
            params![decision_id, round, seat, Word(position), salt, message_id, Json(conditions), reasoning],
        )
        .await
        .map(drop)
}

fn decision(row: &Row, votes: Vec<Vote>) -> Result<Decision> {
    Ok(Decision {
        id: row.get("id")?,
        terms: Terms {
            title: row.get("title")?,
            artifact: row.get("artifact")?,
            protocol: row.word("protocol")?,
            sealed: match row.get::<i64>("sealed")? {
                0 => false,
                1 => true,
                _ => return Err(Error::inconsistent("a decision is neither sealed nor open")),
            },
            max_rounds: row.get("max_rounds")?,
            created_by: row.get("created_by")?,
            folder: row.get("folder")?,
            context_message_id: row.get("context_message_id")?,
            created_at: row.get("created_at")?,
            deadline_at: row.get("deadline_at")?,
        },
        seats: row.json("seats")?,
        status: row.word("status")?,
        round: row.get("round")?,
        votes,
        outcome: Outcome {
            ruling: row.get::<Option<_>>("ruling")?.map(|Word(ruling)| ruling),
            ruling_round: row.get("ruling_round")?,
            split_reason: row.get::<Option<_>>("split_reason")?.map(|Word(reason)| reason),
            arbitration: row.get::<Option<_>>("arbitration")?.map(|Json(arbitration)| arbitration),
            cancellation: row.get::<Option<_>>("cancellation")?.map(|Json(cancellation)| cancellation),
        },
        updated_at: row.get("updated_at")?,
        closed_at: row.get("closed_at")?,
        new_entries: Vec::new(),
    })
}

fn vote(row: &Row) -> Result<Vote> {
    let answer = Answer {
        position: row.word("position")?,
        reasoning: row.get("reasoning")?,
        conditions: row.json("conditions")?,
    };
    Ok(Vote {
        seat: row.get("seat")?,
        round: row.get("round")?,
        answer,
        salt: row.get("salt")?,
        message_id: row.get("message_id")?,
    })
}
