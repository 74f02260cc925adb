//! The board's benchmarks, on the release binary: `cargo xtask bench board`. docs/benchmarks.md gives the method.
//!
//! To run some of them, name them or a back end: `cargo bench -p magi-board -- writers postgres`.

mod scale;
mod waiters;
mod writers;

use std::process::{Command, ExitCode};
use std::time::Duration;

use mcp_core::cli::output;
use mcp_core::client::{Client, Connector};
use mcp_core::testing::{Cluster, TestStore, program};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_magi-board");
const BODY: &str = "The migration takes a short lock on the orders table, so I would run it after the evening peak and \
    watch the replica's lag. Rolling back needs only the old index, which we keep for a week.";

/// One line of the report.
struct Figure {
    what: &'static str,
    found: String,
    /// What is asked of it, and whether that holds.
    target: Option<(&'static str, bool)>,
}

#[tokio::main]
async fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let chosen = |all: &[&'static str]| {
        let named: Vec<_> = all.iter().copied().filter(|name| words.iter().any(|word| word == name)).collect();
        if named.is_empty() { all.to_vec() } else { named }
    };
    mcp_core::platform::allow_many_open_files();
    let mut holds = true;
    for back_end in chosen(&["sqlite", "postgres"]) {
        // With PostgreSQL's own defaults, so that every commit reaches the disk.
        let cluster = (back_end == "postgres").then(|| Cluster::start_with("").expect("PostgreSQL is installed"));
        let fresh = async || match &cluster {
            Some(cluster) => TestStore::in_cluster(cluster).await,
            None => TestStore::sqlite(),
        };
        for benchmark in chosen(&["wake", "crowd", "writers", "reads", "pages", "search"]) {
            let store = fresh().await;
            let figures = match benchmark {
                "wake" => waiters::wake(&store).await,
                "crowd" => waiters::crowd(&store).await,
                "writers" => writers::throughput(&store).await,
                "reads" => scale::reads([&store, &fresh().await]).await,
                "pages" => scale::pages(&store).await,
                _ => scale::search(&store).await,
            };
            for Figure { what, found, target } in figures {
                holds &= target.is_none_or(|(_, holds)| holds);
                let verdict =
                    target.map(|(target, holds)| format!(" [{target}: {}]", if holds { "holds" } else { "MISSED" }));
                output::line(format_args!("{back_end:9}{what:48}{found}{}", verdict.unwrap_or_default()));
            }
        }
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn binary(store: &TestStore) -> Command {
    let mut command = store.command(BINARY);
    command.args(["--embeddings", "off"]);
    command
}

/// A server process of its own, over stdio.
async fn client(store: &TestStore) -> Client {
    Connector::command(program(binary(store).arg("serve"))).connect().await.expect("the server starts")
}

async fn call(client: &Client, tool: &str, arguments: Value) -> Value {
    let reply = client.call_tool(tool, arguments).await.expect("the server answers");
    reply.structured.unwrap_or_else(|| panic!("{tool} failed: {}", reply.text))
}

async fn post(client: &Client, thread: &str) -> Value {
    let message = json!({"thread": thread, "author": "human", "kind": "analysis", "body": BODY});
    call(client, "post_message", message).await["id"].take()
}

/// In milliseconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
}
