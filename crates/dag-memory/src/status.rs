//! Where a run or a stage stands. The scheduler, the store and the memory bank all use these words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// A stored status is also read as a `memory::RunOutcome`, so a new one goes there too.
/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum RunStatus {
    /// A process is carrying it on.
    Running,
    /// Nothing more can happen until a person answers an approval.
    Waiting,
    /// Every stage succeeded or was skipped.
    Succeeded,
    /// A stage failed.
    Failed,
    /// Someone stopped it.
    Cancelled,
    /// Its process died. It can be resumed.
    Interrupted,
}

/// Where a stage, or one of its items, stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum StageStatus {
    /// It has not started.
    #[default]
    Pending,
    /// It is under way.
    Running,
    /// It waits for an approval, or for a usage limit to reset.
    Waiting,
    /// It ended well.
    Succeeded,
    /// It ended badly, or was rejected.
    Failed,
    /// Its `if` was false, or a stage that it needs did not succeed.
    Skipped,
    /// The run was stopped before it ended.
    Cancelled,
}

impl RunStatus {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether it succeeded, failed or was cancelled.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled)
    }
}

impl StageStatus {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether nothing more will happen to it, short of a resume.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running | Self::Waiting)
    }
}
