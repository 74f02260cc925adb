//! `review`: what waits for the person, or one decision in full.

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::output;

use super::{Invocation, show};

/// The arguments of `review`.
#[derive(clap::Args)]
pub struct Review {
    /// Show one decision with its brief, by its id or the first few characters of that
    id: Option<String>,
}

impl Review {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (brain, caller) = super::reread::open_caught_up(context).await?;
        let Some(id) = self.id else {
            if context.json() {
                output::json(&brain.inbox(&caller).await?);
            } else {
                let inbox = brain.inbox_without_repeats(&caller).await?;
                show::inbox(&inbox);
                show::next_steps(&inbox);
            }
            return Ok(ExitCode::SUCCESS);
        };
        let decision = brain.whole_decision(&caller, brain.decision_id_from(&id).await?).await?;
        if context.json() {
            output::json(&decision);
        } else {
            show::decision(&decision);
        }
        Ok(ExitCode::SUCCESS)
    }
}
