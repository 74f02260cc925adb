//! The prompt that asks a language model for the plan of a calculation, and the limits on what it may propose.

use mcp_core::model::Question;
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fenced;
use crate::domain::figure::{Operation, PlanOperand, PlanOperation};
use crate::rules::answer::evidence::Evidence;
use crate::rules::answer::question::{self, Goal};
use crate::rules::answer::working::Part;
use crate::text::language::Sentence;
use crate::vocabulary::Formula;

/// The numbers that a formula may have besides the question's own: small counts, and those of the calendar.
const CONSTANTS: [u32; 11] = [1, 2, 3, 4, 5, 6, 12, 52, 100, 360, 365];

/// The reply.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Proposal {
    /// Called a, b, c… in order. Empty if the tables do not hold the answer.
    pub operands: Vec<PlanOperand>,
    /// difference is a-b, percent_change is from b to a, ratio is a/b, share is a in percent of b.
    pub operation: Option<PlanOperation>,
    /// In place of `operation`, such as (a - b) / c.
    pub formula: Option<String>,
}

/// Whether the question wants a figure that the rules could not place. A time or a name that is not on record is not
/// for a model to replace with another.
pub(crate) fn is_wanted(question: &question::Question, evidence: &Evidence) -> bool {
    let plan = &question.plan;
    let wants_figure = plan.goal == Goal::Amount
        || plan.goal == Goal::Value && (plan.operation != Operation::Lookup || evidence.unplaced.is_some());
    let is_absent =
        evidence.unplaced.as_ref().is_some_and(|unplaced| matches!(unplaced.part, Part::Period | Part::Subject));
    wants_figure && !is_absent && !question.is_decision() && evidence.working.is_none() && evidence.findings.is_empty()
}

pub(crate) fn question(question: &question::Question, tables: &Value) -> Question {
    let material = json!({ "question": question.text, "asked_on": question.today, "tables": tables });
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Proposal>();
    Question::new(fenced("material", &material.to_string()), schema.to_value())
        .instructions(include_str!("planning.md"))
}

impl Proposal {
    /// Whether it keeps to the tables that were `shown`, and brings in no number of the model's own.
    pub(crate) fn keeps_to(&self, question: &str, shown: &[&str]) -> bool {
        let stated = Sentence::of(question)
            .amounts
            .into_iter()
            .flat_map(|amount| [amount.number, amount.face, amount.number / 100.0]);
        let allowed =
            Vec::from_iter(CONSTANTS.map(Decimal::from).into_iter().chain(stated.filter_map(Decimal::from_f64)));
        let formula = self.formula.as_deref().and_then(|formula| formula.parse().ok());
        !self.operands.is_empty()
            && self.operands.iter().all(|operand| operand.table.as_deref().is_some_and(|id| shown.contains(&id)))
            && formula.is_none_or(|formula| has_only(&formula, &allowed))
    }
}

fn has_only(formula: &Formula, allowed: &[Decimal]) -> bool {
    match formula {
        Formula::Name(_) => true,
        Formula::Number(number) => allowed.contains(number),
        Formula::Apply(_, left, right) => has_only(left, allowed) && has_only(right, allowed),
        Formula::Timed(_, inner) => has_only(inner, allowed),
    }
}
