//! Runs a calculation's figures, and cites each by its column, its filter and its count of rows.

use super::calculation::Calculation;
use super::period::{overlap, steps_in};
use super::tally::Figure;
use super::{Binder, Binding, Stop};
use crate::domain::figure::Operation;
use crate::domain::records::ColumnKind;
use crate::rules::answer::working::Part;
use crate::rules::compute::{Backing, Expression, Function, Measure, Operand, Quote};
use crate::rules::records::Tallied;
use crate::rules::records::grouping::NO_LABEL;
use crate::rules::records::query::{Aggregate, Filter, Key, Order, Query, Tally, Test};
use mcp_core::wording::counted;
use rust_decimal::Decimal;
use std::collections::HashMap;

/// More groups than this are not cited one by one.
const MAX_OPERANDS: usize = 12;
const MAX_WORKINGS_TOLD: usize = 2;

impl Binder<'_> {
    /// The calculation with its figures run, for all rows or for those of one group.
    pub(super) fn expression(&self, calculation: &Calculation, group: Option<(&Key, &str)>) -> Binding<Expression> {
        Ok(match calculation {
            Calculation::One(figure) => self.operand(figure, group)?.into(),
            Calculation::Two(function, parts, _) => Expression::Apply(
                *function,
                vec![self.expression(&parts[0], group)?, self.expression(&parts[1], group)?],
            ),
            Calculation::PerGroup(function, figure, group) => {
                let groups = self.by_group(&Calculation::One(figure.clone()), &group.key)?;
                let adds_up = matches!(figure.tally.aggregate, Aggregate::Sum | Aggregate::Count);
                if *function == Function::Median || !adds_up {
                    let operand =
                        |(label, _): &(String, Measure)| Ok(self.operand(figure, Some((&group.key, label)))?.into());
                    if groups.len() > MAX_OPERANDS {
                        let measure = function
                            .apply(&Vec::from_iter(groups.iter().map(|it| it.1.clone())))
                            .map_err(|_| self.no_period("those days"))?;
                        let location = format!(
                            "{}, for each of {} values of {}",
                            figure.query().in_words(&figure.tally),
                            groups.len(),
                            group.key.column()
                        );
                        return Ok(self.cited(measure, calculation.in_words(), location).into());
                    }
                    return Ok(Expression::Apply(*function, groups.iter().map(operand).collect::<Binding<_>>()?));
                }
                // A month without a payment counts, if it is among those that were asked about.
                let covered = self.table.frame.shape.place_of(group.key.column()).and_then(|date| self.covered(date));
                let asked = figure.days.zip(covered).and_then(|(days, covered)| overlap(days, covered));
                let count = group.step().zip(asked).map_or(groups.len() as i64, |(step, days)| steps_in(days, step));
                let mut total = figure.clone();
                total.tally.filters.extend(self.labelled_only(&group.key));
                Expression::Apply(
                    Function::Ratio,
                    vec![self.operand(&total, None)?.into(), Expression::Constant(count.into())],
                )
            }
        })
    }

    fn labelled_only(&self, key: &Key) -> Option<Filter> {
        let column = self.column(self.table.frame.shape.place_of(key.column())?);
        (column.filled < self.table.frame.shape.rows).then(|| Filter::new(&column.name, Test::Blank).negated())
    }

    /// The result for each group that has one, by name or in order of time. Rows without a label are no group.
    pub(super) fn by_group(&self, calculation: &Calculation, key: &Key) -> Binding<Vec<(String, Measure)>> {
        match calculation {
            Calculation::One(figure) => {
                let groups =
                    self.run(&Query { group_by: vec![key.clone()], order: Order::Natural, ..figure.query() })?.groups;
                let labelled = groups.into_iter().filter_map(|mut line| Some((line.labels.remove(0), line.measure?)));
                Ok(labelled.filter(|(label, _)| label != NO_LABEL).collect())
            }
            Calculation::Two(function, parts, _) => {
                let first: HashMap<_, _> = self.by_group(&parts[0], key)?.into_iter().collect();
                let result = |(label, second): (String, Measure)| {
                    let none = Measure::new(Decimal::ZERO, &second.unit);
                    let adds_up = matches!(parts[0].operation(), Operation::Sum | Operation::Count);
                    let first = first.get(&label).cloned().or(adds_up.then_some(none))?;
                    Some((label, function.apply(&[first, second]).ok()?))
                };
                Ok(self.by_group(&parts[1], key)?.into_iter().filter_map(result).collect())
            }
            Calculation::PerGroup(..) => {
                Err(Stop::Unplaced(Part::Operation, "a second grouping".to_owned(), Vec::new()))
            }
        }
    }

    /// A figure with the citation that gives its column, its filter and its count of rows.
    pub(super) fn operand(&self, figure: &Figure, group: Option<(&Key, &str)>) -> Binding<Operand> {
        let query = Query { group_by: Vec::from_iter(group.map(|(key, _)| key.clone())), ..figure.query() };
        let mut outcome = self.run(&query)?;
        let own = group.and_then(|(_, label)| outcome.groups.iter().position(|line| line.labels[0] == label));
        let Tallied { measure, rows, row } = match (group, own) {
            (Some(_), Some(at)) => outcome.groups.swap_remove(at).parts.remove(0),
            (Some(_), None) => Tallied {
                measure: outcome.total.measure.map(|it| Measure::new(Decimal::ZERO, it.unit)),
                ..Tallied::default()
            },
            (None, _) => outcome.total.parts.remove(0),
        };
        if rows == 0 && group.is_none() {
            self.check_none_is_meant(figure)?;
        }
        let measure = measure.ok_or_else(|| Stop::NoRows(figure.in_words(), Vec::new()))?;
        let within = group.map(|(key, label)| format!(", for {label} by {}", key.column())).unwrap_or_default();
        let location = format!("{}{within} ({})", query.in_words(&figure.tally), counted(rows, "row"));
        if group.is_none() || self.notes.borrow().remarks.len() < MAX_WORKINGS_TOLD {
            self.tell_working(&location);
        }
        self.note_unread_cells(figure);
        self.notes.borrow_mut().rows.extend(row);
        Ok(self.cited(measure, group.map_or_else(|| figure.in_words(), |(_, label)| label.to_owned()), location))
    }

    pub(super) fn cited(&self, measure: Measure, label: String, location: String) -> Operand {
        Operand { measure, label, backing: Backing::Quote(self.header(location)) }
    }

    pub(super) fn header(&self, location: String) -> Quote {
        Quote { location: Some(location), ..self.table.headers[0].clone() }
    }

    /// No rows make a zero only if such rows exist at other times, or if it is a count under whole values.
    fn check_none_is_meant(&self, figure: &Figure) -> Binding<()> {
        let count = |filters: Vec<Filter>, of| {
            let tally = Tally { of, filters, ..Tally::default() };
            Ok::<_, Stop>(self.run(&Query { tally, ..Query::default() })?.total.parts[0].rows)
        };
        let filters = &figure.tally.filters;
        let is_counted = figure.tally.aggregate == Aggregate::Count
            && !figure.is_loose
            && !figure.is_directed
            && self.mentions.iter().all(|it| it.value_of().is_none() || it.sense.is_none() || it.names_stage());
        let exists = is_counted || count(filters.clone(), figure.tally.of.clone())? > 0;
        // Rows that have no date lie in no period, which says nothing of that period.
        let dated = figure
            .period
            .iter()
            .filter(|_| figure.days.is_some())
            .take(1)
            .map(|it| Filter::new(&it.column, Test::Blank).negated());
        let dated = Vec::from_iter(filters.iter().cloned().chain(dated));
        let exists = exists && (count(dated, Vec::new())? > 0 || count(filters.clone(), Vec::new())? == 0);
        // Open deals have no value yet, which is not a value of nothing.
        let are_blank = !figure.is_directed
            && figure.tally.bounds.is_empty()
            && count([&filters[..], &figure.period].concat(), Vec::new())? > 0;
        if exists && !are_blank { Ok(()) } else { Err(Stop::NoRows(figure.in_words(), Vec::new())) }
    }

    fn note_unread_cells(&self, figure: &Figure) {
        let used = figure
            .tally
            .of
            .iter()
            .map(|addend| &addend.column)
            .chain(figure.period.iter().map(|filter| &filter.column));
        for column in used.filter_map(|name| self.table.frame.shape.place_of(name)).map(|place| self.column(place)) {
            if column.texts > 0 && !column.kind.is_text() {
                let what = if column.kind == ColumnKind::Date { "date" } else { "number" };
                self.gap(format!(
                    "{} is no {what} in {}, which cannot be counted in.",
                    column.name,
                    counted(column.texts, "row")
                ));
            }
        }
    }
}
