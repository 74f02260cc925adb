//! Tables of records: their shapes, their columns in chunks, and the words that find them.

use std::collections::{BTreeMap, BTreeSet};

use mcp_core::store::{Connection, Json, Param, Row, ToParam, Transaction, Value, placeholders};
use mcp_core::{Error, Result, params};

use super::sources::{self, StoredSource};
use super::{add_row, draw_numbers, listed};
use crate::domain::records::{Cells, Packed, Shape};

/// A stored table, without its rows.
#[derive(Debug, Clone)]
pub(crate) struct StoredRecords {
    pub number: i64,
    pub source: StoredSource,
    pub shape: Shape,
}

/// How much of a column to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Texts,
    Values,
    Whole,
}

pub(crate) async fn insert(
    transaction: &mut Transaction,
    source: i64,
    shape: &Shape,
    packed: &[Packed],
    words: &BTreeSet<String>,
) -> Result<()> {
    let number = draw_numbers(transaction, "record_tables", 1).await?;
    let sql =
        "INSERT INTO brain_record_tables (number, source, family, is_attached, shape) VALUES ($1, $2, $3, $4, $5)";
    transaction.execute(sql, params![number, source, shape.family(), shape.is_attached, Json(shape)]).await?;
    let sql =
        "INSERT INTO brain_record_chunks (record_table, place, holds_texts, chunk, bytes) VALUES ($1, $2, $3, $4, $5)";
    for (place, Packed { values, texts }) in packed.iter().enumerate() {
        for (holds_texts, chunks) in [(false, values), (true, texts)] {
            for (chunk, bytes) in chunks.iter().enumerate() {
                transaction.execute(sql, params![number, place, holds_texts, chunk, bytes]).await?;
            }
        }
    }
    let mut cells = Vec::new();
    words.iter().for_each(|word| add_row(&mut cells, params![word, number]));
    transaction.insert_many("INSERT INTO brain_record_words (word, record_table)", 2, &cells, "").await.map(drop)
}

/// Deletes the tables of these sources: those read from their text and, if asked, those that came beside it.
pub(crate) async fn delete_of_sources(
    transaction: &mut Transaction,
    sources: &[i64],
    with_attached: bool,
) -> Result<()> {
    let sql =
        format!("SELECT number FROM brain_record_tables WHERE source IN ({}) AND is_attached <= $1", listed(sources));
    let numbers: Vec<i64> = transaction.column(&sql, params![with_attached]).await?;
    for (table, column) in [("chunks", "record_table"), ("words", "record_table"), ("tables", "number")] {
        if !numbers.is_empty() {
            let sql = format!("DELETE FROM brain_record_{table} WHERE {column} IN ({})", listed(&numbers));
            transaction.execute(&sql, &[]).await?;
        }
    }
    Ok(())
}

pub(crate) async fn all(connection: &mut Connection) -> Result<Vec<StoredRecords>> {
    select(connection, "SELECT * FROM brain_record_tables ORDER BY number", &[]).await
}

/// Every table of the few families that have the most of these words.
pub(crate) async fn with_words(
    connection: &mut Connection,
    words: &BTreeSet<String>,
    families: usize,
) -> Result<Vec<StoredRecords>> {
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT * FROM brain_record_tables WHERE family IN (
             SELECT t.family FROM brain_record_words w JOIN brain_record_tables t ON t.number = w.record_table
             WHERE w.word IN ({}) GROUP BY t.family ORDER BY count(DISTINCT w.word) DESC, max(t.number) DESC
             LIMIT {families}
         ) ORDER BY number",
        placeholders(1, words.len())
    );
    select(connection, &sql, &Vec::from_iter(words.iter().map(ToParam::to_param))).await
}

/// These columns of a table, by their places.
pub(crate) async fn columns(
    connection: &mut Connection,
    table: i64,
    places: &[usize],
    extent: Extent,
) -> Result<BTreeMap<usize, Cells>> {
    let parts = match extent {
        Extent::Texts => "1",
        Extent::Values => "0",
        Extent::Whole => "0, 1",
    };
    let sql = format!(
        "SELECT place, holds_texts, bytes FROM brain_record_chunks
         WHERE record_table = $1 AND place IN ({}) AND holds_texts IN ({parts}) AND chunk = $2",
        listed(&Vec::from_iter(places.iter().map(|place| *place as i64)))
    );
    let mut packed: BTreeMap<_, _> = places.iter().map(|place| (*place, Packed::default())).collect();
    // A chunk at a time, so that the memory which one passes through serves the next.
    for chunk in 0_i64.. {
        let rows = connection.all(&sql, params![table, chunk]).await?;
        if rows.is_empty() {
            break;
        }
        for row in rows {
            let (column, holds_texts): (_, bool) = (packed.entry(row.at(0)?).or_default(), row.at(1)?);
            match (row.into_values().pop(), column.texts.first_mut()) {
                (Some(Value::Bytes(bytes)), Some(texts)) if holds_texts => texts.extend(bytes),
                (Some(Value::Bytes(bytes)), _) if holds_texts => column.texts.push(bytes),
                (Some(Value::Bytes(bytes)), _) => column.values.push(bytes),
                _ => {}
            }
        }
    }
    let damaged = || Error::internal(format!("a column of the table of records {table} is damaged"));
    packed.into_iter().map(|(place, packed)| Ok((place, packed.unpack().ok_or_else(damaged)?))).collect()
}

async fn select(connection: &mut Connection, sql: &str, params: &[Param<'_>]) -> Result<Vec<StoredRecords>> {
    let rows = connection.all(sql, params).await?;
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let numbers = rows.iter().map(|row| row.get("source")).collect::<Result<Vec<i64>>>()?;
    let sources = sources::by_numbers(connection, &numbers).await?;
    let sources: BTreeMap<_, _> = sources.into_iter().map(|source| (source.number, source)).collect();
    let table = |row: &Row, source: &StoredSource| {
        Ok(StoredRecords { number: row.get("number")?, source: source.clone(), shape: row.json("shape")? })
    };
    rows.iter().zip(&numbers).filter_map(|(row, number)| Some(table(row, sources.get(number)?))).collect()
}
