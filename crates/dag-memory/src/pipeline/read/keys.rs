//! Every key of a pipeline file, once. The check for unknown keys and the JSON Schema both come from here.

use serde_json::{Map, Value, json};

use crate::pipeline::StageKind::{self, Agent, Mcp, Run};
use crate::pipeline::{Adapter, InputType, MAX_FAN};

pub(super) struct Key {
    pub(super) name: &'static str,
    /// For a stage's key, the kinds of stage that take it.
    pub(super) kinds: &'static [StageKind],
    pub(super) shape: Shape,
    pub(super) about: &'static str,
}

pub(super) enum Shape {
    /// A name or a setting, taken as it is written.
    Text,
    /// Prose for people, on which nothing depends.
    Description,
    Script,
    Template,
    Expression,
    Flag,
    Count(Range),
    Amount,
    Duration,
    Words,
    Choice(&'static [&'static str]),
    TextOrList,
    TextMap,
    Object,
    /// An object in which every text is a template.
    Arguments,
    Any,
    Keys(&'static [Key], &'static [&'static str]),
    Named(&'static Shape),
    Stage,
}

pub(super) type Range = (u32, u32);
pub(super) const PARALLEL: Range = (1, 256);
pub(super) const RETRIES: Range = (0, 100);
pub(super) const ROUNDS: Range = (1, 1000);
pub(super) const TURNS: Range = (1, 100_000);
pub(super) const CONCURRENCY: &[&str] = &["allow", "skip"];

const NOT_APPROVALS: &[StageKind] = &[Agent, Run, Mcp];

const fn key(name: &'static str, shape: Shape, about: &'static str) -> Key {
    only(&StageKind::ALL, name, shape, about)
}

const fn only(kinds: &'static [StageKind], name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, kinds, shape, about }
}

pub(super) const PIPELINE: &[Key] = &[
    key("name", Shape::Text, "The name under which runs and memories are filed. Default: the file's name."),
    key("description", Shape::Description, "What the pipeline is for."),
    key("inputs", Shape::Named(&Shape::Keys(INPUT, &[])), "The values that a run takes, by name."),
    key("max_parallel", Shape::Count(PARALLEL), "The most stages and items that run at once. Default: 4."),
    key("budget_usd", Shape::Amount, "No agent starts once the run has cost this much, across resumes."),
    key("worktree", Shape::Flag, "Run on a new branch, in a git worktree of its own."),
    key("concurrency", Shape::Choice(CONCURRENCY), "What to do if a run of it is still going. Default: allow."),
    key("shell", Shape::Text, "What runs the hooks, and the scripts of stages that name no `shell`."),
    key("on_waiting", Shape::Script, "A shell command to run when an approval is needed. The run's JSON is on stdin."),
    key("on_failure", Shape::Script, "A shell command to run when the run fails. The run's JSON is on stdin."),
    key("agents", Shape::Named(&Shape::Keys(AGENT, &["command"])), "Agent programs besides claude and codex."),
    key("stages", Shape::Named(&Shape::Stage), "The stages, by name."),
];

pub(super) const INPUT: &[Key] = &[
    key("description", Shape::Description, "What to give."),
    key("default", Shape::Any, "The value when none is given. Without it, the input is required."),
    key("type", Shape::Choice(InputType::NAMES), "The type of the value. Default: that of `default`, or string."),
];

pub(super) const AGENT: &[Key] = &[
    key("command", Shape::Words, "The program and its arguments. No shell reads them."),
    key(
        "adapter",
        Shape::Choice(Adapter::NAMES),
        "Its protocol. Default: text, a prompt on stdin and an answer on stdout.",
    ),
];

pub(super) const MCP: &[Key] = &[
    key("command", Shape::Words, "A program that serves MCP on stdio, and its arguments."),
    key("url", Shape::Text, "A Streamable HTTP endpoint."),
    key("token_env", Shape::Text, "The environment variable that holds a bearer token for `url`."),
    key("tool", Shape::Text, "The tool to call."),
    key("arguments", Shape::Arguments, "The tool's arguments. Every text in them is a template."),
];

pub(super) const STAGE: &[Key] = &[
    key("agent", Shape::Text, "The agent to ask: claude, codex, or one from `agents`."),
    key("run", Shape::Script, "A script, which stops at its first failing line. Never a template: use `env`."),
    key("approval", Shape::Template, "A question for a person, as a template. The run waits for the answer."),
    key("mcp", Shape::Keys(MCP, &["tool"]), "One call to an MCP server."),
    key("description", Shape::Description, "What the stage is for."),
    key("needs", Shape::Words, "The stages that must succeed first."),
    key("if", Shape::Expression, "An expression. If it is false, the stage is skipped."),
    key("always", Shape::Flag, "Run even if a stage that it needs failed or was skipped."),
    only(
        NOT_APPROVALS,
        "for_each",
        Shape::TextOrList,
        "A list, or an expression that gives one. Runs once for each `item`.",
    ),
    only(NOT_APPROVALS, "output_schema", Shape::Object, "A JSON Schema. The output is then JSON that must fit it."),
    only(
        NOT_APPROVALS,
        "fail_if",
        Shape::Expression,
        "An expression that can read `output`. If it is true, the stage fails.",
    ),
    only(
        NOT_APPROVALS,
        "until",
        Shape::Script,
        "A shell command. While it fails, the stage goes again. Never a template.",
    ),
    only(
        NOT_APPROVALS,
        "shell",
        Shape::Text,
        "What runs `run` and `until`: bash, sh, python, pwsh, or a command with {0}.",
    ),
    only(NOT_APPROVALS, "max_rounds", Shape::Count(ROUNDS), "The most rounds that `until` may take. Default: 3."),
    only(NOT_APPROVALS, "retries", Shape::Count(RETRIES), "How often to start again after a failure. Default: 0."),
    only(
        NOT_APPROVALS,
        "retry_delay",
        Shape::Duration,
        "The wait before the first retry; it then doubles. Default: 1s.",
    ),
    only(NOT_APPROVALS, "timeout", Shape::Duration, "The time limit of each program. Default: 6h for `run`, else 1h."),
    only(NOT_APPROVALS, "lock", Shape::Text, "Stages and items with the same lock take turns."),
    only(NOT_APPROVALS, "env", Shape::TextMap, "Environment variables. Each value is a template."),
    only(NOT_APPROVALS, "cwd", Shape::Template, "The folder to run in, relative to the run's, as a template."),
    only(&[Run], "stdin", Shape::Template, "The command's input, as a template."),
    only(&[Agent], "prompt", Shape::Template, "What to ask, as a template."),
    only(&[Agent], "model", Shape::Template, "The model to ask for, as a template."),
    only(&[Agent], "allowed_tools", Shape::Words, "The only tools that Claude Code gets; [] for none."),
    only(&[Agent], "max_turns", Shape::Count(TURNS), "The most turns that Claude Code may take."),
    only(&[Agent], "permission_mode", Shape::Text, "Claude Code's permission mode, or Codex's sandbox."),
    only(&[Agent], "read_only", Shape::Flag, "The agent can only read, so it need not wait for the worktree."),
    only(&[Agent], "memory", Shape::Flag, "Give the agent the memory tools and notes of earlier runs. Default: true."),
];

/// The key to suggest for one from another workflow engine, such as `needs` for `depends_on`.
pub(super) fn our_key_for(foreign: &str) -> Option<&'static str> {
    Some(match foreign {
        "depends" | "depends_on" | "dependsOn" | "deps" | "dependencies" | "after" | "requires" => "needs",
        "steps" | "jobs" | "tasks" => "stages",
        "command" | "cmd" | "script" => "run",
        "defaults" | "interpreter" => "shell",
        "when" | "condition" => "if",
        "matrix" | "loop" | "with_items" => "for_each",
        "retry" | "max_retries" => "retries",
        "environment" => "env",
        "dir" | "working_dir" | "working-directory" => "cwd",
        "params" | "parameters" => "inputs",
        "tools" => "allowed_tools",
        "schema" => "output_schema",
        "budget" => "budget_usd",
        "args" => "arguments",
        _ => return None,
    })
}

pub(in crate::pipeline) fn json_schema() -> Value {
    let mut schema = Map::new();
    schema.insert("$schema".into(), "https://json-schema.org/draft/2020-12/schema".into());
    schema.insert("title".into(), "dag-memory pipeline".into());
    if let Value::Object(rest) = object(PIPELINE, &["stages"]) {
        schema.extend(rest);
    }
    let mut schema = Value::Object(schema);
    schema["patternProperties"] = json!({"^x-": {"description": "Ignored: a place for YAML anchors."}});
    schema["properties"]["stages"]["minProperties"] = 1.into();
    schema["properties"]["stages"]["maxProperties"] = MAX_FAN.into();
    schema
}

fn object(keys: &[Key], required: &[&str]) -> Value {
    let properties: Map<String, Value> = keys
        .iter()
        .map(|key| {
            let mut schema = key.shape.schema();
            schema["description"] = key.about.into();
            (key.name.to_owned(), schema)
        })
        .collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

impl Key {
    /// Whether leaving its value out is a fault that nothing else reports. An empty `if:` must not run its stage.
    pub(super) fn needs_value(&self) -> bool {
        let may_be_empty = matches!(
            self.shape,
            Shape::Description | Shape::Any | Shape::TextMap | Shape::Arguments | Shape::Named(_) | Shape::Keys(..)
        );
        let has_own_check = ["name", "run", "agent", "prompt", "approval", "tool", "command"].contains(&self.name);
        !may_be_empty && !has_own_check && self.name != "needs"
    }
}

impl Shape {
    pub(super) fn holds_text(&self) -> bool {
        !matches!(self, Self::Flag | Self::Count(_) | Self::Amount | Self::Duration | Self::Choice(_))
    }

    fn schema(&self) -> Value {
        let text = json!({"type": ["string", "number", "boolean"]});
        match self {
            Self::Text | Self::Description | Self::Script | Self::Template | Self::Expression => text,
            Self::Flag => json!({"type": "boolean"}),
            Self::Count((least, most)) => json!({"type": "integer", "minimum": least, "maximum": most}),
            Self::Amount => json!({"type": "number", "exclusiveMinimum": 0}),
            Self::Duration => json!({"type": ["string", "number"], "examples": ["30s", "10m", "1h30m"]}),
            Self::Words => json!({"type": ["array", "string"], "items": text}),
            Self::Choice(choices) => json!({"enum": choices}),
            Self::TextOrList => json!({"type": ["string", "array"], "maxItems": MAX_FAN}),
            Self::TextMap => json!({"type": "object", "additionalProperties": text}),
            Self::Object | Self::Arguments => json!({"type": "object"}),
            Self::Any => json!({}),
            Self::Keys(keys, required) => object(keys, required),
            Self::Named(shape) => json!({"type": "object", "additionalProperties": shape.schema()}),
            Self::Stage => {
                let mut schema = object(STAGE, &[]);
                schema["oneOf"] = StageKind::ALL.iter().map(|kind| json!({"required": [kind.as_str()]})).collect();
                schema["dependentRequired"] =
                    json!({"agent": ["prompt"], "prompt": ["agent"], "max_rounds": ["until"]});
                schema
            }
        }
    }
}
