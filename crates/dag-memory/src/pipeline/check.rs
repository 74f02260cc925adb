//! Links the stages of a file into a graph, with the checks that span stages.

mod comparisons;
mod references;

use std::collections::{BTreeSet, HashMap};

use self::references::{Reads, ReferenceChecker};
use super::problem::Problems;
use super::read::stage::UnlinkedStage;
use super::{Adapter, Pipeline, StageKind, graph};

/// Turns names into positions, and moves the stages into `pipeline`.
pub(super) fn link(
    pipeline: &mut Pipeline,
    unlinked_stages: Vec<UnlinkedStage>,
    source: &str,
    problems: &mut Problems,
) {
    let positions: HashMap<&str, usize> = unlinked_stages
        .iter()
        .enumerate()
        .map(|(position, unlinked)| (unlinked.stage.name.as_str(), position))
        .collect();
    let needs: Vec<Vec<usize>> =
        unlinked_stages.iter().map(|unlinked| needs_of(unlinked, &unlinked_stages, &positions, problems)).collect();
    let needed_by = graph::dependents(&needs);
    match graph::order(&needs, &needed_by) {
        Ok(order) => pipeline.order = order,
        Err(cycle) => return report_cycle(&cycle, &unlinked_stages, problems),
    }
    warn_of_unknown_costs(pipeline, &unlinked_stages, problems);

    let checker = ReferenceChecker::new(pipeline, &unlinked_stages, positions, &needs, source);
    let reads: Vec<Reads> = (0..unlinked_stages.len()).map(|position| checker.reads_of(position, problems)).collect();
    let lone_commands = if pipeline.worktree { lone_commands(&unlinked_stages, &checker) } else { Vec::new() };
    let read: BTreeSet<usize> = reads.iter().flat_map(|reads| &reads.stages).copied().collect();
    for (((unlinked, needs), needed_by), reads) in unlinked_stages.into_iter().zip(needs).zip(needed_by).zip(reads) {
        let mut stage = unlinked.stage;
        (stage.needs, stage.needed_by) = (needs, needed_by);
        stage.reads_stages = reads.stages.into_iter().collect();
        stage.reads_inputs = reads.inputs.into_iter().collect();
        pipeline.stages.push(stage);
    }
    read.into_iter().for_each(|position| pipeline.stages[position].is_read = true);
    lone_commands.into_iter().for_each(|position| pipeline.stages[position].is_lone_command = true);
}

fn needs_of(
    unlinked: &UnlinkedStage,
    all: &[UnlinkedStage],
    positions: &HashMap<&str, usize>,
    problems: &mut Problems,
) -> Vec<usize> {
    let mut needs = BTreeSet::new();
    for (name, line) in &unlinked.needs {
        if let Some(&position) = positions.get(name.as_str()) {
            needs.insert(position);
            continue;
        }
        let message = format!("Stage `{}` needs `{name}`, which is not a stage.", unlinked.stage.name);
        let others = all.iter().map(|other| other.stage.name.as_str()).filter(|other| *other != unlinked.stage.name);
        problems.unknown(*line, message, name, others);
    }
    needs.into_iter().collect()
}

fn report_cycle(cycle: &[usize], unlinked_stages: &[UnlinkedStage], problems: &mut Problems) {
    let names: Vec<&str> =
        cycle.iter().chain(&cycle[..1]).map(|&position| &*unlinked_stages[position].stage.name).collect();
    let first = &unlinked_stages[cycle[0]];
    let line = first.needs.iter().find(|(name, _)| name == names[1]).map_or(first.line, |(_, line)| *line);
    let message = format!("The stages form a cycle, each needing the next: {}.", names.join(" -> "));
    problems.error(line, message, "Remove one of these needs. To repeat a stage, use `until`.");
}

fn warn_of_unknown_costs(pipeline: &Pipeline, unlinked_stages: &[UnlinkedStage], problems: &mut Problems) {
    let mut warned = BTreeSet::new();
    for unlinked in unlinked_stages.iter().filter(|_| pipeline.budget_usd.is_some()) {
        let Some(agent) = unlinked.stage.agent().filter(|agent| agent.adapter != Adapter::Claude) else { continue };
        if warned.insert(&agent.name) {
            let message = format!(
                "Agent `{}` reports no cost, so its cost is unknown and `budget_usd` cannot count it.",
                agent.name
            );
            problems.warning(unlinked.line, message, "Bound it with `timeout` and `max_rounds`.");
        }
    }
}

/// The `run` stages without `for_each` that are upstream or downstream of every other `run` stage.
fn lone_commands(unlinked_stages: &[UnlinkedStage], checker: &ReferenceChecker) -> Vec<usize> {
    let stage = |position: usize| &unlinked_stages[position].stage;
    let commands: Vec<usize> = (0..unlinked_stages.len()).filter(|&it| stage(it).kind() == StageKind::Run).collect();
    let are_ordered = |one, other| one == other || checker.is_upstream(one, other) || checker.is_upstream(other, one);
    let is_lone = |&one: &usize| stage(one).for_each.is_none() && commands.iter().all(|&other| are_ordered(one, other));
    commands.iter().copied().filter(is_lone).collect()
}
