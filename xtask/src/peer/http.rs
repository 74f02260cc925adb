//! The client's side of Streamable HTTP.

use anyhow::{Context, Result, bail};
use mcp_core::testing::{HttpServer, http_client};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};

use super::{
    Answer, Calls, HANG, INITIALIZED, SESSION_REVISION, answer_in, call_params, excerpt, greeting_params, request,
};

const STATELESS_REVISION: &str = "2026-07-28";

/// A caller over HTTP. It is stateless until it [opens a session](Self::open_session).
pub struct Http {
    /// Where the next request goes.
    pub url: String,
    client: reqwest::Client,
    token: Option<String>,
    session: Option<String>,
    last_id: u64,
}

impl Http {
    /// Calls `server` with this bearer token, or with none.
    pub fn new(server: &HttpServer, token: Option<&str>) -> Self {
        Self { url: server.mcp_url(), client: http_client(), token: token.map(Into::into), session: None, last_id: 0 }
    }

    /// Whether `error` says that the connection broke, rather than that the server answered wrongly or too late.
    pub fn was_cut_off(error: &anyhow::Error) -> bool {
        error.downcast_ref::<reqwest::Error>().is_some_and(|error| !error.is_timeout())
    }

    /// Greets the server as an older client does.
    pub async fn open_session(&mut self) -> Result<()> {
        let response = self.post(request(0, "initialize", &greeting_params())).send().await?.error_for_status()?;
        self.session = Some(response.headers().get("mcp-session-id").context("no session")?.to_str()?.into());
        response.bytes().await?;
        self.post(INITIALIZED.into()).send().await?.error_for_status()?;
        Ok(())
    }

    /// Sends a request whose parameters are these entries of an object, and gives the status and the response.
    pub async fn request(&mut self, method: &str, tool: Option<&str>, params: &str) -> Result<(StatusCode, Value)> {
        self.last_id += 1;
        let post = if self.session.is_some() {
            self.post(request(self.last_id, method, params))
        } else {
            let meta = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
                "io.modelcontextprotocol/clientInfo": { "name": "stress", "version": "1" },
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            let params = format!(r#""_meta":{meta}{}{params}"#, if params.is_empty() { "" } else { "," });
            let post = self.post(request(self.last_id, method, &params)).header("mcp-method", method);
            let post = tool.into_iter().fold(post, |post, tool| post.header("mcp-name", tool));
            post.header("mcp-protocol-version", STATELESS_REVISION)
        };
        let response = post.send().await?;
        let (status, body) = (response.status(), response.text().await?);
        let mut messages = body.lines().filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        let Some(last) = messages.next_back() else { bail!("the server answered {status}: {}", excerpt(&body)) };
        Ok((status, last))
    }

    fn post(&self, body: String) -> RequestBuilder {
        let mut post = self.client.post(&self.url).timeout(HANG).body(body);
        post = post.header("content-type", "application/json").header("accept", "application/json, text/event-stream");
        if let Some(session) = &self.session {
            post = post.header("mcp-session-id", session).header("mcp-protocol-version", SESSION_REVISION);
        }
        self.token.iter().fold(post, RequestBuilder::bearer_auth)
    }
}

impl Calls for Http {
    async fn call_with_text(&mut self, tool: &str, arguments: &str) -> Result<Answer> {
        match self.request("tools/call", Some(tool), &call_params(tool, arguments)).await? {
            (StatusCode::UNAUTHORIZED, mut refusal) => Ok(Err(refusal["error"].take())),
            (_, response) => answer_in(response),
        }
    }
}
