//! Claude Code, run as `claude -p` with its stream of JSON events.

use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use super::{Question, SERVER_NAME, Transcript, indented, text_of, usage_limit};
use crate::excerpt;
use crate::schedule::{Answer, Cost, Ending, Outcome};

const MEMORY_TOOLS: [&str; 4] = ["memory_add", "memory_search", "memory_recall_stage", "memory_stats"];
const EDITING_TOOLS: &str = "Edit,Write,NotebookEdit";
/// Well inside what every system allows on a command line.
const MAX_SCHEMA_ARGUMENT: usize = 16 << 10;

pub(super) fn arguments(question: &Question) -> Vec<String> {
    let agent = question.agent;
    let mut allowed = agent.allowed_tools.clone();
    if question.memory.is_some() {
        allowed.extend(MEMORY_TOOLS.map(|tool| format!("mcp__{SERVER_NAME}__{tool}")));
    }
    let options = [
        ("--mcp-config", question.memory.map(|server| server.config_file.to_string_lossy().into_owned())),
        ("--allowedTools", (!allowed.is_empty()).then(|| allowed.join(","))),
        ("--disallowedTools", agent.read_only.then(|| EDITING_TOOLS.to_owned())),
        ("--permission-mode", agent.permission_mode.clone()),
        ("--model", agent.model.clone()),
        ("--max-turns", agent.max_turns.map(|turns| turns.to_string())),
        ("--max-budget-usd", question.budget_usd.map(|left| ((left * 1e6).round() / 1e6).to_string())),
        ("--json-schema", question.output_schema.filter(|schema| takes_schema(schema)).map(Value::to_string)),
    ];
    let given = options.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
    ["-p", "--output-format", "stream-json", "--verbose"].map(str::to_owned).into_iter().chain(given).collect()
}

/// Claude gives structured output as a tool's arguments, and those are always an object.
pub(super) fn takes_schema(schema: &Value) -> bool {
    schema["type"] == "object" && schema.to_string().len() <= MAX_SCHEMA_ARGUMENT
}

#[derive(Default)]
pub(super) struct Events {
    expects_memory: bool,
    result: Option<Value>,
    /// The latest word on the usage limit, if it was a refusal.
    refusal: Option<Value>,
    /// Whatever the log showed last. The result repeats it, as a rule.
    last_shown: String,
    warnings: Vec<String>,
}

impl Events {
    pub(super) fn new(expects_memory: bool) -> Self {
        Self { expects_memory, ..Self::default() }
    }

    fn begin(&mut self, event: &Value) -> String {
        let ours = list(&event["mcp_servers"]).iter().find(|server| server["name"] == SERVER_NAME);
        let status = ours.map_or("not listed", |server| text_of(&server["status"]));
        if self.expects_memory && status != "connected" {
            self.warnings.push(format!(
                "The memory server did not connect ({status}), so the agent had no memory tools. Run `dag-memory doctor`."
            ));
        }
        format!("[session {} with {}]\n", text_of(&event["session_id"]), text_of(&event["model"]))
    }

    fn ending(&self, failure: Option<String>, now: DateTime<FixedOffset>) -> Ending {
        let result = self.result.as_ref().unwrap_or(&Value::Null);
        let answer = text_of(&result["result"]);
        if self.refusal.is_some() || usage_limit::is_notice(answer) {
            let resets_at = self.refusal.as_ref().and_then(|refusal| refusal["resetsAt"].as_f64());
            return usage_limit::ending(
                answer,
                resets_at.and_then(|time| DateTime::from_timestamp(time.ceil() as i64, 0)),
                now,
            );
        }
        let subtype = text_of(&result["subtype"]);
        let reasons: Vec<&str> = list(&result["errors"]).iter().map(text_of).chain([answer]).collect();
        let reasons = reasons.join(" ").trim().to_owned();
        match (subtype, &result["structured_output"]) {
            _ if result.is_null() => Ending::failed(
                failure.unwrap_or_else(|| "Claude Code ended without a result. See the stage's log.".to_owned()),
            ),
            ("error_max_budget_usd", _) => Ending::Impossible(
                "The run's budget, or this agent's share of it, ran out while it was working. Raise `budget_usd`, then resume the run."
                    .to_owned(),
            ),
            ("error_max_turns", _) => {
                Ending::failed(format!("The agent used all its turns; raise `max_turns`. {reasons}"))
            }
            // An API error can come with the subtype "success".
            _ if result["is_error"] == true && subtype == "success" => {
                Ending::failed(format!("Claude Code reported an error: {reasons}"))
            }
            ("success", Value::Null) => Ending::Done(Answer::Text(excerpt::without_final_newline(answer).to_owned())),
            ("success", structured) => Ending::Done(Answer::Json(structured.clone())),
            _ => Ending::failed(format!("Claude Code reported an error ({subtype}): {reasons}")),
        }
    }
}

impl Transcript for Events {
    fn read(&mut self, line: &str) -> String {
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else { return line.to_owned() };
        match text_of(&event["type"]) {
            "system" if event["subtype"] == "init" => self.begin(&event),
            "assistant" | "user" => {
                let shown: String = list(&event["message"]["content"]).iter().map(describe_block).collect();
                self.last_shown = if event["parent_tool_use_id"].is_string() { indented(&shown) } else { shown };
                self.last_shown.clone()
            }
            "rate_limit_event" => {
                let info = &event["rate_limit_info"];
                let goes_on = info["isUsingOverage"] == true || text_of(&info["overageStatus"]).starts_with("allowed");
                self.refusal = (info["status"] == "rejected" && !goes_on).then(|| info.clone());
                self.refusal.as_ref().map(|_| "[usage limit reached]\n".to_owned()).unwrap_or_default()
            }
            "result" => {
                let answer = Some(text_of(&event["result"]).trim()).filter(|answer| *answer != self.last_shown.trim());
                let verdict = if event["is_error"] == true { "[failed]" } else { "[done]" };
                let shown = format!("{}\n", format!("{verdict} {}", answer.unwrap_or_default()).trim_end());
                self.result = Some(event);
                shown
            }
            _ => String::new(),
        }
    }

    fn is_complete(&self) -> bool {
        self.result.is_some()
    }

    fn conclude(mut self: Box<Self>, failure: Option<String>, now: DateTime<FixedOffset>) -> Outcome {
        let ending = self.ending(failure, now);
        let result = self.result.unwrap_or_default();
        let mut denied: Vec<&str> =
            list(&result["permission_denials"]).iter().map(|denial| text_of(&denial["tool_name"])).collect();
        denied.sort_unstable();
        denied.dedup();
        if !denied.is_empty() {
            self.warnings.push(format!(
                "The agent was refused {}. If it needs them, add them to `allowed_tools`.",
                denied.join(", ")
            ));
        }
        let cost = result["total_cost_usd"].as_f64().map_or(Cost::Unknown, Cost::Usd);
        Outcome { cost, warnings: self.warnings, ..Outcome::new(ending) }
    }
}

fn describe_block(block: &Value) -> String {
    match text_of(&block["type"]) {
        "text" => format!("{}\n", text_of(&block["text"])),
        "tool_use" => format!("> {} {}\n", text_of(&block["name"]), block["input"]),
        "tool_result" => {
            let parts = list(&block["content"]).iter().map(|part| text_of(&part["text"]));
            parts.chain([text_of(&block["content"])]).map(indented).collect()
        }
        _ => String::new(),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
