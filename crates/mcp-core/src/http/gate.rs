//! Finds out who sent a request, and turns it away if nobody did or they send too many.

use std::sync::Arc;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, Method, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Options, rate::RateLimit, refusal};
use crate::{Caller, Category, Error, Result, codes, mcp, store::Store, token};

pub(crate) struct Gate {
    store: Store,
    options: Options,
    rate: RateLimit,
}

#[derive(Deserialize)]
struct Envelope {
    id: Value,
    method: String,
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

pub(super) async fn admit_to_mcp(State(gate): State<Arc<Gate>>, mut request: Request, next: Next) -> Response {
    match gate.bearer(request.headers()).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            let is_standing_stream = request.method() == Method::GET;
            let response = next.run(request).await;
            if !is_standing_stream {
                return response;
            }
            // It never ends by itself, and would keep the server from stopping.
            let shutdown = gate.options.shutdown.clone().cancelled_owned();
            response.map(|body| Body::from_stream(body.into_data_stream().take_until(shutdown)))
        }
        Err(error) if error.category() == Category::Retryable => postpone(request, &error).await,
        Err(error) => refusal(&error),
    }
}

/// Answers a tool call with a tool's error, which the model can read and act on, where an HTTP status would only
/// break its client's connection.
async fn postpone(request: Request, error: &Error) -> Response {
    let body = to_bytes(request.into_body(), mcp::MAX_MESSAGE_BYTES).await.unwrap_or_default();
    match serde_json::from_slice::<Envelope>(&body) {
        Ok(Envelope { id, method }) if method == "tools/call" => {
            Json(json!({ "jsonrpc": "2.0", "id": id, "result": mcp::failure(error) })).into_response()
        }
        _ => refusal(error),
    }
}

/// A store's errors say where it is, which is not for someone whose token could not be checked.
pub(crate) fn without_location(error: Error) -> Error {
    if error.is(codes::UNAUTHORIZED) {
        return error;
    }
    tracing::error!(code = error.code(), "{}", error.message());
    Error::new(
        codes::STORE_UNAVAILABLE,
        "The server cannot reach its store.",
        "Try again shortly. If this lasts, the server's log has the cause.",
    )
}
