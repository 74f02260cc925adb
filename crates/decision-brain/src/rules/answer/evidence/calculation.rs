//! Binds a plan to series of facts: sums, means, extremes, changes over time, and one measure against another.

use chrono::NaiveDate;
use mcp_core::wording::{capitalised, joined};

use super::binding::operation_of;
use super::series::{Covered, Series, time_of};
use crate::domain::figure::{Breakdown, BreakdownRow, Operation};
use crate::domain::time::{Length, Period, Timeframe};
use crate::rules::answer::question::{AskedTime, Basis, Cue, Goal, Group, Piece, Question, WordRole};
use crate::rules::answer::working::{Attempt, Part, Unplaced, Working};
use crate::rules::compute::{Expression, Function};

/// The fit of a calculation that has every period.
const WHOLE: f64 = 0.92;
/// The fit of one that lacks some, which is too low for it to be given as the figure.
const PARTIAL: f64 = 0.4;
/// The fit of a result that was to be set against its plan, which a table's columns may do.
const WITHOUT_PLAN: f64 = 0.45;
const MAX_ROWS: usize = 36;
const TOP_BY_DEFAULT: usize = 3;

/// Runs the plan on the series of the measures that it names. Silent where a stated figure is all that is asked for.
pub(crate) fn calculate(question: &Question, measures: &[Series]) -> Attempt {
    let operation = operation_of(question);
    let Some(series) = measures.first() else { return Attempt::Silent };
    let calculation = Calculation { question, series, operation };
    let result = match (operation, measures) {
        _ if is_by_label(question) => return Attempt::Silent,
        (Operation::Difference | Operation::Ratio | Operation::Share | Operation::Sum, [_, other])
            if question.plan.times.len() < 2 =>
        {
            calculation.against(other)
        }
        (Operation::Count, [_]) if !question.plan.thresholds.is_empty() => calculation.count(),
        _ if !question.plan.thresholds.is_empty() => Ok(None),
        (Operation::Lookup | Operation::Count, [_])
            if question.plan.times.len() == 2 && question.plan.goal == Goal::Truth =>
        {
            Calculation { operation: Operation::Difference, ..calculation }.change()
        }
        (Operation::Lookup | Operation::Count | Operation::Sum | Operation::List, [_]) if calculation.is_listing() => {
            calculation.list()
        }
        (Operation::Lookup | Operation::Count | Operation::Sum, [_]) if series.derivation.is_some() => {
            calculation.derived()
        }
        (Operation::Lookup | Operation::Count | Operation::Sum, [_]) => calculation.total(),
        (Operation::Mean | Operation::Median, [_]) => calculation.average(),
        (Operation::Highest | Operation::Lowest | Operation::Top, [_]) => calculation.extreme(),
        (Operation::Difference | Operation::PercentChange | Operation::Ratio, [_])
            if question.plan.basis != Basis::ResultAgainstPlan =>
        {
            calculation.change()
        }
        _ => Ok(None),
    };
    result.map_or_else(Attempt::Unplaced, |working| working.map_or(Attempt::Silent, Attempt::from))
}

/// Whether the words after "by" or "which" name something other than the measure.
fn is_by_label(question: &Question) -> bool {
    let Some(Group::Label(label)) = &question.plan.group else { return false };
    let measure = question.stems_of(&[WordRole::Cue]);
    label.stems.first().is_some_and(|stem| !measure.contains(stem))
        && question.plan.pieces.iter().any(|piece| piece.cue() == Some(Cue::Each) || piece.written.ends_with("which"))
}

/// A period with its figure.
type Row = (Period, Expression);
type Outcome = Result<Option<Working>, Box<Unplaced>>;

struct Calculation<'a> {
    question: &'a Question,
    series: &'a Series,
    operation: Operation,
}

impl Calculation<'_> {
    /// The figure for a time that no one fact states.
    fn total(&self) -> Outcome {
        let (plan, series) = (&self.question.plan, self.series);
        let adds = plan.pieces.iter().any(|piece| piece.cue() == Some(Cue::Operation(Operation::Sum)));
        let time = match (plan.range, &plan.times[..]) {
            (None, [only]) => *only,
            (None, []) if adds && series.is_flow => spanning(series.extent()),
            (Some(range), _) if series.is_flow => spanning(range),
            (None, [_, _, ..]) if self.operation == Operation::Sum && series.is_flow => {
                let expression = Expression::Apply(Function::Sum, self.each_named()?);
                return Ok(Some(self.working(format!("{} {} came to", series.label, self.when()), expression)));
            }
            _ => return Ok(None),
        };
        let covered = series.at(time);
        let is_stated = covered.as_ref().is_some_and(|covered| covered.periods == time.period.as_slice());
        // A level, or a time that has no name, may still be answered by a figure with no period.
        let is_left_to_facts =
            time.period.is_some() && time.frame.months() > 0 && (covered.is_none() || !series.is_flow);
        if is_stated || is_left_to_facts || !series.is_flow && covered.is_none() && time.period.is_some() {
            return Ok(None);
        }
        let covered = covered.ok_or_else(|| self.lacking(time.frame))?;
        let (first, last) = (covered.periods[0], covered.periods[covered.periods.len() - 1]);
        let when = Timeframe::from(first).joined(last.into());
        let verb = if series.is_flow { "came to" } else { "stood at" };
        let mut working = self.working(format!("{} {} {verb}", series.label, during(when)), covered.expression.clone());
        working.operation = if covered.periods.len() > 1 { Operation::Sum } else { Operation::Lookup };
        working.breakdown = series.grain(when).and_then(|grain| breakdown(grain, &series.each(grain, when), true));
        self.note_missing(&mut working, time.frame, &covered.periods);
        Ok(Some(working))
    }

    /// A formula's result for the time that is asked, or for the latest that has all its parts.
    fn derived(&self) -> Outcome {
        let (plan, series) = (&self.question.plan, self.series);
        let Some(derivation) = &series.derivation else { return Ok(None) };
        let asked = plan.range.map(spanning).or(plan.times.first().map(|time| self.on_record(*time)));
        let found = match asked {
            Some(time) => derivation.at(time, false).map(|expression| (time, expression)),
            None => series.periods().map(time_of).find_map(|time| Some((time, derivation.at(time, true)?))),
        };
        Ok(found.filter(|(_, expression)| expression.evaluate().is_ok()).map(|(time, expression)| {
            let mut working = self.working(format!("{} {} works out to", series.label, during(time.frame)), expression);
            working.operation = Operation::Derived;
            working.remarks.push("No source states it, so it is computed from its parts.".to_owned());
            working
        }))
    }

    /// Whether the answer is a figure for each of several periods, since they are asked for or cannot be made into one.
    fn is_listing(&self) -> bool {
        let (plan, series) = (&self.question.plan, self.series);
        let is_several = plan
            .timeframe()
            .is_some_and(|frame| series.grain(frame).is_some_and(|grain| grain.months() < frame.months()));
        let is_several = is_several && (series.derivation.is_none() || self.operation == Operation::List);
        let is_stated =
            matches!(plan.times[..], [time] if plan.range.is_none() && series.at(time).is_some_and(|it| it.is_whole));
        let is_by_period = matches!(plan.group, Some(Group::Period(_)))
            && plan.pieces.iter().any(|piece| piece.written.starts_with("by ") || piece.written.contains("each "));
        is_by_period
            || plan.times.len() > 1 && plan.range.is_none() && self.operation != Operation::Sum
            || is_several
                && (self.operation == Operation::List
                    || !is_stated && !series.is_flow && (plan.range.is_some() || !series.is_level))
    }

    fn list(&self) -> Outcome {
        let plan = &self.question.plan;
        let (length, rows) =
            match plan.times.iter().map(|time| self.on_record(*time).period).collect::<Option<Vec<_>>>() {
                Some(periods) if periods.len() > 1 && plan.range.is_none() && plan.group.is_none() => {
                    (periods[0].length(), periods.into_iter().zip(self.each_named()?).collect())
                }
                _ => self.rows().map(|(length, _, rows)| (length, rows))?,
            };
        let all = Expression::Apply(Function::Sum, rows.iter().map(|(_, part)| part.clone()).collect());
        let mut working = self.working(format!("{} by {}", self.series.label, noun(length)), all);
        (working.operation, working.breakdown) = (Operation::List, breakdown(length, &rows, true));
        Ok(Some(working))
    }

    /// How many periods pass the thresholds.
    fn count(&self) -> Outcome {
        let (length, _, mut rows) = self.rows()?;
        let (compared, count) = (extent(&rows), rows.len());
        rows.retain(|(_, part)| {
            part.evaluate()
                .is_ok_and(|it| self.question.plan.thresholds.iter().all(|threshold| threshold.admits(it.to_f64())))
        });
        if rows.is_empty() {
            return self.list();
        }
        let opening = format!(
            "Of the {count} {}s of {} on record {}, that holds for",
            noun(length),
            self.series.label,
            during(compared)
        );
        let passing = rows.into_iter().map(|(_, part)| part).collect();
        Ok(Some(self.working(opening, Expression::Apply(Function::Count, passing))))
    }

    fn average(&self) -> Outcome {
        let (plan, series) = (&self.question.plan, self.series);
        if plan.inner.is_some() {
            return Err(self.unplaced(Part::Operation, self.question.plan.inner.unwrap_or(self.operation).to_string()));
        }
        let function = if self.operation == Operation::Mean { Function::Mean } else { Function::Median };
        let name = if self.operation == Operation::Mean { "average" } else { "median" };
        if plan.times.len() > 1 && plan.range.is_none() && self.asked_length().is_none() {
            let expression = Expression::Apply(function, self.each_named()?);
            return Ok(Some(self.working(format!("The {name} of {} {} was", series.label, self.when()), expression)));
        }
        let (length, frame, rows) = self.rows()?;
        let opening = format!("{name} {} per {} {} was", series.label, noun(length), during(extent(&rows)));
        let expression = Expression::Apply(function, rows.iter().map(|(_, part)| part.clone()).collect());
        let mut working = self.working(opening, expression);
        working.breakdown = breakdown(length, &rows, true);
        self.note_missing(&mut working, frame, &Vec::from_iter(rows.iter().map(|(period, _)| *period)));
        Ok(Some(working))
    }

    fn extreme(&self) -> Outcome {
        if let Some(inner) = self.question.plan.inner.filter(|inner| *inner != Operation::Count) {
            return Err(self.unplaced(Part::Operation, inner.to_string()));
        }
        let (length, _, mut rows) = self.rows()?;
        let (compared, count) = (extent(&rows), rows.len());
        let mut shown = breakdown(length, &rows, true);
        rows.sort_by_cached_key(|(_, expression)| expression.evaluate().ok().map(|measure| measure.number));
        let end = if self.operation == Operation::Lowest { "lowest" } else { "highest" };
        if self.operation != Operation::Lowest {
            rows.reverse();
        }
        let limit =
            self.question.plan.limit.unwrap_or(if self.operation == Operation::Top { TOP_BY_DEFAULT } else { 1 });
        if limit > 1 {
            shown = breakdown(length, &rows[..limit.min(count)], false);
        }
        let (period, expression) = rows.swap_remove(0);
        let mut working =
            self.working(format!("{} was {end} in {}, at", self.series.label, period.in_words()), expression);
        working.remarks.push(format!("That is of the {count} {}s on record {}.", noun(length), during(compared)));
        working.breakdown = shown;
        Ok(Some(working))
    }

    /// From one time to a later one.
    fn change(&self) -> Outcome {
        if let Some(inner) = self.question.plan.inner.filter(|inner| *inner != Operation::Count) {
            return Err(self.unplaced(Part::Operation, inner.to_string()));
        }
        let Some((from, to)) = self.ends() else { return Ok(None) };
        let parts = vec![self.whole(self.series, to)?.expression, self.whole(self.series, from)?.expression];
        let (function, name) = match self.operation {
            Operation::PercentChange => (Function::PercentChange, "change"),
            Operation::Ratio => (Function::Ratio, "ratio"),
            _ => (Function::Difference, "change"),
        };
        let (label, before, after) = (&self.series.label, from.frame.in_words(), to.frame.in_words());
        let opening = match function {
            Function::Ratio => format!("The {name} of {label} in {after} to that in {before} was"),
            _ => format!("The {name} in {label} from {before} to {after} was"),
        };
        let other = if function == Function::PercentChange { Function::Difference } else { Function::PercentChange };
        let also = Expression::Apply(other, parts.clone()).evaluate().ok().filter(|_| function != Function::Ratio);
        let mut working = self.working(opening, Expression::Apply(function, parts));
        if let Some(mut also) = also.filter(|_| self.series.latest().unit() != "percent") {
            let direction = if also.number.is_sign_negative() { "down" } else { "up" };
            also.number = also.number.abs();
            working.remarks.push(format!("That is {direction} {}.", also.in_words()));
        }
        let between = from.frame.joined(to.frame);
        working.breakdown =
            self.series.grain(between).and_then(|grain| breakdown(grain, &self.series.each(grain, between), true));
        Ok(Some(working))
    }

    /// The two times of a change. One that is not named is the latest on record, or the one before the other.
    fn ends(&self) -> Option<(AskedTime, AskedTime)> {
        let plan = &self.question.plan;
        let mut times: Vec<_> = plan.times.iter().map(|time| self.on_record(*time)).collect();
        times.sort_by_key(|time| time.frame.last);
        let latest = |length| self.series.each(length, self.series.extent()).pop().map(|(period, _)| time_of(period));
        let before = |time: AskedTime| {
            let period = time.period?;
            let steps = plan.step.map_or(1, |step| (step.months() / period.months()).max(1));
            period.shifted(-(steps as i32)).map(time_of)
        };
        match times[..] {
            [from, .., to] => Some((from, to)),
            [from] if plan.range.is_some() => Some((from, latest(from.period?.length())?)),
            [to] if to.period.is_some() => Some((before(to)?, to)),
            [within] => {
                let rows = self.series.each(self.series.grain(within.frame)?, within.frame);
                Some((time_of(rows.first()?.0), time_of(rows.last()?.0))).filter(|(from, to)| from != to)
            }
            [] => {
                let to = latest(
                    self.asked_length()
                        .or(plan.step.filter(|step| latest(*step).is_some()))
                        .or(self.series.grain(self.series.extent()))?,
                )?;
                Some((before(to)?, to))
                    .filter(|(from, _)| self.series.at(*from).is_some_and(|covered| covered.is_whole))
            }
        }
    }

    /// One measure against another, for the time that is asked or the latest that both have.
    fn against(&self, other: &Series) -> Outcome {
        let plan = &self.question.plan;
        let time = match (plan.range, plan.times.first()) {
            (Some(range), _) => spanning(range),
            (None, Some(time)) => self.on_record(*time),
            (None, None) => latest_in_common(&[self.series, other]).ok_or_else(|| self.lacking(other.extent()))?,
        };
        let parts = vec![self.whole(self.series, time)?.expression, self.whole(other, time)?.expression];
        let (function, link) = match self.operation {
            Operation::Ratio => (Function::Ratio, "divided by"),
            Operation::Share => (Function::Share, "as a share of"),
            Operation::Sum => (Function::Sum, "plus"),
            _ => (Function::Difference, "less"),
        };
        let opening = format!("{} {link} {} {} was", self.series.label, other.label, during(time.frame));
        Ok(Some(self.working(opening, Expression::Apply(function, parts))))
    }

    /// The periods that a mean or an extreme is taken over, their length, and the time that was asked for.
    fn rows(&self) -> Result<(Length, Timeframe, Vec<Row>), Box<Unplaced>> {
        let plan = &self.question.plan;
        let named = plan.times.iter().map(|time| self.on_record(*time).frame).reduce(Timeframe::joined);
        let frame = plan.range.or(named).unwrap_or(self.series.extent());
        let of_ends = plan.times.iter().filter_map(|time| time.period).nth(1).map(Period::length);
        let length = self.asked_length().or(of_ends).or(self.series.grain(frame)).ok_or_else(|| self.lacking(frame))?;
        let rows = self.series.each(length, frame);
        if rows.len() < 2 { Err(self.lacking(frame)) } else { Ok((length, frame, rows)) }
    }

    fn asked_length(&self) -> Option<Length> {
        let by_adjective = self.question.plan.pieces.iter().find_map(|piece| match piece.written.as_str() {
            "quarterly" => Some(Length::Quarter),
            "annual" | "annually" | "yearly" => Some(Length::Year),
            _ => None,
        });
        if let Some(Group::Period(length)) = self.question.plan.group { Some(length) } else { by_adjective }
    }

    /// A month or quarter that is named with no year is the latest of that name on record.
    fn on_record(&self, time: AskedTime) -> AskedTime {
        let is_named = |piece: &&Piece| {
            !["this", "last", "next", "current", "previous", "prior", "past"]
                .iter()
                .any(|word| piece.written.contains(word))
        };
        let named = self.question.plan.pieces.iter().filter(is_named).any(|piece| piece.time() == Some(time));
        let Some(mut period) = time.period.filter(|_| time.is_relative && named && time.frame.months() > 0) else {
            return time;
        };
        while period.first_day() > self.series.extent().last {
            let Some(earlier) = period.shifted(-(12 / period.months() as i32)) else { break };
            period = earlier;
        }
        time_of(period)
    }

    fn each_named(&self) -> Result<Vec<Expression>, Box<Unplaced>> {
        let times = self.question.plan.times.iter();
        times.map(|time| Ok(self.whole(self.series, self.on_record(*time))?.expression)).collect()
    }

    fn whole(&self, series: &Series, time: AskedTime) -> Result<Covered, Box<Unplaced>> {
        series.at(time).filter(|covered| covered.is_whole).ok_or_else(|| lacking(series, time.frame))
    }

    fn when(&self) -> String {
        let names = self.question.plan.times.iter().map(|time| self.on_record(*time).frame.in_words());
        format!("in {}", joined(&Vec::from_iter(names)))
    }

    fn working(&self, opening: String, expression: Expression) -> Working {
        let mut working = Working::new(capitalised(&opening), self.operation, expression, WHOLE);
        if self.question.plan.basis == Basis::ResultAgainstPlan {
            working.fit = WITHOUT_PLAN;
            working
                .gaps
                .push("This is the result alone: no plan for that time was found to set it against.".to_owned());
        }
        if self.question.plan.looks_ahead() {
            working.remarks.push("These are expectations, not results.".to_owned());
        }
        working
    }

    /// Months that have not been reported yet, of a time that is still running, are not missing.
    fn note_missing(&self, working: &mut Working, asked: Timeframe, periods: &[Period]) {
        let plan = &self.question.plan;
        let is_open_at_start = plan.times.is_empty() || plan.times.iter().all(|time| time.frame.first > asked.first);
        let first = if is_open_at_start { periods[0].first_day() } else { asked.first };
        let is_running = asked.last >= self.question.today && !plan.looks_ahead();
        let last = if is_running { periods[periods.len() - 1].last_day() } else { asked.last };
        let missing = months_between(first, last).filter(|month| !periods.iter().any(|period| period.contains(*month)));
        let missing: Vec<_> = missing.collect();
        if let [first, .., last] | [first @ last] = missing[..] {
            let which = match missing.len() {
                ..=3 => joined(&Vec::from_iter(missing.iter().map(|month| month.in_words()))),
                count => format!("{count} months between {} and {}", first.in_words(), last.in_words()),
            };
            working.gaps.push(format!("No source states {} for {which}.", self.series.label));
            if !plan.times.is_empty() {
                working.gaps.push(format!("So this is not the figure for all of {}.", asked.in_words()));
                working.fit = PARTIAL;
            }
        }
    }

    fn lacking(&self, frame: Timeframe) -> Box<Unplaced> {
        lacking(self.series, frame)
    }

    fn unplaced(&self, part: Part, words: String) -> Box<Unplaced> {
        Box::new(Unplaced { part, words: words.replace('_', " "), ..*self.lacking(self.series.extent()) })
    }
}

/// Says that a series has nothing for a time, and what it has.
pub(crate) fn lacking(series: &Series, frame: Timeframe) -> Box<Unplaced> {
    Box::new(Unplaced {
        part: Part::Period,
        words: frame.in_words(),
        near: vec![format!("{} {}", series.label, during(series.extent()))],
        near_cells: Vec::new(),
        sources: vec![series.latest().source],
        closeness: 0.8,
    })
}

/// The latest period for which each of these series has a whole figure.
pub(crate) fn latest_in_common(series: &[&Series]) -> Option<AskedTime> {
    let first = series.first()?;
    let lengths = [Length::Year, Length::Quarter, Length::Month];
    let periods = lengths.into_iter().flat_map(|length| first.each(length, first.extent())).map(|(period, _)| period);
    let is_common =
        |period: &Period| series.iter().all(|other| other.at(time_of(*period)).is_some_and(|it| it.is_whole));
    periods.filter(is_common).max().map(time_of)
}

/// "In 2025", or "from January 2025 to May 2025".
pub(crate) fn during(frame: Timeframe) -> String {
    let words = frame.in_words();
    format!("{} {words}", if words.contains(" to ") { "from" } else { "in" })
}

fn spanning(frame: Timeframe) -> AskedTime {
    AskedTime { frame, period: frame.period(), is_relative: false }
}

fn extent(rows: &[Row]) -> Timeframe {
    rows.iter().map(|(period, _)| Timeframe::from(*period)).fold(rows[0].0.into(), Timeframe::joined)
}

fn months_between(first: NaiveDate, last: NaiveDate) -> impl Iterator<Item = Period> {
    let months = std::iter::successors(crate::text::calendar::around(first, Length::Month), |month| month.shifted(1));
    months.take_while(move |month| month.first_day() <= last)
}

fn noun(length: Length) -> &'static str {
    match length {
        Length::Year => "year",
        Length::Quarter => "quarter",
        Length::Month => "month",
    }
}

fn breakdown(length: Length, rows: &[Row], is_series: bool) -> Option<Breakdown> {
    let left_out = rows.len().saturating_sub(MAX_ROWS);
    let shown = if is_series { &rows[left_out..] } else { &rows[..rows.len() - left_out] };
    let row = |(period, expression): &Row| {
        Some(BreakdownRow { label: period.in_words(), number: expression.evaluate().ok()?.to_f64() })
    };
    let unit = rows.get(1)?.1.evaluate().ok()?.unit;
    Some(Breakdown {
        by: noun(length).to_owned(),
        unit,
        is_series,
        rows: shown.iter().filter_map(row).collect(),
        left_out,
    })
}
