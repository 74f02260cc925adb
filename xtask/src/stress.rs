//! `cargo xtask stress`: puts the real binaries through crashes, broken stores and bad input, on loopback.

mod arguments;
mod awkward_text;
mod broken_store;
mod crashes;
mod disk;
mod files;
mod fuzz;
mod ledger;
mod limits;
mod memory;
mod mutation;
mod replicas;

use std::{panic::AssertUnwindSafe, time::Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use futures_util::FutureExt;
use mcp_core::{cli::output, testing::TestStore};
use rand::{SeedableRng, rngs::StdRng};

use crate::servers::{self, Built};

#[derive(Args)]
pub(crate) struct Stress {
    /// The checks to run [default: all]
    checks: Vec<Check>,
    /// Use the debug binaries and fewer rounds, as CI does
    #[arg(long)]
    short: bool,
    /// Check only this server
    #[arg(long, value_name = "NAME", value_parser = servers::ALL.map(|server| server.name))]
    server: Option<String>,
    /// Decides every generated input, and whom to kill
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Check the binaries in this folder, and build none
    #[arg(long, value_name = "DIR")]
    binaries: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Check {
    /// kill -9 among eight writers loses and repeats nothing
    Crashes,
    /// Three replicas on one PostgreSQL ride out their own deaths and its restarts
    Replicas,
    /// A full disk is named, and destroys nothing
    FullDisk,
    /// So is a store that is read-only, damaged or from a newer version
    BrokenStore,
    /// Arguments made from each tool's schema, valid and not, cause no panic, hang or `internal`
    Arguments,
    /// Nor do mutated files
    Files,
    /// NUL, right-to-left text and emoji behave the same on both back ends
    Text,
    /// Input past a limit is refused quickly, under a memory cap
    Limits,
    /// Memory stays flat over many calls
    Memory,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BackEnd {
    Sqlite,
    Postgres,
}

/// One check of one server on one back end.
struct Trial {
    server: Built,
    back_end: BackEnd,
    seed: u64,
    is_short: bool,
}

impl Stress {
    pub(crate) async fn run(self) -> Result<()> {
        ensure!(cfg!(target_os = "linux"), "The stress checks need Linux.");
        let checks = if self.checks.is_empty() { Check::value_variants() } else { &self.checks };
        if checks.contains(&Check::FullDisk) {
            disk::start_again_with_own_mounts();
        }
        let (servers, mut failures) = (self.servers()?, 0);
        for check in checks {
            let name = check.to_possible_value().context("a check has no name")?;
            output::line(format_args!("\n{}: {}", name.get_name(), name.get_help().cloned().unwrap_or_default()));
            for server in &servers {
                for &back_end in check.back_ends() {
                    let trial = Trial { server: server.clone(), back_end, seed: self.seed, is_short: self.short };
                    failures += usize::from(!trial.passes(*check).await);
                }
            }
        }
        ensure!(failures == 0, "{failures} checks failed, with --seed {}.", self.seed);
        Ok(())
    }

    fn servers(&self) -> Result<Vec<Built>> {
        let chosen = servers::ALL.into_iter().filter(|it| self.server.as_ref().is_none_or(|name| name == it.name));
        let built = chosen.map(|server| match &self.binaries {
            Some(folder) => Ok(server.at(folder.join(server.name).canonicalize()?)),
            None if self.short => server.debug(),
            None => server.release(),
        });
        built.collect()
    }
}

impl Check {
    fn back_ends(self) -> &'static [BackEnd] {
        match self {
            Self::Replicas | Self::Text => &[BackEnd::Postgres],
            _ => &[BackEnd::Sqlite, BackEnd::Postgres],
        }
    }

    /// Gives what it measured.
    async fn run(self, trial: &Trial) -> Result<String> {
        match self {
            Self::Crashes => crashes::run(trial).await,
            Self::Replicas => replicas::run(trial).await,
            Self::FullDisk => disk::run(trial).await,
            Self::BrokenStore => broken_store::run(trial).await,
            Self::Arguments => fuzz::run(trial).await,
            Self::Files => files::run(trial).await,
            Self::Text => awkward_text::run(trial).await,
            Self::Limits => limits::run(trial).await,
            Self::Memory => memory::run(trial).await,
        }
    }
}

impl Trial {
    async fn passes(&self, check: Check) -> bool {
        let started = Instant::now();
        // What sets up stores and servers panics when it cannot.
        let outcome = AssertUnwindSafe(Box::pin(check.run(self))).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("see above")));
        let back_end = if self.back_end == BackEnd::Sqlite { "SQLite" } else { "PostgreSQL" };
        let found = outcome.as_ref().map_or_else(|error| format!("FAILED: {error:#}"), String::clone);
        let seconds = started.elapsed().as_secs_f64();
        output::line(format_args!("  {:<14} {back_end:<10} {seconds:>5.1} s  {found}", self.server.name));
        outcome.is_ok()
    }

    /// An empty store, in a folder that has the server's files.
    async fn store(&self) -> Result<TestStore> {
        let store = match self.back_end {
            BackEnd::Sqlite => TestStore::sqlite(),
            BackEnd::Postgres => TestStore::postgres().await.context(NO_POSTGRES)?,
        };
        self.server.furnish(&store)?;
        Ok(store)
    }

    /// The same numbers for the same seed, back end and `stream`.
    fn random(&self, stream: u64) -> StdRng {
        StdRng::seed_from_u64((self.seed << 16) ^ (stream << 1) ^ self.back_end as u64)
    }

    fn size<T>(&self, short: T, full: T) -> T {
        if self.is_short { short } else { full }
    }
}

const NO_POSTGRES: &str = "PostgreSQL's server programs are not installed";
