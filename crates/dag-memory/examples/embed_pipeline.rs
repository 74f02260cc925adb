//! The engine as a library, with an executor of its own:
//! `cargo run -p dag-memory --example embed_pipeline --no-default-features`.

use std::sync::Arc;

use dag_memory::execute::{Answer, Ending, Execution, Executor, Job, Outcome, Step, StepContext};
use dag_memory::run::{PipelineFile, RunEvent};
use dag_memory::{Caller, Config, DagMemory, Embeddings};

const PIPELINE: &str = "stages:
  each: { for_each: [one, two], run: shout, stdin: '{{ item }}' }
  all: { needs: each, run: shout, stdin: \"{{ stages.each.output | join(' and ') }}\" }";

/// Does the work in this process, and starts no program.
struct InProcess;

impl Executor for InProcess {
    fn execute<'a>(&'a self, step: &'a Step, _: &'a mut StepContext) -> Execution<'a> {
        let ending = match &step.job {
            Job::Command { script, stdin, .. } if script == "shout" => Ending::Done(Answer::Text(stdin.to_uppercase())),
            _ => Ending::failed("This executor can only shout."),
        };
        Box::pin(async { Outcome::new(ending) })
    }
}

#[tokio::main]
#[expect(clippy::print_stdout, reason = "an example prints")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("shout.yaml"), PIPELINE)?;
    let mut config = Config::new(folder.path().join("runs.db"));
    config.search.embeddings = Embeddings::Off;
    config.runner.executor = Some(Arc::new(InProcess));
    let runner = DagMemory::open(config).await?.runner().in_foreground(|event| {
        if let RunEvent::Stage { name, status, .. } = event {
            println!("{name}: {}", status.as_str());
        }
    });

    let file = PipelineFile::read(folder.path().join("shout.yaml"))?;
    let receipt = runner.start_file(&Caller::owner(), &file, &Default::default()).await?;
    println!("{}", runner.report(&Caller::owner(), &receipt.run_id).await?.stages[1].output);
    Ok(())
}
