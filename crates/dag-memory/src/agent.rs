//! Adapters for agent programs: the arguments that each takes, and what its output means. Nothing here does I/O.

mod claude;
mod codex;
pub(crate) mod notes;
#[cfg(test)]
mod tests;
mod text;
mod usage_limit;

use std::path::Path;

use chrono::{DateTime, FixedOffset};
use serde_json::{Value, json};

use crate::pipeline::{Adapter, Agent};
use crate::schedule::Outcome;

/// The name under which an agent sees this server.
pub(crate) const SERVER_NAME: &str = "dag-memory";

/// One question for an agent.
pub(crate) struct Question<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) output_schema: Option<&'a Value>,
    pub(crate) budget_usd: Option<f64>,
    pub(crate) memory: Option<MemoryServer<'a>>,
}

/// How an agent starts this server for itself.
#[derive(Clone, Copy)]
pub(crate) struct MemoryServer<'a> {
    pub(crate) program: &'a Path,
    pub(crate) env: &'a [(String, String)],
    /// Holds [`MemoryServer::config`].
    pub(crate) config_file: &'a Path,
}

/// Follows what one run of an agent prints.
pub(crate) trait Transcript: Send {
    /// Takes one line of stdout, with its newline if it had one, and gives what the log should show for it.
    fn read(&mut self, line: &str) -> String;

    /// Whether the agent has said its last word, so that it need not be waited for.
    fn is_complete(&self) -> bool;

    /// `failure` says what went wrong with the program itself, if anything did. `now` is on this machine's clock.
    fn conclude(self: Box<Self>, failure: Option<String>, now: DateTime<FixedOffset>) -> Outcome;
}

impl Question<'_> {
    /// What follows the agent's own `command`.
    pub(crate) fn arguments(&self) -> Vec<String> {
        match self.agent.adapter {
            Adapter::Text => Vec::new(),
            Adapter::Claude => claude::arguments(self),
            Adapter::Codex => codex::arguments(self),
        }
    }

    pub(crate) fn transcript(&self) -> Box<dyn Transcript> {
        match self.agent.adapter {
            Adapter::Text => Box::<text::Printed>::default(),
            Adapter::Claude => Box::new(claude::Events::new(self.memory.is_some())),
            Adapter::Codex => Box::<codex::Events>::default(),
        }
    }
}

/// What to add to the prompt of an agent that cannot be given the schema in any other way.
pub(crate) fn schema_request(agent: &Agent, output_schema: Option<&Value>) -> Option<String> {
    let schema = output_schema.filter(|schema| agent.adapter != Adapter::Claude || !claude::takes_schema(schema))?;
    Some(format!("End your answer with one JSON value that fits this JSON Schema: {schema}"))
}

impl MemoryServer<'_> {
    /// The server in the `mcpServers` form that most agent programs read.
    pub(crate) fn config(&self) -> Value {
        let env: Value = self.env.iter().cloned().collect();
        let server = json!({"type": "stdio", "command": self.program.to_string_lossy(), "args": ["serve"], "env": env, "alwaysLoad": true});
        json!({"mcpServers": {SERVER_NAME: server}})
    }
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// How a log shows what a tool or a subagent said.
fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}
