//! The integration tests of decision-brain.

mod briefs;
mod calculations;
mod caveats;
mod cells;
mod check;
#[cfg(feature = "cli")]
mod commands;
mod company;
mod corrections;
mod decisions;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "cli")]
mod folders;
#[cfg(feature = "files")]
mod identity;
mod ingest;
mod instruments;
mod listing;
#[cfg(feature = "cli")]
mod model;
#[cfg(feature = "cli")]
mod pages;
mod periods;
mod quotations;
mod reconcile;
#[cfg(feature = "cli")]
mod records;
#[cfg(feature = "cli")]
mod reread;
mod review;
mod segments;
mod undoing;
mod voices;
