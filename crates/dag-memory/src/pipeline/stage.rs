//! One stage of a pipeline that has been read and checked.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::template::{Expression, Scope, Template};
use super::{OutputSchema, Problem, Shell};

/// What a stage does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StageKind {
    /// Asks an agent program.
    Agent,
    /// Runs a shell command.
    Run,
    /// Waits for a person.
    Approval,
    /// Calls one tool of an MCP server.
    Mcp,
}

/// An agent program, and how a stage wants it run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Agent {
    /// Its name in the pipeline file.
    pub name: String,
    /// The program and its first arguments.
    pub command: Vec<String>,
    /// The protocol that the program speaks.
    pub adapter: Adapter,
    /// The model to ask for.
    pub model: Option<String>,
    /// The only tools that it gets, and may use without asking.
    pub allowed_tools: Vec<String>,
    /// Whether the stage has `allowed_tools`. The agent may then use no others, and so none if the list is empty.
    pub restricts_tools: bool,
    /// The most turns that it may take.
    pub max_turns: Option<u32>,
    /// Claude Code's permission mode, or Codex's sandbox.
    pub permission_mode: Option<String>,
    /// Whether it may only read.
    pub read_only: bool,
    /// Whether it gets the memory tools, and notes from earlier runs.
    pub memory: bool,
}

/// The protocol that an agent program speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adapter {
    /// Prompt on stdin, answer on stdout.
    #[default]
    Text,
    /// Claude Code's arguments and event stream.
    Claude,
    /// Codex's arguments and event stream.
    Codex,
}

/// Where an `mcp` stage finds its server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum McpServer {
    /// A program that speaks MCP on stdio.
    Command(Vec<String>),
    /// A Streamable HTTP endpoint.
    #[non_exhaustive]
    Url {
        /// The endpoint.
        url: String,
        /// The environment variable that holds a bearer token.
        token_env: Option<String>,
    },
}

#[derive(Debug)]
pub(crate) struct Stage {
    pub(crate) name: String,
    pub(crate) action: Action,
    pub(crate) needs: Vec<usize>,
    pub(crate) needed_by: Vec<usize>,
    pub(crate) condition: Option<Expression>,
    pub(crate) always: bool,
    pub(crate) fail_if: Option<Expression>,
    pub(crate) for_each: Option<Items>,
    pub(crate) until: Option<String>,
    /// What runs its `run` and `until`, unless they have a `#!` line.
    pub(crate) shell: Shell,
    pub(crate) max_rounds: u32,
    pub(crate) retries: u32,
    pub(crate) retry_delay: Duration,
    pub(crate) timeout: Duration,
    pub(crate) lock: Option<String>,
    /// In a worktree run: it is a single command, and no other command can run beside it.
    pub(crate) is_lone_command: bool,
    pub(crate) env: Vec<(String, Template)>,
    pub(crate) cwd: Option<Template>,
    pub(crate) output_schema: Option<OutputSchema>,
    /// The stages and inputs that its templates name, so that no others are copied for it.
    pub(crate) reads_stages: Vec<usize>,
    pub(crate) reads_inputs: Vec<String>,
    /// Whether another stage's templates name it.
    pub(crate) is_read: bool,
    pub(super) definition: super::fingerprint::Definition,
    /// Why it must not run, in a [stored definition](super::Pipeline::parse_stored).
    pub(crate) fault: Option<Problem>,
}

#[derive(Debug)]
pub(crate) enum Action {
    Run { script: String, stdin: Option<Template> },
    Agent { agent: Agent, prompt: Template },
    Approval { question: Template },
    Mcp { server: McpServer, tool: String, arguments: Value },
}

#[derive(Debug)]
pub(crate) enum Items {
    Listed(Vec<Value>),
    Computed(Expression),
}

impl Stage {
    /// Whether the output of each of its tasks is sure to be text.
    pub(crate) fn gives_text(&self) -> bool {
        matches!(self.kind(), StageKind::Run | StageKind::Agent) && self.output_schema.is_none()
    }

    pub(crate) fn has_script(&self) -> bool {
        self.kind() == StageKind::Run || self.until.is_some()
    }

    pub(crate) fn kind(&self) -> StageKind {
        match self.action {
            Action::Run { .. } => StageKind::Run,
            Action::Agent { .. } => StageKind::Agent,
            Action::Approval { .. } => StageKind::Approval,
            Action::Mcp { .. } => StageKind::Mcp,
        }
    }

    /// What it does, on one short line.
    #[cfg(feature = "cli")]
    pub(crate) fn in_brief(&self) -> String {
        let what = match &self.action {
            Action::Run { script, .. } => script,
            Action::Agent { agent, .. } => &agent.name,
            Action::Approval { question } => &question.0,
            Action::Mcp { tool, .. } => tool,
        };
        let what = what.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{}: {}", self.kind().as_str(), crate::text::excerpt::start(&what, 60))
    }

    pub(crate) fn agent(&self) -> Option<&Agent> {
        match &self.action {
            Action::Agent { agent, .. } => Some(agent),
            _ => None,
        }
    }
}

impl Agent {
    /// With the template in `model` filled in. If that comes out empty, the agent chooses.
    pub(crate) fn rendered(&self, scope: &Scope) -> Result<Self, String> {
        let model = self.model.clone().map(|model| Template(model).render(scope)).transpose()?;
        let model = model.as_deref().map(str::trim).filter(|model| !matches!(*model, "" | "null"));
        if model.is_some_and(|model| model.starts_with('-') || model.contains('\n')) {
            return Err("it gives an option or several lines, and not the name of a model".to_owned());
        }
        Ok(Self { model: model.map(str::to_owned), ..self.clone() })
    }
}

impl StageKind {
    pub(crate) const ALL: [Self; 4] = [Self::Agent, Self::Run, Self::Approval, Self::Mcp];

    /// The key that makes a stage this kind.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Run => "run",
            Self::Approval => "approval",
            Self::Mcp => "mcp",
        }
    }
}

impl Adapter {
    pub(super) const NAMES: &[&str] = &[Self::Text.as_str(), Self::Claude.as_str(), Self::Codex.as_str()];

    pub(super) const fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}
