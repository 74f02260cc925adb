//! The writes that callers were told of, and the audit that holds a store to them.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use mcp_core::testing::TestStore;
use rand::{RngExt, rngs::StdRng};
use serde_json::Value;

use crate::{
    peer::Calls,
    servers::{Built, Call, Server, Write},
    template::{Gaps, matches},
};

/// One write, from its first attempt on.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) write: &'static Write,
    gaps: Gaps,
    sequel: Option<(Call, &'static str)>,
    /// How many of its calls, the write's own and its sequel's, have been acknowledged.
    done: usize,
}

impl Entry {
    /// A write of the commonest kind.
    pub(super) fn common(server: &Server, key: &str) -> Self {
        Self::of(&server.writes[0], Gaps::keyed(key))
    }

    /// A write of any kind.
    pub(super) fn random(server: &Server, random: &mut StdRng) -> Self {
        let kind = if random.random_ratio(1, 8) { random.random_range(1..server.writes.len()) } else { 0 };
        Self::of(&server.writes[kind], Gaps::keyed(&random_key(random)))
    }

    pub(super) fn of(write: &'static Write, gaps: Gaps) -> Self {
        Self { write, gaps, sequel: write.sequel, done: 0 }
    }

    /// For a caller who is bound to one name, since a sequel may be another's to make.
    pub(super) fn without_sequel(self) -> Self {
        Self { sequel: None, ..self }
    }

    pub(super) fn is_done(&self) -> bool {
        self.done > usize::from(self.sequel.is_some())
    }

    /// Its id, once it has been acknowledged.
    pub(super) fn id(&self) -> Option<&Value> {
        self.gaps.replies.get(self.write.call.0)?.pointer(self.write.id.0)
    }

    /// Makes its next call, and gives the reply or the error.
    pub(super) async fn advance(&mut self, server: &mut impl Calls) -> Result<Result<Value, Value>> {
        let (tool, arguments) = self.call(self.done)?;
        let answer = server.call(tool, &arguments).await?;
        if let Ok(reply) = &answer {
            let is_new = self.done > 0 || matches(reply, &self.gaps.fill(self.write.reply)?);
            ensure!(is_new, "{tool} found {} there already, though not by its key: {reply}", self.gaps.key);
            self.gaps.replies.insert(tool, reply.clone());
            self.done += 1;
        }
        Ok(answer)
    }

    /// Makes all its calls, which must succeed.
    pub(super) async fn finish(mut self, server: &mut impl Calls) -> Result<Self> {
        while !self.is_done() {
            if let Err(error) = self.advance(server).await? {
                bail!("a write of {:?} gave {error}", self.gaps.text);
            }
        }
        Ok(self)
    }

    /// Makes its first call again, which must give the first reply.
    pub(super) async fn replay(&self, server: &mut impl Calls) -> Result<()> {
        let (tool, arguments) = self.call(0)?;
        let reply = server.succeed(tool, &arguments).await?;
        let is_the_first = reply["replayed"] == true && reply.pointer(self.write.id.0) == self.id();
        ensure!(is_the_first, "the key {} gave another reply the second time: {reply}", self.gaps.key);
        Ok(())
    }

    /// Its own call at step 0, and its sequel's at 1.
    pub(super) fn call(&self, step: usize) -> Result<(&'static str, Value)> {
        let (tool, template) = self.sequel.filter(|_| step > 0).map_or(self.write.call, |(call, _)| call);
        let mut arguments = self.gaps.fill(template)?;
        arguments["idempotency_key"] = self.gaps.key.clone().into();
        Ok((tool, arguments))
    }

    fn is_whole_in(&self, row: &Value) -> bool {
        let sequel = self.sequel.filter(|_| self.is_done()).map(|(_, pattern)| pattern);
        [self.write.row].into_iter().chain(sequel).all(|it| self.gaps.fill(it).is_ok_and(|it| matches(row, &it)))
    }

    async fn count(&self, (tool, arguments): Call, server: &mut impl Calls) -> Result<Value> {
        Ok(server.succeed(tool, &self.gaps.fill(arguments)?).await?["total_count"].take())
    }
}

/// Letters that a search takes for one word, and stems no further.
pub(super) fn random_key(random: &mut StdRng) -> String {
    (0..12).map(|_| char::from(b"bcdfghjkmpqvwxz"[random.random_range(0..15)])).collect()
}

/// Each acknowledged write is in the store once and whole, one that was given up is there whole or not at all, and
/// nothing else is.
pub(super) async fn audit(server: &Built, store: &TestStore, entries: &[Entry]) -> Result<()> {
    audit_through(&mut server.over_stdio(store).await?, server, store, entries).await
}

/// `reader` is the caller whose keys these are.
pub(super) async fn audit_through(
    reader: &mut impl Calls,
    server: &Built,
    store: &TestStore,
    entries: &[Entry],
) -> Result<()> {
    for write in server.writes {
        let of_kind: Vec<_> = entries.iter().filter(|entry| entry.write.call.0 == write.call.0).collect();
        audit_kind(write, &of_kind, reader).await.with_context(|| format!("the audit of {}", write.call.0))?;
    }
    for command in server.audits {
        let outcome = server.run(store, &[command]);
        ensure!(outcome.code == 0, "`{command}` failed: {}{}", outcome.stdout, outcome.stderr);
    }
    Ok(())
}

async fn audit_kind(write: &Write, entries: &[&Entry], reader: &mut impl Calls) -> Result<()> {
    let rows = reader.walk(write.list.0, serde_json::from_str(write.list.1)?, write.rows).await?;
    let mut unclaimed: HashMap<_, _> = rows.iter().map(|row| (row.pointer(write.id.1), row)).collect();
    ensure!(unclaimed.len() == rows.len(), "a row is listed twice");
    let (acknowledged, mut given_up): (Vec<&Entry>, Vec<_>) = entries.iter().partition(|entry| entry.id().is_some());
    for entry in &acknowledged {
        let row = unclaimed.remove(&entry.id()).with_context(|| format!("{:?} is lost", entry.gaps.text))?;
        ensure!(entry.is_whole_in(row), "{:?} is not whole: {row}", entry.gaps.text);
    }
    for row in unclaimed.into_values() {
        let writer = given_up.iter().position(|entry| entry.is_whole_in(row));
        given_up.swap_remove(writer.with_context(|| format!("this is there twice, or half written: {row}"))?);
    }
    if let (Some(twin), Some(any)) = (write.twin, entries.first()) {
        let twins = any.count(twin, reader).await?;
        ensure!(twins == rows.len(), "{} rows have {twins} of their other halves", rows.len());
    }
    for entry in acknowledged {
        entry.replay(reader).await?;
        if let Some(search) = write.search.filter(|_| entry.gaps.text.contains(&entry.gaps.key)) {
            let found = entry.count(search, reader).await?;
            ensure!(found == 1, "a search finds {:?} {found} times", entry.gaps.text);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use mcp_core::testing::TestStore;

    use super::{Entry, audit};

    #[tokio::test]
    async fn the_audit_notices_a_write_that_is_lost_stray_or_not_whole() {
        let (server, store) = (crate::servers::ALL[2].debug().unwrap(), TestStore::sqlite());
        let mut writer = server.over_stdio(&store).await.unwrap();
        let mut entries = Vec::new();
        for key in ["kxq", "zvb"] {
            entries.push(Entry::common(&server, key).finish(&mut writer).await.unwrap());
        }
        audit(&server, &store, &entries).await.unwrap();
        let complaint = async |entries| format!("{:#}", audit(&server, &store, entries).await.unwrap_err());
        assert!(complaint(&entries[..1]).await.contains("there twice"));
        for (damage, words) in [
            ("DELETE FROM dag_replies", "another reply"),
            ("DELETE FROM dag_memory_tags", "other halves"),
            ("UPDATE dag_memories SET content = 'Parcel'", "not whole"),
            ("DELETE FROM dag_memories", "is lost"),
        ] {
            store.sql(damage).await;
            // Without its key, the audit's replay counted as a confirmation.
            store.sql("UPDATE dag_memories SET confirmations = 0").await;
            assert!(complaint(&entries).await.contains(words), "{damage}");
        }
    }
}
