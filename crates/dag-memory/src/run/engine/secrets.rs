//! Gathers the values that a run must never show, and hands them to the memory servers that its stages start.

use mcp_core::Result;
use mcp_core::store::Connection;
use serde_json::{Map, Value};

use crate::pipeline::{Action, McpServer, Pipeline};
use crate::redaction::{Secrets, secrets_in_fields, secrets_in_variable};
use crate::run::Runner;
use crate::run::store::{self, RunRow, progress};
use crate::scheduler::{RunState, TaskRecord, secrets_of_run};

impl Runner {
    /// The secrets in the environment that stages inherit.
    pub(in crate::run) fn own_secrets(&self) -> Secrets {
        let more = self.config.env.iter().flat_map(|(name, value)| secrets_in_variable(name, value));
        Secrets::of_process().with(more.collect())
    }

    /// All the secrets that are known before the run continues. `earlier` are those in its previous inputs.
    pub(in crate::run) fn secrets_for(
        &self,
        pipeline: &Pipeline,
        inputs: &Map<String, Value>,
        state: &RunState,
        earlier: Vec<String>,
    ) -> Secrets {
        let bearer_tokens = pipeline.stages.iter().filter_map(|stage| match &stage.action {
            Action::Mcp { server: McpServer::Url { token_env: Some(name), .. }, .. } => std::env::var(name).ok(),
            _ => None,
        });
        let bearer_tokens = bearer_tokens.flat_map(|token| secrets_in_variable("token", &token)).collect();
        let all = [earlier, bearer_tokens, secrets_in_fields(inputs), secrets_of_run(pipeline, inputs, state)];
        self.own_secrets().with(all.concat())
    }

    /// The secrets in the stored inputs and outputs of a run that this process does not own, and those in our
    /// environment.
    pub(in crate::run) async fn stored_secrets(&self, connection: &mut Connection, run: &RunRow) -> Result<Secrets> {
        let mut values = run.workspace.secrets_in(&store::inputs(connection, &run.id).await?);
        let tasks = progress::tasks(connection, &run.id, progress::Load::All).await?;
        values.extend(tasks.values().flat_map(|tasks| tasks.values()).flat_map(TaskRecord::secrets));
        Ok(self.own_secrets().with(values))
    }
}
