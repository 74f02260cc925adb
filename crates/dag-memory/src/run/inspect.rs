//! Tells how runs stand: one whole, one within the size of a tool's result, or a list.

use std::collections::HashMap;
use std::time::Duration;

use mcp_core::page::{self, Cursor, Limit, Listing, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::report::{Run, RunSummary, RunWorktree, StageReport, StepReport};
use super::store::progress::{self, Load};
use super::store::{self, Filter, history};
use super::{Runner, StageText, TextPart, WATCH, reread, stage_not_found};
use crate::redaction::{redact_fields, redact_json};
use crate::schedule::RunStatus;

/// What a page may take as JSON, less room for its cursor.
const PAGE_CHARS: usize = 29_000;
const TEXT_CHARS: usize = 14_000;
/// What a stage's output, error or question may take in a page of stages.
const PREVIEW_CHARS: usize = 1500;
const INPUTS_CHARS: usize = 2000;
const REMARK_CHARS: usize = 300;
const MOST_REMARKS: usize = 5;

/// Each stage's history, oldest first.
pub(crate) type Histories = HashMap<String, Vec<StepReport>>;

/// Which run to look at, and which part of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetRun {
    /// The run's id.
    #[schemars(length(max = 64))]
    pub run_id: String,
    /// How long to wait for the run to end or to need an approval before answering.
    #[serde(default)]
    #[schemars(range(max = 50))]
    pub wait_secs: u32,
    /// Only this stage, with its last steps and a range of one of its texts.
    #[schemars(length(max = 64))]
    pub stage: Option<String>,
    /// With `stage`: which text to read.
    #[serde(default)]
    pub part: TextPart,
    /// With `stage`: the byte to read from. A negative one counts from the end.
    #[serde(default)]
    pub offset: i64,
    /// With `stage`: the most bytes to read. Default: as many as fit.
    #[schemars(range(min = 1, max = TEXT_CHARS))]
    pub max_bytes: Option<u32>,
    /// The most stages to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Cursor>,
}

/// A run with a page of its stages.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunPage {
    /// The run. Its long texts are cut.
    #[serde(flatten)]
    pub run: Run,
    /// Where the list of stages goes on.
    #[serde(flatten)]
    pub paging: Paging,
    /// With `stage`: its last five steps.
    pub steps: Vec<StepReport>,
    /// With `stage`: the range that was asked for.
    pub text: Option<StageText>,
}

/// Which runs to list.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListRuns {
    /// Only runs of this pipeline.
    #[schemars(length(max = 255))]
    pub pipeline: Option<String>,
    /// Only runs that stand so.
    pub status: Option<RunStatus>,
    /// The most runs to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Cursor>,
}

/// A page of runs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunList {
    /// The newest first.
    pub runs: Vec<RunSummary>,
    /// Where the list goes on.
    #[serde(flatten)]
    pub paging: Paging,
}

impl GetRun {
    /// The run with this id, as it stands now.
    pub fn new(run_id: impl Into<String>) -> Self {
        Self { run_id: run_id.into(), ..Self::default() }
    }
}

impl Runner {
    /// The whole of a run, with every output. `id` may be the first four or more characters of one.
    pub async fn run(&self, caller: &Caller, id: &str) -> Result<Run> {
        Ok(self.load(caller, id, Load::All).await?.0)
    }

    /// A run cut to the size of a tool's result, after waiting for it if asked to.
    pub async fn get(&self, caller: &Caller, request: GetRun) -> Result<RunPage> {
        caller.require(WATCH)?;
        let request = arguments::validated(request)?;
        if request.wait_secs > 0 {
            let id = self.find(caller, &request.run_id).await?.id;
            self.await_rest(caller, &id, Some(Duration::from_secs(request.wait_secs.into()))).await?;
        }
        let (mut run, mut histories) = self.outline(caller, &request.run_id).await?;
        let (id, mut stages) = (run.summary.run_id.clone(), std::mem::take(&mut run.stages));
        shorten_run(&mut run);
        let mut page = RunPage { run, paging: Paging::default(), steps: Vec::new(), text: None };
        if let Some(name) = &request.stage {
            let position = stages.iter().position(|stage| stage.name == *name);
            let unknown = || stage_not_found("stage", name, stages.iter().map(|stage| stage.name.as_str()));
            let position = position.ok_or_else(unknown)?;
            stages = vec![stages.swap_remove(position)];
            let max_bytes = request.max_bytes.map_or(TEXT_CHARS, |bytes| bytes as usize);
            page.text
                .insert(self.text(caller, &id, name, request.part, request.offset, max_bytes).await?)
                .fit(TEXT_CHARS);
            page.steps = last_steps(histories.remove(name).unwrap_or_default());
        }

        let listing = Listing::new("run_get", &(&id, &request.stage));
        let (total, skipped) = (stages.len(), listing.position(request.cursor.as_ref())?.unwrap_or(0));
        let mut connection = self.store().read().await?;
        let mut used = json_chars(&page);
        for mut stage in stages.into_iter().skip(skipped).take(request.limit.get()) {
            stage.output = output_of(&mut connection, &id, &stage).await?;
            shorten_stage(&mut stage);
            used += json_chars(&stage) + 1;
            if used > PAGE_CHARS && !page.run.stages.is_empty() {
                break;
            }
            page.run.stages.push(stage);
        }
        let end = skipped.saturating_add(page.run.stages.len());
        (page.paging.total_count, page.paging.has_more) = (total as u64, end < total);
        page.paging.next_cursor = page.paging.has_more.then(|| listing.cursor(&end));
        Ok(page)
    }

    /// The project's runs, newest first.
    pub async fn runs(&self, caller: &Caller, request: ListRuns) -> Result<RunList> {
        caller.require(WATCH)?;
        let request = arguments::validated(request)?;
        let filter =
            Filter { project: self.project(caller), pipeline: request.pipeline.as_deref(), status: request.status };
        let listing = Listing::new("run_list", &filter).if_empty(match (filter.pipeline, filter.status) {
            (None, None) => "This project has no runs yet. Call pipeline_list to see what can be run.",
            _ => "No run passes these filters. Try without them.",
        });
        let after = listing.position(request.cursor.as_ref())?;
        self.notice_deaths(filter.project).await?;
        let mut connection = self.store().snapshot().await?;
        let total = store::count(&mut connection, &filter).await?;
        let rows = store::list(&mut connection, &filter, after, request.limit.get() + 1).await?;
        let position = |last: &RunSummary| (last.created_at.timestamp_millis(), last.run_id.clone());
        let (runs, paging) =
            listing.page(rows.iter().map(RunSummary::of).collect(), request.limit.get(), total, position);
        Ok(RunList { runs, paging })
    }

    /// What a run was given, on one line, so that a list can tell it from other runs of its pipeline.
    #[cfg(feature = "web")]
    pub(crate) async fn inputs_in_brief(&self, caller: &Caller, id: &str) -> Result<String> {
        caller.require(WATCH)?;
        let inputs = store::small_inputs(&mut self.store().read().await?, self.project(caller), id).await?;
        let brief = redact_fields(inputs).into_iter().filter(|(_, value)| !value.is_null() && value != "").map(
            |(name, value)| {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                format!("{name}: {}", crate::excerpt::start(&text, 120))
            },
        );
        Ok(brief.take(MOST_REMARKS).collect::<Vec<_>>().join(" · "))
    }

    /// A run without its outputs, which can be large, and its stages' histories.
    pub(crate) async fn outline(&self, caller: &Caller, id: &str) -> Result<(Run, Histories)> {
        self.load(caller, id, Load::RecordsOnly).await
    }

    async fn load(&self, caller: &Caller, id: &str, load: Load<'_>) -> Result<(Run, Histories)> {
        caller.require(WATCH)?;
        let id = &self.find(caller, id).await?.id;
        let added = self.bank.added_by_run(caller, id).await?;
        let mut connection = self.store().snapshot().await?;
        let row = reread(&mut connection, id).await?;
        let (mut histories, mut warnings) = (Histories::new(), row.warnings.clone());
        for mut step in history::steps(&mut connection, id).await? {
            step.report.settle(row.status);
            add_new(&mut warnings, step.report.warnings.iter().map(|warning| format!("{}: {warning}", step.stage)));
            histories.entry(step.stage).or_default().push(step.report);
        }
        let mut given: HashMap<String, Vec<i64>> = HashMap::new();
        for (stage, memories) in history::memories_given(&mut connection, id).await? {
            add_new(given.entry(stage).or_default(), memories);
        }
        let mut tasks = progress::tasks(&mut connection, id, load).await?;
        let stages = progress::stages(&mut connection, id).await?.into_iter().map(|stage| {
            let steps = histories.get(&stage.name).map_or(&[][..], Vec::as_slice);
            let tasks = tasks.remove(&stage.name).unwrap_or_default();
            StageReport {
                memories_given: given.remove(&stage.name).unwrap_or_default(),
                memories_added: added.iter().filter(|it| it.source_stage == stage.name).map(|it| it.id).collect(),
                ..StageReport::of(stage, &tasks, steps, row.status)
            }
        });
        let stages = stages.collect();
        let inputs = redact_fields(store::inputs(&mut connection, id).await?);
        Ok((
            Run { summary: RunSummary::of(&row), inputs, worktree: RunWorktree::of(&row), warnings, stages },
            histories,
        ))
    }
}

async fn output_of(connection: &mut Connection, run: &str, stage: &StageReport) -> Result<Value> {
    if !stage.status.has_ended() || stage.decision.is_some() {
        return Ok(stage.output.clone());
    }
    Ok(progress::output(connection, run, &stage.name).await?.map(redact_json).unwrap_or_default())
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn shorten_run(run: &mut Run) {
    let share = INPUTS_CHARS / run.inputs.len().max(1);
    run.inputs.values_mut().for_each(|value| _ = shorten(value, share));
    run.warnings.truncate(MOST_REMARKS);
    run.warnings.iter_mut().for_each(|warning| _ = page::cut(warning, REMARK_CHARS));
}

fn shorten_stage(stage: &mut StageReport) {
    const MOST_IN_A_LIST: usize = 40;
    let lengths = [stage.needs.len(), stage.memories_given.len(), stage.memories_added.len()];
    stage.truncated =
        shorten(&mut stage.output, PREVIEW_CHARS) || lengths.iter().any(|length| *length > MOST_IN_A_LIST);
    for text in [&mut stage.error, &mut stage.note, &mut stage.question].into_iter().flatten() {
        stage.truncated |= page::cut(text, PREVIEW_CHARS);
    }
    stage.needs.truncate(MOST_IN_A_LIST);
    stage.memories_given.truncate(MOST_IN_A_LIST);
    stage.memories_added.truncate(MOST_IN_A_LIST);
}

fn last_steps(mut steps: Vec<StepReport>) -> Vec<StepReport> {
    steps.drain(..steps.len().saturating_sub(MOST_REMARKS));
    for step in &mut steps {
        let comment = step.decision.iter_mut().flat_map(|decision| &mut decision.comment);
        step.error
            .iter_mut()
            .chain(&mut step.warnings)
            .chain(comment)
            .for_each(|text| _ = page::cut(text, REMARK_CHARS));
    }
    steps
}

/// A value that is too long becomes the beginning of its text.
fn shorten(value: &mut Value, max_chars: usize) -> bool {
    let mut text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let is_cut = page::cut(&mut text, max_chars);
    if is_cut {
        *value = (text + "…").into();
    }
    is_cut
}

fn json_chars(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.encode_utf16().count())
}
