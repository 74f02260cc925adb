//! Text that databases treat differently comes back as it was sent, and gives the same replies on both.

use anyhow::{Context, Result, bail, ensure};
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use super::{
    Trial,
    ledger::{self, Entry},
};
use crate::{
    peer::Calls,
    template::{self, Gaps},
};

pub(super) const ALL: [&str; 8] = [
    "before\0after",
    "שלום עולם \u{202E}مرحبا\u{202C} ١٢٣",
    "👩🏽‍🚀 🇯🇵 ❤️ ship",
    "a\u{FFFF}b\u{FFFE}\0\u{FFFD}\u{10FFFF}c",
    "İSTANBUL ǅ straße ΣΊΣΥΦΟΣ e\u{301}é",
    "東京タワー 한국어",
    "100% _x_ 'a' \"b\" \\ $1 ? --;",
    "one\u{1}\u{1B}[0m\u{2028}\u{FEFF}two",
];

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let (on_sqlite, on_postgres) = (TestStore::sqlite(), trial.store().await?);
    let (first, second) = tokio::try_join!(transcript(trial, &on_sqlite), transcript(trial, &on_postgres))?;
    ensure!(first.len() == second.len(), "the transcripts differ in length");
    for (on_sqlite, on_postgres) in first.iter().zip(&second) {
        let (left, right) = (format!("{on_sqlite:#}"), format!("{on_postgres:#}"));
        if let Some((left, right)) = left.lines().zip(right.lines()).find(|(left, right)| left != right) {
            bail!("{} {} gave {left} on SQLite and {right} on PostgreSQL", on_sqlite["tool"], on_sqlite["arguments"]);
        }
    }
    Ok(format!("{} texts come back unchanged, and {} replies equal SQLite's", ALL.len(), first.len()))
}

async fn transcript(trial: &Trial, store: &TestStore) -> Result<Vec<Value>> {
    let server = &trial.server;
    server.furnish(store)?;
    let (mut peer, mut entries) = (server.over_stdio(store).await?, Vec::new());
    for (number, text) in ALL.into_iter().enumerate() {
        let gaps = Gaps { text: text.into(), ..Gaps::keyed(&format!("key{number}")) };
        entries.push(Entry::of(&server.writes[0], gaps).finish(&mut peer).await?);
    }
    ledger::audit(server, store, &entries).await?;

    let story = server.tell_story_to(&mut peer, &ALL.join(" ")).await?;
    let mut calls = server.all_readings(&story)?;
    for tool in (server.tools)().iter().filter(|tool| tool.only_reads() && tool.name != "wait_messages") {
        let fields = tool.schema()["properties"].as_object().into_iter().flatten();
        for (field, _) in fields.filter(|(_, schema)| schema["type"] == "string" && schema["enum"].is_null()) {
            let mut arguments = if tool.schema()["required"].is_null() { json!({}) } else { tool.example.clone() };
            calls.extend(ALL.map(|text| {
                arguments[field] = text.into();
                (tool.name, arguments.clone())
            }));
        }
    }
    let mut replies = Vec::new();
    for (tool, arguments) in calls {
        let answer = peer.call(tool, &arguments).await.with_context(|| format!("{tool} {arguments}"))?;
        let mut reply = json!({ "tool": tool, "arguments": arguments, "answer": answer });
        template::remove(&mut reply, &|key, value| differs_between_stores(key, value, store));
        replies.push(reply);
    }
    peer.close().await?;
    Ok(replies)
}

/// Times, random ids, and what is made of them or of the folder's name.
fn differs_between_stores(key: &str, value: &Value, store: &TestStore) -> bool {
    let Some(text) = value.as_str() else { return false };
    let holds_an_id = text.split(|it: char| !it.is_ascii_hexdigit()).any(|digits| digits.len() >= 12);
    holds_an_id
        || key.ends_with("_at")
        || ["age", "at", "next_cursor", "first_heard", "last_heard"].contains(&key)
        || store.folder().to_str().is_some_and(|folder| text.contains(folder))
}
