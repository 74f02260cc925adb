//! Runs a query. Amounts are added as whole numbers of their smallest unit, so nothing is rounded.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use rust_decimal::Decimal;

use super::grouping::Grouping;
use super::query::{Aggregate, Key, Order, Query, QueryError, Tally, column_named, column_of_kind};
use super::select::{keep_passing, stored_range};
use crate::domain::records::{BLANK, Column, ColumnKind, Frame, SECONDS_IN_DAY};
use crate::rules::compute::{Measure, Uncomputable};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Outcome {
    /// Over all the rows. Its figure is missing if they are in several currencies and are grouped by those.
    pub total: Line,
    /// The page of groups that was asked for.
    pub groups: Vec<Line>,
    pub groups_in_all: usize,
}

/// The result for one group, or for all rows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Line {
    /// One for each key.
    pub labels: Vec<String>,
    /// None where there is no such figure, as for the mean of no rows or a share of nothing.
    pub measure: Option<Measure>,
    /// One for each tally.
    pub parts: Vec<Tallied>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Tallied {
    pub measure: Option<Measure>,
    /// How many rows it is over.
    pub rows: usize,
    /// The row that it is the amount of, for the highest, the lowest, the first or the last, or if there is one row.
    pub row: Option<usize>,
}

/// One tally's rows with their amounts.
struct Amounts<'a> {
    frame: &'a Frame,
    tally: &'a Tally,
    rows: Vec<(u32, i128)>,
    /// The scale and unit of the amounts.
    column: Column,
}

/// The query's figure, and one page of its groups. `frame` has the columns that [`Query::columns`] names.
pub(crate) fn evaluate(query: &Query, frame: &Frame, page: Range<usize>) -> Result<Outcome, QueryError> {
    let selected = selected(query, frame)?;
    let tallies = query.tallies().map(|tally| Amounts::of(frame, tally, &selected)).collect::<Result<Vec<_>, _>>()?;
    let line = |rows: Vec<&[(u32, i128)]>| -> Result<Line, QueryError> {
        let parts = tallies.iter().zip(rows).map(|(tally, rows)| tally.over(rows)).collect::<Result<Vec<_>, _>>()?;
        let measures: Option<Vec<_>> = parts.iter().map(|part| part.measure.clone()).collect();
        let measure = match (&query.against, measures) {
            (Some((function, _)), Some(measures)) => match function.apply(&measures) {
                Err(Uncomputable::Zero) => None,
                result => Some(result?),
            },
            (None, _) => parts[0].measure.clone(),
            _ => None,
        };
        Ok(Line { labels: Vec::new(), measure, parts })
    };
    let total = match line(tallies.iter().map(|tally| &tally.rows[..]).collect()) {
        Err(QueryError::Currencies { .. }) if !query.group_by.is_empty() => {
            let parts = tallies.iter().map(|tally| Tallied { rows: tally.rows.len(), ..Tallied::default() });
            Line { labels: Vec::new(), measure: None, parts: parts.collect() }
        }
        total => total?,
    };
    let keys = query.group_by.iter().map(|key| Grouping::of(frame, key)).collect::<Result<Vec<_>, _>>()?;
    let mut members: HashMap<Vec<i64>, [Vec<(u32, i128)>; 2]> = HashMap::new();
    let mut key = Vec::new();
    for (side, tally) in tallies.iter().enumerate().filter(|_| !keys.is_empty()) {
        for row in &tally.rows {
            key.clear();
            key.extend(keys.iter().map(|grouping| grouping.key(row.0 as usize)));
            match members.get_mut(&key) {
                Some(rows) => rows[side].push(*row),
                None => members.entry(key.clone()).or_default()[side].push(*row),
            }
        }
    }
    let group = |(key, rows): (Vec<i64>, [Vec<_>; 2])| Ok((key, line(rows.iter().map(Vec::as_slice).collect())?));
    let mut groups = members.into_iter().map(group).collect::<Result<Vec<_>, QueryError>>()?;
    groups.sort_by_cached_key(|(key, line)| {
        let number = line.measure.as_ref().map(|measure| measure.number);
        let rank = match query.order {
            Order::HighestFirst => (number.is_none(), number.map(|number| -number)),
            Order::LowestFirst => (number.is_none(), number),
            Order::Natural => (false, None),
        };
        (rank, Vec::from_iter(keys.iter().zip(key).map(|(grouping, key)| grouping.place(*key))))
    });
    let groups_in_all = groups.len();
    let labelled = |(key, line): (Vec<i64>, Line)| Line {
        labels: keys.iter().zip(key).map(|(grouping, key)| grouping.label(key)).collect(),
        ..line
    };
    Ok(Outcome {
        total,
        groups: groups.into_iter().take(page.end).skip(page.start).map(labelled).collect(),
        groups_in_all,
    })
}

/// The rows that the query's first tally is over, in the query's order of their amounts, each with its amount.
pub(crate) fn list(query: &Query, frame: &Frame, page: Range<usize>) -> Result<Listed, QueryError> {
    let mut amounts = Amounts::of(frame, &query.tally, &selected(query, frame)?)?;
    match query.order {
        Order::HighestFirst => amounts.rows.sort_by_key(|(_, amount)| Reverse(*amount)),
        Order::LowestFirst => amounts.rows.sort_by_key(|(_, amount)| *amount),
        Order::Natural => {}
    }
    let row = |row: &(u32, i128)| {
        let number = amounts.column.number(row.1).filter(|_| !query.tally.of.is_empty());
        (row.0 as usize, number.zip(amounts.unit(&[*row]).ok()).map(|(number, unit)| Measure::new(number, unit)))
    };
    let rows = amounts.rows.iter().take(page.end).skip(page.start).map(row).collect();
    Ok(Listed { rows, rows_in_all: amounts.rows.len() })
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Listed {
    pub rows: Vec<(usize, Option<Measure>)>,
    pub rows_in_all: usize,
}

fn selected(query: &Query, frame: &Frame) -> Result<Vec<u32>, QueryError> {
    let mut rows = Vec::from_iter(0..frame.shape.rows as u32);
    keep_passing(frame, &query.filters, &mut rows)?;
    Ok(rows)
}

impl<'a> Amounts<'a> {
    fn of(frame: &'a Frame, tally: &'a Tally, selected: &[u32]) -> Result<Self, QueryError> {
        let shape = &frame.shape;
        let mut selected = selected.to_vec();
        keep_passing(frame, &tally.filters, &mut selected)?;
        if let [later, earlier] = &tally.of[..]
            && let [Ok(later), Ok(earlier)] =
                [later, earlier].map(|it| column_of_kind(shape, &it.column, ColumnKind::Date))
        {
            return Ok(Self::days_between(frame, tally, [later, earlier], &selected));
        }
        let places = tally.of.iter().map(|addend| column_of_kind(shape, &addend.column, ColumnKind::Number));
        let places = places.collect::<Result<Vec<_>, _>>()?;
        let columns = || places.iter().map(|place| &shape.columns[*place]);
        let Some(finest) = columns().max_by_key(|column| column.scale) else {
            if !matches!(tally.aggregate, Aggregate::Count | Aggregate::Distinct(_)) || !tally.bounds.is_empty() {
                let numbers = shape.columns.iter().filter(|column| column.kind == ColumnKind::Number);
                return Err(QueryError::NoAmount { near: numbers.map(|column| column.name.clone()).collect() });
            }
            return Ok(Self {
                frame,
                tally,
                rows: selected.iter().map(|row| (*row, 0)).collect(),
                column: Column::default(),
            });
        };
        if let Some(balance) = columns().find(|column| column.is_running && tally.aggregate == Aggregate::Sum) {
            return Err(QueryError::RunningBalance(balance.name.clone()));
        }
        let mut rows: Vec<(u32, i128)> = Vec::new();
        for (addend, place) in tally.of.iter().zip(&places) {
            let mut own = selected.clone();
            keep_passing(frame, &addend.when, &mut own)?;
            let factor = 10_i128.pow((finest.scale - shape.columns[*place].scale).unsigned_abs().min(18));
            let factor = if addend.is_subtracted { -factor } else { factor };
            let values = own.into_iter().map(|row| (row, frame.cells[*place].values[row as usize]));
            rows.extend(values.filter(|(_, value)| *value != BLANK).map(|(row, it)| (row, i128::from(it) * factor)));
        }
        if places.len() > 1 {
            rows.sort_by_key(|(row, _)| *row);
            rows = rows.chunk_by(|a, b| a.0 == b.0).map(|it| (it[0].0, it.iter().map(|row| row.1).sum())).collect();
        }
        Ok(Self { frame, tally, rows, column: finest.clone() }.within_bounds())
    }

    fn days_between(frame: &'a Frame, tally: &'a Tally, places: [usize; 2], selected: &[u32]) -> Self {
        let days = |row: &u32| {
            let [later, earlier] = places.map(|place| frame.cells[place].values[*row as usize]);
            let days = later.div_euclid(SECONDS_IN_DAY) - earlier.div_euclid(SECONDS_IN_DAY);
            (later != BLANK && earlier != BLANK).then_some((*row, days.into()))
        };
        let column = Column { unit: Some("days".to_owned()), ..Column::default() };
        Self { frame, tally, rows: selected.iter().filter_map(days).collect(), column }.within_bounds()
    }

    fn within_bounds(mut self) -> Self {
        for range in self.tally.bounds.iter().map(|bound| stored_range(bound, self.column.scale)) {
            self.rows.retain(|(_, amount)| range.contains(amount));
        }
        self
    }

    fn over(&self, rows: &[(u32, i128)]) -> Result<Tallied, QueryError> {
        let (frame, aggregate) = (self.frame, &self.tally.aggregate);
        let only = (rows.len() == 1).then(|| rows[0].0 as usize);
        let counted =
            |count: usize| Tallied { measure: Some(Measure::new(count.into(), "count")), rows: rows.len(), row: only };
        let number = |stored: i128| self.column.number(stored).ok_or(Uncomputable::Overflow);
        let total = || rows.iter().try_fold(0, |sum: i128, row| sum.checked_add(row.1)).ok_or(Uncomputable::Overflow);
        let picked = |row: Option<&(u32, i128)>| row.map(|row| number(row.1).map(|it| (it, Some(row.0 as usize))));
        let figure = match aggregate {
            Aggregate::Count => return Ok(counted(rows.len())),
            Aggregate::Distinct(name) => {
                let grouping = Grouping::of(frame, &Key::Column(name.clone()))?;
                let values: HashSet<_> = rows.iter().map(|(row, _)| grouping.key(*row as usize)).collect();
                return Ok(counted(values.len() - usize::from(values.contains(&BLANK))));
            }
            Aggregate::Sum => Some(number(total()?).map(|sum| (sum, only))),
            _ if rows.is_empty() => None,
            Aggregate::Mean => Some(number(total()?).map(|sum| (sum / Decimal::from(rows.len()), only))),
            Aggregate::Median => {
                let mut amounts: Vec<_> = rows.iter().map(|(_, amount)| *amount).collect();
                let [low, high] = [(rows.len() - 1) / 2, rows.len() / 2].map(|at| *amounts.select_nth_unstable(at).1);
                Some(number(low + high).map(|both| (both / Decimal::TWO, only)))
            }
            Aggregate::Highest => picked(rows.iter().rev().max_by_key(|(_, amount)| *amount)),
            Aggregate::Lowest => picked(rows.iter().min_by_key(|(_, amount)| *amount)),
            Aggregate::Last(name) | Aggregate::First(name) => {
                let times = &frame.cells[column_of_kind(&frame.shape, name, ColumnKind::Date)?].values;
                let dated = rows.iter().filter(|(row, _)| times[*row as usize] != BLANK);
                let direction = if frame.shape.is_newest_first { -1 } else { 1 };
                let when = |(row, _): &&(u32, i128)| (times[*row as usize], i64::from(*row) * direction);
                picked(if matches!(aggregate, Aggregate::Last(_)) {
                    dated.max_by_key(when)
                } else {
                    dated.min_by_key(when)
                })
            }
        };
        let Some((number, row)) = figure.transpose()? else { return Ok(Tallied::default()) };
        Ok(Tallied { measure: Some(Measure::new(number.normalize(), self.unit(rows)?)), rows: rows.len(), row })
    }

    fn unit(&self, rows: &[(u32, i128)]) -> Result<String, QueryError> {
        let own = || self.column.unit.clone().unwrap_or_else(|| "count".to_owned());
        let Some(name) = &self.column.currency_from else { return Ok(own()) };
        let cells = &self.frame.cells[column_named(&self.frame.shape, name)?];
        let mut codes: Vec<_> = rows.iter().map(|(row, _)| cells.values[*row as usize]).collect();
        codes.dedup();
        let codes: BTreeSet<_> = codes.into_iter().filter(|code| *code != BLANK).collect();
        let named = |code: i64| {
            let text = cells.texts.get(code as usize);
            crate::text::language::currency_of(text).map_or_else(|| text.to_uppercase(), str::to_owned)
        };
        let mut currencies = Vec::from_iter(codes.into_iter().map(named).collect::<BTreeSet<_>>());
        match currencies.len() {
            0 | 1 => Ok(currencies.pop().unwrap_or_else(own)),
            _ => Err(QueryError::Currencies { column: name.clone(), currencies }),
        }
    }
}
