//! Codex, run as `codex exec --json`.

use chrono::{DateTime, FixedOffset};
use serde_json::{Value, json};

use super::{Question, SERVER_NAME, Transcript, indented, text_of, usage_limit};
use crate::excerpt;
use crate::schedule::{Answer, Cost, Ending, Outcome};

pub(super) fn arguments(question: &Question) -> Vec<String> {
    let agent = question.agent;
    let usual_sandbox = if agent.read_only { "read-only" } else { "workspace-write" };
    let sandbox = agent.permission_mode.as_deref().unwrap_or(usual_sandbox);
    let mut arguments = ["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox].map(str::to_owned).to_vec();
    if let Some(model) = &agent.model {
        arguments.extend(["--model".to_owned(), model.clone()]);
    }
    if let Some(server) = question.memory {
        // The variables are named and not spelled out, since a store's address can hold a password.
        let names: Vec<&str> = server.env.iter().map(|(name, _)| name.as_str()).collect();
        let settings = [
            ("command", json!(server.program.to_string_lossy())),
            ("args", json!(["serve"])),
            ("env_vars", json!(names)),
        ];
        for (key, value) in settings {
            // JSON strings and lists of them are also TOML.
            arguments.extend(["-c".to_owned(), format!("mcp_servers.{SERVER_NAME}.{key}={value}")]);
        }
    }
    arguments.push("-".to_owned());
    arguments
}

#[derive(Default)]
pub(super) struct Events {
    answer: String,
    /// An `error` event need not be the end: Codex reports a dropped connection and then reconnects.
    last_error: Option<String>,
    turn: Option<Result<(), String>>,
}

impl Events {
    fn describe_item(&mut self, item: &Value) -> String {
        match text_of(&item["type"]) {
            "agent_message" => {
                text_of(&item["text"]).clone_into(&mut self.answer);
                format!("{}\n", self.answer)
            }
            "command_execution" => {
                let printed = indented(text_of(&item["aggregated_output"]));
                format!("> {} (exit {})\n{printed}", text_of(&item["command"]), item["exit_code"])
            }
            "file_change" => {
                let changes = item["changes"].as_array().into_iter().flatten();
                changes.map(|change| format!("> changed {}\n", text_of(&change["path"]))).collect()
            }
            "mcp_tool_call" => format!("> {} {}\n", text_of(&item["tool"]), item["arguments"]),
            "error" => format!("[error] {}\n", text_of(&item["message"])),
            _ => String::new(),
        }
    }
}

impl Transcript for Events {
    fn read(&mut self, line: &str) -> String {
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else { return line.to_owned() };
        match text_of(&event["type"]) {
            "thread.started" => format!("[thread {}]\n", text_of(&event["thread_id"])),
            "item.completed" => self.describe_item(&event["item"]),
            "error" => format!("[error] {}\n", self.last_error.insert(text_of(&event["message"]).to_owned())),
            "turn.completed" => {
                self.turn = Some(Ok(()));
                format!("[{} tokens in, {} out]\n", event["usage"]["input_tokens"], event["usage"]["output_tokens"])
            }
            "turn.failed" => {
                let message = text_of(&event["error"]["message"]);
                self.turn = Some(Err(message.to_owned()));
                format!("[failed] {message}\n")
            }
            _ => String::new(),
        }
    }

    fn is_complete(&self) -> bool {
        self.turn.is_some()
    }

    fn conclude(self: Box<Self>, failure: Option<String>, now: DateTime<FixedOffset>) -> Outcome {
        let ending = match self.turn.or(self.last_error.map(Err)) {
            Some(Ok(())) if usage_limit::is_notice(&self.answer) => usage_limit::ending(&self.answer, None, now),
            Some(Ok(())) => Ending::Done(Answer::Text(excerpt::without_final_newline(&self.answer).to_owned())),
            Some(Err(message)) if usage_limit::is_notice(&message) => usage_limit::ending(&message, None, now),
            Some(Err(message)) => Ending::failed(format!("Codex reported an error: {}", message.trim())),
            None => Ending::failed(
                failure.unwrap_or_else(|| "Codex ended in the middle of its turn. See the stage's log.".into()),
            ),
        };
        Outcome { cost: Cost::Unknown, ..Outcome::new(ending) }
    }
}
