//! A command whose output cannot be written says so, and does not exit with 0.

use std::{
    fs::File,
    io::Write,
    process::{Command, Stdio},
};

use mcp_core::testing::TestStore;
use serde_json::json;

/// Runs `command` with `input`, and gives its exit status and standard error.
fn run_into(output: impl Into<Stdio>, command: &mut Command, input: &str) -> (Option<i32>, String) {
    let mut child = command.stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped()).spawn().unwrap();
    // A command that reads no input may have ended already.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let ended = child.wait_with_output().unwrap();
    (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
}

fn full_disk() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

#[tokio::test]
async fn every_command_that_prints_fails_on_a_full_disk() {
    let client =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let greeting = format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }));
    for server in crate::servers() {
        let store = TestStore::sqlite();
        let story = server.tell_story(&store, "text").await.unwrap();
        let run = story.fill(r#""@pipeline_run/run_id""#).unwrap_or_default();
        let run = run.as_str().unwrap_or_default();
        let own = match server.prefix {
            "brain" => "ask runway, review".to_owned(),
            "board" => "verify, verify --json, tail plan, report 1".to_owned(),
            _ => format!("runs, show {run}, logs {run} build --output, logs {run} -f, search docker"),
        };
        let common = "--help, --version, tools, doctor, setup cursor, completions bash, token list, export, serve";
        for command in common.split(", ").chain(own.split(", ")) {
            let (status, said) = run_into(full_disk(), server.command(&store).args(command.split(' ')), &greeting);
            assert_eq!(status, Some(74), "{} {command}: {said}", server.name);
            assert!(said.contains("No space left"), "{} {command}: {said}", server.name);
        }
    }
}

#[test]
fn a_token_that_nobody_got_is_revoked_but_a_reader_that_has_left_is_otherwise_no_error() {
    let (server, store) = (&crate::servers()[0], TestStore::sqlite());
    let closed_pipe = || Stdio::from(std::io::pipe().unwrap().1);
    for output in [full_disk().into(), closed_pipe()] {
        let create = ["token", "create", "--name", "ann", "--role", "owner"];
        let (status, said) = run_into(output, server.command(&store).args(create), "");
        assert!(status == Some(74) && said.contains("revoked"), "{status:?}: {said}");
    }
    let tokens = server.run(&store, &["token", "list", "--json"]).json()["tokens"].take();
    assert_eq!(tokens.as_array().unwrap().iter().filter(|token| token["revoked_at"].is_string()).count(), 2);
    assert_eq!(run_into(closed_pipe(), server.command(&store).arg("tools"), ""), (Some(0), String::new()));
}
