//! The SQL of memories.

mod filter;

use std::collections::HashSet;

use mcp_core::store::{Connection, Json, Param, Row, ToParam, Transaction, Word};
use mcp_core::{Result, clock, digest, now, params};

pub(super) use self::filter::MemoryFilter;
use super::origin::ResolvedOrigin;
use super::{Category, Memory, RunHistory};

/// A memory that has been checked and redacted, and is yet to be stored.
pub(super) struct Draft<'a> {
    pub(super) project: &'a str,
    pub(super) added_by: &'a str,
    pub(super) content: String,
    pub(super) category: Category,
    pub(super) tags: Vec<String>,
    pub(super) origin: ResolvedOrigin,
    pub(super) supersedes: Option<i64>,
    pub(super) warnings: Vec<String>,
}

/// The memories of one category from one pipeline.
pub(super) struct Group {
    pub(super) category: String,
    pub(super) pipeline: String,
    pub(super) total: u64,
    pub(super) superseded: u64,
}

pub(super) async fn insert(transaction: &mut Transaction, draft: &Draft<'_>) -> Result<i64> {
    let Draft { project, added_by, content, category, tags, origin, .. } = draft;
    let sql = "INSERT INTO dag_memories
        (project, category, pipeline, stage, run_id, confirmations, added_by, created_at, content_hash, tags, content)
        VALUES ($1, $2, $3, $4, $5, 0, $6, $7, $8, $9, $10) RETURNING id";
    let ResolvedOrigin { pipeline, stage, run_id, .. } = origin;
    let (category, hash, tag_list, now) = (Word(category), content_hash(project, content), Json(tags), now());
    let row = params![project, category, pipeline, stage, run_id, added_by, now, hash, tag_list, content];
    let id = transaction.scalar(sql, row).await?;
    insert_tags(transaction, id, tags).await?;
    Ok(id)
}

pub(super) async fn confirm(
    transaction: &mut Transaction,
    id: i64,
    origin: &ResolvedOrigin,
    tags: &[String],
) -> Result<()> {
    let sql = "UPDATE dag_memories SET confirmations = confirmations + 1, tags = $2 WHERE id = $1";
    transaction.execute(sql, params![id, Json(tags)]).await?;
    let sql = "INSERT INTO dag_memory_confirmations (memory_id, pipeline, stage, run_id) VALUES ($1, $2, $3, $4)
        ON CONFLICT DO NOTHING";
    let run_id = origin.run_id.as_deref().unwrap_or_default();
    transaction.execute(sql, params![id, origin.pipeline, origin.stage, run_id]).await?;
    insert_tags(transaction, id, tags).await
}

#[cfg(feature = "web")]
pub(super) async fn relabel(transaction: &mut Transaction, id: i64, category: Category, tags: &[String]) -> Result<()> {
    let sql = "UPDATE dag_memories SET category = $2, tags = $3 WHERE id = $1";
    transaction.execute(sql, params![id, Word(category), Json(tags)]).await?;
    transaction.execute("DELETE FROM dag_memory_tags WHERE memory_id = $1", params![id]).await?;
    insert_tags(transaction, id, tags).await
}

pub(super) async fn supersede(transaction: &mut Transaction, old: i64, new: i64) -> Result<()> {
    transaction.execute("UPDATE dag_memories SET superseded_by = $2 WHERE id = $1", params![old, new]).await.map(drop)
}

/// Deletes a memory. Whatever had replaced it, if anything, now replaces those that it had replaced.
pub(super) async fn delete(transaction: &mut Transaction, memory: &Memory) -> Result<()> {
    let sql = "UPDATE dag_memories SET superseded_by = $2 WHERE superseded_by = $1";
    transaction.execute(sql, params![memory.id, memory.superseded_by]).await?;
    for rows in ["dag_memory_tags WHERE memory_id", "dag_memory_confirmations WHERE memory_id", "dag_memories WHERE id"]
    {
        transaction.execute(&format!("DELETE FROM {rows} = $1"), params![memory.id]).await?;
    }
    Ok(())
}

pub(super) async fn superseded_by(connection: &mut Connection, id: i64) -> Result<Vec<i64>> {
    connection.column("SELECT id FROM dag_memories WHERE superseded_by = $1 ORDER BY id", params![id]).await
}

/// The project's memories that have this text, white space around it aside, oldest first.
pub(super) async fn with_content(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    project: &str,
    content: &str,
) -> Result<Vec<Memory>> {
    let found =
        select(connection, runs, "m.content_hash = $1 ORDER BY m.id", params![content_hash(project, content)]).await?;
    Ok(of_project(found, project).into_iter().filter(|memory| memory.content.trim() == content.trim()).collect())
}

/// Those of `ids` that are memories of the project, in the same order.
pub(super) async fn by_ids(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    project: &str,
    ids: &[i64],
) -> Result<Vec<Memory>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let condition = format!("m.id IN {}", connection.integers_in(1));
    let mut found = of_project(select(connection, runs, &condition, params![Json(ids)]).await?, project);
    found.sort_by_cached_key(|memory| ids.iter().position(|id| *id == memory.id));
    Ok(found)
}

pub(super) async fn of_run(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    project: &str,
    run_id: &str,
) -> Result<Vec<Memory>> {
    Ok(of_project(select(connection, runs, "m.run_id = $1 ORDER BY m.id", params![run_id]).await?, project))
}

pub(super) async fn newest(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    filter: &MemoryFilter<'_>,
    before: i64,
    limit: usize,
) -> Result<Vec<Memory>> {
    let (condition, values) = filter.condition(runs, params![before, limit]);
    let found =
        select(connection, runs, &format!("{condition} AND m.id < $1 ORDER BY m.id DESC LIMIT $2"), &values).await?;
    Ok(of_project(found, filter.project))
}

pub(super) async fn count(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    filter: &MemoryFilter<'_>,
) -> Result<u64> {
    let (condition, values) = filter.condition(runs, &[]);
    connection.scalar(&format!("SELECT COUNT(*) FROM dag_memories m WHERE {condition}"), &values).await
}

/// Those of `ids`, which are the project's, that pass the filter.
pub(super) async fn passing(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    filter: &MemoryFilter<'_>,
    mut ids: Vec<i64>,
) -> Result<Vec<i64>> {
    let list = connection.integers_in(1);
    if filter.is_narrow() || filter.without_rejected {
        let (condition, values) = filter.condition(runs, params![Json(&ids)]);
        return connection
            .column(&format!("SELECT m.id FROM dag_memories m WHERE m.id IN {list} AND {condition}"), &values)
            .await;
    }
    if !filter.include_superseded {
        // Few memories are superseded, so it is quicker to ask which are than which are not.
        let sql =
            format!("SELECT id FROM dag_memories WHERE project = $2 AND id IN {list} AND superseded_by IS NOT NULL");
        let superseded = HashSet::<i64>::from_iter(connection.column(&sql, params![Json(&ids), filter.project]).await?);
        ids.retain(|id| !superseded.contains(id));
    }
    Ok(ids)
}

pub(super) async fn groups(connection: &mut Connection, project: &str) -> Result<Vec<Group>> {
    let sql = "SELECT category, pipeline, COUNT(*), COUNT(superseded_by) FROM dag_memories WHERE project = $1
        GROUP BY category, pipeline";
    let group =
        |row: &Row| Ok(Group { category: row.at(0)?, pipeline: row.at(1)?, total: row.at(2)?, superseded: row.at(3)? });
    connection.all(sql, params![project]).await?.iter().map(group).collect()
}

/// The first 60 bits of the text's SHA-256, which fit a `BIGINT`.
pub(super) fn short_hash(text: &str) -> i64 {
    i64::from_str_radix(&digest::sha256_hex(text)[..15], 16).unwrap_or_default()
}

fn content_hash(project: &str, content: &str) -> i64 {
    short_hash(&format!("{project}\n{}", content.trim()))
}

async fn insert_tags(transaction: &mut Transaction, id: i64, tags: &[String]) -> Result<()> {
    let cells: Vec<_> =
        tags.iter().flat_map(|tag| [id.to_param(), Param::Text(Some(tag.to_lowercase().into()))]).collect();
    let head = "INSERT INTO dag_memory_tags (memory_id, tag)";
    transaction.insert_many(head, 2, &cells, "ON CONFLICT DO NOTHING").await.map(drop)
}

/// Each memory with its project, for the caller to check. With the project in `condition`, the query planner would scan
/// the project's index in place of looking up the ids.
async fn select(
    connection: &mut Connection,
    runs: &dyn RunHistory,
    condition: &str,
    values: &[Param<'_>],
) -> Result<Vec<(String, Memory)>> {
    let outcomes = runs.outcomes_query();
    let sql = format!(
        "SELECT m.project, m.id, m.category, m.content, m.tags, m.pipeline, m.stage, m.run_id, m.created_at,
            m.confirmations, m.superseded_by, r.outcome AS run_outcome, r.commit_sha
        FROM dag_memories m LEFT JOIN ({outcomes}) r ON r.id = m.run_id AND r.project IN (m.project, '') WHERE {condition}"
    );
    connection.all(&sql, values).await?.iter().map(|row| Ok((row.get("project")?, memory(row)?))).collect()
}

fn of_project(found: Vec<(String, Memory)>, project: &str) -> Vec<Memory> {
    found.into_iter().filter(|(owner, _)| owner == project).map(|(_, memory)| memory).collect()
}

fn memory(row: &Row) -> Result<Memory> {
    let created_at: chrono::DateTime<chrono::Utc> = row.get("created_at")?;
    Ok(Memory {
        id: row.get("id")?,
        category: row.word("category")?,
        content: row.get("content")?,
        tags: row.json("tags")?,
        pipeline: row.get("pipeline")?,
        source_stage: row.get("stage")?,
        run_id: row.get("run_id")?,
        run_outcome: row.get::<Option<Word<_>>>("run_outcome")?.map(|Word(outcome)| outcome),
        commit: row.get("commit_sha")?,
        created_at,
        age: clock::in_words(now().max(created_at) - created_at),
        confirmations: row.get("confirmations")?,
        superseded_by: row.get("superseded_by")?,
        truncated: false,
        read_more: None,
    })
}
