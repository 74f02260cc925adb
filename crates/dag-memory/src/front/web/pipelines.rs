//! The project's pipelines, and the form that starts one.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit, message};
use serde_json::Map;

use super::drawing::{Drawing, Node};
use super::inputs::{InputFields, SentInputs};
use super::run::back_to;
use crate::DagMemory;
use crate::pipeline::{Pipeline, Severity, Stage};
use crate::roles::OPERATE;
use crate::run::{ListPipelines, PipelineList, PipelineSummary, StartRun};

pub(super) fn routes() -> Router<DagMemory> {
    Router::new().route("/pipelines", get(list)).route("/pipelines/{name}", get(show).post(start))
}

#[derive(Template)]
#[template(path = "pipelines.html")]
struct PipelinesTemplate<'a> {
    visit: &'a Visit,
    list: PipelineList,
    may_run: bool,
}

#[derive(Template)]
#[template(path = "pipeline.html")]
struct PipelineTemplate<'a> {
    visit: &'a Visit,
    pipeline: &'a Pipeline,
    file: String,
    fields: InputFields,
    drawing: Option<Drawing>,
    may_run: bool,
}

async fn list(State(server): State<DagMemory>, visit: Visit, Fields(request): Fields<ListPipelines>) -> Result<Page> {
    let list = server.runner().list_pipelines(&visit.caller, request).await?;
    let may_run = server.runner().may_run(&visit.caller);
    Ok(visit.page("Pipelines", &PipelinesTemplate { visit: &visit, list, may_run }).still())
}

async fn show(State(server): State<DagMemory>, visit: Visit, Path(name): Path<String>) -> Result<Page> {
    let file = server.runner().pipeline(&visit.caller, &name)?;
    let pipeline = file.pipeline();
    let node = |stage: &Stage| Node {
        name: stage.name.clone(),
        needs: stage.needs.iter().map(|&need| pipeline.stages[need].name.clone()).collect(),
        status: "pending",
        detail: stage.agent().map_or(stage.kind().label(), |agent| &agent.name).to_owned(),
        link: None,
        is_selected: false,
    };
    let (drawing, may_run) =
        (Drawing::of(pipeline.stages.iter().map(node).collect()), server.runner().may_run(&visit.caller));
    let fields = InputFields::of(pipeline.inputs(), &Map::new());
    let file = file.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(visit
        .page(pipeline.name(), &PipelineTemplate { visit: &visit, pipeline, file, fields, drawing, may_run })
        .still())
}

async fn start(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(name): Path<String>,
    sent: SentInputs,
) -> Result<Response> {
    let inputs = sent.values(server.runner().pipeline(&visit.caller, &name)?.pipeline().inputs());
    let request = StartRun { inputs, idempotency_key: sent.key(), ..StartRun::new(name) };
    let receipt = server.runner().start(&visit.caller, request).await?;
    Ok(back_to(&visit, &receipt, if receipt.skipped { &receipt.message } else { "" }))
}

impl PipelineTemplate<'_> {
    fn has_room_beside(&self) -> bool {
        self.drawing.as_ref().is_none_or(Drawing::is_narrow)
    }
}

impl PipelineSummary {
    /// By its file, since two files can declare one name. Only a `.yaml` is sure to be found without its extension.
    fn link(&self) -> String {
        let stem = self.file.strip_suffix(".yaml").filter(|stem| !stem.contains('.')).unwrap_or(&self.file);
        format!("pipelines/{}", Visit::encode(stem).replace('+', "%20"))
    }
}
