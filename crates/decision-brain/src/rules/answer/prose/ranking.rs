//! Words a ranking of signals by their voices.

use mcp_core::wording::{capitalised, counted, joined};

use super::footnotes::Footnotes;
use crate::domain::ladder::SignalStatus;
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::rules::answer::evidence::{Ranked, Ranking};
use crate::text::wording::{date, escaped, quoted, short_name};

/// The paragraphs on a ranking: the winner, the field, and what it has cost.
pub(super) fn paragraphs(ranking: &Ranking, notes: &mut Footnotes) -> Vec<String> {
    let first = &ranking.entries[0];
    let markers = notes.cite_all(&first.statements);
    let voices = counted(first.voices, "independent voice");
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
pub(super) fn recommendation(ranking: &Ranking) -> String {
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
        counted(entry.voices, "voice"),
        rung(entry.status),
        joined(&heard),
        notes.when_stated(latest),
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

fn voice_name(statement: &Statement) -> &str {
    statement.fact.account.as_deref().unwrap_or(short_name(&statement.fact.source_ref))
}

fn rung(status: SignalStatus) -> String {
    status.as_str().replace('_', " ")
}
