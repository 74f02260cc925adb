//! A tour of every tool of a server, through any MCP client, which holds each result to its output schema.

mod dag_memory;
mod decision_brain;
mod magi_board;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use mcp_core::client::Client;
use serde_json::{Value, json};

/// A connected MCP client that says yes to every question.
#[expect(async_fn_in_trait, reason = "a tour stays on one task")]
pub trait Visitor {
    /// The tools' definitions.
    async fn tools(&mut self) -> Result<Vec<Value>>;

    /// A call's result, with the protocol's own field names.
    async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value>;
}

struct Tour<V> {
    visitor: V,
    tools: Vec<Value>,
    visited: BTreeSet<String>,
}

/// Takes the tour as the owner of an empty, [furnished](crate::servers::Built::furnish) store, and counts the tools.
pub async fn take(server: &str, mut visitor: impl Visitor) -> Result<usize> {
    let mut tour = Tour { tools: visitor.tools().await?, visitor, visited: BTreeSet::new() };
    match server {
        "decision-brain" => Box::pin(decision_brain::visit(&mut tour)).await?,
        "magi-board" => Box::pin(magi_board::visit(&mut tour)).await?,
        "dag-memory" => Box::pin(dag_memory::visit(&mut tour)).await?,
        _ => bail!("{server} has no tour"),
    }
    let names = tour.tools.iter().filter_map(|tool| tool["name"].as_str());
    let missed: Vec<_> = names.filter(|name| !tour.visited.contains(*name)).collect();
    ensure!(missed.is_empty(), "the tour of {server} leaves out {missed:?}");
    Ok(tour.visited.len())
}

impl<V: Visitor> Tour<V> {
    /// Makes a call that must succeed, with each value of `expected` at the JSON pointer that is its key.
    async fn call(&mut self, tool: &str, arguments: Value, expected: Value) -> Result<Value> {
        let mut result = self.visitor.call(tool, arguments).await.with_context(|| format!("calling {tool}"))?;
        ensure!(result["isError"] != true, "{tool} failed: {}", result["content"][0]["text"]);
        let output = result["structuredContent"].take();
        ensure!(is_same(&text_of(&result)?, &output), "{tool}'s text is not its structured content");
        let definition = self.tools.iter().find(|it| it["name"] == tool).context("the tool is not listed")?;
        let schema = jsonschema::options().should_validate_formats(true).build(&definition["outputSchema"])?;
        if let Err(fault) = schema.validate(&output) {
            bail!("{tool}'s result is off its schema at {}: {fault}", fault.instance_path());
        }
        for (pointer, value) in expected.as_object().into_iter().flatten() {
            let is_there = output.pointer(pointer).is_some_and(|found| is_same(found, value));
            ensure!(is_there, "{tool} should have {value} at {pointer}: {output:#}");
        }
        self.visited.insert(tool.to_owned());
        Ok(output)
    }

    /// Makes a call that must fail with `code`.
    async fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> Result<()> {
        let result = self.visitor.call(tool, arguments).await.with_context(|| format!("calling {tool}"))?;
        let is_bare_error = result["isError"] == true && result["structuredContent"].is_null();
        ensure!(is_bare_error && text_of(&result)?["error"]["code"] == code, "{tool} should give {code}: {result}");
        Ok(())
    }
}

fn text_of(result: &Value) -> Result<Value> {
    Ok(serde_json::from_str(result["content"][0]["text"].as_str().context("the result has no text")?)?)
}

/// Equality in which 1 is 1.0, as it is to JavaScript.
fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(_), Value::Number(_)) => left.as_f64() == right.as_f64(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            let is_matched = |(key, value)| right.get(key).is_some_and(|other| is_same(value, other));
            left.len() == right.len() && left.iter().all(is_matched)
        }
        _ => left == right,
    }
}

impl Visitor for &Client {
    async fn tools(&mut self) -> Result<Vec<Value>> {
        Ok(self.list_tools().await?)
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let reply = self.call_tool(tool, arguments).await?;
        let content = [json!({ "type": "text", "text": reply.text })];
        Ok(json!({ "isError": reply.is_error, "structuredContent": reply.structured, "content": content }))
    }
}
