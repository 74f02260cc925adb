//! Runs `on_waiting` and `on_failure`.

use std::time::Duration;

use mcp_core::{Caller, Result};

use crate::execute::local::script;
use crate::pipeline::Script;
use crate::redaction::Secrets;
use crate::roles;
use crate::run::store::{self, RunRow};
use crate::run::{Runner, reread};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const WARNINGS_KEPT: usize = 20;

/// Runs `script` with the run's JSON on stdin. A hook that fails changes nothing but the run's warnings.
pub(in crate::run) async fn fire(runner: Runner, run: RunRow, key: &'static str, script: Script, secrets: Secrets) {
    if let Err(error) = try_fire(&runner, &run, key, &script, &secrets).await {
        tracing::warn!("`{key}` could not be run: {}", error.message());
    }
}

async fn try_fire(runner: &Runner, run: &RunRow, key: &str, script: &Script, secrets: &Secrets) -> Result<()> {
    let report = runner.report(&Caller::owner().in_project(&run.project), &run.id).await?;
    let ran = async {
        let (hook, _file) = script::program(&script.text, &script.shell, &run.workspace.origin, &std::env::temp_dir())
            .map_err(|cause| format!("Its script could not be written: {cause}."))?;
        let hook = hook
            .stdin(format!("{}\n", serde_json::json!(report)))
            .envs(runner.environment(run, key, roles::READER))
            .current_dir(&run.workspace.origin)
            .time_limit(TIME_LIMIT)
            .discard_stdout();
        hook.run().await.map_err(|cause| cause.to_string())
    };
    let warning = match ran.await {
        Ok(output) if output.ending.is_success() => return Ok(()),
        Ok(output) => format!("`{key}` {}. {}", output.ending, secrets.last_words(&output)),
        Err(cause) => format!("`{key}` did not start. {cause}"),
    };
    let mut transaction = runner.store().write(&store::scope(&run.id)).await?;
    let mut run = reread(&mut transaction, &run.id).await?;
    run.warnings.push(secrets.redact(warning.trim()));
    run.warnings.drain(..run.warnings.len().saturating_sub(WARNINGS_KEPT));
    store::put(&mut transaction, &run).await?;
    transaction.commit().await
}
