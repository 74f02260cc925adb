//! Finds the workspace, and builds its binaries.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The names of the three binaries.
pub const SERVERS: [&str; 3] = ["decision-brain", "magi-board", "dag-memory"];

/// The folder of the workspace's `Cargo.toml`.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new(".."))
}

/// Builds a server with optimisations, and gives its path. `CABINET_BINARIES` names a folder of others to measure.
pub fn release_binary(server: &str) -> Result<PathBuf> {
    match std::env::var_os("CABINET_BINARIES") {
        Some(folder) => Ok(Path::new(&folder).join(server)),
        None => build(server, "release"),
    }
}

/// Builds a server as the tests do, and gives its path.
pub fn debug_binary(server: &str) -> Result<PathBuf> {
    build(server, "dev")
}

/// A folder under `target/` that lasts between runs, for peers and other things that are slow to fetch.
pub fn cache(name: &str) -> Result<PathBuf> {
    let folder = root().join("target/xtask").join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// A Python with what `xtask/python/SCRIPT.txt` lists. Each script has its own, since the two SDKs have one name.
pub(crate) fn python_for(script: &str) -> Result<PathBuf> {
    let folder = cache(script)?;
    let python = folder.join("bin/python");
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"];
    run(Command::new(&python).args(install).arg(root().join(format!("xtask/python/{script}.txt"))))?;
    Ok(python)
}

/// Runs a step of a task, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("{:?} does not start", command.get_program()))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// Runs a benchmark that is a target of its own, as one must be whose clients have to be optimised too.
pub(crate) fn cargo_bench(name: &str) -> Result<()> {
    run(cargo().args(["bench", "--workspace", "--bench", name]))
}

/// Cargo, in the workspace.
pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // Cargo set these for xtask itself, and a build script that watches one of them would run again.
    let is_ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        cargo.env_remove(name);
    }
    cargo.current_dir(root());
    cargo
}

fn build(server: &str, profile: &str) -> Result<PathBuf> {
    let mut cargo = cargo();
    // With `--workspace`, all three servers share one build of their dependencies.
    cargo.args([
        "build",
        "--workspace",
        "--bin",
        server,
        "--profile",
        profile,
        "--message-format=json-render-diagnostics",
    ]);
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{server} does not build");
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no binary")
}
