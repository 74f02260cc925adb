//! Tells how a decision came out: in words, and as an exit status.

use std::fmt::Write;
use std::process::ExitCode;

use mcp_core::cli::output;

use super::quoting::{indented, listed, with_conditions};
use crate::{Dossier, Ruling, SplitReason, Status};

pub(super) const EXIT_CODES: &str =
    "Exit status: 0 yes, 10 no, 11 conditional, 12 info, 13 split, 14 too few votes, 15 cancelled.";

/// Prints how the decision came out, and gives the exit status that says so.
pub(super) fn conclude(dossier: &Dossier, as_json: bool) -> ExitCode {
    if as_json {
        output::json(dossier);
    } else {
        output::line(in_words(dossier));
    }
    ExitCode::from(match (dossier.status, dossier.ruling, dossier.split_reason) {
        (Status::Cancelled, ..) => 15,
        (_, Some(Ruling::Yes), _) => 0,
        (_, Some(Ruling::No), _) => 10,
        (_, Some(Ruling::Conditional), _) => 11,
        (_, Some(Ruling::Info), _) => 12,
        (Status::Split, _, Some(SplitReason::TooFewVotes)) => 14,
        // An arbitration that names no position must not open a gate either.
        _ => 13,
    })
}

pub(super) fn in_words(dossier: &Dossier) -> String {
    let mut text = format!("\nDecision {}. {}", dossier.id, dossier.summary());
    if let Some(arbitration) = &dossier.arbitration {
        let _ = write!(text, "\n{}", indented(&arbitration.reasons));
    }
    if let Some(cancellation) = &dossier.cancellation {
        let _ = write!(text, "\n{}", indented(&cancellation.reason));
    }
    if !dossier.conditions.is_empty() {
        let _ = write!(text, "\n\nConditions:\n{}", listed(&dossier.conditions));
    }
    for dissent in &dossier.minority_report {
        let heading = if dossier.ruling.is_some() { "Dissent" } else { "Position" };
        let said = with_conditions(&dissent.body, &dissent.conditions);
        let _ = write!(text, "\n\n{heading} of {}: {}\n{}", dissent.head, dissent.position, said);
    }
    for absence in &dossier.absences {
        let _ = write!(text, "\n\nAbsent from round {}: {}\n{}", absence.round, absence.head, indented(&absence.cause));
    }
    if dossier.status == Status::Split {
        let _ = write!(
            text,
            "\n\nAn arbiter rules with: magi-board arbitrate {} --ruling yes|no --reason TEXT",
            dossier.id
        );
    }
    text
}
