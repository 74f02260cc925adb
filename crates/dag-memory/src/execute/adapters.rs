//! Translates between a stage and an agent program: the configuration that it is given, and what its reply means for
//! the stage. Nothing here does I/O. How each program is started is in [`mcp_core::agents`].

use std::path::Path;

use mcp_core::agents::{self, Kind, Reply, Request};
use serde_json::{Value, json};

use super::step::{Answer, Cost, Ending, Outcome};
use crate::pipeline::Agent;
use crate::pipeline::agent::SERVER_NAME;
use crate::text::excerpt;

/// The settings of one call to an agent.
pub(crate) struct AgentCall<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) output_schema: Option<&'a Value>,
    pub(crate) budget_usd: Option<f64>,
}

/// The server in the `mcpServers` form that most agent programs read.
pub(crate) fn memory_config(program: &Path, env: &[(String, String)]) -> Value {
    let env: Value = env.iter().cloned().collect();
    let server = json!({"type": "stdio", "command": program.to_string_lossy(), "args": ["serve"], "env": env, "alwaysLoad": true});
    json!({"mcpServers": {SERVER_NAME: server}})
}

/// What to add to the prompt of an agent that cannot be given the schema in any other way.
pub(crate) fn schema_request(agent: &Agent, output_schema: Option<&Value>) -> Option<String> {
    let schema = output_schema.filter(|_| !Request { output_schema, ..agent.request() }.takes_schema())?;
    Some(format!("End your answer with one JSON value that fits this JSON Schema: {schema}"))
}

/// `failure` says what went wrong with the program itself, if anything did.
pub(crate) fn outcome(request: &Request, reply: Reply, failure: Option<String>) -> Outcome {
    let mut warnings = Vec::new();
    if let (Some(servers), Some(_)) = (&reply.servers, request.server) {
        let status = servers.iter().find(|(name, _)| name == SERVER_NAME).map_or("not listed", |(_, status)| status);
        if status != "connected" {
            warnings.push(format!(
                "The memory server did not connect ({status}), so the agent had no memory tools. Run `dag-memory doctor`."
            ));
        }
    }
    if !reply.refused_tools.is_empty() {
        let tools = reply.refused_tools.join(", ");
        warnings.push(format!("The agent was refused {tools}. If it needs them, add them to `allowed_tools`."));
    }
    let trimmed = |text: &str| excerpt::without_final_newline(text).to_owned();
    let failure = || {
        let program = request.kind().map_or("The agent", Kind::title);
        failure.unwrap_or_else(|| format!("{program} ended without a result. See the stage's log."))
    };
    let ending = match reply.ending {
        agents::Ending::Text(answer) => {
            warnings.extend(answer.trim().is_empty().then(|| "The agent printed no answer.".to_owned()));
            Ending::Done(Answer::Text(trimmed(&answer)))
        }
        agents::Ending::Json(answer) => Ending::Done(Answer::Json(answer)),
        agents::Ending::Limited { resets_at: Some(time), .. } => Ending::Limited(time),
        // With no reset time to wait for, a retry would only meet the limit again.
        agents::Ending::Limited { notice, .. } => {
            Ending::Impossible(format!("The agent is at its usage limit; resume the run once that is lifted. {notice}"))
        }
        agents::Ending::OutOfBudget => Ending::Impossible(
            "The run's budget, or this agent's share of it, ran out while it was working. Raise `budget_usd`, then resume the run."
                .to_owned(),
        ),
        agents::Ending::OutOfTurns(words) => {
            Ending::failed(format!("The agent used all its turns; raise `max_turns`. {words}"))
        }
        agents::Ending::Failed { what, words } => Ending::failed(format!("{what}: {words}")),
        agents::Ending::Broke(printed) => Ending::failed_with_output(failure(), trimmed(&printed)),
        agents::Ending::Unfinished => Ending::failed(failure()),
    };
    Outcome { cost: reply.cost_usd.map_or(Cost::Unknown, Cost::Usd), warnings, ..Outcome::new(ending) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::agent::memory_server;

    #[test]
    fn a_memory_server_that_did_not_connect_is_a_warning() {
        let request = Request { server: Some(memory_server(Path::new(""), &[], Path::new(""))), ..Request::default() };
        for (status, warnings) in [("connected", 0), ("failed", 1)] {
            let servers = Some(vec![(SERVER_NAME.to_owned(), status.to_owned())]);
            let reply =
                Reply { ending: agents::Ending::Json(json!({})), cost_usd: None, refused_tools: vec![], servers };
            assert_eq!(outcome(&request, reply, None).warnings.len(), warnings);
        }
    }
}
