//! The list of runs.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use mcp_core::page::{Cursor, Limit};
use mcp_core::web::{Fields, Visit, time};
use mcp_core::wording::{capitalised, grouped};
use mcp_core::{Result, arguments, now};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::DagMemory;
use crate::front::wording;
use crate::roles::WATCH;
use crate::run::{ListRuns, RunList, RunStatus, RunSummary};

const ROWS_A_PAGE: u32 = 25;
const TABS: [&str; 7] = ["waiting", "running", "failed", "rejected", "interrupted", "succeeded", "cancelled"];

pub(super) fn routes() -> Router<DagMemory> {
    Router::new().route("/", get(list))
}

/// Which runs an address asks for.
#[derive(Deserialize, JsonSchema)]
struct ListView {
    pipeline: Option<String>,
    /// One of [`TABS`].
    status: Option<String>,
    cursor: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct RunsTemplate<'a> {
    visit: &'a Visit,
    view: ListView,
    list: RunList,
    /// For each run of the list.
    inputs: Vec<String>,
    waiting: u64,
    may_run: bool,
}

async fn list(State(server): State<DagMemory>, visit: Visit, Fields(view): Fields<ListView>) -> Result<Response> {
    if !visit.may(WATCH) {
        return Ok(visit.redirect("memories", ""));
    }
    let runner = server.runner();
    let list = runner.list_runs(&visit.caller, view.request()?).await?;
    let waiting = ListView { status: Some("waiting".into()), pipeline: view.pipeline.clone(), cursor: None };
    let waiting = ListRuns { limit: Limit::new(1), ..waiting.request()? };
    let waiting = runner.list_runs(&visit.caller, waiting).await?.paging.total_count;
    let mut inputs = Vec::new();
    for run in &list.runs {
        inputs.push(runner.inputs_in_brief(&visit.caller, &run.run_id).await?);
    }
    let may_run = runner.may_run(&visit.caller);
    Ok(visit.page("Runs", &RunsTemplate { visit: &visit, view, list, inputs, waiting, may_run }).into_response())
}

impl ListView {
    fn request(&self) -> Result<ListRuns> {
        let filter: ListRuns = arguments::parse(match self.status.as_deref() {
            Some("waiting") => json!({ "needs_approval": true }),
            Some("rejected") => json!({ "rejected": true }),
            Some("failed") => json!({ "status": "failed", "rejected": false }),
            status => json!({ "status": status }),
        })?;
        let (pipeline, cursor) = (self.pipeline.clone(), self.cursor.clone());
        Ok(ListRuns { pipeline, cursor, limit: Limit::new(ROWS_A_PAGE), ..filter })
    }
}

/// What the templates show of a run.
impl RunSummary {
    pub(super) fn took(&self) -> String {
        let so_far = (self.status == RunStatus::Running).then(now);
        wording::took(Some(self.created_at), self.finished_at.or(so_far)).unwrap_or_default()
    }

    pub(super) fn cost(&self) -> String {
        wording::cost(self.cost_usd, self.cost_complete)
    }

    pub(super) fn standing(&self) -> String {
        match (self.needs_approval, self.status) {
            (true, RunStatus::Running) => "Running · Needs approval".to_owned(),
            (true, RunStatus::Waiting) => "Needs approval".to_owned(),
            _ => capitalised(self.status_word()),
        }
    }

    /// The status that picks its icon and colour.
    pub(super) fn tone(&self) -> &'static str {
        if self.needs_approval && self.status == RunStatus::Running { "waiting" } else { self.status_word() }
    }
}
