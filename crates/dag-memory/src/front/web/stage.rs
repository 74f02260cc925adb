//! The panel of one stage: its log, output, prompt, steps and memories.

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use mcp_core::web::{Fields, Visit, exact, time};
use mcp_core::wording::counted;
use mcp_core::{Error, Result, now};
use schemars::JsonSchema;
use serde::Deserialize;

use super::run::RunView;
use crate::DagMemory;
use crate::front::wording;
use crate::memory::Memory;
use crate::pipeline::StageKind;
use crate::run::{Histories, Run, RunStatus, StageReport, StageStatus, StageText, StepKind, StepReport, TextPart};
use crate::text::colours::without_colours;
use crate::text::excerpt;

const SHOWN_BYTES: usize = 48 << 10;
const SENT_BYTES: usize = 1 << 20;
const MOST_STEPS: usize = 100;
const MOST_MEMORIES: usize = 50;

pub(super) fn routes() -> Router<DagMemory> {
    Router::new().route("/runs/{id}/text", get(whole_text))
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tab {
    Log,
    Output,
    Prompt,
    Steps,
    Memories,
}

#[derive(Deserialize, JsonSchema)]
struct WholeText {
    stage: String,
    part: TextPart,
}

#[derive(Template)]
#[template(path = "stage.html")]
pub(super) struct Panel<'a> {
    run: &'a Run,
    pub(super) stage: &'a StageReport,
    address: String,
    /// Whether the visitor chose this stage, rather than the page for them.
    is_chosen: bool,
    tab: Tab,
    text: Option<StageText>,
    /// Whether the text is a log's end, which the page stays at as it grows.
    is_following: bool,
    steps: &'a [StepReport],
    earlier_steps: usize,
    given: Vec<Memory>,
    added: Vec<Memory>,
    may_rerun: bool,
}

impl askama::filters::HtmlSafe for Panel<'_> {}

/// All of a text, sent as it is read.
async fn whole_text(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(id): Path<String>,
    Fields(WholeText { stage, part }): Fields<WholeText>,
) -> Result<Response> {
    let first = server.runner().text(&visit.caller, &id, &stage, part, 0, SENT_BYTES).await?;
    let rest = stream::try_unfold((server, visit.caller, id, stage, first.next_offset), move |state| async move {
        let (server, caller, id, stage, offset) = state;
        let range = server.runner().text(&caller, &id, &stage, part, offset.cast_signed(), SENT_BYTES).await?;
        Ok::<_, Error>((!range.text.is_empty()).then_some((range.text, (server, caller, id, stage, range.next_offset))))
    });
    let body = Body::from_stream(stream::once(async { Ok(first.text) }).chain(rest));
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], body).into_response())
}

impl<'a> Panel<'a> {
    pub(super) async fn load(
        server: &DagMemory,
        visit: &Visit,
        run: &'a Run,
        stage: &'a StageReport,
        histories: &'a Histories,
        view: &RunView,
    ) -> Result<Self> {
        let (caller, tab) = (&visit.caller, view.tab.unwrap_or(tabs_of(stage)[0]));
        let is_following = tab == Tab::Log && view.offset.is_none();
        let offset = if is_following { -(SHOWN_BYTES as i64) } else { view.offset.unwrap_or(0).into() };
        let text = match tab.part() {
            Some(part) => {
                Some(server.runner().text(caller, &run.summary.run_id, &stage.name, part, offset, SHOWN_BYTES).await?)
            }
            None => None,
        };
        let steps = histories.get(&stage.name).map_or(&[][..], Vec::as_slice);
        let earlier_steps = steps.len().saturating_sub(MOST_STEPS);
        let shown = |ids: &'a [i64]| &ids[..if tab == Tab::Memories { ids.len().min(MOST_MEMORIES) } else { 0 }];
        Ok(Self {
            run,
            stage,
            address: view.address(run, stage),
            is_chosen: view.stage.is_some(),
            tab,
            text,
            is_following,
            steps: &steps[earlier_steps..],
            earlier_steps,
            given: server.bank().get(caller, shown(&stage.memories_given)).await?,
            added: server.bank().get(caller, shown(&stage.memories_added)).await?,
            may_rerun: server.runner().may_run(caller)
                && run.summary.status != RunStatus::Running
                && stage.status.has_ended(),
        })
    }

    /// Each tab's label and address, and whether it is open.
    fn tabs(&self) -> Vec<(&'static str, String, bool)> {
        let link = |tab: Tab| {
            let label =
                if tab == Tab::Prompt && self.stage.kind == StageKind::Approval { "Question" } else { tab.label() };
            (label, self.link(tab, None), tab == self.tab)
        };
        tabs_of(self.stage).into_iter().map(link).collect()
    }

    fn link(&self, tab: Tab, offset: Option<u64>) -> String {
        let offset = offset.map(|offset| format!("&offset={offset}")).unwrap_or_default();
        format!("{}&tab={}{offset}#stage", self.address, tab.label().to_lowercase())
    }

    fn ranges(&self, text: &StageText) -> Vec<(&'static str, String)> {
        let earlier = (text.offset > 0).then(|| ("Earlier", Some(text.offset.saturating_sub(SHOWN_BYTES as u64))));
        let later = (text.next_offset < text.total_bytes).then_some(("Later", Some(text.next_offset)));
        let end = (self.tab == Tab::Log && !self.is_following).then_some(("The end", None));
        [earlier, later, end]
            .into_iter()
            .flatten()
            .map(|(label, offset)| (label, self.link(self.tab, offset)))
            .collect()
    }

    /// The lines that an error quotes are left to the log, if that stands just below.
    fn shown_error(&self, error: &str) -> String {
        let is_in_log = self.is_following
            && self.stage.kind != StageKind::Approval
            && self.stage.items.is_none()
            && error.lines().next().is_some_and(|it| it.ends_with(':'));
        let error = if is_in_log { wording::headline(error) } else { error };
        excerpt::both_ends(&without_colours(error), 1500).into_owned()
    }

    fn why_empty(&self) -> &'static str {
        match (self.stage.status, self.tab) {
            (StageStatus::Pending, _) if self.steps.is_empty() => "It has not started.",
            (StageStatus::Skipped, _) => "It was skipped.",
            (StageStatus::Running, _) => "Nothing yet.",
            (_, Tab::Log) => "It printed nothing.",
            _ => "There is none.",
        }
    }
}

fn tabs_of(stage: &StageReport) -> Vec<Tab> {
    let memories = (stage.kind == StageKind::Agent || !stage.memories_added.is_empty()).then_some(Tab::Memories);
    let own: &[Tab] = match stage.kind {
        StageKind::Approval => &[Tab::Prompt, Tab::Steps],
        StageKind::Agent => &[Tab::Log, Tab::Output, Tab::Prompt, Tab::Steps],
        StageKind::Run | StageKind::Mcp => &[Tab::Log, Tab::Output, Tab::Steps],
    };
    own.iter().copied().chain(memories).collect()
}

impl StageKind {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Run => "command",
            Self::Mcp => "tool call",
            Self::Agent | Self::Approval => self.as_str(),
        }
    }
}

impl Tab {
    fn label(self) -> &'static str {
        match self {
            Self::Log => "Log",
            Self::Output => "Output",
            Self::Prompt => "Prompt",
            Self::Steps => "Steps",
            Self::Memories => "Memories",
        }
    }

    fn part(self) -> Option<TextPart> {
        match self {
            Self::Log => Some(TextPart::Log),
            Self::Output => Some(TextPart::Output),
            Self::Prompt => Some(TextPart::Prompt),
            Self::Steps | Self::Memories => None,
        }
    }
}

/// What the templates show of a stage.
impl StageReport {
    pub(super) fn took(&self) -> String {
        let so_far = matches!(self.status, StageStatus::Running | StageStatus::Waiting).then(now);
        wording::took(self.started_at, self.finished_at.or(so_far)).unwrap_or_default()
    }

    pub(super) fn cost(&self) -> String {
        wording::cost(self.cost_usd, true)
    }

    pub(super) fn asked_at(&self) -> i64 {
        self.started_at.map_or(0, |at| at.timestamp_millis())
    }

    /// For the second line of its node.
    pub(super) fn in_a_line(&self) -> String {
        let count = match self.items {
            Some(items) => format!("{}/{}", items.succeeded, items.total),
            None if self.rounds > 1 => format!("{} rounds", self.rounds),
            None if self.attempts > 1 => format!("{} tries", self.attempts),
            None => String::new(),
        };
        let parts = match (self.status, &self.decision) {
            (_, Some(decision)) if decision.approved => vec![format!("by {}", decision.by)],
            (_, Some(decision)) => vec![format!("rejected by {}", decision.by)],
            _ if self.awaits_decision() => vec!["needs approval".to_owned()],
            (StageStatus::Pending, _) => vec![self.kind.label().to_owned()],
            (StageStatus::Skipped | StageStatus::Cancelled, _) => vec![self.status.as_str().to_owned()],
            _ => vec![count, self.took(), self.cost_usd.map(|_| self.cost()).unwrap_or_default()],
        };
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }
}

impl StepReport {
    pub(super) fn title(&self) -> String {
        let what = match (self.kind, &self.decision) {
            (_, Some(decision)) => {
                return format!("{} by {}", if decision.approved { "Approved" } else { "Rejected" }, decision.by);
            }
            (StepKind::Checkpoint, _) => "Worktree",
            (StepKind::Command, _) => "Command",
            (StepKind::Agent, _) => "Agent",
            (StepKind::Call, _) => "Tool call",
            (StepKind::Check, _) => "Check",
            (StepKind::Approval, _) => "Approval",
        };
        let places = [
            self.item.map(|item| format!(", item {item}")),
            (self.attempt > 1).then(|| format!(", attempt {}", self.attempt)),
            (self.round > 1).then(|| format!(", round {}", self.round)),
        ];
        places.into_iter().flatten().fold(what.to_owned(), |title, place| title + &place)
    }
}
