//! Pipelines, through the real binary. Their stages are POSIX shell scripts.

mod agents;
mod approvals;
mod as_written;
mod commands;
mod crashes;
mod faulty_files;
mod hard_cases;
mod learning;
mod library;
mod loops;
mod pages;
mod pruning;
mod secrets;
mod submodules;
mod tools;
mod worktrees;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use mcp_core::testing::{Outcome, TestStore, eventually, run, run_with_input};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_dag-memory");
const FILE: &str = ".dag-memory/pipelines/job.yaml";

/// A store and a project folder. The names `claude` and `codex` lead to stand-ins, whatever else is installed.
struct Workshop {
    store: TestStore,
}

/// A process of the test's own, which does not outlive it.
struct Background(Child);

impl Workshop {
    fn new(store: TestStore) -> Self {
        let shop = Self { store };
        shop.script("../bin/claude", include_str!("../stand-ins/claude"));
        shop.script("../bin/codex", include_str!("../stand-ins/codex"));
        shop
    }

    fn with_repository(store: TestStore) -> Self {
        let shop = Self::new(store);
        shop.write("README.md", "A project.\n");
        shop.git(&["init", "--quiet", "--initial-branch=main"]);
        shop.git(&["add", "."]);
        shop.git(&["commit", "--quiet", "--message=First"]);
        shop
    }

    /// A path from the project's folder. Its parent is the home folder.
    fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("../")
            .map_or_else(|| self.store.folder().join("project").join(path), |rest| self.store.folder().join(rest))
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path("")).unwrap();
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn script(&self, path: &str, text: &str) {
        self.write(path, &if text.starts_with("#!") { text.to_owned() } else { format!("#!/bin/sh\n{text}\n") });
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.store.command(BINARY);
        let path = format!("{}:{}", self.path("../bin").display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("DAG_MEMORY_EMBEDDINGS", "off").current_dir(self.path("")).args(arguments);
        command
    }

    fn dag(&self, arguments: &[&str]) -> Outcome {
        run(&mut self.command(arguments))
    }

    /// The JSON that a command prints, which must exit with `code`.
    #[track_caller]
    fn json(&self, arguments: &[&str], code: i32) -> Value {
        let outcome = run(self.command(arguments).arg("--json"));
        assert_eq!(outcome.code, code, "{:.4000}\n{:.4000}", outcome.stdout, outcome.stderr);
        outcome.json()
    }

    /// Saves `pipeline` as `job`, and runs it.
    #[track_caller]
    fn run(&self, pipeline: &str, code: i32) -> Value {
        self.write(FILE, pipeline);
        self.json(&["run", "job"], code)
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        run_with_input(&mut self.command(&["call", tool, "-"]), arguments.to_string()).json()
    }

    fn start(&self, arguments: &[&str]) -> Background {
        Background(
            self.command(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap(),
        )
    }

    #[track_caller]
    fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.store.command_without_db("git");
        git.current_dir(self.path("")).args(["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]);
        run(git.args(arguments)).success().stdout.trim().to_owned()
    }

    async fn await_file(&self, path: &str) {
        eventually(path, async || self.read(path).ends_with('\n').then_some(())).await;
    }

    /// Waits until none of the processes that the file lists is alive.
    async fn await_deaths(&self, path: &str) {
        let is_alive = |pid: &str| match fs::read_to_string(format!("/proc/{pid}/stat")) {
            Ok(stat) => !stat.contains(") Z "),
            Err(_) => !cfg!(target_os = "linux") && run(Command::new("kill").args(["-0", pid])).code == 0,
        };
        eventually("the children to end", async || (!self.read(path).split_whitespace().any(is_alive)).then_some(()))
            .await;
    }

    fn newest_run(&self) -> String {
        id(&self.json(&["runs"], 0)["runs"][0]).to_owned()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn id(run: &Value) -> &str {
    run["run_id"].as_str().unwrap_or_else(|| panic!("no run in {run}"))
}

#[track_caller]
fn stage<'a>(run: &'a Value, name: &str) -> &'a Value {
    let mut stages = run["stages"].as_array().into_iter().flatten();
    stages.find(|stage| stage["name"] == name).unwrap_or_else(|| panic!("no stage {name} in {run}"))
}

#[track_caller]
fn branch(run: &Value) -> &str {
    run["worktree"]["branch"].as_str().unwrap()
}

/// A path in the run's worktree.
#[track_caller]
fn in_worktree(run: &Value, path: &str) -> PathBuf {
    PathBuf::from(run["worktree"]["folder"].as_str().unwrap()).join(path)
}

/// Such as `build succeeded, test failed`.
fn statuses(run: &Value) -> String {
    let words = |stage: &Value| format!("{} {}", stage["name"], stage["status"]).replace('"', "");
    run["stages"].as_array().into_iter().flatten().map(words).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_holds(value: &impl serde::Serialize, part: &str) {
    let value = serde_json::json!(value);
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    assert!(text.contains(part), "{part:?} is not in {text:.4000}");
}
