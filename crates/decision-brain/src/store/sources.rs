//! Sources and their versions.

pub(crate) mod doubts;
pub(crate) mod passages;
#[cfg(feature = "web")]
pub(crate) mod uploads;

use std::collections::HashSet;

use chrono::{DateTime, NaiveDate, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction, Word};
use mcp_core::{ConfirmedVia, Result, params};
use serde_json::{Map, Value};
use uuid::Uuid;

pub(crate) use self::passages::{StoredPassage, passage_numbers, passages_among, passages_by_numbers, passages_in};
use super::{Conditions, add_row, listed};
use crate::domain::source::{DatedBy, ReadWith, SourceType};

/// One version of a source, without its text. The first release left the optional keys and dates out.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredSource {
    pub number: i64,
    pub id: Uuid,
    pub origin: i64,
    pub version: u32,
    pub is_current: bool,
    pub source_type: SourceType,
    pub source_ref: String,
    pub name_key: i64,
    pub body_hash: String,
    pub text_key: Option<i64>,
    pub voice: Option<i64>,
    pub characters: usize,
    pub metadata: Map<String, Value>,
    pub valid_at: DateTime<Utc>,
    pub own_day: Option<NaiveDate>,
    pub dated_by: Option<DatedBy>,
    pub learned_at: DateTime<Utc>,
    pub ingested_by: String,
    pub read_with: ReadWith,
    pub read_by_llm: usize,
    pub corrects: Option<i64>,
}

/// Stores sources, new or described anew.
pub(crate) async fn save(transaction: &mut Transaction, sources: &[StoredSource]) -> Result<()> {
    const FIXED: &str =
        "number, id, origin, version, is_current, body_hash, characters, learned_at, ingested_by, corrects";
    const DESCRIBED: &str = "source_type, source_ref, name_key, text_key, voice, metadata, valid_at, own_day, dated_by, \
                             rules_version, settings_key, read_by_model";
    let mut cells = Vec::new();
    for source in sources {
        let StoredSource { number, id, origin, version, is_current, body_hash, characters, .. } = source;
        add_row(&mut cells, params![number, id, origin, version, is_current, body_hash, characters]);
        add_row(&mut cells, params![source.learned_at, source.ingested_by, source.corrects]);
        let StoredSource { source_type, source_ref, name_key, text_key, voice, metadata, .. } = source;
        add_row(&mut cells, params![Word(source_type), source_ref, name_key, text_key, voice, Json(metadata)]);
        add_row(&mut cells, params![source.valid_at, source.own_day, source.dated_by.map(Word)]);
        add_row(&mut cells, params![source.read_with.rules, source.read_with.settings, source.read_by_llm]);
    }
    let changes: Vec<_> = DESCRIBED.split(", ").map(|column| format!("{column} = excluded.{column}")).collect();
    let head = format!("INSERT INTO brain_sources ({FIXED}, {DESCRIBED})");
    let tail = format!("ON CONFLICT (number) DO UPDATE SET {}", changes.join(", "));
    transaction.insert_many(&head, 22, &cells, &tail).await.map(drop)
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

/// The current sources that go by these keys, the latest first.
pub(crate) async fn named(connection: &mut Connection, name_keys: &[i64]) -> Result<Vec<StoredSource>> {
    let mut sources = select(connection, &format!("name_key IN ({}) AND is_current = 1", listed(name_keys))).await?;
    sources.sort_by_key(|source| std::cmp::Reverse(source.number));
    Ok(sources)
}

/// By name, the origin of the latest source that the first release stored, and when it did. Only that release made an
/// origin of a name and date.
#[cfg(feature = "files")]
pub(crate) async fn of_first_release(
    connection: &mut Connection,
) -> Result<std::collections::HashMap<String, (i64, DateTime<Utc>)>> {
    let sql = "SELECT source_ref, origin, learned_at FROM brain_sources
               WHERE origin = name_key AND is_current = 1 AND corrects IS NULL ORDER BY number";
    connection.all(sql, &[]).await?.iter().map(|row| Ok((row.at(0)?, (row.at(1)?, row.at(2)?)))).collect()
}

/// The sources, of any version, that have one of these texts and are no corrections.
pub(crate) async fn with_texts(connection: &mut Connection, text_keys: &[i64]) -> Result<Vec<StoredSource>> {
    let mut sources = select(connection, &format!("text_key IN ({}) AND corrects IS NULL", listed(text_keys))).await?;
    sources.sort_by_key(|source| source.number);
    Ok(sources)
}

/// Up to `limit` of the current sources that earlier rules, or these with other settings, have read.
pub(crate) async fn read_otherwise(
    connection: &mut Connection,
    reading: ReadWith,
    left_out: &[i64],
    limit: usize,
) -> Result<Vec<StoredSource>> {
    let (due, left_out) = (numbers_read_otherwise(reading), listed(left_out.iter().chain([&0])));
    let numbers = format!("SELECT number FROM ({due}) AS due WHERE number NOT IN ({left_out}) LIMIT {limit}");
    select(connection, &format!("number IN ({numbers}) ORDER BY number")).await
}

pub(crate) async fn count_read_otherwise(connection: &mut Connection, reading: ReadWith) -> Result<u64> {
    connection.scalar(&format!("SELECT count(*) FROM ({}) AS due", numbers_read_otherwise(reading)), &[]).await
}

/// What a later release has read is left alone. Unlike `<>`, each of these is one range of the index.
fn numbers_read_otherwise(ReadWith { rules, settings }: ReadWith) -> String {
    let select = "SELECT number FROM brain_sources WHERE is_current = 1 AND rules_version";
    format!(
        "{select} < {rules} UNION ALL {select} = {rules} AND settings_key < {settings}
         UNION ALL {select} = {rules} AND settings_key > {settings}"
    )
}

pub(crate) async fn mark_all_unread(transaction: &mut Transaction) -> Result<()> {
    mark_unread_where(transaction, "1 = 1").await
}

pub(crate) async fn mark_unread(transaction: &mut Transaction, numbers: &[i64]) -> Result<()> {
    mark_unread_where(transaction, &format!("number IN ({})", listed(numbers))).await
}

pub(crate) async fn mark_corrections_unread(transaction: &mut Transaction, origins: &[i64]) -> Result<()> {
    if origins.is_empty() {
        return Ok(());
    }
    mark_unread_where(transaction, &format!("corrects IN ({})", listed(origins))).await
}

async fn mark_unread_where(transaction: &mut Transaction, condition: &str) -> Result<()> {
    let sql = format!("UPDATE brain_sources SET settings_key = 0 WHERE is_current = 1 AND {condition}");
    transaction.execute(&sql, &[]).await.map(drop)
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

/// The ids of those of these sources that have no date.
pub(crate) async fn undated_among(connection: &mut Connection, numbers: &[i64]) -> Result<Vec<Uuid>> {
    let sql = format!("SELECT id FROM brain_sources WHERE number IN ({}) AND dated_by = 'nothing'", listed(numbers));
    connection.column(&sql, &[]).await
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

/// Deletes sources with their passages, the rulings on them and the results of their uploads.
pub(crate) async fn delete(transaction: &mut Transaction, numbers: &[i64]) -> Result<()> {
    let numbers = listed(numbers);
    for sql in [
        format!(
            "DELETE FROM brain_rulings WHERE origin IN (SELECT origin FROM brain_sources WHERE number IN ({numbers}))"
        ),
        format!("DELETE FROM brain_passages WHERE source IN ({numbers})"),
        format!("DELETE FROM brain_shared_text WHERE source IN ({numbers})"),
        format!("DELETE FROM brain_places WHERE source IN ({numbers})"),
        format!(
            "DELETE FROM brain_upload_results WHERE source IN ({numbers})
             OR source IS NULL AND name IN (SELECT source_ref FROM brain_sources WHERE number IN ({numbers}))"
        ),
        format!("DELETE FROM brain_sources WHERE number IN ({numbers})"),
    ] {
        transaction.execute(&sql, &[]).await?;
    }
    Ok(())
}

/// Keeps the keys of its name and text, by which its file is left out from now on.
pub(crate) async fn record_forgetting(
    transaction: &mut Transaction,
    source: &StoredSource,
    reason: &str,
    (by, via): (&str, ConfirmedVia),
    at: DateTime<Utc>,
) -> Result<()> {
    let sql = "INSERT INTO brain_forgotten_sources (id, origin, reason, forgotten_by, confirmed_via, forgotten_at,
               text_key) VALUES ($1, $2, $3, $4, $5, $6, $7)";
    transaction
        .execute(sql, params![source.id, source.name_key, reason, by, Word(via), at, source.text_key])
        .await
        .map(drop)
}

/// The keys of the forgotten sources that had one of these names or texts.
pub(crate) async fn forgotten_keys(connection: &mut Connection, names: &[i64], texts: &[i64]) -> Result<HashSet<i64>> {
    let sql = format!(
        "SELECT origin FROM brain_forgotten_sources WHERE origin IN ({})
         UNION SELECT text_key FROM brain_forgotten_sources WHERE text_key IN ({})",
        listed(names),
        listed(texts)
    );
    Ok(connection.column(&sql, &[]).await?.into_iter().collect())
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
        name_key: row.get::<Option<i64>>("name_key")?.unwrap_or(row.get("origin")?),
        body_hash: row.get("body_hash")?,
        text_key: row.get("text_key")?,
        voice: row.get("voice")?,
        characters: row.get("characters")?,
        metadata: row.json("metadata")?,
        valid_at: row.get("valid_at")?,
        own_day: row.get("own_day")?,
        dated_by: row.get::<Option<Word<_>>>("dated_by")?.map(|Word(dated_by)| dated_by),
        read_with: ReadWith { rules: row.get("rules_version")?, settings: row.get("settings_key")? },
        learned_at: row.get("learned_at")?,
        ingested_by: row.get("ingested_by")?,
        read_by_llm: row.get("read_by_model")?,
        corrects: row.get("corrects")?,
    })
}
