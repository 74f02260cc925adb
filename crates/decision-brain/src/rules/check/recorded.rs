//! What the record has for one measure at one time: the value that stands, and those that it has replaced.

use rust_decimal::prelude::ToPrimitive;

use super::stated::last_place;
use crate::domain::figure::Operation;
use crate::domain::statement::Statement;
use crate::domain::time::Timeframe;
use crate::rules::answer::working::Working;
use crate::rules::compute::{Expression, Function, Operand};

/// With a lower fit, a table's figure may be another than the draft means, and so contradicts nothing.
const SURE_FIT: f64 = 0.7;
/// A number in a table is taken to be rounded by no more than this share.
const MAX_CELL_ROUNDING: f64 = 0.005;

#[derive(Debug, Clone)]
pub(crate) struct Recorded {
    /// What is measured, as the subject of a sentence: "Acme's revenue".
    pub label: String,
    /// Its period, or the day on which it was stated if it has none.
    pub frame: Option<Timeframe>,
    pub operation: Operation,
    /// Those that stand come first.
    pub versions: Vec<Version>,
    /// The open disagreements over it: each one's reason, and the leading fact of each side.
    pub disputes: Vec<(String, Vec<Statement>)>,
    /// Whether less of it is better.
    pub is_cost: bool,
    /// Whether it is surely the measure that the draft means.
    pub is_sure: bool,
}

/// One value that has been given for it.
#[derive(Debug, Clone)]
pub(crate) struct Version {
    pub expression: Expression,
    /// The high end, if it is a range.
    pub high: Option<f64>,
    /// How far the true value may lie from it.
    pub rounding: f64,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Current,
    /// A later value has taken its place, or a person has withdrawn it.
    Former,
    /// It is disputed by a better one that is no later.
    Rival,
}

impl Recorded {
    /// What cells or records answered.
    pub(crate) fn of_working(working: Working, label: String, frame: Option<Timeframe>) -> Option<Self> {
        let expression = working.expression.filter(|_| working.operation != Operation::List)?;
        let number = expression.evaluate().ok()?.number.to_f64()?.abs();
        let is_stated = matches!(expression, Expression::Operand(_)) && working.operation == Operation::Lookup;
        let rounding = if is_stated && number >= 1e5 {
            (last_place(number, 0.5) / 2.0).min(number * MAX_CELL_ROUNDING)
        } else {
            0.0
        };
        let version = Version { expression, high: None, rounding, standing: Standing::Current };
        let (operation, disputes) = (working.operation, Vec::new());
        Some(Self {
            label,
            frame,
            operation,
            versions: vec![version],
            disputes,
            is_cost: false,
            is_sure: working.fit >= SURE_FIT,
        })
    }

    pub(crate) fn current(&self) -> Option<&Version> {
        self.versions.first().filter(|version| version.standing == Standing::Current)
    }

    /// `function` over the values that stand, and again with each former value in the place of its successor.
    pub(crate) fn combined(function: Function, operation: Operation, parts: &[&Self]) -> Option<Self> {
        let current: Vec<_> = parts.iter().map(|part| part.current()).collect::<Option<_>>()?;
        let mut choices = vec![current.clone()];
        for (place, part) in parts.iter().enumerate() {
            let with = |other| [&current[..place], &[other], &current[place + 1..]].concat();
            choices.extend(part.versions[1..].iter().map(with));
        }
        if let [first, second] = parts {
            choices.extend(
                first.versions[1..]
                    .iter()
                    .flat_map(|one| second.versions[1..].iter().map(move |other| vec![one, other])),
            );
        }
        let versions: Vec<_> = choices.iter().map_while(|choice| Version::combined(function, choice)).collect();
        let first = parts.first().filter(|_| !versions.is_empty())?;
        Some(Self {
            operation,
            versions,
            disputes: parts.iter().flat_map(|part| part.disputes.clone()).collect(),
            is_sure: parts.iter().all(|part| part.is_sure),
            label: first.label.clone(),
            ..**first
        })
    }
}

impl Version {
    pub(crate) fn of_fact(statement: &Statement, label: &str, standing: Standing) -> Option<Self> {
        let quantity = statement.fact.value.as_quantity()?;
        let mut low_end = statement.clone();
        low_end.fact.value = crate::domain::fact::Value::number(quantity.number, &quantity.unit);
        let mut operand = Operand::of_fact(&low_end, label.to_owned())?;
        operand.backing = crate::rules::compute::Backing::Fact(Box::new(statement.clone()));
        // Fourteen customers are not "about fourteen".
        let is_exact = quantity.unit == "count" && statement.rounding <= 0.5;
        let rounding = if is_exact { 0.0 } else { statement.rounding };
        Some(Self { expression: operand.into(), high: quantity.max, rounding, standing })
    }

    pub(crate) fn number(&self) -> Option<f64> {
        Some(self.expression.evaluate().ok()?.to_f64())
    }

    fn combined(function: Function, parts: &[&Self]) -> Option<Self> {
        let expression = Expression::Apply(function, parts.iter().map(|part| part.expression.clone()).collect());
        let sum: f64 = parts.iter().map(|part| part.rounding).sum();
        let rounding = match (function, parts) {
            (Function::PercentChange | Function::Share | Function::Ratio, [above, below]) => {
                let (ratio, scale) =
                    (above.number()? / below.number()?, if function == Function::Ratio { 1.0 } else { 100.0 });
                scale * (above.rounding + below.rounding * ratio.abs()) / below.number()?.abs()
            }
            (Function::Sum | Function::Difference, _) => sum,
            _ => sum / parts.len() as f64,
        };
        let standing = parts.iter().map(|part| part.standing).max()?;
        let is_sound = expression.evaluate().is_ok() && parts.iter().all(|part| part.high.is_none());
        is_sound.then_some(Self { expression, high: None, rounding, standing })
    }
}
