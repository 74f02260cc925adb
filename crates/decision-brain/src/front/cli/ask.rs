//! `ask`: prints the brief for a question.

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::output;

use super::{Invocation, show};
use crate::Ask;

/// The arguments of `ask`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The question
    #[arg(required = true, value_name = "QUESTION")]
    words: Vec<String>,
    /// What is proposed; it then waits to be approved or rejected
    #[arg(long, short, value_name = "TEXT")]
    proposal: Option<String>,
    /// Answer from the sources dated up to then, as 2026-03-31
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,
    /// Only answer, and store no pending decision
    #[arg(long)]
    dry_run: bool,
}

impl Arguments {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (brain, caller) = super::reread::open_caught_up(context).await?;
        let Self { words, proposal, as_of, dry_run } = self;
        let has_proposal = proposal.as_ref().is_some_and(|proposal| !proposal.trim().is_empty());
        let asked = brain.ask(&caller, Ask { proposal, as_of, dry_run, ..Ask::new(words.join(" ")) }).await?;
        if context.json() {
            output::json(&asked);
            return Ok(ExitCode::SUCCESS);
        }
        show::brief(&asked.brief);
        if let Some(id) = asked.decision_id.filter(|_| has_proposal).map(show::short_id) {
            output::line(format_args!(
                "\nThe proposal is pending: `decision-brain approve {id}` or `decision-brain reject {id}`."
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
