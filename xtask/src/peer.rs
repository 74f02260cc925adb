//! A bare MCP client. Unlike a real one, it sends whatever it is given, and never retries or reconnects.

mod http;
mod stdio;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

pub use http::Http;
pub use stdio::Stdio;

/// An answer that takes longer than this counts as a hang.
pub const HANG: Duration = Duration::from_secs(90);

const SESSION_REVISION: &str = "2025-11-25";
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

/// A tool's output, or the error object that it failed with.
pub type Answer = Result<Value, Value>;

/// A way to call tools. An `Err` means that no well-formed answer came.
#[expect(async_fn_in_trait, reason = "the checks run on one thread")]
pub trait Calls {
    /// Calls `tool` with `arguments`, which need not be JSON.
    async fn call_with_text(&mut self, tool: &str, arguments: &str) -> Result<Answer>;

    /// Calls `tool`.
    async fn call(&mut self, tool: &str, arguments: &Value) -> Result<Answer> {
        self.call_with_text(tool, &arguments.to_string()).await
    }

    /// Calls `tool`, which must succeed.
    async fn succeed(&mut self, tool: &str, arguments: &Value) -> Result<Value> {
        self.call(tool, arguments).await?.map_err(|error| anyhow!("{tool} {} gave {error}", excerpt(arguments)))
    }

    /// Calls `tool`, which must fail, and gives its error.
    async fn fail(&mut self, tool: &str, arguments: &Value) -> Result<Value> {
        self.call(tool, arguments).await?.err().with_context(|| format!("{tool} {} succeeded", excerpt(arguments)))
    }

    /// The rows of every page of a list.
    async fn walk(&mut self, tool: &str, mut arguments: Value, rows: &str) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        loop {
            let page = self.succeed(tool, &arguments).await?;
            all.extend_from_slice(page[rows].as_array().with_context(|| format!("{tool} gave no {rows}"))?);
            if page["next_cursor"].is_null() {
                return Ok(all);
            }
            arguments["cursor"] = page["next_cursor"].clone();
        }
    }
}

/// The start of `value`, for a message.
pub fn excerpt(value: &impl ToString) -> String {
    value.to_string().chars().take(1500).collect()
}

/// The id comes last, as it does from the TypeScript SDK.
fn request(id: u64, method: &str, params: &str) -> String {
    format!(r#"{{"method":"{method}","params":{{{params}}},"jsonrpc":"2.0","id":{id}}}"#)
}

fn call_params(tool: &str, arguments: &str) -> String {
    format!(r#""name":"{tool}","arguments":{arguments}"#)
}

fn greeting_params() -> String {
    let client = json!({ "name": "stress", "version": "1" });
    format!(r#""protocolVersion":"{SESSION_REVISION}","capabilities":{{}},"clientInfo":{client}"#)
}

fn answer_in(mut response: Value) -> Result<Answer> {
    let result = &mut response["result"];
    if result["structuredContent"].is_object() && result["isError"] != true {
        return Ok(Ok(result["structuredContent"].take()));
    }
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    let error = serde_json::from_str::<Value>(text).unwrap_or_default()["error"].clone();
    let has = |field: &str| error[field].as_str().is_some_and(|words| !words.is_empty());
    if !["code", "category", "message", "recovery"].into_iter().all(has) {
        bail!("this is neither a tool's output nor its error: {}", excerpt(&response));
    }
    Ok(Err(error))
}
