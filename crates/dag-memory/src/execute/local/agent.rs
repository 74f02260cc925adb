//! Runs a stage's agent program, and logs what it prints.

use std::io;
use std::path::Path;

use mcp_core::agents::{Request, Transcript};
use mcp_core::child::{Running, Stream};
use tempfile::NamedTempFile;

use super::{cannot_run, failure_of, for_step, named, too_large};
use crate::execute::adapters::{AgentCall, memory_config, outcome};
use crate::execute::step::{Ending, Outcome, Step};
use crate::execute::{Pipe, StepContext, StepLog};
use crate::pipeline::MAX_OUTPUT_BYTES;
use crate::pipeline::agent::memory_server;
use crate::workspace::private_file;

pub(super) async fn ask(
    AgentCall { agent, output_schema, budget_usd }: AgentCall<'_>,
    prompt: &str,
    step: &Step,
    context: &mut StepContext,
) -> Result<Outcome, Ending> {
    let own_program = context.own_program.as_deref().filter(|_| agent.gets_memory_tools());
    let config = own_program.map(|own| write_config(own, context)).transpose().map_err(|cause| {
        Ending::failed(format!(
            "The agent's MCP configuration could not be written in {}: {cause}.",
            context.scratch.display()
        ))
    })?;
    let server = own_program.zip(config.as_ref()).map(|(own, file)| memory_server(own, &context.env, file.path()));
    let env = [context.env.as_slice(), &step.env].concat();
    let request = Request { output_schema, budget_usd, server, env: &env, ..agent.request() };
    let folder = context.folder.join(step.cwd.as_deref().unwrap_or_default());
    let launch = request.launch(prompt, &folder).map_err(|refusal| Ending::Impossible(refusal.to_string()))?;
    let program =
        named(&launch.command, context).envs(config.iter().map(|file| ("DAG_MEMORY_MCP_CONFIG", file.path())));

    let mut transcript = Transcript::new(&request, MAX_OUTPUT_BYTES);
    let mut running = transcript.limit(launch.apply(for_step(program, step, context))).start().map_err(cannot_run)?;
    follow(&mut running, &mut transcript, &mut context.log).await?;
    let output = running.finish().await.map_err(cannot_run)?;
    let is_complete = transcript.is_complete();
    let reply = transcript.conclude(&output, chrono::Local::now().fixed_offset());
    match failure_of(&format!("The agent `{}`", agent.name), &output, &context.secrets) {
        Ok(failure) => Ok(outcome(&request, reply, failure)),
        // The agent had given its whole answer and was only slow to exit. That was paid for, so a cancellation keeps
        // it.
        Err(_) if is_complete => Ok(outcome(&request, reply, None)),
        Err(ending) => Ok(Outcome { ending, ..outcome(&request, reply, None) }),
    }
}

/// A file that only the user can read, since a store's address can hold a password.
fn write_config(program: &Path, context: &StepContext) -> io::Result<NamedTempFile> {
    private_file(&context.scratch, "mcp-", ".json", memory_config(program, &context.env).to_string().as_bytes())
}

async fn follow(running: &mut Running, transcript: &mut Transcript, log: &mut StepLog) -> Result<(), Ending> {
    while let Some(chunk) = running.next().await.map_err(cannot_run)? {
        if chunk.stream == Stream::Stderr {
            log.write(Pipe::Stderr, &chunk.bytes).await;
        } else {
            let shown = transcript.read(&chunk.bytes, running).ok_or_else(too_large)?;
            log.write(Pipe::Stdout, shown.as_bytes()).await;
        }
    }
    log.write(Pipe::Stdout, transcript.end_line().as_bytes()).await;
    Ok(())
}
