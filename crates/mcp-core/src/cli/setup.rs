//! `setup`: prints what adds this server to an MCP client.

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::{App, Context, output};
use crate::{Error, Result, Server};

#[derive(Args)]
pub(super) struct Setup {
    /// The client
    #[arg(ignore_case = true)]
    client: Client,
    /// Connect to a team's server at this address, such as https://cabinet.example.com/mcp, instead of starting one
    #[arg(long)]
    url: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
}

const BEARER: &str = "Bearer YOUR_TOKEN";

impl Setup {
    pub(super) fn run<A: App>(self, context: &Context<A>) -> Result<()> {
        let name = A::Server::ABOUT.name;
        let entry = match &self.url {
            Some(url) => self.client.remote_entry(url)?,
            None => local_entry(context)?,
        };
        output::note(self.client.instruction());
        match self.client {
            Client::ClaudeCode if !context.json() => output::line(claude_command(name, &entry)?),
            Client::Codex => {
                let settings = toml::to_string(&json!({ "mcp_servers": { name: entry } })).map_err(Error::internal)?;
                output::verbatim(settings);
            }
            Client::Vscode => output::json(&json!({ "servers": { name: entry } })),
            _ => output::json(&json!({ "mcpServers": { name: entry } })),
        }
        if self.url.is_some() {
            output::note("Put a token from `token create` in the place of YOUR_TOKEN.");
        }
        Ok(())
    }
}

impl Client {
    fn instruction(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Run this (or add --json for an entry of .mcp.json):",
            Self::ClaudeDesktop => "Add this to claude_desktop_config.json (Settings > Developer > Edit Config):",
            Self::Cursor => "Add this to ~/.cursor/mcp.json, or to a project's .cursor/mcp.json:",
            Self::Vscode => "Add this to .vscode/mcp.json:",
            Self::Codex => "Add this to ~/.codex/config.toml:",
            Self::Gemini => "Add this to ~/.gemini/settings.json:",
        }
    }

    fn remote_entry(self, url: &str) -> Result<Value> {
        let headers = json!({ "Authorization": BEARER });
        match self {
            Self::ClaudeCode | Self::Vscode => Ok(json!({ "type": "http", "url": url, "headers": headers })),
            Self::Cursor => Ok(json!({ "url": url, "headers": headers })),
            Self::Codex => Ok(json!({ "url": url, "http_headers": headers })),
            Self::Gemini => Ok(json!({ "httpUrl": url, "headers": headers })),
            Self::ClaudeDesktop => Err(Error::invalid(
                "url",
                "Claude Desktop's configuration file can only start a program.",
                "Leave --url out, and give --db the team's PostgreSQL address instead.",
            )),
        }
    }
}

/// The command that starts this server as it was started now. Paths are whole, since a client has its own folder.
fn local_entry<A: App>(context: &Context<A>) -> Result<Value> {
    let program = std::env::current_exe().map_err(Error::internal)?;
    let settings = context.settings();
    let passed_on = [
        ("--db", context.db_flag().map(|db| db.to_argument())),
        ("--config", settings.was_named().then(|| settings.path().display().to_string())),
        ("--as", context.given.name.clone()),
        ("--role", context.given.role.clone()),
    ];
    let mut args = vec!["serve".to_owned()];
    args.extend(passed_on.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten());
    args.extend(context.own_flags_as_given.iter().cloned());
    if context.given.name.is_none() && context.given.role.is_none() {
        args.extend(A::AGENT_IDENTITY.iter().map(ToString::to_string));
    }
    Ok(json!({ "command": program.display().to_string(), "args": args }))
}

fn claude_command(name: &str, entry: &Value) -> Result<String> {
    let header = format!("Authorization: {BEARER}");
    let mut words = vec!["claude", "mcp", "add"];
    if let Some(url) = entry["url"].as_str() {
        words.extend(["--transport", "http", name, url, "--header", &header]);
    } else {
        let command = [&entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten());
        words.extend([name, "--"].into_iter().chain(command.filter_map(Value::as_str)));
    }
    shlex::try_join(words).map_err(Error::internal)
}
