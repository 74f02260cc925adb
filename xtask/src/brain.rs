//! Starts decision-brain for evaluations and benchmarks.

use std::path::Path;
use std::process::Command;

/// A server over stdio, with its store in `folder`. An empty settings file there keeps the user's own model out of it.
pub(crate) fn server(binary: &Path, folder: &Path, embeddings: &str) -> std::io::Result<Command> {
    let settings = folder.join("config.toml");
    std::fs::write(&settings, "")?;
    let mut command = Command::new(binary);
    command.arg("--db").arg(folder.join("brain.db")).arg("--config").arg(settings);
    command.args(["--embeddings", embeddings, "serve"]);
    Ok(command)
}
