//! Lists a project's runs.

use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::{Caller, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::roles::WATCH;
use crate::run::store::approvals;
use crate::run::store::{self, RunFilter};
use crate::run::{RunSummary, Runner};
use crate::status::RunStatus;

/// Which runs to list.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListRuns {
    /// Only runs of this pipeline.
    #[schemars(length(max = 255))]
    pub pipeline: Option<String>,
    /// Only runs that stand so.
    pub status: Option<RunStatus>,
    /// Only runs that have, or do not have, an open question. Such a run may still be `running` other stages.
    pub needs_approval: Option<bool>,
    /// Only runs that a person did, or did not, reject. Such a run has the status `failed`.
    pub rejected: Option<bool>,
    /// The most runs to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Cursor>,
}

/// A page of runs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunList {
    /// The newest first.
    pub runs: Vec<RunSummary>,
    /// Where the list goes on.
    #[serde(flatten)]
    pub paging: Paging,
}

impl Runner {
    /// The project's runs, newest first.
    pub async fn list_runs(&self, caller: &Caller, request: ListRuns) -> Result<RunList> {
        caller.require(WATCH)?;
        let request = arguments::validated(request)?;
        let filter =
            RunFilter { project: self.project(caller), pipeline: request.pipeline.as_deref(), status: request.status };
        let also = approvals::condition(request.needs_approval, request.rejected);
        let listing =
            Listing::new("run_list", &(&filter, &also)).if_empty(match (filter.pipeline, filter.status, &also) {
                (None, None, None) => "This project has no runs yet. Call pipeline_list to see what can be run.",
                _ => "No run passes these filters. Try without them.",
            });
        let after = listing.position(request.cursor.as_ref())?;
        self.mark_interrupted_runs(filter.project).await?;
        let mut connection = self.store().snapshot().await?;
        let also = also.as_deref();
        let total = store::count(&mut connection, &filter, also).await?;
        let rows = store::list_where(&mut connection, &filter, also, after, request.limit.get() + 1).await?;
        let position = |last: &RunSummary| (last.created_at.timestamp_millis(), last.run_id.clone());
        let mut summaries = Vec::new();
        for row in &rows {
            summaries.push(RunSummary::of(row, approvals::flags(&mut connection, row).await?));
        }
        let (runs, paging) = listing.page(summaries, request.limit.get(), total, position);
        Ok(RunList { runs, paging })
    }

    /// What a run was given, on one line, so that a list can tell it from other runs of its pipeline.
    #[cfg(feature = "web")]
    pub(crate) async fn inputs_in_brief(&self, caller: &Caller, id: &str) -> Result<String> {
        const MOST_INPUTS: usize = 5;
        const VALUE_BYTES: usize = 120;
        caller.require(WATCH)?;
        let inputs = store::small_inputs(&mut self.store().read().await?, self.project(caller), id).await?;
        let brief = inputs.into_iter().filter(|(_, value)| !value.is_null() && value != "").map(|(name, value)| {
            format!("{name}: {}", crate::text::excerpt::start(&crate::text::as_text(&value), VALUE_BYTES))
        });
        Ok(brief.take(MOST_INPUTS).collect::<Vec<_>>().join(" · "))
    }
}
