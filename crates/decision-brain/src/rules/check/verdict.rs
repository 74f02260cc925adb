//! Compares what a draft asserts with what the record has, and says why.

use mcp_core::wording::capitalised;

use super::assertion::{Assertion, Base, Direction, Mood, Role, Timed};
use super::cited::Cited;
use super::recorded::{Recorded, Standing, Version};
use super::stated::{Hedge, Stated, StatedUnit};
use crate::domain::brief::Citation;
use crate::domain::fact::Quantity;
use crate::domain::figure::Verdict;
use crate::domain::figure::{Figure, Operation};
use crate::domain::time::Timeframe;
use crate::rules::compute::{Backing, Expression, Function};
use crate::text::wording::date;

/// What the record has on one assertion.
#[derive(Debug, Clone, Default)]
pub(crate) struct Evidence {
    /// The value for its own time.
    pub value: Option<Recorded>,
    /// What that may be compared with or is a share of, the likeliest first.
    pub others: Vec<Recorded>,
}

/// A verdict with its grounds.
#[derive(Debug, Clone)]
pub(crate) struct Judgement {
    pub verdict: Verdict,
    pub record: String,
    pub figure: Option<Figure>,
    pub disagreement: Option<String>,
    pub citations: Vec<Citation>,
}

/// One way to read an assertion: the value that its figure must then be, and the sign by which to turn that.
struct Reading {
    recorded: Recorded,
    /// The start of the sentence that gives the value.
    opening: String,
    sign: f64,
}

impl Judgement {
    pub(crate) fn unsupported(record: String) -> Self {
        Self { verdict: Verdict::Unsupported, record, figure: None, disagreement: None, citations: Vec::new() }
    }

    /// None if the evidence lacks a value that the assertion needs.
    pub(crate) fn of(assertion: &Assertion, evidence: &Evidence) -> Option<Self> {
        let judged: Vec<_> =
            readings(assertion, evidence).into_iter().map(|reading| (reading.weigh(assertion), reading)).collect();
        let best = [Verdict::Supported, Verdict::Outdated]
            .into_iter()
            .find_map(|wanted| judged.iter().find(|((verdict, _), _)| *verdict == wanted));
        let ((mut verdict, remark), reading) = best.or(judged.first()).map(|(weighed, reading)| (*weighed, reading))?;
        let (recorded, mut cited) = (&reading.recorded, Cited::default());
        let matching = recorded.versions.iter().find(|version| reading.admits(&assertion.stated, version));
        let shown = matching.filter(|version| version.standing == Standing::Current).or(recorded.current());
        let figure = shown.and_then(|version| cited.figure(&version.expression, recorded.operation));
        let mut record = match shown.zip(figure.as_ref()) {
            Some((version, figure)) => format!("{} {}.", reading.opening, in_words(version, figure)),
            None => format!("No figure for {} stands any more.", recorded.label),
        };
        if let Some(former) = matching.filter(|version| version.standing != Standing::Current) {
            record += &former_in_words(former, recorded, &mut cited);
        }
        record.extend(remark);
        if verdict == Verdict::Supported
            && let Some(against) = wrong_way(assertion, evidence, &mut cited)
        {
            (verdict, record) = (Verdict::Contradicted, record + &against);
        }
        if verdict != Verdict::Supported
            && (assertion.topic.is_guess || !recorded.is_sure)
            && verdict != Verdict::Unsupported
        {
            (verdict, record) = (Verdict::Unsupported, record + " The draft may mean another measure.");
        }
        if assertion.mood == Mood::Denied {
            (verdict, record) = (Verdict::Unsupported, record + " The draft denies or only supposes its figure.");
        }
        let disputes = recorded.disputes.iter().map(|(reason, sides)| {
            let markers = Vec::from_iter(sides.iter().map(|side| format!("[{}]", cited.fact(side))));
            format!("{reason} {}", markers.join(" "))
        });
        let disagreement = Some(disputes.collect::<Vec<_>>().join(" ")).filter(|reasons| !reasons.is_empty());
        Some(Self { verdict, record, figure, disagreement, citations: cited.citations })
    }
}

impl Reading {
    fn level(recorded: &Recorded, assertion: &Assertion) -> Self {
        let what = match recorded.operation {
            Operation::Mean => format!("The monthly average of {}", recorded.label),
            Operation::Highest => format!("The highest month of {}", recorded.label),
            Operation::Lowest => format!("The lowest month of {}", recorded.label),
            _ => capitalised(&recorded.label),
        };
        let expected = if assertion.mood == Mood::Forecast { "expected" } else { "on record" };
        let opening = format!("{what}{} is {expected} as", time_in_words(recorded.frame));
        // "A loss of -$3k" says the same thing twice.
        let is_turned = assertion.topic.is_loss && assertion.stated.number >= 0.0 && !recorded.label.contains("loss");
        Self { recorded: recorded.clone(), opening, sign: if is_turned { -1.0 } else { 1.0 } }
    }

    fn change(new: &Recorded, old: &Recorded, function: Function, assertion: &Assertion) -> Option<Self> {
        let operation = match function {
            Function::PercentChange => Operation::PercentChange,
            Function::Ratio => Operation::Ratio,
            _ => Operation::Difference,
        };
        let recorded = Recorded::combined(function, operation, &[new, old])?;
        let [from, to] = [old, new].map(|side| side.frame.map_or("the latest figure".to_owned(), Timeframe::in_words));
        let from = if assertion.base == Base::Plan { "its plan".to_owned() } else { from };
        let by = if function == Function::Ratio { "by a factor of" } else { "by" };
        let opening = format!("From {from} to {to}, {} changed {by}", new.label);
        let sign = match function {
            Function::Ratio => 1.0,
            _ if assertion.stated.is_signed => 1.0,
            _ => way_up(assertion, new).unwrap_or(1.0),
        };
        Some(Self { recorded, opening, sign })
    }

    fn admits(&self, stated: &Stated, version: &Version) -> bool {
        let Some(number) = version.number() else { return false };
        match (version.high, stated.high) {
            (None, _) => stated.admits(number * self.sign),
            (Some(high), Some(_)) => stated.admits(number) && stated.admits(high),
            (Some(_), None) => false,
        }
    }

    /// The verdict, and a sentence on why the record cannot tell.
    fn weigh(&self, assertion: &Assertion) -> (Verdict, Option<&'static str>) {
        let (stated, versions) = (&assertion.stated, &self.recorded.versions);
        let unit = versions.first().and_then(|version| version.expression.evaluate().ok()).map(|measure| measure.unit);
        if !unit.is_some_and(|unit| stated.unit.fits(&unit)) {
            return (Verdict::Unsupported, Some(" The draft gives it in another unit."));
        }
        let is_too_rough = |version: &Version| {
            let (low, claimed) = (version.number().unwrap_or(f64::NAN), stated.number * self.sign);
            (low - version.rounding..=version.high.unwrap_or(low) + version.rounding).contains(&claimed)
        };
        match versions.iter().find(|version| self.admits(stated, version)).map(|version| version.standing) {
            Some(Standing::Current) => (Verdict::Supported, None),
            Some(Standing::Former) => (Verdict::Outdated, None),
            Some(Standing::Rival) => (Verdict::Contradicted, None),
            None if self.recorded.current().is_none() => (Verdict::Unsupported, None),
            None if self.recorded.current().is_some_and(is_too_rough) && stated.hedge != Hedge::About => {
                (Verdict::Unsupported, Some(" That is too rough to confirm the draft's figure."))
            }
            None => (Verdict::Contradicted, None),
        }
    }
}

fn readings(assertion: &Assertion, Evidence { value, others }: &Evidence) -> Vec<Reading> {
    let changes = |new: &Recorded, functions: &[Function]| {
        let pairs = others.iter().flat_map(|old| functions.iter().map(move |function| (old, *function)));
        pairs.filter_map(|(old, function)| Reading::change(new, old, function, assertion)).collect()
    };
    match (&assertion.role, value) {
        (Role::Baseline, _) => others.iter().map(|old| Reading::level(old, assertion)).collect(),
        (_, None) => Vec::new(),
        (Role::Level, Some(value)) => vec![Reading::level(value, assertion)],
        (Role::Share(_), Some(part)) => Vec::from_iter(others.first().and_then(|whole| {
            let opening =
                format!("{}{} as a share of {} is", capitalised(&part.label), time_in_words(part.frame), whole.label);
            Some(Reading {
                recorded: Recorded::combined(Function::Share, Operation::Share, &[part, whole])?,
                opening,
                sign: 1.0,
            })
        })),
        (Role::Change, Some(new)) => {
            let is_percent =
                new.current().and_then(|new| new.expression.evaluate().ok()).is_some_and(|new| new.unit == "percent");
            match assertion.stated.unit {
                // "Churn fell 2%" is said of points as often as of a share.
                StatedUnit::Percent if is_percent => changes(new, &[Function::Difference, Function::PercentChange]),
                StatedUnit::Percent => changes(new, &[Function::PercentChange]),
                StatedUnit::Times | StatedUnit::Multiplied => changes(new, &[Function::Ratio]),
                _ => changes(new, &[Function::Difference]),
            }
        }
    }
}

/// 1 if the assertion says that the recorded number went up, and -1 if down.
fn way_up(assertion: &Assertion, recorded: &Recorded) -> Option<f64> {
    let is_turned = assertion.topic.is_loss && !recorded.label.contains("loss");
    let is_up = match assertion.direction? {
        Direction::Up => !is_turned,
        Direction::Down => is_turned,
        Direction::Better => !recorded.is_cost,
        Direction::Worse => recorded.is_cost,
        Direction::Either => return None,
    };
    Some(if is_up { 1.0 } else { -1.0 })
}

/// The sentence that says so, if "rose to $69k" has the right figure and the wrong direction.
fn wrong_way(assertion: &Assertion, evidence: &Evidence, cited: &mut Cited) -> Option<String> {
    let new = evidence.value.as_ref().filter(|_| matches!(assertion.role, Role::Level | Role::Baseline))?;
    let (way, number) = (way_up(assertion, new)?, new.current()?.number()?);
    let is_against =
        |old: &Recorded| old.current().and_then(Version::number).is_some_and(|old| (number - old) * way < 0.0);
    let old = evidence.others.first().filter(|_| evidence.others.iter().all(is_against))?;
    let [from, to] = [old, new].map(|side| {
        let figure = cited.figure(&side.current()?.expression, side.operation)?;
        Some(format!("{}{}", in_words(side.current()?, &figure), time_in_words(side.frame)))
    });
    Some(format!(" But it went {}, from {} to {}.", if way > 0.0 { "down" } else { "up" }, from?, to?))
}

fn in_words(version: &Version, figure: &Figure) -> String {
    match (&version.expression, version.high) {
        (Expression::Operand(_), None) => figure.formula.clone(),
        (Expression::Operand(_), max) => {
            format!("{} [{}]", Quantity { number: figure.number, max, unit: figure.unit.clone() }, figure.operands[0])
        }
        (expression, _) => format!(
            "{}: {}",
            expression.evaluate().map(|measure| measure.in_words()).unwrap_or_default(),
            figure.formula
        ),
    }
}

fn former_in_words(former: &Version, recorded: &Recorded, cited: &mut Cited) -> String {
    let Some(figure) = cited.figure(&former.expression, recorded.operation) else { return String::new() };
    let words = in_words(former, &figure);
    match &former.expression {
        Expression::Operand(operand) if let Backing::Fact(statement) = &operand.backing => {
            let period = time_in_words(statement.fact.period.map(Timeframe::from));
            let fate = statement
                .withdrawal
                .map(|withdrawal| format!(", and has been {}", withdrawal.name()))
                .unwrap_or_default();
            format!(" {words}{period} was stated on {}{fate}.", date(statement.date()))
        }
        _ => format!(" With figures that have since been restated it was {words}."),
    }
}

fn time_in_words(frame: Option<Timeframe>) -> String {
    match frame {
        Some(day) if day.months() == 0 => format!(" as of {}", day.in_words()),
        Some(frame) => format!(" for {}", frame.in_words()),
        None => String::new(),
    }
}

/// Why nothing can be said of an assertion. `bound` is the label that it means, and `near` those that it resembles.
pub(crate) fn lack_in_words(
    assertion: &Assertion,
    evidence: &Evidence,
    bound: Option<&str>,
    near: &[String],
) -> String {
    let words = assertion.topic.in_words();
    let kind = match assertion.mood {
        Mood::Forecast => "forecast",
        Mood::Conditional(_) => "figure under that condition",
        _ => "figure",
    };
    match (&assertion.time, &assertion.base, &evidence.value) {
        _ if !assertion.topic.has_measure() => "The draft does not say what this figure measures.".to_owned(),
        (Timed::Unplaced(time), ..) | (_, Base::Unplaced(time), Some(_)) => {
            format!("The time “{time}” could not be placed.")
        }
        (.., Some(value)) => match (&assertion.role, assertion.base.frame_before(value.frame)) {
            (Role::Share(whole), _) => {
                format!("The record has no figure for “{}”{}.", whole.in_words(), time_in_words(value.frame))
            }
            _ if assertion.base == Base::Plan => {
                format!("The record has no plan for {}{}.", value.label, time_in_words(value.frame))
            }
            _ if !evidence.others.is_empty() => {
                format!("That change of {} cannot be computed from the record.", value.label)
            }
            (_, frame) => {
                format!("The record has no figure for {}{} to compare with.", value.label, time_in_words(frame))
            }
        },
        (time, ..) if let Some(label) = bound.filter(|_| !assertion.topic.is_selection) => {
            format!("The record has no {kind} for {label}{}.", time_in_words(time.frame()))
        }
        _ if near.is_empty() => format!("The record has no {kind} for “{words}”."),
        _ => format!("The record has no {kind} for “{words}”. The nearest that it has: {}.", near.join(", ")),
    }
}
