//! Finds the operands that a source states: among the facts first, and then in the cells of report tables.

use std::collections::BTreeSet;
use std::ops::Range;

use mcp_core::wording::joined;
use mcp_core::{Error, Result};
use serde_json::json;

use super::periods::{MAX_PERIODS, length_named, periods_in};
use super::{Outcome, Run, field_of};
use crate::codes::LABEL_NOT_FOUND;
use crate::domain::figure::{Operation, PlanAggregate, PlanOperand};
use crate::domain::name::{VENTURE, name_key};
use crate::domain::table::Scenario;
use crate::domain::time::{Length, Timeframe};
use crate::rules::check::assertion::{Manner, Mood, Topic, months_before};
use crate::rules::check::label::{self, Label};
use crate::rules::compute::{Expression, Function};
use crate::service::ask::CellQuery;
use crate::service::check::Record;
use crate::text::wording::shortened;

const MAX_NEAR: usize = 8;
const MAX_GROUPS: usize = 400;

/// What stands in for each operand's own period or label, in one group.
enum Substitute {
    Period(Timeframe),
    Row(String),
    Segment(String),
}

impl<'a> Run<'a> {
    /// An operand's figure for `frame`, or for the latest time on record.
    pub(super) async fn stated(
        &mut self,
        index: usize,
        operand: &PlanOperand,
        frame: Option<Timeframe>,
    ) -> Result<Expression> {
        let for_records = [
            ("where", operand.conditions.as_ref().is_some_and(|all| !all.is_empty())),
            ("less", operand.less.is_some()),
            ("date_column", operand.date_column.is_some()),
        ];
        if let Some((name, _)) = for_records.into_iter().find(|(_, is_given)| *is_given) {
            let recovery = "Give the table_id of records, or name the figure by its label, column and period.";
            return Err(Error::invalid(
                field_of(index, name),
                format!("`{name}` is only for tables of records."),
                recovery,
            ));
        }
        let refusal =
            |message: &str, recovery: &str| Err(Error::invalid(field_of(index, "aggregate"), message, recovery));
        let (function, frame) = match (operand.aggregate, frame) {
            (None, _) => return self.one_figure(index, operand, frame).await,
            (Some(PlanAggregate::Count | PlanAggregate::Distinct | PlanAggregate::First | PlanAggregate::Last), _) => {
                return refusal(
                    "That aggregate is only for tables of records.",
                    "Leave it out, and give the period that you want.",
                );
            }
            (_, None) => {
                return refusal(
                    "An aggregate of a stated figure needs a period to go over.",
                    "Give one, such as 2026-01..2026-06.",
                );
            }
            (Some(PlanAggregate::Sum), Some(frame)) => (Function::Sum, frame),
            (Some(PlanAggregate::Mean), Some(frame)) => (Function::Mean, frame),
            (Some(PlanAggregate::Median), Some(frame)) => (Function::Median, frame),
            (Some(PlanAggregate::Highest), Some(frame)) => (Function::Highest, frame),
            (Some(PlanAggregate::Lowest), Some(frame)) => (Function::Lowest, frame),
        };
        let mut furthest: Option<(usize, Error)> = None;
        // The finest periods that are all on record are the ones that are meant.
        for length in [Length::Month, Length::Quarter, Length::Year] {
            let periods = periods_in(frame, length);
            if periods.len() as u32 * length.months() != frame.months() || !(1..=MAX_PERIODS).contains(&periods.len()) {
                continue;
            }
            let mut parts = Vec::new();
            for period in &periods {
                match self.one_figure(index, operand, Some((*period).into())).await {
                    Ok(part) => parts.push(part),
                    Err(error) if error.is(LABEL_NOT_FOUND) => {
                        furthest = furthest.filter(|(found, _)| *found >= parts.len()).or(Some((parts.len(), error)));
                        break;
                    }
                    Err(error) => return Err(error),
                }
            }
            if parts.len() == periods.len() {
                return Ok(Expression::Apply(function, parts));
            }
        }
        match furthest {
            Some((_, error)) => Err(error),
            None => refusal(
                "Its period is not made of whole months, or has over 240 years.",
                "Give one such as 2026-01..2026-06.",
            ),
        }
    }

    async fn one_figure(
        &mut self,
        index: usize,
        operand: &PlanOperand,
        frame: Option<Timeframe>,
    ) -> Result<Expression> {
        let Some(words) =
            operand.label.as_deref().or(operand.column.as_deref()).filter(|words| !words.trim().is_empty())
        else {
            let recovery = "Give a figure's name, such as revenue, or a row's label from query_tables.";
            return Err(Error::invalid(field_of(index, "label"), "The operand names no figure.", recovery));
        };
        let (scenario, column) =
            (operand.scenario.unwrap_or_default(), operand.column.as_deref().filter(|_| operand.label.is_some()));
        let (table, rows) = match &operand.table {
            Some(id) => {
                let stored = self.brain.report_table(id, &field_of(index, "table")).await?;
                let rows = stored.table.rows.into_iter().map(|row| row.path.join(", "));
                (Some(stored.id), Vec::from_iter(rows.filter(|row| !row.is_empty())))
            }
            None => (None, Vec::new()),
        };
        let mut near = Vec::new();
        if table.is_none() {
            let named = column.map_or(words.to_owned(), |column| format!("{column} {words}"));
            match self.fact(index, &named, operand, frame).await? {
                Ok(found) => return Ok(found),
                Err(labels) => near = labels,
            }
        }
        let row = operand
            .subject
            .as_ref()
            .filter(|_| table.is_none())
            .map_or(words.to_owned(), |subject| format!("{subject} {words}"));
        let query = CellQuery { row: &row, column, table, timeframe: frame, scenario };
        let unplaced = match self.brain.find_cell(&query, self.as_of).await? {
            Ok(found) => {
                // The finder forgives a misspelling, so the caller is told what it took the label for.
                if let Expression::Operand(cell) = &found
                    && !cell.label.to_lowercase().contains(&words.to_lowercase())
                {
                    self.remarks.push(format!("“{words}” is read as “{}”.", shortened(&cell.label, 200)));
                }
                return Ok(found);
            }
            Err(unplaced) => unplaced,
        };
        near.extend(unplaced.near);
        near.extend(rows);
        let mut seen = BTreeSet::new();
        near.retain(|label| seen.insert(label.to_lowercase()));
        near.truncate(MAX_NEAR);
        let time = frame.map(|frame| format!(" for {}", frame.in_words())).unwrap_or_default();
        let quoted = Vec::from_iter(near.iter().map(|label| format!("“{}”", shortened(label, 100))));
        let nearest = if near.is_empty() { String::new() } else { format!(" The nearest: {}.", joined(&quoted)) };
        let column = column.map(|column| format!(" in the column “{column}”")).unwrap_or_default();
        let message = format!("No one figure is on record as “{words}”{column}{time}.{nearest}");
        let recovery = "Use a label and a period that are on record. query_tables shows each table's rows and columns.";
        Err(Error::new(LABEL_NOT_FOUND, message, recovery)
            .with_field(field_of(index, "label"))
            .with_details(json!({ "nearest": near })))
    }

    /// The figure that the facts give, or else the nearest that they have.
    async fn fact(
        &mut self,
        index: usize,
        words: &str,
        operand: &PlanOperand,
        frame: Option<Timeframe>,
    ) -> Result<Result<Expression, Vec<String>>> {
        let topic = Topic::named(words, self.subject_of(index).await?, &self.brain.vocabulary);
        let mood = if operand.scenario.unwrap_or_default() == Scenario::Actual { Mood::Actual } else { Mood::Forecast };
        let record = self.record().await?;
        let bound = record.read_labels(&topic).await?.into_iter().find(|(_, is_sure)| *is_sure);
        let Some(series) = bound.and_then(|(label, _)| record.series(&label, &mood, &|_| true)) else {
            let mut near =
                Vec::from_iter(label::nearest(&topic, &record.labels).into_iter().map(|label| label.name.clone()));
            let own = record.labels.iter().filter(|label| topic.subjects.contains(&label.subject));
            near.extend(mcp_core::spelling::nearest(words, own.map(|label| label.name.as_str())).map(str::to_owned));
            near.truncate(MAX_NEAR / 2);
            return Ok(Err(near));
        };
        let found = match frame {
            Some(frame) => series.at(frame, Manner::default()),
            None => series.latest(),
        };
        let found =
            found.filter(|found| found.is_sure && found.current().is_some_and(|version| version.high.is_none()));
        let Some(found) = found else {
            let extent = series.periods().into_iter().map(Timeframe::from).reduce(Timeframe::joined);
            return Ok(Err(Vec::from_iter(extent.map(|extent| format!("{}, {}", series.label(), extent.in_words())))));
        };
        if let (None, Some(latest)) = (frame, found.frame) {
            self.remarks.push(format!("The latest {} on record is of {}.", found.label, latest.in_words()));
        }
        self.remarks.extend(
            found
                .disputes
                .iter()
                .map(|(reason, _)| format!("The sources disagree, and the later figure is used. {reason}")),
        );
        Ok(Ok(found.versions[0].expression.clone()))
    }

    async fn record(&mut self) -> Result<&mut Record<'a>> {
        let record = match self.record.take() {
            Some(record) => record,
            None => {
                let keys =
                    self.plan.operands.iter().filter_map(|operand| operand.subject.as_deref()).map(name_key).collect();
                Record::open(self.brain, &keys, self.dating, self.as_of).await?
            }
        };
        Ok(self.record.insert(record))
    }

    async fn subject_of(&mut self, index: usize) -> Result<i64> {
        let plan = self.plan;
        let Some(name) =
            plan.operands[index].subject.as_deref().filter(|name| !crate::domain::name::means_ourselves(name))
        else {
            return Ok(VENTURE);
        };
        // A name that is not known has no facts, but may still be a table's.
        Ok(self.record().await?.names.get(&name_key(name)).copied().unwrap_or(name_key(name)))
    }

    pub(super) async fn stated_groups(&mut self, page: Range<usize>) -> Result<Outcome> {
        let substitutes = self.substitutes().await?;
        let is_by_time = matches!(substitutes.first(), Some((_, Substitute::Period(_))));
        let comparing = self.combination.comparing(self.plan.operands.len());
        let whole = match comparing {
            None => unless_missing(self.whole().await)?.and_then(|whole| whole.whole),
            Some(Function::Share) => unless_missing(self.stated(0, &self.plan.operands[0], self.period_of(0)?).await)?,
            Some(_) if is_by_time => None,
            Some(_) => {
                return Err(Error::invalid(
                    "operands",
                    "A change by row or by segment takes two operands.",
                    "Give one for each period.",
                ));
            }
        };
        let (mut groups, mut first_fault, mut operation) = (Vec::new(), None, Operation::Lookup);
        for (name, substitute) in substitutes {
            let parts = match (self.parts(&substitute).await, comparing, &substitute) {
                (Ok(own), Some(Function::Share), _) => Ok([own, Vec::from_iter(whole.clone())].concat()),
                (Ok(own), Some(_), Substitute::Period(frame)) => {
                    let before = months_before(*frame, frame.months() as i32).unwrap_or(*frame);
                    self.parts(&Substitute::Period(before)).await.map(|before| [own, before].concat())
                }
                (parts, ..) => parts,
            };
            let expression = match parts {
                Ok(parts) => {
                    operation = self.combination.operation(&self.plan.operands[0], &parts[0]);
                    Some(self.combination.apply(parts)?)
                }
                Err(error) if error.is(LABEL_NOT_FOUND) => {
                    first_fault.get_or_insert(error);
                    None
                }
                Err(error) => return Err(error),
            };
            groups.push((vec![name], expression));
        }
        if let Some(fault) = first_fault.filter(|_| groups.iter().all(|(_, expression)| expression.is_none())) {
            return Err(fault);
        }
        let whole = whole.filter(|_| comparing.is_none());
        Ok(self.paged(Outcome { whole, operation, groups, groups_in_all: 0, remarks: Vec::new() }, is_by_time, page))
    }

    /// Each operand's figure in one group.
    async fn parts(&mut self, substitute: &Substitute) -> Result<Vec<Expression>> {
        let (plan, mut parts) = (self.plan, Vec::new());
        let first = self.period_of(0)?;
        for (index, operand) in plan.operands.iter().enumerate() {
            let (own, mut operand) = (self.period_of(index)?, operand.clone());
            let frame = match substitute {
                // An operand whose period starts a year before the first one's stays a year behind in each group.
                Substitute::Period(frame) => {
                    let lag = own.zip(first).map_or(0, |(own, first)| month_number(first) - month_number(own));
                    months_before(*frame, lag)
                }
                Substitute::Row(row) => {
                    operand.label.get_or_insert(row.clone());
                    own
                }
                Substitute::Segment(segment) => {
                    let is_grouped = index == 0 || operand.label == plan.operands[0].label;
                    operand.column = operand.column.or(is_grouped.then(|| segment.clone()));
                    own
                }
            };
            parts.push(self.stated(index, &operand, frame).await?);
        }
        Ok(parts)
    }

    /// The groups that the plan's key makes, each with its name.
    async fn substitutes(&mut self) -> Result<Vec<(String, Substitute)>> {
        let (plan, brain) = (self.plan, self.brain);
        let first = &plan.operands[0];
        let refusal = |message: &str, recovery: &str| Err(Error::invalid("group_by", message, recovery));
        let key = if let [key] = plan.keys() { key.trim().to_lowercase() } else { String::new() };
        let groups: Vec<_> = match (key.as_str(), length_named(&key), &first.table) {
            (_, Some(length), _) => {
                let Some(frame) = self.period_of(0)? else {
                    return refusal(
                        "Grouping by time needs a period.",
                        "Give the first operand one, such as 2026 or 2025-07..2026-06.",
                    );
                };
                periods_in(frame, length)
                    .into_iter()
                    .map(|period| (period.in_words(), Substitute::Period(period.into())))
                    .collect()
            }
            ("row", _, Some(id)) if plan.operands.iter().any(|operand| operand.label.is_none()) => {
                let table = brain.report_table(id, &field_of(0, "table")).await?.table;
                let filled = BTreeSet::from_iter(table.cells.iter().map(|cell| cell.row));
                filled
                    .into_iter()
                    .map(|row| table.rows[row].path.join(", "))
                    .map(|row| (row.clone(), Substitute::Row(row)))
                    .collect()
            }
            ("segment", _, None) => {
                let topic = Topic::named(
                    first.label.as_deref().unwrap_or_default(),
                    self.subject_of(0).await?,
                    &brain.vocabulary,
                );
                let segments = Label::segments_of(&topic, &self.record().await?.labels, &brain.vocabulary);
                segments.into_iter().map(|segment| (segment.clone(), Substitute::Segment(segment))).collect()
            }
            _ => {
                let recovery = "Give one of month, quarter and year; or segment, with no table; or row, with a table and no label.";
                return refusal("Facts and cells cannot be grouped by that.", recovery);
            }
        };
        match groups.len() {
            0 => refusal(
                &format!("The first operand has no whole {key} to group by."),
                "Widen its period, or leave group_by out.",
            ),
            count if count > MAX_GROUPS || length_named(&key).is_some() && count > MAX_PERIODS => refusal(
                "That makes too many groups.",
                "Give a period of at most 240 months, quarters or years, or a table of at most 400 rows.",
            ),
            _ => Ok(groups),
        }
    }
}

/// With groups, the whole need not be on record, nor be computable.
fn unless_missing<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(error) if error.is(LABEL_NOT_FOUND) || error.is(crate::codes::INVALID_ARGUMENT) => Ok(None),
        found => found.map(Some),
    }
}

fn month_number(frame: Timeframe) -> i32 {
    use chrono::Datelike;
    frame.first.year() * 12 + frame.first.month() as i32
}
