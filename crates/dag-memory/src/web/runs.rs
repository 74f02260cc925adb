//! The list of runs.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use mcp_core::page::Limit;
use mcp_core::web::{Fields, Visit, time};
use mcp_core::wording::grouped;
use mcp_core::{Result, now};

use crate::roles::WATCH;
use crate::run::{ListRuns, RunList, RunStatus, RunSummary};
use crate::{DagMemory, wording};

const ROWS_A_PAGE: u32 = 25;
const TABS: [(&str, RunStatus); 6] = [
    ("Waiting", RunStatus::Waiting),
    ("Running", RunStatus::Running),
    ("Failed", RunStatus::Failed),
    ("Interrupted", RunStatus::Interrupted),
    ("Succeeded", RunStatus::Succeeded),
    ("Cancelled", RunStatus::Cancelled),
];

pub(super) fn routes() -> Router<DagMemory> {
    Router::new().route("/", get(list))
}

#[derive(Template)]
#[template(path = "runs.html")]
struct List<'a> {
    visit: &'a Visit,
    request: ListRuns,
    list: RunList,
    /// For each run of the list.
    inputs: Vec<String>,
    waiting: u64,
    may_run: bool,
}

async fn list(State(server): State<DagMemory>, visit: Visit, Fields(request): Fields<ListRuns>) -> Result<Response> {
    if !visit.may(WATCH) {
        return Ok(visit.redirect("memories", ""));
    }
    let (runner, request) = (server.runner(), ListRuns { limit: Limit::new(ROWS_A_PAGE), ..request });
    let list = runner.list_runs(&visit.caller, request.clone()).await?;
    let waiting = ListRuns { status: Some(RunStatus::Waiting), limit: Limit::new(1), cursor: None, ..request.clone() };
    let waiting = runner.list_runs(&visit.caller, waiting).await?.paging.total_count;
    let mut inputs = Vec::new();
    for run in &list.runs {
        inputs.push(runner.inputs_in_brief(&visit.caller, &run.run_id).await?);
    }
    let may_run = runner.may_run(&visit.caller);
    Ok(visit.page("Runs", &List { visit: &visit, request, list, inputs, waiting, may_run }).into_response())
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

    pub(super) fn standing(&self) -> &'static str {
        match self.status {
            RunStatus::Waiting => "Needs approval",
            status => TABS.iter().find(|(_, tab)| *tab == status).map_or("", |(label, _)| label),
        }
    }
}
