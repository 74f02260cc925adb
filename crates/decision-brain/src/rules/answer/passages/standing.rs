//! Holds quotes against the facts that were read in them: a person may have withdrawn one, or it may be another's.

use mcp_core::search::words;

use crate::domain::name::VENTURE;
use crate::domain::source::SourceType;
use crate::domain::statement::{Statement, Withdrawal};
use crate::rules::answer::evidence::FoundPassage;
use crate::rules::answer::question::{Question, WordRole};

/// What is left of a quote's chance to be the answer, if a person withdrew what it states.
const WITHDRAWN_SHARE: f64 = 0.3;

/// Drops what would pass for the company's own figure and is not, and marks what was withdrawn and puts it last.
pub(crate) fn checked(mut quotes: Vec<FoundPassage>, question: &Question, facts: &[Statement]) -> Vec<FoundPassage> {
    let open = question.stems_of(&[WordRole::Open, WordRole::Name]);
    let asks_for_figure = !question.plan.goal.wants_words() && !question.targets.is_empty() && open.len() < 2;
    let misleads = |read: &Statement| {
        let is_asked = question.targets.iter().any(|target| read.fact.predicate.as_str().starts_with(target));
        let is_named = || words(&read.fact.subject).iter().any(|stem| open.contains(stem));
        is_asked && (withdrawn(read).is_some() || read.withdrawal.is_none() && read.subject != VENTURE && !is_named())
    };
    quotes.retain(|found| {
        let is_outsiders = found.source_type == SourceType::Research && question.plan.is_about_us;
        !asks_for_figure || !is_outsiders && !found.facts_in(facts).any(misleads)
    });
    quotes.sort_by_key(|found| found.facts_in(facts).any(|read| withdrawn(read).is_some()));
    for found in &mut quotes {
        let notes: Vec<_> = found.facts_in(facts).filter_map(withdrawn).collect();
        if !notes.is_empty() {
            (found.score, found.caveat) = (found.score * WITHDRAWN_SHARE, Some(notes.join(" ")));
        }
    }
    quotes
}

fn withdrawn(read: &Statement) -> Option<String> {
    let fate = match read.withdrawal? {
        Withdrawal::Retracted => "retracted",
        Withdrawal::Corrected => "corrected",
        Withdrawal::Overruled(_) => "overruled",
        Withdrawal::Replaced | Withdrawal::Misread | Withdrawal::Undone => return None,
    };
    Some(format!("What it states as {} has since been {fate}.", read.fact.value))
}
