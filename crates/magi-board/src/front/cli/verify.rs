//! `verify`: audits the store, and prints the heads to keep elsewhere.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use mcp_core::cli::output;
use mcp_core::{Error, Progress, Result};

use super::{Invocation, input};
use crate::{Audit, ThreadHead, Unvouched};

/// The arguments of `verify`.
#[derive(clap::Args)]
pub struct Verify {
    /// Also check that the heads in this file, saved from `verify --json`, are still in their chains
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

impl Verify {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let kept = self.against.as_deref().map(kept_heads).transpose()?.unwrap_or_default();
        let (board, caller) = context.open().await?;
        let audit = board.verify(&caller.reporting_to(every_fifth()), &kept).await?;
        if context.json() {
            output::json(&audit);
        } else {
            print(&audit);
        }
        Ok(if audit.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn kept_heads(path: &Path) -> Result<Vec<ThreadHead>> {
    const LONGEST_FILE: usize = 1024 * 1024 * 1024;
    let text = input::text(path, LONGEST_FILE, "list of heads")?;
    let audit: Audit = serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|fault| {
        let message = format!("{} is not the output of `verify --json`: {fault}.", path.display());
        Error::invalid("against", message, "Save one with `magi-board verify --json > heads.json`.")
    })?;
    Ok(audit.heads)
}

/// Shows the progress through a large store, a fifth at a time.
fn every_fifth() -> impl Fn(Progress) {
    let shown = AtomicU64::new(0);
    move |Progress { done, total, message, .. }| {
        // A store that was tampered with can hold more messages than its total says.
        let fifths = (5.0 * done / total.unwrap_or(done)).min(5.0) as u64;
        if shown.fetch_max(fifths, Ordering::Relaxed) < fifths {
            output::note(format_args!("{message}: {}%", fifths * 20));
        }
    }
}

fn print(audit: &Audit) {
    let row = |head: &ThreadHead| [head.thread.replace('\n', " "), head.n_messages.to_string(), head.hash.clone()];
    if !audit.heads.is_empty() {
        output::table(["thread", "messages", "head"], audit.heads.iter().map(row));
        output::line("");
    }
    for fault in &audit.faults {
        let thread = fault.thread.as_ref().map(|thread| format!("Thread {thread:?}: ")).unwrap_or_default();
        output::line(format_args!("FAILED  {thread}{}.", fault.problem));
    }
    if audit.ok {
        let Audit { n_messages, n_decisions, heads, .. } = audit;
        output::line(format_args!(
            "Intact. Messages: {n_messages}; threads: {}; decisions: {n_decisions}.",
            heads.len()
        ));
    }
    if let Some(Unvouched { decision_ids, fields }) = &audit.unvouched {
        output::line(format_args!(
            "Cannot vouch for {} in the decisions that version 0.1.0 opened, which left those out of the journal: {}.",
            fields.join(", "),
            in_ranges(decision_ids)
        ));
    }
}

/// For example "1 to 40, 42".
fn in_ranges(ids: &[i64]) -> String {
    let ranges = ids.chunk_by(|id, next| id + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    });
    Vec::from_iter(ranges).join(", ")
}
