//! The secrets that a run's own definition and outputs give: values that a stage's `env` has under a secret's name.

use serde_json::{Map, Value, json};

use super::stages::{list, scope_of};
use super::{RunState, Scheduler, TaskId};
use crate::pipeline::template::{self, Template};
use crate::pipeline::{Items, Pipeline, Stage};
use crate::redaction::{is_secret_name, may_be_secret_name, secrets_in_variable};

/// All that can be worked out so far, and all that were found in the outputs that `state` holds.
pub(crate) fn secrets_of_run(pipeline: &Pipeline, inputs: &Map<String, Value>, state: &RunState) -> Vec<String> {
    let in_env = pipeline.stages.iter().flat_map(|stage| secrets_in_env(pipeline, stage, inputs, state));
    in_env.chain(state.tasks.iter().flat_map(|tasks| tasks.values()).flat_map(|task| task.secrets())).collect()
}

/// For each stage, those that read it and may have a secret in their `env`.
pub(super) fn secret_readers(pipeline: &Pipeline) -> Vec<Vec<usize>> {
    let mut readers = vec![Vec::new(); pipeline.stages.len()];
    for (position, stage) in pipeline.stages.iter().enumerate() {
        if stage.env.iter().any(|(name, _)| may_be_secret_name(name)) {
            stage.reads_stages.iter().for_each(|&read| readers[read].push(position));
        }
    }
    readers
}

impl Scheduler {
    /// The stage and the variable that take this stage's output as a secret, as in `TOKEN: "{{ stages.login.output
    /// }}"`. The value is known only once the stage ends, too late to redact its log, so its stdout is not logged at
    /// all.
    pub(crate) fn secret_use_of(&self, position: usize) -> Option<(&str, &str)> {
        let own = &self.pipeline.stages[position].name;
        let has_word = |text: &str, word: &str| {
            text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).any(|other| other == word)
        };
        let reads_it = |text: &str| has_word(text, own) && has_word(text, "output");
        self.secret_readers[position].iter().map(|&reader| &self.pipeline.stages[reader]).find_map(|stage| {
            let gives_items = matches!(&stage.for_each, Some(Items::Computed(items)) if reads_it(&items.0));
            let takes_it = |value: &Template| reads_it(&value.0) || gives_items && has_word(&value.0, "item");
            let (name, _) = stage.env.iter().find(|(name, value)| is_secret_name(name) && takes_it(value))?;
            Some((stage.name.as_str(), name.as_str()))
        })
    }

    /// Call it when a stage has ended, so that its output is never stored before what is secret in it is known.
    pub(super) fn learn_secrets_from(&mut self, position: usize) {
        let readers = self.secret_readers[position].iter().map(|&reader| &self.pipeline.stages[reader]);
        let values = readers.flat_map(|stage| secrets_in_env(&self.pipeline, stage, &self.inputs, &self.state));
        let new: Vec<String> = values.filter(|value| !self.secrets.knows(value)).collect();
        if new.is_empty() {
            return;
        }
        self.secrets = self.secrets.with(new);
        for (stage, tasks) in self.state.tasks.iter().enumerate() {
            self.changes.tasks.extend(tasks.keys().map(|&item| TaskId { stage, item }));
        }
    }
}

/// A value that cannot be worked out yet is passed over.
fn secrets_in_env(pipeline: &Pipeline, stage: &Stage, inputs: &Map<String, Value>, state: &RunState) -> Vec<String> {
    let variables: Vec<_> = stage.env.iter().filter(|(name, _)| may_be_secret_name(name)).collect();
    if variables.is_empty() {
        return Vec::new();
    }
    let scope = scope_of(pipeline, stage, inputs, &Value::Null, state);
    let items = stage.for_each.as_ref().and_then(|items| list(items, &scope).ok());
    let mut secrets = Vec::new();
    for (index, item) in items.unwrap_or_else(|| vec![Value::Null]).into_iter().enumerate() {
        let scope = template::extended(&scope, &json!({"round": 1, "item": item, "index": index}));
        for (name, value) in &variables {
            secrets.extend(secrets_in_variable(name, &value.render(&scope).unwrap_or_default()));
        }
    }
    secrets
}
