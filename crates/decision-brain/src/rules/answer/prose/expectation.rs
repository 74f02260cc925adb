//! Words what is or was expected of a figure, so that it never passes for the result.

use mcp_core::wording::capitalised;

use super::figure::point;
use super::footnotes::Footnotes;
use crate::domain::fact::Modality;
use crate::domain::statement::Statement;
use crate::domain::time::Period;
use crate::rules::answer::evidence::StatedFigure;
use crate::rules::answer::question::Question;
use crate::rules::wording::{for_period, owned_label, value_with_condition};
use crate::text::wording::escaped;

/// The period that a figure has only an expectation for, though it is over or its result is asked for.
pub(super) fn lacking_result(figure: &StatedFigure, question: &Question) -> Option<Period> {
    let lead = &figure.sides[0][0];
    let is_due = is_over(lead, question) || question.period.is_some() && !question.plan.looks_ahead();
    let has_result = figure.counterpart.as_ref().is_some_and(|result| result.fact.period == lead.fact.period);
    lead.fact.period.filter(|_| figure.is_expectation() && is_due && !has_result)
}

/// Whether the period that a statement speaks of has ended.
pub(super) fn is_over(statement: &Statement, question: &Question) -> bool {
    statement.fact.period.is_some_and(|period| period.last_day() < question.today)
}

/// Opens the answer on a period that is over, where all that follows is what was expected of it.
pub(super) fn warning(figure: &StatedFigure, question: &Question) -> Option<String> {
    let lead = &figure.sides[0][0];
    let period =
        lacking_result(figure, question).filter(|_| is_over(lead, question) && !question.plan.looks_ahead())?;
    let label = escaped(&owned_label(lead, &figure.label));
    Some(format!("**No result for {label} in {} is on record.**", period.in_words()))
}

/// Sets the result beside an expectation, or the expectation beside a result.
pub(super) fn counterpart(figure: &StatedFigure, notes: &mut Footnotes) -> Option<String> {
    let (lead, other) = (&figure.sides[0][0], figure.counterpart.as_ref()?);
    let value = escaped(&value_with_condition(&other.fact));
    let sentence = match other.fact.period {
        _ if other.fact.modality != Modality::Actual => {
            format!("**Plan.** It was expected to be {value} {}", notes.cite(other))
        }
        None => format!("**Result.** The nearest figure, which names no period, is {value} {}", notes.cite(other)),
        period if period == lead.fact.period => format!("**Result.** It was {value} {}", notes.cite(other)),
        Some(_) => format!("**Result.** The latest within that time is {}", point(other, notes)),
    };
    Some(format!("{sentence}, stated {}.", notes.provenance(other)))
}

pub(super) fn outlook(figure: &StatedFigure, question: &Question, notes: &mut Footnotes) -> Option<String> {
    let outlook = figure.outlook.as_ref()?;
    let (value, marker) = (escaped(&value_with_condition(&outlook.fact)), notes.cite(outlook));
    let (be, end) = if is_over(outlook, question) {
        ("was", " That time is over, and no result is on record.")
    } else {
        ("is", "")
    };
    let expectation = capitalised(&format!("the expectation{}", for_period(&outlook.fact)));
    Some(format!("**Outlook.** {expectation} {be} {value} {marker}, stated {}.{end}", notes.when_stated(outlook)))
}
