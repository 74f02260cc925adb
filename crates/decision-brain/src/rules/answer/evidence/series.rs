//! One measure's facts over time, and the figure that they give for any run of months.

use super::derivation::Derivation;
use super::selection::is_ahead;
use crate::domain::fact::Predicate;
use crate::domain::statement::Statement;
use crate::domain::time::{Length, Period, Timeframe};
use crate::rules::answer::question::AskedTime;
use crate::rules::compute::{Expression, Function, Operand};
use crate::rules::wording::owned_label;
use crate::text::calendar::around;
use crate::vocabulary::timing::is_outflow;

/// The results, or the expectations, of one subject and predicate that have a period.
#[derive(Debug, Clone)]
pub(crate) struct Series {
    pub label: String,
    pub is_flow: bool,
    /// Whether it is known to stand at a level, so that its figure at the end of a time is that time's.
    pub is_level: bool,
    /// In one unit, and in order of time. Never empty.
    points: Vec<(Period, Statement)>,
    /// Set if no fact states it. The points are then those of its parts, which tell what times there may be figures for.
    pub derivation: Option<Box<Derivation>>,
}

/// Which facts make a series.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wanted {
    pub looks_ahead: bool,
    /// Whether one with no period counts for the month in which it was stated, as "we have $900k" does.
    pub takes_undated: bool,
}

/// A series' figure for some time.
#[derive(Debug, Clone)]
pub(crate) struct Covered {
    pub expression: Expression,
    /// The periods that it is made of, in order.
    pub periods: Vec<Period>,
    /// Whether they leave none of that time out.
    pub is_whole: bool,
}

impl Series {
    /// The series among the leading facts of a predicate's groups. None if no fact of that tense has a period.
    pub(crate) fn of(label: &str, adds_up: Option<bool>, mut leaders: Vec<Statement>, wanted: Wanted) -> Option<Self> {
        let month_of = |leader: &Statement| around(leader.date(), Length::Month).filter(|_| wanted.takes_undated);
        let period_of = |leader: &Statement| leader.fact.period.or_else(|| month_of(leader));
        leaders.retain(|leader| {
            is_ahead(leader) == wanted.looks_ahead
                && !leader.is_conditional()
                && period_of(leader).is_some()
                && leader.fact.value.as_quantity().is_some_and(|quantity| quantity.max.is_none())
        });
        let latest = (leaders.iter())
            .max_by_key(|leader| (!leader.is_research(), !leader.fact.value.lacks_currency(), leader.fact.period))?
            .clone();
        leaders.retain(|leader| leader.unit() == latest.unit() && leader.is_research() == latest.is_research());
        let mut points: Vec<_> = leaders.into_iter().filter_map(|leader| Some((period_of(&leader)?, leader))).collect();
        points.sort_by_key(|(period, leader)| (*period, leader.fact.period.is_none()));
        points.dedup_by_key(|(period, _)| *period);
        // A rate for one month is not the year's, whereas the cash at its end is.
        let [is_flow, is_level] = [true, false].map(|kind| adds_up == Some(kind) && latest.unit() != "percent");
        Some(Self { label: owned_label(&latest, label), is_flow, is_level, points, derivation: None })
    }

    /// None if none of the parts is on record.
    pub(crate) fn derived(derivation: Derivation) -> Option<Self> {
        let mut points: Vec<_> = derivation.parts.values().flat_map(|part| part.points.clone()).collect();
        points.sort_by_key(|(period, statement)| (*period, statement.number));
        points.dedup_by_key(|(period, _)| *period);
        let label = owned_label(&points.first()?.1, derivation.term.names.first()?);
        Some(Self { label, is_flow: false, is_level: false, points, derivation: Some(Box::new(derivation)) })
    }

    /// Its periods, the latest first.
    pub(crate) fn periods(&self) -> impl Iterator<Item = Period> {
        self.points.iter().rev().map(|(period, _)| *period)
    }

    pub(crate) fn latest(&self) -> &Statement {
        &self.points[self.points.len() - 1].1
    }

    pub(crate) fn predicate(&self) -> &Predicate {
        &self.latest().fact.predicate
    }

    /// From the start of its first period to the end of its last.
    pub(crate) fn extent(&self) -> Timeframe {
        let frames = self.points.iter().map(|(period, _)| Timeframe::from(*period));
        frames.fold(self.points[0].0.into(), Timeframe::joined)
    }

    /// The length of the shortest periods that lie within a time.
    pub(crate) fn grain(&self, frame: Timeframe) -> Option<Length> {
        self.within(frame).map(|(period, _)| period.length()).min_by_key(|length| length.months())
    }

    /// The figure for a time: the one stated for it, a flow's parts added up, or the level at its end.
    pub(crate) fn at(&self, time: AskedTime) -> Option<Covered> {
        if let Some(derivation) = &self.derivation {
            let expression = derivation.at(time, false)?;
            return Some(Covered { expression, periods: Vec::from_iter(time.period), is_whole: true });
        }
        let is_day = time.frame.months() == 0;
        let stated = self.points.iter().find(|(period, _)| Some(*period) == time.period && !is_day);
        if let Some(point) = stated {
            return Some(self.covered(&[point], true));
        }
        if self.is_flow {
            return self.added_up(time.frame);
        }
        let ends = |(period, _): &&(Period, Statement)| period.last_day();
        let mut by_then =
            self.points.iter().filter(|point| (time.frame.first..=time.frame.last).contains(&ends(point)));
        let last = by_then.next_back()?;
        Some(self.covered(&[last], ends(&last) == time.frame.last && self.is_level))
    }

    /// The figure of each whole period of this length within a time.
    pub(crate) fn each(&self, length: Length, frame: Timeframe) -> Vec<(Period, Expression)> {
        let mut periods: Vec<_> =
            self.within(frame).filter_map(|(period, _)| around(period.last_day(), length)).collect();
        periods.dedup();
        periods.retain(|period| frame.contains((*period).into()));
        let whole =
            |period: Period| Some((period, self.at(time_of(period)).filter(|covered| covered.is_whole)?.expression));
        periods.into_iter().filter_map(whole).collect()
    }

    fn within(&self, frame: Timeframe) -> impl Iterator<Item = &(Period, Statement)> {
        self.points.iter().filter(move |(period, _)| frame.contains((*period).into()))
    }

    /// Takes the longest periods first, so that a quarter and its months are not both counted.
    fn added_up(&self, frame: Timeframe) -> Option<Covered> {
        let mut inside: Vec<_> = self.within(frame).collect();
        inside.sort_by_key(|(period, _)| (period.first_day(), std::cmp::Reverse(period.months())));
        inside.dedup_by(|(later, _), (earlier, _)| earlier.contains(*later));
        let months: u32 = inside.iter().map(|(period, _)| period.months()).sum();
        (months > 0).then(|| self.covered(&inside, months == frame.months()))
    }

    fn covered(&self, points: &[&(Period, Statement)], is_whole: bool) -> Covered {
        let operands = points.iter().filter_map(|(period, statement)| Operand::of_fact(statement, period.in_words()));
        // A sheet that shows all of a cost in brackets does not mean that it is below zero.
        let is_below_zero =
            |(_, point): &(Period, Statement)| point.fact.value.as_quantity().is_some_and(|it| it.number <= 0.0);
        let is_bracketed = is_outflow(&self.predicate().topic_stems()) && self.points.iter().all(is_below_zero);
        let by_size = |mut operand: Operand| {
            if is_bracketed {
                operand.measure.number = operand.measure.number.abs();
            }
            Expression::from(operand)
        };
        let mut parts: Vec<_> = operands.map(by_size).collect();
        let expression = if parts.len() == 1 { parts.remove(0) } else { Expression::Apply(Function::Sum, parts) };
        Covered { expression, periods: points.iter().map(|(period, _)| *period).collect(), is_whole }
    }
}

/// A period, as if a question had named it.
pub(crate) fn time_of(period: Period) -> AskedTime {
    AskedTime { frame: period.into(), period: Some(period), is_relative: false }
}
