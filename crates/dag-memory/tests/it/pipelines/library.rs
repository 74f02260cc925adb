//! The runner as a library, with another executor behind it.

use std::sync::Arc;

use dag_memory::execute::{
    Answer, Cost, Ending, Execution, Executor, Job, LocalExecutor, Outcome, Pipe, Step, StepContext,
};
use dag_memory::run::{ApproveRun, GetRun, ResumeRun, RunStatus, Runner, RunnerConfig, StartRun, Verdict};
use dag_memory::{Caller, Config, DagMemory, Embeddings, codes};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use super::{FILE, Workshop, assert_holds, id, statuses};

/// Shouts a command's input back, at a price that is no number. It leaves `cat` to the usual executor.
struct Shouting;

impl Executor for Shouting {
    fn execute<'a>(&'a self, step: &'a Step, context: &'a mut StepContext) -> Execution<'a> {
        Box::pin(async move {
            let Job::Command { script, stdin, .. } = &step.job else {
                return Outcome::new(Ending::failed("Only commands."));
            };
            if script == "cat" {
                return LocalExecutor::new().execute(step, context).await;
            }
            assert!(!format!("{context:?}").contains("DAG_MEMORY_DB"));
            context.log.write(Pipe::Stdout, script.as_bytes()).await;
            let mut outcome = Outcome::new(Ending::Done(Answer::Text(stdin.to_uppercase())));
            outcome.cost = Cost::Usd(f64::NAN);
            outcome
        })
    }
}

/// Does what [`Shouting`] does, under a name of its own.
struct Namesake;

impl Executor for Namesake {
    fn execute<'a>(&'a self, step: &'a Step, context: &'a mut StepContext) -> Execution<'a> {
        Shouting.execute(step, context)
    }

    fn name(&self) -> &str {
        "namesake"
    }
}

const GATED: &str = "on_failure: touch hooked
stages:
  gate: { approval: Go? }
  ship: { needs: gate, run: touch ran }
  tidy: { needs: gate, always: true, run: touch ran }";

on_both_back_ends!(another_executor_runs_the_same_schedule);

async fn open(shop: &Workshop, executor: Arc<dyn Executor>) -> DagMemory {
    let mut config = Config::new(shop.store.location().clone());
    (config.search.embeddings, config.runner) = (Embeddings::Off, RunnerConfig::new(shop.path("")));
    // With PostgreSQL, the working files would otherwise go to the real data folder.
    config.runner.working_files = Some(shop.path("../working"));
    config.runner.executor = Some(executor);
    DagMemory::open(config).await.unwrap()
}

async fn in_foreground(shop: &Workshop, executor: Arc<dyn Executor>) -> Runner {
    open(shop, executor).await.runner().in_foreground(|_| {})
}

#[tokio::test]
async fn a_run_begun_under_an_executor_goes_on_under_no_other() {
    let (shop, owner) = (Workshop::new(TestStore::sqlite()), Caller::owner());
    shop.write(FILE, GATED);
    let runner = in_foreground(&shop, Arc::new(Shouting)).await;
    for route in ["approve", "reject", "detached", "tool"] {
        let run = runner.start(&owner, StartRun::new("job")).await.unwrap().run_id;
        let told = match route {
            "detached" => shop.dag(&["approve", &run, "gate", "--detach"]).stdout,
            "tool" => shop.call("run_approve", json!({"run_id": run, "stage": "gate"})).to_string(),
            command => shop.dag(&[command, &run, "gate"]).stderr,
        };
        assert_holds(&told, "have that program resume it");
        assert_eq!(shop.json(&["resume", &run], 2)["error"]["code"], "other_executor");
        assert_eq!(shop.json(&["resume", &run, "--detach"], 2)["error"]["code"], "other_executor");
        assert_eq!(shop.call("run_resume", json!({"run_id": run}))["error"]["code"], "other_executor");
        let namesake = in_foreground(&shop, Arc::new(Namesake)).await;
        assert!(namesake.resume(&owner, ResumeRun::new(&run)).await.unwrap_err().is(codes::OTHER_EXECUTOR));
        let shown = shop.json(&["show", &run], 0);
        assert_eq!([&shown["status"], &shown["executor"]], ["interrupted", "custom"]);
        assert!(!shop.dag(&["show", &run]).stdout.contains("dag-memory resume"));
        assert!(!shop.path("hooked").exists());

        runner.resume(&owner, ResumeRun::new(&run)).await.unwrap();
        let ended = if route == "reject" { "gate failed, ship skipped" } else { "gate succeeded, ship succeeded" };
        assert_eq!(statuses(&shop.json(&["show", &run], 0)), format!("{ended}, tidy succeeded"));
        assert_eq!(std::fs::remove_file(shop.path("hooked")).is_ok(), route == "reject");
        assert!(!shop.path("ran").exists());
    }
}

#[tokio::test]
async fn a_run_begun_in_the_local_shell_stays_there() {
    let (shop, owner) = (Workshop::new(TestStore::sqlite()), Caller::owner());
    let run = shop.run(GATED, 3);
    let answer = ApproveRun::new(id(&run), "gate", Verdict::Approve);
    let receipt = in_foreground(&shop, Arc::new(Shouting)).await.approve(&owner, answer).await.unwrap();
    assert_eq!(receipt.status, RunStatus::Interrupted);
    assert_holds(&receipt.message, &format!("dag-memory resume {}", id(&run)));
    let local = in_foreground(&shop, Arc::new(LocalExecutor::new())).await;
    assert_eq!(local.resume(&owner, ResumeRun::new(id(&run))).await.unwrap().status, RunStatus::Succeeded);
    assert!(shop.path("ran").exists());
}

async fn another_executor_runs_the_same_schedule(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write(
        FILE,
        "stages:\n  a: { run: touch ran, stdin: hi }\n  b: { needs: a, run: cat, stdin: '{{ stages.a.output }} you' }",
    );
    let server = open(&shop, Arc::new(Shouting)).await;
    let runner = server.runner();
    let mut request = GetRun::new(runner.start(&Caller::owner(), StartRun::new("job")).await.unwrap().run_id);
    request.wait_secs = 50;
    let run = runner.get(&Caller::owner(), request).await.unwrap().run;
    assert_eq!((run.summary.status, run.stages[1].output.as_str()), (RunStatus::Succeeded, Some("HI you")));
    assert_eq!(run.summary.cost_usd, None);
    assert!(!shop.path("ran").exists());

    server.close().await;
    let refusal = runner.get(&Caller::owner(), GetRun::new(run.summary.run_id)).await.unwrap_err();
    assert!(refusal.message().contains("has been closed"), "{refusal}");
}
