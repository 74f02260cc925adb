//! `decisions`: lists the newest decisions.

use std::process::ExitCode;

use mcp_core::cli::output;
use mcp_core::{Result, clock, now};
use strum::VariantArray;

use super::{Invocation, input};
use crate::{DecisionSummary, Limit, ListDecisions, Status};

/// The arguments of `decisions`.
#[derive(clap::Args)]
pub struct Decisions {
    /// Only those with this status; a split waits for an arbiter
    #[arg(long, ignore_case = true, value_parser = input::one_of(Status::VARIANTS, Status::as_str))]
    status: Option<Status>,
    /// The most to list
    #[arg(long, short = 'n', default_value_t = 20, value_name = "N")]
    limit: u32,
}

impl Decisions {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (board, caller) = context.open().await?;
        let request = ListDecisions { status: self.status, limit: Limit::new(self.limit), ..ListDecisions::default() };
        let page = board.list_decisions(&caller, request).await?;
        if context.json() {
            output::json(&page);
        } else if page.decisions.is_empty() {
            output::line("There are none. `magi-board decide` opens one.");
        } else {
            output::table(["id", "status", "ruling", "opened", "question"], page.decisions.iter().map(row));
            if page.paging.has_more {
                output::note(format_args!(
                    "These are the newest {} of {}.",
                    page.decisions.len(),
                    page.paging.total_count
                ));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn row(decision: &DecisionSummary) -> [String; 5] {
    let DecisionSummary { id, status, ruling, created_at, title, .. } = decision;
    let ruling = ruling.map(|ruling| ruling.to_string()).unwrap_or_default();
    [id.to_string(), status.to_string(), ruling, clock::relative(*created_at, now()), title.replace('\n', " ")]
}
