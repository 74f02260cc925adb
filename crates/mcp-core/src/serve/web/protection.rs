//! What every request for a page passes through: the cross-site check, signing in, and turning errors into pages.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use serde_json::json;

use super::{Shell, Visit, advice, page, sign_in, visit::RequestInfo};
use crate::{Error, Result, codes, serve::http::refusal};

/// The shell's script sends this with a form, and wants errors and redirects back as JSON.
const FROM_SCRIPT: &str = "x-shell-form";

const PROTECTIONS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A handler can return an error with `?`. The shell turns it into a page, or a message beside the form.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = refusal(&self);
        response.extensions_mut().insert(self);
        response
    }
}

pub(super) async fn protect(State(shell): State<Arc<Shell>>, mut request: Request, next: Next) -> Response {
    let place = RequestInfo::of(&request, shell);
    let from_script = request.headers().contains_key(FROM_SCRIPT);
    request.extensions_mut().insert(place.clone());
    let mut response = match refuse_cross_site(request.method(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    if let Some(error) = response.extensions_mut().remove::<Error>() {
        if advice::is_for_operator(&error) {
            tracing::error!("A page failed: {error}");
        }
        let error = place.shell.adviser.reword(&error, !place.is_get);
        response =
            if from_script { refusal(&error) } else { page::of_error(&place, response.extensions().get(), &error) };
    } else if from_script {
        response = redirect_as_json(response);
    }
    for (name, value) in PROTECTIONS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(super) async fn require_sign_in(
    State(shell): State<Arc<Shell>>,
    place: RequestInfo,
    mut request: Request,
    next: Next,
) -> Response {
    let (caller, has_session) = match sign_in::identify(&shell, &place, request.headers()).await {
        Ok(identified) => identified,
        Err(error) => return error.into_response(),
    };
    let visit = Visit::new(caller, has_session, place);
    request.extensions_mut().insert(visit.clone());
    let mut response = next.run(request).await;
    response.extensions_mut().insert(visit);
    response
}

/// A browser says where each `POST` comes from. A foreign `Origin` has been refused already, so this only requires the
/// header to be there. A browser never adds a bearer token by itself, so a request with one is exempt.
fn refuse_cross_site(method: &Method, headers: &HeaderMap) -> Result<()> {
    let is_from_our_page = match headers.get("sec-fetch-site") {
        Some(site) => site == "same-origin",
        None => headers.contains_key(header::ORIGIN) || sign_in::has_bearer(headers),
    };
    if method.is_safe() || is_from_our_page {
        return Ok(());
    }
    Err(Error::new(
        codes::FORBIDDEN,
        "This form was not sent from one of these pages.",
        "Open the page and send it there.",
    ))
}

fn redirect_as_json(response: Response) -> Response {
    let location = response.headers().get(header::LOCATION).and_then(|location| location.to_str().ok());
    let Some(body) = location.map(|location| Json(json!({ "location": location }))) else { return response };
    let (mut parts, _) = response.into_parts();
    parts.status = StatusCode::OK;
    (parts, body).into_response()
}
