//! Starts decision-brain for evaluations and benchmarks.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::session::Session;

/// A server over stdio, with its store in `folder`.
pub(crate) fn server(binary: &Path, folder: &Path, embeddings: &str) -> std::io::Result<Command> {
    let mut command = command(binary, folder, embeddings)?;
    command.arg("serve");
    Ok(command)
}

/// The brief for a question, which is not kept as a decision.
pub(crate) fn ask(brain: &mut Session, question: &str) -> anyhow::Result<Value> {
    Ok(brain.call("ask", json!({"question": question, "dry_run": true}))?.0["brief"].take())
}

/// The program up to its subcommand. An empty settings file in `folder` keeps the user's own model out of it.
pub(crate) fn command(binary: &Path, folder: &Path, embeddings: &str) -> std::io::Result<Command> {
    let settings = folder.join("config.toml");
    std::fs::write(&settings, "")?;
    let mut command = Command::new(binary);
    command.arg("--db").arg(folder.join("brain.db")).arg("--config").arg(settings);
    command.args(["--embeddings", embeddings]);
    Ok(command)
}
