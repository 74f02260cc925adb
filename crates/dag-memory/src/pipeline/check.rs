//! Links the stages of a file into a graph, with the checks that span stages.

mod comparisons;
mod references;

use std::collections::{BTreeSet, HashMap};

use self::references::{Names, Reads};
use super::problem::Problems;
use super::read::stage::Draft;
use super::{Adapter, Pipeline, StageKind, graph};

/// Turns names into positions, and moves the stages into `pipeline`.
pub(super) fn link(pipeline: &mut Pipeline, drafts: Vec<Draft>, source: &str, problems: &mut Problems) {
    let positions: HashMap<&str, usize> =
        drafts.iter().enumerate().map(|(position, draft)| (draft.stage.name.as_str(), position)).collect();
    let needs: Vec<Vec<usize>> = drafts.iter().map(|draft| needs_of(draft, &drafts, &positions, problems)).collect();
    let needed_by = graph::dependents(&needs);
    match graph::order(&needs, &needed_by) {
        Ok(order) => pipeline.order = order,
        Err(cycle) => return report_cycle(&cycle, &drafts, problems),
    }
    warn_of_unknown_costs(pipeline, &drafts, problems);

    let names = Names::new(pipeline, &drafts, positions, &needs, source);
    let reads: Vec<Reads> = (0..drafts.len()).map(|position| names.reads_of(position, problems)).collect();
    let lone_commands = if pipeline.worktree { lone_commands(&drafts, &names) } else { Vec::new() };
    let read: BTreeSet<usize> = reads.iter().flat_map(|reads| &reads.stages).copied().collect();
    for (((draft, needs), needed_by), reads) in drafts.into_iter().zip(needs).zip(needed_by).zip(reads) {
        let mut stage = draft.stage;
        (stage.needs, stage.needed_by) = (needs, needed_by);
        stage.reads_stages = reads.stages.into_iter().collect();
        stage.reads_inputs = reads.inputs.into_iter().collect();
        pipeline.stages.push(stage);
    }
    read.into_iter().for_each(|position| pipeline.stages[position].is_read = true);
    lone_commands.into_iter().for_each(|position| pipeline.stages[position].is_lone_command = true);
}

fn needs_of(draft: &Draft, all: &[Draft], positions: &HashMap<&str, usize>, problems: &mut Problems) -> Vec<usize> {
    let mut needs = BTreeSet::new();
    for (name, line) in &draft.needs {
        if let Some(&position) = positions.get(name.as_str()) {
            needs.insert(position);
            continue;
        }
        let message = format!("Stage `{}` needs `{name}`, which is not a stage.", draft.stage.name);
        let others = all.iter().map(|other| other.stage.name.as_str()).filter(|other| *other != draft.stage.name);
        problems.unknown(*line, message, name, others);
    }
    needs.into_iter().collect()
}

fn report_cycle(cycle: &[usize], drafts: &[Draft], problems: &mut Problems) {
    let names: Vec<&str> = cycle.iter().chain(&cycle[..1]).map(|&position| &*drafts[position].stage.name).collect();
    let first = &drafts[cycle[0]];
    let line = first.needs.iter().find(|(name, _)| name == names[1]).map_or(first.line, |(_, line)| *line);
    let message = format!("The stages form a cycle, each needing the next: {}.", names.join(" -> "));
    problems.error(line, message, "Remove one of these needs. To repeat a stage, use `until`.");
}

fn warn_of_unknown_costs(pipeline: &Pipeline, drafts: &[Draft], problems: &mut Problems) {
    let mut warned = BTreeSet::new();
    for draft in drafts.iter().filter(|_| pipeline.budget_usd.is_some()) {
        let Some(agent) = draft.stage.agent().filter(|agent| agent.adapter != Adapter::Claude) else { continue };
        if warned.insert(&agent.name) {
            let message = format!(
                "Agent `{}` reports no cost, so its cost is unknown and `budget_usd` cannot count it.",
                agent.name
            );
            problems.warning(draft.line, message, "Bound it with `timeout` and `max_rounds`.");
        }
    }
}

/// The single commands beside which no other command can run.
fn lone_commands(drafts: &[Draft], names: &Names) -> Vec<usize> {
    let stage = |position: usize| &drafts[position].stage;
    let commands: Vec<usize> = (0..drafts.len()).filter(|&it| stage(it).kind() == StageKind::Run).collect();
    let are_ordered = |one, other| one == other || names.is_upstream(one, other) || names.is_upstream(other, one);
    let is_lone = |&one: &usize| stage(one).for_each.is_none() && commands.iter().all(|&other| are_ordered(one, other));
    commands.iter().copied().filter(is_lone).collect()
}
