//! Where a run or a stage stands. The scheduler, the store and the memory bank all use these words.

// A stored status is also read as a `memory::RunOutcome`, so a new one goes there too.
mcp_core::named_enum! {
    /// Where a run stands.
    #[non_exhaustive]
    pub enum RunStatus {
        /// A process is carrying it on.
        Running = "running",
        /// Nothing more can happen until a person answers an approval.
        Waiting = "waiting",
        /// Every stage succeeded or was skipped.
        Succeeded = "succeeded",
        /// A stage failed.
        Failed = "failed",
        /// Someone stopped it.
        Cancelled = "cancelled",
        /// Its process died. It can be resumed.
        Interrupted = "interrupted",
    }
}

mcp_core::named_enum! {
    /// Where a stage, or one of its items, stands.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum StageStatus {
        /// It has not started.
        #[default]
        Pending = "pending",
        /// It is under way.
        Running = "running",
        /// It waits for an approval, or for a usage limit to reset.
        Waiting = "waiting",
        /// It ended well.
        Succeeded = "succeeded",
        /// It ended badly, or was rejected.
        Failed = "failed",
        /// Its `if` was false, or a stage that it needs did not succeed.
        Skipped = "skipped",
        /// The run was stopped before it ended.
        Cancelled = "cancelled",
    }
}

impl RunStatus {
    /// Whether it succeeded, failed or was cancelled.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled)
    }
}

impl StageStatus {
    /// Whether nothing more will happen to it, short of a resume.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running | Self::Waiting)
    }
}
