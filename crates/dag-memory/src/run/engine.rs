//! Executes a run in the one process that owns it: starts the steps that the scheduler names, and stores how they end.

mod driver;
mod hooks;
pub(super) mod ownership;
mod secrets;
mod step_runner;
#[cfg(feature = "cli")]
mod take_over;
