//! `cargo xtask bench`: runs the chosen benchmarks, or all of them.

mod brain;
mod memory;
mod pipelines;
mod records;
mod reranking;
mod times;

use anyhow::Result;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub(crate) struct Bench {
    /// The benchmarks to run [default: all]
    suites: Vec<Suite>,
    /// The folder of public data that supplies real text; docs/evaluation.md says what it holds
    #[arg(long, value_name = "DIR")]
    data: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// decision-brain's ingestion and answers, as its store grows
    Brain,
    /// decision-brain's ingestion of a long ledger and its sums, beside sqlite3
    Records,
    /// decision-brain's answers from text, beside onnxruntime
    Reranking,
    /// dag-memory's bank, beside server-memory and mcp-memory-service
    Memory,
    /// dag-memory's engine, beside make and dagu
    Pipelines,
    /// magi-board's waiters, writers, reads and pages, on both back ends
    Board,
}

impl Bench {
    pub(crate) async fn run(self) -> Result<()> {
        for suite in if self.suites.is_empty() { Suite::value_variants() } else { &self.suites } {
            match *suite {
                Suite::Brain => brain::run(self.data.as_deref())?,
                Suite::Records => records::run()?,
                Suite::Reranking => reranking::run(self.data.as_deref())?,
                Suite::Memory => memory::run(self.data.as_deref())?,
                Suite::Pipelines => pipelines::run().await?,
                Suite::Board => crate::workspace::cargo_bench("board")?,
            }
        }
        Ok(())
    }
}
