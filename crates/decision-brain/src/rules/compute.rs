//! Arithmetic on cited figures, in decimals, with the working in words.

use chrono::{DateTime, Utc};
use mcp_core::wording::counted;
use rust_decimal::prelude::{FromPrimitive, ToPrimitive};
use rust_decimal::{Decimal, RoundingStrategy};
use uuid::Uuid;

use crate::domain::brief::Citation;
use crate::domain::fact::NO_CURRENCY;
use crate::domain::figure::in_words;
use crate::domain::passage::Passage;
use crate::domain::source::SourceType;
use crate::domain::statement::Statement;
use crate::vocabulary::{DerivedUnit, Formula, Operator, Timed};

/// A longer list of operands is shortened in a formula.
const MAX_OPERANDS_WRITTEN: usize = 12;

/// A number with its unit.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Measure {
    pub number: Decimal,
    pub unit: String,
}

/// A figure that a source states, or that its records add up to.
#[derive(Debug, Clone)]
pub(crate) struct Operand {
    pub measure: Measure,
    /// What it is, in the source's own words: "Fixed price, 2019".
    pub label: String,
    pub backing: Backing,
}

/// What an operand cites.
#[derive(Debug, Clone)]
pub(crate) enum Backing {
    Fact(Box<Statement>),
    Quote(Quote),
}

/// Some of a source's text: a table's row, its header, or a sentence.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Quote {
    pub passage: Passage,
    pub source: i64,
    pub source_id: Uuid,
    pub source_ref: String,
    pub source_type: SourceType,
    pub valid_at: DateTime<Utc>,
    /// Where it stands, if the span alone does not tell: the column, the filter and the count of a sum over records.
    pub location: Option<String>,
}

/// A calculation.
#[derive(Debug, Clone)]
pub(crate) enum Expression {
    Operand(Box<Operand>),
    Constant(Decimal),
    Apply(Function, Vec<Expression>),
}

/// What is done with some figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Function {
    Sum,
    Mean,
    Median,
    Highest,
    Lowest,
    Product,
    /// How many figures there are.
    Count,
    /// The first less the second.
    Difference,
    /// From the second to the first, so that it takes them in the order of a difference.
    PercentChange,
    /// The first divided by the second.
    Ratio,
    /// The first in percent of the second.
    Share,
    /// The yearly growth, in percent, from the second to the first over as many years as the third.
    CompoundGrowth,
    /// One ratio, as the percentage, the days or the months that it stands for.
    In(DerivedUnit),
    /// One figure, to so many decimal places.
    Rounded(u32),
}

/// Why a calculation has no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Uncomputable {
    #[error("it would mix {0} with {1}")]
    Units(String, String),
    #[error("it would divide by zero")]
    Zero,
    #[error("a rate of growth needs two figures above zero")]
    Sign,
    #[error("the numbers are too large")]
    Overflow,
    #[error("it has the wrong number of operands")]
    Arity,
}

impl Measure {
    pub(crate) fn new(number: Decimal, unit: impl Into<String>) -> Self {
        Self { number, unit: unit.into() }
    }

    pub(crate) fn to_f64(&self) -> f64 {
        self.number.round_dp(10).to_f64().unwrap_or_default()
    }

    pub(crate) fn in_words(&self) -> String {
        in_words(self.to_f64(), &self.unit)
    }

    /// Whether its unit says nothing, so that it may be added to any sum of money.
    fn is_bare(&self) -> bool {
        matches!(self.unit.as_str(), "count" | "ratio" | NO_CURRENCY)
    }
}

impl Quote {
    /// The words that state a fact.
    pub(crate) fn of_fact(Statement { fact, source, source_type, .. }: &Statement) -> Self {
        Self {
            passage: Passage { span: fact.span, text: fact.verbatim_quote.clone() },
            source: *source,
            source_id: fact.source_id,
            source_ref: fact.source_ref.clone(),
            source_type: *source_type,
            valid_at: fact.valid_at,
            location: None,
        }
    }

    /// Its page, and whether its source has a date, are filled in later from the store.
    pub(crate) fn citation(&self, marker: usize) -> Citation {
        Citation {
            marker,
            quote: self.passage.text.clone(),
            source_id: self.source_id,
            source_ref: self.source_ref.clone(),
            source_type: self.source_type,
            valid_at: self.valid_at,
            undated: false,
            span: self.passage.span,
            numbers: Vec::new(),
            page: None,
            location: self.location.clone(),
            fact: None,
        }
    }
}

impl Operand {
    /// Notes on the operand's citation which of the quote's numbers is used, and gives the marker.
    pub(crate) fn noted_on(&self, citation: &mut Citation) -> usize {
        let number = self.measure.to_f64();
        let is_stated = !matches!(&self.backing, Backing::Quote(Quote { location: Some(_), .. }));
        if is_stated && citation.fact.is_none() && !citation.numbers.contains(&number) {
            citation.numbers.push(number);
        }
        citation.marker
    }

    /// None for text or a range.
    pub(crate) fn of_fact(statement: &Statement, label: String) -> Option<Self> {
        let quantity = statement.fact.value.as_quantity().filter(|quantity| quantity.max.is_none())?;
        let measure = Measure::new(Decimal::from_f64(quantity.number)?, &quantity.unit);
        Some(Self { measure, label, backing: Backing::Fact(Box::new(statement.clone())) })
    }
}

impl From<Operand> for Expression {
    fn from(operand: Operand) -> Self {
        Self::Operand(Box::new(operand))
    }
}

impl From<Operator> for Function {
    fn from(operator: Operator) -> Self {
        match operator {
            Operator::Plus => Self::Sum,
            Operator::Minus => Self::Difference,
            Operator::Times => Self::Product,
            Operator::Over => Self::Ratio,
        }
    }
}

impl Expression {
    /// The calculation that a formula gives for a period of so many `months`, in `unit` if there is one. `figure` finds
    /// the figure of a name, for the period itself (0) or so many periods before it.
    pub(crate) fn of_formula(
        formula: &Formula,
        unit: Option<DerivedUnit>,
        months: u32,
        figure: &mut dyn FnMut(&str, u32) -> Option<Self>,
    ) -> Option<Self> {
        let expression = Self::expanded(formula, months, 0, figure)?;
        Some(match unit {
            Some(unit) => expression.in_unit(unit),
            None => expression,
        })
    }

    /// A ratio as a percentage, or as the days or months that it counts.
    pub(crate) fn in_unit(self, unit: DerivedUnit) -> Self {
        match (self, unit) {
            (Self::Apply(Function::Ratio, parts), DerivedUnit::Percent) => Self::Apply(Function::Share, parts),
            (ratio, unit) => Self::Apply(Function::In(unit), vec![ratio]),
        }
    }

    fn expanded(
        formula: &Formula,
        months: u32,
        back: u32,
        figure: &mut dyn FnMut(&str, u32) -> Option<Self>,
    ) -> Option<Self> {
        let mut part = |formula: &Formula, further: u32| Self::expanded(formula, months, back + further, figure);
        let by = |function, inner: Self, number: Decimal| match number == Decimal::ONE {
            true => inner,
            false => Self::Apply(function, vec![inner, Self::Constant(number)]),
        };
        let months = Decimal::from(months.max(1));
        Some(match formula {
            Formula::Name(name) => figure(name, back)?,
            Formula::Number(number) => Self::Constant(*number),
            Formula::Apply(operator, left, right) => {
                Self::Apply((*operator).into(), vec![part(left, 0)?, part(right, 0)?])
            }
            Formula::Timed(timed, inner) => match timed {
                Timed::Previous => part(inner, 1)?,
                Timed::Average => Self::Apply(Function::Mean, vec![part(inner, 0)?, part(inner, 1)?]),
                Timed::Change => Self::Apply(Function::Difference, vec![part(inner, 0)?, part(inner, 1)?]),
                Timed::Daily => {
                    by(Function::Ratio, part(inner, 0)?, (months * Decimal::from(365) / Decimal::from(12)).round())
                }
                Timed::Monthly => by(Function::Ratio, part(inner, 0)?, months),
                Timed::Yearly => by(Function::Product, part(inner, 0)?, (Decimal::from(12) / months).round_dp(4)),
            },
        })
    }

    pub(crate) fn evaluate(&self) -> Result<Measure, Uncomputable> {
        match self {
            Self::Operand(operand) => Ok(operand.measure.clone()),
            Self::Constant(number) => Ok(Measure::new(*number, "ratio")),
            Self::Apply(function, parts) => {
                function.apply(&parts.iter().map(Self::evaluate).collect::<Result<Vec<_>, _>>()?)
            }
        }
    }

    /// Its operands, from left to right.
    pub(crate) fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Operand(operand) => vec![operand],
            Self::Constant(_) => Vec::new(),
            Self::Apply(_, parts) => parts.iter().flat_map(Self::operands).collect(),
        }
    }

    /// The facts among its operands.
    pub(crate) fn facts(&self) -> Vec<&Statement> {
        let facts = self.operands().into_iter().filter_map(|operand| match &operand.backing {
            Backing::Fact(statement) => Some(&**statement),
            Backing::Quote(_) => None,
        });
        facts.collect()
    }

    /// The calculation as it is written by hand, with each operand as `write` gives it.
    pub(crate) fn formula(&self, write: &mut dyn FnMut(&Operand) -> String) -> String {
        let (function, parts) = match self {
            Self::Operand(operand) => return write(operand),
            Self::Constant(number) => return number.normalize().to_string(),
            Self::Apply(function, parts) => (function, parts),
        };
        let mut written: Vec<_> = (parts.iter())
            .map(|part| match (part, part.formula(write)) {
                (Self::Apply(_, inner), formula) if inner.len() > 1 => format!("({formula})"),
                (_, formula) => formula,
            })
            .collect();
        if written.len() > MAX_OPERANDS_WRITTEN {
            written.splice(2..written.len() - 1, ["…".to_owned()]);
        }
        match (function, &written[..]) {
            (Function::PercentChange, [new, old]) => format!("({new} − {old}) ÷ |{old}| × 100"),
            (Function::Share, [part, whole]) => format!("{part} ÷ {whole} × 100"),
            (Function::CompoundGrowth, [new, old, years]) => format!("(({new} ÷ {old}) ^ (1 ÷ {years}) − 1) × 100"),
            (Function::In(DerivedUnit::Percent), [only]) => format!("{only} × 100"),
            (Function::Rounded(places), [only]) => format!("{only}, rounded to {}", counted(places, "place")),
            (Function::Count, _) => format!("the count of {}", written.join(", ")),
            (_, [only]) => only.clone(),
            (Function::Mean, _) => format!("({}) ÷ {}", written.join(" + "), parts.len()),
            (Function::Median, _) => format!("the median of {}", written.join(", ")),
            (Function::Highest, _) => format!("the highest of {}", written.join(", ")),
            (Function::Lowest, _) => format!("the lowest of {}", written.join(", ")),
            (Function::Product, _) => written.join(" × "),
            (Function::Difference, _) => written.join(" − "),
            (Function::Ratio, _) => written.join(" ÷ "),
            _ => written.join(" + "),
        }
    }
}

impl Function {
    pub(crate) fn apply(self, parts: &[Measure]) -> Result<Measure, Uncomputable> {
        let checked = |number: Option<Decimal>| number.ok_or(Uncomputable::Overflow);
        let divided = |above: Decimal, below: Decimal| match below.is_zero() {
            true => Err(Uncomputable::Zero),
            false => checked(above.checked_div(below)),
        };
        let percent = |above, below| {
            Ok(Measure::new(checked(divided(above, below)?.checked_mul(Decimal::ONE_HUNDRED))?, "percent"))
        };
        let numbers = || parts.iter().map(|part| part.number);
        let total = || checked(numbers().try_fold(Decimal::ZERO, Decimal::checked_add));
        let number = match (self, parts) {
            (_, []) => return Err(Uncomputable::Arity),
            (Self::Count, _) => return Ok(Measure::new(parts.len().into(), "count")),
            (Self::Sum, _) => total()?,
            (Self::Mean, _) => divided(total()?, parts.len().into())?,
            (Self::Median, _) => {
                let mut sorted: Vec<_> = numbers().collect();
                sorted.sort_unstable();
                checked(sorted[(parts.len() - 1) / 2].checked_add(sorted[parts.len() / 2]))? / Decimal::TWO
            }
            (Self::Highest, _) => checked(numbers().max())?,
            (Self::Lowest, _) => checked(numbers().min())?,
            (Self::Rounded(places), [only]) => {
                only.number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero)
            }
            (Self::In(DerivedUnit::Percent), [only]) => return percent(only.number, Decimal::ONE),
            (Self::In(DerivedUnit::Days), [only]) => return Ok(Measure::new(only.number, "days")),
            (Self::In(DerivedUnit::Months), [only]) => return Ok(Measure::new(only.number, "months")),
            (Self::CompoundGrowth, [new, old, years]) => {
                shared_unit(&parts[..2])?;
                if new.number <= Decimal::ZERO || old.number <= Decimal::ZERO {
                    return Err(Uncomputable::Sign);
                }
                // A root has no exact decimal, so this one step is in floating point.
                let float = |number: Decimal| number.to_f64().unwrap_or_default();
                let root = float(divided(new.number, old.number)?).powf(float(divided(Decimal::ONE, years.number)?));
                return percent(checked(Decimal::from_f64(root - 1.0))?, Decimal::ONE);
            }
            (Self::Ratio, [above, below]) if below.unit == "percent" && above.unit != "percent" => {
                return Ok(Measure::new(percent(above.number, below.number)?.number, above.unit.as_str()));
            }
            (Self::Difference, [first, second]) => checked(first.number.checked_sub(second.number))?,
            (Self::PercentChange, [new, old]) => {
                shared_unit(parts)?;
                return percent(checked(new.number.checked_sub(old.number))?, old.number.abs());
            }
            (Self::Share, [part, whole]) => {
                shared_unit(parts)?;
                return percent(part.number, whole.number);
            }
            (Self::Ratio, [above, below]) => {
                let is_per_head =
                    below.unit != above.unit && matches!(below.unit.as_str(), "count" | "ratio" | "months");
                let unit = if is_per_head { above.unit.as_str() } else { shared_unit(parts).map(|_| "ratio")? };
                return Ok(Measure::new(divided(above.number, below.number)?, unit));
            }
            (Self::Product, _) => {
                let factor = |part: &Measure| match part.unit == "percent" {
                    true => part.number / Decimal::ONE_HUNDRED,
                    false => part.number,
                };
                let unit = parts.iter().find(|part| !part.is_bare() && part.unit != "percent");
                let number = checked(parts.iter().map(factor).try_fold(Decimal::ONE, Decimal::checked_mul))?;
                return Ok(Measure::new(number, unit.map_or("ratio", |part| &part.unit)));
            }
            _ => return Err(Uncomputable::Arity),
        };
        Ok(Measure::new(number, shared_unit(parts)?))
    }
}

/// The unit of figures that are added or compared. A table often shows its currency on the first row alone.
fn shared_unit(parts: &[Measure]) -> Result<&str, Uncomputable> {
    let named = parts.iter().find(|part| !part.is_bare()).unwrap_or(&parts[0]);
    let fits = |part: &&Measure| part.unit == named.unit || part.is_bare() && named.unit != "percent";
    match parts.iter().find(|part| !fits(part)) {
        Some(other) => Err(Uncomputable::Units(named.unit.clone(), other.unit.clone())),
        None => Ok(&named.unit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measures(written: &str) -> Vec<Measure> {
        let measure = |part: &str| {
            let (number, unit) = part.split_once(' ').unwrap();
            Measure::new(number.parse().unwrap(), unit)
        };
        written.split(", ").map(measure).collect()
    }

    #[test]
    fn results_are_exact_and_have_the_right_unit() {
        for (function, parts, expected) in [
            (Function::Sum, "0.1 USD, 0.2 XXX", "0.3 USD"),
            (Function::Mean, "1 percent, 2 percent", "1.5 percent"),
            (Function::Median, "9 count, 1 count, 2 count, 4 count", "3 count"),
            (Function::Difference, "44.1 EUR, 56.7 EUR", "-12.6 EUR"),
            (Function::PercentChange, "-50 USD, -100 USD", "50 percent"),
            (Function::Share, "1 USD, 8 USD", "12.5 percent"),
            (Function::Ratio, "6 USD, 4 USD", "1.5 ratio"),
            (Function::Ratio, "600 USD, 4 count", "150 USD"),
            (Function::Product, "200 USD, 15 percent", "30 USD"),
            (Function::Ratio, "60 USD, 2 percent", "3000 USD"),
            (Function::CompoundGrowth, "900 USD, 400 USD, 2 ratio", "50 percent"),
            (Function::Rounded(1), "0.25 ratio", "0.3 ratio"),
        ] {
            assert_eq!(function.apply(&measures(parts)), Ok(measures(expected).remove(0)), "{function:?}");
        }
    }

    #[test]
    fn what_makes_no_sense_has_no_result() {
        for (function, parts, expected) in [
            (Function::Sum, "1 USD, 1 EUR", Uncomputable::Units("USD".into(), "EUR".into())),
            (Function::Difference, "1 percent, 1 count", Uncomputable::Units("percent".into(), "count".into())),
            (Function::PercentChange, "1 USD, 0 USD", Uncomputable::Zero),
            (Function::CompoundGrowth, "9 USD, -4 USD, 2 ratio", Uncomputable::Sign),
            (Function::Ratio, "1 USD", Uncomputable::Arity),
            (Function::Product, "1000000000000000 USD, 1000000000000000 count", Uncomputable::Overflow),
        ] {
            assert_eq!(function.apply(&measures(parts)), Err(expected));
        }
    }
}
