//! The facts of one lane, with the yardstick by which they are compared.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use super::Brain;
use crate::domain::fact::FactStatus;
use crate::domain::statement::Statement;
use crate::rules::reconcile::conflict::{Position, Yardstick};
use crate::rules::reconcile::series::{Measure, Series};
use crate::store::{contradictions, facts, lanes};

/// Some facts of one lane, in order of precedence.
#[derive(Debug)]
pub(super) struct LaneView {
    pub facts: Vec<Statement>,
    pub yardstick: Yardstick,
}

impl LaneView {
    /// The view of a lane that has an open contradiction, in which some of its facts are sure to conflict.
    ///
    /// The vocabulary may have been loosened since the contradiction was found. Any difference then makes a side.
    pub(super) fn in_dispute(self) -> Self {
        match self.yardstick.witnesses(&self.facts) {
            Some(_) => self,
            None => Self { yardstick: Yardstick::default(), ..self },
        }
    }
}

impl Brain {
    /// The first `limit` facts that stood in a lane at `as_of`. If it is in dispute now, two that conflict are among them.
    pub(super) async fn view_lane(
        &self,
        connection: &mut Connection,
        lane: i64,
        as_of: Option<DateTime<Utc>>,
        limit: usize,
    ) -> Result<LaneView> {
        let mut standing = lanes::leading_facts(connection, lane, (FactStatus::Active, as_of), limit).await?;
        if standing.len() == limit && as_of.is_none() {
            let witnesses =
                lanes::summaries(connection, &[lane]).await?.remove(&lane).and_then(|summary| summary.witnesses);
            let unread =
                witnesses.into_iter().flatten().filter(|number| standing.iter().all(|read| read.number != *number));
            standing.extend(facts::by_numbers(connection, &Vec::from_iter(unread)).await?);
        }
        self.view_of(connection, lane, standing).await
    }

    pub(super) async fn view_of(
        &self,
        connection: &mut Connection,
        lane: i64,
        mut facts: Vec<Statement>,
    ) -> Result<LaneView> {
        facts.sort_by(Statement::precedence);
        let yardstick = match &facts[..] {
            [sample, _, ..] => self.yardstick(sample, &contradictions::accepted_facts(connection, &[lane]).await?),
            [only] => self.yardstick(only, &[]),
            [] => Yardstick::default(),
        };
        Ok(LaneView { facts, yardstick })
    }

    /// The latest values that a lane has held, whether they still stand or have only aged.
    pub(super) async fn history_of_lane(
        &self,
        connection: &mut Connection,
        lane: i64,
        as_of: Option<DateTime<Utc>>,
        limit: usize,
    ) -> Result<Vec<Statement>> {
        let mut history = lanes::leading_facts(connection, lane, (FactStatus::Superseded, as_of), limit).await?;
        history.retain(|statement| statement.fate.is_none());
        history.extend(lanes::leading_facts(connection, lane, (FactStatus::Active, as_of), limit).await?);
        Ok(history)
    }

    /// How results are compared over time in the series of `sample`.
    pub(super) fn comparison_over_time(&self, sample: &Statement) -> Series {
        let predicate = &sample.fact.predicate;
        let measure = match self.vocabulary.entry(predicate) {
            Some(entry) if entry.is_rate => Measure::Rate,
            _ if self.definition(predicate).is_flow => Measure::Flow,
            _ => Measure::Level,
        };
        Series { yardstick: self.yardstick(sample, &[]), measure }
    }

    /// The yardstick of `sample`'s lane. `accepted` are facts, of any lanes, that a person has let stand side by side.
    pub(super) fn yardstick(&self, sample: &Statement, accepted: &[Statement]) -> Yardstick {
        Yardstick {
            tolerance: self.definition(&sample.fact.predicate).tolerance,
            passing: self
                .vocabulary
                .entry(&sample.fact.predicate)
                .map(|entry| entry.passing.clone())
                .unwrap_or_default(),
            accepted: accepted.iter().filter(|fact| fact.lane == sample.lane).map(Position::of).collect(),
        }
    }
}
