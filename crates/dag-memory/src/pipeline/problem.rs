//! What is wrong with a pipeline file, where, and what to do about it.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use mcp_core::spelling::nearest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most errors, and the most warnings, that are reported for one file.
const MAX_REPORTED: usize = 50;

/// One fault in a pipeline file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// Whether it stops the pipeline from running.
    pub severity: Severity,
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub suggestion: String,
}

/// Whether a problem stops a pipeline from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing runs until it is mended.
    Error,
    /// Allowed, but probably not meant.
    Warning,
}

impl Problem {
    pub(crate) fn error(line: usize, message: impl Into<String>, suggestion: impl Into<String>) -> Self {
        Self { severity: Severity::Error, line, message: message.into(), suggestion: suggestion.into() }
    }

    pub(crate) fn warning(line: usize, message: impl Into<String>, suggestion: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(line, message, suggestion) }
    }

    /// The problem in the `file:line:` form that editors and terminals turn into a link.
    pub fn in_file(&self, file: impl fmt::Display) -> String {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        format!("{file}:{}: {severity}: {} {}", self.line, self.message, self.suggestion)
    }
}

/// Errors as pairs of stage and message. They have no line, so that they stay equal when the file is edited elsewhere.
pub(super) type Faults = BTreeSet<(Option<String>, String)>;

/// The problems found so far in one file.
#[derive(Default)]
pub(super) struct Problems {
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    /// The stage that is being checked.
    pub(super) stage: Option<String>,
    pub(super) first_of_stage: HashMap<String, Problem>,
    pub(super) faults: Faults,
}

impl Problems {
    pub(super) fn error(&mut self, line: usize, message: impl Into<String>, suggestion: impl Into<String>) {
        let problem = Problem::error(line, message, suggestion);
        self.faults.insert((self.stage.clone(), problem.message.clone()));
        if let Some(stage) = &self.stage {
            self.first_of_stage.entry(stage.clone()).or_insert_with(|| problem.clone());
        }
        if !self.is_full() {
            self.errors.push(problem);
        }
    }

    pub(super) fn warning(&mut self, line: usize, message: impl Into<String>, suggestion: impl Into<String>) {
        if self.warnings.len() < MAX_REPORTED {
            self.warnings.push(Problem::warning(line, message, suggestion));
        }
    }

    /// Reports a name that is not one of `known`, with the nearest that is, or else with a list of them.
    pub(super) fn unknown<'a>(
        &mut self,
        line: usize,
        message: String,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) {
        // Finding the nearest of 10,000 names, for each of 10,000 errors, would take minutes.
        if self.is_full() {
            return self.error(line, message, "Correct it.");
        }
        let known: Vec<&str> = known.into_iter().collect();
        let suggestion = match nearest(name, known.iter().copied()) {
            Some(near) => format!("Did you mean `{near}`?"),
            None if known.is_empty() => "Declare it, or remove the reference.".to_owned(),
            None => {
                let more = if known.len() > 30 { ", …" } else { "." };
                format!("Use one of: {}{more}", known[..known.len().min(30)].join(", "))
            }
        };
        self.error(line, message, suggestion);
    }

    pub(super) fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub(super) fn into_sorted(self) -> Vec<Problem> {
        let mut all = self.errors;
        all.extend(self.warnings);
        all.sort_by_key(|problem| problem.line);
        all.dedup();
        all
    }

    fn is_full(&self) -> bool {
        self.errors.len() >= MAX_REPORTED
    }
}
