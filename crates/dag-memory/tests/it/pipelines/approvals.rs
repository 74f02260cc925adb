//! Approvals, hooks, and runs that take turns.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, eventually};
use serde_json::{Value, json};

use super::{FILE, Workshop, assert_holds, id, stage, statuses};

const PIPELINE: &str = r#"concurrency: skip
on_waiting: cat >waiting.json
on_failure: cat >failed.json
stages:
  build: { run: echo v2 }
  gate: { needs: build, approval: "Ship {{ stages.build.output }}?" }
  ship: { needs: gate, run: cat, stdin: "{{ stages.gate.output.comment }}" }
"#;

on_both_back_ends!(
    an_approval_waits_in_the_store_for_the_definition_as_it_stood,
    an_answer_reaches_a_run_that_is_still_going
);

async fn an_approval_waits_in_the_store_for_the_definition_as_it_stood(store: TestStore) {
    let shop = Workshop::new(store);
    let told = |file| serde_json::from_str::<Value>(&shop.read(file)).unwrap();
    let run = shop.run(PIPELINE, 3);
    assert_eq!(stage(&told("waiting.json"), "gate")["question"], "Ship v2?");
    let skipped = shop.run(PIPELINE, 0);
    assert_eq!((&skipped["skipped"], id(&skipped)), (&json!(true), id(&run)));

    assert_eq!(shop.json(&["approve", id(&run), "ship"], 2)["error"]["code"], "not_waiting");
    assert_eq!(shop.json(&["approve", id(&run), "gate", "--role", "agent"], 2)["error"]["code"], "forbidden");
    assert_eq!(shop.json(&["approve", id(&run), "gate", "--dry-run"], 0)["status"], "waiting");
    shop.write(FILE, &PIPELINE.replace("run: cat", "run: echo swapped"));
    let approved = shop.json(&["approve", id(&run), "gate", "-m", "Looks right", "--as", "ada"], 0);
    assert_eq!(stage(&approved, "ship")["output"], "Looks right");
    let decision = &stage(&approved, "gate")["decision"];
    assert_eq!([&decision["by"], &decision["confirmed_via"]], ["ada", "caller"]);
    assert!(!shop.path("failed.json").exists());

    // The edit below the gate was never approved, so taking it up asks again.
    assert_eq!(statuses(&shop.json(&["resume", id(&run)], 3)), "build succeeded, gate waiting, ship pending");
    let rejected = shop.json(&["reject", id(&run), "gate", "-m", "Not that"], 1);
    assert_eq!(statuses(&rejected), "build succeeded, gate failed, ship skipped");
    assert_holds(&told("failed.json")["error"], "Not that");
}

async fn an_answer_reaches_a_run_that_is_still_going(store: TestStore) {
    let shop = Workshop::new(store);
    let pipeline = "on_waiting: echo asked >asked
stages:
  slow: { run: 'until test -f shipped; do sleep 0.02; done' }
  gate: { approval: Go? }
  ship: { needs: gate, run: touch shipped }";
    shop.write(FILE, pipeline);
    let mut owner = shop.start(&["run", "job"]);
    shop.await_file("asked").await;
    assert_eq!(shop.json(&["approve", &shop.newest_run(), "gate"], 0)["status"], "succeeded");
    assert_eq!(owner.0.wait().unwrap().code(), Some(0));
}

#[tokio::test]
async fn a_lock_is_shared_by_items_and_by_runs() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(FILE, "stages:\n  a: { for_each: [1, 2, 3], lock: db, run: mkdir busy && sleep 0.05 && rmdir busy }");
    let mut runs = [shop.start(&["run", "job"]), shop.start(&["run", "job"])];
    for run in &mut runs {
        assert_eq!(eventually("a run", async || run.0.try_wait().unwrap()).await.code(), Some(0));
    }
}
