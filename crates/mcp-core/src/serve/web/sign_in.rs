//! Signing in, by the owner's one-time link or by a token, and staying signed in by a cookie.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fields, Page, Shell, visit::RequestInfo};
use crate::{
    Caller, ConfirmedVia, Result,
    access::{sessions::Sessions, token},
    codes,
    store::Store,
    system::digest,
};

const COOKIE: &str = "session";
const LINK_LIFE: Duration = Duration::from_secs(24 * 3600);
const SESSION_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Who a link or a cookie stands for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Identity {
    /// Whoever started the server.
    Starter { name: Option<String>, role: String },
    /// The holder of the token with this hash, until it is revoked.
    Token(String),
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct OneTimeLink {
    code: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Credentials {
    token: String,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct Form<'a> {
    server: &'a str,
    next: &'a str,
    problem: Option<&'a str>,
}

/// An address, from the site's root, that signs `caller` in. It works once, within a day.
pub async fn sign_in_path(store: &Store, caller: &Caller) -> Result<String> {
    let code = digest::random_secret();
    let identity = Identity::Starter { name: caller.bound_name().map(Into::into), role: caller.role().into() };
    Sessions::new(store.clone()).put(&format!("link/{code}"), &identity, LINK_LIFE).await?;
    Ok(format!("sign-in?code={code}"))
}

/// The caller behind a request, and whether a cookie told us.
pub(super) async fn identify(shell: &Shell, place: &RequestInfo, headers: &HeaderMap) -> Result<(Caller, bool)> {
    if has_bearer(headers) {
        // A program sent this, so no person pressed a button.
        return Ok((shell.gate.bearer(headers).await?, false));
    }
    let identity = match place.cookie(COOKIE) {
        Some(id) => shell.sessions.get(&format!("web/{id}")).await.map_err(crate::serve::http::without_location)?,
        None => None,
    };
    let caller = match &identity {
        Some(Identity::Token(hash)) => shell.gate.holder(hash).await?,
        Some(Identity::Starter { name: Some(name), role }) => shell.gate.equip(Caller::named(name, role)),
        Some(Identity::Starter { name: None, role }) => shell.gate.equip(Caller::with_role(role)),
        None => shell.gate.bearer(headers).await?,
    };
    Ok((caller.confirming_with(Arc::new(ConfirmedVia::Web)), identity.is_some()))
}

pub(super) fn has_bearer(headers: &HeaderMap) -> bool {
    crate::serve::http::bearer_token(headers).is_some()
}

pub(super) fn page(place: &RequestInfo, next: &str, problem: Option<&str>) -> Page {
    Page::new(place, None, "Sign in", &Form { server: place.shell.about.name, next, problem })
}

pub(super) async fn show(
    State(shell): State<Arc<Shell>>,
    place: RequestInfo,
    Fields(link): Fields<OneTimeLink>,
) -> Result<Response> {
    let Some(code) = link.code else { return Ok(page(&place, "", None).into_response()) };
    let id = format!("link/{code}");
    match shell.sessions.get::<Identity>(&id).await.map_err(crate::serve::http::without_location)? {
        Some(identity) if shell.sessions.end(&id).await? => begin(&shell, &place, &identity, "").await,
        _ if place.cookie(COOKIE).is_some() => Ok(place.redirect("", None)),
        _ => {
            let problem = "This link has been used, or is over a day old. Start the server again for a new one.";
            Ok((StatusCode::UNAUTHORIZED, page(&place, "", Some(problem))).into_response())
        }
    }
}

pub(super) async fn submit(
    State(shell): State<Arc<Shell>>,
    place: RequestInfo,
    Fields(given): Fields<Credentials>,
) -> Result<Response> {
    let (hash, next) = (token::hash(given.token.trim()), given.next.unwrap_or_default());
    match shell.gate.holder(&hash).await {
        Ok(_) => begin(&shell, &place, &Identity::Token(hash), &next).await,
        Err(error) if error.is(codes::UNAUTHORIZED) => {
            Ok((StatusCode::UNAUTHORIZED, page(&place, &next, Some(error.message()))).into_response())
        }
        Err(error) => Err(error),
    }
}

pub(super) async fn sign_out(State(shell): State<Arc<Shell>>, place: RequestInfo) -> Result<Response> {
    if let Some(id) = place.cookie(COOKIE) {
        shell.sessions.end(&format!("web/{id}")).await?;
    }
    Ok(place.redirect("sign-in", Some((header::SET_COOKIE, place.set_cookie(COOKIE, "", Duration::ZERO)))))
}

async fn begin(shell: &Shell, place: &RequestInfo, identity: &Identity, next: &str) -> Result<Response> {
    let id = digest::random_secret();
    shell.sessions.put(&format!("web/{id}"), identity, SESSION_LIFE).await?;
    Ok(place.redirect(next, Some((header::SET_COOKIE, place.set_cookie(COOKIE, &id, SESSION_LIFE)))))
}
