//! Puts a page's content into the shared layout.

use askama::Template;
use axum::{
    http::StatusCode,
    response::{self, IntoResponse, Response},
};

use super::{Html, Visit, form_key, sign_in, visit::RequestInfo};
use crate::{Error, ErrorCategory, Result, codes, serve::http::status_of};

/// A page in the shared layout. It keeps itself up to date, unless it is [`Page::still`].
#[must_use]
pub struct Page {
    place: RequestInfo,
    visit: Option<Visit>,
    title: String,
    content: Result<Html>,
    section: Option<&'static str>,
    is_live: bool,
    is_wide: bool,
}

#[derive(Template)]
#[template(path = "shell.html")]
struct Layout<'a> {
    page: &'a Page,
    content: &'a Html,
    links: Vec<NavigationLink>,
    notice: Option<String>,
}

struct NavigationLink {
    label: &'static str,
    path: &'static str,
    is_current: bool,
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorContent<'a> {
    title: &'a str,
    error: &'a Error,
}

impl Page {
    pub(super) fn new(place: &RequestInfo, visit: Option<&Visit>, title: &str, content: &impl Template) -> Self {
        Self {
            is_live: visit.is_some() && place.is_get,
            place: place.clone(),
            visit: visit.cloned(),
            title: title.to_owned(),
            content: content.render().map(|html| Html(form_key::add_to_forms(&html))).map_err(Error::internal),
            section: None,
            is_wide: false,
        }
    }

    /// Turns live updates off, for a page that is costly to make or has nothing that changes.
    pub fn still(self) -> Self {
        Self { is_live: false, ..self }
    }

    /// Lets the page use the whole width of the window.
    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    /// Marks the section with this `path` as current, for a page whose address is not below it.
    pub fn in_section(self, path: &'static str) -> Self {
        Self { section: Some(path), ..self }
    }

    fn links(&self) -> Vec<NavigationLink> {
        let first_segment = self.place.here.split(['/', '?']).next().unwrap_or_default();
        let current = self.section.unwrap_or(first_segment);
        let sections = self.place.shell.site.sections.iter();
        let allowed = sections.filter(|section| self.visit.as_ref().is_some_and(|visit| visit.may(section.access)));
        allowed
            .map(|section| NavigationLink {
                label: section.label,
                path: section.path,
                is_current: section.path == current,
            })
            .collect()
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let (notice, forget_notice) = self.place.take_notice();
        let html = self.content.clone().and_then(|content| {
            Layout { page: &self, content: &content, links: self.links(), notice }.render().map_err(Error::internal)
        });
        (response::AppendHeaders(forget_notice), html.map(response::Html)).into_response()
    }
}

pub(super) fn of_error(place: &RequestInfo, visit: Option<&Visit>, error: &Error) -> Response {
    let status = status_of(error);
    if error.is(codes::UNAUTHORIZED) {
        return (status, sign_in::page(place, &place.here, None)).into_response();
    }
    let title = match (status, error.category()) {
        (StatusCode::NOT_FOUND, _) => "Not found",
        (StatusCode::FORBIDDEN, _) => "Not allowed",
        (_, ErrorCategory::UserFixable) => "That did not work",
        (_, ErrorCategory::Retryable) => "Not available just now",
        (_, ErrorCategory::Fatal) => "Something is wrong",
    };
    (status, Page::new(place, visit, title, &ErrorContent { title, error }).still()).into_response()
}
