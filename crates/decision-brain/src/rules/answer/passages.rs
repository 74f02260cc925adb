//! Finds, in the passages that a search gave, the sentence or two that answer a question.

mod cutter;
mod discussion;
mod expected;
mod judging;
pub(crate) mod newer_source;
mod office;
mod outline;
pub(crate) mod page;
pub(crate) mod reading;
pub(super) mod scope;
pub(crate) mod sought;
pub(crate) mod standing;
mod timing;
