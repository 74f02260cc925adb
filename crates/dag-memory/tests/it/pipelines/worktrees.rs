//! Runs on branches of their own.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use super::{FILE, Workshop, assert_holds, branch, id, in_worktree, stage};

/// Two writers that could run side by side, and that fail if they ever do.
const PIPELINE: &str = r#"worktree: true
agents:
  writer: { command: [sh, -c, 'mkdir busy && echo "$STAGE_NAME $DAG_MEMORY_RUN_ID" >>work.txt && sleep 0.05 && rmdir busy && echo Wrote it.'] }
stages:
  one: { agent: writer, prompt: Go, memory: false }
  two: { agent: writer, prompt: Go, memory: false }
"#;

on_both_back_ends!(
    parallel_runs_and_their_writers_do_not_race,
    a_stage_runs_again_from_the_commit_before_it_and_prune_keeps_unmerged_work
);

async fn parallel_runs_and_their_writers_do_not_race(store: TestStore) {
    let shop = Workshop::with_repository(store);
    shop.write(FILE, PIPELINE);
    let runs: Vec<Value> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6).map(|_| scope.spawn(|| shop.json(&["run", "job"], 0))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for run in &runs {
        assert_eq!(shop.git(&["show", &format!("{}:work.txt", branch(run))]), format!("one {0}\ntwo {0}", id(run)));
        assert_eq!(shop.git(&["log", "--format=%s", branch(run)]), "job: two\njob: one\nFirst");
    }
    assert!(!shop.path("work.txt").exists());
}

async fn a_stage_runs_again_from_the_commit_before_it_and_prune_keeps_unmerged_work(store: TestStore) {
    let shop = Workshop::with_repository(store);
    let run = shop.run(PIPELINE, 0);
    let again = shop.json(&["resume", id(&run), "--from", "two"], 0);
    assert_eq!(shop.git(&["show", &format!("{}:work.txt", branch(&run))]), format!("one {0}\ntwo {0}", id(&run)));
    assert_eq!(stage(&again, "two")["output"], "Wrote it.");
    let shown = shop.dag(&["show", id(&run)]).success().stdout;
    let folder = run["worktree"]["folder"].as_str().unwrap();
    [branch(&run), folder, "work.txt | 2 ++"].iter().for_each(|part| assert_holds(&shown, part));

    let prune = || shop.json(&["prune", "--older-than", "0s"], 0);
    assert_holds(&prune()["kept"][0]["reason"], "not merged");
    shop.git(&["merge", "--quiet", branch(&run)]);
    std::fs::write(format!("{folder}/by-hand.txt"), "mine").unwrap();
    assert_holds(&prune()["kept"][0]["reason"], "not committed");
    std::fs::remove_file(format!("{folder}/by-hand.txt")).unwrap();
    assert_eq!(prune()["removed_worktrees"], json!([branch(&run)]));
    assert!(!std::path::Path::new(folder).exists());
    assert_eq!(shop.git(&["branch", "--format=%(refname:short)"]), "main");
}

#[test]
fn commands_are_neither_doubled_nor_lost_when_stages_run_again() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    let file = |run: &Value, name: &str| shop.git(&["show", &format!("{}:{name}", branch(run))]);
    let pipeline = r#"worktree: true
agents:
  flaky: { command: [sh, -c, 'echo fix >>a; sleep 0.2; test -f "$HOME/tried" || { touch "$HOME/tried"; exit 1; }'] }
stages:
  bump: { run: echo bump >>a }
  fix: { needs: bump, agent: flaky, prompt: Go, retries: 1, retry_delay: 1ms }
  generate: { needs: bump, run: sleep 0.1; echo made >b }
  format: { needs: fix, run: echo format >>a }"#;
    let run = shop.run(pipeline, 0);
    assert_eq!([file(&run, "a"), file(&run, "b")], ["bump\nfix\nformat", "made"]);
    assert_holds(&shop.json(&["resume", id(&run), "--from", "bump"], 0)["warnings"], "went with them");
    assert_eq!([file(&run, "a"), file(&run, "b")], ["bump\nfix\nformat", "made"]);

    let run = shop.run("worktree: true\nstages: { build: { run: 'echo built >>a; test -f mend' } }", 1);
    assert_eq!(shop.json(&["prune"], 0)["removed_worktrees"], json!([]));
    std::fs::write(format!("{}/mend", run["worktree"]["folder"].as_str().unwrap()), "by hand").unwrap();
    shop.json(&["resume", id(&run)], 0);
    assert_eq!([file(&run, "a"), file(&run, "mend")], ["built", "by hand"]);
}

#[test]
fn a_retry_takes_no_commit_off_a_branch_of_the_users() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.git(&["checkout", "--quiet", "-b", "release"]);
    shop.git(&["commit", "--quiet", "--allow-empty", "--message=Mine"]);
    shop.git(&["checkout", "--quiet", "main"]);
    let switch = "test -f ~/tried || { touch ~/tried; git checkout -q release; false; }";
    let run =
        shop.run(&format!("worktree: true\nstages: {{ a: {{ run: '{switch}', retries: 1, retry_delay: 1ms }} }}"), 0);
    assert_eq!(shop.git(&["log", "--format=%s", "release"]), "Mine\nFirst");
    assert_eq!(shop.git(&["log", "--format=%s", branch(&run)]), "First");
}

#[test]
fn a_worktree_that_lost_its_git_file_is_moved_aside_and_not_cleared() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    let run = shop.run("worktree: true\nstages: { ask: { approval: Go? } }", 3);
    std::fs::write(in_worktree(&run, "draft"), "mine").unwrap();
    std::fs::remove_file(in_worktree(&run, ".git")).unwrap();
    let ended = shop.json(&["approve", id(&run), "ask"], 0);
    let (_, aside) = ended["warnings"][0].as_str().unwrap().split_once("What it held is in ").unwrap();
    assert_eq!(std::fs::read_to_string(format!("{}/draft", aside.trim_end_matches('.'))).unwrap(), "mine");
}

#[test]
fn a_run_says_that_it_lacks_what_was_not_committed() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    let pipeline = "worktree: true\nstages: { read: { run: cat README.md } }";
    assert_eq!(shop.run(pipeline, 0)["warnings"], json!([]));
    shop.write("README.md", "Edited.\n");
    let run = shop.run(pipeline, 0);
    assert_eq!(stage(&run, "read")["output"], "A project.");
    assert_holds(&run["warnings"], "not committed");
}

#[test]
fn outside_a_repository_nothing_is_started() {
    let shop = Workshop::new(TestStore::sqlite());
    assert_eq!(shop.run(PIPELINE, 2)["error"]["code"], "worktree_unavailable");
    assert_eq!(shop.json(&["runs"], 0)["runs"], json!([]));
}
