//! Groups of facts: their summaries, and the few facts of each that ingesting or answering needs.

use std::collections::HashMap;

use chrono::{DateTime, Days, NaiveDate, NaiveTime, Utc};
use mcp_core::store::{Connection, Json, Row, Transaction};
use mcp_core::{Result, params};

use super::facts::{self, has_status};
use super::{add_row, is_of_segment, listed};
use crate::domain::fact::{FactStatus, Predicate, segment_key};
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::domain::time::Period;
use crate::rules::reconcile::group::GroupSummary;

/// Sorts after every date.
const NO_PERIOD: &str = "none";

const MAX_SEGMENTS: usize = 200;

/// SQLite limits how deep an expression may nest, and a chain of `OR`s nests.
const GROUPS_PER_QUERY: usize = 200;

pub(crate) async fn summaries(connection: &mut Connection, keys: &[i64]) -> Result<HashMap<i64, GroupSummary>> {
    let sql = format!("SELECT key, summary FROM brain_lanes WHERE key IN ({})", listed(keys));
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.get("key")?, row.json("summary")?))).collect()
}

/// Stores summaries, each given with any fact of its group.
pub(crate) async fn save(transaction: &mut Transaction, groups: &[(&Statement, &GroupSummary)]) -> Result<()> {
    let mut cells = Vec::new();
    for (sample @ Statement { group, subject, fact, .. }, summary) in groups {
        let period_end = fact.period.map_or(NO_PERIOD.to_owned(), |period| period.last_day().to_string());
        add_row(
            &mut cells,
            params![group, subject, fact.predicate.as_str(), sample.segment_key(), period_end, Json(summary)],
        );
    }
    let insert = "INSERT INTO brain_lanes (key, subject, predicate, segment_key, period_end, summary)";
    transaction
        .insert_many(insert, 6, &cells, "ON CONFLICT (key) DO UPDATE SET summary = excluded.summary")
        .await
        .map(drop)
}

pub(crate) async fn delete(transaction: &mut Transaction, keys: &[i64]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    transaction.execute(&format!("DELETE FROM brain_lanes WHERE key IN ({})", listed(keys)), &[]).await.map(drop)
}

/// Every fact of these groups, whatever became of it.
pub(crate) async fn all_facts(connection: &mut Connection, keys: &[i64]) -> Result<Vec<Statement>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    facts::select(connection, &format!("f.lane IN ({})", listed(keys)), &[]).await
}

pub(crate) async fn active_facts(connection: &mut Connection, keys: &[i64]) -> Result<Vec<Statement>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    facts::select(connection, &format!("f.lane IN ({}) AND f.status = 'active'", listed(keys)), &[]).await
}

/// The active facts that a new one could outdate, given each group's latest new date and highest new tier.
pub(crate) async fn aging_facts(
    connection: &mut Connection,
    groups: &[(i64, NaiveDate, u8)],
) -> Result<Vec<Statement>> {
    let mut found = Vec::new();
    for groups in groups.chunks(GROUPS_PER_QUERY) {
        let slice = |(key, date, tier): &(i64, NaiveDate, u8)| {
            let before = (*date - Days::new(WINDOW_DAYS as u64)).and_time(NaiveTime::MIN).and_utc().timestamp_millis();
            format!(
                "f.lane = {key} AND f.status = 'active' AND f.is_own IN (-2, -1, 0, 1) AND f.valid_at < {before} AND f.tier <= {tier}"
            )
        };
        found.extend(facts::select(connection, &groups.iter().map(slice).collect::<Vec<_>>().join(" OR "), &[]).await?);
    }
    Ok(found)
}

/// The first `limit` facts of a group that had `status` at `as_of`, in order of precedence.
pub(crate) async fn leading_facts(
    connection: &mut Connection,
    key: i64,
    (status, as_of): (FactStatus, Option<DateTime<Utc>>),
    limit: usize,
) -> Result<Vec<Statement>> {
    let leading = leading_numbers("$1", status, as_of);
    facts::select(connection, &format!("f.number IN ({leading} LIMIT {limit})"), params![key]).await
}

/// The leading fact of each of a subject's groups for a predicate: those with no period, and the latest `limit` that
/// end with `until` or before. These are the whole's, and no segment's.
pub(crate) async fn leaders(
    connection: &mut Connection,
    series: (i64, &Predicate),
    until: Option<Period>,
    as_of: Option<DateTime<Utc>>,
    limit: usize,
) -> Result<Vec<Statement>> {
    leaders_of(connection, series, None, until, as_of, limit).await
}

/// The same for a segment, by any spelling of its name, or with none for the whole.
pub(crate) async fn leaders_of(
    connection: &mut Connection,
    (subject, predicate): (i64, &Predicate),
    segment: Option<&str>,
    until: Option<Period>,
    as_of: Option<DateTime<Utc>>,
    limit: usize,
) -> Result<Vec<Statement>> {
    let until = until.map_or(NO_PERIOD.to_owned(), |period| period.last_day().to_string());
    let leader = format!("({} LIMIT 1)", leading_numbers("l.key", FactStatus::Active, as_of));
    let part = is_of_segment("l", segment.map(segment_key));
    let groups =
        format!("SELECT {leader} AS head FROM brain_lanes l WHERE l.subject = $1 AND l.predicate = $2 AND {part}");
    let condition = format!(
        "f.number IN (SELECT head FROM ({groups} AND l.period_end <= $3 AND {leader} IS NOT NULL
                                        ORDER BY l.period_end DESC LIMIT {limit}) AS dated
                      UNION ALL {groups} AND l.period_end = '{NO_PERIOD}')"
    );
    facts::select(connection, &condition, params![subject, predicate.as_str(), until]).await
}

/// The names of the segments for which a subject has a figure that stood at `as_of`.
pub(crate) async fn segments(
    connection: &mut Connection,
    (subject, predicate): (i64, &Predicate),
    as_of: Option<DateTime<Utc>>,
) -> Result<Vec<String>> {
    let sql = format!(
        "SELECT f.segment FROM brain_facts f WHERE f.number IN (
            SELECT max(f.number) FROM brain_lanes l JOIN brain_facts f ON f.lane = l.key
            WHERE l.subject = $1 AND l.predicate = $2 AND l.segment_key IS NOT NULL AND {}
            GROUP BY l.segment_key) ORDER BY f.number LIMIT {MAX_SEGMENTS}",
        has_status(FactStatus::Active, as_of)
    );
    connection.column(&sql, params![subject, predicate.as_str()]).await
}

/// Each subject and predicate that has figures for the whole, those with the most periods first.
pub(crate) async fn series(
    connection: &mut Connection,
    subjects: &[i64],
    limit: usize,
) -> Result<Vec<(i64, Predicate)>> {
    let sql = format!(
        "SELECT subject, predicate FROM brain_lanes WHERE subject IN ({}) AND segment_key IS NULL
         GROUP BY subject, predicate ORDER BY count(*) DESC, predicate LIMIT {limit}",
        listed(subjects)
    );
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.get("subject")?, row.word("predicate")?))).collect()
}

/// Each subject, predicate and segment that has figures.
pub(crate) async fn measured(
    connection: &mut Connection,
    subjects: &[i64],
    limit: usize,
) -> Result<Vec<(i64, Predicate, Option<String>)>> {
    let sql = format!(
        "SELECT subject, predicate, (SELECT min(f.segment) FROM brain_facts f WHERE f.lane = series.lane) AS segment
         FROM (SELECT subject, predicate, min(key) AS lane FROM brain_lanes WHERE subject IN ({})
               GROUP BY subject, predicate, segment_key ORDER BY count(*) DESC, predicate LIMIT {limit}) AS series",
        listed(subjects)
    );
    let read = |row: &Row| Ok((row.get("subject")?, row.word("predicate")?, row.get("segment")?));
    connection.all(&sql, &[]).await?.iter().map(read).collect()
}

fn leading_numbers(group: &str, status: FactStatus, as_of: Option<DateTime<Utc>>) -> String {
    format!(
        "SELECT f.number FROM brain_facts f WHERE f.lane = {group} AND {}
         ORDER BY f.is_own DESC, f.valid_at DESC, f.confidence DESC",
        has_status(status, as_of)
    )
}
