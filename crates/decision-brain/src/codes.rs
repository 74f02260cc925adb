//! The error codes, the brain's own and the common ones. Match on them with [`Error::is`](crate::Error::is).

use mcp_core::Code;
pub use mcp_core::codes::*;

/// No decision has that id.
pub const DECISION_NOT_FOUND: Code = Code::user_fixable("decision_not_found");
/// The decision was approved or rejected before. The error's details say how.
pub const ALREADY_FINALIZED: Code = Code::user_fixable("already_finalized");
/// The decision is still pending, so there is nothing to amend.
pub const NOT_FINALIZED: Code = Code::user_fixable("not_finalized");
/// The decision has been reversed before.
pub const ALREADY_REVERSED: Code = Code::user_fixable("already_reversed");
/// No source has that id, or it has been forgotten.
pub const SOURCE_NOT_FOUND: Code = Code::user_fixable("source_not_found");
/// No fact has that id.
pub const FACT_NOT_FOUND: Code = Code::user_fixable("fact_not_found");
/// The fact has already been replaced, overruled, corrected or retracted.
pub const FACT_WITHDRAWN: Code = Code::user_fixable("fact_withdrawn");
/// No entity has that id.
pub const ENTITY_NOT_FOUND: Code = Code::user_fixable("entity_not_found");
/// No contradiction has that id. An open one goes away once its facts no longer conflict.
pub const CONTRADICTION_NOT_FOUND: Code = Code::user_fixable("contradiction_not_found");
/// The contradiction was resolved before. The error's details say how.
pub const ALREADY_RESOLVED: Code = Code::user_fixable("already_resolved");
/// No table has that id. A new version of its source has new tables.
pub const TABLE_NOT_FOUND: Code = Code::user_fixable("table_not_found");
/// No figure, column or value has that name. The error's `details.nearest` has those that come nearest.
pub const LABEL_NOT_FOUND: Code = Code::user_fixable("label_not_found");
/// A file is locked, scanned, damaged or ambiguous. The error's `details.cause` says which.
pub const UNREADABLE_FILE: Code = Code::user_fixable("unreadable_file");
/// A file holds a source that a person had erased, so that source was not stored again.
pub const SOURCE_FORGOTTEN: Code = Code::user_fixable("source_forgotten");
/// The setting comes from the server's settings file or flags, and can be changed only there.
pub const SETTING_FIXED: Code = Code::user_fixable("setting_fixed");
/// The contradiction is open, the fact is neither corrected nor retracted, or the name was never merged.
pub const NOTHING_TO_UNDO: Code = Code::user_fixable("nothing_to_undo");
