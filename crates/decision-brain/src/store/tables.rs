//! The tables of the sources' current versions, each kept whole.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction};
use mcp_core::{Result, params};
use uuid::Uuid;

use super::{Conditions, add_row, listed};
use crate::domain::key::key_of;
use crate::domain::source::SourceType;
use crate::domain::table::Table;

const JOINED: &str = "brain_tables t JOIN brain_sources s ON s.number = t.source";

/// A table with its source.
#[derive(Debug, Clone)]
pub(crate) struct StoredTable {
    pub number: i64,
    /// It stays the same when the source is read again.
    pub id: Uuid,
    pub table: Table,
    pub source: i64,
    pub source_id: Uuid,
    pub source_ref: String,
    pub source_type: SourceType,
    pub valid_at: DateTime<Utc>,
    /// Whether `valid_at` is only the day of import.
    pub is_undated: bool,
}

/// Stores a source's tables under the numbers from `first` on.
pub(crate) async fn insert(transaction: &mut Transaction, source: i64, first: i64, tables: &[Table]) -> Result<()> {
    let mut cells = Vec::new();
    for (table, number) in tables.iter().zip(first..) {
        let (source_key, start) = (source.to_string(), table.span.start.to_string());
        let [high, low] = ["high", "low"].map(|half| key_of(&["table", half, &source_key, &start]) as u64);
        let id = uuid::Builder::from_custom_bytes(Uuid::from_u64_pair(high, low).into_bytes()).into_uuid();
        add_row(&mut cells, params![number, id, source, Json(table)]);
    }
    transaction.insert_many("INSERT INTO brain_tables (number, id, source, content)", 4, &cells, "").await.map(drop)
}

/// Deletes the tables of some sources, and gives their numbers.
pub(crate) async fn delete_of_sources(transaction: &mut Transaction, sources: &[i64]) -> Result<Vec<i64>> {
    let sql = format!("DELETE FROM brain_tables WHERE source IN ({}) RETURNING number", listed(sources));
    transaction.column(&sql, &[]).await
}

/// Up to `limit` numbers of tables whose source is dated up to `as_of`: any, or those `among` some.
pub(crate) async fn numbers(
    connection: &mut Connection,
    among: Option<&[i64]>,
    as_of: Option<DateTime<Utc>>,
    limit: usize,
) -> Result<Vec<i64>> {
    let mut conditions = Conditions::default();
    among.into_iter().for_each(|numbers| conditions.add(format!("t.number IN ({})", listed(numbers))));
    conditions.add_with("s.valid_at <= ?", as_of);
    let sql = format!("SELECT t.number FROM {JOINED} WHERE {} LIMIT {limit}", conditions.sql());
    connection.column(&sql, &conditions.params).await
}

/// The tables with these numbers, in that order.
pub(crate) async fn by_numbers(connection: &mut Connection, numbers: &[i64]) -> Result<Vec<StoredTable>> {
    let mut conditions = Conditions::default();
    conditions.add(format!("t.number IN ({})", listed(numbers)));
    let mut found = select(connection, &conditions, numbers.len()).await?;
    found.sort_by_key(|table| numbers.iter().position(|number| *number == table.number));
    Ok(found)
}

pub(crate) async fn by_id(connection: &mut Connection, id: Uuid) -> Result<Option<StoredTable>> {
    let mut conditions = Conditions::default();
    conditions.add_with("t.id = ?", Some(id));
    Ok(select(connection, &conditions, 1).await?.pop())
}

/// The tables after the number `after`, in the order of storing, and how many there are in all.
pub(crate) async fn list(
    connection: &mut Connection,
    source: Option<Uuid>,
    as_of: Option<DateTime<Utc>>,
    after: Option<i64>,
    limit: usize,
) -> Result<(Vec<StoredTable>, u64)> {
    let mut conditions = Conditions::default();
    conditions.add_with("s.id = ?", source);
    conditions.add_with("s.valid_at <= ?", as_of);
    let count = format!("SELECT count(*) FROM {JOINED} WHERE {}", conditions.sql());
    let total = connection.scalar(&count, &conditions.params).await?;
    conditions.add_with("t.number > ?", after);
    Ok((select(connection, &conditions, limit).await?, total))
}

async fn select(connection: &mut Connection, conditions: &Conditions, limit: usize) -> Result<Vec<StoredTable>> {
    let sql = format!(
        "SELECT t.*, s.id AS source_id, s.source_ref, s.source_type, s.valid_at, s.dated_by FROM {JOINED}
         WHERE {} ORDER BY t.number LIMIT {limit}",
        conditions.sql()
    );
    let table = |row: &Row| {
        Ok(StoredTable {
            number: row.get("number")?,
            id: row.get("id")?,
            table: row.json("content")?,
            source: row.get("source")?,
            source_id: row.get("source_id")?,
            source_ref: row.get("source_ref")?,
            source_type: row.word("source_type")?,
            valid_at: row.get("valid_at")?,
            is_undated: row.get::<Option<String>>("dated_by")?.is_some_and(|by| by == "nothing"),
        })
    };
    connection.all(&sql, &conditions.params).await?.iter().map(table).collect()
}
