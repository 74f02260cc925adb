//! `check`: prints the verdict on each figure of a draft.

use std::path::PathBuf;
use std::process::ExitCode;

use mcp_core::cli::output;
use mcp_core::wording::counted;
use mcp_core::{Error, Result};

use super::{Invocation, show};
use crate::{CheckText, CheckedClaim, Verdict};

/// The arguments of `check`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The draft, as text or Markdown; `-` reads it from standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Check against the sources dated up to then, as 2026-03-31
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,
}

impl Arguments {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let text = self.draft()?;
        let (brain, caller) = super::reread::open_caught_up(context).await?;
        let checked = brain.check_whole_text(&caller, CheckText { as_of: self.as_of, ..CheckText::new(&text) }).await?;
        if context.json() {
            output::json(&checked);
        } else {
            checked.claims.iter().for_each(|claim| show_claim(claim, &text));
            output::line(format_args!(
                "{}: {} supported, {} contradicted, {} outdated, {} unsupported.",
                counted(checked.claims.len(), "figure"),
                checked.supported,
                checked.contradicted,
                checked.outdated,
                checked.unsupported
            ));
        }
        Ok(if checked.contradicted + checked.outdated > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn draft(&self) -> Result<String> {
        let is_piped = self.file.as_os_str() == "-";
        let read =
            if is_piped { std::io::read_to_string(std::io::stdin()) } else { std::fs::read_to_string(&self.file) };
        read.map_err(|cause| {
            let message = format!("{} cannot be read: {cause}.", self.file.display());
            Error::invalid("file", message, "Give a text or Markdown file in UTF-8, or `-` for standard input.")
        })
    }
}

fn show_claim(claim: &CheckedClaim, draft: &str) {
    let line = 1 + draft.chars().take(claim.span.start).filter(|letter| *letter == '\n').count();
    output::line(format_args!("line {line}: {} is {}", claim.text, claim.verdict));
    show::paragraph("  ", &claim.record);
    claim.disagreement.iter().for_each(|reason| show::paragraph("  ", &format!("The sources disagree. {reason}")));
    if claim.verdict != Verdict::Supported || claim.disagreement.is_some() {
        claim.citations.iter().for_each(|citation| show::citation("  ", citation));
    }
    output::line("");
}
