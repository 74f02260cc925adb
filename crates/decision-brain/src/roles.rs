//! The brain's roles, and what each may do.

pub use mcp_core::OWNER;
use mcp_core::{Access, Role};

/// Reads and asks.
pub const ANALYST: &str = "analyst";
/// Also ingests.
pub const OPS_LEAD: &str = "ops_lead";

pub(crate) const ALL: &[Role] = &[
    Role { name: ANALYST, summary: "Reads and asks." },
    Role { name: OPS_LEAD, summary: "Also ingests." },
    Role { name: OWNER, summary: "Also finalizes decisions, corrects, erases and changes the settings." },
];

pub(crate) const READ: Access = Access::new("read the brain", &[ANALYST, OPS_LEAD]);
pub(crate) const INGEST: Access = Access::new("ingest items", &[OPS_LEAD]);
pub(crate) const FINALIZE: Access = Access::new("finalize or amend a decision", &[]);
pub(crate) const CORRECT: Access = Access::new("correct what the brain holds", &[]);
pub(crate) const CONFIGURE: Access = Access::new("change the settings", &[]);
