//! `ingest PATH…` and the watched folder, through the real binary.

use std::path::Path;
use std::process::Command;

use mcp_core::on_both_back_ends;
use mcp_core::testing::{HttpServer, Outcome, TestStore, eventually, run};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");

on_both_back_ends!(
    ingesting_a_folder_again_changes_only_the_edited_note,
    ingesting_again_brings_back_nothing_that_was_forgotten,
    a_running_server_keeps_the_watched_folder_ingested
);

fn write(store: &TestStore, name: &str, content: impl AsRef<[u8]>) {
    let path = store.folder().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

fn command(store: &TestStore, arguments: &[&str]) -> Command {
    let mut command = store.command(BINARY);
    command.args(["--embeddings", "off"]).args(arguments);
    command
}

fn brain(store: &TestStore, arguments: &[&str]) -> Outcome {
    run(&mut command(store, arguments))
}

fn rows(store: &TestStore, noun: &str) -> Vec<Value> {
    let page = store.call(BINARY, &format!("query_{noun}"), json!({})).success().json();
    page[noun].as_array().unwrap().clone()
}

fn file_name(row: &Value) -> &str {
    Path::new(row["source_ref"].as_str().unwrap()).file_name().unwrap().to_str().unwrap()
}

fn statuses(outcome: &Outcome) -> Vec<String> {
    let results = outcome.json()["results"].take();
    results
        .as_array()
        .unwrap()
        .iter()
        .map(|result| format!("{} {}", file_name(result), result["status"].as_str().unwrap()))
        .collect()
}

async fn ingesting_a_folder_again_changes_only_the_edited_note(store: TestStore) {
    write(&store, "notes/cash.md", "---\ndate: 2026-03-01\n---\nWe have 18 months of runway.\n");
    write(&store, "notes/sales.md", "Our MRR is $42,000.\n");
    let first = brain(&store, &["ingest", "notes", "--json"]).success();
    assert_eq!(statuses(&first), ["cash.md ingested", "sales.md ingested"]);
    let of = |name: &str| rows(&store, "facts").into_iter().filter(|fact| file_name(fact) == name).collect::<Vec<_>>();
    let untouched = of("sales.md");
    assert_eq!(untouched[0]["value"]["number"], 42_000.0);

    write(&store, "notes/cash.md", "---\ndate: 2026-03-01\n---\nWe have 11 months of runway.\n");
    let second = run(command(&store, &["ingest", ".", "--json"]).current_dir(store.folder().join("notes"))).success();
    assert_eq!(statuses(&second), ["cash.md updated", "sales.md duplicate"]);
    assert_eq!(of("sales.md"), untouched);
    assert_eq!(of("cash.md").iter().map(|fact| fact["value"]["number"].clone()).collect::<Vec<_>>(), [11.0]);
    assert_eq!(store.call(BINARY, "get_contradictions", json!({})).json()["total_count"], 0);
}

async fn ingesting_again_brings_back_nothing_that_was_forgotten(store: TestStore) {
    let mail = |id: &str| format!("From x\nFrom: dana@acme.test\nMessage-ID: <{id}>\nDate: 2026-03-01\n\nWords.\n\n");
    write(&store, "in/mail.mbox", mail("private"));
    write(&store, "in/private.md", "Words.");
    brain(&store, &["ingest", "in"]).success();
    for source in rows(&store, "sources") {
        store.call(BINARY, "forget_source", json!({ "source_id": source["source_id"], "reason": "asked" })).success();
    }

    write(&store, "in/mail.mbox", mail("private") + &mail("new"));
    let again = brain(&store, &["ingest", "in", "--json"]).success();
    assert_eq!(statuses(&again), ["mail.mbox#new ingested"]);
    assert_eq!(again.json()["forgotten"].as_array().unwrap().len(), 2);
    let named = brain(&store, &["ingest", "in/private.md"]).success();
    assert!(named.stdout.contains("Left out 1 forgotten source"), "{}", named.stdout);
    assert_eq!(rows(&store, "sources").len(), 1);

    let restored = brain(&store, &["ingest", "in/private.md", "--restore", "--json"]).success();
    assert_eq!(statuses(&restored), ["private.md ingested"]);
    let later = brain(&store, &["ingest", "in", "--json"]).success();
    assert_eq!(statuses(&later), ["mail.mbox#new duplicate", "private.md duplicate"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_go_on() {
    let store = TestStore::sqlite();
    write(&store, "in/a.pdf", "not a PDF");
    write(&store, "in/b.md", "Words.");
    write(
        &store,
        "in/c.jsonl",
        "{\"body\": \"no name\"}\n{\"source_type\": \"note\", \"source_ref\": \"kept\", \"body\": \"x\"}",
    );
    write(&store, "in/d.txt", "word ".repeat(500_000));
    write(&store, "in/logo.png", "x");

    let trial = brain(&store, &["ingest", "in", "missing.md", "--dry-run"]);
    assert_eq!(trial.code, 2);
    for words in ["a.pdf is damaged", "c.jsonl#line-1: ", "d.txt is too large", "missing.md cannot be opened"] {
        assert!(trial.stderr.contains(words), "{words} in {}", trial.stderr);
    }
    assert!(trial.stdout.contains("Nothing was stored") && trial.stdout.contains("logo.png"), "{}", trial.stdout);
    assert!(rows(&store, "sources").is_empty());

    let real = brain(&store, &["ingest", "in", "--json"]);
    assert_eq!(
        statuses(&real),
        ["a.pdf failed", "b.md ingested", "c.jsonl#line-1 failed", "kept ingested", "d.txt failed"]
    );
    let error = |index: usize| real.json()["results"][index]["error"].take();
    assert_eq!(
        [&error(0)["code"], &error(0)["details"]["cause"], &error(4)["code"]],
        ["unreadable_file", "damaged", "too_large"]
    );
    assert_eq!((real.code, rows(&store, "sources").len()), (2, 2));
    assert!(brain(&store, &["ingest", "in", "--role", "analyst"]).stderr.contains("may not ingest"));
}

#[test]
fn more_items_than_one_call_takes_keep_their_order() {
    let store = TestStore::sqlite();
    let line = |index| json!({ "source_type": "note", "source_ref": format!("n{index}"), "body": if index == 203 { " " } else { "x" } });
    write(&store, "many.jsonl", (0..205).map(|index| format!("{}\n", line(index))).collect::<String>());
    let outcome = brain(&store, &["ingest", "many.jsonl", "--json"]).json();
    let failed = &outcome["results"][203];
    assert_eq!([&outcome["ingested"], &failed["index"]], [204, 203]);
    assert_eq!([&failed["source_ref"], &failed["error"]["field"]], ["n203", "body"]);
}

#[test]
fn a_table_gives_the_same_facts_however_it_was_saved() {
    let store = TestStore::sqlite();
    let clean = "Metric,2026-01,2026-02\nRevenue,$41200.50,$43400\nChurn,2.5%,3%\n";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    write(&store, "t/clean.csv", clean);
    write(&store, "t/windows.csv", &marked);
    write(&store, "t/utf-16.csv", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    write(&store, "t/semicolons.csv", "Metric;2026-01;2026-02\nRevenue;$41.200,50;$43.400\nChurn;2,5%;3%\n");
    write(&store, "t/titled.csv", format!("Monthly figures,,\n,,\n{clean},,\n"));
    for name in ["clean.csv", "windows.csv", "utf-16.csv", "semicolons.csv", "titled.csv"] {
        // In one store, most of them would be copies of the first.
        let own = TestStore::sqlite();
        brain(&own, &["ingest", store.folder().join("t").join(name).to_str().unwrap()]).success();
        let facts = rows(&own, "facts");
        let words = |fact: &Value| {
            format!("{} {} {}", fact["predicate"], fact["period"], fact["value"]["number"]).replace('"', "")
        };
        let mut read: Vec<_> = facts.iter().filter(|fact| file_name(fact) == name).map(words).collect();
        read.sort();
        let expected = [
            "metric:churn 2026-01 2.5",
            "metric:churn 2026-02 3.0",
            "metric:revenue 2026-01 41200.5",
            "metric:revenue 2026-02 43400.0",
        ];
        assert_eq!(read, expected, "{name}");
    }
}

#[test]
fn a_quoted_reply_is_not_counted_a_second_time() {
    let store = TestStore::sqlite();
    write(
        &store,
        "m/1.eml",
        "From: Ann <ann@us.test>\nTo: bo@us.test\nSubject: Cash\nDate: 2 Mar 2026 10:00 +0000\n\nWe have 18 months of runway.\n",
    );
    let reply = "Good.\n\nOn Mar 2, 2026 at 10:00, Ann wrote:\n> We have 18 months of runway.\n";
    write(
        &store,
        "m/2.eml",
        format!("From: Bo <bo@us.test>\nSubject: Re: Cash\nDate: 3 Mar 2026 10:00 +0000\n\n{reply}"),
    );
    brain(&store, &["ingest", "m"]).success();
    assert_eq!(rows(&store, "facts").iter().map(file_name).collect::<Vec<_>>(), ["1.eml"]);
}

async fn a_running_server_keeps_the_watched_folder_ingested(store: TestStore) {
    write(&store, "config.toml", "watch = 'drop'");
    write(&store, "drop/early.md", "It was here before the server.");
    let serve = || HttpServer::start(&mut command(&store, &["--config", "config.toml", "--role", "analyst"]), &[]);
    let await_sources = async |expected: &[&str]| {
        let describe = |source: &Value| format!("{} {}", file_name(source), source["version"]);
        eventually("the folder's sources", async || {
            let mut sources: Vec<_> = rows(&store, "sources").iter().map(describe).collect();
            sources.sort();
            (sources == expected).then_some(())
        })
        .await;
    };
    let await_unread = async |count: usize| {
        eventually("the unread files", async || {
            let unread = brain(&store, &["--config", "config.toml", "review", "--json"]).json()["unread_files"].take();
            (unread.as_array().unwrap().len() == count).then_some(unread)
        })
        .await
    };
    let servers = [serve(), serve()];
    write(&store, "drop/calls/new.txt", "It came later.");
    write(&store, "drop/broken.docx", "no document");
    await_sources(&["early.md 1", "new.txt 1"]).await;
    assert!(await_unread(1).await[0]["reason"].as_str().unwrap().starts_with("It is damaged"));

    write(&store, "drop/calls/new.txt", "It came later, and was edited.");
    std::fs::remove_file(store.folder().join("drop/broken.docx")).unwrap();
    await_sources(&["early.md 1", "new.txt 2"]).await;
    await_unread(0).await;

    // A forgotten source does not come back with the next server, even if its file has changed.
    let early = rows(&store, "sources").into_iter().find(|source| file_name(source) == "early.md").unwrap();
    store.call(BINARY, "forget_source", json!({ "source_id": early["source_id"], "reason": "private" })).success();
    assert!(servers.iter().all(|server| !server.log().contains("broken")), "a log names no source");
    drop(servers);
    write(&store, "drop/early.md", "It was here before the server, and still is.");
    write(&store, "drop/last.md", "It came while no server ran.");
    let _server = serve();
    await_sources(&["last.md 1", "new.txt 2"]).await;
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn no_link_leads_out_of_the_watched_folder() {
    let store = TestStore::sqlite();
    write(&store, "config.toml", "watch = 'drop'");
    write(&store, "private/pay.md", "Salaries are private.");
    write(
        &store,
        "private/day.json",
        r#"[{"type": "message", "user": "U1", "text": "Private.", "ts": "1767261600.0"}]"#,
    );
    write(&store, "drop/.kept/note.md", "It lies within the folder.");
    write(&store, "drop/slack/users.json", r#"[{"id": "U1", "name": "ana"}]"#);
    write(&store, "drop/slack/channels.json", r#"[{"id": "C1", "name": "general"}]"#);
    std::fs::create_dir(store.folder().join("drop/slack/general")).unwrap();
    for (target, link) in [
        ("../private/pay.md", "drop/file.md"),
        ("../private", "drop/folder"),
        ("../../../private/day.json", "drop/slack/general/2026-01-01.json"),
        (".kept/note.md", "drop/within.md"),
    ] {
        std::os::unix::fs::symlink(target, store.folder().join(link)).unwrap();
    }
    let _server = HttpServer::start(&mut command(&store, &["--config", "config.toml"]), &[]);
    eventually("the links to be refused", async || {
        let unread = brain(&store, &["--config", "config.toml", "review", "--json"]).json()["unread_files"].take();
        let is_refused = |name: &str| {
            unread.as_array().unwrap().iter().any(|file| {
                file["path"].as_str().unwrap().ends_with(name)
                    && file["reason"].as_str().unwrap().contains("leads out of the watched folder")
            })
        };
        ["file.md", "folder", "2026-01-01.json"].into_iter().all(is_refused).then_some(())
    })
    .await;
    let sources = eventually("the link within the folder to be read", async || {
        Some(rows(&store, "sources")).filter(|sources| !sources.is_empty())
    })
    .await;
    assert_eq!(Vec::from_iter(sources.iter().map(file_name)), ["within.md"]);
}
