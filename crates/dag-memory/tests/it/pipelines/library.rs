//! The runner as a library, with another executor behind it.

use std::sync::Arc;

use dag_memory::execute::{Answer, Ending, Executor, Job, Outcome, Pipe, Step, StepContext};
use dag_memory::run::{GetRun, RunStatus, RunnerConfig, StartRun};
use dag_memory::{Caller, Config, DagMemory, Embeddings};
use futures_util::future::BoxFuture;
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;

use super::{FILE, Workshop};

/// Shouts a command's input back, and starts no program.
struct Shouting;

impl Executor for Shouting {
    fn execute<'a>(&'a self, step: &'a Step, context: &'a mut StepContext) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let Job::Command { script, stdin } = &step.job else {
                return Outcome::new(Ending::failed("Only commands."));
            };
            context.log.write(Pipe::Stdout, script.as_bytes()).await;
            Outcome::new(Ending::Done(Answer::Text(stdin.to_uppercase())))
        })
    }
}

on_both_back_ends!(another_executor_runs_the_same_schedule);

async fn another_executor_runs_the_same_schedule(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write(
        FILE,
        "stages:\n  a: { run: touch ran, stdin: hi }\n  b: { needs: a, run: x, stdin: '{{ stages.a.output }} you' }",
    );
    let mut config = Config::new(shop.store.location().clone());
    (config.search.embeddings, config.runner) = (Embeddings::Off, RunnerConfig::new(shop.path("")));
    // With PostgreSQL, the working files would otherwise go to the real data folder.
    config.runner.working_files = Some(shop.path("../working"));
    let runner = DagMemory::open(&config).await.unwrap().runner().clone().with_executor(Arc::new(Shouting));
    let mut request = GetRun::new(runner.start(&Caller::owner(), StartRun::new("job")).await.unwrap().run_id);
    request.wait_secs = 50;
    let run = runner.get(&Caller::owner(), request).await.unwrap().run;
    assert_eq!((run.summary.status, run.stages[1].output.as_str()), (RunStatus::Succeeded, Some("HI YOU")));
    assert!(!shop.path("ran").exists());
}
