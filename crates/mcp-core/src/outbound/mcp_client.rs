//! The one MCP client: it lists and calls the tools of any server, started as a program or reached at an address. It
//! knows no particular server.
//!
//! ```no_run
//! # async fn example() -> Result<(), mcp_core::client::ClientError> {
//! use mcp_core::{child::Program, client::Connector};
//!
//! let client = Connector::command(Program::new("dag-memory").arg("serve")).connect().await?;
//! let reply = client.call_tool("memory_search", serde_json::json!({ "query": "ports" })).await?;
//! assert!(!reply.is_error);
//! client.close().await;
//! # Ok(()) }
//! ```

mod connector;
mod error;
mod handler;
mod server_process;

use std::fmt;
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::{RoleClient, RunningService, ServiceError};
use serde_json::Value;

pub use connector::{Connector, Era};
pub use error::ClientError;
pub use handler::{Elicitation, ElicitationAnswer};

use crate::system::child::Output;
use handler::Handler;
use server_process::ServerProcess;

/// A connection to one server. Calls may run side by side. Dropping it kills a server that it started.
pub struct Client {
    service: RunningService<RoleClient, Handler>,
    process: Option<ServerProcess>,
}

/// What a server says of itself.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ServerDetails {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The protocol revision in use, such as `2025-11-25`.
    pub protocol_version: String,
    /// Its advice to the model.
    pub instructions: Option<String>,
}

/// A tool's result.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ToolReply {
    /// Its `structuredContent`.
    pub structured: Option<Value>,
    /// Its text blocks, joined by line breaks.
    pub text: String,
    /// Whether the tool reports a failure.
    pub is_error: bool,
}

impl ToolReply {
    /// The structured content or, failing that, the text read as JSON, which is how errors come.
    pub fn json(&self) -> Option<Value> {
        self.structured.clone().or_else(|| serde_json::from_str(&self.text).ok())
    }

    fn of(result: CallToolResult) -> Self {
        let texts: Vec<_> = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
        Self { text: texts.join("\n"), structured: result.structured_content, is_error: result.is_error == Some(true) }
    }
}

impl Client {
    /// What the server said of itself when we connected.
    pub fn server(&self) -> ServerDetails {
        let Some(info) = self.service.peer_info() else { return ServerDetails::default() };
        let (name, version) = info.server_info.clone().map(|it| (it.name, it.version)).unwrap_or_default();
        let protocol_version = info.protocol_version.to_string();
        ServerDetails { name, version, protocol_version, instructions: info.instructions.clone() }
    }

    /// Every tool, as JSON with the protocol's own field names.
    pub fn list_tools(&self) -> BoxFuture<'_, Result<Vec<Value>, ClientError>> {
        Box::pin(async move {
            match self.service.list_all_tools().await {
                Ok(tools) => Ok(tools.iter().map(|tool| serde_json::json!(tool)).collect()),
                Err(error) => Err(self.explain(error).await),
            }
        })
    }

    /// Calls a tool with an object of arguments, or null for none. A tool's own failure is a reply, not an error.
    ///
    /// Dropping the future, as a time-out does, tells the server that the call is cancelled.
    pub fn call_tool<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, Result<ToolReply, ClientError>> {
        Box::pin(async move {
            let mut request = CallToolRequestParams::new(name.to_owned());
            request.arguments = match arguments {
                Value::Object(arguments) => Some(arguments),
                Value::Null => None,
                _ => return Err(ClientError::Invalid("A tool's arguments must be a JSON object.".into())),
            };
            match self.service.call_tool(request).await {
                Ok(result) => Ok(ToolReply::of(result)),
                Err(error) => Err(self.explain(error).await),
            }
        })
    }

    /// Hangs up. A server that we started has a few seconds to exit, and its ending and stderr are returned.
    pub fn close(mut self) -> BoxFuture<'static, Option<Output>> {
        Box::pin(async move {
            const PATIENCE: Duration = Duration::from_secs(5);
            // Whether or not the server hears that we are closing, the connection is gone.
            let _ = self.service.close_with_timeout(PATIENCE).await;
            self.process.take()?.end(PATIENCE).await
        })
    }

    async fn explain(&self, error: ServiceError) -> ClientError {
        let error = ClientError::of_request(error);
        match &self.process {
            Some(process) => process.explain(error).await,
            None => error,
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("server", &self.server().name).finish_non_exhaustive()
    }
}
