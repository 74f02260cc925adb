//! Sources, their versions and their passages.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction, Word};
use mcp_core::{ConfirmedVia, Result, params};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::{Conditions, add_row, listed};
use crate::domain::passage::{Passage, Span};
use crate::domain::source::SourceType;

/// One version of a source, without its text.
#[derive(Debug, Clone)]
pub(crate) struct StoredSource {
    pub number: i64,
    pub id: Uuid,
    pub origin: i64,
    pub version: u32,
    pub is_current: bool,
    pub source_type: SourceType,
    pub source_ref: String,
    pub body_hash: String,
    pub characters: usize,
    pub metadata: Map<String, Value>,
    pub valid_at: DateTime<Utc>,
    pub learned_at: DateTime<Utc>,
    pub ingested_by: String,
    pub read_by_llm: usize,
    pub corrects: Option<i64>,
}

/// A stored passage, without the white space around it, and its source.
#[derive(Debug)]
pub(crate) struct StoredPassage {
    pub passage: Passage,
    pub source: i64,
    pub source_id: Uuid,
    pub source_ref: String,
    pub source_type: SourceType,
    pub valid_at: DateTime<Utc>,
}

/// A passage on its way into the store.
#[derive(Debug)]
pub(crate) struct NewPassage {
    pub number: i64,
    pub source: i64,
    pub passage: Passage,
}

pub(crate) async fn insert(transaction: &mut Transaction, sources: &[StoredSource]) -> Result<()> {
    let mut cells = Vec::new();
    for source in sources {
        let StoredSource { number, id, origin, version, is_current, source_ref, body_hash, characters, .. } = source;
        add_row(&mut cells, params![number, id, origin, version, is_current, source_ref, body_hash, characters]);
        let StoredSource { source_type, metadata, valid_at, learned_at, ingested_by, .. } = source;
        add_row(&mut cells, params![Word(source_type), Json(metadata), valid_at, learned_at, ingested_by]);
        add_row(&mut cells, params![source.read_by_llm, source.corrects]);
    }
    let head = "INSERT INTO brain_sources (number, id, origin, version, is_current, source_ref, body_hash, characters,
                source_type, metadata, valid_at, learned_at, ingested_by, read_by_model, corrects)";
    transaction.insert_many(head, 15, &cells, "").await.map(drop)
}

pub(crate) async fn insert_passages(transaction: &mut Transaction, passages: &[NewPassage]) -> Result<()> {
    let mut cells = Vec::new();
    for NewPassage { number, source, passage } in passages {
        add_row(&mut cells, params![number, source, passage.span.start, passage.span.end, passage.text]);
    }
    let head = "INSERT INTO brain_passages (number, source, span_start, span_end, text)";
    transaction.insert_many(head, 5, &cells, "").await.map(drop)
}

/// Marks sources as replaced by a new version.
pub(crate) async fn retire(transaction: &mut Transaction, numbers: &[i64]) -> Result<()> {
    let sql = format!("UPDATE brain_sources SET is_current = 0 WHERE number IN ({})", listed(numbers));
    transaction.execute(&sql, &[]).await.map(drop)
}

pub(crate) async fn mark_read_by_llm(transaction: &mut Transaction, number: i64, characters: usize) -> Result<()> {
    let sql = "UPDATE brain_sources SET read_by_model = $2 WHERE number = $1";
    transaction.execute(sql, params![number, characters]).await.map(drop)
}

/// The current version of each of these origins that has one.
pub(crate) async fn current(connection: &mut Connection, origins: &[i64]) -> Result<Vec<StoredSource>> {
    select(connection, &format!("origin IN ({}) AND is_current = 1", listed(origins))).await
}

pub(crate) async fn by_id(connection: &mut Connection, id: Uuid) -> Result<Option<StoredSource>> {
    connection
        .optional("SELECT * FROM brain_sources WHERE id = $1", params![id])
        .await?
        .as_ref()
        .map(source)
        .transpose()
}

pub(crate) async fn by_numbers(connection: &mut Connection, numbers: &[i64]) -> Result<Vec<StoredSource>> {
    select(connection, &format!("number IN ({})", listed(numbers))).await
}

/// Every version of an origin, and the corrections made to its facts.
pub(crate) async fn versions_and_corrections(connection: &mut Connection, origin: i64) -> Result<Vec<StoredSource>> {
    select(connection, &format!("origin = {origin} OR corrects = {origin} ORDER BY number")).await
}

/// The current sources, the latest first, and how many there are in all.
pub(crate) async fn list(
    connection: &mut Connection,
    source_type: Option<SourceType>,
    after: Option<(i64, i64)>,
    limit: usize,
) -> Result<(Vec<StoredSource>, u64)> {
    let mut conditions = Conditions::default();
    conditions.add("is_current = 1");
    conditions.add_with("source_type = ?", source_type.map(Word));
    let count = format!("SELECT count(*) FROM brain_sources WHERE {}", conditions.sql());
    let total = connection.scalar(&count, &conditions.params).await?;
    if let Some((valid_at, number)) = after {
        conditions.add(format!("(valid_at, number) < ({valid_at}, {number})"));
    }
    let sql = format!(
        "SELECT * FROM brain_sources WHERE {} ORDER BY valid_at DESC, number DESC LIMIT {limit}",
        conditions.sql()
    );
    Ok((connection.all(&sql, &conditions.params).await?.iter().map(source).collect::<Result<_>>()?, total))
}

/// The passages of a source that overlap `span`, in order.
pub(crate) async fn passages_in(connection: &mut Connection, source: i64, span: Span) -> Result<Vec<Passage>> {
    let sql =
        "SELECT * FROM brain_passages WHERE source = $1 AND span_start < $2 AND span_end > $3 ORDER BY span_start";
    connection.all(sql, params![source, span.end, span.start]).await?.iter().map(passage).collect()
}

pub(crate) async fn passage_numbers(connection: &mut Connection, sources: &[i64]) -> Result<Vec<i64>> {
    connection.column(&format!("SELECT number FROM brain_passages WHERE source IN ({})", listed(sources)), &[]).await
}

/// Of these passages, the number and source of those whose source has this type and is dated up to `as_of`.
pub(crate) async fn passages_among(
    connection: &mut Connection,
    numbers: &[i64],
    source_type: Option<SourceType>,
    as_of: Option<DateTime<Utc>>,
) -> Result<Vec<(i64, i64)>> {
    let mut conditions = Conditions::default();
    conditions.add(format!("p.number IN ({})", listed(numbers)));
    conditions.add_with("s.source_type = ?", source_type.map(Word));
    conditions.add_with("s.valid_at <= ?", as_of);
    let sql = format!(
        "SELECT p.number, p.source FROM brain_passages p JOIN brain_sources s ON s.number = p.source WHERE {}",
        conditions.sql()
    );
    connection.all(&sql, &conditions.params).await?.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}

/// Passages with their sources, by number.
pub(crate) async fn passages_by_numbers(
    connection: &mut Connection,
    numbers: &[i64],
) -> Result<Vec<(i64, StoredPassage)>> {
    let sql = format!(
        "SELECT p.*, s.id, s.source_ref, s.source_type, s.valid_at
         FROM brain_passages p JOIN brain_sources s ON s.number = p.source WHERE p.number IN ({})",
        listed(numbers)
    );
    let found = |row: &Row| {
        let found = StoredPassage {
            passage: passage(row)?.trimmed(),
            source: row.get("source")?,
            source_id: row.get("id")?,
            source_ref: row.get("source_ref")?,
            source_type: row.word("source_type")?,
            valid_at: row.get("valid_at")?,
        };
        Ok((row.get("number")?, found))
    };
    connection.all(&sql, &[]).await?.iter().map(found).collect()
}

/// Deletes sources with their passages and the rulings on them.
pub(crate) async fn delete(transaction: &mut Transaction, numbers: &[i64]) -> Result<()> {
    let numbers = listed(numbers);
    for sql in [
        format!(
            "DELETE FROM brain_rulings WHERE origin IN (SELECT origin FROM brain_sources WHERE number IN ({numbers}))"
        ),
        format!("DELETE FROM brain_passages WHERE source IN ({numbers})"),
        format!("DELETE FROM brain_sources WHERE number IN ({numbers})"),
    ] {
        transaction.execute(&sql, &[]).await?;
    }
    Ok(())
}

pub(crate) async fn record_forgetting(
    transaction: &mut Transaction,
    source: &StoredSource,
    reason: &str,
    (by, via): (&str, ConfirmedVia),
    at: DateTime<Utc>,
) -> Result<()> {
    let sql = "INSERT INTO brain_forgotten_sources (id, origin, reason, forgotten_by, confirmed_via, forgotten_at)
               VALUES ($1, $2, $3, $4, $5, $6)";
    transaction.execute(sql, params![source.id, source.origin, reason, by, Word(via), at]).await.map(drop)
}

/// The origins that were forgotten, and have not been restored since.
#[cfg(feature = "files")]
pub(crate) async fn forgotten_origins(connection: &mut Connection) -> Result<std::collections::HashSet<i64>> {
    let sql = "SELECT origin FROM brain_forgotten_sources f
               WHERE NOT EXISTS (SELECT 1 FROM brain_sources s WHERE s.origin = f.origin)";
    connection.all(sql, &[]).await?.iter().map(|row| row.at(0)).collect()
}

/// Who had the source forgotten, and when.
pub(crate) async fn forgetting(connection: &mut Connection, id: Uuid) -> Result<Option<(String, DateTime<Utc>)>> {
    let sql = "SELECT forgotten_by, forgotten_at FROM brain_forgotten_sources WHERE id = $1";
    connection.optional(sql, params![id]).await?.map(|row| Ok((row.at(0)?, row.at(1)?))).transpose()
}

async fn select(connection: &mut Connection, condition: &str) -> Result<Vec<StoredSource>> {
    connection.all(&format!("SELECT * FROM brain_sources WHERE {condition}"), &[]).await?.iter().map(source).collect()
}

fn source(row: &Row) -> Result<StoredSource> {
    Ok(StoredSource {
        number: row.get("number")?,
        id: row.get("id")?,
        origin: row.get("origin")?,
        version: row.get("version")?,
        is_current: row.get("is_current")?,
        source_type: row.word("source_type")?,
        source_ref: row.get("source_ref")?,
        body_hash: row.get("body_hash")?,
        characters: row.get("characters")?,
        metadata: row.json("metadata")?,
        valid_at: row.get("valid_at")?,
        learned_at: row.get("learned_at")?,
        ingested_by: row.get("ingested_by")?,
        read_by_llm: row.get("read_by_model")?,
        corrects: row.get("corrects")?,
    })
}

fn passage(row: &Row) -> Result<Passage> {
    Ok(Passage { span: Span { start: row.get("span_start")?, end: row.get("span_end")? }, text: row.get("text")? })
}
