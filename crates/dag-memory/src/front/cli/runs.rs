//! The commands that look at runs, stop them and clear them away: `runs`, `show`, `logs`, `cancel` and `prune`.

use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use mcp_core::cli::output;
use mcp_core::wording::{counted, grouped};
use mcp_core::{Caller, Result, arguments, clock, now};
use serde_json::json;

use super::live::LabelledLines;
use super::{Invocation, summary};
use crate::front::wording;
use crate::run::{CancelRun, PruneRuns, Pruned, RunStatus, RunSummary, Runner, TextPart};
use crate::text::colours::without_colours;
use crate::text::excerpt;

const BYTES_AT_A_TIME: usize = 1 << 20;

#[derive(Args)]
pub struct List {
    /// Only runs of this pipeline
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    /// Only runs that are running, waiting, succeeded, failed, cancelled or interrupted
    #[arg(long)]
    status: Option<String>,
    /// Only runs with an open question, even if other stages are still running
    #[arg(long)]
    needs_approval: bool,
    /// Only runs that a person rejected
    #[arg(long)]
    rejected: bool,
    /// The most runs to show, up to 200
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// Go on where an earlier list ended
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(Args)]
pub struct Logs {
    /// The run's id, or its first four or more characters
    run: String,
    /// Only this stage's
    stage: Option<String>,
    /// Go on printing until the run ends or waits
    #[arg(long, short)]
    follow: bool,
    /// Print the stage's output instead
    #[arg(long, requires = "stage", conflicts_with_all = ["follow", "prompt"])]
    output: bool,
    /// Print what the stage's agent was last asked instead
    #[arg(long, requires = "stage", conflicts_with = "follow")]
    prompt: bool,
}

#[derive(Args)]
pub struct Cancel {
    /// The run's id, or its first four or more characters
    run: String,
    /// Say what would happen, but change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Prune {
    /// Discard these runs now, with their worktrees and branches, merged or not [default: the old runs]
    #[arg(value_name = "RUN", conflicts_with = "older_than")]
    runs: Vec<String>,
    /// Delete runs that ended at least this long ago
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = humantime::parse_duration)]
    older_than: Duration,
    /// Say what would go, but change nothing
    #[arg(long)]
    dry_run: bool,
}

impl List {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let request = json!({
            "pipeline": self.pipeline,
            "status": self.status,
            "needs_approval": self.needs_approval.then_some(true),
            "rejected": self.rejected.then_some(true),
            "limit": self.limit,
            "cursor": self.cursor,
        });
        let (server, caller) = context.open().await?;
        let list = server.runner().list_runs(&caller, arguments::parse(request)?).await?;
        if context.json() {
            output::json(&list);
        } else if list.runs.is_empty() {
            output::line("No runs. Start one with `dag-memory run NAME`; `dag-memory init` writes three pipelines.");
        } else {
            output::table(["run", "pipeline", "status", "started", "took", "cost", "why"], list.runs.iter().map(row));
            if let Some(cursor) = list.paging.next_cursor {
                output::note(format_args!(
                    "{} in all. For more, add: --cursor {}",
                    grouped(list.paging.total_count),
                    cursor.as_str()
                ));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub(super) async fn show(id: &str, context: &Invocation) -> Result<ExitCode> {
    let (server, caller) = context.open().await?;
    let run = server.runner().report(&caller, id).await?;
    if context.json() {
        output::json(&run);
    } else {
        summary::show(&run);
    }
    Ok(ExitCode::SUCCESS)
}

impl Logs {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (server, caller) = context.open().await?;
        let (runner, as_json) = (server.runner(), context.json());
        let part =
            [(self.output, TextPart::Output), (self.prompt, TextPart::Prompt)].into_iter().find(|(chosen, _)| *chosen);
        match (&self.stage, part) {
            (Some(stage), Some((_, part))) => {
                let text = runner.text(&caller, &self.run, stage, part, 0, usize::MAX).await?.text;
                print_piece(
                    stage,
                    &if as_json { text } else { format!("{}\n", excerpt::without_final_newline(&text)) },
                    as_json,
                );
            }
            (Some(stage), None) => self.print_stage(stage, runner, &caller, as_json).await?,
            (None, _) => self.print_all(runner, &caller, as_json).await?,
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn print_stage(&self, stage: &str, runner: &Runner, caller: &Caller, as_json: bool) -> Result<()> {
        let (mut offset, mut changes) = (0, runner.changes(caller, &self.run).await?);
        while output::is_open() {
            let may_grow = self.follow && changes.status().await? == RunStatus::Running;
            let range = runner.text(caller, &self.run, stage, TextPart::Log, offset, BYTES_AT_A_TIME).await?;
            offset = range.next_offset.cast_signed();
            match range.text.as_str() {
                "" if may_grow => changes.next().await?,
                "" => return Ok(()),
                text => print_piece(stage, text, as_json),
            }
        }
        Ok(())
    }

    async fn print_all(&self, runner: &Runner, caller: &Caller, as_json: bool) -> Result<()> {
        let (mut position, mut lines, mut changes) =
            (0, LabelledLines::default(), runner.changes(caller, &self.run).await?);
        while output::is_open() {
            let next = runner.log_lines(caller, &self.run, position).await?;
            position = next.position;
            for (stage, text) in &next.pieces {
                match as_json {
                    true => print_piece(stage, text, true),
                    false => lines.push(stage, text).into_iter().for_each(output::line),
                }
            }
            match next.pieces.is_empty() {
                true if self.follow && next.status == RunStatus::Running => changes.next().await?,
                true => return Ok(()),
                false => {}
            }
        }
        Ok(())
    }
}

impl Cancel {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (server, caller) = context.open().await?;
        let receipt =
            server.runner().cancel(&caller, CancelRun { dry_run: self.dry_run, ..CancelRun::new(self.run) }).await?;
        match receipt.status {
            _ if context.json() => output::json(&receipt),
            RunStatus::Cancelled => {
                output::line(format_args!("Run {} is cancelled. What it had finished is kept.", receipt.run_id))
            }
            _ => output::line(&receipt.message),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Prune {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (server, caller) = context.open().await?;
        let is_by_name = !self.runs.is_empty();
        let request = PruneRuns { runs: self.runs, older_than: self.older_than, dry_run: self.dry_run };
        let pruned = server.runner().prune(&caller, request).await?;
        if context.json() {
            output::json(&pruned);
        } else {
            print_pruned(&pruned, is_by_name);
        }
        Ok(if is_by_name && !pruned.kept.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn print_pruned(pruned: &Pruned, is_by_name: bool) {
    let (removed, discarded) =
        if pruned.dry_run { ("Would remove", "Would discard") } else { ("Removed", "Discarded") };
    let worktrees = counted(pruned.removed_worktrees.len(), "worktree");
    let runs = counted(pruned.deleted_runs.len(), if is_by_name { "run" } else { "old run" });
    output::line(format_args!("{removed} {worktrees} and {runs}."));
    for work in &pruned.discarded {
        output::line(format_args!("{discarded} {}, although:", work.branch));
        work.losses.iter().for_each(|loss| output::line(format_args!("  {loss}")));
        if let Some(commit) = work.commit.as_ref().filter(|_| !pruned.dry_run) {
            output::line(format_args!("To get back all but ignored files: git branch {} {commit}", work.branch));
        }
    }
    pruned.notes.iter().for_each(output::line);
    for kept in &pruned.kept {
        output::line(format_args!("Kept {}: {}.", kept.branch, kept.reason));
    }
    if !is_by_name && !pruned.kept.is_empty() {
        output::line("To discard a run with all that it holds: dag-memory prune RUN");
    }
}

/// As JSON, a log is one line for each piece, so that it can be followed.
fn print_piece(stage: &str, text: &str, as_json: bool) {
    output::verbatim(match as_json {
        true => format!("{}\n", json!({"stage": stage, "text": text})),
        false => output::printable(&without_colours(text)),
    });
}

fn row(run: &RunSummary) -> [String; 7] {
    let why = wording::headline(run.error.as_deref().unwrap_or_default());
    [
        run.run_id.clone(),
        run.pipeline.clone(),
        match run.needs_approval && run.status != RunStatus::Waiting {
            true => format!("{}, needs approval", run.status_word()),
            false => run.status_word().to_owned(),
        },
        clock::relative(run.created_at, now()),
        wording::took(Some(run.created_at), run.finished_at).unwrap_or_default(),
        wording::cost(run.cost_usd, run.cost_complete),
        excerpt::start(why, 50).into_owned(),
    ]
}
