//! `decide`: opens a decision, runs its heads, and ends with a status that a script can use as a gate.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use mcp_core::cli::output;
use mcp_core::{Caller, Error, Result};
use strum::VariantArray;

use super::debate::Debate;
use super::input::StrayInput;
use super::{Invocation, input, outcome, until_interrupted};
use crate::service::{MAX_CONTEXT_BYTES, Prospects};
use crate::{Board, CancelDecision, Dossier, GetDecision, Protocol, StartDecision, codes, roles};

/// The arguments of `decide`.
#[derive(clap::Args)]
pub struct Decide {
    /// The question, put so that yes or no answers it
    title: String,
    /// What the heads should judge: a file, or - for standard input (at most 2 MiB)
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,
    /// vote: one round; adaptive: more while there is no majority; critique: more until all agree
    #[arg(long, default_value = "vote", ignore_case = true, value_parser = input::one_of(Protocol::VARIANTS, Protocol::as_str))]
    protocol: Protocol,
    /// The most rounds [default: 3]
    #[arg(long, value_name = "N")]
    max_rounds: Option<u32>,
    /// Count a missing vote as absent after this long: 90, 15m, 2h
    #[arg(long, value_name = "TIME", value_parser = input::seconds)]
    deadline: Option<u32>,
    /// The seats to ask, separated by commas [default: all that are active]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    seats: Option<Vec<String>>,
    /// What it concerns, as a reference such as a branch or a path
    #[arg(long, value_name = "REFERENCE")]
    artifact: Option<String>,
    /// Do not show the debate
    #[arg(long, short)]
    quiet: bool,
}

impl Decide {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let stray_input = self.context.is_none().then(StrayInput::watch);
        refuse_stray_input(stray_input.as_ref(), Duration::from_secs(1))?;
        let mut request = StartDecision {
            context: self.context.as_deref().map(read_context).transpose()?,
            artifact: self.artifact,
            protocol: self.protocol,
            seats: self.seats,
            deadline_secs: self.deadline,
            ..StartDecision::new(self.title)
        };
        request.max_rounds = self.max_rounds.unwrap_or(request.max_rounds);
        let (board, caller) = context.open().await?;
        caller.require(roles::PROPOSE)?;
        check_council(&board, &request)?;

        let interruptible = until_interrupted(caller.clone());
        let id = board.start_decision(&caller, request).await?.decision_id;
        let dossier = match Debate::on_stderr(id, self.quiet).follow(&board, &interruptible).await {
            Err(error) if error.is(codes::CANCELLED) => withdraw(&board, &caller, id).await?,
            followed => followed?,
        };
        // A slow command may have written its diff only now, and a ruling that did not see it must open no gate.
        refuse_stray_input(stray_input.as_ref(), Duration::ZERO)?;
        Ok(outcome::conclude(&dossier, context.json()))
    }
}

fn refuse_stray_input(input: Option<&StrayInput>, patience: Duration) -> Result<()> {
    if !input.is_some_and(|input| input.arrives_within(patience)) {
        return Ok(());
    }
    let message = "There is text on standard input, but without --context the heads do not see it.";
    Err(Error::invalid("context", message, "Add `--context -`, or `< /dev/null` to ask without it."))
}

fn read_context(path: &Path) -> Result<String> {
    let text = input::text(path, MAX_CONTEXT_BYTES, "context")?;
    if text.trim_start_matches('\u{FEFF}').trim().is_empty() {
        let recovery =
            "Check the command that made it: `git diff` leaves out staged changes, and `git diff HEAD` has them.";
        return Err(Error::invalid(
            "context",
            "The context is empty, so the heads would have nothing to judge.",
            recovery,
        ));
    }
    Ok(text)
}

/// Refuses to wait for ever on seats that nothing will run.
fn check_council(board: &Board, request: &StartDecision) -> Result<()> {
    let Prospects { n_seats, external, runnable, needed } = board.prospects_of(request)?;
    if external.is_empty() || request.deadline_secs.is_some() {
        return Ok(());
    }
    let external = external.join(", ");
    if runnable >= needed {
        output::note(format_args!(
            "With no --deadline, this waits for as long as it takes for the votes of: {external}."
        ));
        return Ok(());
    }
    Err(Error::new(
        codes::INVALID_SETTINGS,
        format!(
            "The council cannot reach a majority by itself: a ruling needs {needed} of {n_seats} seats, and {runnable} can be run. \
             These are external: {external}."
        ),
        "Give the seats heads in the settings file that `magi-board init` writes, or give --deadline to wait for them.",
    ))
}

/// Cancels the decision after Ctrl-C. Otherwise another server would go on running its heads, at a cost.
async fn withdraw(board: &Board, caller: &Caller, id: i64) -> Result<Dossier> {
    match board.cancel_decision(caller, CancelDecision::new(id, "The command that opened it was interrupted.")).await {
        Err(error) if !error.is(codes::DECISION_NOT_OPEN) => Err(error),
        _ => board.get_decision(caller, GetDecision::new(id)).await,
    }
}
