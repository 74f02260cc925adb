//! Puts the report of a run together from its rows.

use std::collections::HashMap;

use mcp_core::{Caller, Result};

use crate::roles::WATCH;
use crate::run::report::{Run, RunSummary, RunWorktree, StageReport, StepReport};
use crate::run::store::progress::{self, Load};
use crate::run::store::{self, approvals, history};
use crate::run::{Runner, reread};

/// Each stage's history, oldest first.
pub(crate) type Histories = HashMap<String, Vec<StepReport>>;

impl Runner {
    /// The whole of a run, with every output. `id` may be the first four or more characters of one.
    pub async fn report(&self, caller: &Caller, id: &str) -> Result<Run> {
        Ok(self.load(caller, id, Load::All).await?.0)
    }

    /// A run without its outputs, which can be large, and its stages' histories.
    pub(crate) async fn outline(&self, caller: &Caller, id: &str) -> Result<(Run, Histories)> {
        self.load(caller, id, Load::RecordsOnly).await
    }

    /// Whether the run is there for the caller to see. It may have been pruned, or be another project's.
    #[cfg(feature = "web")]
    pub(crate) async fn can_show(&self, caller: &Caller, id: &str) -> Result<bool> {
        let run = store::get(&mut self.store().read().await?, id).await?;
        Ok(caller.require(WATCH).is_ok() && run.is_some_and(|run| run.project == self.project(caller)))
    }

    /// The inputs that the run would take if it were resumed: those of its file, or else those that it began with.
    #[cfg(feature = "web")]
    pub(crate) async fn inputs_on_resuming(&self, caller: &Caller, id: &str) -> Result<Vec<crate::pipeline::Input>> {
        self.require_running(caller)?;
        let run = self.find(caller, id).await?;
        let file = (run.workspace.is_here() && run.workspace.file.is_file())
            .then(|| crate::run::PipelineFile::read(&run.workspace.file));
        let pipeline = match file {
            Some(Ok(file)) => Ok(file.pipeline),
            _ => {
                crate::run::catalog::stored_pipeline(&mut self.store().read().await?, &run).await.map(|stored| stored.0)
            }
        };
        // Resuming says what is wrong with a definition that cannot be read.
        Ok(pipeline.map(|pipeline| pipeline.inputs.clone()).unwrap_or_default())
    }

    async fn load(&self, caller: &Caller, id: &str, load: Load<'_>) -> Result<(Run, Histories)> {
        caller.require(WATCH)?;
        let id = &self.find(caller, id).await?.id;
        let added = self.bank.added_by_run(caller, id).await?;
        let mut connection = self.store().snapshot().await?;
        let row = reread(&mut connection, id).await?;
        let (mut histories, mut warnings) = (Histories::new(), row.warnings.clone());
        for mut step in history::steps(&mut connection, id).await? {
            step.record.show_if_cut_off(row.status);
            add_new(&mut warnings, step.record.warnings.iter().map(|warning| format!("{}: {warning}", step.stage)));
            histories.entry(step.stage).or_default().push(StepReport::of(step.record));
        }
        let mut given: HashMap<String, Vec<i64>> = HashMap::new();
        for (stage, memories) in history::memories_given(&mut connection, id).await? {
            add_new(given.entry(stage).or_default(), memories);
        }
        let mut tasks = progress::tasks(&mut connection, id, load).await?;
        let stages = progress::stages(&mut connection, id).await?.into_iter().map(|stage| {
            let steps = histories.get(&stage.name).map_or(&[][..], Vec::as_slice);
            let tasks = tasks.remove(&stage.name).unwrap_or_default();
            StageReport {
                memories_given: given.remove(&stage.name).unwrap_or_default(),
                memories_added: added.iter().filter(|it| it.source_stage == stage.name).map(|it| it.id).collect(),
                ..StageReport::of(stage, &tasks, steps, row.status)
            }
        });
        let stages = stages.collect();
        let inputs = row.workspace.shown(store::inputs(&mut connection, id).await?);
        let (summary, worktree) =
            (RunSummary::of(&row, approvals::flags(&mut connection, &row).await?), RunWorktree::of(&row));
        let executor = row.custom_executor().map(str::to_owned);
        Ok((Run { summary, inputs, worktree, executor, warnings, stages }, histories))
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
