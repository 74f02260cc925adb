//! `remember`: stores one memory, or all those of a file.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::ProgressBar;
use mcp_core::cli::output;
use mcp_core::wording::grouped;
use mcp_core::{Caller, Error, Result, page};
use serde::Serialize;

use super::Invocation;
use super::labels::Labels;
use super::notes_file::{self, Note};
use crate::memory::{AddMemory, AddStatus, Added, MemoryBank};

/// How many memories one transaction stores: enough to be quick, and few enough that other writers do not wait long.
const BATCH: usize = 1_000;

/// The arguments of `remember`.
#[derive(clap::Args)]
pub struct Remember {
    /// What to remember, or - to read it from standard input
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    text: Vec<String>,
    /// Load a Markdown notes file, or JSON Lines of memory_add's arguments; - for standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The id of a memory that this one replaces
    #[arg(long, value_name = "ID", conflicts_with = "from")]
    supersedes: Option<i64>,
    #[command(flatten, next_help_heading = "Store it with")]
    labels: Labels,
}

/// What became of a file's notes.
#[derive(Default, Serialize)]
struct Loaded {
    added: usize,
    duplicates: usize,
    failed: usize,
    warnings: Vec<AtLine<String>>,
    errors: Vec<AtLine<Error>>,
}

#[derive(Serialize)]
struct AtLine<T> {
    line: usize,
    detail: T,
}

impl Remember {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (server, caller) = context.open().await?;
        let category = self.labels.category.unwrap_or_default();
        if let Some(path) = &self.from {
            let loaded = self.load(server.bank(), &caller, notes_file::read(path, category)?).await?;
            if context.json() {
                output::json(&loaded)
            } else {
                loaded.print()
            }
            return Ok(if loaded.failed == 0 { ExitCode::SUCCESS } else { ExitCode::from(2) });
        }
        let text = if self.text == ["-"] { notes_file::text_of(Path::new("-"))? } else { self.text.join(" ") };
        let request = AddMemory { category, supersedes: self.supersedes, ..AddMemory::new(text.trim()) };
        let added = server.bank().add(&caller, self.completed(request)).await?;
        if context.json() {
            output::json(&added)
        } else {
            print(added)
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Adds the flags' tags, and their pipeline and stage where `request` has none.
    fn completed(&self, mut request: AddMemory) -> AddMemory {
        request.tags.extend(self.labels.tags.iter().cloned());
        request.pipeline = request.pipeline.or_else(|| self.labels.pipeline.clone());
        request.stage = request.stage.or_else(|| self.labels.stage.clone());
        request
    }

    async fn load(&self, bank: &MemoryBank, caller: &Caller, notes: Vec<Note>) -> Result<Loaded> {
        let (mut loaded, progress) = (Loaded::default(), ProgressBar::new(notes.len() as u64));
        for batch in notes.chunks(BATCH) {
            let (mut lines, mut requests) = (Vec::new(), Vec::new());
            for Note { line, request } in batch.iter().cloned() {
                match request {
                    Ok(request) => {
                        lines.push(line);
                        requests.push(self.completed(request));
                    }
                    Err(fault) => loaded.count(line, Err(fault)),
                }
            }
            for (line, outcome) in lines.into_iter().zip(bank.add_all(caller, requests).await?) {
                loaded.count(line, outcome);
            }
            progress.inc(batch.len() as u64);
        }
        progress.finish_and_clear();
        loaded.errors.sort_by_key(|error| error.line);
        Ok(loaded)
    }
}

impl Loaded {
    fn count(&mut self, line: usize, outcome: Result<Added>) {
        match outcome {
            Ok(added) => {
                *(if added.status == AddStatus::Added { &mut self.added } else { &mut self.duplicates }) += 1;
                self.warnings.extend(added.warnings.into_iter().map(|detail| AtLine { line, detail }));
            }
            Err(detail) => {
                self.failed += 1;
                self.errors.push(AtLine { line, detail });
            }
        }
    }

    fn print(&self) {
        for AtLine { line, detail } in &self.warnings {
            output::note(format_args!("warning: line {line}: {detail}"));
        }
        for AtLine { line, detail } in &self.errors {
            output::note(format_args!("error: line {line}: {} {}", detail.message(), detail.recovery()));
        }
        let [added, known, failed] = [self.added, self.duplicates, self.failed].map(grouped);
        output::line(format_args!("{added} added, {known} already known, {failed} failed."));
    }
}

fn print(added: Added) {
    match added.status {
        AddStatus::Added => output::line(format_args!("Remembered as #{}.", added.id)),
        AddStatus::Duplicate => output::line(format_args!("Already known as #{}, which is now confirmed.", added.id)),
    }
    added.warnings.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
    if !added.similar.is_empty() {
        output::line("If it replaces one of these, give the same command with --supersedes ID:");
    }
    for mut similar in added.similar {
        let ellipsis = if page::cut(&mut similar.content, 100) { "…" } else { "" };
        output::line(format_args!("  #{}  {}{ellipsis}", similar.id, similar.content.replace('\n', " ")));
    }
}
