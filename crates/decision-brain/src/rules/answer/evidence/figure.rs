//! Builds the finding on one figure from the facts that the service reads for it.
//!
//! A *leader* is the fact that comes first in its group, such as the best statement of March's revenue.

use std::cmp::Reverse;

use super::{Agreement, StatedFigure, selection};
use crate::domain::fact::Predicate;
use crate::domain::statement::Statement;
use crate::domain::time::Period;
use crate::rules::answer::question::Question;
use crate::rules::reconcile::conflict::GroupView;
use crate::rules::wording::dispute_reason;
use crate::vocabulary::Vocabulary;

impl StatedFigure {
    /// The figure that the group of `lead` gives, and the group's earlier values. A dispute has no id yet.
    pub(crate) fn of_group(lead: &Statement, mut view: GroupView, vocabulary: &Vocabulary) -> (Self, Vec<Statement>) {
        let definition = vocabulary.definition_or_text(&lead.fact.predicate);
        if view.facts.is_empty() {
            view.facts.push(lead.clone());
        }
        let (sides, earlier, is_disputed) = selection::weigh(view.facts, &view.comparison);
        let agreement = match is_disputed {
            true => Agreement::Disputed { id: None, reason: dispute_reason(&definition.label, &sides) },
            false => Agreement::Agreed,
        };
        let figure = Self {
            label: definition.label,
            is_flow: definition.is_flow,
            is_background: false,
            sides,
            agreement,
            trend: Vec::new(),
            disputed_in_trend: Vec::new(),
            counterpart: None,
            outlook: None,
            cash_and_burn: None,
            unsupported: Vec::new(),
        };
        (figure, earlier)
    }

    /// The group that may hold scenarios to show beside a current result: "9 months if we hire" has no period.
    pub(crate) fn scenario_group(&self, question: &Question, leaders: &[Statement]) -> Option<i64> {
        let lead = &self.sides[0][0];
        let is_undated = |leader: &&Statement| {
            leader.fact.period.is_none() && !selection::is_ahead(leader) && leader.unit() == lead.unit()
        };
        let group = leaders.iter().find(is_undated)?.group;
        group.filter(|_| group != lead.group && lead.is_actual() && question.takes_as_current(lead))
    }

    /// Adds the scenarios in `view` that were stated since the result, and puts first one that the question asks for.
    pub(crate) fn add_scenarios(&mut self, question: &Question, view: Option<GroupView>) {
        if let Some(GroupView { mut facts, comparison }) = view {
            facts.retain(|fact| fact.is_conditional() && fact.date() >= self.sides[0][0].described_day());
            self.sides.extend(selection::sides_by_condition(facts, &comparison));
        }
        self.sides.sort_by_key(|side| Reverse(question.words_of_condition(&side[0])));
    }

    /// Sets the outlook, and the trend from the group's `earlier` values and the other groups' leaders.
    pub(crate) fn add_trend(&mut self, question: &Question, leaders: Vec<Statement>, mut earlier: Vec<Statement>) {
        let lead = &self.sides[0][0];
        self.outlook = selection::outlook(lead, &leaders).filter(|_| question.fixed_period().is_none());
        earlier.extend(leaders.into_iter().filter(|leader| leader.group != lead.group));
        earlier.retain(|point| self.sides.iter().flatten().all(|shown| shown.number != point.number));
        self.trend = selection::trend(question, lead, &earlier);
    }

    /// Notes the categories that the question offers and no side has: "SMB" in "Is our ICP SMB or enterprise?".
    pub(crate) fn note_unsupported(&mut self, question: &Question, vocabulary: &Vocabulary) {
        let mut offered = vocabulary.categories_in(&self.sides[0][0].fact.predicate, &question.text);
        offered.retain(|category| self.sides.iter().all(|side| side[0].fact.value.as_text() != Some(category)));
        self.unsupported = offered;
    }
}

/// Whether to give the company's own figure, given whether an entity that the question names has one.
///
/// "What runway did we give Northgate?" is about ours, and "What is Northgate's runway?" is not.
pub(crate) fn wants_our_figure(question: &Question, others_have_it: bool) -> bool {
    let is_about_others = others_have_it || question.names.iter().any(|named| named.is_owner);
    !is_about_others || question.plan.is_about_us && question.has_several_topics()
}

/// The period that is asked about, if today's `lead` does not answer for it and the facts as of its end may.
///
/// "What was our runway in March?" wants the figure that stood then, and not the one stated in June.
pub(crate) fn period_to_look_back_to(question: &Question, lead: Option<&Statement>) -> Option<Period> {
    let period = question.period.as_ref()?.period;
    lead.is_none_or(|lead| lead.fact.period.is_none() && lead.date() > period.last_day()).then_some(period)
}

/// Whether to check the figure against cash and burn, as a current runway is.
pub(crate) fn wants_cross_check(question: &Question, predicate: &Predicate) -> bool {
    predicate.as_str() == "runway:months" && question.period.is_none()
}

/// The company's own latest result among these leaders.
pub(crate) fn latest_result(leaders: Vec<Statement>) -> Option<Statement> {
    let results = leaders.into_iter().filter(|leader| leader.is_actual() && !leader.is_research());
    results.max_by_key(|leader| (leader.is_placed_in_time(), leader.described_day(), leader.fact.period))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::statement::statement;
    use crate::rules::answer::question::question;

    #[test]
    fn a_later_figure_with_no_period_does_not_answer_for_a_past_month() {
        for (text, lead, expected) in [
            ("What was our runway in March 2026?", "12 day=140", Period::month(2026, 3)),
            ("What was our runway in March 2026?", "12 day=70", None),
            ("What was our runway in March 2026?", "12 day=140 period=2026-03", None),
            ("What is our runway?", "12 day=140", None),
        ] {
            assert_eq!(period_to_look_back_to(&question(text), Some(&statement(lead))), expected, "{text} {lead}");
        }
    }
}
