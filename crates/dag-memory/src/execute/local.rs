//! Executes steps as child processes on this machine.

mod agent;
mod feedback;
mod mcp;
pub(crate) mod script;

use std::fs::File;
use std::io;
use std::path::Path;

use mcp_core::child::{self, ChildError, Chunk, Output, Program, Stream};
use tempfile::TempPath;

use self::feedback::Feedback;
use super::adapters::AgentCall;
use super::step::{Answer, Ending, Job, Outcome, Step};
use super::{Execution, Executor, Pipe, StepContext};
use crate::pipeline::{MAX_OUTPUT_BYTES, Shell, WORKTREE_LOCK};
use crate::redaction::Secrets;
use crate::text::colours::without_colours;
use crate::text::excerpt;
use crate::workspace::{git, locks};

/// The executor that a [`Runner`](crate::run::Runner) has unless it is given another.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LocalExecutor {}

impl LocalExecutor {
    /// It takes all that it needs from each step's context.
    pub fn new() -> Self {
        Self {}
    }
}

impl Executor for LocalExecutor {
    fn execute<'a>(&'a self, step: &'a Step, context: &'a mut StepContext) -> Execution<'a> {
        Box::pin(async move { attempt(step, context).await.unwrap_or_else(Outcome::new) })
    }

    fn name(&self) -> &str {
        super::LOCAL
    }
}

async fn attempt(step: &Step, context: &mut StepContext) -> Result<Outcome, Ending> {
    let _lock = take_lock(step, context).await?;
    match &step.job {
        Job::Command { script, shell, stdin } => {
            let (program, _file) = for_script(script, shell, context)?;
            command(program.stdin(stdin.as_str()), step, context).await
        }
        Job::Check { script, shell, stdin } => {
            let (program, _file) = for_script(script, shell, context)?;
            check(program.stdin(stdin.as_str()), step, context).await.map(Outcome::new)
        }
        Job::Mcp { server, tool, arguments } => {
            mcp::call(server, tool, arguments, step, context).await.map(Outcome::new)
        }
        Job::Agent { agent, prompt, output_schema, budget_usd, .. } => {
            let call = AgentCall { agent, output_schema: output_schema.as_ref(), budget_usd: *budget_usd };
            agent::ask(call, prompt, step, context).await
        }
    }
}

/// Waits for other runs of the project to let go of the step's lock. The system frees it if they die.
async fn take_lock(step: &Step, context: &StepContext) -> Result<Option<File>, Ending> {
    let is_own_worktree = |name: &str| name == WORKTREE_LOCK && context.folder != context.origin;
    let Some(name) = step.lock.as_deref().filter(|name| !is_own_worktree(name)) else { return Ok(None) };
    let failed = |cause: io::Error| {
        Ending::failed(format!("The lock `{name}` could not be taken in {}: {cause}.", context.locks.display()))
    };
    let file = locks::acquire(&context.locks, &context.project, name, &context.cancellation).await.map_err(failed)?;
    file.map(Some).ok_or(Ending::Cancelled)
}

/// `program` with the step's folder, environment, time limit and cancellation.
fn for_step(program: Program, step: &Step, context: &StepContext) -> Program {
    let program = if context.folder == context.origin { program } else { git::unbound(program) };
    program
        .current_dir(step.cwd.as_ref().map_or_else(|| context.folder.clone(), |cwd| context.folder.join(cwd)))
        .envs(context.env.iter().chain(&step.env).map(|(name, value)| (name, value)))
        .time_limit(step.timeout)
        .cancel_on(context.cancellation.clone())
}

/// A program that the pipeline names. A relative path starts where the run did, since a worktree has no
/// untracked files and `cwd` can point anywhere.
fn named(command: &[String], context: &StepContext) -> Program {
    program_from(command, &context.origin)
}

fn program_from(command: &[String], origin: &Path) -> Program {
    match command {
        [path, arguments @ ..] if path.contains(std::path::is_separator) => {
            Program::new(origin.join(path)).args(arguments)
        }
        words => Program::from_words(words),
    }
}

fn for_script(script: &str, shell: &Shell, context: &StepContext) -> Result<(Program, Option<TempPath>), Ending> {
    script::program(script, shell, &context.origin, &context.scratch).map_err(|cause| {
        Ending::failed(format!("The script could not be written in {}: {cause}.", context.scratch.display()))
    })
}

fn pipe_of(chunk: &Chunk) -> Pipe {
    if chunk.stream == Stream::Stdout { Pipe::Stdout } else { Pipe::Stderr }
}

fn cannot_run(error: ChildError) -> Ending {
    match error {
        ChildError::System { .. } => Ending::failed(error.to_string()),
        _ => Ending::Impossible(error.to_string()),
    }
}

/// Why `subject`, such as "The command", failed, if it did. A cancellation or too much output is an `Err`, as the step
/// then has no result at all.
fn failure_of(subject: &str, output: &Output, secrets: &Secrets) -> Result<Option<String>, Ending> {
    let how = match output.ending {
        child::Ending::Cancelled => return Err(Ending::Cancelled),
        child::Ending::OutputTooLarge(_) => return Err(too_large()),
        child::Ending::TimedOut(limit) => format!("timed out after {}", humantime::format_duration(limit)),
        ending if ending.is_success() => return Ok(None),
        ending => ending.to_string(),
    };
    Ok(Some(match without_colours(&secrets.last_words(output)).trim() {
        "" => format!("{subject} {how}."),
        lines if lines.contains('\n') => format!("{subject} {how}:\n{lines}"),
        words => format!("{subject} {how}: {words}"),
    }))
}

fn too_large() -> Ending {
    let advice = "Write it to a file and print the path, or send it to stderr if it is only a log.";
    Ending::Impossible(format!("The output is too large: the limit is 8 MiB. {advice}"))
}

async fn command(program: Program, step: &Step, context: &mut StepContext) -> Result<Outcome, Ending> {
    let program = program.max_stdout(MAX_OUTPUT_BYTES + "\r\n".len());
    let output = logged(for_step(program, step, context), context, |_, _| {}).await?;
    let printed = excerpt::without_final_newline(&String::from_utf8_lossy(&output.stdout)).to_owned();
    let mut outcome = Outcome::new(match failure_of("The command", &output, &context.secrets)? {
        None => Ending::Done(Answer::Text(printed)),
        Some(error) => Ending::failed_with_output(error, printed),
    });
    if str::from_utf8(&output.stdout).is_err() {
        let warning = "The output is not UTF-8, so some of its bytes were replaced. To pass them on, use a file.";
        outcome.warnings.push(warning.to_owned());
    }
    Ok(outcome)
}

async fn check(program: Program, step: &Step, context: &mut StepContext) -> Result<Ending, Ending> {
    let program = for_step(program.discard_stdout(), step, context);
    let mut printed = Feedback::new(&context.secrets);
    let mut output = logged(program, context, |pipe, bytes| printed.push(pipe, bytes)).await?;
    let mut feedback = printed.finish();
    output.stderr = feedback.clone().into_bytes();
    if let child::Ending::TimedOut(_) = output.ending {
        feedback.push_str("\n(The check timed out.)");
    }
    Ok(match failure_of("The check", &output, &context.secrets)? {
        None => Ending::Done(Answer::Text(String::new())),
        Some(error) => Ending::failed_with_output(error, feedback),
    })
}

async fn logged(
    program: Program,
    context: &mut StepContext,
    mut watch: impl FnMut(Pipe, &[u8]),
) -> Result<Output, Ending> {
    let mut running = program.start().map_err(cannot_run)?;
    while let Some(chunk) = running.next().await.map_err(cannot_run)? {
        watch(pipe_of(&chunk), &chunk.bytes);
        context.log.write(pipe_of(&chunk), &chunk.bytes).await;
    }
    running.finish().await.map_err(cannot_run)
}
