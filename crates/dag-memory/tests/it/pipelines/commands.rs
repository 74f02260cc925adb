//! The commands as a person uses them, and the starter pipelines.

use std::io::Read;
use std::process::Stdio;

use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, eventually};
use serde_json::json;

use super::{Background, FILE, Workshop, assert_holds, id, stage, statuses};

on_both_back_ends!(
    logs_are_followed_as_they_come_and_hold_no_secret,
    a_secret_in_an_output_is_stored_only_if_a_stage_reads_it
);

#[test]
fn the_check_starter_runs_with_no_agent_and_finds_a_leftover() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.write(".dag-memory/pipelines/review.yaml", "stages: { mine: { run: x } }");
    assert_eq!(shop.json(&["init"], 0)["kept"], json!(["review.yaml"]));
    shop.write("Makefile", "test:\n");
    shop.script("../bin/make", "echo \"made $1\"");
    let passed = shop.dag(&["run", "check"]).success();
    assert_holds(&passed.stdout, "lint: skipped\n    test: succeeded\n    leftovers: succeeded");
    assert_holds(&passed.stderr, "✓ test");

    shop.write("my notes.txt", &format!("{} HEAD\n", "<".repeat(7)));
    let failed = shop.dag(&["run", "check"]);
    assert_eq!(failed.code, 1);
    ["my notes.txt has a conflict marker", "dag-memory resume"]
        .iter()
        .for_each(|part| assert_holds(&failed.stdout, part));
    assert_holds(&shop.dag(&["runs"]).stdout, "Stage leftovers failed");
}

#[test]
fn the_agent_starters_do_their_jobs() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.dag(&["init"]).success();
    assert_eq!(shop.dag(&["validate"]).success().stderr, "");
    let claude = r#"case $STAGE_NAME in
      plan) answer "" 0.1 ',"structured_output":{"cause":"A typo","steps":["Mend it"]}' ;;
      fix) echo mended >>README.md; answer "I mended it." ;;
      review) grep -q '^+mended' "$prompt"; answer "" 0.1 ',"structured_output":{"approved":true,"summary":"Sound."}' ;;
      look) answer "" 0.1 ',"structured_output":{"findings":[{"place":"README.md:2","problem":"Terse"}]}' ;;
      verdict) grep -q Terse "$prompt"; answer "One finding." ;;
    esac"#;
    shop.write("../claude.sh", claude);
    let run = shop.json(&["run", "fix-bug", "-i", "issue=It is broken", "-i", "test=grep mended README.md"], 3);
    assert_holds(&stage(&run, "accept")["question"], "Sound.");
    let branch = run["worktree"]["branch"].as_str().unwrap();
    assert_holds(&shop.dag(&["approve", id(&run), "accept"]).success().stdout, &format!("git merge {branch}"));

    let idle = shop.json(&["run", "review"], 0);
    assert_eq!(statuses(&idle), "diff succeeded, unchanged succeeded, look skipped, verdict skipped");
    shop.write("new file.txt", "Not added yet.\n");
    shop.git(&["merge", "--quiet", branch]);
    let reviewed = shop.json(&["run", "review", "-i", "base=HEAD~"], 0);
    assert_eq!(stage(&reviewed, "verdict")["output"], "One finding.");
    ["+mended", "+Not added yet."].iter().for_each(|part| assert_holds(&stage(&reviewed, "diff")["output"], part));
}

#[test]
fn a_dry_run_checks_the_inputs_and_touches_nothing() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(FILE, "inputs: { text: {} }\nstages:\n  b: { needs: a, run: cat, stdin: '{{ inputs.text }}' }\n  a: { run: touch ran }");
    assert_holds(&shop.json(&["run", "job", "--dry-run"], 2)["error"]["recovery"], "--input text=");
    let plan = shop.json(&["run", "job", "--dry-run", "--input", "text=a=b"], 0);
    assert_eq!(json!([plan["inputs"]["text"], plan["stages"][0]["name"]]), json!(["a=b", "a"]));
    assert_holds(&shop.dag(&["graph", FILE]).success().stdout, "a --> b");
    assert!(!shop.path("ran").exists() && !shop.path("../store.db").exists());

    shop.write("text.txt", "From a file");
    assert_eq!(stage(&shop.json(&["run", "job", "--input-file", "text=text.txt"], 0), "b")["output"], "From a file");
}

async fn logs_are_followed_as_they_come_and_hold_no_secret(store: TestStore) {
    let shop = Workshop::new(store);
    let script = r#"echo first; until test -f go; do test -d "$HOME" || exit; sleep 0.02; done; printf '\033[31mpostgres://app:%s@db/app\033[0m\n' hunter2hunter2; false"#;
    shop.script("talk", script);
    shop.write(FILE, "stages: { talk: { run: ./talk >&2 } }");
    let started = shop.json(&["run", "job", "--detach"], 0);
    let mut follower = Background(shop.command(&["logs", id(&started), "-f"]).stdout(Stdio::piped()).spawn().unwrap());
    let (mut stdout, mut first) = (follower.0.stdout.take().unwrap(), [0; 13]);
    stdout.read_exact(&mut first).unwrap();
    assert_eq!(&first, b"talk | first\n");

    shop.write("go", "");
    assert!(eventually("the follower to end", async || follower.0.try_wait().unwrap()).await.success());
    assert_eq!(std::io::read_to_string(stdout).unwrap(), "talk | postgres://app:[REDACTED]@db/app\n");
    assert_holds(&stage(&shop.json(&["show", id(&started)], 0), "talk")["error"], "app:[REDACTED]@db");
    assert!(!shop.dag(&["export"]).stdout.contains("hunter2"));
}

#[tokio::test]
async fn following_a_log_ends_once_nobody_reads_it() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(FILE, "stages: { talk: { run: 'echo $$ >pids; while echo more; do sleep 0.05; done' } }");
    let _owner = shop.start(&["run", "job"]);
    shop.await_file("pids").await;
    let run = shop.newest_run();
    for arguments in [&["logs", &run, "-f"][..], &["logs", &run, "talk", "-f"]] {
        let mut follower = Background(shop.command(arguments).stdout(Stdio::piped()).spawn().unwrap());
        drop(follower.0.stdout.take());
        eventually("the follower to end", async || follower.0.try_wait().unwrap()).await;
    }
}

async fn a_secret_in_an_output_is_stored_only_if_a_stage_reads_it(store: TestStore) {
    let shop = Workshop::new(store);
    let address = "postgres://app:hunter2hunter2@db/app";
    shop.write("address", address);
    let source = "stages:\n  source: { run: cat address }";
    let run = shop.run(source, 0);
    assert!(!shop.dag(&["export"]).success().stdout.contains("hunter2"));

    shop.write(
        FILE,
        &format!("{source}\n  use: {{ needs: source, run: cat >got, stdin: '{{{{ stages.source.output }}}}' }}"),
    );
    let resumed = shop.json(&["resume", id(&run)], 0);
    assert_eq!(shop.read("got"), address);
    assert_eq!(stage(&resumed, "source")["output"], "postgres://app:[REDACTED]@db/app");
}

#[test]
fn neither_the_end_of_a_long_key_nor_a_named_password_is_shown() {
    let shop = Workshop::new(TestStore::sqlite());
    let (label, lines) = ("PRIVATE KEY-----", format!("{}\n", "a1B2c3D4".repeat(8)).repeat(50));
    shop.write("key", &format!("-----BEGIN {label}\n{lines}-----END {label}\n"));
    shop.write("login", r#"{"password": "swordfish"}"#);
    let pipeline = "inputs: { db_password: { default: opensesame } }
on_failure: cat key >&2; false
stages:
  leak: { run: cat key >&2; false }
  login: { run: cat login, output_schema: { type: object } }";
    let run = shop.run(pipeline, 1);
    assert_eq!(stage(&run, "leak")["error"], "The command exited with code 1: [REDACTED]");
    assert_eq!([&stage(&run, "login")["output"]["password"], &run["inputs"]["db_password"]], ["[REDACTED]"; 2]);
    let stored = shop.dag(&["export"]).success().stdout;
    assert!(!stored.contains("a1B2") && !stored.contains("swordfish"));
}

#[test]
fn a_key_in_the_part_of_a_checks_output_that_is_cut_leaves_no_end_behind() {
    let shop = Workshop::new(TestStore::sqlite());
    let (label, lines) = ("PRIVATE KEY-----", format!("{}\n", "a1B2c3D4".repeat(8)).repeat(50));
    let (before, after) = ("passed\n".repeat(3000), "failed\n".repeat(1000));
    shop.write("printed", &format!("{before}-----BEGIN {label}\n{lines}-----END {label}\n{after}"));
    shop.write("../claude.sh", "answer done");
    shop.run("stages:\n  fix: { agent: claude, prompt: Fix it, until: cat printed; false, max_rounds: 2 }", 1);
    assert!(shop.read("../fix.prompt").contains("passed\n[REDACTED]\nfailed"));
    assert!(!shop.dag(&["export"]).success().stdout.contains("a1B2"));
}
