//! Reads the events of `codex exec --json`.

use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use crate::outbound::agents::{
    transcript::{Ending, indented, list, text_of},
    usage_limit,
};

#[derive(Default)]
pub(in crate::outbound::agents) struct Events {
    answer: String,
    /// An `error` event need not be the end: Codex reports a dropped connection and then reconnects.
    last_error: Option<String>,
    turn: Option<Result<(), String>>,
}

impl Events {
    /// Gives what a log should show.
    pub(in crate::outbound::agents) fn read(&mut self, event: &Value) -> String {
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

    pub(in crate::outbound::agents) fn is_complete(&self) -> bool {
        self.turn.is_some()
    }

    pub(in crate::outbound::agents) fn conclude(self, now: DateTime<FixedOffset>) -> Ending {
        match self.turn.or(self.last_error.map(Err)) {
            Some(Ok(())) => Ending::of_answer(self.answer, now),
            Some(Err(words)) if usage_limit::is_notice(&words) => usage_limit::ending(&words, None, now),
            Some(Err(words)) => Ending::Failed { what: "Codex reported an error".to_owned(), words },
            None => Ending::Unfinished,
        }
    }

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
            "file_change" => list(&item["changes"])
                .iter()
                .map(|change| format!("> changed {}\n", text_of(&change["path"])))
                .collect(),
            "mcp_tool_call" => format!("> {} {}\n", text_of(&item["tool"]), item["arguments"]),
            "error" => format!("[error] {}\n", text_of(&item["message"])),
            _ => String::new(),
        }
    }
}
