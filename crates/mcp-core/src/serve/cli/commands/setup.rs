//! `setup`: prints what adds this server to an MCP client.

use clap::{Args, ValueEnum};
use serde_json::{Map, Value, json};

use crate::{
    Error, Result, Server,
    serve::cli::{App, Context, output},
};

#[derive(Args)]
pub(in crate::serve::cli) struct Setup {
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
    pub(in crate::serve::cli) async fn run<A: App>(self, context: &Context<A>) -> Result<()> {
        let name = A::Server::ABOUT.name;
        let entry = match &self.url {
            Some(url) => self.client.remote_entry(url)?,
            None => local_entry(self.client, context).await?,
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
            Self::Cursor => "Add this to the project's .cursor/mcp.json, or to ~/.cursor/mcp.json:",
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

/// The command that starts this server as it was started now. Paths are absolute, since a client has its own folder.
async fn local_entry<A: App>(client: Client, context: &Context<A>) -> Result<Value> {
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
    if matches!(client, Client::ClaudeDesktop | Client::Cursor) {
        args.extend(A::arguments_for_elsewhere(context).await?);
    }
    let mut entry = json!({ "command": program.display().to_string(), "args": args });
    let env = if context.db()?.is_postgres() { postgres_variables() } else { Map::new() };
    if !env.is_empty() {
        entry["env"] = env.into();
    }
    Ok(entry)
}

/// A client does not hand the shell's variables on, and without `PGSSLMODE` the server would connect unchecked.
fn postgres_variables() -> Map<String, Value> {
    const PLAIN: [&str; 8] =
        ["PGHOST", "PGHOSTADDR", "PGPORT", "PGUSER", "PGDATABASE", "PGSSLMODE", "PGREQUIRESSL", "PGTARGETSESSIONATTRS"];
    const FILES: [&str; 4] = ["PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY", "PGPASSFILE"];
    if std::env::var_os("PGPASSWORD").is_some() {
        output::note("PGPASSWORD is left out. Put the password in ~/.pgpass, where the server will find it.");
    }
    let read = |name: &str| {
        let value = std::env::var(name).ok()?;
        let whole = std::path::absolute(&value).ok().filter(|_| FILES.contains(&name) && value != "system");
        Some((name.to_owned(), whole.map_or(value, |path| path.display().to_string()).into()))
    };
    PLAIN.into_iter().chain(FILES).filter_map(read).collect()
}

fn claude_command(name: &str, entry: &Value) -> Result<String> {
    let header = format!("Authorization: {BEARER}");
    let variables = entry["env"].as_object().into_iter().flatten();
    let variables = Vec::from_iter(variables.filter_map(|(name, value)| Some(format!("{name}={}", value.as_str()?))));
    let mut words = vec!["claude", "mcp", "add"];
    if let Some(url) = entry["url"].as_str() {
        words.extend(["--transport", "http", name, url, "--header", &header]);
    } else {
        let command = [&entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten());
        words.push(name);
        words.extend(variables.iter().flat_map(|variable| ["--env", variable]));
        words.extend(["--"].into_iter().chain(command.filter_map(Value::as_str)));
    }
    shlex::try_join(words).map_err(Error::internal)
}
