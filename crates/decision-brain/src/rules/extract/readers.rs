//! The readers. Each finds one kind of fact in a sentence, a line or a table.

pub(super) mod cell;
pub(super) mod correction;
mod customer;
pub(super) mod figure;
mod hint;
pub(super) mod label;
pub(super) mod likeness;
pub(super) mod relation;
pub(super) mod remark;
mod segment;
pub(super) mod table;
