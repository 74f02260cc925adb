//! Each figure over time, for the charts: its results, its forecasts and what is in dispute.

use chrono::NaiveDate;
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Listing, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::domain::fact::{Fact, Modality, Predicate};
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::domain::time::Period;
use crate::rules::answer::evidence::selection::speaks_of;
use crate::service::{Brain, READ};
use crate::store::{contradictions, groups};

const PREDICATES_A_PAGE: usize = 12;
const MAX_PREDICATES: usize = 2000;
const MAX_POINTS: usize = 60;

/// Whose figures to give.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MetricHistory {
    /// Any of its names. Defaults to the company itself.
    #[schemars(length(max = 200))]
    pub subject: Option<String>,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of figures.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Metrics {
    /// Those in the vocabulary first, and among them the fullest.
    pub series: Vec<Series>,
    /// Where the page stands among the subject's predicates.
    pub paging: Paging,
}

/// One figure over time, in one unit and, if it adds up over a period, for one length of period.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Series {
    /// What is measured.
    pub predicate: Predicate,
    /// Its name in a sentence.
    pub label: String,
    /// The length of its periods in months, where that matters.
    pub months: Option<u32>,
    /// The earliest first. Of those on one day, the leading one comes first.
    pub points: Vec<Point>,
}

/// One stated value.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Point {
    /// The end of its period, or else its source's date.
    pub day: NaiveDate,
    /// The fact, whose value is a quantity.
    pub fact: Fact,
    /// The open contradiction that it is a side of.
    pub contradiction_id: Option<Uuid>,
}

impl Brain {
    /// The figures of the company, or of another subject, over time.
    pub(crate) async fn metric_history(&self, caller: &Caller, request: MetricHistory) -> Result<Metrics> {
        caller.require(READ)?;
        let MetricHistory { subject, cursor } = validated(request)?;
        let connection = &mut self.store.snapshot().await?;
        let subjects = match &subject {
            Some(name) => self.entities_named(connection, name).await?,
            None => vec![VENTURE],
        };
        let mut measured = groups::series(connection, &subjects, MAX_PREDICATES).await?;
        measured.retain(|(_, predicate)| self.vocabulary.definition_or_text(predicate).value_type.is_quantity());
        measured.sort_by_key(|(_, predicate)| self.vocabulary.entry(predicate).is_none());
        let listing = Listing::new("metric_history", &subject);
        let start: usize = listing.position(cursor.as_ref())?.unwrap_or(0);
        let rest = measured.iter().skip(start).take(PREDICATES_A_PAGE + 1).collect();
        let (shown, paging) =
            listing.page(rest, PREDICATES_A_PAGE, measured.len() as u64, |_| start + PREDICATES_A_PAGE);
        let mut series = Vec::new();
        for (subject, predicate) in shown {
            series.extend(self.series_of(predicate, self.points(connection, *subject, predicate).await?));
        }
        Ok(Metrics { series, paging })
    }

    async fn points(&self, connection: &mut Connection, subject: i64, predicate: &Predicate) -> Result<Vec<Point>> {
        let leaders = groups::leaders(connection, (subject, predicate), None, None, MAX_POINTS).await?;
        let keys: Vec<_> = leaders.iter().filter_map(|leader| leader.group).collect();
        let disputes = contradictions::open_in(connection, &keys).await?;
        let side_by_side = contradictions::accepted_facts(connection, &keys).await?;
        let mut stated: Vec<(Statement, Option<Uuid>)> = Vec::new();
        for leader in leaders {
            let Some(group) = leader.group else { continue };
            if let Some(id) = disputes.get(&group) {
                let view = self.view_group(connection, group, None, MAX_POINTS).await?;
                stated.extend(view.comparison.sides(&view.facts).into_iter().map(|side| (side[0].clone(), Some(*id))));
            }
            let values = match leader.fact.period {
                Some(_) if side_by_side.iter().any(|accepted| accepted.group == leader.group) => {
                    let view = self.view_group(connection, group, None, MAX_POINTS).await?;
                    view.comparison.sort_into_sides(view.facts).into_iter().map(|side| side[0].clone()).collect()
                }
                Some(_) => vec![leader],
                None => self.history_of_group(connection, group, None, MAX_POINTS).await?,
            };
            stated.extend(values.into_iter().map(|statement| (statement, None)));
        }
        // A figure with no date and no period has no place in time, beside those that have one.
        if stated.iter().any(|(statement, _)| statement.is_placed_in_time()) {
            stated.retain(|(statement, _)| statement.is_placed_in_time());
        }
        // Outside research is charted only where the company has said nothing itself.
        if stated.iter().any(|(statement, _)| !statement.is_research()) {
            stated.retain(|(statement, dispute)| !statement.is_research() || dispute.is_some());
        }
        let place = |statement: &Statement| (speaks_of(statement), statement.fact.modality != Modality::Actual);
        stated.sort_by(|(left, _), (right, _)| place(left).cmp(&place(right)).then(left.precedence(right)));
        stated.dedup_by_key(|(statement, _)| {
            (place(statement), statement.fact.period, statement.fact.value.normal_form())
        });
        let point = |(statement, contradiction_id)| Point {
            day: speaks_of(&statement),
            fact: statement.fact,
            contradiction_id,
        };
        Ok(stated.into_iter().map(point).collect())
    }

    /// A year's revenue and a month's cannot share a line, and neither can two currencies.
    fn series_of(&self, predicate: &Predicate, mut points: Vec<Point>) -> Vec<Series> {
        let definition = self.vocabulary.definition_or_text(predicate);
        let months = |point: &Point| point.fact.period.filter(|_| definition.is_flow).map(Period::months);
        let kind = |point: &Point| Some((point.fact.value.as_quantity()?.unit.clone(), months(point)));
        points.retain(|point| kind(point).is_some());
        points.sort_by_key(kind);
        let series = |points: &[Point]| Series {
            predicate: predicate.clone(),
            label: definition.label.clone(),
            months: months(&points[0]),
            points: points.to_vec(),
        };
        points.chunk_by(|left, right| kind(left) == kind(right)).map(series).collect()
    }
}
