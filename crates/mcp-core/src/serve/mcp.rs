//! Speaks MCP, in both generations of the protocol: sessions that begin with `initialize`, and the stateless revision.
//! It knows no HTTP route, and is told who is calling.

mod elicitation;
pub(crate) mod incoming;
mod stdio;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{Caller, Error, Progress, Registry, Result, Server, codes, contract::tool::AnyRegistry};
use elicitation::ClientConfirmer;

/// Serves `caller` over standard input and output, until the input ends or the caller's cancellation fires.
pub async fn serve_stdio<S: Server>(server: S, caller: Caller) -> Result<()> {
    serve_over_stdio(Arc::new(Registry::new(server)), caller).await
}

fn serve_over_stdio(registry: Arc<dyn AnyRegistry>, caller: Caller) -> BoxFuture<'static, Result<()>> {
    Box::pin(async move {
        let name = registry.about().name;
        let stop = caller.cancellation().child_token();
        let handler = Handler::new(registry, Arc::new(move |_| Some(caller.clone())));
        let shutdown = Arc::new(stdio::Shutdown { stop: stop.clone(), failure: OnceLock::new() });
        let served = match handler.serve_with_ct(stdio::Stdio::new(shutdown.clone()), stop).await {
            Ok(session) => session.waiting().await.map(drop).map_err(Error::internal),
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
            Err(_) => Err(Error::new(
                codes::INVALID_ARGUMENT,
                "Standard input did not begin as an MCP session does.",
                format!("Start this from an MCP client, or make a single call with `{name} call`."),
            )),
        };
        shutdown.failure.get().map_or(served, |failure| failure.clone().map_or(Ok(()), Err))
    })
}

/// Tells who sent a request.
pub(crate) type Identify = Arc<dyn Fn(&RequestContext<RoleServer>) -> Option<Caller> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Handler {
    registry: Arc<dyn AnyRegistry>,
    identify: Identify,
}

impl Handler {
    pub(crate) fn new(registry: Arc<dyn AnyRegistry>, identify: Identify) -> Self {
        Self { registry, identify }
    }

    fn caller(&self, context: &RequestContext<RoleServer>) -> Result<Caller, ErrorData> {
        (self.identify)(context).ok_or_else(|| ErrorData::invalid_request("The request has no caller.", None))
    }

    /// Calls the tool, and meanwhile passes its progress to the client and the server's shutdown to the tool.
    async fn call(
        &self,
        caller: Caller,
        name: &str,
        given: Value,
        context: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        let shutdown = caller.cancellation().clone();
        let cancellation = context.ct.child_token();
        let (sender, mut reports) = mpsc::channel(16);
        let caller =
            caller.cancelled_by(cancellation.clone()).reporting_to(move |report| drop(sender.try_send(report)));
        let forward = async {
            while let Some(report) = reports.recv().await {
                send_progress(report, context).await;
            }
            std::future::pending().await
        };
        let cancel_on_shutdown = async {
            shutdown.cancelled().await;
            cancellation.cancel();
            std::future::pending().await
        };
        tokio::select! {
            outcome = self.registry.call(&caller, name, given) => outcome,
            never = forward => never,
            never = cancel_on_shutdown => never,
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let about = self.registry.about();
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(about.name, about.version).with_title(about.title))
            .with_instructions(about.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = self.caller(&context)?;
        let tools = self.registry.definitions_for(&caller).into_iter().map(rmcp::model::Tool::deserialize);
        let tools =
            tools.collect::<Result<_, _>>().map_err(|fault| ErrorData::internal_error(fault.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut caller = self.caller(&context)?.over_mcp(self.registry.about().name);
        let elicitation = ClientConfirmer::offered(&request, &context, &caller, self.registry.store());
        if let Some(elicitation) = &elicitation {
            caller = caller.confirming_with(elicitation.clone());
        }
        let given = request.arguments.take().map_or(Value::Null, Value::Object);
        let outcome = self.call(caller, &request.name, given, &context).await;
        if let Some(question) = elicitation.and_then(|elicitation| elicitation.unanswered()) {
            return Ok(question.into());
        }
        match outcome {
            Ok(output) => Ok(CallToolResult::structured(output).into()),
            // The protocol wants this one as its own error, not as a tool's.
            Err(error) if error.is(codes::UNKNOWN_TOOL) => {
                Err(ErrorData::invalid_params(error.to_string(), Some(error.to_json())))
            }
            Err(error) => Ok(failure(&error).into()),
        }
    }
}

/// An error as a tool's result. It has no structured content, which clients would check against the output schema.
fn failure(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(error.to_json().to_string())])
}

async fn send_progress(report: Progress, context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let mut notification = ProgressNotificationParam::new(token, report.done);
    notification.total = report.total;
    notification.message = Some(report.message);
    // A client that does not take its progress loses it, and nothing else.
    let _ = tokio::time::timeout(Duration::from_secs(5), context.peer.notify_progress(notification)).await;
}
