//! Recall@10 of `memory_search`, on texts that went in through `memory_add`.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mcp_core::cli::output;
use mcp_core::testing::TestStore;

use super::MODES;
use crate::memory::sets::{Question, RetrievalSet};
use crate::memory::{MEMORY_SERVICE, MemoryServer, dag_memory};
use crate::workspace::release_binary;

const TOP: usize = 10;

/// For each query, the ids of the memories found.
type Rankings = Vec<Vec<i64>>;

/// A store that holds one set.
struct Bank<'a> {
    binary: &'a Path,
    store: TestStore,
    /// Texts that are the same share a memory.
    memory_of: HashMap<i64, i64>,
}

pub(super) async fn run(data: &Path) -> Result<()> {
    let (binary, sets) = (release_binary("dag-memory")?, RetrievalSet::all_in(data)?);
    let mut recalls: BTreeMap<&str, [Vec<f64>; 2]> = BTreeMap::new();
    let mut findings = Vec::new();
    for set in &sets {
        output::note(format_args!("{}: {} texts, {} queries", set.name, set.corpus.len(), set.queries.len()));
        let bank = Bank::filled(&binary, TestStore::sqlite(), set)?;
        let is_first_locomo = set.family() == "locomo" && !recalls.contains_key("locomo");
        let postgres = if is_first_locomo { TestStore::postgres().await } else { None };
        let postgres = postgres.map(|store| Bank::filled(&binary, store, set)).transpose()?;
        for (mode, recalls) in MODES.into_iter().zip(recalls.entry(set.family()).or_default()) {
            let rankings = bank.rankings(mode, &set.queries)?;
            let scored = set.queries.iter().zip(&rankings);
            recalls.extend(scored.map(|(query, found)| recall(query, found, |id| bank.memory_of[&id])));
            if let Some(postgres) = &postgres {
                let theirs = postgres.rankings(mode, &set.queries)?;
                let same = theirs.iter().zip(&rankings).filter(|(theirs, ours)| theirs == ours).count();
                findings.push(format!("{}: PostgreSQL ranks as SQLite does for {same} of {}.", mode.1, theirs.len()));
            }
            if set.family() == "hadoop" {
                let unrelated = sets.iter().filter(|set| set.family() == "locomo").flat_map(|set| &set.queries);
                let empty = Vec::from_iter(bank.rankings(mode, unrelated)?.iter().map(|found| found.is_empty().into()));
                findings.push(format!(
                    "{}: {:.3} of the locomo questions find nothing in hadoop.",
                    mode.1,
                    mean(&empty)
                ));
            }
        }
    }
    let rows = recalls.iter().map(|(family, [hybrid, keyword])| {
        [family.to_string(), hybrid.len().to_string(), format!("{:.3}", mean(hybrid)), format!("{:.3}", mean(keyword))]
    });
    output::table(["recall@10", "queries", "hybrid", "keyword"], rows);
    findings.iter().for_each(output::line);
    Ok(())
}

/// The same score for mcp-memory-service, on locomo.
pub(super) fn run_peer(data: &Path) -> Result<()> {
    let mut recalls = Vec::new();
    for set in RetrievalSet::all_in(data)?.iter().filter(|set| set.family() == "locomo") {
        let folder = tempfile::tempdir()?;
        let mut peer = MemoryServer::memory_service(folder.path())?;
        set.corpus.iter().try_for_each(|row| peer.add(&row.text).map(drop))?;
        for query in &set.queries {
            // It answers in prose, which quotes each memory whole.
            let (reply, _) = peer.search(&query.text, TOP)?;
            let reply = reply.as_str().context("a reply in text")?;
            let relevant = set.corpus.iter().filter(|row| query.relevant.contains(&row.id));
            let found = Vec::from_iter(relevant.filter(|row| reply.contains(row.text.trim())).map(|row| row.id));
            recalls.push(recall(query, &found, |id| id));
        }
    }
    output::line(format_args!("{MEMORY_SERVICE}: recall@10 on locomo is {:.3}.", mean(&recalls)));
    Ok(())
}

impl<'a> Bank<'a> {
    fn filled(binary: &'a Path, store: TestStore, set: &RetrievalSet) -> Result<Self> {
        let mut bank = Self { binary, store, memory_of: HashMap::new() };
        let mut server = bank.serve("off")?;
        for row in &set.corpus {
            bank.memory_of.insert(row.id, server.add(&row.text)?.0["id"].as_i64().context("an id")?);
        }
        Ok(bank)
    }

    fn rankings<'q>(&self, mode: (&str, &str), queries: impl IntoIterator<Item = &'q Question>) -> Result<Rankings> {
        let mut server = self.serve(mode.0)?;
        let ranking = |query: &Question| {
            let (ids, used) = server.best_ids(&query.text, TOP + 1)?;
            ensure!(used == mode.1, "the search was {used}, not {}", mode.1);
            Ok(ids)
        };
        queries.into_iter().map(ranking).collect()
    }

    fn serve(&self, embeddings: &str) -> Result<MemoryServer> {
        MemoryServer::ours(dag_memory(self.binary, OsStr::new(&self.store.location().to_argument()), embeddings))
    }
}

fn recall(query: &Question, found: &[i64], stored_as: impl Fn(i64) -> i64) -> f64 {
    let excluded = query.exclude.map(&stored_as);
    let top = Vec::from_iter(found.iter().copied().filter(|id| Some(*id) != excluded).take(TOP));
    mean(&Vec::from_iter(query.relevant.iter().map(|id| top.contains(&stored_as(*id)).into())))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
