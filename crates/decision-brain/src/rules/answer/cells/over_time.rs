//! Works out what one figure did over several times: its change, its growth, its sum or its average.

use rust_decimal::Decimal;

use super::binder::{Binder, Bound, Place};
use super::periods::{self, earlier, is_inside, named};
use super::sheet::is_percent;
use crate::domain::figure::Operation;
use crate::domain::time::Timeframe;
use crate::rules::answer::question::{Calculation, NamedTime, Times};
use crate::rules::compute::{Expression, Function};

/// For times that the question leaves to be understood.
const IMPLIED: f64 = 0.08;
/// For taking the average of one year as that of its opening and its closing figure.
const OPENING_AND_CLOSING: f64 = 0.24;
const MAX_PERIODS: usize = 240;

impl Binder<'_> {
    pub(super) fn over(&mut self, function: Function, inner: &Calculation, times: &Times, lent: &str) -> Vec<Bound> {
        let compares = matches!(function, Function::Difference | Function::PercentChange | Function::CompoundGrowth);
        if self.names_times && times.named.is_empty() {
            return Vec::new();
        }
        let times = &self.on_record(inner, times, lent);
        let found =
            if compares { self.ends(function, inner, times, lent) } else { self.run(function, inner, times, lent) };
        let Some((wanted, cost)) = found.filter(|(wanted, _)| wanted.len() > 1) else {
            return Vec::new();
        };
        let mut bounds = Vec::new();
        for series in self.each(inner, &wanted, lent) {
            let bound = match compares {
                true => self.compared(function, &series, times.named.len() > 1),
                false => self.gathered(function, &series, times),
            };
            bounds.extend(bound.map(|bound| Bound { cost: series.cost + cost, ..bound }));
        }
        // A sentence may give the change and neither of its ends.
        let is_one_step = earlier(wanted[1], periods::length(wanted[1].frame))
            .is_some_and(|it| it.frame.last == wanted[0].frame.last);
        if let ([term], true) = (&inner.terms()[..], bounds.is_empty() && is_one_step && compares) {
            let form = if function == Function::Difference { "" } else { "percent" };
            let stated = Calculation::Term(format!("{form} change {term}"));
            bounds.extend(self.one(&stated, &wanted[1].into(), lent).into_iter().filter(|bound| {
                let is_change = |place: &Place| self.sheet(*place).table.columns[self.cell(*place).column].is_change;
                function != Function::CompoundGrowth && bound.places.iter().all(is_change)
            }));
        }
        bounds
    }

    /// "The last three years" of a table by year are its last three.
    fn on_record(&mut self, inner: &Calculation, times: &Times, lent: &str) -> Times {
        match times.named[..] {
            [run]
                if !run.is_named
                    && run.frame.months() > 12
                    && run.frame.months() % 12 == 0
                    && self.periods(inner, None, lent).iter().all(|frame| periods::length(*frame) == 12) =>
            {
                Times { count: Some(run.frame.months() as usize / 12), grain: Some(12), ..Times::default() }
            }
            _ => times.clone(),
        }
    }

    /// The two times of a change, and the cost of supposing them.
    fn ends(
        &mut self,
        function: Function,
        inner: &Calculation,
        times: &Times,
        lent: &str,
    ) -> Option<(Vec<NamedTime>, f64)> {
        // A rate over three years takes four figures, and a change across three years three.
        let steps =
            times.count.map_or(1, |count| count.clamp(2, 100) - usize::from(function != Function::CompoundGrowth));
        let step =
            |time: NamedTime| times.step.unwrap_or(times.grain.unwrap_or(periods::length(time.frame)) * steps as u32);
        let (first, last) = match (&times.named[..], times.range) {
            ([first, .., last], _) => return Some((vec![*first, *last], 0.0)),
            ([since], Some(range)) if range.last > since.frame.last => {
                let length = periods::length(since.frame);
                let same = self.periods(inner, Some(length), lent).pop();
                (*since, same.or_else(|| self.periods(inner, None, lent).pop())?.into())
            }
            // "Over the last six months" runs from the first of them to the last.
            ([run], _) if !run.is_named && self.within(inner, run.frame, times.grain, lent).len() > 1 => {
                let inside = self.within(inner, run.frame, times.grain, lent);
                (inside[0], inside[inside.len() - 1])
            }
            ([only], _) => (earlier(*only, step(*only))?, *only),
            ([], _) => match self.periods(inner, times.grain, lent)[..] {
                [.., last] if times.step.is_some() || times.count.is_some() => {
                    (earlier(last.into(), step(last.into()))?, last.into())
                }
                [.., before, last] => (before.into(), last.into()),
                _ => return None,
            },
        };
        Some((vec![first, last], IMPLIED))
    }

    /// The times of a sum or an average, and the cost of supposing them.
    fn run(
        &mut self,
        function: Function,
        inner: &Calculation,
        times: &Times,
        lent: &str,
    ) -> Option<(Vec<NamedTime>, f64)> {
        let wanted = self.times_of(inner, times, lent);
        match (&times.named[..], function) {
            ([], Function::Sum) if times.count.is_none() => None,
            ([only], Function::Mean)
                if wanted.len() < 2 && times.grain.is_none() && periods::length(only.frame) == 12 =>
            {
                Some((vec![earlier(*only, 12)?, *only], OPENING_AND_CLOSING))
            }
            (named, _) => Some((wanted, if named.len() > 1 { 0.0 } else { IMPLIED })),
        }
    }

    /// Each period that some times take in.
    pub(super) fn times_of(&mut self, inner: &Calculation, times: &Times, lent: &str) -> Vec<NamedTime> {
        let back_from = |last: NamedTime, count: usize| {
            let steps = (0..count.min(MAX_PERIODS) as u32).rev();
            Vec::from_iter(steps.filter_map(|step| earlier(last, step * periods::length(last.frame))))
        };
        match (&times.named[..], times.range, times.count) {
            ([first, last], Some(range), _) => {
                let length = periods::length(last.frame);
                if times.grain.is_some_and(|grain| grain < length) || periods::length(first.frame) != length {
                    return self.within(inner, range, times.grain, lent);
                }
                let steps = (first.frame.last - last.frame.last).num_days().abs() as f64 / 30.44 / f64::from(length);
                let mut all = back_from(*last, steps.round() as usize + 1);
                all[0] = *first;
                all
            }
            ([_], Some(range), _) => self.within(inner, range, times.grain, lent),
            ([last], None, Some(count)) if times.grain == Some(periods::length(last.frame)) => back_from(*last, count),
            ([whole], None, _) => self.within(inner, whole.frame, times.grain, lent),
            ([], _, count) => {
                let mut all = self.periods(inner, times.grain, lent);
                match count {
                    Some(count) if count > all.len() => all.clear(),
                    count => drop(all.drain(..all.len() - count.unwrap_or(MAX_PERIODS).min(all.len()))),
                }
                all.into_iter().map(NamedTime::from).collect()
            }
            (several, ..) => several.to_vec(),
        }
    }

    fn within(&mut self, inner: &Calculation, whole: Timeframe, grain: Option<u32>, lent: &str) -> Vec<NamedTime> {
        let lengths = grain.map_or(vec![None, Some(1), Some(3)], |grain| vec![Some(grain)]);
        let mut found = lengths.into_iter().map(|months| {
            let inside = self.periods(inner, months, lent).into_iter().filter(|frame| is_inside(*frame, whole));
            Vec::from_iter(inside.take(MAX_PERIODS).map(NamedTime::from))
        });
        found.find(|inside| inside.len() > 1).unwrap_or_default()
    }

    fn compared(&mut self, function: Function, series: &Bound, is_spelled_out: bool) -> Option<Bound> {
        let ([old, new], [Some(from), Some(to)]) = (&series.values[..], &series.frames[..]) else { return None };
        let (before, after) = (old.evaluate().ok()?, new.evaluate().ok()?);
        // A rate moves by points.
        let is_rate = after.unit == "percent" && function != Function::CompoundGrowth;
        let function = if is_rate { Function::Difference } else { function };
        let mut parts = vec![new.clone(), old.clone()];
        let (what, operation) = match function {
            Function::Difference => ("change", Operation::Difference),
            Function::PercentChange => ("percentage change", Operation::PercentChange),
            _ => {
                let months = ((to.last - from.last).num_days() as f64 / 30.44).round() as i64;
                parts.push(Expression::Constant((Decimal::from(months) / Decimal::from(12)).round_dp(4)));
                ("compound annual growth", Operation::PercentChange)
            }
        };
        let mut bound = Bound::named(format!("the {what} in {}", series.name), operation);
        let value = Expression::Apply(function, parts);
        let number = self.result(&value, &bound.name)?;
        let stated = self.stated_change(series, number, is_spelled_out).filter(|_| function == Function::PercentChange);
        bound.during = Some(format!("from {} to {}", named(*from), named(*to)));
        bound.push(stated.unwrap_or(value), Some(*to), &[]);
        let verb = match after.number.cmp(&before.number) {
            std::cmp::Ordering::Greater => "rose",
            std::cmp::Ordering::Less => "fell",
            std::cmp::Ordering::Equal => "went",
        };
        let points = if is_rate { ", so the change is in percentage points" } else { "" };
        bound.remarks.push(format!("It {verb} from {} to {}{points}.", before.in_words(), after.in_words()));
        bound.take_in(series);
        Some(bound)
    }

    /// The table's own figure for a percentage change. A question that names both ends gets it worked out in full.
    fn stated_change(&self, series: &Bound, computed: Decimal, is_spelled_out: bool) -> Option<Expression> {
        let [old, new] = series.places[..] else { return None };
        let (sheet, row) = (self.sheet(new), self.cell(new).row);
        (old.sheet == new.sheet && self.cell(old).row == row && !is_spelled_out).then_some(())?;
        let index = sheet.table.cells.iter().position(|cell| {
            let is_change = cell.row == row && sheet.table.columns[cell.column].is_change && is_percent(cell);
            is_change && (cell.number - computed).abs() <= cell.rounding
        })?;
        let place = Place { sheet: new.sheet, cell: index };
        Some(self.operand(&self.line_of(vec![(place, 0.0)]), place))
    }

    fn gathered(&mut self, function: Function, series: &Bound, times: &Times) -> Option<Bound> {
        let frames = series.frames.iter().copied().collect::<Option<Vec<_>>>()?;
        let (first, last) = (*frames.first()?, *frames.last()?);
        let (what, operation) = match function {
            Function::Sum => ("sum", Operation::Sum),
            Function::Median => ("median", Operation::Median),
            _ => ("average", Operation::Mean),
        };
        let covered: u32 = frames.iter().map(|frame| periods::length(*frame)).sum();
        let whole = match times.named[..] {
            [only] => Some(times.range.unwrap_or(only.frame)).filter(|whole| is_inside(last, *whole)),
            _ => None,
        };
        let lacking = whole.filter(|whole| covered < whole.months() && times.range.is_none());
        if function == Function::Sum && (whole.is_some() || times.named.is_empty()) {
            // The months of a balance or a rate add up to nothing, and some months are not the year.
            let line = self.line_of(vec![(*series.places.first()?, 0.0)]);
            let is_count = self.cell(series.places[0]).unit == "count" && line.is_flow.is_none();
            ((line.is_flow == Some(true) || is_count) && lacking.is_none_or(|whole| whole.last >= self.shelf.today))
                .then_some(())?;
        }
        let mut bound = Bound::named(format!("the {what} of {}", series.name), operation);
        let value = Expression::Apply(function, series.values.clone());
        self.result(&value, &bound.name)?;
        bound.during = Some(match frames.len() {
            2 => format!("over {} and {}", named(first), named(last)),
            count => format!("over {count} periods from {} to {}", named(first), named(last)),
        });
        bound.push(value, Some(last), &[]);
        bound.gaps.extend(
            lacking.map(|whole| format!("The figures cover {covered} of the {} months asked for.", whole.months())),
        );
        bound.take_in(series);
        Some(bound)
    }
}
