//! A run survives `kill -9` at any point, and a resume repeats only what it has to.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader};
use std::time::Duration;

use dag_memory::{Config, DagMemory, Embeddings};
use mcp_core::testing::TestStore;
use mcp_core::{Server, on_both_back_ends, params};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{FILE, Workshop, assert_holds, id, stage, statuses};

const RUNS: u64 = 10;
const KILLS_A_RUN: usize = 5;
const STEPS: usize = 20;

/// Each step signs the ledger as `stage kind item round`, and leaves a grandchild behind.
const STEP: &str = r#"echo "$STAGE_NAME $1 ${ITEM:-0} $ROUND" >>"$HOME/ledger"
sleep 600 >/dev/null 2>&1 &
echo $$ $! >>"$HOME/pids""#;

const PIPELINE: &str = r#"max_parallel: 3
x-env: &env { ROUND: "{{ round }}" }
agents:
  worker: { command: [sh, -c, '. step-of; cat >/dev/null; [ -z "$BRANCH" ] || echo "$STAGE_NAME $ROUND" >>work.txt; echo $ROUND', agent, agent] }
stages:
  list: { run: 'step command; echo "[0, 1, 2, 3, 4, 5, 6]"', output_schema: { type: array }, env: *env }
  each:
    needs: list
    for_each: stages.list.output
    run: step command; echo "item $ITEM"
    env: { <<: *env, ITEM: "{{ item }}" }
  fix: &fix
    needs: list
    agent: worker
    prompt: Fix it
    until: step check; test "$(cat)" = 3
    env: { <<: *env, BRANCH: "{{ run.branch | default('') }}" }
  polish: { <<: *fix, needs: fix, until: 'step check; test "$(cat)" = 2' }
  join: { needs: [each, polish], run: step command; cat, stdin: "{{ stages.each.output }} {{ stages.fix.output }}", env: *env }
  last: { needs: join, run: 'step command; until test -f "$HOME/go"; do sleep 0.02; done; cat work.txt 2>/dev/null || true', env: *env }
"#;

on_both_back_ends!(fifty_kills_repeat_nothing_that_had_finished, an_edited_stage_runs_again_with_all_below_it);

async fn fifty_kills_repeat_nothing_that_had_finished(store: TestStore) {
    let shop = Workshop::with_repository(store);
    shop.script("../bin/step", STEP);
    shop.write("../bin/step-of", STEP);
    let mut config = Config::new(shop.store.location().clone());
    config.search.embeddings = Embeddings::Off;
    let server = DagMemory::open(config).await.unwrap();
    for (worktree, seeds) in [(false, 0..RUNS - 2), (true, RUNS - 2..RUNS)] {
        shop.write("../ledger", "");
        shop.write("../go", "");
        let undisturbed = shop.run(&format!("worktree: {worktree}\n{PIPELINE}"), 0);
        assert_eq!(shop.read("../ledger").lines().count(), STEPS);
        assert_eq!(
            stage(&undisturbed, "last")["output"],
            if worktree { "fix 1\nfix 2\nfix 3\npolish 1\npolish 2" } else { "" }
        );
        for seed in seeds {
            assert_eq!(result(&disturbed(&shop, &server, seed).await), result(&undisturbed), "seed {seed}");
        }
    }
}

/// Kills a run and then each of its resumes, and lets the last resume finish.
async fn disturbed(shop: &Workshop, server: &DagMemory, seed: u64) -> Value {
    let mut random = StdRng::seed_from_u64(seed);
    let mut points: Vec<usize> = (0..KILLS_A_RUN).map(|_| random.random_range(0..=STEPS)).collect();
    points.sort_unstable();
    ["../ledger", "../pids"].iter().for_each(|file| shop.write(file, ""));
    // The last stage cannot end without this file, so every kill meets a live process.
    std::fs::remove_file(shop.path("../go")).unwrap();
    let (mut run, mut finished_by_line) = (String::new(), Vec::new());
    for point in points {
        let mut owner = shop.start(&if run.is_empty() { ["run", "job"] } else { ["resume", &run] });
        let mut progress = BufReader::new(owner.0.stderr.take().unwrap());
        let mut heading = String::new();
        progress.read_line(&mut heading).unwrap();
        run = heading.trim().strip_prefix("job, run ").unwrap_or_else(|| panic!("seed {seed}: {heading}")).to_owned();
        while shop.read("../ledger").lines().count() < point && owner.0.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(500));
        }
        std::thread::sleep(Duration::from_micros(random.random_range(0..15_000)));
        drop(owner);
        shop.await_deaths("../pids").await;
        let status = async || (shop.json(&["show", &run], 0)["status"] == "interrupted").then_some(());
        mcp_core::testing::eventually("the run to show as interrupted", status).await;
        finished_by_line.push((shop.read("../ledger").lines().count(), finished_steps(server, &run).await));
    }
    shop.write("../go", "");
    let ended = shop.json(&["resume", &run], 0);
    let ledger = shop.read("../ledger");
    assert_eq!(result(&shop.json(&["resume", &run], 0)), result(&ended));
    assert_eq!(shop.read("../ledger"), ledger, "a second resume has nothing to do");
    shop.await_deaths("../pids").await;

    for (line, finished) in finished_by_line {
        let repeated: Vec<_> = ledger.lines().skip(line).filter(|step| finished.contains(*step)).collect();
        assert!(repeated.is_empty(), "seed {seed} repeated {repeated:?} after line {line} of\n{ledger}");
    }
    assert_eq!(finished_steps(server, &run).await, ledger.lines().map(str::to_owned).collect());
    assert_never_went_back(&ledger, seed);
    ended
}

/// The steps that the store has as ended, in the ledger's words.
async fn finished_steps(server: &DagMemory, run: &str) -> BTreeSet<String> {
    let sql = "SELECT stage, record FROM dag_steps WHERE run_id = $1";
    let rows = server.store().read().await.unwrap().all(sql, params![run]).await.unwrap();
    let steps = rows.iter().map(|row| (row.get::<String>("stage").unwrap(), row.json::<Value>("record").unwrap()));
    steps
        .filter(|(_, step)| !step["finished_at"].is_null() && step["kind"] != "checkpoint")
        .map(|(stage, step)| {
            format!(
                "{stage} {} {} {}",
                step["kind"].as_str().unwrap(),
                step["item"].as_u64().unwrap_or(0),
                step["round"]
            )
        })
        .collect()
}

/// Without asking the store: a step that another has followed is never begun again, and a kill costs only the steps
/// that were running.
fn assert_never_went_back(ledger: &str, seed: u64) {
    let along_the_chain = |line: &str| {
        let words: Vec<&str> = line.split(' ').collect();
        let stage = ["list", "fix", "polish", "join", "last"].iter().position(|name| *name == words[0])?;
        Some((stage, words[3].to_owned(), words[1] == "check"))
    };
    assert!(ledger.lines().filter_map(along_the_chain).is_sorted(), "seed {seed}:\n{ledger}");
    assert!(ledger.lines().count() <= STEPS + 3 * KILLS_A_RUN, "seed {seed}:\n{ledger}");
}

fn result(run: &Value) -> Value {
    let essence =
        |stage: &Value| json!([stage["name"], stage["status"], stage["output"], stage["attempts"], stage["rounds"]]);
    json!([
        run["status"],
        run["worktree"]["diffstat"],
        run["stages"].as_array().unwrap().iter().map(essence).collect::<Value>()
    ])
}

async fn an_edited_stage_runs_again_with_all_below_it(store: TestStore) {
    let shop = Workshop::new(store);
    let pipeline = "inputs: { word: { default: one } }
x-sign: &sign { run: echo $STAGE_NAME >>ledger }
stages:
  top: { <<: *sign }
  middle: { <<: *sign, needs: top, env: { EDIT: before } }
  side: { <<: *sign, needs: top, stdin: '{{ inputs.word }}' }
  bottom: { <<: *sign, needs: middle }";
    let run = shop.run(pipeline, 0);
    let ran_by = |arguments: &[&str]| {
        shop.write("ledger", "");
        shop.json(&[&["resume", id(&run)], arguments].concat(), 0);
        let mut counts = HashMap::new();
        shop.read("ledger").lines().for_each(|stage| *counts.entry(stage.to_owned()).or_insert(0) += 1);
        json!(counts)
    };
    shop.write(FILE, &format!("# Only a comment is new.\n{pipeline}"));
    assert_eq!(ran_by(&[]), json!({}));
    shop.write(FILE, &pipeline.replace("before", "after"));
    assert_eq!(ran_by(&[]), json!({"middle": 1, "bottom": 1}));
    assert_eq!(ran_by(&["--input", "word=two"]), json!({"side": 1}));
    assert_eq!(ran_by(&["--from", "middle"]), json!({"middle": 1, "bottom": 1}));
    assert_holds(&shop.json(&["resume", id(&run), "--from", "midle"], 2)["error"]["recovery"], "middle");
}

#[tokio::test]
async fn one_process_owns_a_run_and_an_interrupt_cancels_it() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(
        FILE,
        "stages:\n  a: { run: echo a }\n  b: { needs: a, run: 'test -f pids || { echo $$ >pids; sleep 600; }' }",
    );
    let mut owner = shop.start(&["run", "job"]);
    shop.await_file("pids").await;
    let run = shop.newest_run();
    assert_eq!(shop.json(&["resume", &run], 2)["error"]["code"], "run_active");

    mcp_core::testing::run(std::process::Command::new("sh").arg("-c").arg(format!("kill -INT {}", owner.0.id())))
        .success();
    assert_eq!(owner.0.wait().unwrap().code(), Some(1));
    shop.await_deaths("pids").await;
    assert_eq!(statuses(&shop.json(&["show", &run[..5]], 0)), "a succeeded, b cancelled");
    assert_eq!(statuses(&shop.json(&["resume", &run], 0)), "a succeeded, b succeeded");
}
