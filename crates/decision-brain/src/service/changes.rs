//! Brings statuses, contradictions, signals and decisions up to date after facts were added or removed.
//!
//! Only the groups that were touched are looked at. A group that merely gained facts is settled from its summary, and
//! its other facts are read only if the summary says that they may be outdated or newly in conflict. A group that
//! lost a fact is worked out afresh.

use std::collections::{BTreeMap, BTreeSet};

use mcp_core::store::Transaction;
use mcp_core::{Result, now};

use super::Brain;
use crate::domain::fact::FactStatus;
use crate::domain::statement::{Statement, Withdrawal};
use crate::rules::reconcile::conflict::Comparison;
use crate::rules::reconcile::group::GroupSummary;
use crate::store::signals::Tally;
use crate::store::{citations, contradictions, facts, groups};

/// The changes to facts in one write, whose consequences are still to be worked out.
#[derive(Debug, Default)]
pub(super) struct Changes {
    /// Groups to work out afresh.
    rebuilt: BTreeSet<i64>,
    /// Facts whose status changed, for the decisions that cite them.
    changed: Vec<i64>,
    /// The series that have gained or lost a fact, for the decisions that rest on their current value.
    series: BTreeSet<i64>,
    tally: Tally,
}

struct TouchedGroup {
    summary: GroupSummary,
    /// Any of its facts.
    sample: Statement,
    tolerance: f64,
}

impl Changes {
    /// Marks facts as replaced, overruled, corrected or retracted.
    pub(super) async fn withdraw(
        &mut self,
        transaction: &mut Transaction,
        statements: &[Statement],
        withdrawal: Withdrawal,
    ) -> Result<()> {
        statements.iter().for_each(|statement| self.leaves(statement));
        facts::set_withdrawal(
            transaction,
            &statements.iter().map(|statement| statement.number).collect::<Vec<_>>(),
            withdrawal,
        )
        .await
    }

    /// Notes that a stored fact is leaving its group and its signal.
    pub(super) fn leaves(&mut self, statement: &Statement) {
        self.moves(statement, -1);
    }

    /// Notes that a stored fact has been put into another group or signal.
    pub(super) fn joins(&mut self, statement: &Statement) {
        self.moves(statement, 1);
    }

    pub(super) fn rebuild(&mut self, group: i64) {
        self.rebuilt.insert(group);
    }

    /// Stores the `added` facts, and updates all that the changes affect.
    pub(super) async fn apply(
        mut self,
        brain: &Brain,
        transaction: &mut Transaction,
        mut added: Vec<Statement>,
    ) -> Result<()> {
        let mut groups = self.mark_outdated(brain, transaction, &mut added).await?;
        added.iter().filter(|statement| statement.is_active()).for_each(|statement| self.tally.count(statement, 1));
        facts::insert(transaction, &added).await?;
        self.find_conflicts(brain, transaction, &mut groups).await?;
        let touched: Vec<_> =
            groups.keys().chain(&self.rebuilt).copied().collect::<BTreeSet<_>>().into_iter().collect();
        self.tally.apply(transaction).await?;
        if touched.is_empty() && self.changed.is_empty() {
            return Ok(());
        }
        save(transaction, &groups, &touched).await?;
        self.series.extend(groups.values().map(|group| group.sample.series_key()));
        let watching = citations::watching(transaction, &touched, &self.series, &self.changed).await?;
        brain.recheck_citations(transaction, watching).await
    }

    fn moves(&mut self, statement: &Statement, step: i64) {
        if statement.is_active() {
            self.tally.count(statement, step);
        }
        self.rebuilt.extend(statement.group);
        self.series.insert(statement.series_key());
        self.changed.push(statement.number);
    }

    /// Works out which facts, new or stored, are outdated.
    async fn mark_outdated(
        &mut self,
        brain: &Brain,
        transaction: &mut Transaction,
        added: &mut [Statement],
    ) -> Result<BTreeMap<i64, TouchedGroup>> {
        let growing: BTreeSet<_> =
            added.iter().filter_map(|new| new.group).filter(|key| !self.rebuilt.contains(key)).collect();
        let summaries = groups::summaries(transaction, &Vec::from_iter(growing)).await?;
        let mut stored = groups::all_facts(transaction, &Vec::from_iter(self.rebuilt.iter().copied())).await?;
        let mut groups = BTreeMap::new();
        for statement in stored.iter().chain(&*added) {
            let Some(key) = statement.group else { continue };
            let group = groups.entry(key).or_insert_with(|| TouchedGroup {
                summary: summaries.get(&key).cloned().unwrap_or_default(),
                sample: statement.clone(),
                tolerance: brain.vocabulary.definition_or_text(&statement.fact.predicate).tolerance,
            });
            if statement.withdrawal.is_none() {
                group.summary.note_date(statement);
            }
        }
        let mut newest = BTreeMap::new();
        for new in added.iter_mut().filter(|new| new.withdrawal.is_none()) {
            let Some((key, group)) = new.group.and_then(|key| Some((key, groups.get_mut(&key)?))) else { continue };
            if group.summary.outdates(new) {
                new.fact.status = FactStatus::Superseded;
            } else {
                group.summary.note_value(new, group.tolerance);
            }
            if summaries.contains_key(&key) && group.summary.has_changed() {
                let (_, date, tier) = newest.entry(key).or_insert((key, new.date(), 0));
                (*date, *tier) = (new.date().max(*date), new.fact.evidence_tier.max(*tier));
            }
        }
        stored.extend(groups::aging_facts(transaction, &Vec::from_iter(newest.into_values())).await?);
        self.update_statuses(transaction, &mut groups, &stored).await?;
        Ok(groups)
    }

    async fn update_statuses(
        &mut self,
        transaction: &mut Transaction,
        groups: &mut BTreeMap<i64, TouchedGroup>,
        stored: &[Statement],
    ) -> Result<()> {
        let (mut outdated, mut restored) = (Vec::new(), Vec::new());
        for statement in stored.iter().filter(|statement| statement.withdrawal.is_none()) {
            let Some(group) = statement.group.and_then(|key| groups.get_mut(&key)) else { continue };
            match (statement.is_active(), group.summary.outdates(statement)) {
                (true, true) => {
                    outdated.push(statement.number);
                    self.tally.count(statement, -1);
                    group
                        .summary
                        .conflicting_pair
                        .take_if(|conflicting_pair| conflicting_pair.contains(&statement.number));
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

    /// Reads the facts of each group whose summary cannot rule out a conflict, and looks for one.
    async fn find_conflicts(
        &self,
        brain: &Brain,
        transaction: &mut Transaction,
        groups: &mut BTreeMap<i64, TouchedGroup>,
    ) -> Result<()> {
        let is_in_doubt = |(key, group): &(&i64, &TouchedGroup)| {
            self.rebuilt.contains(key)
                || group.summary.conflicting_pair.is_none()
                    && group.summary.may_conflict(&group.sample, group.tolerance)
        };
        let keys: Vec<_> = groups.iter().filter(is_in_doubt).map(|(key, _)| *key).collect();
        let accepted = contradictions::accepted_facts(transaction, &keys).await?;
        let mut standing: BTreeMap<_, Vec<_>> = keys.iter().map(|key| (*key, Vec::new())).collect();
        for statement in groups::active_facts(transaction, &keys).await? {
            standing.entry(statement.group.unwrap_or_default()).or_default().push(statement);
        }
        for (key, standing) in standing {
            let Some(group) = groups.get_mut(&key) else { continue };
            group.summary.reset_values(&standing, group.tolerance);
            let may_conflict = group.summary.may_conflict(&group.sample, group.tolerance);
            group.summary.conflicting_pair = may_conflict
                .then(|| Comparison::for_group(&group.sample, &accepted, &brain.vocabulary).conflicting_pair(&standing))
                .flatten();
        }
        Ok(())
    }
}

/// Writes the summaries, and opens or dissolves contradictions to match them.
async fn save(transaction: &mut Transaction, groups: &BTreeMap<i64, TouchedGroup>, touched: &[i64]) -> Result<()> {
    let open = contradictions::open_in(transaction, touched).await?;
    let is_disputed = |key: &i64| groups.get(key).is_some_and(|group| group.summary.conflicting_pair.is_some());
    let those = |keep: &dyn Fn(&i64) -> bool| touched.iter().copied().filter(|key| keep(key)).collect::<Vec<_>>();
    let opened = those(&|key| is_disputed(key) && !open.contains_key(key));
    let dissolved = those(&|key| !is_disputed(key) && open.contains_key(key));
    let emptied = those(&|key| !groups.contains_key(key));
    contradictions::open(transaction, &opened, now()).await?;
    contradictions::dissolve(transaction, &dissolved).await?;
    groups::delete(transaction, &emptied).await?;
    let summaries: Vec<_> = groups.values().map(|group| (&group.sample, &group.summary)).collect();
    groups::save(transaction, &summaries).await
}
