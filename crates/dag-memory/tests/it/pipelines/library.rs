//! The runner as a library, with another executor behind it.

use std::sync::Arc;

use dag_memory::execute::{
    Answer, Cost, Ending, Execution, Executor, Job, LocalExecutor, Outcome, Pipe, Step, StepContext,
};
use dag_memory::run::{GetRun, RunStatus, RunnerConfig, StartRun};
use dag_memory::{Caller, Config, DagMemory, Embeddings};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;

use super::{FILE, Workshop};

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

on_both_back_ends!(another_executor_runs_the_same_schedule);

async fn another_executor_runs_the_same_schedule(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write(
        FILE,
        "stages:\n  a: { run: touch ran, stdin: hi }\n  b: { needs: a, run: cat, stdin: '{{ stages.a.output }} you' }",
    );
    let mut config = Config::new(shop.store.location().clone());
    (config.search.embeddings, config.runner) = (Embeddings::Off, RunnerConfig::new(shop.path("")));
    // With PostgreSQL, the working files would otherwise go to the real data folder.
    config.runner.working_files = Some(shop.path("../working"));
    config.runner.executor = Some(Arc::new(Shouting));
    let server = DagMemory::open(config).await.unwrap();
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
