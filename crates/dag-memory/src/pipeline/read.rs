//! Reads a pipeline file's top level, and puts the whole together.

mod fields;
pub(super) mod keys;
mod misreadings;
pub(super) mod stage;
mod traps;
pub(super) mod yaml;

use std::collections::HashMap;

use mcp_core::wording::grouped;
use serde_json::Value;

use self::fields::Fields;
use self::stage::UnlinkedStage;
use self::yaml::Entry;
use super::inputs::ValueError;
use super::problem::{Faults, Problems};
use super::{Adapter, Agent, Input, InputType, MAX_FAN, MAX_FILE_BYTES, Pipeline, Problem, Script, Shell, check};

const MAX_NAME_CHARS: usize = 100;
const MAX_INPUTS: usize = 200;
const FIRST_STAGE: &str = "Add `stages:` with a stage below it, such as `hello: { run: echo hello }`.";

pub(super) fn pipeline(
    text: &str,
    default_name: &str,
    may_have: &dyn Fn(&Faults) -> bool,
) -> Result<Pipeline, Vec<Problem>> {
    if text.len() > MAX_FILE_BYTES {
        return Err(vec![Problem::error(
            1,
            "The file is over 4 MiB.",
            "Move long scripts and data to files of their own.",
        )]);
    }
    let source = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if let Some(line) = source.lines().position(|line| line.contains('\0')) {
        return Err(vec![Problem::error(line + 1, "The file holds a NUL character.", "Save it as UTF-8 text.")]);
    }
    let root = yaml::parse(&source)
        .and_then(|root| root.ok_or_else(|| Problem::error(1, "The file is empty.", FIRST_STAGE)))
        .map_err(|problem| vec![problem])?;

    let mut problems = Problems::default();
    let mut fields = Fields::new(&root, keys::PIPELINE, "the pipeline", &mut problems);
    let shell = fields.shell().unwrap_or_default();
    let mut pipeline = Pipeline {
        name: name(&mut fields, default_name),
        description: fields.text("description"),
        inputs: inputs(&mut fields),
        max_parallel: fields.count("max_parallel", keys::PARALLEL).unwrap_or(4) as usize,
        budget_usd: fields.amount("budget_usd"),
        worktree: fields.flag("worktree").unwrap_or(false),
        skip_if_going: fields.choice("concurrency", keys::CONCURRENCY) == Some("skip"),
        on_waiting: hook(&mut fields, "on_waiting", &shell),
        on_failure: hook(&mut fields, "on_failure", &shell),
        stages: Vec::new(),
        order: Vec::new(),
        warnings: Vec::new(),
        source: String::new(),
        faults: Faults::new(),
    };
    let unlinked_stages = stages(&mut fields, &shell);
    check::link(&mut pipeline, unlinked_stages, &source, &mut problems);
    if !may_have(&problems.faults) {
        return Err(problems.into_sorted());
    }
    pipeline.stages.iter_mut().for_each(|stage| stage.fault = problems.first_of_stage.remove(&stage.name));
    let faults = std::mem::take(&mut problems.faults);
    Ok(Pipeline { warnings: problems.into_sorted(), source, faults, ..pipeline })
}

fn hook(fields: &mut Fields, key: &str, shell: &Shell) -> Option<Script> {
    fields.text(key).map(|text| Script { shell: shell.for_script(&text), text })
}

fn name(fields: &mut Fields, default: &str) -> String {
    let name = fields.text("name").unwrap_or_else(|| default.to_owned()).trim().to_owned();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.chars().any(char::is_control) {
        let line = fields.entry("name").map_or(1, |entry| entry.line);
        let suggestion = format!("Give `name` one line of up to {MAX_NAME_CHARS} characters.");
        fields.problems.error(line, "The pipeline's name is empty, too long or not plain text.", suggestion);
    }
    name
}

fn inputs(fields: &mut Fields) -> Vec<Input> {
    let entries = fields.named("inputs");
    if let Some(extra) = entries.get(MAX_INPUTS) {
        let message = format!("A pipeline takes at most {MAX_INPUTS} inputs.");
        fields.problems.error(extra.line, message, "Gather some into one input of type object.");
    }
    entries.iter().take(MAX_INPUTS).map(|entry| input(entry, fields.problems)).collect()
}

fn input(entry: &Entry, problems: &mut Problems) -> Input {
    let mut fields = Fields::new(&entry.value, keys::INPUT, &format!("input `{}`", entry.key), problems);
    let written = fields.entry("default").map(|default| &default.value);
    let declared = fields.choice("type", InputType::NAMES).and_then(|name| serde_json::from_value(name.into()).ok());
    let value_type =
        declared.unwrap_or_else(|| written.map_or(InputType::String, |node| InputType::of(&node.to_json_as_written())));
    let mut input = Input {
        name: entry.key.clone(),
        description: fields.text("description"),
        value_type,
        required: true,
        default: None,
        has_declared_type: declared.is_some(),
    };
    if let Some(node) = written {
        let value = match (node.text(), value_type) {
            _ if node.is_null() => Ok(Value::Null),
            (Some(text), _) => input.read(text),
            (None, InputType::String) => Ok(node.to_json_as_written().to_string().into()),
            (None, _) => input.of_own_type(node.to_json_as_written()),
        };
        let report = |error: ValueError| {
            fields.problems.error(node.line, format!("The default {}.", error.what), error.suggestion);
        };
        input.default = value.map_err(report).ok();
        input.required = input.default.is_none();
    }
    input
}

fn stages(fields: &mut Fields, shell: &Shell) -> Vec<UnlinkedStage> {
    let agents = agents(fields);
    let entries = fields.named("stages");
    if entries.is_empty() && !fields.problems.has_errors() {
        let line = fields.entry("stages").map_or(1, |entry| entry.line);
        fields.problems.error(line, "The pipeline has no stages.", FIRST_STAGE);
    }
    if let Some(extra) = entries.get(MAX_FAN) {
        let message = format!("The pipeline has {} stages; the limit is 10,000.", grouped(entries.len()));
        fields.problems.error(extra.line, message, "Split it into several pipelines.");
        return Vec::new();
    }
    entries.iter().map(|entry| stage::stage(entry, &agents, shell, fields.problems)).collect()
}

fn agents(fields: &mut Fields) -> HashMap<String, Agent> {
    let agent = |name: &str, command, adapter| {
        (name.to_owned(), Agent { name: name.into(), command, adapter, ..Agent::default() })
    };
    let mut agents = HashMap::from([
        agent("claude", vec!["claude".into()], Adapter::Claude),
        agent("codex", vec!["codex".into()], Adapter::Codex),
    ]);
    for entry in fields.named("agents") {
        let mut fields = Fields::new(&entry.value, keys::AGENT, &format!("agent `{}`", entry.key), fields.problems);
        let adapter = match fields.choice("adapter", Adapter::NAMES) {
            Some("claude") => Adapter::Claude,
            Some("codex") => Adapter::Codex,
            _ => Adapter::Text,
        };
        agents.extend([agent(&entry.key, fields.command(entry.line), adapter)]);
    }
    agents
}
