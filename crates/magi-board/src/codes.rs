//! The error codes that are the board's own. Match on them with [`Error::is`](crate::Error::is).

use mcp_core::Code;
pub use mcp_core::codes::*;

/// No decision has that id.
pub const DECISION_NOT_FOUND: Code = Code::user_fixable("decision_not_found");
/// No message has that id.
pub const MESSAGE_NOT_FOUND: Code = Code::user_fixable("message_not_found");
/// The author is neither a seat nor an arbiter.
pub const UNKNOWN_AUTHOR: Code = Code::user_fixable("unknown_author");
/// The name is not that of a seat, in the registry or in the decision.
pub const UNKNOWN_SEAT: Code = Code::user_fixable("unknown_seat");
/// The decision is past the point where this can be done.
pub const DECISION_NOT_OPEN: Code = Code::user_fixable("decision_not_open");
/// The vote names another round than the current one.
pub const WRONG_ROUND: Code = Code::user_fixable("wrong_round");
/// The seat has voted in this round.
pub const ALREADY_VOTED: Code = Code::user_fixable("already_voted");
/// The seat has dropped out of this decision.
pub const SEAT_ABSENT: Code = Code::user_fixable("seat_absent");
