//! Finds out who sent a request, and refuses it if it has no valid token or is over the rate limit.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{OriginalUri, Request, State},
    http::{HeaderMap, Method, StatusCode, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::StreamExt;

use super::{Options, refusal};
use crate::{
    Caller, Error, ErrorCategory, MAX_MESSAGE_BYTES, Result,
    access::{rate_limit::RateLimit, token},
    codes,
    contract::directions::EntryPoint,
    serve::mcp::incoming::{Envelope, Incoming},
    store::Store,
};

/// A body that is too long is still read this far, since most clients listen only once they have sent it all.
const MAX_BYTES_READ: usize = 4 * MAX_MESSAGE_BYTES;

/// On a request, says that the server's pages are served beside `/mcp`.
#[derive(Clone, Copy)]
pub(crate) struct HasPages;

pub(crate) struct Gate {
    store: Store,
    options: Options,
    rate: RateLimit,
}

impl Gate {
    pub(crate) fn new(store: Store, options: Options) -> Self {
        Self { store, rate: RateLimit::per_minute(options.rate_limit), options }
    }

    /// The caller behind a request's bearer token or, without one, the anonymous caller if there is such.
    pub(crate) async fn bearer(&self, headers: &HeaderMap) -> Result<Caller> {
        match (bearer_token(headers), &self.options.anonymous) {
            (Some(given), _) => self.holder(&token::hash(given)).await,
            (None, Some(anonymous)) => Ok(self.equip(anonymous.clone())),
            (None, None) => Err(token::unauthorized(&self.store, "The request has no `Authorization: Bearer` token.")),
        }
    }

    /// The caller who holds the token with this hash.
    pub(crate) async fn holder(&self, hash: &str) -> Result<Caller> {
        let caller = token::holder(&self.store, hash).await.map_err(without_location)?;
        self.rate.take(hash)?;
        Ok(self.equip(caller))
    }

    pub(crate) fn equip(&self, caller: Caller) -> Caller {
        let Options { require_confirmation, shutdown, .. } = &self.options;
        caller.remote().requiring_confirmation(*require_confirmation).cancelled_by(shutdown.clone())
    }
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub(super) async fn admit_to_mcp(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let caller = match gate.bearer(&head.headers).await {
        Ok(caller) => caller,
        Err(error) if error.category() == ErrorCategory::Retryable => return turn_away(&receive(body).await, &error),
        Err(error) => return refusal(&error),
    };
    let mut message = receive(body).await;
    let body = match message.take() {
        Ok(bytes) => Body::from(bytes),
        Err(error) => return turn_away(&message, &error),
    };
    let caller = match root_of_pages(&head) {
        Some(root) => caller.reached_by(EntryPoint::Pages(root)),
        None => caller,
    };
    head.extensions.insert(caller);
    let method = head.method.clone();
    let mut response = next.run(Request::from_parts(head, body)).await;
    // This is how rmcp reports a session that it could not fetch from the store.
    if response.status() == StatusCode::INTERNAL_SERVER_ERROR {
        return turn_away(&message, &store_out_of_reach());
    }
    // The Python SDK takes rmcp's 202 for a session that failed to end.
    if method == Method::DELETE && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    if method != Method::GET {
        return response;
    }
    // This stream never ends by itself, and would keep the server from stopping.
    let shutdown = gate.options.shutdown.clone().cancelled_owned();
    response.map(|body| Body::from_stream(body.into_data_stream().take_until(shutdown)))
}

/// The address of the pages, as whoever sent this request to `/mcp` reaches them.
fn root_of_pages(head: &Parts) -> Option<String> {
    head.extensions.get::<HasPages>()?;
    let host = head.headers.get(header::HOST)?.to_str().ok()?;
    let scheme = if head.headers.get("x-forwarded-proto").is_some_and(|it| it == "https") { "https" } else { "http" };
    let path = head.extensions.get::<OriginalUri>().map_or(&head.uri, |original| original).path();
    Some(format!("{scheme}://{host}{}", path.strip_suffix("mcp")?))
}

async fn receive(body: Body) -> Incoming {
    let (mut pieces, mut message) = (body.into_data_stream(), Incoming::default());
    while message.length() <= MAX_BYTES_READ
        && let Some(Ok(piece)) = pieces.next().await
    {
        message.push(&piece);
    }
    message
}

/// Answers a tool call with a tool's error, where an HTTP status would only break its client's connection.
fn turn_away(message: &Incoming, error: &Error) -> Response {
    match message.envelope().filter(Envelope::is_tool_call) {
        Some(call) => Json(call.refuse(error)).into_response(),
        None => refusal(error),
    }
}

/// Hides a store's error, which says where the store is, from someone whose token could not be checked.
pub(crate) fn without_location(error: Error) -> Error {
    if error.is(codes::UNAUTHORIZED) {
        return error;
    }
    tracing::error!(code = error.code(), "{}", error.message());
    store_out_of_reach()
}

fn store_out_of_reach() -> Error {
    Error::new(
        codes::STORE_UNAVAILABLE,
        "The server cannot reach its store.",
        "Try again shortly. If this lasts, the server's log has the cause.",
    )
}
