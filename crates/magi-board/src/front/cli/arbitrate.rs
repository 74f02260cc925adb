//! `arbitrate`: a person rules on a split.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use mcp_core::cli::output;
use mcp_core::exact::visible;
use mcp_core::{Caller, Error, Result};
use strum::VariantArray;

use super::{Invocation, input, outcome};
use crate::service::MAX_BODY_BYTES;
use crate::{Board, Dossier, GetDecision, Position, PostMessage, roles};

/// The arguments of `arbitrate`.
#[derive(clap::Args)]
pub struct Arbitrate {
    /// The split decision
    #[arg(value_parser = input::decision_id)]
    id: i64,
    /// The ruling [default: none, which is recorded as "arbitrated"]
    #[arg(long, ignore_case = true, value_parser = input::one_of(Position::VARIANTS, Position::as_str))]
    ruling: Option<Position>,
    /// Why, or - for standard input. On a terminal, leave it out to read the positions and be asked
    #[arg(long, short = 'm', alias = "reasons", alias = "body", value_name = "TEXT")]
    reason: Option<String>,
    /// Check everything, but change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Arbitrate {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (board, caller) = context.open().await?;
        caller.require(roles::ARBITRATE)?;
        let author = arbiter(&board, &caller)?;
        let dossier = board.get_decision(&caller, GetDecision::new(self.id)).await?;
        dossier.require_split()?;
        let (ruling, reasons) = self.ruling_and_reasons(&dossier)?;
        let request =
            PostMessage { dry_run: self.dry_run, ..PostMessage::arbitration(self.id, ruling, reasons).by(author) };
        board.arbitrate(&caller, request).await?;
        let dossier = board.get_decision(&caller, GetDecision::new(self.id)).await?;
        if context.json() {
            output::json(&dossier);
        } else if self.dry_run {
            output::line(format_args!("This would close decision {}. Nothing was changed.", self.id));
        } else {
            output::line(format_args!("Decision {}. {}", self.id, dossier.summary()));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn ruling_and_reasons(&self, dossier: &Dossier) -> Result<(Option<Position>, String)> {
        match self.reason.as_deref() {
            Some("-") => Ok((self.ruling, input::text("-".as_ref(), MAX_BODY_BYTES, "reason")?)),
            Some(reason) => Ok((self.ruling, reason.to_owned())),
            None if io::stdin().is_terminal() => {
                output::note(visible(&format!("{}\n{}\n", dossier.title, outcome::in_words(dossier))));
                Ok((self.ruling.or_else(ask_ruling), ask("Your reasons, on one line:")))
            }
            None => {
                Err(Error::invalid("reason", "An arbitration needs its reasons.", "Give --reason TEXT, or --reason -."))
            }
        }
    }
}

/// The record must name the right person, so the name is guessed only where there is just one.
fn arbiter(board: &Board, caller: &Caller) -> Result<String> {
    match (caller.bound_name(), board.arbiter_names().as_slice()) {
        (Some(name), _) => Ok(name.to_owned()),
        (None, [only]) => Ok(only.clone()),
        (None, several) => Err(Error::invalid(
            "as",
            "There are several arbiters.",
            format!("Give --as with one of: {}.", several.join(", ")),
        )),
    }
}

fn ask_ruling() -> Option<Position> {
    loop {
        let answer = ask("Your ruling (yes, no, conditional or info; empty for none):");
        let ruling = answer.parse().ok();
        if answer.is_empty() || ruling.is_some() {
            return ruling;
        }
    }
}

fn ask(question: &str) -> String {
    output::note(question);
    io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default().trim().to_owned()
}
