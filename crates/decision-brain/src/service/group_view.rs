//! The facts of one group, with the yardstick by which they are compared.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use super::Brain;
use crate::domain::fact::FactStatus;
use crate::domain::statement::Statement;
use crate::rules::reconcile::conflict::{Comparison, Position};
use crate::rules::reconcile::series::{Measure, SeriesComparison};
use crate::store::{contradictions, facts, groups};

/// Some facts of one group, in order of precedence.
#[derive(Debug)]
pub(super) struct GroupView {
    pub facts: Vec<Statement>,
    pub comparison: Comparison,
}

impl GroupView {
    /// The view of a group that has an open contradiction, in which some of its facts are sure to conflict.
    ///
    /// The vocabulary may have been loosened since the contradiction was found. Any difference then makes a side.
    pub(super) fn in_dispute(self) -> Self {
        match self.comparison.conflicting_pair(&self.facts) {
            Some(_) => self,
            None => Self { comparison: Comparison::default(), ..self },
        }
    }
}

impl Brain {
    /// The first `limit` facts that stood in a group at `as_of`. If it is in dispute now, two that conflict are among them.
    pub(super) async fn view_group(
        &self,
        connection: &mut Connection,
        group: i64,
        as_of: Option<DateTime<Utc>>,
        limit: usize,
    ) -> Result<GroupView> {
        let mut standing = groups::leading_facts(connection, group, (FactStatus::Active, as_of), limit).await?;
        if standing.len() == limit && as_of.is_none() {
            let conflicting_pair = groups::summaries(connection, &[group])
                .await?
                .remove(&group)
                .and_then(|summary| summary.conflicting_pair);
            let unread = conflicting_pair
                .into_iter()
                .flatten()
                .filter(|number| standing.iter().all(|read| read.number != *number));
            standing.extend(facts::by_numbers(connection, &Vec::from_iter(unread)).await?);
        }
        self.view_of(connection, group, standing).await
    }

    pub(super) async fn view_of(
        &self,
        connection: &mut Connection,
        group: i64,
        mut facts: Vec<Statement>,
    ) -> Result<GroupView> {
        facts.sort_by(Statement::precedence);
        let comparison = match &facts[..] {
            [sample, _, ..] => self.comparison(sample, &contradictions::accepted_facts(connection, &[group]).await?),
            [only] => self.comparison(only, &[]),
            [] => Comparison::default(),
        };
        Ok(GroupView { facts, comparison })
    }

    /// The latest values that a group has held, whether they still stand or have only aged.
    pub(super) async fn history_of_group(
        &self,
        connection: &mut Connection,
        group: i64,
        as_of: Option<DateTime<Utc>>,
        limit: usize,
    ) -> Result<Vec<Statement>> {
        let mut history = groups::leading_facts(connection, group, (FactStatus::Superseded, as_of), limit).await?;
        history.retain(|statement| statement.withdrawal.is_none());
        history.extend(groups::leading_facts(connection, group, (FactStatus::Active, as_of), limit).await?);
        Ok(history)
    }

    /// How results are compared over time in the series of `sample`.
    pub(super) fn comparison_over_time(&self, sample: &Statement) -> SeriesComparison {
        let predicate = &sample.fact.predicate;
        let measure = match self.vocabulary.entry(predicate) {
            Some(entry) if entry.is_rate => Measure::Rate,
            _ if self.definition(predicate).is_flow => Measure::Flow,
            _ => Measure::Level,
        };
        SeriesComparison { comparison: self.comparison(sample, &[]), measure }
    }

    /// The yardstick of `sample`'s group. `accepted` are facts, of any groups, that a person has let stand side by side.
    pub(super) fn comparison(&self, sample: &Statement, accepted: &[Statement]) -> Comparison {
        Comparison {
            tolerance: self.definition(&sample.fact.predicate).tolerance,
            passing: self
                .vocabulary
                .entry(&sample.fact.predicate)
                .map(|entry| entry.passing.clone())
                .unwrap_or_default(),
            accepted: accepted.iter().filter(|fact| fact.group == sample.group).map(Position::of).collect(),
        }
    }
}
