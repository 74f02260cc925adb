//! Three HTTP replicas on one PostgreSQL serve callers while they are killed and it is restarted.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use mcp_core::testing::{Cluster, HttpServer, TestStore};
use rand::RngExt;
use serde_json::Value;
use tokio::{task::spawn_blocking, time::sleep};

use super::{
    NO_POSTGRES, Trial,
    ledger::{self, Entry},
};
use crate::peer::{Answer, Calls, HANG, Http};

const REPLICAS: usize = 3;
const WRITERS: u64 = 6;

#[derive(Default)]
struct Fleet {
    replicas: RefCell<[Option<HttpServer>; REPLICAS]>,
    /// The successes of each replica.
    served: [Cell<usize>; REPLICAS],
    retryable: Cell<usize>,
    entries: RefCell<Vec<Entry>>,
    is_over: Cell<bool>,
}

/// Sends each request to the next replica, as a load balancer does, and again after a `retryable` error.
struct Balanced<'a> {
    fleet: &'a Fleet,
    http: Http,
    turn: usize,
}

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let cluster = Arc::new(Cluster::start().context(NO_POSTGRES)?);
    let (store, fleet) = (TestStore::in_cluster(&cluster).await, Fleet::default());
    trial.server.furnish(&store)?;
    let token = store.token(trial.server.binary(), "human", "owner");
    for slot in 0..REPLICAS {
        fleet.start(trial, &store, slot).await?;
    }
    let mut callers = Vec::new();
    for number in 0..=WRITERS {
        let mut http = Http::new(fleet.replicas.borrow()[0].as_ref().context("no replica")?, Some(&token));
        if number % 2 == 1 {
            http.open_session().await?;
        }
        callers.push(Balanced { fleet: &fleet, http, turn: number as usize });
    }
    let mut reader = callers.pop().context("no caller")?;
    let writers = try_join_all((0..).zip(callers).map(|(number, caller)| keep_writing(trial, caller, number)));
    let (_, walks, upheaval) =
        tokio::try_join!(writers, keep_walking(trial, &mut reader), upset(trial, &fleet, &store, &cluster))?;

    let (calls, retryable) = (fleet.served.iter().map(Cell::get).sum::<usize>(), fleet.retryable.get());
    let entries = fleet.entries.take();
    ledger::audit_through(&mut reader, &trial.server, &store, &entries).await?;
    Ok(format!(
        "{upheaval}; {calls} successes, {retryable} retryable, no other answer; {} writes there once each; \
         {walks} walks across replicas",
        entries.len()
    ))
}

/// Every third round stops PostgreSQL as a crash would. The others kill a replica.
async fn upset(trial: &Trial, fleet: &Fleet, store: &TestStore, cluster: &Arc<Cluster>) -> Result<String> {
    let (rounds, mut random, mut slowest) = (trial.size(3, 30), trial.random(WRITERS), Duration::ZERO);
    for round in 1..=rounds {
        fleet.until_each_has_served(10).await?;
        if round % 3 == 0 {
            let (cluster, outage) = (cluster.clone(), Duration::from_millis(random.random_range(0..1500)));
            let restart = spawn_blocking(move || {
                cluster.stop();
                std::thread::sleep(outage);
                cluster.resume();
            });
            restart.await?;
            slowest = slowest.max(fleet.until_each_has_served(1).await?);
        } else {
            let slot = random.random_range(0..REPLICAS);
            fleet.replicas.borrow_mut()[slot] = None;
            fleet.start(trial, store, slot).await?;
        }
    }
    fleet.until_each_has_served(10).await?;
    fleet.is_over.set(true);
    let (restarts, seconds) = (rounds / 3, slowest.as_secs_f64());
    Ok(format!("{} kills, {restarts} restarts, all serving again within {seconds:.1} s", rounds - restarts))
}

async fn keep_writing(trial: &Trial, mut caller: Balanced<'_>, number: u64) -> Result<()> {
    let mut random = trial.random(number);
    while !caller.fleet.is_over.get() {
        let entry = Entry::random(&trial.server, &mut random).without_sequel().finish(&mut caller).await?;
        entry.replay(&mut caller).await?;
        caller.fleet.entries.borrow_mut().push(entry);
    }
    Ok(())
}

/// Each page comes from another replica than the cursor did.
async fn keep_walking(trial: &Trial, caller: &mut Balanced<'_>) -> Result<usize> {
    let (write, mut walks) = (&trial.server.writes[0], 0);
    let mut arguments: Value = serde_json::from_str(write.list.1)?;
    while !caller.fleet.is_over.get() {
        let id_of = |entry: &Entry| entry.id().filter(|_| entry.write.call.0 == write.call.0).cloned();
        let before: Vec<_> = caller.fleet.entries.borrow().iter().filter_map(id_of).collect();
        // Pages must outrun the writers, or a list that grows at its end is never finished.
        arguments["limit"] = (before.len() / 3).clamp(10, 200).into();
        let rows = caller.walk(write.list.0, arguments.clone(), write.rows).await?;
        let seen: HashSet<_> = rows.iter().filter_map(|row| row.pointer(write.id.1)).collect();
        ensure!(seen.len() == rows.len(), "a walk repeated a row");
        ensure!(before.iter().all(|id| seen.contains(id)), "a walk skipped a row");
        walks += usize::from(arguments["limit"].as_u64() < Some(rows.len() as u64));
    }
    Ok(walks)
}

impl Fleet {
    async fn start(&self, trial: &Trial, store: &TestStore, slot: usize) -> Result<()> {
        let (server, store) = (trial.server.clone(), store.clone());
        let replica = spawn_blocking(move || server.over_http(&store, &["--rate-limit", "0", "--log", "warn"])).await?;
        self.replicas.borrow_mut()[slot] = Some(replica);
        Ok(())
    }

    async fn until_each_has_served(&self, more: usize) -> Result<Duration> {
        let (started, before) = (Instant::now(), self.served.clone());
        while self.served.iter().zip(&before).any(|(now, before)| now.get() < before.get() + more) {
            ensure!(started.elapsed() < HANG, "service did not return on every replica");
            sleep(Duration::from_millis(10)).await;
        }
        Ok(started.elapsed())
    }

    fn url(&self, slot: usize) -> Option<String> {
        self.replicas.borrow()[slot].as_ref().map(HttpServer::mcp_url)
    }
}

impl Calls for Balanced<'_> {
    async fn call_with_text(&mut self, tool: &str, arguments: &str) -> Result<Answer> {
        loop {
            self.turn = (self.turn + 1) % REPLICAS;
            let Some(url) = self.fleet.url(self.turn) else { continue };
            self.http.url = url;
            match self.http.call_with_text(tool, arguments).await {
                Ok(Err(error)) if error["category"] == "retryable" => {
                    self.fleet.retryable.update(|count| count + 1);
                    sleep(Duration::from_millis(50)).await;
                }
                Err(error)
                    if Http::was_cut_off(&error) && self.fleet.url(self.turn).as_ref() != Some(&self.http.url) => {}
                answer => {
                    self.fleet.served[self.turn].update(|count| count + 1);
                    return answer;
                }
            }
        }
    }
}
