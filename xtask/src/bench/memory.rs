//! The speed and size of dag-memory's bank, beside its peers in the same run.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mcp_core::cli::output;
use mcp_core::testing::run_with_input;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::times::{median, millis};
use crate::memory::sets::RetrievalSet;
use crate::memory::{MEMORY_SERVICE, MemoryServer, SERVER_MEMORY, dag_memory};
use crate::workspace::{cache, release_binary};

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
/// Servers take turns, a round each, so that a busy moment on the machine falls on all of them.
const ROUNDS: usize = 10;
const CALLS_A_ROUND: usize = 20;
const CALLS: usize = ROUNDS * CALLS_A_ROUND;

struct Workload {
    binary: PathBuf,
    scratch: TempDir,
    texts: Vec<String>,
    queries: Vec<String>,
}

/// The table that is printed: what was measured, ours, what it is compared with, and how many times larger that is.
#[derive(Default)]
struct Report(Vec<[String; 5]>);

pub(super) fn run(data: Option<&Path>) -> Result<()> {
    let sets = RetrievalSet::all_in(data.context("the memory benchmark needs --data")?)?;
    let work = Workload::of(&sets)?;
    let mut report = Report::default();
    work.fill_stores()?;
    work.starting(&mut report)?;
    work.searching(&mut report)?;
    work.adding(&mut report)?;
    if let Err(cause) = work.beside_memory_service(&mut report) {
        output::line(format_args!("{MEMORY_SERVICE} could not be run: {cause:#}"));
    }
    output::line(format_args!("Medians of {CALLS} calls over stdio, beside {SERVER_MEMORY} and {MEMORY_SERVICE}."));
    output::table(["measure", "dag-memory", "compared with", "its figure", "ratio"], report.0);
    Ok(())
}

impl Workload {
    /// The sets' sentences and queries, shuffled. Once the sentences run out they come round again, numbered.
    fn of(sets: &[RetrievalSet]) -> Result<Self> {
        let mut seen = HashSet::new();
        let lines = sets.iter().flat_map(|set| &set.corpus).flat_map(|row| row.text.lines());
        let sentences = lines.flat_map(|line| line.split_inclusive(". ")).map(str::trim);
        let mut sentences =
            Vec::from_iter(sentences.filter(|text| text.split_whitespace().count() > 3 && seen.insert(*text)));
        let mut queries = Vec::from_iter(sets.iter().flat_map(|set| &set.queries).map(|query| query.text.clone()));
        ensure!(!sentences.is_empty() && queries.len() >= CALLS, "there is too little text in the sets");
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        sentences.shuffle(&mut random);
        queries.shuffle(&mut random);
        let texts = (0..SIZES[2] + CALLS).map(|number| match number / sentences.len() {
            0 => sentences[number].to_owned(),
            lap => format!("{} ({lap})", sentences[number % sentences.len()]),
        });
        Ok(Self { binary: release_binary("dag-memory")?, scratch: TempDir::new()?, texts: texts.collect(), queries })
    }

    /// Embedding 100,000 texts takes minutes, so the stores are kept for later runs.
    fn fill_stores(&self) -> Result<()> {
        for size in SIZES {
            let (store, draft) = (kept_store(size)?, kept_store(size)?.with_extension("draft"));
            if !store.exists() {
                output::note(format_args!("Storing and embedding {size} memories in {}.", store.display()));
                let lines: String =
                    self.texts[..size].iter().map(|text| format!("{}\n", json!({"content": text}))).collect();
                run_with_input(dag_memory(&self.binary, &draft, "off").args(["remember", "--from", "-"]), lines)
                    .success();
                fs::rename(draft, &store)?;
            }
            let (_, mode) = MemoryServer::ours(dag_memory(&self.binary, &store, "on"))?.best_ids("wait", 1)?;
            ensure!(mode == "hybrid", "there is no embedding model");
        }
        Ok(())
    }

    fn starting(&self, report: &mut Report) -> Result<()> {
        let (store, mut times, mut peak) = (self.copy_of_store(SIZES[2])?, [Vec::new(), Vec::new()], None);
        for _ in 0..ROUNDS {
            let ours = MemoryServer::ours(dag_memory(&self.binary, &store, "auto"))?;
            times[0].push(ours.start_time());
            peak = ours.peak_mib();
            times[1].push(MemoryServer::server_memory(self.scratch.path(), &[])?.start_time());
        }
        let [ours, peer] = times.map(median);
        report.compare("start to first reply, 100,000 stored", ours, "server-memory, empty", peer);
        report.size("memory after the start", peak);
        Ok(())
    }

    fn searching(&self, report: &mut Report) -> Result<()> {
        let peer = MemoryServer::server_memory(self.scratch.path(), &self.texts[..SIZES[1]])?;
        let [small, large] = [SIZES[1], SIZES[2]];
        let mut servers = [
            peer,
            self.ours(small, "off")?,
            self.ours(small, "auto")?,
            self.ours(large, "off")?,
            self.ours(large, "auto")?,
        ];
        let first = servers[4].search(&self.queries[CALLS - 1], 10)?.1;
        let [peer, keyword, hybrid, keyword_large, hybrid_large] = self.search_by_turns(&mut servers)?;
        report.compare("keyword search at 10,000", keyword, "server-memory", peer);
        report.compare("hybrid search at 10,000", hybrid, "server-memory", peer);
        report.compare("keyword search at 10,000", keyword, "itself at 100,000", keyword_large);
        report.compare("hybrid search at 10,000", hybrid, "itself at 100,000", hybrid_large);
        report.alone("first hybrid search at 100,000", millis(first));
        report.size("memory at 100,000, keyword", servers[3].peak_mib());
        report.size("memory at 100,000, hybrid", servers[4].peak_mib());
        Ok(())
    }

    /// With the default settings, so embedding goes on in the background meanwhile.
    fn adding(&self, report: &mut Report) -> Result<()> {
        let peer = MemoryServer::server_memory(self.scratch.path(), &self.texts[..SIZES[1]])?;
        let mut servers = [peer, self.ours(SIZES[1], "auto")?, self.ours(SIZES[2], "auto")?];
        let [peer, small, large] = by_turns(&mut servers, |server, call| server.add(&self.texts[SIZES[2] + call]))?;
        report.compare("add at 10,000", small, "server-memory", peer);
        report.compare("add at 10,000", small, "itself at 100,000", large);
        Ok(())
    }

    fn beside_memory_service(&self, report: &mut Report) -> Result<()> {
        let folder = cache("memory-stores/service")?;
        let mut peer = MemoryServer::memory_service(&folder)?;
        if !folder.join("filled").exists() {
            self.texts[..SIZES[0]].iter().try_for_each(|text| peer.add(text).map(drop))?;
            fs::write(folder.join("filled"), "")?;
        }
        // A peer that stored nothing would be quick, so it has to find what it was given.
        let (found, _) = peer.search(&self.texts[0], 10)?;
        ensure!(found.as_str().is_some_and(|reply| reply.contains(&self.texts[0])), "it found nothing: {found}");
        let [peer, ours] = self.search_by_turns(&mut [peer, self.ours(SIZES[0], "auto")?])?;
        report.compare("hybrid search at 1,000", ours, "mcp-memory-service", peer);
        Ok(())
    }

    fn search_by_turns<const COUNT: usize>(&self, servers: &mut [MemoryServer; COUNT]) -> Result<[Duration; COUNT]> {
        by_turns(servers, |server, call| server.search(&self.queries[call], 10))
    }

    fn ours(&self, size: usize, embeddings: &str) -> Result<MemoryServer> {
        MemoryServer::ours(dag_memory(&self.binary, self.copy_of_store(size)?, embeddings))
    }

    fn copy_of_store(&self, size: usize) -> Result<PathBuf> {
        let copy = self.scratch.path().join(format!("{}.db", rand::random::<u64>()));
        fs::copy(kept_store(size)?, &copy)?;
        // Otherwise the first durable write would wait for the whole copy to reach the disk.
        fs::File::options().write(true).open(&copy)?.sync_all()?;
        Ok(copy)
    }
}

impl Report {
    fn compare(&mut self, measure: &str, ours: Duration, other: &str, theirs: Duration) {
        let ratio = format!("{:.1}", theirs.div_duration_f64(ours));
        self.0.push([measure.to_owned(), millis(ours), other.to_owned(), millis(theirs), ratio]);
    }

    fn alone(&mut self, measure: &str, figure: String) {
        self.0.push([measure.to_owned(), figure, String::new(), String::new(), String::new()]);
    }

    fn size(&mut self, measure: &str, mib: Option<f64>) {
        self.alone(measure, mib.map_or("unknown".to_owned(), |mib| format!("{mib:.0} MiB")));
    }
}

/// Each server's median time for the same calls.
fn by_turns<const COUNT: usize>(
    servers: &mut [MemoryServer; COUNT],
    call: impl Fn(&mut MemoryServer, usize) -> Result<(Value, Duration)>,
) -> Result<[Duration; COUNT]> {
    let mut times = [const { Vec::new() }; COUNT];
    for round in 0..ROUNDS {
        for (server, times) in servers.iter_mut().zip(&mut times) {
            for number in round * CALLS_A_ROUND..(round + 1) * CALLS_A_ROUND {
                times.push(call(server, number)?.1);
            }
        }
    }
    Ok(times.map(median))
}

fn kept_store(size: usize) -> Result<PathBuf> {
    Ok(cache("memory-stores")?.join(format!("{size}.db")))
}
