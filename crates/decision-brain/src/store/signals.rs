//! Signals, kept as running counts so that a new fact costs the same however many came before it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Row, Transaction};
use mcp_core::{Result, params};

use super::facts::FactFilter;
use super::{Conditions, Predicates, add_row, listed};
use crate::domain::fact::Predicate;
use crate::domain::ladder::{Ladder, SignalStatus, Support};
use crate::domain::statement::Statement;

const BEST_TIER: &str = "CASE WHEN tier_5 > 0 THEN 5 WHEN tier_4 > 0 THEN 4 WHEN tier_3 > 0 THEN 3
                              WHEN tier_2 > 0 THEN 2 ELSE 1 END";

/// Facts with no group never conflict. All of a signal's facts have a group or none has, so looking at one is enough.
const HAS_OPEN_CONFLICT: &str = "CASE WHEN (SELECT lane FROM brain_facts f WHERE f.signal = s.key LIMIT 1) IS NULL THEN 0
    WHEN EXISTS (SELECT 1 FROM brain_facts f WHERE f.signal = s.key AND f.status = 'active'
                 AND EXISTS (SELECT 1 FROM brain_contradictions c WHERE c.lane = f.lane AND c.resolution IS NULL)) THEN 1
    ELSE 0 END";

/// The facts that became active or ceased to be, as changes to the counts.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    signals: BTreeMap<i64, (Predicate, [i64; 5])>,
    voices: BTreeMap<(i64, i64), i64>,
}

#[derive(Debug, Clone)]
pub(crate) struct StoredSignal {
    pub key: i64,
    pub facts: u64,
    pub support: Support,
}

/// Which signals to read.
#[derive(Debug, Clone)]
pub(crate) struct SignalFilter {
    pub predicates: Option<Predicates>,
    pub status: Option<(SignalStatus, Ladder)>,
}

impl Tally {
    /// Counts a fact in, with a `step` of 1, or out, with -1.
    pub(crate) fn count(&mut self, statement: &Statement, step: i64) {
        let key = statement.signal_key();
        let (_, tiers) = self.signals.entry(key).or_insert_with(|| (statement.fact.predicate.clone(), [0; 5]));
        tiers[usize::from(statement.fact.evidence_tier.clamp(1, 5)) - 1] += step;
        *self.voices.entry((key, statement.voice())).or_default() += step;
    }

    pub(crate) async fn apply(self, transaction: &mut Transaction) -> Result<()> {
        let voice_steps = self.apply_to_voices(transaction).await?;
        let mut cells = Vec::new();
        for (key, (predicate, tiers)) in &self.signals {
            add_row(&mut cells, params![key, predicate.as_str(), voice_steps.get(key).unwrap_or(&0)]);
            add_row(&mut cells, params![tiers[0], tiers[1], tiers[2], tiers[3], tiers[4]]);
        }
        let head =
            "INSERT INTO brain_signal_counts AS s (key, predicate, voices, tier_1, tier_2, tier_3, tier_4, tier_5)";
        let tail = "ON CONFLICT (key) DO UPDATE SET voices = s.voices + excluded.voices,
            tier_1 = s.tier_1 + excluded.tier_1, tier_2 = s.tier_2 + excluded.tier_2, tier_3 = s.tier_3 + excluded.tier_3,
            tier_4 = s.tier_4 + excluded.tier_4, tier_5 = s.tier_5 + excluded.tier_5";
        transaction.insert_many(head, 8, &cells, tail).await?;
        let unheard: Vec<_> =
            self.signals.keys().filter(|key| voice_steps.get(key).is_none_or(|step| *step <= 0)).collect();
        if !unheard.is_empty() {
            let sql = format!("DELETE FROM brain_signal_counts WHERE key IN ({}) AND voices = 0", listed(unheard));
            transaction.execute(&sql, &[]).await?;
        }
        Ok(())
    }

    /// Gives, for each signal, by how many its voices changed.
    async fn apply_to_voices(&self, transaction: &mut Transaction) -> Result<BTreeMap<i64, i64>> {
        let mut cells = Vec::new();
        for ((signal, voice), step) in self.voices.iter().filter(|(_, step)| **step != 0) {
            add_row(&mut cells, params![signal, voice, step]);
        }
        let tail =
            "ON CONFLICT (signal, voice) DO UPDATE SET facts = v.facts + excluded.facts RETURNING signal, voice, facts";
        let mut steps = BTreeMap::new();
        let mut silent = Vec::new();
        for row in
            transaction.insert_many("INSERT INTO brain_voices AS v (signal, voice, facts)", 3, &cells, tail).await?
        {
            let (signal, voice, now): (i64, i64, i64) = (row.at(0)?, row.at(1)?, row.at(2)?);
            let before = now - self.voices[&(signal, voice)];
            *steps.entry(signal).or_default() += i64::from(now > 0) - i64::from(before > 0);
            silent.extend((now == 0).then(|| format!("signal = {signal} AND voice = {voice}")));
        }
        for pairs in silent.chunks(200) {
            transaction.execute(&format!("DELETE FROM brain_voices WHERE {}", pairs.join(" OR ")), &[]).await?;
        }
        Ok(steps)
    }
}

impl SignalFilter {
    fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        if let Some(predicates) = &self.predicates {
            predicates.restrict(&mut conditions, "s.predicate");
        }
        if let Some((status, ladder)) = self.status {
            let Ladder {
                emerging_voices,
                validated_voices,
                validated_tier,
                decision_grade_voices,
                decision_grade_tier,
                ..
            } = ladder;
            conditions.add(format!(
                "'{status}' = CASE
                    WHEN voices >= {decision_grade_voices} AND {BEST_TIER} >= {decision_grade_tier} AND {HAS_OPEN_CONFLICT} = 0
                        THEN 'decision_grade'
                    WHEN voices >= {validated_voices} AND {BEST_TIER} >= {validated_tier} THEN 'validated'
                    WHEN voices >= {emerging_voices} THEN 'emerging' ELSE 'candidate' END"
            ));
        }
        conditions
    }
}

pub(crate) async fn count(connection: &mut Connection, filter: &SignalFilter) -> Result<u64> {
    let conditions = filter.conditions();
    connection
        .scalar(&format!("SELECT count(*) FROM brain_signal_counts s WHERE {}", conditions.sql()), &conditions.params)
        .await
}

/// The keys of the signals with the most voices. Among equals, remarks come before metrics.
pub(crate) async fn strongest(connection: &mut Connection, filter: &SignalFilter, limit: usize) -> Result<Vec<i64>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT key FROM brain_signal_counts s WHERE {}
         ORDER BY voices DESC, substr(predicate, 1, 7) = 'metric:', {BEST_TIER} DESC, predicate, key LIMIT {limit}",
        conditions.sql()
    );
    connection.column(&sql, &conditions.params).await
}

/// The keys after `after`, in order, leaving some out.
pub(crate) async fn keys_after(
    connection: &mut Connection,
    filter: &SignalFilter,
    (after, left_out): (i64, &[i64]),
    limit: usize,
) -> Result<Vec<i64>> {
    let mut conditions = filter.conditions();
    conditions.add(format!("key > {after} AND key NOT IN ({})", listed(left_out.iter().chain([&-1]))));
    let sql = format!("SELECT key FROM brain_signal_counts s WHERE {} ORDER BY key LIMIT {limit}", conditions.sql());
    connection.column(&sql, &conditions.params).await
}

/// Those of these signals that match, in the order given.
pub(crate) async fn by_keys(
    connection: &mut Connection,
    filter: &SignalFilter,
    keys: &[i64],
) -> Result<Vec<StoredSignal>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT key, voices, tier_1 + tier_2 + tier_3 + tier_4 + tier_5 AS facts, {BEST_TIER} AS best_tier,
                {HAS_OPEN_CONFLICT} AS has_open_conflict
         FROM brain_signal_counts s WHERE key IN ({}) AND {}",
        listed(keys),
        conditions.sql()
    );
    let mut signals = connection.all(&sql, &conditions.params).await?.iter().map(signal).collect::<Result<Vec<_>>>()?;
    signals.sort_by_key(|signal| keys.iter().position(|key| *key == signal.key));
    Ok(signals)
}

/// Counts signals from the matching facts alone, for `as_of`. Those with the most voices come first.
pub(crate) async fn counted_afresh(
    connection: &mut Connection,
    filter: &FactFilter,
    limit: usize,
) -> Result<Vec<StoredSignal>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT signal AS key, count(DISTINCT voice) AS voices, count(*) AS facts, max(tier) AS best_tier,
                0 AS has_open_conflict
         FROM brain_facts f WHERE {} GROUP BY signal ORDER BY voices DESC, best_tier DESC, min(predicate), signal LIMIT {limit}",
        conditions.sql()
    );
    connection.all(&sql, &conditions.params).await?.iter().map(signal).collect()
}

/// The date of a signal's first active fact.
pub(crate) async fn first_heard(connection: &mut Connection, key: i64) -> Result<DateTime<Utc>> {
    let sql = "SELECT valid_at FROM brain_facts WHERE signal = $1 AND status = 'active' ORDER BY valid_at LIMIT 1";
    connection.scalar(sql, params![key]).await
}

fn signal(row: &Row) -> Result<StoredSignal> {
    let support = Support {
        voices: row.get("voices")?,
        best_tier: row.get("best_tier")?,
        has_open_conflict: row.get("has_open_conflict")?,
    };
    Ok(StoredSignal { key: row.get("key")?, facts: row.get("facts")?, support })
}
