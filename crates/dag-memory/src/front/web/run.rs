//! The page of one run, and its buttons.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::{get, post};
use mcp_core::web::{Fields, Page, Visit, exact, time};
use mcp_core::wording::{counted, grouped};
use mcp_core::{Error, IdempotencyKey, Result, now};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::drawing::{Drawing, Node};
use super::inputs::{InputFields, SentInputs};
use super::stage::{Panel, Tab};
use super::timeline::{Axis, Bar};
use crate::memory::Memory;
use crate::roles::{DECIDE, OPERATE};
use crate::run::{
    ApproveRun, CancelRun, Histories, Receipt, ResumeRun, Run, RunStatus, StageReport, StageStatus, Verdict,
};
use crate::text::{as_text, excerpt};
use crate::{DagMemory, codes};

const ROWS_A_PAGE: usize = 100;
const MOST_QUESTIONS: usize = 10;
const MOST_MEMORIES: usize = 20;
/// More would stall the browser. The card then says so, and leads to the rest.
const QUESTION_BYTES: usize = 1 << 20;
const INPUT_BYTES: usize = 2000;

pub(super) fn routes() -> Router<DagMemory> {
    Router::new()
        .route("/runs/{id}", get(show))
        .route("/runs/{id}/answer", post(answer))
        .route("/runs/{id}/cancel", post(cancel))
        .route("/runs/{id}/resume", post(resume))
        .route("/runs/{id}/inputs", post(resume_with_inputs))
}

/// Which view of a run an address asks for.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(super) struct RunView {
    pub(super) stage: Option<String>,
    #[serde(default)]
    timeline: bool,
    /// The timeline's first row.
    #[serde(default)]
    row: u32,
    pub(super) tab: Option<Tab>,
    pub(super) offset: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct AnswerForm {
    stage: String,
    decision: Verdict,
    comment: Option<String>,
    /// When the question that the person read was put.
    asked_at: i64,
    idempotency_key: Option<IdempotencyKey>,
}

#[derive(Deserialize, JsonSchema)]
struct ResumeForm {
    from: Option<String>,
    idempotency_key: Option<IdempotencyKey>,
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunTemplate<'a> {
    visit: &'a Visit,
    run: &'a Run,
    view: &'a RunView,
    drawing: Option<Drawing>,
    axis: Axis,
    histories: &'a Histories,
    panel: Option<Panel<'a>>,
    learned: Vec<Memory>,
    /// To resume it with, if it has inputs and the visitor can.
    fields: Option<InputFields>,
    may_decide: bool,
    may_run: bool,
}

async fn show(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(id): Path<String>,
    Fields(view): Fields<RunView>,
) -> Result<Page> {
    let (run, histories) = server.runner().outline(&visit.caller, &id).await?;
    let chosen = view.stage.as_ref().and_then(|name| run.stages.iter().find(|stage| stage.name == *name));
    let selected = chosen.or_else(|| default_stage(&run));
    let panel = match selected {
        Some(stage) => Some(Panel::load(&server, &visit, &run, stage, &histories, &view).await?),
        None => None,
    };
    let node = |stage: &StageReport| Node {
        name: stage.name.clone(),
        needs: stage.needs.clone(),
        status: stage.status_word(),
        detail: stage.in_a_line(),
        link: Some(view.of_stage(&run, stage)),
        is_selected: selected.is_some_and(|selected| selected.name == stage.name),
    };
    let learned: Vec<i64> =
        run.stages.iter().flat_map(|stage| stage.memories_added.clone()).take(MOST_MEMORIES).collect();
    let may_run = server.runner().may_run(&visit.caller);
    let inputs = match may_run && can_resume(&run) {
        true => server.runner().inputs_on_resuming(&visit.caller, &id).await?,
        false => Vec::new(),
    };
    let page = RunTemplate {
        fields: (!inputs.is_empty()).then(|| InputFields::of(&inputs, &run.inputs)),
        visit: &visit,
        run: &run,
        view: &view,
        drawing: if view.timeline { None } else { Drawing::of(run.stages.iter().map(node).collect()) },
        axis: Axis::new(&histories, run.summary.created_at, run.summary.finished_at.unwrap_or_else(now)),
        histories: &histories,
        panel,
        learned: server.bank().get(&visit.caller, &learned).await?,
        may_decide: visit.may(DECIDE),
        may_run,
    };
    Ok(visit.page(&format!("{} · {}", run.summary.standing(), run.summary.pipeline), &page).wide().in_section(""))
}

async fn answer(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(id): Path<String>,
    Fields(answer): Fields<AnswerForm>,
) -> Result<Response> {
    let (run, _) = server.runner().outline(&visit.caller, &id).await?;
    let is_asked_anew = |stage: &StageReport| stage.awaits_decision() && stage.asked_at() != answer.asked_at;
    if run.stages.iter().any(|stage| stage.name == answer.stage && is_asked_anew(stage)) {
        return Err(Error::new(
            codes::NOT_WAITING,
            "The question has changed since you read it.",
            "Read it again, then answer.",
        ));
    }
    let request = ApproveRun {
        comment: answer.comment,
        idempotency_key: answer.idempotency_key,
        ..ApproveRun::new(id, answer.stage, answer.decision)
    };
    let receipt = server.runner().approve(&visit.caller, request).await?;
    let done = if answer.decision == Verdict::Approve { "Approved." } else { "Rejected." };
    let next = match receipt.status {
        RunStatus::Interrupted if run.executor.is_some() => " The program that began the run now has to resume it.",
        RunStatus::Interrupted => " The run now has to be resumed.",
        _ => "",
    };
    Ok(back_to(&visit, &receipt, &format!("{done}{next}")))
}

async fn cancel(State(server): State<DagMemory>, visit: Visit, Path(id): Path<String>) -> Result<Response> {
    let receipt = server.runner().cancel(&visit.caller, CancelRun::new(id)).await?;
    Ok(back_to(&visit, &receipt, if receipt.status == RunStatus::Running { "The run is being stopped." } else { "" }))
}

async fn resume(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(id): Path<String>,
    Fields(ResumeForm { from, idempotency_key }): Fields<ResumeForm>,
) -> Result<Response> {
    go_on(&server, &visit, ResumeRun { from, idempotency_key, ..ResumeRun::new(id) }).await
}

async fn resume_with_inputs(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(id): Path<String>,
    sent: SentInputs,
) -> Result<Response> {
    let inputs = sent.values(&server.runner().inputs_on_resuming(&visit.caller, &id).await?);
    go_on(&server, &visit, ResumeRun { inputs, idempotency_key: sent.key(), ..ResumeRun::new(id) }).await
}

async fn go_on(server: &DagMemory, visit: &Visit, request: ResumeRun) -> Result<Response> {
    let receipt = server.runner().resume(&visit.caller, request).await?;
    Ok(back_to(
        visit,
        &receipt,
        if receipt.status == RunStatus::Running { "The run goes on." } else { "There is nothing to do again." },
    ))
}

pub(super) fn back_to(visit: &Visit, receipt: &Receipt, notice: &str) -> Response {
    visit.redirect(&format!("runs/{}", receipt.run_id), notice)
}

fn can_resume(run: &Run) -> bool {
    matches!(run.summary.status, RunStatus::Failed | RunStatus::Cancelled | RunStatus::Interrupted)
}

/// The stage to show when none was chosen. As the page is live, this follows the run.
fn default_stage(run: &Run) -> Option<&StageReport> {
    let worked = || run.stages.iter().filter(|stage| stage.question.is_none());
    let first = |status| worked().find(|stage| stage.status == status);
    let latest = || worked().filter(|stage| stage.started_at.is_some()).max_by_key(|stage| stage.started_at);
    first(StageStatus::Running).or_else(|| first(StageStatus::Failed)).or_else(latest).or(run.stages.first())
}

impl RunView {
    pub(super) fn of_stage(&self, run: &Run, stage: &StageReport) -> String {
        format!("{}#stage", self.address(run, stage))
    }

    /// The address of `stage` in this view, to which parameters can be added.
    pub(super) fn address(&self, run: &Run, stage: &StageReport) -> String {
        let timeline = if self.timeline { "&timeline=true" } else { "" };
        let row = if self.row > 0 { format!("&row={}", self.row) } else { String::new() };
        format!("runs/{}?stage={}{timeline}{row}", run.summary.run_id, Visit::encode(&stage.name))
    }
}

impl RunTemplate<'_> {
    fn questions(&self) -> Vec<&StageReport> {
        self.run.stages.iter().filter(|stage| stage.awaits_decision()).take(MOST_QUESTIONS).collect()
    }

    fn questions_not_shown(&self) -> usize {
        self.run.stages.iter().filter(|stage| stage.awaits_decision()).count().saturating_sub(MOST_QUESTIONS)
    }

    /// As much of the question as a card holds, and the rest.
    fn question<'s>(&self, stage: &'s StageReport) -> (&'s str, &'s str) {
        let question = stage.question.as_deref().unwrap_or_default();
        question.split_at(question.floor_char_boundary(QUESTION_BYTES))
    }

    fn progress(&self) -> String {
        let succeeded = self.run.stages.iter().filter(|stage| stage.status == StageStatus::Succeeded).count();
        format!("{} of {}", grouped(succeeded), grouped(self.run.stages.len()))
    }

    fn memories_given(&self) -> usize {
        std::collections::HashSet::<&i64>::from_iter(self.run.stages.iter().flat_map(|stage| &stage.memories_given))
            .len()
    }

    fn memories_added(&self) -> usize {
        self.run.stages.iter().map(|stage| stage.memories_added.len()).sum()
    }

    fn rows(&self) -> Vec<(&StageReport, Vec<Bar>)> {
        let stages = self.run.stages.iter().skip(self.view.row as usize).take(ROWS_A_PAGE);
        stages
            .map(|stage| (stage, self.axis.bars(stage, self.histories.get(&stage.name).map_or(&[], Vec::as_slice))))
            .collect()
    }

    fn other_rows(&self) -> Vec<(&'static str, String)> {
        let first = self.view.row as usize;
        let earlier = (first > 0).then(|| ("Earlier stages", first.saturating_sub(ROWS_A_PAGE)));
        let later = (first + ROWS_A_PAGE < self.run.stages.len()).then_some(("Later stages", first + ROWS_A_PAGE));
        earlier.into_iter().chain(later).map(|(label, row)| (label, self.visit.with("row", &row.to_string()))).collect()
    }

    fn is_selected(&self, stage: &StageReport) -> bool {
        self.panel.as_ref().is_some_and(|panel| panel.stage.name == stage.name)
    }

    fn has_room_beside(&self) -> bool {
        self.drawing.as_ref().is_some_and(Drawing::is_narrow)
    }

    fn shown(&self, input: &Value) -> String {
        excerpt::start(&as_text(input), INPUT_BYTES).into_owned()
    }
}
