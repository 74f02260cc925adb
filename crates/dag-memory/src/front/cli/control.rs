//! The commands that execute a run in this terminal: `run`, `resume`, `approve` and `reject`.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use mcp_core::cli::output;
use mcp_core::{Caller, Error, Result, platform};
use serde_json::{Map, Value, json};

use super::live::Live;
use super::{Invocation, files, summary, until_interrupted};
use crate::pipeline::{MAX_OUTPUT_BYTES, Pipeline};
use crate::redaction::{Secrets, secrets_in_fields};
use crate::run::{ApproveRun, Receipt, ResumeRun, RunStatus, Runner, Verdict, resolve_inputs};

pub(super) const EXIT_CODES: &str = "Exits with 0 if the run succeeded, 1 if it failed or was cancelled, 2 if something \
    was invalid, and 3 if it waits for an approval. Ctrl-C cancels the run.";

#[derive(Args)]
pub struct StartArgs {
    /// A pipeline file, or the name of one in .dag-memory/pipelines
    #[arg(value_name = "FILE|NAME")]
    pipeline: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// Check the file and the inputs, and show the order of the stages, but run nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
pub struct ResumeArgs {
    /// The run's id, or its first four or more characters
    run: String,
    /// Run this stage again, with all below it
    #[arg(long, value_name = "STAGE")]
    from: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
pub struct AnswerArgs {
    /// The run's id, or its first four or more characters
    run: String,
    /// The approval stage
    stage: String,
    /// A reason or remark, which later stages can read
    #[arg(long, short = 'm', value_name = "TEXT")]
    comment: Option<String>,
    /// Show the question, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
struct Inputs {
    /// A value for one of the pipeline's inputs
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = pair)]
    input: Vec<(String, String)>,
    /// The same, with the value in a file
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    input_file: Vec<(String, String)>,
}

#[derive(Args)]
struct RunOptions {
    /// Return at once, and let the run go on in the background
    #[arg(long, short)]
    detach: bool,
    /// Show all that the stages print
    #[arg(long, short, conflicts_with = "detach")]
    verbose: bool,
}

impl StartArgs {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (file, given) = (files::open(&self.pipeline)?, self.inputs.read()?);
        let inputs = resolve_inputs(file.pipeline(), &given)?;
        file.pipeline()
            .warnings()
            .iter()
            .for_each(|warning| output::note(warning.in_file(files::shown(file.path()).display())));
        if self.dry_run {
            print_plan(file.pipeline(), &inputs, context.json());
            return Ok(ExitCode::SUCCESS);
        }
        self.options.follow(context, async |runner, caller| runner.start_file(caller, &file, &given).await).await
    }
}

impl ResumeArgs {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let request = ResumeRun { from: self.from, inputs: self.inputs.read()?, ..ResumeRun::new(self.run) };
        self.options.follow(context, async |runner, caller| runner.resume(caller, request).await).await
    }
}

impl AnswerArgs {
    pub(super) async fn run(self, verdict: Verdict, context: &Invocation) -> Result<ExitCode> {
        let request = ApproveRun {
            comment: self.comment,
            dry_run: self.dry_run,
            ..ApproveRun::new(self.run, self.stage, verdict)
        };
        self.options.follow(context, async |runner, caller| runner.approve(caller, request).await).await
    }
}

impl RunOptions {
    async fn follow(
        &self,
        context: &Invocation,
        act: impl AsyncFnOnce(&Runner, &Caller) -> Result<Receipt>,
    ) -> Result<ExitCode> {
        let (server, caller) = context.open().await?;
        platform::allow_many_open_files();
        let (runner, live) = (server.runner(), Live::new(self.verbose));
        let receipt = match self.detach {
            true => act(runner, &caller).await,
            false => act(&live.watching(runner), &until_interrupted(caller.clone())).await,
        };
        live.clear();
        let receipt = receipt?;
        if self.detach || receipt.dry_run || receipt.skipped {
            print_receipt(&receipt, context.json());
            return Ok(ExitCode::SUCCESS);
        }
        if !live.has_begun() {
            output::note(&receipt.message);
        }
        let run = runner.report(&caller, &receipt.run_id).await?;
        if context.json() {
            output::json(&run);
        } else {
            summary::conclude(&run);
        }
        Ok(exit_code(run.summary.status))
    }
}

impl Inputs {
    fn read(self) -> Result<Map<String, Value>> {
        let from_files = self.input_file.into_iter().map(|(name, path)| -> Result<(String, String)> {
            let mut text = String::new();
            let read =
                File::open(&path).and_then(|file| file.take(MAX_OUTPUT_BYTES as u64 + 4).read_to_string(&mut text));
            read.map_err(|cause| {
                Error::invalid(
                    "input-file",
                    format!("{path} cannot be read: {cause}."),
                    "Give a UTF-8 text file of up to 8 MiB.",
                )
            })?;
            Ok((name, text.trim_start_matches('\u{feff}').to_owned()))
        });
        let mut given = Map::new();
        for pair in self.input.into_iter().map(Ok).chain(from_files) {
            let (name, text) = pair?;
            if given.insert(name.clone(), text.into()).is_some() {
                let recovery = "Give it once. For several values, give one JSON list to an input of type `array`.";
                return Err(Error::invalid("input", format!("The input `{name}` is given twice."), recovery));
            }
        }
        Ok(given)
    }
}

pub(super) async fn take_over(run: &str, owner: &str, context: &Invocation) -> Result<ExitCode> {
    let (server, caller) = context.open().await?;
    platform::allow_many_open_files();
    server.runner().take_over(&until_interrupted(caller), run, owner).await.map(exit_code)
}

fn print_receipt(receipt: &Receipt, as_json: bool) {
    match receipt.status {
        _ if as_json => output::json(receipt),
        RunStatus::Running if !receipt.dry_run && !receipt.skipped => {
            output::line(format_args!("Run {0} is running. Follow it with: dag-memory logs {0} -f", receipt.run_id));
        }
        _ => output::line(&receipt.message),
    }
}

fn exit_code(status: RunStatus) -> ExitCode {
    ExitCode::from(match status {
        RunStatus::Succeeded => 0,
        RunStatus::Waiting => 3,
        _ => 1,
    })
}

fn print_plan(pipeline: &Pipeline, inputs: &Map<String, Value>, as_json: bool) {
    let stages = pipeline.order.iter().map(|&position| {
        let stage = &pipeline.stages[position];
        (stage, stage.needs.iter().map(|&need| pipeline.stages[need].name.as_str()).collect::<Vec<_>>())
    });
    if as_json {
        let stages: Value =
            stages.map(|(stage, needs)| json!({"name": stage.name, "kind": stage.kind(), "needs": needs})).collect();
        let inputs = Secrets::of_process().with(secrets_in_fields(inputs)).redact_fields(inputs.clone());
        return output::json(&json!({"pipeline": pipeline.name, "dry_run": true, "inputs": inputs, "stages": stages}));
    }
    output::table(
        ["stage", "does", "after"],
        stages.map(|(stage, needs)| [stage.name.clone(), stage.in_brief(), needs.join(", ")]),
    );
    output::line("\nThe file and its inputs are valid. Nothing was run.");
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
