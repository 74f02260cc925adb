//! Words a brief from its evidence.

pub(crate) mod compose;
mod confidence;
mod dispute;
mod expectation;
mod figure;
mod footnotes;
mod list;
mod quotation;
mod ranking;
mod working;
