//! Eight server processes write to one store while they are killed and started again.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use mcp_core::testing::TestStore;
use rand::{RngExt, rngs::StdRng};
use tokio::{sync::Notify, time::sleep};

use super::{
    Trial,
    ledger::{self, Entry},
};

const WRITERS: usize = 8;

/// What the writers and their killer share.
#[derive(Default)]
struct Field {
    kill: [Notify; WRITERS],
    progress: Notify,
    is_over: Cell<bool>,
    entries: RefCell<Vec<Entry>>,
    kills: Cell<usize>,
    cut_off: Cell<usize>,
    replayed: Cell<usize>,
}

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let (store, field, rounds) = (trial.store().await?, Field::default(), trial.size(12, 200));
    let writers = try_join_all((0..WRITERS).map(|number| keep_writing(trial, &store, &field, number)));
    tokio::try_join!(writers, kill(&field, rounds, trial.random(WRITERS as u64)))?;

    let Field { entries, kills, cut_off, replayed, .. } = field;
    let (entries, kills, cut_off, replayed) = (entries.take(), kills.get(), cut_off.get(), replayed.get());
    ensure!(cut_off > 0, "no kill met a write, so nothing was shown");
    ledger::audit(&trial.server, &store, &entries).await?;
    let acknowledged = entries.iter().filter(|entry| entry.id().is_some()).count();
    Ok(format!(
        "{rounds} rounds, {kills} kills, {cut_off} during a write, {replayed} of those after its commit; \
         {acknowledged} writes there once each"
    ))
}

/// A round kills one writer, and every tenth kills them all. The first comes while they are creating the store.
async fn kill(field: &Field, rounds: usize, mut random: StdRng) -> Result<()> {
    for round in 0..rounds {
        sleep(Duration::from_millis(random.random_range(0..if round == 0 { 100 } else { 10 }))).await;
        let victim = random.random_range(0..WRITERS);
        let victims = if round % 10 == 0 { &field.kill[..] } else { &field.kill[victim..=victim] };
        victims.iter().for_each(Notify::notify_one);
        for _ in 0..WRITERS {
            field.progress.notified().await;
        }
    }
    field.is_over.set(true);
    Ok(())
}

async fn keep_writing(trial: &Trial, store: &TestStore, field: &Field, number: usize) -> Result<()> {
    let (mut random, mut under_way) = (trial.random(number as u64), None);
    loop {
        let is_writing = Cell::new(false);
        let life = async {
            let mut server = trial.server.over_stdio(store).await?;
            while under_way.is_some() || !field.is_over.get() {
                let entry = under_way.get_or_insert_with(|| Entry::random(&trial.server, &mut random));
                is_writing.set(true);
                let answer = entry.advance(&mut server).await?;
                is_writing.set(false);
                match answer {
                    Ok(reply) => field.replayed.update(|count| count + usize::from(reply["replayed"] == true)),
                    Err(error) => ensure!(error["category"] == "retryable", "a write gave {error}"),
                }
                field.entries.borrow_mut().extend(under_way.take_if(|entry| entry.is_done()));
                field.progress.notify_one();
            }
            server.close().await.map(drop)
        };
        // Dropping the server is what kills it.
        tokio::select! {
            ended = life => return ended,
            () = field.kill[number].notified() => field.kills.update(|count| count + 1),
        }
        field.cut_off.update(|count| count + usize::from(is_writing.get()));
        // A retry could mend what was half written, so some are never made.
        field.entries.borrow_mut().extend(under_way.take_if(|_| random.random_ratio(1, 4)));
    }
}
