//! The least MCP client that will do. Its clock stops when the reply has arrived, before it is parsed, so that a time
//! is the server's alone.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub(crate) struct Session {
    pub(crate) start_time: Duration,
    child: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Session {
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let began = Instant::now();
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("{:?} does not start", command.get_program()))?;
        let replies = BufReader::with_capacity(1 << 16, child.stdout.take().context("a pipe")?);
        let mut session = Self { start_time: Duration::ZERO, child, replies, last_id: 0 };
        let client = json!({"name": "xtask", "version": "0"});
        session
            .ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))?;
        session.start_time = began.elapsed();
        session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(session)
    }

    pub(crate) fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// A tool's structured result or else its text, and how long it took.
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, Duration)> {
        let (mut result, time) = self.ask("tools/call", json!({"name": tool, "arguments": arguments}))?;
        ensure!(result["isError"] != true, "{tool} failed: {}", result["content"]);
        let structured = Some(result["structuredContent"].take()).filter(Value::is_object);
        Ok((structured.unwrap_or_else(|| result["content"][0]["text"].take()), time))
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<(Value, Duration)> {
        self.last_id += 1;
        let sent = self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))?;
        loop {
            let mut line = String::new();
            ensure!(self.replies.read_line(&mut line)? > 0, "the server ended before it answered {method}");
            let time = sent.elapsed();
            if let Ok(mut reply @ Value::Object(_)) = serde_json::from_str(&line)
                && reply["id"] == self.last_id
            {
                ensure!(reply["error"].is_null(), "{method} failed: {}", reply["error"]);
                return Ok((reply["result"].take(), time));
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<Instant> {
        let line = format!("{message}\n");
        let sent = Instant::now();
        self.child.stdin.as_mut().context("a pipe")?.write_all(line.as_bytes())?;
        Ok(sent)
    }
}

impl Drop for Session {
    /// Ends the server by closing its input, so that it closes its store, and by force if that is not enough.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let deadline = Instant::now() + Duration::from_secs(5);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
