//! `reread`: reads the stored sources again. The other commands do so first, if it is due.

use std::process::ExitCode;

use mcp_core::cli::output;
use mcp_core::wording::counted;
use mcp_core::{Caller, Result};

use super::show::from_here;
use super::{Invocation, progress};
use crate::{Brain, Reread, RereadSources};

/// The arguments of `reread`.
#[derive(clap::Args)]
#[command(
    after_help = "Corrections, rulings, merges, callers' and models' facts and decisions all stay. It is safe to \
                        interrupt, and goes on from there."
)]
pub struct Arguments {
    /// Also read those that the present rules and settings have read
    #[arg(long)]
    all: bool,
}

impl Arguments {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (brain, caller) = context.open().await?;
        let request = RereadSources { all: self.all };
        let reread = progress::shown(&caller, async |caller| brain.reread(caller, request).await).await?;
        match (context.json(), reread.sources_read) {
            (true, _) => output::json(&reread),
            (false, 0) if reread.failed.is_empty() => {
                output::line("The present rules and settings have read every source.")
            }
            (false, _) => output::line(summary(&reread)),
        }
        super::ingest::embed(&brain, &caller).await?;
        Ok(if reread.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Opens the brain, and first reads again what earlier rules or settings have read.
pub(super) async fn open_caught_up(context: &Invocation) -> Result<(Brain, Caller)> {
    let (brain, caller) = context.open().await?;
    let reread = progress::shown(&caller, async |caller| Box::pin(brain.catch_up(caller)).await).await?;
    if reread.sources_read + reread.failed.len() > 0 {
        output::note(format_args!("note: the rules or the settings have changed. {}", summary(&reread)));
    }
    Ok((brain, caller))
}

fn summary(Reread { sources_read, facts_added, facts_misread, failed, decisions_to_review }: &Reread) -> String {
    let (sources, added) = (counted(*sources_read, "source"), counted(*facts_added, "fact"));
    let mut summary = format!("Read {sources} again: {added} added, {facts_misread} withdrawn as misread.");
    if *decisions_to_review > 0 {
        summary += &format!(" `decision-brain review` lists {} to look at.", counted(*decisions_to_review, "decision"));
    }
    if let Some(first) = failed.first() {
        let (count, first) = (counted(failed.len(), "source"), from_here(first));
        summary += &format!(" The rules failed on {count}, such as {first}, whose facts stay as they were.");
    }
    summary
}
