//! Runs an agent program, and feeds what it prints to its adapter.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use mcp_core::child::{Running, Stream};
use mcp_core::platform;
use tempfile::NamedTempFile;

use super::local::{cannot_run, failure_of, for_step, named, too_large};
use super::{Pipe, StepContext, StepLog};
use crate::agent::{MemoryServer, Question, Transcript};
use crate::pipeline::{Adapter, MAX_OUTPUT_BYTES};
use crate::schedule::{Ending, Outcome, Step};

/// How long an agent may linger once it has given its result.
const PATIENCE_AFTER_RESULT: Duration = Duration::from_secs(3);
/// An event can hold a whole output twice over, and escaped.
const MAX_LINE_BYTES: usize = 8 * MAX_OUTPUT_BYTES;

pub(super) async fn ask(
    question: Question<'_>,
    prompt: &str,
    step: &Step,
    context: &mut StepContext,
) -> Result<Outcome, Ending> {
    let mut program = named(&question.agent.command, context).env_remove("CLAUDECODE").stdin(prompt);
    let own_program = context.own_program.as_deref().filter(|_| question.agent.memory);
    let config = own_program.map(|own| write_config(own, context)).transpose().map_err(|cause| {
        Ending::failed(format!(
            "The agent's MCP configuration could not be written in {}: {cause}.",
            context.scratch.display()
        ))
    })?;
    let memory = own_program.zip(config.as_ref()).map(|(program, file)| MemoryServer {
        program,
        env: &context.env,
        config_file: file.path(),
    });
    let question = Question { memory, ..question };
    program = program.args(question.arguments()).envs(config.iter().map(|file| ("DAG_MEMORY_MCP_CONFIG", file.path())));
    program = match question.agent.adapter {
        Adapter::Text => program.max_stdout(MAX_OUTPUT_BYTES + "\r\n".len()),
        _ => program.discard_stdout(),
    };
    let (subject, mut transcript) = (format!("The agent `{}`", question.agent.name), question.transcript());

    let mut running = for_step(program, step, context).start().map_err(cannot_run)?;
    follow(&mut running, &mut *transcript, &mut context.log).await?;
    let output = running.finish().await.map_err(cannot_run)?;
    let now = chrono::Local::now().fixed_offset();
    match failure_of(&subject, &output, &context.secrets) {
        Ok(failure) => Ok(transcript.conclude(failure, now)),
        // Work that was paid for is kept, even if the run was cancelled while the agent lingered.
        Err(_) if transcript.is_complete() => Ok(transcript.conclude(None, now)),
        Err(ending) => Ok(Outcome { ending, ..transcript.conclude(None, now) }),
    }
}

/// A file that only the user can read, since a store's address can hold a password.
fn write_config(program: &Path, context: &StepContext) -> io::Result<NamedTempFile> {
    platform::create_private_folder(&context.scratch)?;
    let mut file = tempfile::Builder::new().prefix("mcp-").suffix(".json").tempfile_in(&context.scratch)?;
    let config = MemoryServer { program, env: &context.env, config_file: file.path() }.config();
    file.write_all(config.to_string().as_bytes())?;
    Ok(file)
}

async fn follow(running: &mut Running, transcript: &mut dyn Transcript, log: &mut StepLog) -> Result<(), Ending> {
    let mut line = Vec::new();
    while let Some(chunk) = running.next().await.map_err(cannot_run)? {
        if chunk.stream == Stream::Stderr {
            log.write(Pipe::Stderr, &chunk.bytes).await;
            continue;
        }
        let mut shown = String::new();
        for part in chunk.bytes.split_inclusive(|byte| *byte == b'\n') {
            line.extend(part);
            if part.ends_with(b"\n") {
                shown += &transcript.read(&String::from_utf8_lossy(&std::mem::take(&mut line)));
            }
        }
        if line.len() > MAX_LINE_BYTES {
            return Err(too_large());
        }
        log.write(Pipe::Stdout, shown.as_bytes()).await;
        if transcript.is_complete() {
            running.stop_after(PATIENCE_AFTER_RESULT);
        }
    }
    log.write(Pipe::Stdout, transcript.read(&String::from_utf8_lossy(&line)).as_bytes()).await;
    Ok(())
}
