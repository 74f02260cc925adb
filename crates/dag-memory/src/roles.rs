//! The roles, and what each may do. The owner may do everything.

pub use mcp_core::OWNER;
use mcp_core::{Access, Role};

/// Reads memories, pipelines and runs.
pub const READER: &str = "reader";
/// Reads and changes memories, and nothing else. A stage gets this role.
pub const AGENT: &str = "agent";
/// Reads everything, answers approvals and cancels runs.
pub const APPROVER: &str = "approver";

pub(crate) const ALL: &[Role] = &[
    Role { name: READER, summary: "Reads memories and runs." },
    Role { name: AGENT, summary: "Has the memory tools only. A stage gets this role." },
    Role { name: APPROVER, summary: "Reads, answers approvals and cancels runs." },
    Role { name: OWNER, summary: "Does everything." },
];

pub(crate) const READ: Access = Access::new("read memories", &[READER, AGENT, APPROVER]);
pub(crate) const WRITE: Access = Access::new("change memories", &[AGENT]);
pub(crate) const WATCH: Access = Access::new("see pipelines and runs", &[READER, APPROVER]);
pub(crate) const DECIDE: Access = Access::new("approve, reject or cancel", &[APPROVER]);
pub(crate) const OPERATE: Access = Access::new("start, resume or prune runs", &[]);
