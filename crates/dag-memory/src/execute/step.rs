//! What the scheduler asks of an executor, and what it is told in return.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::pipeline::{Agent, McpServer, Shell};

/// One program to run or call to make, with every template filled in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The stage's name.
    pub stage: String,
    /// What to do.
    pub job: Job,
    /// The stage's own environment variables.
    pub env: Vec<(String, String)>,
    /// The folder to run in, relative to the run's.
    pub cwd: Option<String>,
    /// How long it may take.
    pub timeout: Duration,
    /// The stage's `lock`. Within a run, the scheduler has seen to it already.
    pub lock: Option<String>,
    /// What the check printed in the last round, for finding memories of it.
    pub(crate) check_failure: Option<String>,
}

/// The work of a step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Job {
    /// A `run` command. Its answer is its stdout, less the trailing newline.
    #[non_exhaustive]
    Command {
        /// For the shell.
        script: String,
        /// What runs it.
        shell: Shell,
        /// Its input.
        stdin: String,
    },
    /// An `until` command. If it fails, the output is what it printed on both pipes, less the middle if that is long.
    #[non_exhaustive]
    Check {
        /// For the shell.
        script: String,
        /// What runs it.
        shell: Shell,
        /// The output of the round that it judges.
        stdin: String,
    },
    /// A question for an agent.
    #[non_exhaustive]
    Agent {
        /// Which, and how to run it.
        agent: Agent,
        /// What to ask.
        prompt: String,
        /// What the answer must fit. The scheduler checks that it does.
        output_schema: Option<Value>,
        /// Its share of what is left of the run's budget.
        budget_usd: Option<f64>,
    },
    /// One tool call.
    #[non_exhaustive]
    Mcp {
        /// Where to make it.
        server: McpServer,
        /// The tool's name.
        tool: String,
        /// A JSON object.
        arguments: Value,
    },
}

/// How a step went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// What it cost.
    pub cost: Cost,
    /// What the user should know, though it did not fail the step.
    pub warnings: Vec<String>,
    /// The worktree's commit afterwards, if the step's task writes to it.
    pub(crate) commit: Option<String>,
}

/// How a step ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// It did its work.
    Done(Answer),
    /// It failed, and might not if it were tried again. Make one with [`Ending::failed`].
    #[non_exhaustive]
    Failed {
        /// Why.
        error: String,
        /// What it printed all the same.
        output: Option<String>,
    },
    /// It cannot work as it stands, so it is not retried.
    Impossible(String),
    /// The agent's usage limit was reached. The step is repeated then, and costs no retry.
    Limited(DateTime<Utc>),
    /// It was told to stop.
    Cancelled,
}

/// What a step gave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// Text, which is read as JSON if the stage has an `output_schema`.
    Text(String),
    /// A value that came as JSON.
    Json(Value),
}

/// What a step cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Cost {
    /// No model was asked.
    #[default]
    Free,
    /// Dollars, as the agent reported them. An amount that is negative or not finite counts as unknown.
    Usd(f64),
    /// An agent ran, and did not say.
    Unknown,
}

impl Outcome {
    /// An ending that cost nothing.
    pub fn new(ending: Ending) -> Self {
        Self { ending, cost: Cost::Free, warnings: Vec::new(), commit: None }
    }
}

impl Ending {
    /// A failure with no output.
    pub fn failed(error: impl Into<String>) -> Self {
        Self::Failed { error: error.into(), output: None }
    }

    /// A failure, with what the program printed all the same. For a check, that is what the next round is shown.
    pub fn failed_with_output(error: impl Into<String>, output: impl Into<String>) -> Self {
        Self::Failed { error: error.into(), output: Some(output.into()) }
    }
}
