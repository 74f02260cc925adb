//! Makes an `mcp` stage's one call.

use mcp_core::client::{Client, ClientError, Connector, ToolReply};
use serde_json::Value;

use super::{cannot_run, for_step, named};
use crate::execute::step::{Answer, Ending, Step};
use crate::execute::{Pipe, StepContext};
use crate::pipeline::McpServer;
use crate::text::excerpt;

pub(super) async fn call(
    server: &McpServer,
    tool: &str,
    arguments: &Value,
    step: &Step,
    context: &mut StepContext,
) -> Result<Ending, Ending> {
    let connector = connector(server, step, context)?;
    context.log.write(Pipe::Stdout, format!("> {tool} {arguments}\n").as_bytes()).await;
    let exchange = async {
        let client = connector.connect().await?;
        let reply = client.call_tool(tool, arguments.clone()).await;
        Ok::<(Client, _), ClientError>((client, reply))
    };
    let timed_out =
        |_| Ending::failed(format!("The call timed out after {}.", humantime::format_duration(step.timeout)));
    let within_limits = context.cancellation.run_until_cancelled(tokio::time::timeout(step.timeout, exchange));
    let (client, reply) = within_limits.await.ok_or(Ending::Cancelled)?.map_err(timed_out)?.map_err(failed)?;
    if let Some(output) = client.close().await {
        context.log.write(Pipe::Stderr, &output.stderr).await;
    }
    let ToolReply { structured, text, is_error, .. } = reply.map_err(failed)?;
    context.log.write(Pipe::Stdout, text.as_bytes()).await;
    Ok(match structured {
        _ if is_error => Ending::Failed {
            error: format!("The tool `{tool}` failed: {}", context.secrets.quoted(&text, excerpt::CAUSE_BYTES)),
            output: Some(text),
        },
        Some(value) => Ending::Done(Answer::Json(value)),
        None => Ending::Done(Answer::Text(excerpt::without_final_newline(&text).to_owned())),
    })
}

fn connector(server: &McpServer, step: &Step, context: &StepContext) -> Result<Connector, Ending> {
    match server {
        McpServer::Command(command) => {
            // The time limit and the cancellation apply to the whole call. If the server's process had them too, the
            // two would race.
            let program =
                for_step(named(command, context), step, context).time_limit(None).cancel_on(Default::default());
            Ok(Connector::command(program))
        }
        McpServer::Url { url, token_env: None } => Ok(Connector::url(url)),
        McpServer::Url { url, token_env: Some(name) } => {
            let own = step.env.iter().find(|(given, _)| given == name).map(|(_, value)| value.clone());
            let unset = || Ending::Impossible(format!("The variable {name}, which `token_env` names, is not set."));
            Ok(Connector::url(url).bearer_token(own.or_else(|| std::env::var(name).ok()).ok_or_else(unset)?))
        }
    }
}

fn failed(error: ClientError) -> Ending {
    match error {
        ClientError::Start(error) => cannot_run(error),
        other => Ending::failed(other.to_string()),
    }
}
