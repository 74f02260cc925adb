//! Cabinet's development tasks: `cargo xtask --help`. It is a library so that the tests across servers can share it.

mod bench;
mod brain;
mod codegen;
mod data;
mod eval;
mod footprint;
mod interop;
pub mod kept_store;
mod memory;
mod package;
pub mod peer;
mod screenshots;
pub mod servers;
mod session;
mod stress;
pub mod template;
pub mod tour;
pub mod workspace;

use clap::Parser;

/// Cabinet's development tasks
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Write the generated files: tool manifests and reference, schemas, and each crate's copy of its migrations
    Codegen(codegen::Codegen),
    /// Check the servers against the official MCP clients, the Inspector and the conformance suite
    Interop(interop::Interop),
    /// Measure the quality of answers and search on public data
    Eval(eval::Eval),
    /// Measure the speed of release builds, beside their peers
    Bench(bench::Bench),
    /// Take the README's pictures of the web pages
    Screenshots,
    /// Install each binary from git and from its packaged crate, and run its demo
    Package(package::Package),
    /// Put the servers through crashes, broken stores and bad input
    Stress(stress::Stress),
    /// Write and freeze this version's small stores, which the tests of every later version must read
    KeepStores,
}

/// Runs the task that the process's arguments name.
pub async fn run() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Codegen(codegen) => codegen.run(),
        Task::Interop(interop) => interop.run().await,
        Task::Eval(eval) => eval.run().await,
        Task::Bench(bench) => bench.run().await,
        Task::Screenshots => screenshots::take().await,
        Task::Package(package) => package.run(),
        Task::Stress(stress) => stress.run().await,
        Task::KeepStores => kept_store::write_all(&kept_store::folder_of_versions()).await,
    }
}
