//! A server's memory does not grow with the number of calls: over stdio on SQLite, and over HTTP on PostgreSQL.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{BackEnd, Trial, ledger::Entry};
use crate::{
    footprint,
    peer::{Calls, Http},
    template::Gaps,
};

/// What caches and the allocator may add once the first fifth of the calls has warmed them.
const MAX_GROWTH_KIB: u64 = 8 << 10;

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let store = trial.store().await?;
    let story = trial.server.tell_story(&store, "a story").await?;
    if trial.back_end == BackEnd::Sqlite {
        let mut server = trial.server.over_stdio(&store).await?;
        return watch(trial, &story, server.pid(), &mut server).await;
    }
    let server = trial.server.over_http(&store, &["--rate-limit", "0", "--log", "warn"]);
    let token = store.token(trial.server.binary(), "human", "owner");
    watch(trial, &story, server.pid(), &mut Http::new(&server, Some(&token))).await
}

/// Mostly reads of every kind, with an error in ten calls, and a new write in a hundred.
async fn watch(trial: &Trial, story: &Gaps, pid: u32, server: &mut impl Calls) -> Result<String> {
    let mut readings = trial.server.all_readings(story)?;
    let tools = (trial.server.tools)();
    for (name, arguments) in &mut readings {
        // Whole pages would grow with the store.
        if tools.iter().any(|tool| tool.name == *name && tool.schema()["properties"]["limit"] != Value::Null) {
            arguments["limit"] = 3.into();
        }
    }
    let (calls, mut warm) = (trial.size(500, 100_000), 0);
    for (number, (tool, arguments)) in readings.iter().cycle().take(calls).enumerate() {
        match number % 100 {
            0 => drop(Entry::common(&trial.server, &format!("key{number}")).finish(server).await?),
            rest if rest % 10 == 1 => drop(server.fail(tool, &json!({ format!("unknown{number}"): 1 })).await?),
            _ => drop(server.succeed(tool, arguments).await?),
        }
        if number == calls / 5 {
            warm = footprint::own_kib(pid)?;
        }
    }
    let last = footprint::own_kib(pid)?;
    let [from, to] = [warm, last].map(|size| size as f64 / 1024.0);
    let found = format!("{from:.1} MiB after {} calls, {to:.1} MiB after {calls}", calls / 5);
    ensure!(last <= warm + MAX_GROWTH_KIB, "memory grows: {found}");
    Ok(found)
}
