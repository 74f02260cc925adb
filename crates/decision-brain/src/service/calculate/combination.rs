//! Reads how a plan joins its operands: by one operation, or by a formula over their letters.

use mcp_core::{Error, Result};

use super::Calculate;
use crate::domain::figure::{Operation, PlanAggregate, PlanOperand, PlanOperation};
use crate::rules::compute::{Expression, Function};
use crate::vocabulary::{DerivedUnit, Formula, Operator};

pub(super) enum Combination {
    /// The one operand is the result.
    Alone,
    Function(Function, Operation),
    Formula(Formula),
}

impl Combination {
    pub(super) fn of(plan: &Calculate) -> Result<Self> {
        let count = plan.operands.len();
        match (plan.operation, plan.formula.as_deref().filter(|formula| !formula.trim().is_empty())) {
            (Some(_), Some(_)) => {
                Err(Error::invalid("formula", "The plan has both an operation and a formula.", "Give one of them."))
            }
            (None, Some(formula)) => read_formula(formula, count).map(Self::Formula),
            (None, None) if count == 1 => Ok(Self::Alone),
            (None, None) => {
                let message = format!("The plan has {count} operands, and does not say what to do with them.");
                Err(Error::invalid(
                    "operation",
                    message,
                    "Give an operation such as difference, or a formula such as a / b.",
                ))
            }
            (Some(operation), None) => {
                let (function, operation) = meaning_of(operation);
                // With groups, one operand is set against the period before it, or against the total.
                let may_stand_alone = !plan.keys().is_empty() && function != Function::Ratio;
                match (count, takes_two(function)) {
                    (2, _) | (3.., false) => Ok(Self::Function(function, operation)),
                    (1, true) if may_stand_alone => Ok(Self::Function(function, operation)),
                    (1, false) => {
                        let message = format!("{operation} over one operand would be that operand.");
                        Err(Error::invalid(
                            "operation",
                            message,
                            "To go over rows or months, give the operand an aggregate instead.",
                        ))
                    }
                    _ => {
                        let message = format!("{operation} takes two operands, and the plan has {count}.");
                        Err(Error::invalid(
                            "operands",
                            message,
                            "Give the later figure or the part first, and the earlier or the whole second.",
                        ))
                    }
                }
            }
        }
    }

    /// The function by which a lone operand is set against another group or the total.
    pub(super) fn comparing(&self, operands: usize) -> Option<Function> {
        match self {
            Self::Function(function, _) if operands == 1 => Some(*function),
            _ => None,
        }
    }

    pub(super) fn apply(&self, mut parts: Vec<Expression>) -> Result<Expression> {
        let joined = match self {
            Self::Alone => parts.pop(),
            Self::Function(function, _) => Some(Expression::Apply(*function, parts)),
            Self::Formula(formula) => {
                // "a / b * 100" is a percentage, whatever the unit of a.
                let (formula, unit) = match formula {
                    Formula::Apply(Operator::Times, ratio, hundred)
                        if **hundred == Formula::Number(100.into())
                            && matches!(**ratio, Formula::Apply(Operator::Over, ..)) =>
                    {
                        (&**ratio, Some(DerivedUnit::Percent))
                    }
                    _ => (formula, None),
                };
                Expression::of_formula(formula, unit, 1, &mut |name, _| parts.get(place_of(name)?).cloned())
            }
        };
        joined.ok_or_else(|| Error::internal("a formula names an operand that its plan lacks"))
    }

    /// How the result was arrived at. `found` is what the first operand came to.
    pub(super) fn operation(&self, first: &PlanOperand, found: &Expression) -> Operation {
        match (self, first.aggregate, found) {
            (Self::Function(_, operation), ..) => *operation,
            (Self::Formula(_), ..) => Operation::Derived,
            (_, Some(PlanAggregate::Sum), _) | (_, None, Expression::Apply(Function::Sum, _)) => Operation::Sum,
            (_, Some(PlanAggregate::Count | PlanAggregate::Distinct), _) => Operation::Count,
            (_, Some(PlanAggregate::Mean), _) => Operation::Mean,
            (_, Some(PlanAggregate::Median), _) => Operation::Median,
            (_, Some(PlanAggregate::Highest), _) => Operation::Highest,
            (_, Some(PlanAggregate::Lowest), _) => Operation::Lowest,
            (_, None, Expression::Apply(..)) => Operation::Derived,
            (_, None, _) if super::records::is_of_records(first) && first.column.is_some() => Operation::Sum,
            (_, None, _) if super::records::is_of_records(first) => Operation::Count,
            _ => Operation::Lookup,
        }
    }
}

fn meaning_of(operation: PlanOperation) -> (Function, Operation) {
    match operation {
        PlanOperation::Sum => (Function::Sum, Operation::Sum),
        PlanOperation::Mean => (Function::Mean, Operation::Mean),
        PlanOperation::Median => (Function::Median, Operation::Median),
        PlanOperation::Highest => (Function::Highest, Operation::Highest),
        PlanOperation::Lowest => (Function::Lowest, Operation::Lowest),
        PlanOperation::Difference => (Function::Difference, Operation::Difference),
        PlanOperation::PercentChange => (Function::PercentChange, Operation::PercentChange),
        PlanOperation::Ratio => (Function::Ratio, Operation::Ratio),
        PlanOperation::Share => (Function::Share, Operation::Share),
    }
}

fn takes_two(function: Function) -> bool {
    matches!(function, Function::Difference | Function::PercentChange | Function::Ratio | Function::Share)
}

fn read_formula(text: &str, operands: usize) -> Result<Formula> {
    let refusal = |fault: String| {
        let recovery = "Write it with the operands' letters, numbers, + - * / and brackets, such as (a - b) / b * 100.";
        Error::invalid("formula", format!("The formula cannot be used: {fault}."), recovery)
    };
    let formula: Formula = text.parse().map_err(|fault: &str| refusal(fault.to_owned()))?;
    let names = formula.names();
    if let Some(unknown) = names.iter().find(|name| place_of(name).is_none_or(|place| place >= operands)) {
        return Err(refusal(format!("“{unknown}” is not the letter of an operand")));
    }
    if let Some(unused) = (0..operands).find(|place| names.iter().all(|name| place_of(name) != Some(*place))) {
        return Err(refusal(format!("it leaves out the operand {}", letter_of(unused))));
    }
    if is_timed(&formula) { Err(refusal("it calls a function".to_owned())) } else { Ok(formula) }
}

fn is_timed(formula: &Formula) -> bool {
    match formula {
        Formula::Timed(..) => true,
        Formula::Apply(_, left, right) => is_timed(left) || is_timed(right),
        Formula::Name(_) | Formula::Number(_) => false,
    }
}

pub(super) fn letter_of(place: usize) -> char {
    char::from(b'a' + place as u8)
}

fn place_of(letter: &str) -> Option<usize> {
    match letter.to_ascii_lowercase().as_bytes() {
        [letter @ b'a'..=b'z'] => Some(usize::from(letter - b'a')),
        _ => None,
    }
}
