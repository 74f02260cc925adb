//! Checks the names that templates use, and finds which stages and inputs each stage reads.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use mcp_core::spelling::nearest;

use super::comparisons::{self, Subject};
use crate::pipeline::graph::Ancestry;
use crate::pipeline::problem::Problems;
use crate::pipeline::read::stage::{TemplateUse, UnlinkedStage};
use crate::pipeline::{InputType, OutputSchema, Pipeline, Stage};

const STAGE_FIELDS: [&str; 3] = ["output", "status", "error"];
const RUN_FIELDS: [&str; 4] = ["id", "pipeline", "branch", "base"];

/// Knows the pipeline's inputs and stages, to check the names in templates against.
pub(super) struct ReferenceChecker<'a> {
    pipeline: &'a Pipeline,
    unlinked_stages: &'a [UnlinkedStage],
    positions: HashMap<&'a str, usize>,
    needs: &'a [Vec<usize>],
    /// Quadratic in size, so it is only built for a template that looks past its stage's own needs.
    ancestry: OnceCell<Ancestry>,
    lines: Vec<&'a str>,
}

#[derive(Default)]
pub(super) struct Reads {
    pub(super) stages: BTreeSet<usize>,
    pub(super) inputs: BTreeSet<String>,
}

/// One reference, and where it stands.
struct ReferenceSite<'a> {
    stage: usize,
    used: &'a TemplateUse,
    line: usize,
}

impl<'a> ReferenceChecker<'a> {
    pub(super) fn new(
        pipeline: &'a Pipeline,
        unlinked_stages: &'a [UnlinkedStage],
        positions: HashMap<&'a str, usize>,
        needs: &'a [Vec<usize>],
        source: &'a str,
    ) -> Self {
        Self { pipeline, unlinked_stages, positions, needs, ancestry: OnceCell::new(), lines: source.lines().collect() }
    }

    fn is_text(&self, path: &[&str], place: &ReferenceSite) -> bool {
        match *path {
            ["output"] => place.used.key == "fail_if" && self.unlinked_stages[place.stage].stage.gives_text(),
            ["stages", name, "output"] => {
                let stage = self.positions.get(name).map(|&it| &self.unlinked_stages[it].stage);
                stage.is_some_and(|stage| stage.gives_text() && stage.for_each.is_none())
            }
            ["inputs", name] => {
                self.pipeline.inputs.iter().any(|it| it.name == name && it.value_type == InputType::String)
            }
            _ => false,
        }
    }

    fn check_comparisons(&self, stage: usize, used: &TemplateUse, problems: &mut Problems) {
        for comparison in &used.analysis.comparisons {
            let path: Vec<&str> = comparison.name.iter().map(String::as_str).collect();
            let place = ReferenceSite { stage, used, line: self.line_of(&path, used) };
            let other = path.get(1).and_then(|name| self.positions.get(name)).copied();
            let subject = match (&path[..], other) {
                _ if self.is_text(&path, &place) => Subject::Text,
                (["stages", name, "status"], Some(other)) => Subject::Status {
                    stage: name,
                    has_succeeded: comparison.literal != "succeeded"
                        && comparisons::has_succeeded(other, stage, self.unlinked_stages, self.needs),
                },
                (["stages", _, "output", ..], Some(other)) if self.unlinked_stages[other].stage.for_each.is_none() => {
                    Subject::Output(&self.unlinked_stages[other].stage, &comparison.name[3..])
                }
                (["output", ..], _) if used.key == "fail_if" => {
                    Subject::Output(&self.unlinked_stages[stage].stage, &comparison.name[1..])
                }
                _ => continue,
            };
            comparisons::check(comparison, subject, place.line, problems);
        }
    }

    fn check_list_of_items(&self, path: &[&str], place: &ReferenceSite, problems: &mut Problems) {
        let dotted = path.join(".");
        let is_whole = |text: &str| text.trim_matches(['{', '}', ' ', '\n']) == dotted;
        if place.used.key == "for_each" && self.is_text(path, place) && place.used.node.text().is_some_and(is_whole) {
            let suggestion = match path[0] {
                "inputs" => "Give the input `type: array`.",
                _ => "Add `| lines`, or give that stage an `output_schema`.",
            };
            problems.warning(place.line, format!("`for_each` needs a list, but `{dotted}` is text."), suggestion);
        }
    }

    pub(super) fn reads_of(&self, stage: usize, problems: &mut Problems) -> Reads {
        let mut reads = Reads::default();
        problems.stage = Some(self.unlinked_stages[stage].stage.name.clone());
        for used in &self.unlinked_stages[stage].uses {
            self.check_comparisons(stage, used, problems);
            for reference in &used.analysis.references {
                let mut path: Vec<&str> = reference.iter().map(String::as_str).collect();
                // The `split` of `stages.list.output.split(",")` is a method, and no field.
                let is_called =
                    |last: &mut &str| used.node.text().is_some_and(|text| text.contains(&format!("output.{last}(")));
                path.pop_if(is_called);
                let place = ReferenceSite { stage, used, line: self.line_of(&path, used) };
                self.resolve(&path, &place, &mut reads, problems);
                self.check_list_of_items(&path, &place, problems);
            }
        }
        problems.stage = None;
        reads
    }

    fn resolve(&self, path: &[&str], place: &ReferenceSite, reads: &mut Reads, problems: &mut Problems) {
        let inputs = || self.pipeline.inputs.iter().map(|input| input.name.as_str());
        match *path {
            ["stages"] => reads
                .stages
                .extend((0..self.unlinked_stages.len()).filter(|&other| self.is_upstream(other, place.stage))),
            ["stages", name, ref fields @ ..] => reads.stages.extend(self.stage(name, fields, place, problems)),
            ["inputs"] => reads.inputs.extend(inputs().map(str::to_owned)),
            ["inputs", name, ..] if inputs().any(|input| input == name) => drop(reads.inputs.insert(name.to_owned())),
            ["inputs", name, ..] => self.unknown_member("inputs", name, inputs(), place, problems),
            ["run", field, ..] if !RUN_FIELDS.contains(&field) => {
                problems.unknown(place.line, format!("`run` has no field `{field}`."), field, RUN_FIELDS);
            }
            ["output", field, ..] if place.used.key == "fail_if" => {
                warn_of_misspelt_field(&self.unlinked_stages[place.stage].stage, field, place, problems);
            }
            [name, ..] => self.check_plain_name(name, place, problems),
            [] => {}
        }
    }

    fn stage(&self, name: &str, fields: &[&str], place: &ReferenceSite, problems: &mut Problems) -> Option<usize> {
        let Some(&other) = self.positions.get(name) else {
            self.unknown_member(
                "stages",
                name,
                self.unlinked_stages.iter().map(|unlinked| &*unlinked.stage.name),
                place,
                problems,
            );
            return None;
        };
        let own = &self.unlinked_stages[place.stage].stage.name;
        if !self.is_upstream(other, place.stage) {
            let suggestion = if other == place.stage {
                "A stage cannot read itself; in `fail_if`, write `output`.".to_owned()
            } else {
                format!("Add `{name}` to the `needs` of `{own}`.")
            };
            problems.error(
                place.line,
                format!("Stage `{own}` uses `stages.{name}`, which is not upstream of it."),
                suggestion,
            );
        }
        let stage = &self.unlinked_stages[other].stage;
        let gives_text = stage.gives_text() && stage.for_each.is_none();
        match *fields {
            [field @ ("approved" | "by" | "comment"), ..] => {
                let suggestion = format!("An approval's answer is in its output: write `output.{field}`.");
                problems.error(place.line, format!("A stage has no field `{field}`."), suggestion);
            }
            [field, ..] if !STAGE_FIELDS.contains(&field) => {
                problems.unknown(place.line, format!("A stage has no field `{field}`."), field, STAGE_FIELDS);
            }
            ["output", field, ..] if gives_text => problems.warning(
                place.line,
                format!("The output of `{name}` is text, so it has no field `{field}`."),
                format!("Give `{name}` an `output_schema` to have its output read as JSON."),
            ),
            ["output", field, ..] if stage.for_each.is_none() => warn_of_misspelt_field(stage, field, place, problems),
            _ => {}
        }
        Some(other)
    }

    fn unknown_member<'k>(
        &self,
        group: &str,
        name: &str,
        known: impl Iterator<Item = &'k str> + Clone,
        place: &ReferenceSite,
        problems: &mut Problems,
    ) {
        match known.clone().find(|whole| whole.starts_with(name) && is_written_with_dot(group, whole, place.used)) {
            Some(whole) => problems.error(
                place.line,
                format!("Jinja reads the `-` in `{group}.{whole}` as a minus."),
                format!("Write `{group}['{whole}']`."),
            ),
            None => problems.unknown(place.line, format!("There is no `{name}` in `{group}`."), name, known),
        }
    }

    fn check_plain_name(&self, name: &str, place: &ReferenceSite, problems: &mut Problems) {
        let (stage, key) = (&self.unlinked_stages[place.stage].stage, place.used.key);
        let mut known = vec!["inputs", "stages", "run"];
        if !matches!(key, "if" | "for_each" | "approval") {
            known.push("round");
            known.extend(stage.for_each.iter().flat_map(|_| ["item", "index"]));
        }
        known.extend((key == "fail_if").then_some("output"));
        if known.contains(&name) || self.is_tail_of_hyphenated(name, place.used) {
            return;
        }
        let message = format!("`{name}` is not known in `{key}`.");
        let suggestion = match name {
            "item" | "index" if stage.for_each.is_some() => {
                "Filter the list in `for_each` instead, as with `| select('ne', 'x')`.".into()
            }
            "item" | "index" => "Give the stage a `for_each`.".to_owned(),
            _ if self.positions.contains_key(name) => format!("Did you mean `stages.{name}.output`?"),
            _ if self.pipeline.inputs.iter().any(|input| input.name == name) => {
                format!("Did you mean `inputs.{name}`?")
            }
            _ => return problems.unknown(place.line, message, name, known),
        };
        problems.error(place.line, message, suggestion);
    }

    /// Jinja reads `stages.unit-tests` as `stages.unit - tests`. The first half is reported, so `tests` is not.
    fn is_tail_of_hyphenated(&self, name: &str, used: &TemplateUse) -> bool {
        let stages = self.positions.keys().map(|stage| ("stages", *stage));
        let inputs = self.pipeline.inputs.iter().map(|input| ("inputs", input.name.as_str()));
        stages.chain(inputs).any(|(group, whole)| {
            let mut parts = whole.split('-');
            let head_is_unknown = parts.next().is_some_and(|head| !self.is_member(group, head));
            parts.any(|part| part == name) && head_is_unknown && is_written_with_dot(group, whole, used)
        })
    }

    fn is_member(&self, group: &str, name: &str) -> bool {
        match group {
            "stages" => self.positions.contains_key(name),
            _ => self.pipeline.inputs.iter().any(|input| input.name == name),
        }
    }

    pub(super) fn is_upstream(&self, candidate: usize, of: usize) -> bool {
        self.needs[of].binary_search(&candidate).is_ok()
            || self.ancestry.get_or_init(|| Ancestry::new(self.needs, &self.pipeline.order)).is_upstream(candidate, of)
    }

    /// The line of a long prompt on which the reference stands.
    fn line_of(&self, path: &[&str], used: &TemplateUse) -> usize {
        let dotted = path.join(".");
        (used.node.line..=used.node.last_line)
            .find(|line| self.lines.get(line.saturating_sub(1)).is_some_and(|text| text.contains(&dotted)))
            .unwrap_or(used.node.line)
    }
}

/// Warns of `output.aproved` where the schema has `approved`. Other unnamed fields pass, since a schema allows them.
fn warn_of_misspelt_field(stage: &Stage, field: &str, place: &ReferenceSite, problems: &mut Problems) {
    let named: Vec<&str> = stage.output_schema.iter().flat_map(OutputSchema::fields).collect();
    if let Some(near) = nearest(field, named.iter().copied()).filter(|_| !named.contains(&field)) {
        let message = format!("The `output_schema` of `{}` names no field `{field}`.", stage.name);
        problems.warning(place.line, message, format!("Did you mean `{near}`?"));
    }
}

fn is_written_with_dot(group: &str, name: &str, used: &TemplateUse) -> bool {
    name.contains('-') && used.node.text().is_some_and(|text| text.contains(&format!("{group}.{name}")))
}
