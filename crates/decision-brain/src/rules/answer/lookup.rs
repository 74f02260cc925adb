//! Chooses what to look up for a question, and when enough has been found. The service does the looking up.
//!
//! A *target* is a predicate, such as `metric:revenue`, or a whole family, such as `objection:`.

use mcp_core::search::words;

use super::evidence::Finding;
use super::evidence::series::Series;
use super::question::{Cue, Goal, Question, Term, WordRole, is_false_cue, is_framing};
use crate::domain::fact::Predicate;
use crate::vocabulary::{About, Vocabulary};

/// The most findings in one brief.
pub(crate) const MAX_FINDINGS: usize = 4;
/// How many figures on money, and how many other topics, a decision is shown unasked.
const MAX_RELATED: usize = 2;
/// The figures that show whether the company can afford something, the most useful first.
const AFFORDABILITY_FIGURES: [&str; 5] =
    ["runway:months", "metric:burn", "metric:cash", "metric:profit", "metric:revenue"];
/// The figures that answer "How are we doing?".
const HEADLINE_FIGURES: [&str; 6] =
    ["runway:months", "metric:arr", "metric:mrr", "metric:revenue", "metric:profit", "metric:customers"];
/// The families that are answered by counting the customers who say a thing.
const RANKED_FAMILIES: [&str; 4] = ["objection:", "pain:", "buying_signal:", "competitor:"];

/// The shape of the answer on one target.
#[derive(Debug, PartialEq)]
pub(crate) enum Lookup<'a> {
    /// One value for each subject. `is_ours` if the company itself has such a figure, as it has a runway.
    Figures { predicate: Predicate, is_ours: bool },
    /// The signals of this target, by their voices.
    Ranking(&'a str),
    /// The facts of this target.
    List(&'a str),
}

impl<'a> Lookup<'a> {
    pub(crate) fn of(target: &'a str, question: &Question, vocabulary: &Vocabulary) -> Self {
        let is_single = |predicate: &Predicate| !vocabulary.definition_or_text(predicate).holds_many;
        if let Some(predicate) = target.parse().ok().filter(is_single) {
            let is_ours = vocabulary.entry(&predicate).is_none_or(|entry| entry.about == About::Venture);
            if is_ours || !question.names.is_empty() {
                return Self::Figures { predicate, is_ours };
            }
        }
        let is_ranked = RANKED_FAMILIES.iter().any(|family| target.starts_with(family));
        let asks_who = question.plan.goal == Goal::Party && !target.starts_with("competitor:");
        if !is_ranked || asks_who || !question.names.is_empty() {
            return Self::List(target);
        }
        // "Is price why we lose?" is answered by ranking price among the other objections.
        let family = target.split_inclusive(':').next().filter(|_| {
            question.wants_extreme()
                || question.plan.goal == Goal::Explanation
                || question.plan.pieces.iter().any(|piece| piece.cue() == Some(Cue::Or))
        });
        Self::Ranking(family.unwrap_or(target))
    }
}

/// Whether no further target need be looked up. Most questions are answered by the first that has facts.
pub(crate) fn has_enough(question: &Question, findings: &[Finding]) -> bool {
    let wants_several = question.has_several_topics() || question.wants_all_complaints() || question.is_decision();
    !findings.is_empty() && !wants_several || findings.len() >= MAX_FINDINGS
}

/// Whether to look up a stored label. Once one has answered, only a second topic counts, as in "visitors and orders".
pub(crate) fn wants_label(question: &Question, label: &Predicate, findings: &[Finding]) -> bool {
    let open = question.stems_of(&[WordRole::Open]);
    findings.is_empty() || question.has_several_topics() && label.topic_stems().iter().any(|stem| open.contains(stem))
}

/// Makes the closest stored label the target of a question that has none, so that the brief can say what it lacks.
pub(crate) fn aim_at_label(question: &mut Question, closest: &Predicate) {
    if question.targets.is_empty() && !question.plan.goal.wants_words() {
        question.explain(&closest.topic_stems(), WordRole::Cue);
        question.targets.push(closest.to_string());
    }
}

/// What else a person should see before deciding: the money, and the predicates of facts that share the decision's
/// words.
///
/// `figures` are the company's figures on record, or none if the decision costs nothing.
pub(crate) fn related_to_decision(
    question: &Question,
    figures: &[Predicate],
    sharing_words: Vec<Predicate>,
    vocabulary: &Vocabulary,
) -> Vec<Predicate> {
    let money = AFFORDABILITY_FIGURES.iter().filter_map(|name| figures.iter().find(|figure| figure.as_str() == *name));
    let related = sharing_words.into_iter().filter(|predicate| !is_false_cue(&question.text, predicate, vocabulary));
    money.take(MAX_RELATED).cloned().chain(related.take(MAX_RELATED)).collect()
}

/// Whether the question only names an entity, as "What do we know about Acme?" does.
pub(crate) fn wants_all_on_named(question: &Question) -> bool {
    !question.names.is_empty() && question.stems_of(&[WordRole::Open]).is_empty()
}

/// The figures for an overview: the usual ones, and then the company's `fullest`, which have the most periods.
pub(crate) fn overview_figures(fullest: Vec<Predicate>) -> Vec<Predicate> {
    HEADLINE_FIGURES.iter().filter_map(|name| name.parse().ok()).chain(fullest).collect()
}

/// The figures that a calculation may be on: the stored `labels` that the question has, and then its targets.
pub(crate) fn measures(question: &Question, labels: &[Predicate], vocabulary: &Vocabulary) -> Vec<Predicate> {
    let named = question.stems_of(&[WordRole::Cue]);
    let labels = labels.iter().filter(|label| label.topic_stems().iter().any(|stem| named.contains(stem)));
    let mut measures: Vec<_> =
        labels.cloned().chain(question.targets.iter().filter_map(|it| it.parse().ok())).collect();
    measures.retain(|predicate| {
        let definition = vocabulary.definition_or_text(predicate);
        definition.value_type.is_quantity() && !definition.holds_many
    });
    measures
}

/// Leaves one series for each of the question's terms, in their order. False if a term has none of its own.
pub(crate) fn order_as_asked(found: &mut Vec<Series>, question: &Question, vocabulary: &Vocabulary) -> bool {
    let terms = &question.plan.terms;
    let has_all = |series: &Series, stems: &[String]| {
        series.predicate().topic_stems().iter().all(|stem| stems.contains(stem) || is_framing(stem))
    };
    // A label may have an "and" of its own.
    let is_one_label = |series: &Series| {
        terms.iter().flat_map(|term| &term.stems).all(|stem| series.predicate().topic_stems().contains(stem))
    };
    if terms.len() < 2 || found.first().is_some_and(is_one_label) {
        found.truncate(1);
        return true;
    }
    let of_term = |term: &Term| {
        let is_asked = |series: &&Series| vocabulary.asked_about(&term.text).contains(&series.predicate().to_string());
        let is_named = |series: &&Series| match &series.latest().fact.segment {
            Some(segment) => words(segment).iter().all(|stem| term.stems.contains(stem) || is_framing(stem)),
            None => has_all(series, &term.stems) || is_asked(series),
        };
        found.iter().find(is_named).cloned()
    };
    let Some(mut ordered) = terms.iter().map(of_term).collect::<Option<Vec<_>>>() else { return false };
    ordered.dedup_by(|later, earlier| later.label == earlier.label);
    *found = ordered;
    true
}

/// Adds the findings that say something new.
pub(crate) fn add_new(findings: &mut Vec<Finding>, found: Vec<Finding>) {
    for finding in found {
        if !findings.iter().any(|known| known.repeats(&finding)) {
            findings.push(finding);
        }
    }
}

/// The same for findings that were not asked for, whose figures are worded briefly if anything comes before them.
pub(crate) fn add_background(findings: &mut Vec<Finding>, mut found: Vec<Finding>) {
    for finding in &mut found {
        if let Finding::Figure(figure) = finding {
            figure.is_background = !findings.is_empty();
        }
    }
    add_new(findings, found);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::answer::question::{Named, question};

    fn predicates(names: &[&str]) -> Vec<Predicate> {
        names.iter().map(|name| name.parse().unwrap()).collect()
    }

    #[test]
    fn the_target_and_the_wording_choose_the_shape_of_the_answer() {
        let figures = |name: &str, is_ours| Lookup::Figures { predicate: name.parse().unwrap(), is_ours };
        for (text, target, expected) in [
            ("What is our runway?", "runway:months", figures("runway:months", true)),
            ("Which deals did we lose?", "deal:status", Lookup::List("deal:status")),
            ("Did we win Acme?", "deal:status", figures("deal:status", false)),
            ("Do prospects object to the price?", "objection:price", Lookup::Ranking("objection:price")),
            ("Is price why we lose?", "objection:price", Lookup::Ranking("objection:")),
            ("Who objected to the price?", "objection:price", Lookup::List("objection:price")),
            ("What did Acme object to?", "objection:", Lookup::List("objection:")),
            ("Who do we compete with?", "competitor:name", Lookup::Ranking("competitor:name")),
        ] {
            let mut question = question(text);
            let acme = Named { entity: 1, written: "Acme".into(), is_owner: false };
            question.names.extend(text.contains("Acme").then_some(acme));
            assert_eq!(Lookup::of(target, &question, &Vocabulary::built_in()), expected, "{text}");
        }
    }

    #[test]
    fn a_decision_is_shown_the_money_first_and_no_topic_that_only_shares_a_verb() {
        let figures = predicates(&["metric:revenue", "metric:customers", "metric:cash", "runway:months"]);
        let sharing_words = predicates(&["funding:round", "pricing:tier"]);
        let question = question("Should we raise our prices?");
        let related = related_to_decision(&question, &figures, sharing_words, &Vocabulary::built_in());
        assert_eq!(related, predicates(&["runway:months", "metric:cash", "pricing:tier"]));
    }
}
