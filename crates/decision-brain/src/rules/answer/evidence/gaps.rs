//! Says what the facts lack, and what could be asked for instead.

use mcp_core::wording::joined;

use super::Finding;
use crate::domain::fact::Predicate;
use crate::rules::answer::question::Question;
use crate::vocabulary::Vocabulary;

const FIGURES_SUGGESTED: usize = 6;

/// Whether to report a target that has no facts. It is no gap if another reading of the same words has answered.
pub(crate) fn is_gap(target: &str, question: &Question, findings: &[Finding]) -> bool {
    if findings.iter().any(|found| found.is_of_family(target)) {
        // Acme's other objections do not say whether it objects to the price.
        return target.parse().is_ok_and(|predicate: Predicate| predicate.is_stated_by_topic());
    }
    findings.is_empty() || question.has_several_topics()
}

/// What to say of an unanswered "What is Loom's runway?" while the company has no name, since Loom may be that company.
pub(crate) fn may_be_the_venture(question: &Question, findings: &[Finding]) -> Option<String> {
    let is_unanswered = findings.first().is_none_or(|finding| finding.lead().is_research());
    let owner = question.names.iter().find(|named| named.is_owner && is_unanswered && !question.targets.is_empty())?;
    let name = &owner.written;
    Some(format!("No venture is set, so {name} counts as another company. If it is yours, ask about “our” figure."))
}

/// Whether the question asked in vain for one of the company's own metrics.
pub(crate) fn lacks_metric(question: &Question, findings: &[Finding]) -> bool {
    findings.is_empty() && question.names.is_empty() && question.targets.iter().any(|it| it.starts_with("metric:"))
}

/// Names the other figures `on_record`. Only the vocabulary's labels are used, so no source's words end up in the
/// brief.
pub(crate) fn other_figures(question: &Question, on_record: &[Predicate], vocabulary: &Vocabulary) -> Option<String> {
    let others = on_record.iter().filter(|predicate| !question.targets.iter().any(|it| it == predicate.as_str()));
    let declared = others.filter_map(|predicate| vocabulary.entry(predicate)).map(|entry| &entry.definition);
    let figures = declared.filter(|definition| definition.value_type.is_quantity());
    let labels: Vec<_> = figures.map(|definition| definition.label.clone()).take(FIGURES_SUGGESTED).collect();
    (!labels.is_empty()).then(|| format!("There are figures for {}.", joined(&labels)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::answer::question::question;

    #[test]
    fn only_other_figures_that_the_vocabulary_declares_are_suggested() {
        let on_record = ["metric:revenue", "metric:project_falcon_spend", "icp:segment", "metric:gross_margin"];
        let on_record = on_record.map(|name| name.parse().unwrap());
        let suggestion = other_figures(&question("What was revenue in 2019?"), &on_record, &Vocabulary::built_in());
        assert_eq!(suggestion.as_deref(), Some("There are figures for gross margin."));
    }
}
