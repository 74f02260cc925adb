//! One request for a page: who is asking, and where on the site they are.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::{
    extract::{FromRequestParts, NestedPath, Request},
    http::{HeaderMap, HeaderName, Method, header, request::Parts},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use url::{Position, Url, form_urlencoded};

use super::{Html, Page, Shell};
use crate::{Access, Caller, Error, Result, contract::paging::Paging};

const NOTICE_COOKIE: &str = "notice";
const MAX_NOTICE_CHARS: usize = 300;
const CHOICE_LIFE: Duration = Duration::from_secs(365 * 24 * 3600);

/// A request from someone who has signed in.
#[derive(Clone)]
pub struct Visit {
    /// Who they are. Pass it to the service; a person's act is then confirmed via `web`.
    pub caller: Caller,
    pub(super) has_session: bool,
    place: RequestInfo,
}

/// Where a request is on the site, whoever sent it.
#[derive(Clone)]
pub(super) struct RequestInfo {
    pub(super) shell: Arc<Shell>,
    /// The site's root, with a slash at each end.
    pub(super) base: String,
    /// The path and query, from the site's root.
    pub(super) here: String,
    pub(super) is_get: bool,
    headers: HeaderMap,
}

#[derive(Template)]
#[template(path = "pager.html")]
struct Pager {
    total: u64,
    first: Option<String>,
    next: Option<String>,
}

impl Visit {
    pub(super) fn new(caller: Caller, has_session: bool, place: RequestInfo) -> Self {
        Self { caller, has_session, place }
    }

    /// `content` in the shared layout. It should begin with an `h1`.
    pub fn page(&self, title: &str, content: &impl Template) -> Page {
        Page::new(&self.place, Some(self), title, content)
    }

    /// Ends a `POST`: goes to `path`, from the site's root, and shows `notice` there unless it is empty.
    pub fn redirect(&self, path: &str, notice: &str) -> Response {
        let notice: String = notice.chars().take(MAX_NOTICE_CHARS).collect();
        let cookie = self.place.set_cookie(NOTICE_COOKIE, &Self::encode(&notice), Duration::from_secs(60));
        self.place.redirect(path, (!notice.is_empty()).then_some((header::SET_COOKIE, cookie)))
    }

    /// Has the browser keep a choice of this visitor's, such as the name that they post under, for a year.
    pub fn remembering(&self, response: Response, name: &str, value: &str) -> Response {
        let cookie = self.place.set_cookie(&format!("choice-{name}"), &Self::encode(value), CHOICE_LIFE);
        (AppendHeaders([(header::SET_COOKIE, cookie)]), response).into_response()
    }

    /// What [`Visit::remembering`] kept. The browser sent it, so check it before use.
    pub fn remembered(&self, name: &str) -> Option<String> {
        decoded(self.place.cookie(&format!("choice-{name}"))?)
    }

    /// `error` in the words of a page, for one that is shown among results instead of being returned.
    pub fn reword(&self, error: &Error) -> Error {
        self.place.shell.adviser.reword(error, true)
    }

    /// Whether to offer something. The service still decides whether it is done.
    pub fn may(&self, access: Access) -> bool {
        self.caller.may(access)
    }

    /// This page's path and query, from the site's root.
    pub fn here(&self) -> &str {
        &self.place.here
    }

    /// This page's address with one parameter changed, or removed by `""`, and back at its first page.
    pub fn with(&self, name: &str, value: &str) -> String {
        let (path, query) = self.here().split_once('?').unwrap_or((self.here(), ""));
        let others = form_urlencoded::parse(query.as_bytes()).filter(|(other, _)| other != name && other != "cursor");
        let pairs = others.chain([(name.into(), value.into())]).filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        format!("./{path}?{query}").trim_end_matches('?').to_owned()
    }

    /// The foot of a list: how long it is, and links to its first and next pages by the parameter `cursor`.
    pub fn pager(&self, paging: &Paging) -> Html {
        let first = self.here().contains("cursor=").then(|| self.with("cursor", ""));
        let next = paging.next_cursor.as_ref().map(|cursor| self.with("cursor", cursor.as_str()));
        Html(Pager { total: paging.total_count, first, next }.render().unwrap_or_default())
    }

    /// `text` as the value of a query's parameter.
    pub fn encode(text: &str) -> String {
        form_urlencoded::byte_serialize(text.as_bytes()).collect()
    }
}

impl RequestInfo {
    pub(super) fn of(request: &Request, shell: Arc<Shell>) -> Self {
        let mount = request.extensions().get::<NestedPath>().map_or("", NestedPath::as_str);
        let here = request.uri().path_and_query().map_or("", |path| path.as_str().trim_start_matches('/'));
        Self {
            shell,
            base: format!("{}/", mount.trim_end_matches('/')),
            here: here.to_owned(),
            is_get: request.method() == Method::GET,
            headers: request.headers().clone(),
        }
    }

    /// Whatever `path` holds, this leads to a page of this host.
    pub(super) fn redirect(&self, path: &str, cookie: Option<(HeaderName, String)>) -> Response {
        let url = Url::parse(&format!("http://site{}{path}", self.base));
        let target = url.map_or_else(|_| self.base.clone(), |url| url[Position::BeforePath..].to_owned());
        (AppendHeaders(cookie), Redirect::to(&format!("/{}", target.trim_start_matches('/')))).into_response()
    }

    /// The notice that the last redirect left, and the header that keeps it from being shown twice.
    pub(super) fn take_notice(&self) -> (Option<String>, Option<(HeaderName, String)>) {
        // A live refresh must not use the notice up before the person has seen it.
        let Some(encoded) = self.cookie(NOTICE_COOKIE).filter(|_| self.header("x-shell-refresh").is_none()) else {
            return (None, None);
        };
        (decoded(encoded), Some((header::SET_COOKIE, self.set_cookie(NOTICE_COOKIE, "", Duration::ZERO))))
    }

    pub(super) fn cookie(&self, name: &str) -> Option<&str> {
        let wanted = format!("{}=", self.cookie_name(name));
        let lines = self.headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        lines.flat_map(|line| line.split(';')).find_map(|cookie| cookie.trim().strip_prefix(&wanted))
    }

    pub(super) fn set_cookie(&self, name: &str, value: &str, life: Duration) -> String {
        let is_https = self.header("x-forwarded-proto") == Some("https")
            || self.header("origin").is_some_and(|origin| origin.starts_with("https:"));
        let secure = if is_https { "; Secure" } else { "" };
        let (name, seconds) = (self.cookie_name(name), life.as_secs());
        format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
    }

    /// Browsers share cookies among a host's ports, and several servers often run on one.
    fn cookie_name(&self, name: &str) -> String {
        let port = self.header("host").and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok()).unwrap_or(0);
        format!("{}-{port}-{name}", self.shell.about.name)
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        put_there_by_the_shell(parts)
    }
}

impl<S: Sync> FromRequestParts<S> for RequestInfo {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        put_there_by_the_shell(parts)
    }
}

fn decoded(cookie: &str) -> Option<String> {
    form_urlencoded::parse(cookie.as_bytes()).next().map(|(text, _)| text.into_owned())
}

fn put_there_by_the_shell<T: Clone + Send + Sync + 'static>(parts: &Parts) -> Result<T> {
    parts.extensions.get().cloned().ok_or_else(|| Error::internal("a page was routed outside web::router"))
}
