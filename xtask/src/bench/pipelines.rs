//! What a stage costs in dag-memory, beside make and dagu in the same run.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mcp_core::cli::output;
use mcp_core::testing::{Cluster, TestStore, run as capture};

use super::times::{median, millis};
use crate::workspace::{cache, release_binary, run as run_step};

const DAGU_VERSION: &str = "1.30.2";
/// The engines take turns, so that a busy moment on the machine falls on all of them.
const ROUNDS: usize = 7;
const PARALLEL: usize = 4;
const STAGES: usize = 100;

// The targets: our time against make's and dagu's, and against our own when there are ten times the stages.
const MOST_TIMES_MAKE: f64 = 4.0;
const MOST_TIMES_DAGU: f64 = 0.5;
const MOST_GROWTH: f64 = 12.0;

#[derive(Clone, Copy)]
enum Shape {
    Chain,
    FanOut,
}

struct Bench {
    binary: PathBuf,
    dagu: Option<PathBuf>,
    sqlite: TestStore,
    postgres: Option<TestStore>,
}

pub(super) async fn run() -> Result<()> {
    let dagu = install_dagu().inspect_err(|cause| output::line(format_args!("dagu is left out: {cause:#}"))).ok();
    // The tests' own cluster does not wait for the disk.
    let cluster = Cluster::start_with("");
    let postgres = match &cluster {
        Some(cluster) => Some(TestStore::in_cluster(cluster).await),
        None => None,
    };
    let bench = Bench { binary: release_binary("dag-memory")?, dagu, sqlite: TestStore::sqlite(), postgres };
    let mut rows = Vec::new();
    for (name, shape) in [("chain", Shape::Chain), ("fan-out", Shape::FanOut)] {
        let [make, dagu, small, large, postgres_small, postgres_large] = bench.measure(shape)?;
        for (store, small, large) in [("SQLite", small, large), ("PostgreSQL", postgres_small, postgres_large)] {
            rows.push([
                name.into(),
                store.into(),
                cell(small),
                cell(make),
                ratio(small, make, MOST_TIMES_MAKE),
                cell(dagu),
                ratio(small, dagu, MOST_TIMES_DAGU),
                cell(large),
                ratio(large, small, MOST_GROWTH),
            ]);
        }
    }
    output::line(format_args!(
        "Wall time of the whole command for {STAGES} stages that run `true`, {PARALLEL} at a time; medians of {ROUNDS}. \
         dagu is {DAGU_VERSION}."
    ));
    let [to_make, to_dagu, growth] =
        [MOST_TIMES_MAKE, MOST_TIMES_DAGU, MOST_GROWTH].map(|target| format!("ratio (to {target})"));
    output::table(["shape", "store", "dag-memory", "make", &to_make, "dagu", &to_dagu, "1,000 stages", &growth], rows);
    let commit = millis(commit_time(bench.sqlite.folder())?);
    output::line(format_args!(
        "The disk's own commit, a write of 4 KiB and fsync, takes {commit}. A chain needs one for each stage."
    ));
    Ok(())
}

impl Bench {
    /// make, dagu, and 100 and 1,000 stages on each store.
    fn measure(&self, shape: Shape) -> Result<[Option<Duration>; 6]> {
        let ours =
            |store: Option<&TestStore>, stages| store.map(|store| self.dag_memory(store, shape, stages)).transpose();
        let mut commands = [
            Some(self.make(shape)?),
            self.dagu.as_ref().map(|dagu| self.dagu(dagu, shape)).transpose()?,
            ours(Some(&self.sqlite), STAGES)?,
            ours(Some(&self.sqlite), 10 * STAGES)?,
            ours(self.postgres.as_ref(), STAGES)?,
            ours(self.postgres.as_ref(), 10 * STAGES)?,
        ];
        let mut times = [const { Vec::new() }; 6];
        for _ in 0..ROUNDS {
            for (command, times) in commands.iter_mut().zip(&mut times) {
                let Some(command) = command else { continue };
                let begun = Instant::now();
                run_step(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))?;
                times.push(begun.elapsed());
            }
        }
        Ok(times.map(|times| (!times.is_empty()).then(|| median(times))))
    }

    /// It is run once here, to make the store and to see that every stage is stored as done.
    fn dag_memory(&self, store: &TestStore, shape: Shape, stages: usize) -> Result<Command> {
        let lines = (0..stages).map(|stage| format!("  s{stage}: {{ run: 'true', needs: [{}] }}\n", shape.need(stage)));
        let file = format!("pipeline-{stages}.yaml");
        fs::write(
            store.folder().join(&file),
            format!("max_parallel: {PARALLEL}\nstages:\n{}", lines.collect::<String>()),
        )?;
        let stored = capture(store.command(&self.binary).args(["run", &file, "--json"])).json();
        let done = stored["stages"].as_array().into_iter().flatten().filter(|stage| stage["status"] == "succeeded");
        ensure!(done.count() == stages, "not every stage ran: {stored}");
        let mut command = store.command(&self.binary);
        command.args(["run", &file]);
        Ok(command)
    }

    fn make(&self, shape: Shape) -> Result<Command> {
        let names: String = (0..STAGES).map(|stage| format!(" s{stage}")).collect();
        let rules: String = (0..STAGES).map(|stage| format!("s{stage}: {}\n\t@true\n", shape.need(stage))).collect();
        fs::write(self.sqlite.folder().join("Makefile"), format!("all:{names}\n.PHONY: all{names}\n{rules}"))?;
        let mut command = self.sqlite.command_without_db("make");
        command.arg(format!("-j{PARALLEL}"));
        Ok(command)
    }

    fn dagu(&self, program: &Path, shape: Shape) -> Result<Command> {
        let steps = (0..STAGES)
            .map(|stage| format!("  - {{ name: s{stage}, command: 'true', depends: [{}] }}\n", shape.need(stage)));
        let definition = format!("type: graph\nmaxActiveSteps: {PARALLEL}\nsteps:\n{}", steps.collect::<String>());
        fs::write(self.sqlite.folder().join("dagu.yaml"), definition)?;
        let mut command = self.sqlite.command_without_db(program);
        command.args(["start", "--quiet", "dagu.yaml"]);
        Ok(command)
    }
}

impl Shape {
    fn need(self, stage: usize) -> String {
        match (self, stage) {
            (_, 0) => String::new(),
            (Self::Chain, _) => format!("s{}", stage - 1),
            (Self::FanOut, _) => "s0".to_owned(),
        }
    }
}

fn install_dagu() -> Result<PathBuf> {
    let system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
    let package = format!("@dagu-org/dagu-{system}-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" });
    let folder = cache("dagu")?;
    let program = folder.join("node_modules").join(&package).join("bin/dagu");
    if !program.exists() {
        let mut npm = Command::new("npm");
        run_step(
            npm.args(["install", "--silent", "--ignore-scripts", "--prefix"])
                .arg(&folder)
                .arg(format!("{package}@{DAGU_VERSION}")),
        )?;
        run_step(Command::new("chmod").arg("+x").arg(&program))?;
    }
    Ok(program)
}

fn commit_time(folder: &Path) -> Result<Duration> {
    let mut file = File::create(folder.join("commits"))?;
    let commit = |_| {
        let begun = Instant::now();
        file.rewind().and_then(|()| file.write_all(&[1; 4096])).and_then(|()| file.sync_all()).map(|()| begun.elapsed())
    };
    Ok(median((0..200).map(commit).collect::<std::io::Result<_>>()?))
}

fn cell(time: Option<Duration>) -> String {
    time.map_or("not run".to_owned(), millis)
}

fn ratio(ours: Option<Duration>, other: Option<Duration>, target: f64) -> String {
    let Some(ratio) = ours.zip(other).map(|(ours, other)| ours.div_duration_f64(other)) else { return String::new() };
    format!("{ratio:.3}{}", if ratio > target { " MISSED" } else { "" })
}
