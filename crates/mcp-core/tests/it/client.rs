//! The MCP client, against a server that is none of ours.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::IntoResponse;
use mcp_core::child::{Ending, Program};
use mcp_core::client::{ClientError, Connector, ElicitationAnswer, Era};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ElicitRequestParams, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, ServerHandler};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
struct Peer {
    hanging: CancellationToken,
    saw_cancellation: CancellationToken,
}

fn from<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

impl ServerHandler for Peer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let is_first = page.and_then(|page| page.cursor).is_none();
        let tool = json!({ "name": if is_first { "echo" } else { "hang" }, "inputSchema": { "type": "object" } });
        let mut result = ListToolsResult::with_all_items(vec![from(tool)]);
        result.next_cursor = is_first.then(|| "more".into());
        Ok(result)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match &*request.name {
            "echo" => {
                let report = ProgressNotificationParam::new(context.meta.get_progress_token().unwrap(), 1.0);
                context.peer.notify_progress(report).await.unwrap();
                CallToolResult::structured(json!(request.arguments))
            }
            "fail" => CallToolResult::error(vec![from(json!({ "type": "text", "text": "{\"error\": 1}" }))]),
            "confirm" => {
                let form = json!({ "message": "Sure?", "requestedSchema": { "type": "object", "properties": {} } });
                let answer = context.peer.create_elicitation(from::<ElicitRequestParams>(form)).await.unwrap();
                CallToolResult::structured(json!(answer))
            }
            "hang" => {
                self.hanging.cancel();
                context.ct.cancelled().await;
                self.saw_cancellation.cancel();
                CallToolResult::structured(json!({}))
            }
            _ => return Err(ErrorData::invalid_params("No such tool.", None)),
        };
        Ok(result.into())
    }
}

async fn serve(peer: Peer) -> String {
    let sessions = Arc::new(LocalSessionManager::default());
    let mcp = StreamableHttpService::new(move || Ok(peer.clone()), sessions, StreamableHttpServerConfig::default());
    let guard = |request: Request, next: Next| async {
        match request.headers().get("authorization") {
            Some(token) if token == "Bearer sesame" => next.run(request).await,
            _ => (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")]).into_response(),
        }
    };
    let app = axum::Router::new().nest_service("/mcp", mcp).layer(axum::middleware::from_fn(guard));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

async fn soon<T>(event: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), event).await.unwrap()
}

#[tokio::test]
async fn tools_are_listed_called_and_cancelled_in_either_era() {
    for (era, version) in [(Era::Handshake, "2025-11-25"), (Era::Stateless, "2026-07-28"), (Era::Either, "2026-07-28")]
    {
        let peer = Peer::default();
        let (reports, mut progress) = tokio::sync::mpsc::unbounded_channel();
        let connector = Connector::url(serve(peer.clone()).await).bearer_token("sesame").era(era);
        let client = connector.on_progress(move |report| reports.send(report.done).unwrap()).connect().await.unwrap();
        assert_eq!(client.server().protocol_version, version);

        let tools = client.list_tools().await.unwrap();
        assert_eq!(tools.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(), ["echo", "hang"]);
        let reply = client.call_tool("echo", json!({ "a": 1 })).await.unwrap();
        assert_eq!(
            (reply.structured, reply.text.as_str(), reply.is_error),
            (Some(json!({ "a": 1 })), "{\"a\":1}", false)
        );
        assert_eq!(soon(progress.recv()).await, Some(1.0));
        let reply = client.call_tool("fail", Value::Null).await.unwrap();
        assert_eq!((reply.is_error, reply.json()), (true, Some(json!({ "error": 1 }))));
        assert!(matches!(client.call_tool("other", Value::Null).await, Err(ClientError::Rpc { code: -32602, .. })));

        assert!(peer.hanging.run_until_cancelled(client.call_tool("hang", Value::Null)).await.is_none());
        soon(peer.saw_cancellation.cancelled()).await;
    }
}

#[tokio::test]
async fn the_answerer_speaks_for_the_person() {
    let connector = Connector::url(serve(Peer::default()).await).bearer_token("sesame").era(Era::Handshake);
    let connector = connector.on_elicitation(|form| ElicitationAnswer::Accept(json!({ "asked": form.message })));
    let reply = connector.connect().await.unwrap().call_tool("confirm", Value::Null).await.unwrap();
    assert_eq!(reply.json().unwrap(), json!({ "action": "accept", "content": { "asked": "Sure?" } }));
}

#[tokio::test]
async fn a_connection_that_fails_says_why() {
    let url = serve(Peer::default()).await;
    let mut cases = vec![
        (Connector::url(&url).bearer_token("wrong"), "refused our credentials"),
        (Connector::url(&url).header("x-note", "a\nb"), "a character that HTTP forbids"),
        (Connector::url("localhost:80"), "must start with http"),
        (Connector::command(Program::new("no-such-server")), "`no-such-server` was not found"),
    ];
    if cfg!(unix) {
        let silent = Connector::command(Program::shell("sleep 600")).connect_within(Duration::from_millis(100));
        cases.push((silent, "did not answer within 100ms"));
        cases
            .push((Connector::command(Program::shell("echo No key >&2; exit 4")), "code 4 before it answered. No key"));
    }
    for (connector, words) in cases {
        let error = connector.connect().await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn an_older_server_is_started_as_a_program_and_exits_when_we_hang_up() {
    let script = r#"
        while read -r line; do
          id=${line#*\"id\":}; id=${id%%[,\}]*}
          case $line in
            *notifications/*) continue ;;
            *'"initialize"'*) body='"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"old","version":"1"}}' ;;
            *tools/call*) body='"result":{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}' ;;
            *) body='"error":{"code":-32601,"message":"Method not found"}' ;;
          esac
          echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$body}"
        done
        echo bye >&2"#;
    let client = Connector::command(Program::shell(script)).connect().await.unwrap();
    assert_eq!([client.server().name, client.server().protocol_version], ["old", "2024-11-05"]);
    assert_eq!(client.call_tool("any", json!({})).await.unwrap().text, "a\nb");
    let output = client.close().await.unwrap();
    assert_eq!((output.ending, output.last_words().as_str()), (Ending::Exited(0), "bye"));
}
