//! Reads one stage, leaving what it says about other stages for `check`.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use mcp_core::wording::grouped;
use serde_json::Value;

use super::fields::Fields;
use super::keys;
use super::yaml::{Entry, Node};
use crate::pipeline::problem::Problems;
use crate::pipeline::template::{Analysis, Expression, Template};
use crate::pipeline::{Action, Agent, Items, MAX_FAN, McpServer, OutputSchema, Shell, Stage, StageKind, fingerprint};

const HOUR: Duration = Duration::from_secs(3600);

/// A stage whose links to others are still names.
pub(in crate::pipeline) struct UnlinkedStage {
    pub(in crate::pipeline) stage: Stage,
    pub(in crate::pipeline) line: usize,
    pub(in crate::pipeline) needs: Vec<(String, usize)>,
    pub(in crate::pipeline) uses: Vec<TemplateUse>,
}

/// The names that one template or expression uses.
pub(in crate::pipeline) struct TemplateUse {
    pub(in crate::pipeline) key: &'static str,
    pub(in crate::pipeline) node: Node,
    pub(in crate::pipeline) analysis: Analysis,
}

struct StageReader<'a, 'p> {
    fields: Fields<'a, 'p>,
    line: usize,
    uses: Vec<TemplateUse>,
}

pub(super) fn stage(
    entry: &Entry,
    agents: &HashMap<String, Agent>,
    shell: &Shell,
    problems: &mut Problems,
) -> UnlinkedStage {
    problems.stage = Some(entry.key.clone());
    let fields = Fields::new(&entry.value, keys::STAGE, &format!("stage `{}`", entry.key), problems);
    let mut reader = StageReader { fields, line: entry.line, uses: Vec::new() };
    // An unreadable stage gets an empty action, so that `needs` that name it are not reported as well.
    let action = reader.action(&entry.key, agents).unwrap_or(Action::Run { script: String::new(), stdin: None });
    let usual_timeout = if matches!(action, Action::Run { .. }) { 6 * HOUR } else { HOUR };
    let mut stage = Stage {
        name: entry.key.clone(),
        action,
        needs: Vec::new(),
        needed_by: Vec::new(),
        condition: reader.expression("if"),
        always: reader.fields.flag("always").unwrap_or(false),
        fail_if: reader.expression("fail_if"),
        for_each: reader.items(),
        until: reader.fields.text("until"),
        shell: reader.fields.shell().unwrap_or_else(|| shell.clone()),
        max_rounds: reader.fields.count("max_rounds", keys::ROUNDS).unwrap_or(3),
        retries: reader.fields.count("retries", keys::RETRIES).unwrap_or(0),
        retry_delay: reader.fields.duration("retry_delay").unwrap_or(Duration::from_secs(1)),
        timeout: reader.fields.duration("timeout").unwrap_or(usual_timeout),
        lock: reader.fields.text("lock"),
        is_lone_command: false,
        env: reader.env(),
        cwd: reader.template("cwd"),
        output_schema: reader.output_schema(),
        reads_stages: Vec::new(),
        reads_inputs: Vec::new(),
        is_read: false,
        definition: Default::default(),
        fault: None,
    };
    stage.definition = fingerprint::definition(&entry.value, &stage);
    reader.check_combinations(&stage);
    let unlinked = UnlinkedStage { stage, line: entry.line, needs: reader.fields.words("needs"), uses: reader.uses };
    problems.stage = None;
    unlinked
}

impl StageReader<'_, '_> {
    fn action(&mut self, name: &str, agents: &HashMap<String, Agent>) -> Option<Action> {
        let kind = self.kind(name)?;
        for key in keys::STAGE.iter().filter(|key| !key.kinds.contains(&kind)) {
            if let Some(entry) = self.fields.entry(key.name) {
                let kinds: Vec<_> = key.kinds.iter().map(|kind| format!("`{}`", kind.as_str())).collect();
                let message = format!("`{}` has no meaning in this `{}` stage.", key.name, kind.as_str());
                self.fields.problems.error(
                    entry.line,
                    message,
                    format!("Remove it: it is for {} stages.", kinds.join(", ")),
                );
            }
        }
        match kind {
            StageKind::Run => {
                let script = self.fields.required_text("run", self.line, "Give it a shell command.")?;
                Some(Action::Run { script, stdin: self.template("stdin") })
            }
            StageKind::Agent => {
                let agent = self.agent(agents);
                self.fields.required_text("prompt", self.line, "Add `prompt:` with what to ask the agent.")?;
                Some(Action::Agent { prompt: self.template("prompt")?, agent: agent? })
            }
            StageKind::Approval => {
                self.fields.required_text("approval", self.line, "Give it the question to ask.")?;
                Some(Action::Approval { question: self.template("approval")? })
            }
            StageKind::Mcp => self.mcp(),
        }
    }

    fn kind(&mut self, name: &str) -> Option<StageKind> {
        let given: Vec<_> = StageKind::ALL
            .into_iter()
            .filter_map(|kind| Some((kind, self.fields.entry(kind.as_str())?.line)))
            .collect();
        match given[..] {
            [(kind, _)] => return Some(kind),
            [] => self.fields.problems.error(
                self.line,
                format!("Stage `{name}` does not say what to do."),
                "Give it one of `agent`, `run`, `approval` or `mcp`.",
            ),
            [(first, first_line), (second, second_line), ..] => self.fields.problems.error(
                first_line.max(second_line),
                format!("Stage `{name}` has both `{}` and `{}`.", first.as_str(), second.as_str()),
                "Split it into two stages, one of which `needs` the other.",
            ),
        }
        None
    }

    fn agent(&mut self, agents: &HashMap<String, Agent>) -> Option<Agent> {
        let name = self.fields.required_text("agent", self.line, "Name claude, codex or one from `agents`.")?;
        let Some(program) = agents.get(&name) else {
            let known: BTreeSet<&str> = agents.keys().map(String::as_str).collect();
            let message = format!("No agent `{name}` is built in or declared under `agents`.");
            self.fields.problems.unknown(self.fields.entry("agent")?.line, message, &name, known);
            return None;
        };
        let agent = Agent {
            model: self.template("model").map(|model| model.0),
            allowed_tools: self.fields.words("allowed_tools").into_iter().map(|(tool, _)| tool).collect(),
            restricts_tools: self.fields.node("allowed_tools").is_some(),
            max_turns: self.fields.count("max_turns", keys::TURNS),
            permission_mode: self.fields.text("permission_mode"),
            read_only: self.fields.flag("read_only").unwrap_or(false),
            memory: self.fields.flag("memory").unwrap_or(true),
            ..program.clone()
        };
        let line_of = |key| self.fields.entry(key).map_or(self.line, |entry| entry.line);
        if let Some(refusal) = agent.refusal() {
            let line = line_of(refusal.key);
            self.fields.problems.error(line, format!("Agent `{name}`: {}", refusal.message), refusal.advice);
        } else if agent.is_blind() {
            let line = line_of("read_only");
            let message = "With `read_only`, Codex has no shell to read files with, so it sees only its prompt.";
            let suggestion = "Put what it needs in the prompt and add `allowed_tools: []`. For a shell that cannot \
                              write, use `permission_mode: read-only` instead.";
            self.fields.problems.warning(line, message, suggestion);
        }
        Some(agent)
    }

    fn mcp(&mut self) -> Option<Action> {
        let entry = self.fields.entry("mcp")?;
        let mut fields = Fields::new(&entry.value, keys::MCP, "`mcp`", self.fields.problems);
        let tool = fields.required_text("tool", entry.line, "Add `tool:` with the name of the tool to call.");
        let server = match (fields.node("command"), fields.text("url")) {
            (Some(_), None) => Some(McpServer::Command(fields.command(entry.line))),
            (None, Some(url)) if url.starts_with("http://") || url.starts_with("https://") => {
                Some(McpServer::Url { url, token_env: fields.text("token_env") })
            }
            _ => {
                let suggestion = "Give it either `command: [program, …]` or `url: https://…`.";
                fields.problems.error(entry.line, "`mcp` must name exactly one server.", suggestion);
                None
            }
        };
        if let (Some(token), Some(McpServer::Command(_))) = (fields.node("token_env"), &server) {
            let suggestion = "Remove it: a program inherits the environment, and the stage's `env`.";
            fields.problems.error(token.line, "`token_env` has no meaning without `url`.", suggestion);
        }
        let entries = fields.map("arguments");
        entries.iter().for_each(|argument| self.templates_within(&argument.value));
        let arguments = entries.iter().map(|argument| (argument.key.clone(), argument.value.to_json())).collect();
        Some(Action::Mcp { server: server?, tool: tool?, arguments })
    }

    fn templates_within(&mut self, node: &Node) {
        if let Some(text) = node.text() {
            self.record_use("arguments", node, Template(text.to_owned()).analyse());
        }
        node.list().unwrap_or_default().iter().for_each(|item| self.templates_within(item));
        node.entries().unwrap_or_default().iter().for_each(|entry| self.templates_within(&entry.value));
    }

    fn items(&mut self) -> Option<Items> {
        let node = self.fields.node("for_each")?;
        let Some(items) = node.list() else { return self.expression("for_each").map(Items::Computed) };
        if items.len() > MAX_FAN {
            let message = format!("`for_each` has {} items; the limit is 10,000.", grouped(items.len()));
            self.fields.problems.error(node.line, message, "Give each item a batch of the work.");
        }
        Some(Items::Listed(items.iter().map(Node::to_json_as_written).collect()))
    }

    fn env(&mut self) -> Vec<(String, Template)> {
        let mut env = Vec::new();
        for Entry { key, line, value, .. } in self.fields.map("env") {
            if !key.starts_with(|c: char| !c.is_ascii_digit())
                || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            {
                let message = format!("{key:?} cannot be the name of an environment variable.");
                self.fields.problems.error(*line, message, "Use letters, digits and `_`, and no digit first.");
            }
            if value.text().is_none() && !value.is_omitted() {
                self.fields.problems.error(*line, format!("The value of `{key}` must be text."), "Put it in quotes.");
            }
            let template = Template(value.text().unwrap_or_default().to_owned());
            self.record_use("env", value, template.analyse());
            env.push((key.clone(), template));
        }
        env
    }

    fn output_schema(&mut self) -> Option<OutputSchema> {
        let node = self.fields.node("output_schema")?;
        OutputSchema::check_keywords(node, self.fields.problems);
        let compiled = match node.to_json() {
            schema @ Value::Object(_) => OutputSchema::compile(schema),
            _ => Err("it must be a map".to_owned()),
        };
        let suggestion = "Write it as in { type: object, required: [files] }.";
        let report = |why| {
            self.fields.problems.error(node.line, format!("`output_schema` is not a JSON Schema: {why}."), suggestion)
        };
        compiled.map_err(report).ok()
    }

    fn template(&mut self, key: &'static str) -> Option<Template> {
        let template = Template(self.fields.text(key)?);
        self.record_use(key, self.fields.node(key)?, template.analyse());
        Some(template)
    }

    fn expression(&mut self, key: &'static str) -> Option<Expression> {
        let expression = Expression::new(&self.fields.text(key)?);
        self.record_use(key, self.fields.node(key)?, expression.analyse());
        Some(expression)
    }

    fn record_use(&mut self, key: &'static str, node: &Node, analysis: Result<Analysis, String>) {
        match analysis {
            Ok(analysis) => self.uses.push(TemplateUse { key, node: node.clone(), analysis }),
            Err(why) => {
                let suggestion = if why.contains('\u{a0}') {
                    "It has a no-break space, as text from a web page does. Type a plain one."
                } else if matches!(key, "if" | "fail_if" | "for_each") {
                    "Write one expression, as in `stages.plan.output.files | length > 0`, with `and`, `or` and `not`."
                } else {
                    "Mend it, or put text that is no template between {% raw %} and {% endraw %}."
                };
                self.fields.problems.error(node.line, format!("`{key}` is not valid Jinja: {why}."), suggestion);
            }
        }
    }

    fn check_combinations(&mut self, stage: &Stage) {
        if let (Some(entry), None) = (self.fields.entry("max_rounds"), self.fields.entry("until")) {
            let suggestion = "Add `until:` with a check, or use `retries` to repeat a failure.";
            self.fields.problems.error(entry.line, "`max_rounds` has no meaning without `until`.", suggestion);
        }
        if let Some(entry) = self.fields.entry("timeout").filter(|_| stage.timeout.is_zero()) {
            self.fields.problems.error(entry.line, "`timeout` must be more than zero.", "Write it as in 30s or 10m.");
        }
        if let Some(node) = self.fields.node("shell").filter(|_| !stage.has_script()) {
            self.fields.problems.error(node.line, "`shell` has no meaning without `run` or `until`.", "Remove it.");
        }
        if let (Some(node), None) = (self.fields.node("retry_delay"), self.fields.entry("retries")) {
            let message = "`retry_delay` has no effect without `retries`.";
            self.fields.problems.warning(node.line, message, "Add `retries`, which is 0 by default.");
        }
        if let (Action::Mcp { server: McpServer::Url { token_env, .. }, .. }, None) = (&stage.action, &stage.until) {
            let has_other_variables = stage.env.iter().any(|(name, _)| Some(name) != token_env.as_ref());
            for (key, is_given) in [("cwd", stage.cwd.is_some()), ("env", has_other_variables)] {
                if let Some(entry) = self.fields.entry(key).filter(|_| is_given) {
                    let message = format!("`{key}` does not reach a server at a `url`.");
                    self.fields.problems.error(entry.line, message, "Remove it, or pass the value in `arguments`.");
                }
            }
        }
    }
}
