//! Tells how one run stands, within the size of a tool's result.

use std::time::Duration;

use mcp_core::page::{self, Cursor, Limit, Listing, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::roles::WATCH;
use crate::run::report::{Run, StageReport, StepReport};
use crate::run::store::progress;
use crate::run::{Runner, StageText, TextPart, question, stage_not_found};
use crate::text::as_text;

/// What a page may take as JSON, less room for its cursor.
const PAGE_CHARS: usize = 29_000;
const TEXT_CHARS: usize = 14_000;
/// What a stage's output, error or answered question may take in a page of stages.
const PREVIEW_CHARS: usize = 1500;
const INPUTS_CHARS: usize = 2000;
const REMARK_CHARS: usize = 300;
const MOST_REMARKS: usize = 5;

/// Which run to look at, and which part of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetRun {
    /// The run's id.
    #[schemars(length(max = crate::run::MAX_ID_CHARS))]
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

impl GetRun {
    /// The run with this id, as it stands now.
    pub fn new(run_id: impl Into<String>) -> Self {
        Self {
            run_id: run_id.into(),
            wait_secs: 0,
            stage: None,
            part: TextPart::default(),
            offset: 0,
            max_bytes: None,
            limit: Limit::default(),
            cursor: None,
        }
    }
}

impl Runner {
    /// A run cut to the size of a tool's result, after waiting for it if asked to.
    pub async fn get(&self, caller: &Caller, request: GetRun) -> Result<RunPage> {
        caller.require(WATCH)?;
        let request = arguments::validated(request)?;
        if request.wait_secs > 0 {
            let id = self.find(caller, &request.run_id).await?.id;
            self.wait_while_running(caller, &id, Some(Duration::from_secs(request.wait_secs.into()))).await?;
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
            shorten_stage(&mut stage, &id);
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
}

async fn output_of(connection: &mut Connection, run: &str, stage: &StageReport) -> Result<Value> {
    if !stage.status.has_ended() || stage.decision.is_some() {
        return Ok(stage.output.clone());
    }
    Ok(progress::shown_output(connection, run, &stage.name).await?.unwrap_or_default())
}

fn shorten_run(run: &mut Run) {
    let share = INPUTS_CHARS / run.inputs.len().max(1);
    run.inputs.values_mut().for_each(|value| _ = shorten(value, share));
    run.warnings.truncate(MOST_REMARKS);
    run.warnings.iter_mut().for_each(|warning| _ = page::cut(warning, REMARK_CHARS));
}

fn shorten_stage(stage: &mut StageReport, run: &str) {
    const MOST_IN_A_LIST: usize = 40;
    let lengths = [stage.needs.len(), stage.memories_given.len(), stage.memories_added.len()];
    stage.truncated =
        shorten(&mut stage.output, PREVIEW_CHARS) || lengths.iter().any(|length| *length > MOST_IN_A_LIST);
    for text in [&mut stage.error, &mut stage.note].into_iter().flatten() {
        stage.truncated |= page::cut(text, PREVIEW_CHARS);
    }
    if let Some(asked) = &stage.question {
        let room = if stage.awaits_decision() { question::MAX_CHARS } else { PREVIEW_CHARS };
        let (shown, is_cut) = question::within(asked, room, run, &stage.name);
        (stage.question, stage.truncated) = (Some(shown), stage.truncated || is_cut);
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
    let mut text = as_text(value);
    let is_cut = page::cut(&mut text, max_chars);
    if is_cut {
        *value = (text + "…").into();
    }
    is_cut
}

fn json_chars(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.encode_utf16().count())
}
