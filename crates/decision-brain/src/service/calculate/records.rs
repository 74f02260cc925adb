//! Turns the operands on tables of records into queries, and their results into cited operands.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;

use chrono::{DateTime, NaiveDate, Utc};
use mcp_core::store::Connection;
use mcp_core::wording::{counted, joined};
use mcp_core::{Error, Result};
use rust_decimal::Decimal;
use serde_json::json;

use super::combination::letter_of;
use super::periods::timeframe;
use super::{Outcome, Run, field_of};
use crate::codes::{LABEL_NOT_FOUND, TABLE_NOT_FOUND};
use crate::domain::figure::{Condition, ConditionTest, GroupOrder, PlanAggregate, PlanOperand};
use crate::domain::records::{ColumnKind, Shape};
use crate::domain::time::Timeframe;
use crate::rules::answer::question::Dating;
use crate::rules::compute::{Backing, Expression, Function, Measure, Operand};
use crate::rules::records::query::{
    Addend, Aggregate, Bound, Filter, Key, Order, Query, QueryError, Step, Tally, Test, column_named,
};
use crate::rules::records::{Line, evaluate};
use crate::service::Brain;
use crate::service::records::OpenRecords;

/// The most groups that are set against each other.
const MAX_JOINED_GROUPS: usize = 20_000;

/// One operand, worked out for all its rows and for some groups.
struct Tallies {
    whole: Option<Expression>,
    groups: Vec<(Vec<String>, Option<Expression>)>,
    groups_in_all: usize,
    /// What a group that has no rows comes to, if anything.
    of_nothing: Option<Expression>,
    is_by_time: bool,
}

pub(super) fn is_of_records(operand: &PlanOperand) -> bool {
    operand.table.as_deref().is_some_and(is_id_of_records)
}

pub(in crate::service) fn is_id_of_records(id: &str) -> bool {
    id.trim().starts_with("records-")
}

pub(in crate::service) fn no_table(id: &str, field: &str) -> Error {
    let recovery = "Call query_tables to see the ids that exist. A source's new version has new ones.";
    Error::new(TABLE_NOT_FOUND, format!("No table has the id {id:?}."), recovery).with_field(field)
}

impl Brain {
    pub(in crate::service) async fn records_with_id(
        &self,
        connection: &mut Connection,
        id: &str,
        field: &str,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<OpenRecords> {
        let set = self.record_sets(connection, as_of).await?.into_iter().find(|set| set.id() == id.trim());
        self.open_records(connection, set.ok_or_else(|| no_table(id, field))?).await
    }
}

impl Run<'_> {
    pub(super) async fn aggregate_of_records(&mut self, index: usize) -> Result<Expression> {
        self.tallies(index, Order::Natural, 0..0).await?.whole.ok_or_else(|| {
            let message =
                format!("No row passes the conditions of the operand {}, so it has no such figure.", letter_of(index));
            Error::new(LABEL_NOT_FOUND, message, "Loosen them, or see the table's values and dates with query_tables.")
                .with_field(field_of(index, "where"))
        })
    }

    pub(super) async fn record_groups(&mut self, page: Range<usize>) -> Result<Outcome> {
        let plan = self.plan;
        let comparing = self.combination.comparing(plan.operands.len());
        let is_plain = plan.operands.len() == 1 && plan.operation.is_none() && plan.formula.is_none();
        let order = match plan.order {
            Some(GroupOrder::LowestFirst) if is_plain => Order::LowestFirst,
            Some(GroupOrder::HighestFirst) if is_plain => Order::HighestFirst,
            None if is_plain && step_named(&plan.keys()[0]).is_none() => Order::HighestFirst,
            _ => Order::Natural,
        };
        let mut all = Vec::new();
        for index in 0..plan.operands.len() {
            all.push(self.tallies(index, order, if is_plain { page.clone() } else { 0..MAX_JOINED_GROUPS }).await?);
        }
        let nothing = Expression::Constant(Decimal::ZERO);
        let (operation, is_by_time) = (self.combination.operation(&plan.operands[0], &nothing), all[0].is_by_time);
        if is_plain {
            let Tallies { whole, groups, groups_in_all, .. } = all.remove(0);
            return Ok(Outcome { whole, operation, groups, groups_in_all, remarks: Vec::new() });
        }
        if all.iter().any(|tallies| tallies.groups_in_all > MAX_JOINED_GROUPS) {
            let message = "That makes over 20,000 groups, which is too many to combine.";
            return Err(Error::invalid(
                "group_by",
                message,
                "Narrow the rows with `where`, or group by fewer columns.",
            ));
        }
        let combined = |parts: Vec<Option<Expression>>| {
            parts.into_iter().collect::<Option<_>>().map(|parts| self.combination.apply(parts)).transpose()
        };
        let mut groups = Vec::new();
        match comparing {
            Some(Function::Share) => {
                for (labels, own) in &all[0].groups {
                    groups.push((labels.clone(), combined(vec![own.clone(), all[0].whole.clone()])?));
                }
            }
            Some(_) if is_by_time && plan.keys().len() == 1 => {
                self.remarks.push("Each group is set against the last one before it that has rows.".to_owned());
                let mut before = None;
                for (labels, own) in &all[0].groups {
                    groups.push((labels.clone(), combined(vec![own.clone(), before])?));
                    before = own.clone();
                }
            }
            Some(_) => {
                return Err(Error::invalid(
                    "operands",
                    "A change by column takes two operands.",
                    "Give one for each period.",
                ));
            }
            None => {
                let mut by_labels: Vec<HashMap<_, _>> = all
                    .iter()
                    .map(|tallies| tallies.groups.iter().map(|(labels, own)| (labels, own)).collect())
                    .collect();
                for (labels, _) in all.iter().flat_map(|tallies| &tallies.groups) {
                    let found = Vec::from_iter(by_labels.iter_mut().map(|own| own.remove(labels)));
                    if found.iter().any(Option::is_some) {
                        let parts = found
                            .into_iter()
                            .zip(&all)
                            .map(|(own, tallies)| own.unwrap_or(&tallies.of_nothing).clone());
                        groups.push((labels.clone(), combined(parts.collect())?));
                    }
                }
            }
        }
        let whole =
            combined(all.iter().map(|tallies| tallies.whole.clone().filter(|_| comparing.is_none())).collect())?;
        Ok(self.paged(Outcome { whole, operation, groups, groups_in_all: 0, remarks: Vec::new() }, is_by_time, page))
    }

    async fn tallies(&mut self, index: usize, order: Order, page: Range<usize>) -> Result<Tallies> {
        let (operand, field) = (&self.plan.operands[index], format!("operands[{index}]"));
        let connection = &mut self.brain.store.snapshot().await?;
        let id = operand.table.as_deref().unwrap_or_default();
        let mut open = self.brain.records_with_id(connection, id, &field_of(index, "table"), self.as_of).await?;
        let is_later = self.as_of.is_some_and(|as_of| open.set.latest().source.valid_at > as_of);
        let query = Query { order, ..self.query(index, &open.frame.shape, is_later)? };
        let columns = query.columns(&open.frame.shape).map_err(|fault| refusal(&fault, &field))?;
        open.read(connection, &columns).await?;
        let outcome = evaluate(&query, &open.frame, page).map_err(|fault| refusal(&fault, &field))?;
        let (words, rows) = (query.in_words(&query.tally), outcome.total.parts[0].rows);
        let by = if self.plan.keys().is_empty() { String::new() } else { format!(", by {}", joined(self.plan.keys())) };
        let header = open.quotes(&format!("{words}{by} ({})", counted(rows, "row"))).remove(0);
        self.remarks.push(format!(
            "{} is {words}, over {} of {}.",
            letter_of(index),
            counted(rows, "row"),
            open.set.name()
        ));
        if open.repeats > 0 {
            self.remarks.push(format!("{} that two exports have count once.", counted(open.repeats, "row")));
        }
        let cited = |measure: Measure, rows: usize| {
            Expression::from(Operand { measure, label: counted(rows, "row"), backing: Backing::Quote(header.clone()) })
        };
        let of_line = |line: &Line| Some(cited(line.measure.clone()?, line.parts[0].rows));
        let adds_up = matches!(query.tally.aggregate, Aggregate::Sum | Aggregate::Count | Aggregate::Distinct(_));
        Ok(Tallies {
            whole: of_line(&outcome.total),
            groups: outcome.groups.iter().map(|line| (line.labels.clone(), of_line(line))).collect(),
            groups_in_all: outcome.groups_in_all,
            of_nothing: outcome
                .total
                .measure
                .as_ref()
                .filter(|_| adds_up)
                .map(|total| cited(Measure::new(Decimal::ZERO, &total.unit), 0)),
            is_by_time: matches!(query.group_by.first(), Some(Key::Period(..))),
        })
    }

    /// `is_later` if the table was exported after `as_of`, so that only its rows up to then count.
    fn query(&self, index: usize, shape: &Shape, is_later: bool) -> Result<Query> {
        let operand = &self.plan.operands[index];
        let for_others = [
            ("label", operand.label.is_some()),
            ("scenario", operand.scenario.is_some_and(|it| it != Default::default())),
            ("subject", operand.subject.is_some()),
        ];
        if let Some((name, _)) = for_others.into_iter().find(|(_, is_given)| *is_given) {
            let recovery = "Name the amounts with `column`, and choose the rows with `where`.";
            return Err(Error::invalid(
                field_of(index, name),
                format!("`{name}` is not for tables of records."),
                recovery,
            ));
        }
        let dates = || date_column(shape, operand.date_column.as_deref(), &field_of(index, "date_column"));
        let mut filters = filters_of(
            operand.conditions.as_deref().unwrap_or_default(),
            shape,
            self.dating,
            &field_of(index, "where"),
        )?;
        let cutoff = is_later.then(|| up_to(self.dating.today));
        for frame in self.period_of(index)?.into_iter().chain(cutoff) {
            filters.push(Filter::new(dates()?, Test::Within(frame)));
        }
        let column =
            operand.column.as_deref().map(|name| name_of(shape, name, &field_of(index, "column"))).transpose()?;
        let aggregate =
            match operand.aggregate.unwrap_or(if column.is_some() { PlanAggregate::Sum } else { PlanAggregate::Count })
            {
                PlanAggregate::Sum => Aggregate::Sum,
                PlanAggregate::Count => Aggregate::Count,
                PlanAggregate::Mean => Aggregate::Mean,
                PlanAggregate::Median => Aggregate::Median,
                PlanAggregate::Highest => Aggregate::Highest,
                PlanAggregate::Lowest => Aggregate::Lowest,
                PlanAggregate::First => Aggregate::First(dates()?),
                PlanAggregate::Last => Aggregate::Last(dates()?),
                PlanAggregate::Distinct => Aggregate::Distinct(column.clone().ok_or_else(|| {
                    Error::invalid(
                        field_of(index, "column"),
                        "distinct needs a column.",
                        "Name the one whose different values are to be counted.",
                    )
                })?),
            };
        let mut of = Vec::new();
        match (&aggregate, column) {
            (Aggregate::Count, Some(column)) => filters.push(Filter::new(column, Test::Blank).negated()),
            (Aggregate::Distinct(_), _) | (_, None) => {}
            (_, Some(column)) => {
                let less =
                    operand.less.as_deref().map(|name| name_of(shape, name, &field_of(index, "less"))).transpose()?;
                of.extend([Addend::plus(column)].into_iter().chain(less.map(|less| Addend::plus(less).negated())));
            }
        }
        let key = |name: &String| match (step_named(name), column_named(shape, name)) {
            // A column that is called "Month" is meant by that name, unless it holds the dates.
            (_, Ok(place)) if shape.columns[place].kind != ColumnKind::Date => {
                Ok(Key::Column(shape.columns[place].name.clone()))
            }
            (Some(step), _) => Ok(Key::Period(dates()?, step)),
            (None, Ok(place)) => Ok(Key::Period(
                shape.columns[place].name.clone(),
                if shape.columns[place].is_monthly { Step::Month } else { Step::Day },
            )),
            (None, Err(fault)) => Err(refusal(&fault, "group_by")),
        };
        let group_by = self.plan.keys().iter().map(key).collect::<Result<_>>()?;
        Ok(Query { filters, tally: Tally { aggregate, of, ..Tally::default() }, group_by, ..Query::default() })
    }
}

pub(in crate::service) fn filters_of(
    conditions: &[Condition],
    shape: &Shape,
    dating: Dating,
    field: &str,
) -> Result<Vec<Filter>> {
    let filter =
        |(index, condition): (usize, &Condition)| filter_of(condition, shape, dating, &format!("{field}[{index}]"));
    conditions.iter().enumerate().map(filter).collect()
}

fn filter_of(condition: &Condition, shape: &Shape, dating: Dating, field: &str) -> Result<Filter> {
    use ConditionTest::{AtLeast, AtMost, Empty, Filled, Is, IsNot, Lacks, Mentions, Over, Under};
    let column = &shape.columns
        [column_named(shape, &condition.column).map_err(|fault| refusal(&fault, &format!("{field}.column")))?];
    let (test, values, field) =
        (condition.test.unwrap_or(Is), condition.values.clone().unwrap_or_default(), format!("{field}.values"));
    let fault = |wanted: &str| {
        Error::invalid(
            &field,
            format!("That test of {} takes {wanted}.", column.name),
            "Give that in `values`, as text.",
        )
    };
    let side = match test {
        Over | AtLeast => Ordering::Greater,
        Under | AtMost => Ordering::Less,
        _ => Ordering::Equal,
    };
    let is_inclusive = !matches!(test, Over | Under);
    let passing = match (test, column.kind, &values[..]) {
        (Empty | Filled, ..) => Test::Blank,
        (_, _, []) => return Err(fault("at least one value")),
        (Mentions | Lacks, ..) => Test::Mentions(values),
        (Is | IsNot, ColumnKind::Text | ColumnKind::Identifier, _) => Test::OneOf(values),
        (_, ColumnKind::Date, [period]) => {
            let Timeframe { first, last, .. } = timeframe(period, dating, &field)?;
            let (before, after) = (first.pred_opt().unwrap_or(first), last.succ_opt().unwrap_or(last));
            let from = |day| Timeframe::between(day, NaiveDate::from_ymd_opt(9998, 12, 31).unwrap_or(day));
            Test::Within(match test {
                Over => from(after),
                AtLeast => from(first),
                Under => up_to(before),
                AtMost => up_to(last),
                _ => Timeframe::between(first, last),
            })
        }
        (_, ColumnKind::Date, _) => return Err(fault("one period, such as 2026-03 or 2026-01..2026-06")),
        (_, _, [number]) => Test::Compares(Bound {
            side,
            is_inclusive,
            number: number.trim().parse().map_err(|_| fault("a plain number, such as 1200.5"))?,
        }),
        _ => return Err(fault("one number")),
    };
    Ok(Filter { is_negated: matches!(test, IsNot | Lacks | Filled), ..Filter::new(&column.name, passing) })
}

pub(in crate::service) fn refusal(fault: &QueryError, field: &str) -> Error {
    let recovery = "query_tables shows the table's columns, with their kinds and common values.";
    match fault {
        QueryError::NoColumn { near, .. } | QueryError::NoValue { near, .. } => {
            Error::new(LABEL_NOT_FOUND, fault.to_string(), recovery)
                .with_field(field)
                .with_details(json!({ "nearest": near }))
        }
        _ => Error::invalid(field, fault.to_string(), recovery),
    }
}

fn name_of(shape: &Shape, name: &str, field: &str) -> Result<String> {
    Ok(shape.columns[column_named(shape, name).map_err(|fault| refusal(&fault, field))?].name.clone())
}

fn date_column(shape: &Shape, named: Option<&str>, field: &str) -> Result<String> {
    let dates = Vec::from_iter(
        shape.columns.iter().filter(|column| column.kind == ColumnKind::Date).map(|column| column.name.clone()),
    );
    match (named, &dates[..]) {
        (Some(name), _) => name_of(shape, name, field),
        (None, [only]) => Ok(only.clone()),
        (None, []) => Err(Error::invalid(
            field,
            "The table has no column of dates.",
            "Leave out the period, and choose the rows with `where`.",
        )),
        (None, _) => Err(Error::invalid(
            field,
            format!("The table has dates in {}.", joined(&dates)),
            "Name the one to go by in `date_column`.",
        )),
    }
}

fn up_to(day: NaiveDate) -> Timeframe {
    Timeframe::between(NaiveDate::from_ymd_opt(1000, 1, 1).unwrap_or(day), day)
}

fn step_named(key: &str) -> Option<Step> {
    let steps = [Step::Day, Step::Week, Step::Month, Step::Quarter, Step::Year, Step::Weekday];
    steps.into_iter().find(|step| step.to_string().eq_ignore_ascii_case(key.trim()))
}
