//! Facts: storing them, changing their standing, and reading them by any filter.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Param, Row, Transaction, Word};
use mcp_core::{Result, params};
use uuid::Uuid;

use super::labels::{self, MAX_PREDICATES_LISTED, stored_predicates};
use super::{Conditions, Predicates, add_row, is_of_segment, listed};
use crate::domain::fact::{Fact, FactStatus, Predicate};
use crate::domain::passage::Span;
use crate::domain::statement::{Statement, WINDOW_DAYS, Withdrawal};

/// Which facts to read. The default is all of them.
#[derive(Debug, Clone, Default)]
pub(crate) struct FactFilter {
    pub predicates: Option<Predicates>,
    /// Entities that a fact is about, or whose voice it is.
    pub entities: Option<Vec<i64>>,
    pub subjects: Option<Vec<i64>>,
    pub accounts: Option<Vec<i64>>,
    /// The key of a segment, or none for the whole.
    pub segment: Option<Option<i64>>,
    pub min_tier: Option<u8>,
    pub status: Option<FactStatus>,
    pub since: Option<DateTime<Utc>>,
    /// Only sources dated up to then count, for `status` too.
    pub as_of: Option<DateTime<Utc>>,
    pub signal: Option<i64>,
    pub source: Option<i64>,
}

impl FactFilter {
    pub(crate) fn standing(as_of: Option<DateTime<Utc>>) -> Self {
        Self { status: Some(FactStatus::Active), as_of, ..Self::default() }
    }

    pub(super) fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        if let Some(predicates) = &self.predicates {
            predicates.restrict(&mut conditions, "f.predicate");
        }
        if let Some(entities) = self.entities.as_ref().map(listed) {
            conditions.add(format!("f.subject IN ({entities}) OR f.account IN ({entities})"));
        }
        for (column, entities) in [("f.subject", &self.subjects), ("f.account", &self.accounts)] {
            entities.iter().for_each(|entities| conditions.add(format!("{column} IN ({})", listed(entities))));
        }
        self.segment.into_iter().for_each(|key| conditions.add(is_of_segment("f", key)));
        conditions.add_with("f.tier >= ?", self.min_tier);
        conditions.add_with("f.valid_at >= ?", self.since);
        conditions.add_with("f.signal = ?", self.signal);
        conditions.add_with("f.source = ?", self.source);
        if let Some(status) = self.status {
            conditions.add(has_status(status, self.as_of));
        }
        conditions
    }
}

/// The condition that the fact `f` had a status, given only the sources dated up to `as_of`.
pub(super) fn has_status(status: FactStatus, as_of: Option<DateTime<Utc>>) -> String {
    let Some(then) = as_of.map(|as_of| as_of.timestamp_millis()) else { return format!("f.status = '{status}'") };
    // The same rule as `group::outdates`. The first bound on `g.valid_at` is only there for the index.
    let stood = format!(
        "f.status = 'active' OR (f.fate IS NULL OR coalesce(f.fate_at, {then}) > {then}) AND NOT EXISTS (
            SELECT 1 FROM brain_facts g
            WHERE f.period IS NULL AND g.lane = f.lane AND g.status IN ('active', 'superseded') AND g.is_own IN (-2, -1, 0, 1)
              AND g.valid_at > f.valid_at AND g.valid_at <= {then} AND g.day > f.day + {WINDOW_DAYS}
              AND g.fate IS NULL AND g.value_key <> f.value_key AND g.tier >= f.tier AND g.is_own >= f.is_own
              AND g.modality IN ('actual', f.modality))"
    );
    match status {
        FactStatus::Active => format!("f.valid_at <= {then} AND ({stood})"),
        FactStatus::Superseded => format!("f.valid_at <= {then} AND f.status = 'superseded' AND NOT ({stood})"),
        FactStatus::Retracted => format!("f.valid_at <= {then} AND f.status = 'retracted'"),
    }
}

pub(crate) async fn insert(transaction: &mut Transaction, statements: &[Statement]) -> Result<()> {
    let mut cells = Vec::new();
    for statement in statements {
        let Statement {
            fact, number, first_number, claim, source, subject, account, rounding, group, withdrawal, ..
        } = statement;
        add_row(&mut cells, params![number, first_number, claim, source, subject, account, rounding, group]);
        add_row(&mut cells, params![statement.rank(), statement.value_key(), statement.day()]);
        add_row(
            &mut cells,
            params![
                statement.signal_key(),
                statement.voice(),
                withdrawal.map(Withdrawal::name),
                withdrawal.and_then(Withdrawal::since)
            ],
        );
        add_row(
            &mut cells,
            params![fact.id, fact.subject_type.as_str(), fact.speaker, fact.predicate.as_str(), Json(&fact.value)],
        );
        add_row(
            &mut cells,
            params![fact.modality.as_str(), fact.condition, fact.period.map(String::from), fact.evidence_tier],
        );
        add_row(&mut cells, params![fact.confidence, fact.verbatim_quote, fact.span.start, fact.span.end]);
        add_row(
            &mut cells,
            params![fact.valid_at, fact.learned_at, fact.status.as_str(), statement.proposer.map(Word)],
        );
        add_row(&mut cells, params![fact.segment, statement.segment_key()]);
    }
    let head = "INSERT INTO brain_facts (number, lineage, claim, source, subject, account, rounding, lane,
        is_own, value_key, day, signal, voice, fate, fate_at, id, subject_type, speaker, predicate, value,
        modality, condition, period, tier, confidence, quote, span_start, span_end, valid_at, learned_at, status,
        proposer, segment, segment_key)";
    transaction.insert_many(head, 34, &cells, "").await?;
    labels::record(transaction, statements).await
}

pub(crate) async fn set_status(transaction: &mut Transaction, numbers: &[i64], status: FactStatus) -> Result<()> {
    if numbers.is_empty() {
        return Ok(());
    }
    let sql = format!("UPDATE brain_facts SET status = $1 WHERE number IN ({})", listed(numbers));
    transaction.execute(&sql, params![Word(status)]).await.map(drop)
}

pub(crate) async fn set_withdrawal(
    transaction: &mut Transaction,
    numbers: &[i64],
    withdrawal: Withdrawal,
) -> Result<()> {
    let sql =
        format!("UPDATE brain_facts SET status = $1, fate = $2, fate_at = $3 WHERE number IN ({})", listed(numbers));
    transaction.execute(&sql, params![Word(withdrawal.status()), withdrawal.name(), withdrawal.since()]).await.map(drop)
}

/// Takes misread facts out of their groups and signals. They stay, for the decisions that cited them, and in case a
/// later reading finds them again.
pub(crate) async fn set_misread(transaction: &mut Transaction, statements: &[&Statement]) -> Result<()> {
    let numbers: Vec<_> = statements.iter().map(|statement| statement.number).collect();
    set_withdrawal(transaction, &numbers, Withdrawal::Misread).await?;
    let sql = format!(
        "UPDATE brain_facts SET lane = NULL, signal = 0, proposer = 'rules' WHERE number IN ({})",
        listed(&numbers)
    );
    transaction.execute(&sql, &[]).await?;
    let unused = "DELETE FROM brain_labels WHERE predicate = $1 AND NOT EXISTS (
                      SELECT 1 FROM brain_facts f WHERE f.predicate = $1 AND coalesce(f.fate, '') <> 'misread')";
    for predicate in statements.iter().map(|statement| statement.fact.predicate.as_str()).collect::<BTreeSet<_>>() {
        transaction.execute(unused, params![predicate]).await?;
    }
    Ok(())
}

/// Lets withdrawn facts count again.
pub(crate) async fn reinstate(transaction: &mut Transaction, numbers: &[i64]) -> Result<()> {
    let sql = format!(
        "UPDATE brain_facts SET status = 'active', fate = NULL, fate_at = NULL WHERE number IN ({})",
        listed(numbers)
    );
    transaction.execute(&sql, &[]).await.map(drop)
}

/// Deletes facts that are about to be stored anew under the same numbers.
pub(crate) async fn delete(transaction: &mut Transaction, numbers: &[i64]) -> Result<()> {
    if numbers.is_empty() {
        return Ok(());
    }
    transaction.execute(&format!("DELETE FROM brain_facts WHERE number IN ({})", listed(numbers)), &[]).await.map(drop)
}

/// Writes the entities of a fact anew, with the keys that follow from them.
pub(crate) async fn reassign(transaction: &mut Transaction, statement: &Statement) -> Result<()> {
    let sql = "UPDATE brain_facts SET subject = $2, subject_type = $3, account = $4, lane = $5, signal = $6, voice = $7
               WHERE number = $1";
    let Statement { number, subject, account, group, fact, .. } = statement;
    let (subject_type, signal, voice) = (Word(fact.subject_type), statement.signal_key(), statement.voice());
    transaction.execute(sql, params![number, subject, subject_type, account, group, signal, voice]).await?;
    super::citations::follow(transaction, std::slice::from_ref(statement)).await
}

/// Deletes the facts of some sources, and the predicates that only they had.
pub(crate) async fn delete_of_sources(transaction: &mut Transaction, sources: &[i64]) -> Result<()> {
    transaction.execute(&format!("DELETE FROM brain_facts WHERE source IN ({})", listed(sources)), &[]).await?;
    let unused = "DELETE FROM brain_labels
                  WHERE NOT EXISTS (SELECT 1 FROM brain_facts f WHERE f.predicate = brain_labels.predicate)";
    transaction.execute(unused, &[]).await.map(drop)
}

pub(crate) async fn by_id(connection: &mut Connection, id: Uuid) -> Result<Option<Statement>> {
    Ok(select(connection, "f.id = $1", params![id]).await?.pop())
}

/// The facts with these numbers, in that order.
pub(crate) async fn by_numbers(connection: &mut Connection, numbers: &[i64]) -> Result<Vec<Statement>> {
    if numbers.is_empty() {
        return Ok(Vec::new());
    }
    let found = select(connection, &format!("f.number IN ({})", listed(numbers)), &[]).await?;
    let mut found: HashMap<_, _> = found.into_iter().map(|statement| (statement.number, statement)).collect();
    Ok(numbers.iter().filter_map(|number| found.remove(number)).collect())
}

pub(crate) async fn of_sources(connection: &mut Connection, sources: &[i64]) -> Result<Vec<Statement>> {
    select(connection, &format!("f.source IN ({}) ORDER BY f.number", listed(sources)), &[]).await
}

/// The facts of the current versions of some origins that have these claims.
pub(crate) async fn with_claims(connection: &mut Connection, claims: &[(i64, i64)]) -> Result<Vec<Statement>> {
    let mut found = in_current(connection, claims, "claim").await?;
    found.retain(|statement| claims.contains(&(statement.origin, statement.claim)));
    Ok(found)
}

/// These facts as the current versions of their sources have them. The first release stored one anew in each version.
pub(crate) async fn as_current(connection: &mut Connection, statements: &[Statement]) -> Result<Vec<Statement>> {
    let lineages: Vec<_> = statements.iter().map(|statement| (statement.origin, statement.first_number)).collect();
    in_current(connection, &lineages, "lineage").await
}

/// Each pair is an origin, and a value of `column`.
async fn in_current(connection: &mut Connection, pairs: &[(i64, i64)], column: &str) -> Result<Vec<Statement>> {
    let (origins, values) = (listed(pairs.iter().map(|pair| &pair.0)), listed(pairs.iter().map(|pair| &pair.1)));
    let sources = format!("SELECT number FROM brain_sources WHERE origin IN ({origins}) AND is_current = 1");
    select(connection, &format!("f.source IN ({sources}) AND f.{column} IN ({values})"), &[]).await
}

/// The group of each of these facts that is still stored.
pub(crate) async fn groups_of(connection: &mut Connection, numbers: &[i64]) -> Result<BTreeSet<(i64, Option<i64>)>> {
    let sql = format!("SELECT number, lane FROM brain_facts WHERE number IN ({})", listed(numbers));
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}

/// The facts, of any status, that were read in these passages and whose predicates start with one of `targets`.
/// Each passage is given as its source's number and its span.
pub(crate) async fn in_passages(
    connection: &mut Connection,
    passages: &[(i64, Span)],
    targets: &[String],
) -> Result<Vec<Statement>> {
    let inside = |(source, Span { start, end }): &(i64, Span)| {
        format!("f.source = {source} AND f.span_start < {end} AND f.span_end > {start}")
    };
    if passages.is_empty() {
        return Ok(Vec::new());
    }
    let mut statements = select(connection, &passages.iter().map(inside).collect::<Vec<_>>().join(" OR "), &[]).await?;
    statements.retain(|statement| statement.withdrawal != Some(Withdrawal::Misread));
    statements.retain(|statement| targets.iter().any(|target| statement.fact.predicate.as_str().starts_with(target)));
    Ok(statements)
}

/// The latest `limit` results in the series of `sample` that were stated up to `until`, and that nobody has withdrawn.
pub(crate) async fn results(
    connection: &mut Connection,
    sample: &Statement,
    until: Option<DateTime<Utc>>,
    limit: usize,
) -> Result<Vec<Statement>> {
    let until = until.map_or(i64::MAX, |until| until.timestamp_millis());
    let condition = format!(
        "f.subject = $1 AND f.predicate = $2 AND f.valid_at <= {until} AND f.modality = 'actual' AND f.fate IS NULL
         AND {} ORDER BY f.valid_at DESC, coalesce(f.period, '') DESC LIMIT {limit}",
        is_of_segment("f", sample.segment_key())
    );
    select(connection, &condition, params![sample.subject, sample.fact.predicate.as_str()]).await
}

/// The facts in a span of a source that a person had retracted, corrected or overruled by `as_of`.
pub(crate) async fn withdrawn_in(
    connection: &mut Connection,
    source: i64,
    Span { start, end }: Span,
    as_of: Option<DateTime<Utc>>,
) -> Result<Vec<Statement>> {
    let then = as_of.map_or(i64::MAX, |as_of| as_of.timestamp_millis());
    let condition = format!(
        "f.source = {source} AND f.fate IN ('retracted', 'corrected', 'overruled') AND coalesce(f.fate_at, {then}) <= {then}
         AND f.span_start < {end} AND f.span_end > {start}"
    );
    select(connection, &condition, &[]).await
}

/// Every fact that is about an entity or in its voice.
pub(crate) async fn of_entity(connection: &mut Connection, entity: i64) -> Result<Vec<Statement>> {
    select(connection, "f.subject = $1 OR f.account = $1", params![entity]).await
}

/// The matching facts, the latest first and each source's in the order of its text.
pub(crate) async fn latest(
    connection: &mut Connection,
    filter: &FactFilter,
    after: Option<(i64, i64)>,
    limit: usize,
) -> Result<Vec<Statement>> {
    let mut conditions = filter.conditions();
    if let Some((valid_at, number)) = after {
        conditions.add(format!("f.valid_at < {valid_at} OR f.valid_at = {valid_at} AND f.number > {number}"));
    }
    let sql = format!(
        "SELECT number FROM brain_facts f WHERE {} ORDER BY valid_at DESC, number LIMIT {limit}",
        conditions.sql()
    );
    let numbers = connection.column(&sql, &conditions.params).await?;
    by_numbers(connection, &numbers).await
}

/// Some of the latest matching facts, in no order. It reads each predicate by its index, and so never sorts them all.
pub(crate) async fn recent(connection: &mut Connection, filter: &FactFilter, limit: usize) -> Result<Vec<Statement>> {
    let mut slices = vec![filter.predicates.clone()];
    if let Some(family @ Predicates::StartingWith(_)) = &filter.predicates {
        let stored = stored_predicates(connection, family).await?;
        if stored.len() < MAX_PREDICATES_LISTED {
            slices = stored.into_iter().map(|predicate| Some(Predicates::Exactly(predicate))).collect();
        }
    }
    let mut found: Vec<(i64, i64)> = Vec::new();
    for predicates in slices {
        let conditions = FactFilter { predicates, ..filter.clone() }.conditions();
        let sql = format!(
            "SELECT valid_at, number FROM brain_facts f WHERE {} ORDER BY valid_at DESC LIMIT {limit}",
            conditions.sql()
        );
        for row in connection.all(&sql, &conditions.params).await? {
            found.push((row.at(0)?, row.at(1)?));
        }
    }
    found.sort_unstable();
    by_numbers(connection, &Vec::from_iter(found.iter().rev().take(limit).map(|(_, number)| *number))).await
}

pub(crate) async fn count(connection: &mut Connection, filter: &FactFilter) -> Result<u64> {
    let conditions = filter.conditions();
    connection
        .scalar(&format!("SELECT count(*) FROM brain_facts f WHERE {}", conditions.sql()), &conditions.params)
        .await
}

/// Those of `numbers` that match.
pub(crate) async fn among(connection: &mut Connection, filter: &FactFilter, numbers: &[i64]) -> Result<Vec<i64>> {
    let conditions = filter.conditions();
    let sql =
        format!("SELECT number FROM brain_facts f WHERE f.number IN ({}) AND {}", listed(numbers), conditions.sql());
    connection.column(&sql, &conditions.params).await
}

/// How many facts of each predicate some sources yielded.
pub(crate) async fn counts_by_predicate(
    connection: &mut Connection,
    sources: &[i64],
) -> Result<Vec<(i64, Predicate, u64)>> {
    let sql = format!(
        "SELECT source, predicate, count(*) AS facts FROM brain_facts
         WHERE source IN ({}) AND coalesce(fate, '') <> 'misread' GROUP BY source, predicate ORDER BY facts DESC, predicate",
        listed(sources)
    );
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.at(0)?, row.word("predicate")?, row.at(2)?))).collect()
}

pub(super) async fn select(
    connection: &mut Connection,
    condition: &str,
    params: &[Param<'_>],
) -> Result<Vec<Statement>> {
    // Left joins keep the planner from starting anywhere but at the facts.
    let sql = format!(
        "SELECT f.number, f.id, f.lineage, f.claim, f.source, f.subject, f.subject_type, f.account, f.speaker,
                f.predicate, f.value, f.rounding, f.modality, f.condition, f.period, f.tier, f.confidence, f.quote,
                f.span_start, f.span_end, f.valid_at, f.learned_at, f.lane, f.status, f.fate, f.fate_at, f.proposer,
                s.id AS source_id, s.origin, s.source_ref, s.source_type, coalesce(s.voice, s.origin) AS source_voice,
                f.is_own, f.segment,
                CASE WHEN s.corrects IS NOT NULL THEN s.ingested_by END AS corrected_by,
                coalesce(e.name, f.last_subject, '') AS subject_name, a.name AS account_name
         FROM brain_facts f
         LEFT JOIN brain_sources s ON s.number = f.source
         LEFT JOIN brain_entities e ON e.key = f.subject
         LEFT JOIN brain_entities a ON a.key = f.account
         WHERE {condition}"
    );
    connection.all(&sql, params).await?.iter().map(statement).collect()
}

fn statement(row: &Row) -> Result<Statement> {
    let fact = Fact {
        id: row.get("id")?,
        subject: row.get("subject_name")?,
        subject_type: row.word("subject_type")?,
        predicate: row.word("predicate")?,
        segment: row.get("segment")?,
        value: row.json("value")?,
        modality: row.word("modality")?,
        condition: row.get("condition")?,
        period: row.get::<Option<Word<_>>>("period")?.map(|Word(period)| period),
        evidence_tier: row.get("tier")?,
        confidence: row.get("confidence")?,
        verbatim_quote: row.get("quote")?,
        span: Span { start: row.get("span_start")?, end: row.get("span_end")? },
        source_id: row.get("source_id")?,
        source_ref: row.get("source_ref")?,
        valid_at: row.get("valid_at")?,
        undated: matches!(row.get::<i64>("is_own")?, 0 | -2),
        learned_at: row.get("learned_at")?,
        status: row.word("status")?,
        speaker: row.get("speaker")?,
        account: row.get("account_name")?,
        corrected_by: row.get("corrected_by")?,
    };
    Ok(Statement {
        fact,
        number: row.get("number")?,
        first_number: row.get("lineage")?,
        claim: row.get("claim")?,
        source: row.get("source")?,
        origin: row.get("origin")?,
        source_type: row.word("source_type")?,
        source_voice: row.get("source_voice")?,
        subject: row.get("subject")?,
        account: row.get("account")?,
        rounding: row.get("rounding")?,
        group: row.get("lane")?,
        withdrawal: withdrawal(row)?,
        proposer: row.get::<Option<Word<_>>>("proposer")?.map(|Word(proposer)| proposer),
    })
}

pub(super) fn withdrawal(row: &Row) -> Result<Option<Withdrawal>> {
    let since = row.get("fate_at")?;
    Ok(row.get::<Option<String>>("fate")?.and_then(|name| Withdrawal::from_parts(&name, since)))
}
