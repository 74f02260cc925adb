//! `approve` and `reject`: the person finalizes a decision.

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::output;

use super::{Invocation, show};
use crate::{HumanDecision, LogDecision};

/// The arguments of `approve` and `reject`.
#[derive(clap::Args)]
pub struct Verdict {
    /// The decision's id, or its first few characters
    id: String,
    /// Your reasons, for the record
    #[arg(long, short = 'm', value_name = "TEXT")]
    note: Option<String>,
    /// Check everything, but record nothing
    #[arg(long)]
    dry_run: bool,
}

impl Verdict {
    pub(super) async fn run(self, human_decision: HumanDecision, context: &Invocation) -> Result<ExitCode> {
        let (brain, caller) = super::reread::open_caught_up(context).await?;
        let id = brain.decision_id_from(&self.id).await?;
        let decision = brain.whole_decision(&caller, id).await?;
        if decision.needs_review && decision.human_decision.is_none() {
            output::note("warning: the evidence has changed since this brief was written.");
            decision.review_reasons.iter().for_each(|change| output::note(format_args!("  - {}", change.reason)));
        }
        let request = LogDecision { note: self.note, dry_run: self.dry_run, ..LogDecision::new(id, human_decision) };
        let (logged, id) = (brain.log_decision(&caller, request).await?, show::short_id(id));
        if context.json() {
            output::json(&logged);
        } else if logged.dry_run {
            output::line(format_args!("Decision {id} would be {human_decision}. Nothing was recorded."));
        } else {
            output::line(format_args!("Decision {id} is {human_decision}, by {}.", logged.finalized_by));
        }
        Ok(ExitCode::SUCCESS)
    }
}
