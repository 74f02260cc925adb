//! Words the findings that have many entries: signals ranked by voices, and plain lists.

use super::dispute::disagreement;
use super::evidence::{List, Ranked, Ranking};
use super::footnotes::Footnotes;
use super::question::Question;
use super::wording::{
    age, capitalised, counted, date, escaped, joined, quoted, short_name, shortened, value_with_condition,
};
use crate::fact::Modality;
use crate::names::VENTURE;
use crate::reconcile::ladder::SignalStatus;
use crate::reconcile::{Statement, WINDOW_DAYS};

const MAX_CITED_PER_ENTRY: usize = 2;
const MAX_VALUE_CHARACTERS: usize = 160;

/// The paragraphs on a ranking: the winner, the field, and what it has cost.
pub(super) fn ranked_paragraphs(ranking: &Ranking, notes: &mut Footnotes) -> Vec<String> {
    let first = &ranking.entries[0];
    let markers = notes.cite_all(&first.statements);
    let voices = counted(first.voices as usize, "independent voice");
    let label = escaped(&ranking.label);
    let leaders = leaders(ranking);
    let verdict = match (&ranking.entries[1..], &leaders[..]) {
        ([], _) => {
            let article = if label.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
            format!(
                "**{} has come up as {article} {label}**, from {voices} {markers}.",
                escaped(&capitalised(&first.name))
            )
        }
        ([second, ..], [_]) => format!(
            "**The {label} heard most is {}**, from {voices} {markers}. Next is {}, with {} {}.",
            escaped(&first.name),
            escaped(&second.name),
            second.voices,
            notes.cite_all(&second.statements),
        ),
        (others, _) => format!(
            "**No {label} stands out: {} are level**, with {voices} each {markers} {}.",
            escaped(&joined(&leaders)),
            notes.cite_all(others[..leaders.len() - 1].iter().map(|entry| &entry.statements[0])),
        ),
    };
    let lines: Vec<_> = (1..).zip(&ranking.entries).map(|(place, entry)| ranked_line(place, entry, notes)).collect();
    let mut paragraphs = vec![verdict, lines.join("\n")];
    paragraphs.extend(lost_deals(ranking, notes));
    if let Some((next, lacks)) = &first.lacks {
        notes.gaps.push(format!("To count as {}, {} needs {lacks}.", rung(*next), first.name));
    }
    let last_heard = first.statements[0].date();
    if (notes.today - last_heard).num_days() > WINDOW_DAYS {
        notes.gaps.push(format!("Nobody has raised {} since {}.", first.name, date(last_heard)));
    }
    paragraphs
}

/// What to do about a ranking, as plain text.
pub(super) fn ranked_recommendation(ranking: &Ranking) -> String {
    let (first, leaders) = (&ranking.entries[0], leaders(ranking));
    match first.status {
        _ if leaders.len() > 1 => format!("Do not choose yet: ask about {} in the next few calls.", joined(&leaders)),
        SignalStatus::DecisionGrade => format!("Act on {}: the evidence is decision grade.", first.name),
        SignalStatus::Validated => {
            format!("Work on {} first, and keep asking about it to confirm the pattern.", first.name)
        }
        _ => format!("Treat {} as a lead, not a pattern, and test it in the next few calls.", first.name),
    }
}

/// The paragraphs on a list.
pub(super) fn listed_paragraphs(list: &List, notes: &mut Footnotes) -> Vec<String> {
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
            listed_line(label.as_deref(), &Vec::from_iter(run.iter().map(|(entry, _)| entry.as_slice())), notes)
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
    paragraphs
}

/// What to do about a list, as plain text.
pub(super) fn listed_recommendation(list: &List, question: &Question) -> String {
    let latest = list.entries[0][0].date();
    if !list.disputes.is_empty() {
        "Settle the disagreement before you rely on this.".to_owned()
    } else if (question.today - latest).num_days() > WINDOW_DAYS {
        format!("Check that this still holds: it was last stated {}.", age(latest, question.today))
    } else {
        "Take this as current, up to the dates given.".to_owned()
    }
}

fn leaders(ranking: &Ranking) -> Vec<String> {
    let level = ranking.entries.iter().take_while(|entry| entry.voices == ranking.entries[0].voices);
    level.map(|entry| entry.name.clone()).collect()
}

fn ranked_line(place: usize, entry: &Ranked, notes: &mut Footnotes) -> String {
    let latest = &entry.statements[0];
    let mut heard: Vec<_> = entry
        .statements
        .iter()
        .map(|statement| format!("{} {}", escaped(voice_name(statement)), notes.cite(statement)))
        .collect();
    if entry.voices as usize > heard.len() {
        heard.push(format!("{} more", entry.voices as usize - heard.len()));
    }
    format!(
        "{place}. **{}** ({}, {}): {}. Last heard {}: {} {}",
        escaped(&capitalised(&entry.name)),
        counted(entry.voices as usize, "voice"),
        rung(entry.status),
        joined(&heard),
        notes.when(latest.date()),
        quoted(&latest.fact.verbatim_quote),
        notes.cite(latest),
    )
}

fn lost_deals(ranking: &Ranking, notes: &mut Footnotes) -> Option<String> {
    let lost = ranking.lost_deals.as_ref()?;
    let mut sentences = Vec::new();
    for deal in lost {
        let is_its = |statement: &Statement| statement.party() == deal.subject;
        let raised = ranking.entries.iter().filter(|entry| entry.statements.iter().any(is_its));
        let names: Vec<_> = raised.map(|entry| escaped(&entry.name)).collect();
        // An account may be heard without being among the few voices that are cited.
        let raised = if names.is_empty() { String::new() } else { format!(", which raised {},", joined(&names)) };
        sentences.push(format!("{}{raised} is lost {}.", escaped(&deal.fact.subject), notes.cite(deal)));
    }
    if sentences.is_empty() {
        notes.gaps.push(
            "None of these accounts is recorded as lost, so this shows what is heard, not what it has cost.".into(),
        );
        return None;
    }
    Some(format!("**Deals lost.** {}", sentences.join(" ")))
}

/// One line for some entries that share a quote.
fn listed_line(label: Option<&str>, entries: &[&[Statement]], notes: &mut Footnotes) -> String {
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
    let is_planned = fact.modality == Modality::Forecast && fact.predicate.family() != "commitment";
    let status = if is_planned { ", planned" } else { "" };
    format!(
        "**{}**{status} {markers}, stated {provenance}: {quote}",
        escaped(capitalised(&headline).trim_end_matches('.'))
    )
}

fn voice_name(statement: &Statement) -> &str {
    statement.fact.account.as_deref().unwrap_or(short_name(&statement.fact.source_ref))
}

fn rung(status: SignalStatus) -> String {
    status.as_str().replace('_', " ")
}

fn plural(label: &str) -> String {
    if label.ends_with('s') { label.to_owned() } else { format!("{label}s") }
}
