//! The programs that the demo's pipeline runs: a scripted agent, and the check that it has to satisfy.

use std::io::Read;
use std::process::ExitCode;
use std::{env, fs, io};

use mcp_core::child::Program;
use mcp_core::cli::output;
use mcp_core::client::Connector;
use mcp_core::now;
use serde_json::{Value, json};

use crate::pipeline::agent::SERVER_NAME;

const FILE: &str = "RELEASE.md";

/// A rule of the house style.
struct StyleRule {
    words: &'static str,
    holds: fn(&str) -> bool,
    apply: fn(&str) -> String,
    /// What the agent says when it has applied the rule.
    done: &'static str,
}

const RULES: [StyleRule; 2] = [
    StyleRule {
        words: "The heading of the release notes must give the date.",
        holds: |notes| notes.lines().next().is_some_and(|heading| heading.ends_with(')')),
        apply: |notes| notes.replacen('\n', &format!(" ({})\n", now().format("%Y-%m-%d")), 1),
        done: "I put the date in the heading.",
    },
    StyleRule {
        words: "Release notes must end with a section on upgrading.",
        holds: |notes| notes.contains("## Upgrading"),
        apply: |notes| format!("{notes}\n## Upgrading\n\nNothing to do.\n"),
        done: "I added a section on upgrading.",
    },
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Part {
    Agent,
    Check,
    List,
    Package,
    Read,
}

impl Part {
    pub(in crate::front::cli) async fn run(self) -> ExitCode {
        match self.play().await {
            Ok(said) => {
                output::line(said.trim_end());
                ExitCode::SUCCESS
            }
            Err(failure) => {
                output::note(failure);
                ExitCode::FAILURE
            }
        }
    }

    async fn play(self) -> io::Result<String> {
        let mut input = String::new();
        io::stdin().read_to_string(&mut input)?;
        match self {
            Self::Agent => write_notes(&input).await,
            Self::List => Ok(input.lines().map(|change| format!("* {change}\n")).collect()),
            Self::Package => Ok(format!("ledger-{input}.tar.gz")),
            Self::Read => fs::read_to_string(FILE),
            Self::Check => {
                let notes = fs::read_to_string(FILE)?;
                let broken = RULES.iter().find(|rule| !(rule.holds)(&notes));
                broken.map_or(Ok("The notes keep to the house style.".into()), |rule| Err(io::Error::other(rule.words)))
            }
        }
    }
}

/// Keeps to every rule that the prompt mentions, and remembers the one that the check has just told it.
async fn write_notes(prompt: &str) -> io::Result<String> {
    let version = prompt.split_once("version ").and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default();
    let changes: String =
        prompt.lines().filter(|line| line.starts_with("* ")).map(|line| format!("{line}\n")).collect();
    let failure = prompt.split_once("<check-output>").and_then(|(_, rest)| rest.split("</check-output>").next());
    let (mut notes, mut said) = (format!("# Version {version}\n\n{changes}"), vec!["I wrote RELEASE.md."]);
    for rule in RULES.iter().filter(|rule| prompt.contains(rule.words)) {
        notes = (rule.apply)(&notes);
        said.push(rule.done);
        if failure.is_some_and(|failure| failure.contains(rule.words)) {
            remember(rule.words).await?;
        }
    }
    fs::write(FILE, notes)?;
    Ok(said.join(" "))
}

/// Starts the memory server from the configuration that the run gave, as a real agent does.
async fn remember(gotcha: &str) -> io::Result<()> {
    let config: Value =
        serde_json::from_slice(&fs::read(env::var("DAG_MEMORY_MCP_CONFIG").map_err(io::Error::other)?)?)?;
    let server = &config["mcpServers"][SERVER_NAME];
    let arguments: Vec<String> = serde_json::from_value(server["args"].clone())?;
    let program = Program::new(server["command"].as_str().unwrap_or_default()).args(arguments);
    let client = Connector::command(program).connect().await.map_err(io::Error::other)?;
    let reply = client
        .call_tool("memory_add", json!({"content": gotcha, "category": "gotcha"}))
        .await
        .map_err(io::Error::other)?;
    client.close().await;
    if reply.is_error { Err(io::Error::other(reply.text)) } else { Ok(()) }
}
