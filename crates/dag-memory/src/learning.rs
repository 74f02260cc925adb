//! The one place where runs meet memories: memories go into prompts as notes, a check that an agent made pass becomes
//! a memory, and the bank is told how runs ended.

mod history;
mod notes;

use mcp_core::{Caller, Result, clock, now};

pub(crate) use self::history::{StoredRuns, has_memories};
use self::notes::PromptNote;
use crate::memory::{AddMemory, Category, Memory, MemoryBank, Origin, RecallStage, RecentRun, RunOutcome};
use crate::roles;
use crate::scheduler::Lesson;

const MOST_NOTES: usize = 12;
const MOST_OUTCOMES: usize = 3;

/// The bank, as one stage of one run uses it.
pub(crate) struct Learning<'a> {
    bank: MemoryBank,
    caller: Caller,
    pipeline: &'a str,
    run_id: &'a str,
    stage: &'a str,
}

impl<'a> Learning<'a> {
    pub(crate) fn new(bank: &MemoryBank, project: &str, pipeline: &'a str, run_id: &'a str, stage: &'a str) -> Self {
        let bank = bank.with_origin(Origin::new(pipeline, stage, run_id));
        Self { bank, caller: Caller::named(stage, roles::AGENT).in_project(project), pipeline, run_id, stage }
    }

    /// What to add to a prompt on these subjects, and the ids of the memories in it.
    pub(crate) async fn notes_for(&self, subjects: &[&str]) -> Result<Option<(String, Vec<i64>)>> {
        let memories = self.bank.for_prompt(&self.caller, subjects, self.pipeline, self.stage, MOST_NOTES).await?;
        let own_stage = RecallStage { pipeline: Some(self.pipeline.to_owned()), ..RecallStage::default() };
        let runs = self.bank.recall_stage(&self.caller, own_stage).await?.recent_runs;
        let earlier = runs.iter().filter(|run| run.run_id != self.run_id);
        let outcomes: Vec<String> = earlier.take(MOST_OUTCOMES).map(outcome).collect();
        let notes: Vec<PromptNote> = memories.iter().map(note).collect();
        let ids = |given: Vec<usize>| given.into_iter().map(|position| notes[position].id).collect();
        Ok(notes::for_prompt(&notes, &outcomes).map(|(text, given)| (text, ids(given))))
    }

    pub(crate) async fn store_lesson(&self, lesson: &Lesson) -> Result<()> {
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
