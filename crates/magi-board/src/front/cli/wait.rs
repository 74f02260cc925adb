//! `wait`: follows a decision that is already open, and ends as `decide` does.

use std::process::ExitCode;

use mcp_core::{Error, Result};

use super::debate::Debate;
use super::{Invocation, input, outcome, until_interrupted};
use crate::codes;

/// The arguments of `wait`.
#[derive(clap::Args)]
pub struct Wait {
    /// The decision
    #[arg(value_parser = input::decision_id)]
    id: i64,
    /// On a split, go on waiting until an arbiter has ruled
    #[arg(long)]
    for_arbitration: bool,
    /// Do not show the debate
    #[arg(long, short)]
    quiet: bool,
}

impl Wait {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (board, caller) = context.open().await?;
        let debate = Debate { through_split: self.for_arbitration, ..Debate::on_stderr(self.id, self.quiet) };
        let dossier = match debate.follow(&board, &until_interrupted(caller)).await {
            Err(error) if error.is(codes::CANCELLED) => {
                let message = format!("Stopped waiting. Decision {} is not cancelled.", self.id);
                return Err(Error::new(codes::CANCELLED, message, "Run the same command to go on."));
            }
            followed => followed?,
        };
        Ok(outcome::conclude(&dossier, context.json()))
    }
}
