//! Brings statuses, contradictions, signals and decisions up to date after facts have come or gone.
//!
//! Only the lanes that were touched are looked at. A lane that merely gained facts is settled from its summary, and
//! its other facts are read only if the summary says that they may be outdated or newly in conflict. A lane that
//! lost a fact is worked out afresh.

use std::collections::{BTreeMap, BTreeSet};

use mcp_core::store::Transaction;
use mcp_core::{Result, now};

use super::Brain;
use crate::domain::fact::FactStatus;
use crate::domain::statement::{Fate, Statement};
use crate::rules::reconcile::lane::Summary;
use crate::store::signals::Tally;
use crate::store::{citations, contradictions, facts, lanes};

/// The changes of one write that are still to be followed through.
#[derive(Debug, Default)]
pub(super) struct Revision {
    /// Lanes to work out afresh.
    rebuilt: BTreeSet<i64>,
    /// Facts whose status changed, for the decisions that cite them.
    changed: Vec<i64>,
    /// The series that have gained or lost a fact, for the decisions that rest on their current value.
    series: BTreeSet<i64>,
    tally: Tally,
}

struct Lane {
    summary: Summary,
    /// Any of its facts.
    sample: Statement,
    tolerance: f64,
}

impl Revision {
    /// Takes facts out of the running.
    pub(super) async fn withdraw(
        &mut self,
        transaction: &mut Transaction,
        statements: &[Statement],
        fate: Fate,
    ) -> Result<()> {
        statements.iter().for_each(|statement| self.leaves(statement));
        facts::set_fate(transaction, &statements.iter().map(|statement| statement.number).collect::<Vec<_>>(), fate)
            .await
    }

    /// Notes that a stored fact is leaving its lane and its signal.
    pub(super) fn leaves(&mut self, statement: &Statement) {
        self.moves(statement, -1);
    }

    /// Notes that a stored fact has been put into another lane or signal.
    pub(super) fn joins(&mut self, statement: &Statement) {
        self.moves(statement, 1);
    }

    pub(super) fn rebuild(&mut self, lane: i64) {
        self.rebuilt.insert(lane);
    }

    /// Stores the `added` facts, and follows all the changes through.
    pub(super) async fn settle(
        mut self,
        brain: &Brain,
        transaction: &mut Transaction,
        mut added: Vec<Statement>,
    ) -> Result<()> {
        let mut lanes = self.place(brain, transaction, &mut added).await?;
        added.iter().filter(|statement| statement.is_active()).for_each(|statement| self.tally.count(statement, 1));
        facts::insert(transaction, &added).await?;
        self.judge(brain, transaction, &mut lanes).await?;
        let touched: Vec<_> = lanes.keys().chain(&self.rebuilt).copied().collect::<BTreeSet<_>>().into_iter().collect();
        self.tally.apply(transaction).await?;
        if touched.is_empty() && self.changed.is_empty() {
            return Ok(());
        }
        save(transaction, &lanes, &touched).await?;
        self.series.extend(lanes.values().map(|lane| lane.sample.series_key()));
        let watching = citations::watching(transaction, &touched, &self.series, &self.changed).await?;
        brain.review(transaction, watching).await
    }

    fn moves(&mut self, statement: &Statement, step: i64) {
        if statement.is_active() {
            self.tally.count(statement, step);
        }
        self.rebuilt.extend(statement.lane);
        self.series.insert(statement.series_key());
        self.changed.push(statement.number);
    }

    /// Works out which facts, new or stored, are outdated.
    async fn place(
        &mut self,
        brain: &Brain,
        transaction: &mut Transaction,
        added: &mut [Statement],
    ) -> Result<BTreeMap<i64, Lane>> {
        let growing: BTreeSet<_> =
            added.iter().filter_map(|new| new.lane).filter(|key| !self.rebuilt.contains(key)).collect();
        let summaries = lanes::summaries(transaction, &Vec::from_iter(growing)).await?;
        let mut stored = lanes::all_facts(transaction, &Vec::from_iter(self.rebuilt.iter().copied())).await?;
        let mut lanes = BTreeMap::new();
        for statement in stored.iter().chain(&*added) {
            let Some(key) = statement.lane else { continue };
            let lane = lanes.entry(key).or_insert_with(|| Lane {
                summary: summaries.get(&key).cloned().unwrap_or_default(),
                sample: statement.clone(),
                tolerance: brain.definition(&statement.fact.predicate).tolerance,
            });
            if statement.fate.is_none() {
                lane.summary.note_date(statement);
            }
        }
        let mut newest = BTreeMap::new();
        for new in added.iter_mut().filter(|new| new.fate.is_none()) {
            let Some((key, lane)) = new.lane.and_then(|key| Some((key, lanes.get_mut(&key)?))) else { continue };
            if lane.summary.outdates(new) {
                new.fact.status = FactStatus::Superseded;
            } else {
                lane.summary.note_value(new, lane.tolerance);
            }
            if summaries.contains_key(&key) && lane.summary.has_changed() {
                let (_, date, tier) = newest.entry(key).or_insert((key, new.date(), 0));
                (*date, *tier) = (new.date().max(*date), new.fact.evidence_tier.max(*tier));
            }
        }
        stored.extend(lanes::aging_facts(transaction, &Vec::from_iter(newest.into_values())).await?);
        self.age(transaction, &mut lanes, &stored).await?;
        Ok(lanes)
    }

    async fn age(
        &mut self,
        transaction: &mut Transaction,
        lanes: &mut BTreeMap<i64, Lane>,
        stored: &[Statement],
    ) -> Result<()> {
        let (mut outdated, mut restored) = (Vec::new(), Vec::new());
        for statement in stored.iter().filter(|statement| statement.fate.is_none()) {
            let Some(lane) = statement.lane.and_then(|key| lanes.get_mut(&key)) else { continue };
            match (statement.is_active(), lane.summary.outdates(statement)) {
                (true, true) => {
                    outdated.push(statement.number);
                    self.tally.count(statement, -1);
                    lane.summary.witnesses.take_if(|witnesses| witnesses.contains(&statement.number));
                }
                (false, false) => {
                    restored.push(statement.number);
                    self.tally.count(statement, 1);
                }
                _ => {}
            }
        }
        facts::set_status(transaction, &outdated, FactStatus::Superseded).await?;
        facts::set_status(transaction, &restored, FactStatus::Active).await?;
        self.changed.extend(outdated.into_iter().chain(restored));
        Ok(())
    }

    /// Looks for a conflict in each lane where the summary leaves it in doubt.
    async fn judge(&self, brain: &Brain, transaction: &mut Transaction, lanes: &mut BTreeMap<i64, Lane>) -> Result<()> {
        let is_in_doubt = |(key, lane): &(&i64, &Lane)| {
            self.rebuilt.contains(key)
                || lane.summary.witnesses.is_none() && lane.summary.may_conflict(&lane.sample, lane.tolerance)
        };
        let keys: Vec<_> = lanes.iter().filter(is_in_doubt).map(|(key, _)| *key).collect();
        let accepted = contradictions::accepted_facts(transaction, &keys).await?;
        let mut standing: BTreeMap<_, Vec<_>> = keys.iter().map(|key| (*key, Vec::new())).collect();
        for statement in lanes::active_facts(transaction, &keys).await? {
            standing.entry(statement.lane.unwrap_or_default()).or_default().push(statement);
        }
        for (key, standing) in standing {
            let Some(lane) = lanes.get_mut(&key) else { continue };
            lane.summary.reset_values(&standing, lane.tolerance);
            let may_conflict = lane.summary.may_conflict(&lane.sample, lane.tolerance);
            lane.summary.witnesses =
                may_conflict.then(|| brain.yardstick(&lane.sample, &accepted).witnesses(&standing)).flatten();
        }
        Ok(())
    }
}

/// Writes the summaries, and opens or dissolves contradictions to match them.
async fn save(transaction: &mut Transaction, lanes: &BTreeMap<i64, Lane>, touched: &[i64]) -> Result<()> {
    let open = contradictions::open_in(transaction, touched).await?;
    let is_disputed = |key: &i64| lanes.get(key).is_some_and(|lane| lane.summary.witnesses.is_some());
    let those = |keep: &dyn Fn(&i64) -> bool| touched.iter().copied().filter(|key| keep(key)).collect::<Vec<_>>();
    let opened = those(&|key| is_disputed(key) && !open.contains_key(key));
    let dissolved = those(&|key| !is_disputed(key) && open.contains_key(key));
    let emptied = those(&|key| !lanes.contains_key(key));
    contradictions::open(transaction, &opened, now()).await?;
    contradictions::dissolve(transaction, &dissolved).await?;
    lanes::delete(transaction, &emptied).await?;
    let summaries: Vec<_> = lanes.values().map(|lane| (&lane.sample, &lane.summary)).collect();
    lanes::save(transaction, &summaries).await
}
