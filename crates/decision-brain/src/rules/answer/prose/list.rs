//! Words a list of facts, each with its quote.

use mcp_core::wording::{capitalised, joined};

use super::dispute::disagreement;
use super::footnotes::Footnotes;
use crate::domain::fact::Modality;
use crate::domain::name::VENTURE;
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::rules::answer::evidence::List;
use crate::rules::answer::question::Question;
use crate::rules::wording::value_with_condition;
use crate::text::wording::{age, escaped, quoted, shortened};

const MAX_CITED_PER_ENTRY: usize = 2;
const MAX_VALUE_CHARACTERS: usize = 160;

/// The paragraphs on a list.
pub(super) fn paragraphs(list: &List, question: &Question, notes: &mut Footnotes) -> Vec<String> {
    let is_single = list.entries.len() == 1;
    let entries: Vec<_> = list.entries.iter().zip(&list.entry_labels).collect();
    // Two prices in one sentence need it quoted only once.
    let place =
        |entry: &[Statement]| (entry[0].source, entry[0].fact.span, entry[0].subject, entry[0].fact.predicate.clone());
    let runs = entries.chunk_by(|(one, _), (other, _)| place(one) == place(other));
    let mut lines: Vec<_> = runs
        .map(|run| {
            let label = match (run[0].1, is_single) {
                (Some(own), true) if !own.contains(&list.label) && list.label != "fact" => {
                    Some(format!("{} ({own})", list.label))
                }
                (None, true) if run[0].0[0].subject == VENTURE => Some(list.label.clone()),
                (own, _) => own.clone(),
            };
            line(label.as_deref(), &Vec::from_iter(run.iter().map(|(entry, _)| entry.as_slice())), notes)
        })
        .collect();
    let mut paragraphs = if is_single {
        lines
    } else {
        lines.extend((list.left_out > 0).then(|| format!("And {} more, stated earlier.", list.left_out)));
        let lines: Vec<_> = lines.iter().map(|line| format!("- {line}")).collect();
        vec![format!("{} on record:", capitalised(&escaped(&plural(&list.label)))), lines.join("\n")]
    };
    paragraphs.extend(list.disputes.iter().filter_map(|figure| disagreement(figure, notes)));
    if !question.plan.looks_ahead() && list.entries.iter().all(|entry| is_planned(&entry[0])) {
        notes.gaps.push(format!("Every {} given is only planned.", list.label));
    }
    paragraphs
}

/// What to do about a list, as plain text.
pub(super) fn recommendation(list: &List, question: &Question) -> String {
    let latest = list.entries[0][0].date();
    if !list.disputes.is_empty() {
        "Settle the disagreement before you rely on this.".to_owned()
    } else if (question.today - latest).num_days() > WINDOW_DAYS {
        format!("Check that this still holds: it was last stated {}.", age(latest, question.today))
    } else {
        "Take this as current, up to the dates given.".to_owned()
    }
}

/// One line for some entries that share a quote.
fn line(label: Option<&str>, entries: &[&[Statement]], notes: &mut Footnotes) -> String {
    let (lead, fact) = (&entries[0][0], &entries[0][0].fact);
    let values: Vec<_> =
        entries.iter().map(|entry| shortened(&value_with_condition(&entry[0].fact), MAX_VALUE_CHARACTERS)).collect();
    let subject = (lead.subject != VENTURE).then_some(fact.subject.as_str());
    let about = subject.into_iter().chain(label).collect::<Vec<_>>().join(", ");
    // Such a value is only the speaker's words again.
    let is_wordy =
        fact.value.as_text().is_some_and(|text| text.len() > 24 && text.len() * 2 > fact.verbatim_quote.len());
    let mut headline = match (about.is_empty(), is_wordy) {
        (_, true) => about,
        (true, false) => joined(&values),
        (false, false) => format!("{about}: {}", joined(&values)),
    };
    let markers = notes.cite_all(entries.iter().flat_map(|entry| entry.iter().take(MAX_CITED_PER_ENTRY)));
    let (quote, provenance) = (quoted(&fact.verbatim_quote), notes.provenance(lead));
    if headline.is_empty() {
        return format!("{quote} {markers}, stated {provenance}.");
    }
    headline.extend(fact.period.map(|period| format!(" ({})", period.in_words())));
    let status = if is_planned(lead) { ", planned" } else { "" };
    format!(
        "**{}**{status} {markers}, stated {provenance}: {quote}",
        escaped(capitalised(&headline).trim_end_matches('.'))
    )
}

fn is_planned(Statement { fact, .. }: &Statement) -> bool {
    fact.modality == Modality::Forecast && fact.predicate.family() != "commitment"
}

fn plural(label: &str) -> String {
    if let Some((family, topic)) = label.split_once(" (") {
        return format!("{} ({topic}", plural(family));
    }
    if label.ends_with('s') { label.to_owned() } else { format!("{label}s") }
}
