//! `tail`: prints a thread as it grows.

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::output;

use super::follower::Follower;
use super::quoting::indented;
use super::{Invocation, until_interrupted};
use crate::{Kind, Message, codes};

/// The arguments of `tail`.
#[derive(clap::Args)]
pub struct Tail {
    /// The thread; d7 is the journal of decision 7
    thread: String,
    /// Begin with this many of the last messages
    #[arg(long, short = 'n', default_value_t = 50, value_name = "N")]
    last: u32,
    /// Begin after the message with this id instead
    #[arg(long, value_name = "ID", conflicts_with = "last")]
    since: Option<i64>,
    /// Stop at the end of the thread
    #[arg(long)]
    no_follow: bool,
}

impl Tail {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (board, caller) = context.open().await?;
        let caller = until_interrupted(caller);
        let since_id = match self.since {
            Some(since_id) => since_id,
            None => board.since_id_for(&caller, &self.thread, i64::MAX, self.last).await?,
        };
        let print = |message: &Message| match context.json() {
            true => output::verbatim(format!("{}\n", serde_json::json!(message))),
            false => output::line(entry(message)),
        };
        let mut follower = Follower { board: &board, caller: &caller, thread: self.thread, since_id };
        follower.catch_up(print).await?;
        if follower.since_id == 0 {
            output::note(format_args!("Thread {} has no messages yet.", follower.thread));
        }
        if self.no_follow {
            return Ok(ExitCode::SUCCESS);
        }
        while output::is_open() {
            match follower.wait(print).await {
                Err(error) if error.is(codes::CANCELLED) => break,
                waited => waited?,
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn entry(message: &Message) -> String {
    const CONTEXT_LINES_SHOWN: usize = 40;
    let Message { id, author, kind, body, artifact, created_at, .. } = message;
    let time = created_at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M:%S");
    let artifact = artifact.as_ref().map(|artifact| format!("  {}", artifact.replace('\n', " "))).unwrap_or_default();
    let mut lines: Vec<_> = body.lines().collect();
    let rest = format!("[{} lines in all; --json prints them]", lines.len());
    if *kind == Kind::Context && lines.len() > CONTEXT_LINES_SHOWN {
        lines.splice(CONTEXT_LINES_SHOWN.., [rest.as_str()]);
    }
    format!("#{id}  {time}  {author} ({kind}){artifact}\n{}\n", indented(&lines.join("\n")))
}
