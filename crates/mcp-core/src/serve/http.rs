//! Serves MCP over Streamable HTTP, with `/healthz` and `/metrics` beside it. It knows nothing of what the web pages
//! show.

mod gate;
mod hosts;
mod sessions;

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderValue, StatusCode, header, request::Parts},
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use tokio_util::sync::CancellationToken;

use crate::{
    Caller, Error, ErrorCategory, MAX_MESSAGE_BYTES, Registry, Server,
    access::sessions::Sessions,
    codes,
    contract::tool::AnyRegistry,
    serve::mcp::{Handler, Identify},
};
pub(crate) use gate::{Gate, HasPages, bearer_token, without_location};
pub(crate) use hosts::guard as guard_hosts;

/// Requests a minute for each token, unless the settings say otherwise.
pub const DEFAULT_RATE_LIMIT: u32 = 60_000;

/// How a server is offered over HTTP. The default wants a token and a person's confirmation, and answers to loopback
/// names only.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Serves requests that have no token as this caller. Use it on a loopback address only.
    pub anonymous: Option<Caller>,
    /// The address that the server listens on, under which it may be called.
    pub address: Option<SocketAddr>,
    /// Further host names under which it may be called, such as a reverse proxy's.
    pub allow_hosts: Vec<String>,
    /// Requests a minute for each token; 0 for no limit.
    pub rate_limit: u32,
    /// Whether a person's acts are refused rather than taken on the word of a client that cannot ask one.
    pub require_confirmation: bool,
    /// Ends the calls that are waiting, so that the server can stop.
    pub shutdown: CancellationToken,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            anonymous: None,
            address: None,
            allow_hosts: Vec::new(),
            rate_limit: DEFAULT_RATE_LIMIT,
            require_confirmation: true,
            shutdown: CancellationToken::new(),
        }
    }
}

/// The routes `/mcp`, `/healthz` and `/metrics`. They can be nested under any path.
pub fn router<S: Server>(server: S, options: &Options) -> Router {
    routes(Arc::new(Registry::new(server)), options)
}

fn routes(registry: Arc<dyn AnyRegistry>, options: &Options) -> Router {
    let gate = Arc::new(Gate::new(registry.store().clone(), options.clone()));
    let routes = Router::new()
        .route_service("/mcp", mcp_service(registry.clone()))
        .route_layer(middleware::from_fn_with_state(gate, gate::admit_to_mcp))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .with_state(registry);
    hosts::guard(routes, options)
}

/// The status of a response that reports `error`.
pub fn status_of(error: &Error) -> StatusCode {
    match error.category() {
        _ if error.is(codes::UNAUTHORIZED) => StatusCode::UNAUTHORIZED,
        _ if error.is(codes::FORBIDDEN) => StatusCode::FORBIDDEN,
        _ if error.is(codes::TOO_LARGE) => StatusCode::PAYLOAD_TOO_LARGE,
        _ if error.is(codes::RATE_LIMITED) => StatusCode::TOO_MANY_REQUESTS,
        _ if error.code().ends_with("not_found") => StatusCode::NOT_FOUND,
        ErrorCategory::UserFixable => StatusCode::BAD_REQUEST,
        ErrorCategory::Retryable => StatusCode::SERVICE_UNAVAILABLE,
        ErrorCategory::Fatal => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn mcp_service(registry: Arc<dyn AnyRegistry>) -> StreamableHttpService<Handler, LocalSessionManager> {
    // Hosts and origins are checked in front of all routes.
    let mut config =
        StreamableHttpServerConfig::default().disable_allowed_hosts().with_max_request_body_bytes(MAX_MESSAGE_BYTES);
    config.session_store = Some(Arc::new(Sessions::new(registry.store().clone())));
    let identify: Identify = Arc::new(|context| context.extensions.get::<Parts>()?.extensions.get::<Caller>().cloned());
    let handler = Handler::new(registry, identify);
    StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config)
}

async fn health(State(registry): State<Arc<dyn AnyRegistry>>) -> Response {
    let probe = async { registry.store().read().await?.one("SELECT 1", &[]).await };
    match probe.await {
        Ok(_) => "ok\n".into_response(),
        // Anyone may ask, so the answer does not say where the store is.
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{}\n", error.code())).into_response(),
    }
}

async fn metrics(State(registry): State<Arc<dyn AnyRegistry>>) -> Response {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], registry.metrics()).into_response()
}

pub(crate) fn refusal(error: &Error) -> Response {
    let mut response = (status_of(error), Json(error.to_json())).into_response();
    if let Some(wait) = error.retry_after() {
        response.headers_mut().insert(header::RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
    }
    if error.is(codes::UNAUTHORIZED) {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}
