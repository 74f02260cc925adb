//! Which pipeline, stage and run a memory is recorded as coming from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MAX_NAME_CHARS;

/// The stage that a process works for, if any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pipeline: Option<String>,
    stage: Option<String>,
    run_id: Option<String>,
}

/// Where `pipeline` and `stage` came from. If they differ, it is the first of these that gave either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ContextSource {
    /// The call's arguments.
    Argument,
    /// The variables `PIPELINE_NAME` and `STAGE_NAME`.
    Environment,
    /// Neither, so they are `manual` and `agent`.
    Default,
}

/// The origin of one call, once its arguments, the environment and the defaults have been weighed.
pub(super) struct ResolvedOrigin {
    pub(super) pipeline: String,
    pub(super) stage: String,
    pub(super) run_id: Option<String>,
    pub(super) source: ContextSource,
    pub(super) warning: Option<String>,
}

impl Origin {
    /// A stage of a run.
    pub fn new(pipeline: impl Into<String>, stage: impl Into<String>, run_id: impl Into<String>) -> Self {
        Self { pipeline: Some(pipeline.into()), stage: Some(stage.into()), run_id: Some(run_id.into()) }
    }

    /// What `PIPELINE_NAME`, `STAGE_NAME` and `DAG_MEMORY_RUN_ID` say.
    pub fn from_environment() -> Self {
        let [pipeline, stage, run_id] = ["PIPELINE_NAME", "STAGE_NAME", "DAG_MEMORY_RUN_ID"].map(|name| {
            let value = std::env::var(name).ok().and_then(|value| name_in(Some(&value)))?;
            // A client that was told to pass on a variable that is not set passes the reference itself.
            Some(value.chars().take(MAX_NAME_CHARS).collect()).filter(|_| !value.starts_with("${"))
        });
        Self { pipeline, stage, run_id }
    }

    pub(super) fn resolve(&self, pipeline: Option<&str>, stage: Option<&str>) -> ResolvedOrigin {
        let (pipeline, stage) = (name_in(pipeline), name_in(stage));
        let source = if pipeline.is_some() || stage.is_some() {
            ContextSource::Argument
        } else if self.pipeline.is_some() || self.stage.is_some() {
            ContextSource::Environment
        } else {
            ContextSource::Default
        };
        let (pipeline, stage) = (pipeline.or_else(|| self.pipeline.clone()), stage.or_else(|| self.stage.clone()));
        let warning = (self.run_id.is_some() && (pipeline.is_none() || stage.is_none())).then(|| {
            "This is part of a run, but PIPELINE_NAME or STAGE_NAME did not reach the server, so the stage will not \
             recall this memory. Pass `pipeline` and `stage`."
                .to_owned()
        });
        let (pipeline, stage) = (pipeline.unwrap_or_else(|| "manual".into()), stage.unwrap_or_else(|| "agent".into()));
        ResolvedOrigin { pipeline, stage, run_id: self.run_id.clone(), source, warning }
    }
}

/// A name without the space around it; none if it is blank.
pub(super) fn name_in(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned)
}
