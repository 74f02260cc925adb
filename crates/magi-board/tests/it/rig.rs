//! Starts the binary on a test's store, and talks to it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use magi_board::{Board, Config, Embeddings};
use mcp_core::client::{Client, Connector};
use mcp_core::testing::{self, Browser, HttpServer, Outcome, TestStore, eventually};
use serde_json::{Value, json};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_magi-board");
pub(crate) const SEATS: [&str; 3] = ["melchior", "balthasar", "casper"];
pub(crate) const SAMPLE_DIFF: &str = include_str!("../../sample/retry-refunds.diff");

/// What the tests do with a store and its home folder.
pub(crate) trait Rig {
    fn home(&self) -> &TestStore;

    fn binary(&self, arguments: &[&str]) -> Command {
        let mut command = self.home().command(BINARY);
        command.env("MAGI_BOARD_EMBEDDINGS", "off").args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        testing::run(&mut self.binary(arguments))
    }

    fn settings_path(&self) -> PathBuf {
        self.home().folder().join(if cfg!(windows) { "" } else { ".config" }).join("magi-board/config.toml")
    }

    fn set(&self, settings: &str) {
        fs::create_dir_all(self.settings_path().parent().unwrap()).unwrap();
        fs::write(self.settings_path(), settings).unwrap();
    }

    fn connector(&self, flags: &[&str]) -> Connector {
        Connector::command(testing::program(self.binary(flags).arg("serve")))
    }

    /// A server process of its own, over stdio.
    async fn client(&self, flags: &[&str]) -> Session {
        Session(self.connector(flags).connect().await.unwrap())
    }

    fn serve_http(&self) -> HttpServer {
        HttpServer::start(&mut self.binary(&[]), &[])
    }

    /// Fills the store with what version 0.1.0 wrote: the thread `plan`, and three decisions of which the last is open.
    fn import_released(&self) {
        let export = concat!(env!("CARGO_MANIFEST_DIR"), "/../../xtask/tests/stores/0.1.0/magi-board.jsonl");
        self.run(&["import", export]).success();
    }

    /// Begins a thread under a name that version 0.1.0 took as it was, with the hash that the guide describes.
    async fn begin_thread_as_released(&self, thread: &str) {
        let fields = format!(
            "20:magi-board message 1,0:,1:0,{}:{thread},1:1,5:human,9:respuesta,7:Spaced.,-,1:0,",
            thread.len()
        );
        let hash = mcp_core::digest::sha256_hex(fields);
        for statement in [
            format!(
                "INSERT INTO board_messages (thread, number, author, kind, created_at, hash, body)
                VALUES ('{thread}', 1, 'human', 'respuesta', 0, '{hash}', 'Spaced.')"
            ),
            format!("INSERT INTO board_threads SELECT '{thread}', 1, max(id), 0, '{hash}' FROM board_messages"),
            "UPDATE board_counters SET total = total + 1 WHERE name = 'threads'".to_owned(),
        ] {
            self.home().sql(&statement).await;
        }
    }

    /// The store in this process, with the default settings and no relay.
    async fn library(&self) -> Board {
        Board::open(Config::new(self.home().location().clone()).with_embeddings(Embeddings::Off)).await.unwrap()
    }
}

impl Rig for TestStore {
    fn home(&self) -> &TestStore {
        self
    }
}

/// A browser that is signed in as the owner, or none if this machine has none.
pub(crate) async fn visit(store: &TestStore) -> Option<(Browser, HttpServer)> {
    let (browser, mut server) = (Browser::start().await?, store.serve_http());
    browser.sign_in(&mut server).await;
    Some((browser, server))
}

pub(crate) struct Session(pub(crate) Client);

impl Session {
    pub(crate) async fn ok(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.0.call_tool(tool, arguments).await.unwrap();
        assert!(!reply.is_error, "{tool}: {}", reply.text);
        reply.structured.unwrap()
    }

    /// Asserts that the call fails with `code`, and gives the error.
    pub(crate) async fn refused(&self, code: &str, tool: &str, arguments: Value) -> Value {
        let reply = self.0.call_tool(tool, arguments).await.unwrap();
        let error = reply.json().unwrap()["error"].take();
        assert!(reply.is_error && error["code"] == code, "{tool} should give {code}: {}", reply.text);
        assert_ne!(error["recovery"], "");
        error
    }

    pub(crate) async fn post(&self, thread: &str, body: &str) -> i64 {
        let message = json!({"thread": thread, "author": "human", "kind": "analysis", "body": body});
        self.ok("post_message", message).await["id"].as_i64().unwrap()
    }

    pub(crate) async fn start(&self, mut arguments: Value) -> i64 {
        arguments.as_object_mut().unwrap().entry("title").or_insert("Ship it?".into());
        self.ok("start_decision", arguments).await["decision_id"].as_i64().unwrap()
    }

    /// Votes as the first seats, and gives what the last vote set off.
    pub(crate) async fn votes(&self, id: i64, positions: &str) -> Value {
        let mut action = Value::Null;
        for (seat, position) in SEATS.iter().zip(positions.split(' ')) {
            action = self.ok("cast_position", vote(id, seat, position)).await["action"].take();
        }
        action
    }

    pub(crate) async fn dossier(&self, id: i64) -> Value {
        self.ok("get_decision", json!({"decision_id": id})).await
    }

    /// The dossier, once the decision is no longer open.
    pub(crate) async fn ended(&self, id: i64) -> Value {
        let probe = async || {
            Some(self.ok("get_decision", json!({"decision_id": id, "wait_secs": 5})).await)
                .filter(|dossier| dossier["status"] != "open")
        };
        eventually("the end of the decision", probe).await
    }

    /// Every row of a list, page by page.
    pub(crate) async fn walk(&self, tool: &str, noun: &str, mut arguments: Value) -> Vec<Value> {
        let mut rows = Vec::new();
        loop {
            let page = self.ok(tool, arguments.clone()).await;
            assert!(page.to_string().chars().count() <= 30_000);
            rows.extend(page[noun].as_array().unwrap().iter().cloned());
            assert_eq!(page["has_more"], !page["next_cursor"].is_null());
            if page["has_more"] == false {
                return rows;
            }
            arguments["cursor"] = page["next_cursor"].clone();
        }
    }

    pub(crate) async fn thread(&self, thread: &str) -> Vec<Value> {
        self.walk("read_thread", "messages", json!({"thread": thread})).await
    }
}

pub(crate) fn vote(id: i64, seat: &str, position: &str) -> Value {
    let conditions = if position == "conditional" { vec![format!("Ask {seat}")] } else { Vec::new() };
    let body = format!("Reasons for {position}.");
    json!({"decision_id": id, "author": seat, "position": position, "body": body, "conditions": conditions})
}

/// `base` with the keys of `changes`.
pub(crate) fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

pub(crate) fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

/// Compares the keys that `expected` has. `list.key` stands for that key of each element.
#[track_caller]
pub(crate) fn check(found: &Value, expected: Value) {
    for (key, expected) in expected.as_object().unwrap() {
        let part = match key.split_once('.') {
            Some((list, key)) if found[list].is_array() => column(found[list].as_array().unwrap(), key),
            Some((object, key)) => found[object][key].clone(),
            None => found[key].clone(),
        };
        assert_eq!(&part, expected, "{key} in {found:#}");
    }
}

#[track_caller]
pub(crate) fn mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
