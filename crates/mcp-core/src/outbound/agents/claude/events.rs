//! Reads Claude Code's stream of JSON events.

use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use crate::outbound::agents::{
    transcript::{Ending, Reply, indented, list, text_of},
    usage_limit,
};

#[derive(Default)]
pub(in crate::outbound::agents) struct Events {
    result: Option<Value>,
    /// The latest `rate_limit_event`, if it says that requests are being rejected.
    refusal: Option<Value>,
    /// Whatever the log showed last. The result repeats it, as a rule.
    last_shown: String,
    servers: Option<Vec<(String, String)>>,
}

impl Events {
    /// Gives what a log should show.
    pub(in crate::outbound::agents) fn read(&mut self, event: Value) -> String {
        match text_of(&event["type"]) {
            "system" if event["subtype"] == "init" => {
                let entry = |server: &Value| (text_of(&server["name"]).into(), text_of(&server["status"]).into());
                self.servers = Some(list(&event["mcp_servers"]).iter().map(entry).collect());
                format!("[session {} with {}]\n", text_of(&event["session_id"]), text_of(&event["model"]))
            }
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

    pub(in crate::outbound::agents) fn is_complete(&self) -> bool {
        self.result.is_some()
    }

    pub(in crate::outbound::agents) fn conclude(self, now: DateTime<FixedOffset>) -> Reply {
        let ending = self.ending(now);
        let result = self.result.unwrap_or_default();
        let denials = list(&result["permission_denials"]).iter();
        let mut refused_tools: Vec<String> = denials.map(|denial| text_of(&denial["tool_name"]).to_owned()).collect();
        refused_tools.sort_unstable();
        refused_tools.dedup();
        Reply { ending, cost_usd: result["total_cost_usd"].as_f64(), refused_tools, servers: self.servers }
    }

    fn ending(&self, now: DateTime<FixedOffset>) -> Ending {
        let result = self.result.as_ref().unwrap_or(&Value::Null);
        let answer = text_of(&result["result"]);
        let reasons: Vec<&str> = list(&result["errors"]).iter().map(text_of).chain([answer]).collect();
        let notice = reasons.iter().copied().find(|reason| usage_limit::is_notice(reason));
        if self.refusal.is_some() || notice.is_some() {
            let resets_at = self.refusal.as_ref().and_then(|refusal| refusal["resetsAt"].as_f64());
            let resets_at = resets_at.and_then(|time| DateTime::from_timestamp(time.ceil() as i64, 0));
            return usage_limit::ending(notice.unwrap_or(answer), resets_at, now);
        }
        let words = reasons.join(" ").trim().to_owned();
        match (text_of(&result["subtype"]), &result["structured_output"]) {
            _ if result.is_null() => Ending::Unfinished,
            ("error_max_budget_usd", _) => Ending::OutOfBudget,
            ("error_max_turns", _) => Ending::OutOfTurns(words),
            // An API error can come with the subtype "success".
            ("success", _) if result["is_error"] == true => {
                Ending::Failed { what: "Claude Code reported an error".to_owned(), words }
            }
            ("success", Value::Null) => Ending::Text(answer.to_owned()),
            ("success", structured) => Ending::Json(structured.clone()),
            (subtype, _) => Ending::Failed { what: format!("Claude Code reported an error ({subtype})"), words },
        }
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
