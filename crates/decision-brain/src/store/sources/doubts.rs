//! What the reading of each source left open: whose words some are, how its dates read, and what a model has yet to
//! hear.

use mcp_core::store::{Connection, Row, Transaction};
use mcp_core::{Result, params};

use super::mark_unread_where;
use crate::domain::name::person::Person;
use crate::domain::passage::Span;
use crate::domain::source::doubts::{AmbiguousDate, Doubts, UnknownSpeaker};
use crate::domain::time::DateOrder;
use crate::store::{Conditions, Predicates, add_row, listed};

/// In place of a speaker's key, for words that are known not to be ours.
const PLACED: i64 = 0;

pub(crate) async fn insert(transaction: &mut Transaction, source: i64, doubts: &Doubts) -> Result<()> {
    let mut cells = Vec::new();
    let waiting = doubts.waiting.iter().map(|(speaker, claim)| {
        (Person::of(speaker).key(), &**speaker, &claim.predicate, &*claim.verbatim_quote, claim.span)
    });
    let foreign = doubts.foreign.iter().map(|(predicate, span)| (PLACED, "", predicate, "", *span));
    for ((key, speaker, predicate, quote, span), number) in waiting.chain(foreign).zip(0i64..) {
        add_row(&mut cells, params![source, number, key, speaker, predicate.as_str(), quote, span.start, span.end]);
    }
    if !cells.is_empty() {
        let sql = "INSERT INTO brain_waiting_facts
                   (source, number, speaker_key, speaker, predicate, quote, span_start, span_end)";
        transaction.insert_many(sql, 8, &cells, "").await?;
    }
    let Doubts { proven_order, ambiguous_date, read_in, is_unheard, .. } = doubts;
    if proven_order.is_some() || ambiguous_date.is_some() || *is_unheard {
        let sql = "INSERT INTO brain_doubts (source, proven_order, ambiguous_date, read_in, is_unheard)
                   VALUES ($1, $2, $3, $4, $5)";
        let (proven, read_in, is_unheard) = (code(*proven_order), code(*read_in), i64::from(*is_unheard));
        transaction.execute(sql, params![source, proven, ambiguous_date.as_deref(), read_in, is_unheard]).await?;
    }
    Ok(())
}

pub(crate) async fn delete_of_sources(transaction: &mut Transaction, sources: &[i64]) -> Result<()> {
    for table in ["brain_waiting_facts", "brain_doubts"] {
        transaction.execute(&format!("DELETE FROM {table} WHERE source IN ({})", listed(sources)), &[]).await?;
    }
    Ok(())
}

/// Up to `limit` of the speakers whose words wait, those with the most first, and how many there are in all.
pub(crate) async fn unknown_speakers(connection: &mut Connection, limit: usize) -> Result<(Vec<UnknownSpeaker>, u64)> {
    let sql = format!(
        "SELECT w.speaker, w.quote, s.id, s.source_ref, c.facts, c.sources
         FROM (SELECT speaker_key, count(*) AS facts, count(DISTINCT source) AS sources, max(source) AS latest
               FROM brain_waiting_facts WHERE speaker_key <> {PLACED}
               GROUP BY speaker_key ORDER BY facts DESC, speaker_key LIMIT {limit}) AS c
         JOIN brain_waiting_facts w ON w.source = c.latest AND w.number =
              (SELECT min(number) FROM brain_waiting_facts WHERE source = c.latest AND speaker_key = c.speaker_key)
         JOIN brain_sources s ON s.number = w.source ORDER BY c.facts DESC, c.speaker_key"
    );
    let mut speakers = Vec::new();
    for row in connection.all(&sql, &[]).await? {
        speakers.push(UnknownSpeaker {
            person: row.get("speaker")?,
            facts_waiting: row.get("facts")?,
            sources: row.get("sources")?,
            quote: row.get("quote")?,
            source_id: row.get("id")?,
            source_ref: row.get("source_ref")?,
        });
    }
    let sql = format!("SELECT count(DISTINCT speaker_key) FROM brain_waiting_facts WHERE speaker_key <> {PLACED}");
    Ok((speakers, connection.scalar(&sql, &[]).await?))
}

/// The latest speaker whose words would state one of these predicates, and the source that has them.
pub(crate) async fn waiting_speaker(
    connection: &mut Connection,
    predicates: &Predicates,
) -> Result<Option<(String, i64)>> {
    let mut conditions = Conditions::default();
    predicates.restrict(&mut conditions, "predicate");
    conditions.add(format!("speaker_key <> {PLACED}"));
    let sql = format!(
        "SELECT speaker, source FROM brain_waiting_facts WHERE {} ORDER BY source DESC LIMIT 1",
        conditions.sql()
    );
    connection.optional(&sql, &conditions.params).await?.map(|row| Ok((row.at(0)?, row.at(1)?))).transpose()
}

/// Where in these sources somebody who is not known to be ours states one of these predicates of their own side.
pub(crate) async fn not_our_words(
    connection: &mut Connection,
    sources: &[i64],
    predicates: &Predicates,
) -> Result<Vec<(i64, Span)>> {
    let mut conditions = Conditions::default();
    predicates.restrict(&mut conditions, "predicate");
    conditions.add(format!("source IN ({})", listed(sources)));
    let sql = format!("SELECT source, span_start, span_end FROM brain_waiting_facts WHERE {}", conditions.sql());
    let place = |row: &Row| Ok((row.get("source")?, Span { start: row.get("span_start")?, end: row.get("span_end")? }));
    connection.all(&sql, &conditions.params).await?.iter().map(place).collect()
}

/// Takes away what waited for this person, and counts it.
pub(crate) async fn stop_waiting(transaction: &mut Transaction, person: &str) -> Result<u64> {
    let sql = "DELETE FROM brain_waiting_facts WHERE speaker_key = $1 OR speaker LIKE $2";
    let by_address = format!("%<{}>", Person::of(person).address.unwrap_or_default());
    transaction.execute(sql, params![Person::of(person).key(), by_address]).await
}

/// The order of day and month that the company's own sources show, if any does and none shows the other.
pub(crate) async fn proven_order(connection: &mut Connection) -> Result<Option<DateOrder>> {
    let mut proofs = Vec::new();
    for order in [DateOrder::DayFirst, DateOrder::MonthFirst] {
        let sql = "SELECT source FROM brain_doubts WHERE proven_order = $1 LIMIT 1";
        proofs.extend(connection.optional(sql, params![code(Some(order))]).await?.map(|_| order));
    }
    Ok(DateOrder::agreed(proofs.into_iter()))
}

/// Has the sources read again whose ambiguous dates were read in another order than this. Gives whether there are any.
pub(crate) async fn read_dates_in(transaction: &mut Transaction, order: Option<DateOrder>) -> Result<bool> {
    let others = Vec::from_iter((0..3).filter(|other| *other != code(order)));
    let sql = format!(
        "SELECT source FROM brain_doubts WHERE ambiguous_date IS NOT NULL AND read_in IN ({})",
        listed(&others)
    );
    let is_due = transaction.optional(&format!("{sql} LIMIT 1"), &[]).await?.is_some();
    if is_due {
        mark_unread_where(transaction, &format!("number IN ({sql})")).await?;
    }
    Ok(is_due)
}

pub(crate) async fn ambiguous_date(connection: &mut Connection) -> Result<Option<AmbiguousDate>> {
    let unread = "ambiguous_date IS NOT NULL AND read_in = 0";
    let sql = format!(
        "SELECT d.ambiguous_date, s.source_ref, (SELECT count(*) FROM brain_doubts WHERE {unread}) AS sources
         FROM brain_doubts d JOIN brain_sources s ON s.number = d.source WHERE {unread} ORDER BY d.source LIMIT 1"
    );
    let Some(row) = connection.optional(&sql, &[]).await? else { return Ok(None) };
    let (date, source_ref) = (row.get("ambiguous_date")?, row.get("source_ref")?);
    Ok(Some(AmbiguousDate { date, source_ref, sources: row.get("sources")? }))
}

const UNHEARD: &str = "SELECT source FROM brain_doubts WHERE is_unheard = 1";

pub(crate) async fn has_unheard(connection: &mut Connection) -> Result<bool> {
    Ok(connection.optional(&format!("{UNHEARD} LIMIT 1"), &[]).await?.is_some())
}

/// Has the sources read again that the sentence model has not heard.
pub(crate) async fn mark_unheard_unread(transaction: &mut Transaction) -> Result<()> {
    mark_unread_where(transaction, &format!("number IN ({UNHEARD})")).await
}

fn code(order: Option<DateOrder>) -> i64 {
    match order {
        None => 0,
        Some(DateOrder::DayFirst) => 1,
        Some(DateOrder::MonthFirst) => 2,
    }
}
