//! All the facts of one label, and the value that they give for any run of time.

use chrono::{Days, NaiveDate};
use mcp_core::search::words;

use super::assertion::{Assertion, Base, Manner, Mood, Role, Timed, months_before};
use super::recorded::{Recorded, Standing, Version};
use crate::domain::fact::{Modality, Predicate};
use crate::domain::figure::Operation;
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::domain::time::{Length, Period, Timeframe};
use crate::rules::compute::Function;
use crate::rules::reconcile::conflict::Comparison;
use crate::rules::wording::{dispute_reason, owned_label};
use crate::text::calendar::around;
use crate::vocabulary::{Timing, Vocabulary};

/// A figure with no period that is stated this soon after a period is taken to be for it.
const DAYS_TO_REPORT: u64 = 15;
const MAX_FORMER_VALUES: usize = 36;
/// The declared figures, other than money going out, of which less is better.
const COSTS: [&str; 3] = ["churn", "cac", "debt"];

#[derive(Debug)]
pub(crate) struct Series<'a> {
    vocabulary: &'a Vocabulary,
    /// In order of precedence, each with the status that it had at the time of asking.
    facts: Vec<&'a Statement>,
    /// The facts that a person has let stand side by side.
    accepted: &'a [Statement],
    label: String,
    /// None for a label that the vocabulary does not declare, unless its words show that it is a level.
    timing: Option<Timing>,
    /// Whether the vocabulary can tell if its months add up.
    knows_timing: bool,
    is_rate: bool,
    is_cost: bool,
    today: NaiveDate,
}

impl<'a> Series<'a> {
    /// The series of those `facts` that are in this mood. None if there are none.
    pub(crate) fn new(
        (facts, accepted): (&'a [Statement], &'a [Statement]),
        mood: &Mood,
        fits_unit: &dyn Fn(&str) -> bool,
        today: NaiveDate,
        vocabulary: &'a Vocabulary,
    ) -> Option<Self> {
        let is_in_mood = |statement: &&Statement| match (mood, statement.fact.modality) {
            (Mood::Actual | Mood::Denied, Modality::Actual) | (Mood::Forecast, Modality::Forecast) => true,
            (Mood::Conditional(stems), Modality::Conditional) => {
                let own = words(statement.fact.condition.as_deref().unwrap_or_default());
                own.iter().filter(|stem| stems.contains(stem)).count() * 2 >= own.len().min(stems.len()).max(1)
            }
            _ => false,
        };
        let mut facts: Vec<_> =
            facts.iter().filter(|statement| statement.fact.value.as_quantity().is_some()).filter(is_in_mood).collect();
        for preferred in
            [&(|statement: &&Statement| fits_unit(statement.unit())) as &dyn Fn(&&Statement) -> bool, &|statement| {
                !statement.is_research()
            }]
        {
            if facts.iter().any(preferred) {
                facts.retain(preferred);
            }
        }
        facts.sort_by(|left, right| left.precedence(right));
        let sample = *facts.first()?;
        let predicate: &Predicate = &sample.fact.predicate;
        let entry = vocabulary.entry(predicate);
        Some(Self {
            label: owned_label(sample, &vocabulary.full_label(predicate)),
            timing: entry
                .map(|entry| entry.timing)
                .or((vocabulary.adds_up(predicate) == Some(false)).then_some(Timing::Level)),
            knows_timing: vocabulary.adds_up(predicate).is_some(),
            is_rate: entry.is_some_and(|entry| entry.is_rate),
            is_cost: entry.is_some_and(|entry| entry.is_outflow) || COSTS.contains(&predicate.topic()),
            vocabulary,
            facts,
            accepted,
            today,
        })
    }

    /// The value for the time that an assertion is about.
    pub(crate) fn of(&self, assertion: &Assertion) -> Option<Recorded> {
        let is_level = self.timing.is_some_and(|timing| timing != Timing::Flow);
        if assertion.topic.is_selection && is_level && self.facts[0].unit() == "count" {
            return None;
        }
        let found = match assertion.time {
            Timed::Unplaced(_) => None,
            Timed::Latest if assertion.manner.summary.is_some_and(|summary| summary != Function::Mean) => {
                self.over(None, assertion.manner)
            }
            Timed::Latest if matches!(assertion.role, Role::Level) => self.latest_or_overtaken(),
            Timed::Latest => self.latest(),
            Timed::Implied(_) if self.timing == Some(Timing::Current) => self.latest(),
            Timed::Implied(frame) => {
                let undated = || self.latest().filter(|latest| latest.frame.is_some_and(|frame| frame.months() == 0));
                self.at(frame, assertion.manner).or_else(undated)
            }
            Timed::Stated(frame) => self.at(frame, assertion.manner),
        }?;
        // "$600k a year" is not the revenue of a month.
        let months = found.frame.map_or(0, Timeframe::months);
        let is_other_rate = assertion.manner.per.is_some_and(|per| match per {
            Length::Month => months > 1 && found.operation == Operation::Lookup && self.timing == Some(Timing::Flow),
            per => per.months() != months && (self.is_rate || !is_level),
        });
        (!is_other_rate).then_some(found)
    }

    /// The value that `new` is compared with.
    pub(crate) fn before(&self, new: Option<Timeframe>, base: &Base, manner: Manner) -> Option<Recorded> {
        match (base, new) {
            (Base::Previous, Some(day)) if day.months() == 0 => self.up_to(day.first.pred_opt()?, i64::MAX),
            (Base::MonthsBack(months), Some(day)) if day.months() == 0 => {
                self.at(months_before(around(day.last, Length::Month)?.into(), *months as i32)?, manner)
            }
            _ => self.at(base.frame_before(new)?, manner),
        }
    }

    pub(crate) fn at(&self, frame: Timeframe, manner: Manner) -> Option<Recorded> {
        let is_flow =
            self.timing == Some(Timing::Flow) || self.timing.is_none() && (self.knows_timing || !manner.is_closing);
        let is_monthly = manner.per == Some(Length::Month) && is_flow;
        if frame.months() > 1 && (manner.summary.is_some() || is_monthly) && !self.label.contains("average") {
            return self.over(Some(frame), manner).or_else(|| self.own(frame).filter(|_| self.is_rate));
        }
        let closing =
            || self.of_facts(|fact| fact.fact.period.is_some_and(|period| period.last_day() == frame.last), frame);
        let window = frame.first..=frame.last + Days::new(DAYS_TO_REPORT);
        let stated_then = || {
            let within = |fact: &Statement| fact.fact.period.is_none() && window.contains(&fact.date());
            self.of_facts(within, Timeframe::day(self.facts.iter().find(|fact| within(fact))?.date()))
        };
        self.own(frame).or_else(|| match frame.months() {
            0 if is_flow => None,
            0 => closing().or_else(|| self.up_to(frame.last, WINDOW_DAYS)),
            _ if self.timing == Some(Timing::Flow) => self.added_up(frame),
            _ if is_flow => self.added_up(frame).or_else(|| stated_then().filter(|_| frame.months() == 1)),
            2.. if self.is_rate => None,
            _ => closing().or_else(stated_then),
        })
    }

    /// The periods that it has a value for, in order.
    pub(crate) fn periods(&self) -> Vec<Period> {
        let mut periods: Vec<_> =
            self.facts.iter().filter(|fact| fact.is_active()).filter_map(|fact| fact.fact.period).collect();
        periods.sort();
        periods.dedup();
        periods
    }

    pub(crate) fn label(&self) -> &str {
        &self.label
    }

    /// The facts that name this very period. A fiscal year is named by its number alone.
    pub(crate) fn own(&self, frame: Timeframe) -> Option<Recorded> {
        let is_fiscal = frame.months() == 12 && frame.period().is_none() && frame.last < self.today;
        let period =
            frame.period().or(Period::year(frame.year)
                .filter(|_| is_fiscal && self.periods().iter().all(|period| period.months() > 1)))?;
        self.of_facts(|fact| fact.fact.period == Some(period), frame)
    }

    pub(crate) fn latest(&self) -> Option<Recorded> {
        self.up_to(NaiveDate::MAX, i64::MAX).or_else(|| self.of_facts(|_| true, Timeframe::day(self.facts[0].date())))
    }

    /// The latest value, with those of all earlier times as former.
    fn latest_or_overtaken(&self) -> Option<Recorded> {
        let mut latest = self.latest()?;
        let earlier =
            self.facts.iter().filter(|fact| latest.frame.is_some_and(|frame| fact.described_day() < frame.last));
        let former: Vec<_> = earlier
            .filter_map(|fact| Version::of_fact(fact, &self.label, Standing::Former))
            .take(MAX_FORMER_VALUES)
            .collect();
        latest.versions.extend(former);
        Some(latest)
    }

    /// The last value for a time up to `day`, and at most so many days before it.
    fn up_to(&self, day: NaiveDate, days: i64) -> Option<Recorded> {
        let known = self.facts.iter().filter(|fact| fact.withdrawal.is_none() && fact.described_day() <= day);
        let last = known.rev().max_by_key(|fact| {
            (fact.fact.period.is_some() || !fact.fact.undated, fact.described_day(), fact.fact.period)
        })?;
        let is_recent = days == i64::MAX || (day - last.described_day()).num_days() <= days;
        let frame = last.fact.period.map_or(Timeframe::day(last.date()), Timeframe::from);
        let is_alike = |fact: &Statement| {
            fact.fact.period == last.fact.period && (fact.fact.period.is_some() || fact.date() <= last.date())
        };
        self.of_facts(is_alike, frame).filter(|_| is_recent)
    }

    /// The sum of the periods that fill `frame` without a gap. One that is still running ends with the last result.
    fn added_up(&self, frame: Timeframe) -> Option<Recorded> {
        let (periods, mut parts, mut day) = (self.periods(), Vec::new(), frame.first);
        while day <= frame.last {
            let starting = periods.iter().filter(|period| period.first_day() == day && period.last_day() <= frame.last);
            match starting.max_by_key(|period| period.months()) {
                Some(period) => {
                    parts.push(self.own((*period).into())?);
                    day = period.last_day().succ_opt()?;
                }
                None if frame.last >= self.today && periods.iter().all(|period| period.first_day() < day) => break,
                None => return None,
            }
        }
        let sum = Recorded::combined(Function::Sum, Operation::Sum, &Vec::from_iter(&parts));
        let frame = Timeframe::between(frame.first, day.pred_opt()?);
        sum.filter(|_| self.facts[0].unit() != "percent").map(|sum| Recorded {
            frame: Some(frame),
            is_sure: self.knows_timing,
            ..sum
        })
    }

    /// The mean, the highest or the lowest of the months in `frame`, or of all.
    fn over(&self, frame: Option<Timeframe>, manner: Manner) -> Option<Recorded> {
        let mut months: Vec<Timeframe> =
            self.periods().into_iter().filter(|period| period.months() == 1).map(Into::into).collect();
        months.retain(|month| frame.is_none_or(|frame| frame.contains(*month)));
        let covered = months.iter().copied().reduce(Timeframe::joined)?;
        let is_whole = frame.is_none_or(|frame| {
            frame.months() as usize == months.len() || frame.last >= self.today && covered.first == frame.first
        });
        let parts: Vec<_> =
            months.into_iter().map(|month| self.own(month)).collect::<Option<_>>().filter(|_| is_whole)?;
        let (function, operation) = match manner.summary {
            Some(Function::Highest) => (Function::Highest, Operation::Highest),
            Some(Function::Lowest) => (Function::Lowest, Operation::Lowest),
            _ => (Function::Mean, Operation::Mean),
        };
        Some(Recorded { frame: Some(covered), ..Recorded::combined(function, operation, &Vec::from_iter(&parts))? })
    }

    /// Weighs the facts that are `wanted`, which all speak of one time or have no period.
    fn of_facts(&self, wanted: impl Fn(&Statement) -> bool, frame: Timeframe) -> Option<Recorded> {
        let facts: Vec<&Statement> = self.facts.iter().copied().filter(|fact| wanted(fact)).collect();
        let unit = facts.first()?.unit();
        let (stated, withdrawn): (Vec<&Statement>, Vec<&Statement>) = facts
            .iter()
            .filter(|fact| fact.unit() == unit)
            .partition(|fact| fact.withdrawal.is_none() || fact.is_active());
        let stated: Vec<Statement> = stated.into_iter().cloned().collect();
        let comparison = Comparison::for_group(facts[0], self.accepted, self.vocabulary);
        let values = Comparison { tolerance: 0.0, ..Comparison::default() }.sort_into_sides(stated.clone());
        let standing =
            |lead: &Statement| match values.first().map(|side| (&side[0], side.iter().map(Statement::date).max())) {
                Some((first, _)) if first.number == lead.number => Standing::Current,
                Some((first, _))
                    if lead.fact.period.is_some() && lead.group == first.group && !comparison.conflict(first, lead) =>
                {
                    Standing::Current
                }
                Some((_, day)) if Some(lead.date()) >= day => Standing::Rival,
                _ => Standing::Former,
            };
        let leads = values.iter().map(|side| (&side[0], standing(&side[0])));
        let mut versions: Vec<_> = (leads.chain(withdrawn.into_iter().map(|fact| (fact, Standing::Former))))
            .filter_map(|(fact, standing)| Version::of_fact(fact, &self.label, standing))
            .take(MAX_FORMER_VALUES)
            .collect();
        versions.sort_by_key(|version| version.standing);
        let sides = comparison.sides(&Vec::from_iter(
            stated.iter().filter(|fact| fact.is_active() && fact.group == facts[0].group).cloned(),
        ));
        let dispute = (!sides.is_empty()).then(|| {
            let reason = dispute_reason(&self.vocabulary.full_label(&facts[0].fact.predicate), &sides);
            (reason, sides.iter().map(|side| side[0].clone()).collect())
        });
        Some(Recorded {
            label: self.label.clone(),
            frame: Some(frame),
            operation: Operation::Lookup,
            versions,
            disputes: Vec::from_iter(dispute),
            is_cost: self.is_cost,
            is_sure: true,
        })
    }
}

impl Base {
    /// The run of time that it names, for a figure that is for `new`.
    pub(crate) fn frame_before(&self, new: Option<Timeframe>) -> Option<Timeframe> {
        match self {
            Self::At(frame) => Some(*frame),
            Self::Unstated | Self::Previous => months_before(new?, new?.months().max(1) as i32),
            Self::MonthsBack(months) => months_before(new?, *months as i32),
            Self::Plan => new,
            Self::Unplaced(_) => None,
        }
    }
}
