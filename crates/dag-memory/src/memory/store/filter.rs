//! Which memories a list or a search keeps to, as an SQL condition.

use mcp_core::store::Param;
use serde::Serialize;

use crate::memory::origin::name_in;
use crate::memory::{Category, RunHistory};

#[derive(Clone, Debug, Default, Serialize)]
pub(in crate::memory) struct MemoryFilter<'a> {
    pub(in crate::memory) project: &'a str,
    pub(in crate::memory) id: Option<i64>,
    pub(in crate::memory) category: Option<Category>,
    pub(in crate::memory) pipeline: Option<String>,
    pub(in crate::memory) stage: Option<String>,
    /// In lower case.
    pub(in crate::memory) tags: Vec<String>,
    pub(in crate::memory) include_superseded: bool,
    /// Leaves out a memory that only rejected runs added or confirmed. If it superseded an older one, that counts
    /// again.
    pub(in crate::memory) without_rejected: bool,
}

impl<'a> MemoryFilter<'a> {
    /// The active memories that a pipeline or a stage added or confirmed; with neither, all the project's.
    pub(in crate::memory) fn of_stage(project: &'a str, pipeline: Option<&str>, stage: Option<&str>) -> Self {
        Self { project, pipeline: name_in(pipeline), stage: name_in(stage), ..Self::default() }
    }

    /// Whether the caller asked for less than the whole project.
    pub(in crate::memory) fn is_narrow(&self) -> bool {
        let is_by_origin = self.pipeline.is_some() || self.stage.is_some();
        is_by_origin || self.id.is_some() || self.category.is_some() || !self.tags.is_empty()
    }

    /// A condition on `dag_memories m`, and its parameters, which follow `first`.
    pub(super) fn condition(&self, runs: &dyn RunHistory, first: &[Param<'_>]) -> (String, Vec<Param<'static>>) {
        let mut values: Vec<_> = first.iter().cloned().map(Param::into_owned).collect();
        let mut bind = |value: Param<'static>| {
            values.push(value);
            format!("${}", values.len())
        };
        let text = |text: &str| Param::Text(Some(text.to_owned().into()));
        let mut parts = vec![format!("m.project = {}", bind(text(self.project)))];
        parts.extend(self.id.map(|id| format!("m.id = {}", bind(Param::Integer(Some(id))))));
        parts.extend(self.category.map(|category| format!("m.category = {}", bind(text(&category.to_string())))));
        for tag in &self.tags {
            parts.push(format!(
                "EXISTS (SELECT 1 FROM dag_memory_tags WHERE memory_id = m.id AND tag = {})",
                bind(text(tag))
            ));
        }
        let origin = [("pipeline", &self.pipeline), ("stage", &self.stage)].into_iter();
        let origin: Vec<_> =
            origin.filter_map(|(column, name)| Some(format!("{column} = {}", bind(text(name.as_ref()?))))).collect();
        if !origin.is_empty() {
            parts.push(format!(
                "(m.{} OR {})",
                origin.join(" AND m."),
                confirmed("m", &format!("c.{}", origin.join(" AND c.")))
            ));
        }
        if self.without_rejected {
            let is_replaced_by_rejected = format!(
                "EXISTS (SELECT 1 FROM dag_memories newer WHERE newer.id = m.superseded_by \
                 AND newer.superseded_by IS NULL AND {})",
                only_from_rejected_runs(runs, "newer")
            );
            parts.push(format!("(m.superseded_by IS NULL OR {is_replaced_by_rejected})"));
            parts.push(format!("NOT ({})", only_from_rejected_runs(runs, "m")));
        } else if !self.include_superseded {
            parts.push("m.superseded_by IS NULL".to_owned());
        }
        (parts.join(" AND "), values)
    }
}

/// Whether the row `memory` has a confirmation `c` that meets `condition`.
fn confirmed(memory: &str, condition: &str) -> String {
    format!("EXISTS (SELECT 1 FROM dag_memory_confirmations c WHERE c.memory_id = {memory}.id AND {condition})")
}

/// Whether a rejected run added the row `memory`, and only rejected runs have confirmed it.
fn only_from_rejected_runs(runs: &dyn RunHistory, memory: &str) -> String {
    let outcomes = runs.outcomes_query();
    let is_rejected =
        |row: &str| format!("EXISTS (SELECT 1 FROM ({outcomes}) r WHERE r.rejected = 1 AND r.id = {row}.run_id)");
    format!("{} AND NOT {}", is_rejected(memory), confirmed(memory, &format!("NOT {}", is_rejected("c"))))
}
