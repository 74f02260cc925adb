//! Follows a decision in a terminal: the debate as it goes, then the ruling and its exit status.

use std::borrow::Borrow;
use std::fmt::Write;
use std::process::ExitCode;

use mcp_core::cli::output;
use mcp_core::{Caller, CancellationToken, Result};

use super::tail::{Follower, indented};
use crate::rules::decision::journal::{RULING, VoteText, read_vote};
use crate::rules::thread_name;
use crate::{Board, Dossier, GetDecision, Kind, Message, RelayScope, Ruling, SplitReason, Status};

pub(super) const EXIT_CODES: &str =
    "Exit status: 0 yes, 10 no, 11 conditional, 12 info, 13 split, 14 too few votes, 15 cancelled.";

/// How to follow a decision.
pub(super) struct Debate {
    pub(super) id: i64,
    /// Go on past a split, until an arbiter has ruled.
    pub(super) through_split: bool,
    /// Where the debate is shown.
    pub(super) show: fn(String),
}

impl Debate {
    /// Shows the debate on standard error, so that standard output holds the ruling alone.
    pub(super) fn on_stderr(id: i64, quiet: bool) -> Self {
        Self { id, through_split: false, show: if quiet { drop } else { output::note } }
    }

    /// Runs the decision's heads, if the caller may, and shows its messages until it has ended.
    pub(super) async fn follow(&self, board: &Board, caller: &Caller) -> Result<Dossier> {
        let (stop, show) = (CancellationToken::new(), self.show);
        let relay_caller =
            caller.clone().cancelled_by(stop.clone()).reporting_to(move |progress| show(progress.message));
        let mut follower = Follower { board, caller, thread: thread_name::of_decision(self.id), since_id: 0 };
        follower.catch_up(|message| self.show(message)).await?;
        let showing = async {
            let _stops_the_relay = stop.drop_guard();
            self.show_to_the_end(follower).await
        };
        tokio::join!(showing, board.relay(&relay_caller, RelayScope::Decision(self.id))).0
    }

    fn show(&self, message: &Message) {
        // The ruling is printed in full afterwards.
        if message.kind != Kind::Result || !message.body.starts_with(RULING) {
            (self.show)(spoken(message));
        }
    }

    async fn show_to_the_end(&self, mut follower: Follower<'_>) -> Result<Dossier> {
        loop {
            let dossier = follower.board.get_decision(follower.caller, GetDecision::new(self.id)).await?;
            let has_ended = dossier.status != Status::Open && !(self.through_split && dossier.status == Status::Split);
            if has_ended {
                follower.catch_up(|message| self.show(message)).await?;
                return Ok(dossier);
            }
            follower.wait(|message| self.show(message)).await?;
        }
    }
}

/// Prints how the decision came out, and gives the exit status that says so.
pub(super) fn conclude(dossier: &Dossier, as_json: bool) -> ExitCode {
    if as_json {
        output::json(dossier);
    } else {
        output::line(ruling(dossier));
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

pub(super) fn ruling(dossier: &Dossier) -> String {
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

fn with_conditions(reasoning: &str, conditions: &[impl Borrow<str>]) -> String {
    match conditions {
        [] => indented(reasoning),
        _ => format!("{}\n\n    Its conditions:\n{}", indented(reasoning), listed(conditions)),
    }
}

fn listed(items: &[impl Borrow<str>]) -> String {
    indented(&format!("- {}", items.join("\n- ")))
}

/// A message as a line of the debate. What a seat wrote is indented, so that it cannot pass for the engine's word.
fn spoken(message: &Message) -> String {
    let Message { author, kind, body, .. } = message;
    match kind {
        Kind::Context => match body.lines().count() {
            1 => format!("{author} gave one line of context.\n"),
            lines => format!("{author} gave {lines} lines of context.\n"),
        },
        Kind::Position => match read_vote(body) {
            Some(VoteText { round, position, conditions, reasoning }) => {
                format!("\n{author}, round {round}: {position}\n{}", with_conditions(reasoning, &conditions))
            }
            None => format!("{author} has voted, under seal."),
        },
        Kind::Result => format!("\n{body}\n"),
        _ => format!("\n{author} ({kind})\n{}\n", indented(body)),
    }
}
