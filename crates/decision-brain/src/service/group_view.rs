//! Reads the facts of one group, with the rules by which they are compared.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use super::Brain;
use crate::domain::fact::FactStatus;
use crate::domain::statement::Statement;
use crate::rules::reconcile::conflict::{Comparison, GroupView};
use crate::store::{contradictions, facts, groups};

impl Brain {
    /// The first `limit` facts that stood in a group at `as_of`. If it is in dispute now, two that conflict are among
    /// them.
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
            [sample, _, ..] => {
                let accepted = contradictions::accepted_facts(connection, &[group]).await?;
                Comparison::for_group(sample, &accepted, &self.vocabulary)
            }
            [only] => Comparison::for_group(only, &[], &self.vocabulary),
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
}
