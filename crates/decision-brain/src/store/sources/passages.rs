//! The passages in which a source's text is kept. A version holds none that the next one repeats.

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Row, Transaction, Word};
use mcp_core::{Result, params};
use uuid::Uuid;

use super::StoredSource;
use crate::domain::passage::{Passage, Span};
use crate::domain::source::SourceType;
use crate::store::{Conditions, add_row, listed};

/// A stored passage, without the white space around it, and its source.
#[derive(Debug)]
pub(crate) struct StoredPassage {
    pub passage: Passage,
    pub source: i64,
    pub source_id: Uuid,
    pub source_ref: String,
    pub source_type: SourceType,
    pub valid_at: DateTime<Utc>,
    pub undated: bool,
}

/// A passage on its way into the store.
#[derive(Debug)]
pub(crate) struct NewPassage {
    pub number: i64,
    pub source: i64,
    pub passage: Passage,
}

pub(crate) async fn insert(transaction: &mut Transaction, passages: &[NewPassage]) -> Result<()> {
    let mut cells = Vec::new();
    for NewPassage { number, source, passage } in passages {
        add_row(&mut cells, params![number, source, passage.span.start, passage.span.end, passage.text]);
    }
    let head = "INSERT INTO brain_passages (number, source, span_start, span_end, text)";
    transaction.insert_many(head, 5, &cells, "").await.map(drop)
}

/// Gives the next version those passages that it repeats: each run of them with the start that it has there.
pub(crate) async fn hand_on(
    transaction: &mut Transaction,
    (source, next): (i64, i64),
    runs: &[(Span, usize)],
) -> Result<()> {
    let mut cells = Vec::new();
    for (Span { start, end }, next_start) in runs {
        let sql =
            "UPDATE brain_passages SET source = $4, span_start = span_start - $2 + $5, span_end = span_end - $2 + $5
                   WHERE source = $1 AND span_start >= $2 AND span_start < $3";
        transaction.execute(sql, params![source, start, end, next, next_start]).await?;
        add_row(&mut cells, params![source, start, end, next, next_start]);
    }
    let head = "INSERT INTO brain_shared_text (source, span_start, span_end, next_source, next_start)";
    transaction.insert_many(head, 5, &cells, "").await.map(drop)
}

/// The passages that a source holds itself, in order and with their numbers. A current one holds all of its text.
pub(crate) async fn own(connection: &mut Connection, source: i64) -> Result<Vec<(i64, Passage)>> {
    let rows =
        connection.all("SELECT * FROM brain_passages WHERE source = $1 ORDER BY span_start", params![source]).await?;
    rows.iter().map(|row| Ok((row.get("number")?, passage(row)?))).collect()
}

pub(crate) async fn text(connection: &mut Connection, source: &StoredSource) -> Result<String> {
    let passages = passages_in(connection, source.number, Span { start: 0, end: source.characters }).await?;
    Ok(passages.into_iter().map(|passage| passage.text).collect())
}

/// The passages of a source that overlap `span`, in order.
pub(crate) async fn passages_in(connection: &mut Connection, source: i64, span: Span) -> Result<Vec<Passage>> {
    let overlaps = "source = $1 AND span_start < $2 AND span_end > $3";
    // Each range still to be read: the version that has it, its span there, and its start in `source`.
    let (mut found, mut wanted) = (Vec::new(), vec![(source, span, span.start)]);
    while let Some((version, Span { start, end }, first)) = wanted.pop() {
        let (sql, mut covered) = (format!("SELECT * FROM brain_passages WHERE {overlaps}"), 0);
        for row in connection.all(&sql, params![version, end, start]).await? {
            let Passage { span, text } = passage(&row)?;
            covered += span.end.min(end) - span.start.max(start);
            found.push(Passage {
                span: Span { start: first + span.start - start, end: first + span.end - start },
                text,
            });
        }
        if covered >= end.saturating_sub(start) {
            continue;
        }
        let sql = format!("SELECT * FROM brain_shared_text WHERE {overlaps}");
        for row in connection.all(&sql, params![version, end, start]).await? {
            let (run, next_start): (Span, usize) = (span_of(&row)?, row.get("next_start")?);
            let (from, to) = (run.start.max(start), run.end.min(end));
            let there = Span { start: next_start + from - run.start, end: next_start + to - run.start };
            wanted.push((row.get("next_source")?, there, first + from - start));
        }
    }
    found.sort_by_key(|passage| passage.span);
    Ok(found)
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
        "SELECT p.*, s.id, s.source_ref, s.source_type, s.valid_at, s.dated_by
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
            undated: row.get::<Option<String>>("dated_by")?.as_deref() == Some("nothing"),
        };
        Ok((row.get("number")?, found))
    };
    connection.all(&sql, &[]).await?.iter().map(found).collect()
}

fn passage(row: &Row) -> Result<Passage> {
    Ok(Passage { span: span_of(row)?, text: row.get("text")? })
}

fn span_of(row: &Row) -> Result<Span> {
    Ok(Span { start: row.get("span_start")?, end: row.get("span_end")? })
}
