//! Lets a table's own cells overrule facts that were found only by a row's label.
//!
//! Such a predicate drops words that tell rows apart, such as "total" and "net", and knows nothing of the row's group.

use super::Finding;
use super::binding::{sole_answer, unbound};
use crate::domain::statement::Statement;
use crate::rules::answer::question::Question;
use crate::rules::answer::working::Attempt;
use crate::rules::compute::{Backing, Expression, Operand};

/// The least fit with which cells overrule facts.
const OVERRULING_FIT: f64 = 0.7;

/// The calculation or the one fact that answers, unless the vocabulary itself named all that it rests on.
pub(crate) fn doubtful(question: &Question, findings: &[Finding], computed: &Attempt) -> Option<Expression> {
    let expression = match computed {
        Attempt::Answered(working) => working.expression.clone()?,
        _ => Operand::of_fact(sole_answer(question, findings)?, String::new())?.into(),
    };
    let is_declared = |Statement { fact, .. }: &Statement| {
        fact.segment.is_none() && question.targets.iter().any(|target| target == fact.predicate.as_str())
    };
    let is_sure = expression.facts().into_iter().all(is_declared) && unbound(question, &[]).is_empty();
    (!is_sure).then_some(expression)
}

/// Whether the cells give a number of another size from one of the same sources.
pub(crate) fn overrules(cells: &Attempt, facts: &Expression) -> bool {
    let Attempt::Answered(working) = cells else { return false };
    let Some(expression) = working.expression.as_ref().filter(|_| working.fit >= OVERRULING_FIT) else { return false };
    let sources: Vec<_> = facts.facts().iter().map(|statement| statement.source).collect();
    let is_shared =
        |operand: &&Operand| matches!(&operand.backing, Backing::Quote(quote) if sources.contains(&quote.source));
    let number = |expression: &Expression| expression.evaluate().ok().map(|measure| measure.number.abs().round_dp(6));
    expression.operands().iter().all(is_shared) && number(expression) != number(facts)
}
