//! `search`: finds memories from a terminal.

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::output;
use mcp_core::page::{self, Limit};
use mcp_core::wording::grouped;

use super::Invocation;
use super::labels::Labels;
use crate::memory::{Memory, SearchMemories};

/// A longer memory is cut in a list; `--id` shows it whole.
const LISTED_CHARS: usize = 600;

/// The arguments of `search`.
#[derive(clap::Args)]
pub struct Search {
    /// Plain words, a question or an error message [default: list the newest]
    query: Vec<String>,
    /// Also those that a newer memory has replaced
    #[arg(long)]
    include_superseded: bool,
    /// Show this one memory in full
    #[arg(long)]
    id: Option<i64>,
    /// The most memories to show, up to 200
    #[arg(long, short = 'n', default_value_t = 10)]
    limit: u32,
    #[command(flatten, next_help_heading = "Only those with")]
    labels: Labels,
}

impl Search {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (server, caller) = context.open().await?;
        let Self { query, include_superseded, id, limit, labels: Labels { category, tags, pipeline, stage } } = self;
        let (query, limit) = (Some(query.join(" ")), Limit::new(limit));
        let mut request = SearchMemories {
            query,
            category,
            tags,
            pipeline,
            stage,
            include_superseded,
            id,
            limit,
            ..Default::default()
        };
        let mut found = server.bank().search(&caller, request.clone()).await?;
        if context.json() {
            output::json(&found);
            return Ok(ExitCode::SUCCESS);
        }
        // A page of long memories ends early, but a person asked for `limit` of them.
        let mut shown = 0;
        loop {
            for memory in found.memories.into_iter().take(limit.get() - shown) {
                print(memory, id.is_some());
                shown += 1;
            }
            request.cursor = found.paging.next_cursor;
            if request.cursor.is_none() || shown == limit.get() {
                break;
            }
            found = server.bank().search(&caller, request.clone()).await?;
        }
        match found.paging.total_count {
            0 => output::note("No memory matches. Try other words, or store one with `dag-memory remember`."),
            total if total > shown as u64 => {
                output::note(format_args!("{shown} of {}; --limit shows more.", grouped(total)))
            }
            _ => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(mut memory: Memory, in_full: bool) {
    let (id, origin) = (memory.id, format!("{}/{}", memory.pipeline, memory.source_stage));
    let mut heading = vec![format!("#{id}"), memory.category.to_string(), format!("{} ago", memory.age), origin];
    heading.extend(Some(format!("[{}]", memory.tags.join(", "))).filter(|_| !memory.tags.is_empty()));
    heading.extend(memory.superseded_by.map(|newer| format!("superseded by #{newer}")));
    if !in_full && page::cut(&mut memory.content, LISTED_CHARS) {
        memory.content += &format!("… (--id {id} shows it all)");
    }
    output::line(format_args!("{}\n    {}\n", heading.join("  "), memory.content.trim().replace('\n', "\n    ")));
}
