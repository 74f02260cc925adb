//! Takes files from a form, and shows what became of each.

use askama::Template;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::extract::{Multipart, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use mcp_core::page::Cursor;
use mcp_core::web::{FORM_KEY, Fields, Page, Visit};
use mcp_core::{Error, Result, arguments, codes};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;
use strum::VariantArray;
use uuid::Uuid;

use super::display;
use crate::domain::item::{ItemResult, ItemStatus};
use crate::domain::source::SourceType;
use crate::files::ReadOptions;
use crate::roles::{CONFIGURE, INGEST};
use crate::service::{Brain, Policy, Upload};

/// The most that one upload holds.
pub(super) const MAX_BYTES: usize = 129 << 20;
const MAX_FILES: usize = 500;
/// Any beyond these count as files, so that a form cannot go on without end.
const MAX_OTHER_FIELDS: usize = 10;

/// Which upload's results to show.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Shown {
    results: Option<Uuid>,
    cursor: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "upload.html")]
struct Content<'a> {
    visit: &'a Visit,
    outcome: Option<Upload>,
    /// Whether the company has no name, and the visitor can give it one.
    asks_for_name: bool,
    watched: Option<String>,
}

pub(super) async fn form(State(brain): State<Brain>, visit: Visit, Fields(shown): Fields<Shown>) -> Result<Page> {
    visit.caller.require(INGEST)?;
    page(&brain, &visit, shown).await
}

pub(super) async fn receive(
    State(brain): State<Brain>,
    visit: Visit,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Response> {
    visit.caller.require(INGEST)?;
    let mut form = form.map_err(|_| no_files())?;
    let (mut uploads, mut fields) = (Vec::new(), Map::new());
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        let name = field.name().unwrap_or_default().to_owned();
        match field.file_name().map(str::to_owned) {
            // A file field that was left empty.
            Some(file_name) if file_name.is_empty() => {}
            Some(file_name) => uploads.push((file_name, Vec::from(field.bytes().await.map_err(unreadable)?))),
            None => _ = fields.insert(name, field.text().await.map_err(unreadable)?.into()),
        }
        if uploads.len() + fields.len().saturating_sub(MAX_OTHER_FIELDS) > MAX_FILES {
            return Err(too_large());
        }
    }
    if uploads.is_empty() {
        return Err(no_files());
    }
    // A file that is sent again is known by its content, so a retry needs no key.
    let is_from_page = fields.shift_remove(FORM_KEY).is_some();
    let [replace, restore] =
        ["replace", "restore"].map(|name| fields.shift_remove(name).is_some_and(|it| it == "true"));
    let options: ReadOptions = arguments::parse(fields.into())?;
    let id = brain.ingest_uploads(&visit.caller, uploads, options, Policy { replace, restore, dry_run: false }).await?;
    Ok(match is_from_page {
        // With an address of their own, the results are still there after Back.
        true => visit.redirect(&format!("upload?results={id}"), ""),
        false => page(&brain, &visit, Shown { results: Some(id), cursor: None }).await?.into_response(),
    })
}

async fn page(brain: &Brain, visit: &Visit, Shown { results, cursor }: Shown) -> Result<Page> {
    let outcome = match results {
        Some(id) => Some(brain.upload(&visit.caller, id, cursor.as_ref()).await?),
        None => None,
    };
    let watched = brain.settings().watch.as_ref().map(|folder| folder.display().to_string());
    let asks_for_name = brain.profile().venture().is_none() && visit.may(CONFIGURE);
    Ok(visit.page("Upload", &Content { visit, outcome, asks_for_name, watched }).still())
}

fn no_files() -> Error {
    Error::invalid("files", "No file was sent.", "Choose one or more files.")
}

fn too_large() -> Error {
    let message = format!("One upload takes {MAX_FILES} files and {} MiB.", MAX_BYTES >> 20);
    Error::new(codes::TOO_LARGE, message, "Send fewer at a time.")
}

fn unreadable(error: MultipartError) -> Error {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(),
        _ => Error::invalid("files", "The upload did not arrive whole.", "Send it again."),
    }
}

impl Content<'_> {
    /// Why a file was not read, and what to do about it on this page.
    fn fault(&self, error: &Error) -> String {
        let field = match error.details().and_then(|details| details["cause"].as_str()) {
            Some("ambiguous_date") => "Dates in figures",
            Some("ambiguous_figure") => "Decimal mark",
            _ if error.is(crate::codes::SOURCE_FORGOTTEN) => {
                return format!("{} To store it after all, upload it with “Bring back” ticked.", error.message());
            }
            _ => return self.visit.reword(error).to_string(),
        };
        format!(
            "{} Choose “{field}” under “What the files do not say themselves”, and upload it again.",
            error.message()
        )
    }
}

impl ItemResult {
    fn badge(&self) -> (&'static str, &'static str) {
        match self.status {
            ItemStatus::Ingested => ("New", "good"),
            ItemStatus::Updated => ("Updated", "info"),
            ItemStatus::Duplicate => ("Already here", ""),
            ItemStatus::Failed => ("Not read", "bad"),
        }
    }
}
