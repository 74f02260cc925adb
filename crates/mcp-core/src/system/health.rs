//! What `doctor` reports of each thing that it looks at.

use serde::Serialize;

/// One line of `doctor`'s report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was looked at.
    pub name: String,
    /// How it is.
    pub status: Health,
    /// What was found and, if it is wrong, what to do.
    pub detail: String,
}

/// How one thing that `doctor` looked at is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Health {
    /// It works.
    Ok,
    /// The server works, but less well than it could.
    Warning,
    /// Something will fail.
    Failed,
}

impl Check {
    /// A line of the report.
    pub fn new(name: impl Into<String>, status: Health, detail: impl Into<String>) -> Self {
        Self { name: name.into(), status, detail: detail.into() }
    }
}
