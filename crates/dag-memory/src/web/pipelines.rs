//! The project's pipelines, and the form that starts one.

use askama::Template;
use axum::extract::rejection::FormRejection;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use axum::{Form, Router};
use mcp_core::web::{Fields, Page, Visit, message};
use mcp_core::{Error, Result};
use serde_json::Value;

use super::drawing::{Drawing, Node};
use super::run::back_to;
use crate::DagMemory;
use crate::pipeline::{Input, InputType, Pipeline, Severity, Stage};
use crate::roles::OPERATE;
use crate::run::{ListPipelines, PipelineList, PipelineSummary, StartRun};

pub(super) fn routes() -> Router<DagMemory> {
    Router::new().route("/pipelines", get(list)).route("/pipelines/{name}", get(show).post(start))
}

#[derive(Template)]
#[template(path = "pipelines.html")]
struct List<'a> {
    visit: &'a Visit,
    list: PipelineList,
    may_run: bool,
}

#[derive(Template)]
#[template(path = "pipeline.html")]
struct One<'a> {
    visit: &'a Visit,
    pipeline: &'a Pipeline,
    drawing: Option<Drawing>,
    may_run: bool,
}

async fn list(State(server): State<DagMemory>, visit: Visit, Fields(request): Fields<ListPipelines>) -> Result<Page> {
    let list = server.runner().list_pipelines(&visit.caller, request).await?;
    let may_run = server.runner().may_run(&visit.caller);
    Ok(visit.page("Pipelines", &List { visit: &visit, list, may_run }).still())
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
    Ok(visit.page(pipeline.name(), &One { visit: &visit, pipeline, drawing, may_run }).still())
}

/// The fields are the pipeline's own inputs, so no fixed schema can read them.
async fn start(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(name): Path<String>,
    form: Result<Form<Vec<(String, String)>>, FormRejection>,
) -> Result<Response> {
    let Form(fields) = form.map_err(|why| {
        Error::invalid("inputs", format!("The form cannot be read: {why}."), "Shorten it, and send it again.")
    })?;
    let file = server.runner().pipeline(&visit.caller, &name)?;
    let may_be_empty = |name: &str| {
        file.pipeline().inputs().iter().any(|input| {
            input.name == name && !input.written_default().is_empty() && input.value_type == InputType::String
        })
    };
    let given = fields.into_iter().filter(|(name, text)| !text.is_empty() || may_be_empty(name));
    let inputs = given.map(|(name, text)| (name, text.replace("\r\n", "\n").into())).collect();
    let receipt = server.runner().start(&visit.caller, StartRun { inputs, ..StartRun::new(name) }).await?;
    Ok(back_to(&visit, &receipt, if receipt.skipped { &receipt.message } else { "" }))
}

impl One<'_> {
    fn has_room_beside(&self) -> bool {
        self.drawing.as_ref().is_none_or(Drawing::is_narrow)
    }
}

impl PipelineSummary {
    /// By its file, since two files can declare one name.
    fn link(&self) -> String {
        let stem = self.file.rsplit_once('.').map_or(&*self.file, |(stem, _)| stem);
        format!("pipelines/{}", Visit::encode(stem).replace('+', "%20"))
    }
}

impl Input {
    fn written_default(&self) -> String {
        match &self.default {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        }
    }

    /// A task for an agent is usually a required text, and often a long one.
    fn wants_room(&self) -> bool {
        self.value_type != InputType::String || self.required || self.written_default().contains('\n')
    }
}
