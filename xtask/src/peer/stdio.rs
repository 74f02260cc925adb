//! The client's side of stdio.

use std::{fs, process};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

use super::{Answer, Calls, HANG, INITIALIZED, answer_in, call_params, greeting_params, request};

/// A `serve` process, which gets `kill -9` when this is dropped.
pub struct Stdio {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
    log: NamedTempFile,
    last_id: u64,
}

impl Stdio {
    /// Adds `serve` to `command`, starts it and greets it.
    pub async fn start(command: process::Command) -> Result<Self> {
        let log = NamedTempFile::new()?;
        let mut command = Command::from(command);
        command.arg("serve").stdin(process::Stdio::piped()).stdout(process::Stdio::piped()).stderr(log.reopen()?);
        let mut child = command.kill_on_drop(true).spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        let mut server = Self { child, output, log, last_id: 0 };
        server.request("initialize", &greeting_params()).await?;
        server.send(INITIALIZED.into()).await?;
        Ok(server)
    }

    /// Sends a request whose parameters are these entries of an object, and gives the response.
    pub async fn request(&mut self, method: &str, params: &str) -> Result<Value> {
        self.last_id += 1;
        let exchanged = timeout(HANG, self.exchange(request(self.last_id, method, params))).await;
        exchanged.context("the server hangs")?.with_context(|| format!("the server is gone. {}", self.log()))
    }

    /// The process's id.
    pub fn pid(&self) -> u32 {
        self.child.id().unwrap_or_default()
    }

    /// What it has written to standard error.
    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap_or_default()
    }

    /// Ends its input, at which it must exit with 0, and gives its log.
    pub async fn close(mut self) -> Result<String> {
        let status = timeout(HANG, self.child.wait()).await.context("the server outlives its input")??;
        ensure!(status.success(), "the server ended with {status}. {}", self.log());
        Ok(self.log())
    }

    async fn exchange(&mut self, request: String) -> Result<Value> {
        self.send(request).await?;
        loop {
            let message: Value = serde_json::from_str(&self.output.next_line().await?.context("its output ended")?)?;
            if message["id"] == self.last_id {
                return Ok(message);
            }
        }
    }

    async fn send(&mut self, line: String) -> Result<()> {
        Ok(self.child.stdin.as_mut().context("no pipe")?.write_all((line + "\n").as_bytes()).await?)
    }
}

impl Calls for Stdio {
    async fn call_with_text(&mut self, tool: &str, arguments: &str) -> Result<Answer> {
        answer_in(self.request("tools/call", &call_params(tool, arguments)).await?)
    }
}
