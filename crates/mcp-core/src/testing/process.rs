//! Runs the real binaries.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    time::Instant,
};

use serde_json::Value;

use super::PATIENCE;
use crate::system::child::Program;

/// How a command ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its exit status, or -1 if a signal ended it.
    pub code: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// A `serve --http` process on loopback, which is killed when this is dropped.
#[derive(Debug)]
pub struct HttpServer {
    child: Child,
    url: String,
    log: Arc<Mutex<String>>,
}

/// Runs `command` to its end, with nothing on standard input.
pub fn run(command: &mut Command) -> Outcome {
    run_with_input(command, "")
}

/// Runs `command` to its end, with `input` on standard input.
pub fn run_with_input(command: &mut Command, input: impl Into<Vec<u8>>) -> Outcome {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|cause| panic!("{:?} does not start: {cause}", command.get_program()));
    let (mut stdin, input) = (child.stdin.take().expect("a pipe"), input.into());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().expect("the command's output");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// A test's `command` as a program that a client can start, with the same folder and no other environment.
pub fn program(command: &Command) -> Program {
    let bare = std::env::vars_os().fold(Program::new(command.get_program()), |it, (name, _)| it.env_remove(name));
    let variables = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    bare.args(command.get_args()).envs(variables).current_dir(command.get_current_dir().unwrap_or(".".as_ref()))
}

impl Outcome {
    /// Asserts that it exited with 0.
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, 0, "the command failed:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Its standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in:\n{}\n{}", self.stdout, self.stderr))
    }
}

impl HttpServer {
    /// Adds `serve --http` on a free port, and `flags`, to `command`, and waits until the server listens.
    pub fn start(command: &mut Command, flags: &[&str]) -> Self {
        Self::start_at(command, "127.0.0.1:0", flags)
    }

    /// The same at `address`, as when a server is restarted.
    pub fn start_at(command: &mut Command, address: &str, flags: &[&str]) -> Self {
        command.args(["serve", "--http", address]).args(flags).stdin(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the server starts");
        let lines = BufReader::new(child.stderr.take().expect("a pipe")).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(String::new()));
        let written = log.clone();
        std::thread::spawn(move || lines.for_each(|line| *written.lock().expect("the log") += &(line + "\n")));
        let mut server = Self { child, url: String::new(), log };
        server.url = server.await_log("serving MCP at ").trim_end_matches("/mcp").to_owned();
        server
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The address of MCP.
    pub fn mcp_url(&self) -> String {
        format!("{}/mcp", self.url)
    }

    /// The one-time link that signs the owner in to the web pages.
    pub fn sign_in_link(&mut self) -> String {
        self.await_log("this link works once: ")
    }

    /// The process's id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What it has written to standard error so far.
    pub fn log(&self) -> String {
        self.log.lock().expect("the log").clone()
    }

    /// Waits for a line of the log that holds `marker`, and gives the rest of that line.
    pub fn await_log(&mut self, marker: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let has_ended = self.child.try_wait().is_ok_and(|status| status.is_some());
            std::thread::sleep(std::time::Duration::from_millis(if has_ended { 200 } else { 5 }));
            let log = self.log();
            if let Some((_, rest)) = log.lines().find_map(|line| line.split_once(marker)) {
                return rest.to_owned();
            }
            assert!(!has_ended && Instant::now() < deadline, "the server never said {marker:?}:\n{log}");
        }
    }

    /// Waits for it to end by itself, and gives its exit status.
    pub fn wait(&mut self) -> Option<i32> {
        self.child.wait().expect("the server's status").code()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
