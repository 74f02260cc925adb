//! Follows a decision in a terminal, and shows the debate as it goes.

use mcp_core::cli::output;
use mcp_core::wording::counted;
use mcp_core::{Caller, CancellationToken, Result};

use super::follower::Follower;
use super::quoting::{indented, with_conditions};
use crate::service::{RULING, VoteText, read_vote, thread_name, what_was_said};
use crate::{Board, Dossier, GetDecision, Kind, Message, RelayScope, Status};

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
            (self.show)(debate_line(message));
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

/// A message as a line of the debate.
fn debate_line(message: &Message) -> String {
    let Message { author, kind, body, .. } = message;
    match kind {
        Kind::Context => format!("{author} gave {} of context.\n", counted(body.lines().count(), "line")),
        Kind::Position => match read_vote(body) {
            Some(VoteText { round, position, conditions, reasoning }) => {
                format!("\n{author}, round {round}: {position}\n{}", with_conditions(reasoning, &conditions))
            }
            None => format!("{author} has voted, under seal."),
        },
        Kind::Result => format!("\n{body}\n"),
        _ => format!("\n{author} ({kind})\n{}\n", indented(what_was_said(*kind, body).unwrap_or(body))),
    }
}
