//! The facts that decisions cited, and whether each still holds.

use std::collections::{BTreeSet, HashMap};

use mcp_core::store::{Connection, Row, Transaction, Word};
use mcp_core::{Result, params};

use super::{add_row, listed};
use crate::domain::decision::Trouble;
use crate::domain::statement::Statement;

/// One fact that one decision cited.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CitedFact {
    pub decision: i64,
    pub marker: usize,
    pub fact: i64,
    pub group: Option<i64>,
    /// Its series, if the brief gave it as the current value.
    pub series: Option<i64>,
    pub is_watched: bool,
    pub trouble: Option<Trouble>,
    /// The fact that contradicts, supersedes or overtakes it.
    pub rival: Option<i64>,
}

/// Stores citations, new or changed, and brings their decisions' `needs_review` up to date.
pub(crate) async fn save(transaction: &mut Transaction, citations: &[CitedFact]) -> Result<()> {
    if citations.is_empty() {
        return Ok(());
    }
    let mut cells = Vec::new();
    for CitedFact { decision, marker, fact, group, series, is_watched, trouble, rival } in citations {
        add_row(&mut cells, params![decision, marker, fact, group, series, is_watched, trouble.map(Word), rival]);
    }
    let head = "INSERT INTO brain_citations (decision, marker, fact, lane, series, is_watched, trouble, rival)";
    let tail = "ON CONFLICT (decision, marker) DO UPDATE SET fact = excluded.fact, lane = excluded.lane,
                series = excluded.series, is_watched = excluded.is_watched, trouble = excluded.trouble, rival = excluded.rival";
    transaction.insert_many(head, 8, &cells, tail).await?;
    let is_troubled = "CASE WHEN EXISTS (SELECT 1 FROM brain_citations c
                       WHERE c.decision = brain_decisions.number AND c.trouble IS NOT NULL) THEN 1 ELSE 0 END";
    let decisions: BTreeSet<_> = citations.iter().map(|citation| citation.decision).collect();
    let sql = format!(
        "UPDATE brain_decisions SET needs_review = 1 - needs_review WHERE number IN ({}) AND needs_review <> {is_troubled}",
        listed(&decisions)
    );
    transaction.execute(&sql, &[]).await.map(drop)
}

/// Moves the citations of some facts to the groups and series that these are in now.
pub(crate) async fn follow(transaction: &mut Transaction, statements: &[Statement]) -> Result<()> {
    if statements.is_empty() {
        return Ok(());
    }
    let moved: HashMap<_, _> = statements.iter().map(|statement| (statement.number, statement)).collect();
    let mut cited = of_facts(transaction, &Vec::from_iter(moved.keys().copied())).await?;
    for citation in &mut cited {
        let statement = moved[&citation.fact];
        (citation.group, citation.series) = (statement.group, citation.series.map(|_| statement.series_key()));
    }
    save(transaction, &cited).await
}

pub(crate) async fn of_decisions(connection: &mut Connection, decisions: &[i64]) -> Result<Vec<CitedFact>> {
    let sql =
        format!("SELECT * FROM brain_citations WHERE decision IN ({}) ORDER BY decision, marker", listed(decisions));
    connection.all(&sql, &[]).await?.iter().map(cited_fact).collect()
}

pub(crate) async fn of_facts(connection: &mut Connection, facts: &[i64]) -> Result<Vec<CitedFact>> {
    let sql = format!("SELECT * FROM brain_citations WHERE fact IN ({})", listed(facts));
    connection.all(&sql, &[]).await?.iter().map(cited_fact).collect()
}

/// The watched citations in these groups or series or of these facts, each with its decision's `known_up_to`.
pub(crate) async fn watching(
    connection: &mut Connection,
    groups: &[i64],
    series: &BTreeSet<i64>,
    facts: &[i64],
) -> Result<Vec<(CitedFact, i64)>> {
    let select = "SELECT c.*, d.horizon FROM brain_citations c LEFT JOIN brain_decisions d ON d.number = c.decision
                  WHERE c.is_watched = 1";
    let (groups, series, facts) = (listed(groups), listed(series), listed(facts));
    let sql = format!(
        "{select} AND c.lane IN ({groups}) UNION {select} AND c.series IN ({series})
         UNION {select} AND c.fact IN ({facts})"
    );
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((cited_fact(row)?, row.get("horizon")?))).collect()
}

fn cited_fact(row: &Row) -> Result<CitedFact> {
    Ok(CitedFact {
        decision: row.get("decision")?,
        marker: row.get("marker")?,
        fact: row.get("fact")?,
        group: row.get("lane")?,
        series: row.get("series")?,
        is_watched: row.get("is_watched")?,
        trouble: row.get::<Option<Word<_>>>("trouble")?.map(|Word(trouble)| trouble),
        rival: row.get("rival")?,
    })
}
