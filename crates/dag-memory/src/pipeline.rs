//! The pipeline file: what it says once it has been read and checked. Nothing here does I/O.

mod check;
mod comparisons;
mod fields;
mod filters;
pub(crate) mod graph;
mod inputs;
mod keys;
mod mermaid;
mod output_schema;
mod problem;
mod read;
mod read_stage;
pub(crate) mod template;
#[cfg(test)]
mod tests;
mod yaml;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

pub use self::inputs::{Input, InputType};
pub(crate) use self::output_schema::OutputSchema;
pub use self::problem::{Problem, Severity};
use self::template::{Expression, Template};

/// The most stages in a pipeline, and the most items in a `for_each`.
pub(crate) const MAX_FAN: usize = 10_000;
/// The largest pipeline file.
pub(crate) const MAX_FILE_BYTES: usize = 4 << 20;
/// The largest output of a stage.
pub(crate) const MAX_OUTPUT_BYTES: usize = 8 << 20;
/// The lock that stages hold while they change a run's worktree.
pub(crate) const WORKTREE_LOCK: &str = "worktree";

/// A pipeline that has passed every check.
///
/// ```
/// let text = "stages:\n  greet: { run: echo hello }";
/// let pipeline = dag_memory::pipeline::Pipeline::parse(text, "hello").unwrap();
/// assert_eq!(pipeline.stage_names().collect::<Vec<_>>(), ["greet"]);
/// ```
#[derive(Debug)]
pub struct Pipeline {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) max_parallel: usize,
    pub(crate) budget_usd: Option<f64>,
    pub(crate) worktree: bool,
    pub(crate) skip_if_going: bool,
    pub(crate) on_waiting: Option<String>,
    pub(crate) on_failure: Option<String>,
    /// In the file's order.
    pub(crate) stages: Vec<Stage>,
    /// Positions in `stages`, each after all that it needs.
    pub(crate) order: Vec<usize>,
    pub(crate) warnings: Vec<Problem>,
    pub(crate) source: String,
}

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
    /// Tools that it may use without asking.
    pub allowed_tools: Vec<String>,
    /// The most turns that it may take.
    pub max_turns: Option<u32>,
    /// Claude Code's permission mode, or Codex's sandbox.
    pub permission_mode: Option<String>,
    /// Whether it is meant to leave files as they are.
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
    /// The stage as written, in a form that ignores layout, comments and the order of keys.
    pub(crate) definition: String,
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

/// Tells a resumed run whether a stage is still the one that ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Of its definition and the inputs that it reads.
    pub(crate) own: String,
    /// For an approval, of every stage below it too, since those are what is being approved.
    pub(crate) guarded: Option<String>,
}

impl Pipeline {
    /// Reads and checks the text of a pipeline file. `default_name` stands in for a missing `name`.
    ///
    /// # Errors
    /// Everything that is wrong with the file, in the order of its lines.
    pub fn parse(text: &str, default_name: &str) -> Result<Self, Vec<Problem>> {
        read::pipeline(text, default_name)
    }

    /// The JSON Schema of a pipeline file, for editors.
    pub fn json_schema() -> Value {
        keys::json_schema()
    }

    /// The name under which its runs and memories are filed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that a run takes.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The stages' names, in the file's order.
    pub fn stage_names(&self) -> impl Iterator<Item = &str> {
        self.stages.iter().map(|stage| stage.name.as_str())
    }

    /// What is allowed in the file but probably not meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The graph as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        mermaid::flowchart(self)
    }

    pub(crate) fn position(&self, stage: &str) -> Option<usize> {
        self.stages.iter().position(|candidate| candidate.name == stage)
    }

    /// Whether the stage takes its turn at the worktree and has its changes committed.
    pub(crate) fn writes_worktree(&self, stage: &Stage) -> bool {
        let asks_for_a_turn = stage.lock.as_deref() == Some(WORKTREE_LOCK);
        self.worktree
            && (asks_for_a_turn || stage.is_lone_command || stage.agent().is_some_and(|agent| !agent.read_only))
    }

    /// Whether the stage may change the worktree beside others of its kind, so that its changes cannot be told apart.
    pub(crate) fn shares_worktree(&self, stage: &Stage) -> bool {
        self.worktree && stage.kind() == StageKind::Run && !self.writes_worktree(stage)
    }

    pub(crate) fn fingerprints(&self, inputs: &Map<String, Value>) -> Vec<Fingerprint> {
        let digests: Map<String, Value> = inputs
            .iter()
            .map(|(name, value)| (name.clone(), hex::encode(Sha256::digest(value.to_string())).into()))
            .collect();
        let mut with_all_below = vec![[0; 32]; self.stages.len()];
        let mut fingerprints = vec![Fingerprint::default(); self.stages.len()];
        for &position in self.order.iter().rev() {
            let stage = &self.stages[position];
            let mut hash = Sha256::new_with_prefix(&stage.definition);
            for name in &stage.reads_inputs {
                hash.update(digests.get(name).and_then(Value::as_str).unwrap_or_default());
            }
            let own: [u8; 32] = hash.clone().finalize().into();
            let mut below: Vec<_> = stage.needed_by.iter().map(|&next| with_all_below[next]).collect();
            below.sort_unstable();
            hash.update(below.concat());
            with_all_below[position] = hash.finalize().into();
            let guarded = (stage.kind() == StageKind::Approval).then(|| hex::encode(&with_all_below[position][..16]));
            fingerprints[position] = Fingerprint { own: hex::encode(&own[..16]), guarded };
        }
        fingerprints
    }
}

impl Stage {
    /// Whether the output of each of its tasks is sure to be text.
    pub(crate) fn gives_text(&self) -> bool {
        matches!(self.kind(), StageKind::Run | StageKind::Agent) && self.output_schema.is_none()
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
        format!("{}: {}", self.kind().as_str(), crate::excerpt::start(&what, 60))
    }

    pub(crate) fn agent(&self) -> Option<&Agent> {
        match &self.action {
            Action::Agent { agent, .. } => Some(agent),
            _ => None,
        }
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
