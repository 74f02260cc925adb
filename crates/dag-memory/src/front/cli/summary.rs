//! Prints how a run stands, and what to do about it.

use std::collections::HashSet;

use mcp_core::cli::output;
use mcp_core::wording::counted;
use mcp_core::{clock, exact, now};
use serde_json::Value;

use crate::front::wording;
use crate::run::{Run, RunStatus, RunSummary, StageReport, StageStatus};
use crate::text::colours::without_colours;
use crate::text::excerpt;

const SHOWN_BYTES: usize = 8000;
const MOST_SHOWN: usize = 5;

pub(super) fn mark(status: StageStatus) -> char {
    match status {
        StageStatus::Pending => '·',
        StageStatus::Running => '▸',
        StageStatus::Waiting => '?',
        StageStatus::Succeeded => '✓',
        StageStatus::Failed => '✗',
        StageStatus::Skipped | StageStatus::Cancelled => '-',
    }
}

/// What is printed after a run's live progress: its results, its status and what to do next.
pub(super) fn conclude(run: &Run) {
    print_results(run);
    output::line(format_args!("\n{}", headline(&run.summary)));
    print_details(run);
}

/// All about a run, for `show`.
pub(super) fn show(run: &Run) {
    let summary = &run.summary;
    output::line(headline(summary));
    output::line(format_args!("Started by {}, {}.", summary.started_by, clock::relative(summary.created_at, now())));
    for (name, value) in &run.inputs {
        output::line(format_args!("  {name} = {}", excerpt::start(&value.to_string(), 200)));
    }
    output::line("");
    let row = |stage: &StageReport| {
        let status = format!("{} {}", mark(stage.status), stage.status_word());
        let took = wording::took(stage.started_at, stage.finished_at).unwrap_or_default();
        [stage.name.clone(), status, took, wording::cost(stage.cost_usd, true), stage.remarks().join("; ")]
    };
    output::table(["stage", "status", "took", "cost", "notes"], run.stages.iter().map(row));
    print_results(run);
    print_details(run);
}

pub(super) fn indented(text: &str) -> String {
    without_colours(text).lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

fn headline(run: &RunSummary) -> String {
    let stands = match run.status {
        RunStatus::Running => "is running",
        RunStatus::Waiting => "waits for an approval",
        RunStatus::Succeeded => "succeeded",
        RunStatus::Failed if run.rejected => "was rejected",
        RunStatus::Failed => "failed",
        RunStatus::Cancelled => "was cancelled",
        RunStatus::Interrupted => "was interrupted",
    };
    let took =
        wording::took(Some(run.created_at), run.finished_at).map(|took| format!(" after {took}")).unwrap_or_default();
    let cost = match (wording::cost(run.cost_usd, run.cost_complete), run.budget_usd) {
        (cost, _) if cost.is_empty() => cost,
        (cost, Some(budget)) => format!(" Cost: {cost}, of a budget of ${budget:.2}."),
        (cost, None) => format!(" Cost: {cost}."),
    };
    format!("Run {} of {} {stands}{took}.{cost}", run.run_id, run.pipeline)
}

/// The errors, and the outputs of the stages that no other needs: those are what the run was for.
fn print_results(run: &Run) {
    let needed: HashSet<&String> = run.stages.iter().flat_map(|stage| &stage.needs).collect();
    let is_result = |stage: &&StageReport| {
        !needed.contains(&stage.name) && stage.status == StageStatus::Succeeded && stage.decision.is_none()
    };
    let outputs = run.stages.iter().filter(is_result).map(|stage| (stage.name.clone(), text_of(&stage.output)));
    let errors = run.stages.iter().filter_map(|stage| {
        Some((
            format!("{} {}", stage.name, if stage.decision.is_some() { "was rejected" } else { "failed" }),
            stage.error.clone()?,
        ))
    });
    let results: Vec<_> = errors.chain(outputs).filter(|(_, text)| !text.trim().is_empty()).collect();
    for (title, text) in results.iter().take(MOST_SHOWN) {
        output::line(format_args!("\n{title}:\n{}", indented(&excerpt::both_ends(text, SHOWN_BYTES))));
    }
    if results.len() > MOST_SHOWN {
        let (more, id) = (counted(results.len() - MOST_SHOWN, "more result"), &run.summary.run_id);
        output::line(format_args!("\nFor {more}: dag-memory show {id} --json"));
    }
}

fn text_of(output: &Value) -> String {
    match output {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().filter_map(Value::as_str).filter(|item| !item.is_empty()).collect::<Vec<_>>().join("\n")
        }
        other => format!("{other:#}"),
    }
}

fn print_details(run: &Run) {
    let id = &run.summary.run_id;
    run.warnings.iter().for_each(|warning| output::line(format_args!("warning: {warning}")));
    if let Some(worktree) = &run.worktree {
        let folder = worktree.folder.as_ref().map_or("pruned".into(), |folder| folder.to_string_lossy());
        output::line(format_args!("\nBranch:   {}\nWorktree: {folder}", worktree.branch));
        worktree.diffstat.iter().for_each(|diffstat| output::line(indented(diffstat)));
    }
    for stage in run.stages.iter().filter(|stage| stage.awaits_decision()) {
        let (name, question) = (&stage.name, exact::visible(stage.question.as_deref().unwrap_or_default()));
        output::line(format_args!("\n{name} asks:\n{}", indented(&question)));
        output::line(format_args!("\n  dag-memory approve {id} {name}\n  dag-memory reject {id} {name} -m REASON"));
    }
    let failed = run.stages.iter().find(|stage| stage.status == StageStatus::Failed);
    match failed {
        Some(stage) if stage.decision.is_none() => {
            output::line(format_args!("To see the log: dag-memory logs {id} {}", stage.name))
        }
        Some(_) => {}
        None => run.summary.error.iter().for_each(output::line),
    }
    if matches!(run.summary.status, RunStatus::Failed | RunStatus::Cancelled | RunStatus::Interrupted) {
        output::line(match &run.executor {
            Some(name) => format!("To go on from here, resume it in the program that has its executor (`{name}`)."),
            None => format!("To go on from here: dag-memory resume {id}"),
        });
    }
}
