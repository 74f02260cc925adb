//! Where a run meets the memory bank: notes go into prompts, and lessons come out of mended checks.

use mcp_core::{Caller, Result, clock, now};

use super::Runner;
use super::store::RunRow;
use crate::learning::notes::{self, PromptNote};
use crate::memory::{AddMemory, Category, Memory, MemoryBank, Origin, RecallStage, RecentRun, RunOutcome};
use crate::roles;
use crate::scheduler::Lesson;

const MOST_NOTES: usize = 12;
const MOST_OUTCOMES: usize = 3;

/// The bank, as one stage of one run uses it.
pub(super) struct Learning<'a> {
    bank: MemoryBank,
    caller: Caller,
    run: &'a RunRow,
    stage: &'a str,
}

impl<'a> Learning<'a> {
    pub(super) fn new(runner: &Runner, run: &'a RunRow, stage: &'a str) -> Self {
        let bank = runner.bank.with_origin(Origin::new(&run.pipeline, stage, &run.id));
        Self { bank, caller: Caller::named(stage, roles::AGENT).in_project(&run.project), run, stage }
    }

    /// What to add to a prompt on these subjects, and the ids of the memories in it.
    pub(super) async fn notes_for(&self, subjects: &[&str]) -> Result<Option<(String, Vec<i64>)>> {
        let memories = self.bank.for_prompt(&self.caller, subjects, &self.run.pipeline, self.stage, MOST_NOTES).await?;
        let own_stage = RecallStage { pipeline: Some(self.run.pipeline.clone()), ..RecallStage::default() };
        let runs = self.bank.recall_stage(&self.caller, own_stage).await?.recent_runs;
        let earlier = runs.iter().filter(|run| run.run_id != self.run.id);
        let outcomes: Vec<String> = earlier.take(MOST_OUTCOMES).map(outcome).collect();
        let notes: Vec<PromptNote> = memories.iter().map(note).collect();
        let ids = |given: Vec<usize>| given.into_iter().map(|position| notes[position].id).collect();
        Ok(notes::for_prompt(&notes, &outcomes).map(|(text, given)| (text, ids(given))))
    }

    pub(super) async fn store_lesson(&self, lesson: &Lesson) -> Result<()> {
        let content = notes::error_fix(&lesson.check, &lesson.failure, &lesson.answer);
        self.bank
            .add(&self.caller, AddMemory { category: Category::ErrorFix, ..AddMemory::new(content) })
            .await
            .map(drop)
    }
}

fn note(memory: &Memory) -> PromptNote<'_> {
    let Memory { id, category, age, source_stage, content, .. } = memory;
    let from_failure = if memory.run_outcome == Some(RunOutcome::Failed) { " in a run that failed" } else { "" };
    PromptNote { id: *id, label: format!("{category}, {age} old, from {source_stage}{from_failure}"), content }
}

fn outcome(run: &RecentRun) -> String {
    let RecentRun { status, outcome, error, run_error, .. } = run;
    let why = error.as_ref().or(run_error.as_ref()).map(|error| format!(" {error}")).unwrap_or_default();
    format!("{}: {} (the run: {outcome}).{why}", clock::relative(run.started_at, now()), status.as_str())
}
