//! Briefs, decisions and the inbox as plain text for a terminal.

use mcp_core::cli::output;
use mcp_core::page::Paging;
use mcp_core::wording::{capitalised, counted};
use uuid::Uuid;

use crate::text::snippet::snippet;
use crate::text::wording::{date, shortened, unescaped};
use crate::{AmbiguousDate, Brief, Citation, Contradiction, Decision, Inbox};

const LINE_WIDTH: usize = 100;
const QUOTE_CHARACTERS: usize = 160;

/// Enough of a decision's id to type.
pub(super) fn short_id(id: Uuid) -> String {
    id.to_string()[..8].to_owned()
}

pub(super) fn brief(brief: &Brief) {
    unescaped(&brief.answer).lines().for_each(|line| paragraph("", line));
    output::line("");
    paragraph("", &format!("Recommendation. {}", brief.recommendation));
    if let Some(failure) = &brief.model_failure {
        output::note(format_args!("The model did not word this brief: {failure}"));
    }
    if !brief.answerable {
        return;
    }
    output::line(format_args!("Confidence: {:.2}\n", brief.confidence));
    brief.citations.iter().for_each(|cited| citation("", cited));
}

pub(super) fn citation(indent: &str, citation: &Citation) {
    let day = if citation.undated { "no date".to_owned() } else { citation.valid_at.date_naive().to_string() };
    let quote = snippet(&citation.quote, QUOTE_CHARACTERS);
    let place = citation.place().map(|place| format!(", {place}")).unwrap_or_default();
    paragraph(indent, &format!("[{}] {}{place}, {day}: “{quote}”", citation.marker, from_here(&citation.source_ref)));
}

pub(super) fn inbox(inbox: &Inbox) {
    let Inbox { pending, needs_review, conflicts, unread_files, .. } = inbox;
    let mut sections = 0;
    let mut heading = |title: &str, paging: &Paging, shown: usize| {
        let part = if paging.has_more { format!("the latest {shown} of ") } else { String::new() };
        if shown > 0 {
            output::line(format_args!(
                "{}{title} ({part}{})",
                if sections > 0 { "\n" } else { "" },
                paging.total_count
            ));
            sections += 1;
        }
    };
    heading("Waiting for your decision", &pending.paging, pending.decisions.len());
    pending.decisions.iter().for_each(headline);
    heading("Evidence has changed", &needs_review.paging, needs_review.decisions.len());
    needs_review.decisions.iter().for_each(headline);
    heading("In conflict", &conflicts.paging, conflicts.contradictions.len());
    conflicts.contradictions.iter().for_each(contradiction);
    if inbox.open_questions() > 0 {
        open_questions(inbox, sections > 0);
        sections += 1;
    }
    if !unread_files.is_empty() {
        output::line(format_args!("{}Not read from the watched folder", if sections > 0 { "\n" } else { "" }));
        unread_files.iter().for_each(|file| paragraph("  ", &format!("- {}: {}", from_here(&file.path), file.reason)));
    } else if sections == 0 {
        output::line("Nothing is pending, in conflict, or in need of another look.");
    }
}

fn open_questions(Inbox { speakers, ambiguous_date, .. }: &Inbox, follows_other: bool) {
    if follows_other {
        output::line("");
    }
    super::team::show_unknown(speakers);
    if let Some(AmbiguousDate { date, source_ref, sources }) = ambiguous_date {
        let gap = if speakers.unknown.is_empty() { "" } else { "\n" };
        output::line(format_args!("{gap}Does the day or the month come first?"));
        let (source, all) = (from_here(source_ref), counted(*sources, "source"));
        paragraph("  ", &format!("{date} in {source} could be two days. Such dates are left unread in {all}."));
        paragraph("  ", "Set `date_order` to day_first or month_first, in the settings file or on the Settings page.");
    }
}

/// How to act on what [`inbox`] listed.
pub(super) fn next_steps(Inbox { pending, needs_review, conflicts, .. }: &Inbox) {
    if !pending.decisions.is_empty() {
        output::line("\n`decision-brain review ID` shows a brief, and `approve ID` or `reject ID` decides it.");
    }
    if !needs_review.decisions.is_empty() || !conflicts.contradictions.is_empty() {
        output::line(
            "\nTo rule on a conflict or amend a decision, open the pages: `decision-brain serve --http 8080`.",
        );
    }
}

pub(super) fn decision(decision: &Decision) {
    headline(decision);
    if let (Some(verdict), Some(by)) = (decision.human_decision, &decision.finalized_by) {
        paragraph(
            "    ",
            &format!("{} by {by}. {}", capitalised(verdict.as_str()), decision.note.as_deref().unwrap_or_default()),
        );
    }
    for amendment in &decision.amendments {
        let (kind, day) = (capitalised(amendment.kind.as_str()), date(amendment.amended_at.date_naive()));
        paragraph("    ", &format!("{kind}, by {} on {day}: {}", amendment.amended_by, amendment.note));
    }
    output::line(format_args!("\n{}\n", decision.question));
    decision.brief.iter().for_each(brief);
}

fn headline(decision: &Decision) {
    let matter = shortened(decision.proposal.as_ref().unwrap_or(&decision.question), 200);
    let day = date(decision.finalized_at.unwrap_or(decision.asked_at).date_naive());
    paragraph("  ", &format!("{} {matter} ({}, {day})", short_id(decision.decision_id), decision.status));
    decision.review_reasons.iter().for_each(|reason| paragraph("    ", &format!("- {}", reason.reason)));
}

fn contradiction(contradiction: &Contradiction) {
    paragraph("  ", &contradiction.reason);
    for fact in contradiction.sides.iter().filter_map(|side| side.facts.first()) {
        paragraph(
            "    ",
            &format!("- {}: “{}”", from_here(&fact.source_ref), snippet(&fact.verbatim_quote, QUOTE_CHARACTERS)),
        );
    }
}

/// Prints text wrapped at words, with an item's later lines hanging under its first.
pub(super) fn paragraph(indent: &str, text: &str) {
    let is_item =
        text.starts_with(['-', '[']) || text.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    let hang = if is_item { text.find(' ').map_or(0, |space| space + 1) } else { 0 };
    let mut line = indent.to_owned();
    for word in text.split_whitespace() {
        if line.chars().count() + word.chars().count() > LINE_WIDTH && !line.trim().is_empty() {
            output::line(line.trim_end());
            line = format!("{indent}{:hang$}", "");
        }
        line.extend([word, " "]);
    }
    output::line(line.trim_end());
}

/// The text with a path at its start given from the working folder, if it lies below that.
pub(super) fn from_here(text: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let below =
        text.strip_prefix(&*here.to_string_lossy()).and_then(|rest| rest.strip_prefix(std::path::MAIN_SEPARATOR));
    below.filter(|_| here.is_absolute()).unwrap_or(text).to_owned()
}
