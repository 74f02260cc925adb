//! The board's roles, and what each may do.

pub use mcp_core::OWNER;
use mcp_core::{Access, Role};

/// Reads everything that is not sealed.
pub const READER: &str = "reader";
/// Posts and votes.
pub const SEAT: &str = "seat";
/// Posts, and opens and cancels its own decisions, but neither votes nor arbitrates.
pub const PROPOSER: &str = "proposer";
/// Posts, and opens, cancels and arbitrates decisions.
pub const ARBITER: &str = "arbiter";

pub(crate) const ALL: &[Role] = &[
    Role { name: READER, summary: "Reads everything that is not sealed." },
    Role { name: SEAT, summary: "Posts and votes." },
    Role { name: PROPOSER, summary: "Posts, and opens and cancels its own decisions; neither votes nor arbitrates." },
    Role { name: ARBITER, summary: "Posts, and opens, cancels and arbitrates decisions." },
    Role { name: OWNER, summary: "Writes as any seat or arbiter." },
];

pub(crate) const READ: Access = Access::new("read the board", &[READER, SEAT, PROPOSER, ARBITER]);
pub(crate) const POST: Access = Access::new("post messages", &[SEAT, PROPOSER, ARBITER]);
pub(crate) const VOTE: Access = Access::new("vote", &[SEAT]);
pub(crate) const PROPOSE: Access = Access::new("open or cancel decisions", &[PROPOSER, ARBITER]);
pub(crate) const ARBITRATE: Access = Access::new("arbitrate", &[ARBITER]);
#[cfg(feature = "relay")]
pub(crate) const RELAY: Access = Access::new("run heads", &[PROPOSER, ARBITER]);
