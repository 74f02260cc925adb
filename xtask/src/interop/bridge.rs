//! Drives an official MCP client through a small script in its own language.
//!
//! The script gets its target as JSON in an argument, and prints a line with the agreed `revision` and the `tools`.
//! Then for each line `{"name", "arguments"}` that it reads, it prints the call's result.

use std::{
    ffi::OsStr,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use mcp_core::testing::PATIENCE;
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout},
};

use crate::{
    tour::Visitor,
    workspace::{python_for, root, run},
};

const WITH_HANDSHAKE: &str = "2025-11-25";
const STATELESS: &str = "2026-07-28";

pub(super) struct OfficialClient {
    pub(super) name: &'static str,
    /// The revision of the protocol that it must agree on.
    pub(super) revision: &'static str,
    interpreter: PathBuf,
    script: &'static str,
}

pub(super) struct Target(Value);

/// A running script. It hangs up and exits at the end of its input.
pub(super) struct Bridge {
    script: Child,
    calls: ChildStdin,
    results: Lines<BufReader<ChildStdout>>,
    tools: Vec<Value>,
}

impl OfficialClient {
    pub(super) fn install_all() -> Result<[Self; 4]> {
        if !root().join("xtask/node/node_modules").exists() {
            run(Command::new("npm").args(["ci", "--loglevel=error"]).current_dir(root().join("xtask/node")))?;
        }
        let client = |name, revision, interpreter, script| Self { name, revision, interpreter, script };
        Ok([
            client("TypeScript 1", WITH_HANDSHAKE, "node".into(), "node/client_1.js"),
            client("TypeScript 2", STATELESS, "node".into(), "node/client_2.js"),
            client("Python 1", WITH_HANDSHAKE, python_for("client_1")?, "python/client_1.py"),
            client("Python 2", STATELESS, python_for("client_2")?, "python/client_2.py"),
        ])
    }

    pub(super) async fn connect(&self, Target(target): &Target) -> Result<Bridge> {
        let mut command = tokio::process::Command::new(&self.interpreter);
        command.arg(root().join("xtask").join(self.script)).arg(target.to_string());
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (calls, results) = script.stdin.take().zip(script.stdout.take()).context("the script has no pipes")?;
        let mut bridge = Bridge { script, calls, results: BufReader::new(results).lines(), tools: Vec::new() };
        let mut greeting = bridge.next_line().await?;
        ensure!(greeting["revision"] == self.revision, "it agreed on revision {}", greeting["revision"]);
        bridge.tools = serde_json::from_value(greeting["tools"].take())?;
        Ok(bridge)
    }
}

impl Target {
    pub(super) fn address(url: String, token: String) -> Self {
        Self(json!({ "url": url, "token": token }))
    }

    pub(super) fn program(command: &Command) -> Self {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let env = command.get_envs().filter_map(|(name, value)| Some((text(name), text(value?).into())));
        Self(json!({
            "command": text(command.get_program()),
            "args": Vec::from_iter(command.get_args().map(text)),
            "env": Map::from_iter(env),
            "cwd": command.get_current_dir(),
        }))
    }
}

impl Bridge {
    /// Lets the client end its session, for which the server must still be there.
    pub(super) async fn close(mut self) -> Result<()> {
        drop(self.calls);
        let status = tokio::time::timeout(PATIENCE, self.script.wait()).await.context("the client does not end")??;
        ensure!(status.success(), "the client ended with {status}");
        Ok(())
    }

    async fn next_line(&mut self) -> Result<Value> {
        let line = tokio::time::timeout(PATIENCE, self.results.next_line()).await.context("the client hangs")??;
        Ok(serde_json::from_str(&line.context("the client gave up; its reason is above")?)?)
    }
}

impl Visitor for &mut Bridge {
    async fn tools(&mut self) -> Result<Vec<Value>> {
        Ok(self.tools.clone())
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        self.calls.write_all(format!("{}\n", json!({ "name": tool, "arguments": arguments })).as_bytes()).await?;
        self.next_line().await
    }
}
