//! The commands for people and for scripts.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use mcp_core::on_both_back_ends;
use mcp_core::testing::{self, Outcome, TestStore, eventually, run_with_input};
use serde_json::json;

use crate::heads::council;
use crate::rig::{BINARY, Rig, SAMPLE_DIFF, check, mentions};

on_both_back_ends!(
    decide_is_a_gate,
    wait_ends_as_decide_does_after_an_arbitration_too,
    the_inspectors_judge_the_diff_that_they_are_given,
    the_demo_fills_the_store_that_it_is_given,
    tail_prints_what_another_process_posts,
);

fn decide(store: &TestStore, flags: &[&str], context: &str) -> Outcome {
    run_with_input(store.binary(&["decide", "Safe to merge?", "--context", "-"]).args(flags), context)
}

async fn decide_is_a_gate(store: TestStore) {
    for (scripts, code, words) in [
        (["say yes", "say yes", "say no 'It leaks.'"], 0, "Dissent of casper: no\n    It leaks."),
        (["say no", "say no", "say no"], 10, "Ruling: no, by 3 of 3 seats."),
        (["say conditional", "say conditional", "say yes"], 11, "Conditions:\n    - Test it"),
        (["say info", "say info", "say yes"], 12, "Ruling: info"),
        (["say yes", "say no", "say info"], 13, "magi-board arbitrate 5"),
        (["say yes", "echo 'Not logged in' >&2; exit 1", "exit 1"], 14, "Not logged in"),
    ] {
        store.set(&format!("relay.attempts = 1\n{}", council(scripts)));
        let outcome = decide(&store, &[], "+a line");
        assert_eq!(outcome.code, code, "{outcome:?}");
        mentions(outcome.stdout, words);
        mentions(outcome.stderr, "is thinking");
    }
}

#[tokio::test]
async fn decide_refuses_what_could_never_be_judged() {
    let store = TestStore::sqlite();
    for (context, words) in [
        (" \n", "The context is empty"),
        ("+a line", "magi-board init"),
        ("a\0b", "not text"),
        (&"x".repeat((2 << 20) + 1), "longer than the limit"),
    ] {
        let outcome = decide(&store, &[], context);
        assert_eq!(outcome.code, 2);
        mentions(outcome.stderr, words);
    }
    let piped = store.folder().join("change.diff");
    fs::write(&piped, "+a line").unwrap();
    let forgetful = store.binary(&["decide", "Safe?"]).stdin(fs::File::open(piped).unwrap()).output().unwrap();
    mentions(String::from_utf8_lossy(&forgetful.stderr), "Add `--context -`");
    let outcome = decide(&store, &["--deadline", "1s", "--json"], "+a line");
    assert_eq!(outcome.code, 14);
    check(&outcome.json(), json!({"id": 1, "degraded": crate::rig::SEATS}));
}

#[tokio::test]
async fn a_diff_that_is_piped_late_and_without_context_opens_no_gate() {
    let store = TestStore::sqlite();
    store.set(&council(["await go; say yes"; 3]));
    let mut command = store.binary(&["decide", "Safe?", "--quiet"]);
    let mut deciding = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("a head", async || store.folder().join("starts").exists().then_some(())).await;
    deciding.stdin.take().unwrap().write_all(b"+a line").unwrap();
    fs::write(store.folder().join("go"), "").unwrap();
    let output = deciding.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    mentions(String::from_utf8_lossy(&output.stderr), "Add `--context -`");
}

#[tokio::test]
async fn interrupting_decide_cancels_the_decision() {
    let store = TestStore::sqlite();
    store.set(&council(["sleep 600"; 3]));
    let deciding =
        store.binary(&["decide", "Ship it?", "--quiet"]).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    eventually("a head", async || store.folder().join("starts").exists().then_some(())).await;
    testing::run(Command::new("sh").args(["-c", &format!("kill -INT {}", deciding.id())])).success();
    let output = deciding.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(15));
    mentions(String::from_utf8_lossy(&output.stdout), "was interrupted");
}

async fn wait_ends_as_decide_does_after_an_arbitration_too(store: TestStore) {
    let client = store.client(&[]).await;
    let id = client.start(json!({})).await;
    mentions(store.run(&["arbitrate", "1", "-m", "Early."]).stderr, "only a split can be arbitrated");
    client.votes(id, "yes no info").await;
    assert_eq!(store.run(&["wait", "1"]).code, 13);
    mentions(store.run(&["decisions", "--status", "split"]).success().stdout, "Ship it?");

    let mut waiting =
        store.binary(&["wait", "d1", "--for-arbitration", "--quiet"]).stdout(Stdio::null()).spawn().unwrap();
    assert_eq!(store.run(&["arbitrate", "1", "--ruling", "yes", "-m", "Mine.", "--as", "casper"]).code, 2);
    store.run(&["arbitrate", "1", "--ruling", "yes", "-m", "A rehearsal.", "--dry-run"]).success();
    store.run(&["arbitrate", "1", "--ruling", "no", "--reason", "Too risky."]).success();
    assert_eq!(waiting.wait().unwrap().code(), Some(10));
    assert_eq!(store.run(&["wait", "1"]).code, 10);

    let report = store.run(&["report", "1"]).success().stdout;
    for part in ["# Decision 1: Ship it?", "> Too risky.", "## Minority report", "| casper | info |"] {
        mentions(&report, part);
    }
}

async fn the_inspectors_judge_the_diff_that_they_are_given(store: TestStore) {
    store.run(&["init", "--inspectors"]).success();
    let harmless = "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-Helo\n+Hello\n";
    decide(&store, &[], harmless).success();

    let outcome = decide(&store, &["--protocol", "adaptive", "--json"], SAMPLE_DIFF);
    assert_eq!(outcome.code, 10);
    check(
        &outcome.json(),
        json!({"round": 2, "mind_changes.head": ["melchior", "casper"], "minority_report.head": ["casper"]}),
    );
    mentions(outcome.stderr, "billing/refunds.py:17 turns off the check of TLS certificates");

    let mended = SAMPLE_DIFF.replace("verify=False", "verify=True").replace("'{charge_id}'\"", "?\", [charge_id]");
    check(&decide(&store, &["--json"], &mended).json(), json!({"ruling": "yes", "minority_report.head": ["melchior"]}));
}

async fn the_demo_fills_the_store_that_it_is_given(store: TestStore) {
    mentions(store.run(&["demo"]).success().stdout, "Ruling: no, by 2 of 3 seats.");
    let listed = store.run(&["call", "list_decisions"]).json();
    check(&listed, json!({"decisions.status": ["split", "closed"], "decisions.degraded": [[], []]}));
}

#[test]
fn the_demo_leaves_nothing_behind() {
    let store = TestStore::sqlite();
    check(
        &testing::run(store.command_without_db(BINARY).args(["demo", "--json"])).success().json(),
        json!({"ruling": "no"}),
    );
    assert_eq!(fs::read_dir(store.folder()).unwrap().count(), 0);
}

#[test]
fn init_seats_the_agent_programs_that_it_finds() {
    let store = TestStore::sqlite();
    let programs = store.folder().join("bin");
    fs::create_dir(&programs).unwrap();
    // Only stand-ins are on this PATH.
    let on_that_path = |arguments: &[&str]| testing::run(store.binary(arguments).env("PATH", &programs));
    mentions(on_that_path(&["init"]).success().stdout, "the seats are external");
    mentions(on_that_path(&["init"]).stderr, "--force");

    for name in ["claude", "codex"] {
        let script = "#!/bin/sh\nwhile read -r _; do :; done\necho \"{\\\"position\\\": \\\"yes\\\", \\\"reasoning\\\": \\\"$*\\\"}\"";
        fs::write(programs.join(name), script).unwrap();
        fs::set_permissions(programs.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    check(&on_that_path(&["init", "--force", "--json"]).json(), json!({"programs": ["claude", "codex"]}));
    let debate = on_that_path(&["decide", "Ship it?"]).success().stderr;
    mentions(&debate, "--tools Read,Grep,Glob");
    mentions(&debate, "--sandbox read-only");
}

async fn tail_prints_what_another_process_posts(store: TestStore) {
    let client = store.client(&[]).await;
    client.post("plan", "Too old.").await;
    client.post("plan", "Before \u{1b}[2J.").await;
    let mut tail = store.binary(&["tail", "plan", "-n", "1"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(tail.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut bodies = lines.filter(|line| line.starts_with(' '));
    let before = bodies.next();
    client.post("plan", "After.").await;
    let after = bodies.next();
    tail.kill().and_then(|()| tail.wait()).unwrap();
    assert_eq!([before.unwrap(), after.unwrap()], ["    Before \u{FFFD}[2J.", "    After."]);
}

#[test]
fn flags_that_passed_through_no_shell_still_mean_the_home_folder() {
    let home = TestStore::sqlite();
    let call = || {
        let flags = ["call", "list_seats", "--db", "~/kept.db", "--config", "~/mine.toml"];
        testing::run(home.command_without_db(BINARY).args(flags))
    };
    fs::write(home.folder().join("mine.toml"), "arbiters = ['ana']").unwrap();
    assert_eq!(call().success().json()["arbiters"], json!(["ana"]));
    assert!(home.folder().join("kept.db").exists());

    fs::write(home.folder().join("mine.toml"), "log = 'loud'").unwrap();
    mentions(call().stdout, "`log` cannot be");
}
