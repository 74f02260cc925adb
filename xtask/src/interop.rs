//! `cargo xtask interop`: the official clients, the Inspector and the conformance suite, against the real binaries.

mod bridge;
mod suites;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use mcp_core::{
    cli::output,
    testing::{HttpServer, TestStore},
};

use crate::{
    tour,
    workspace::{SERVERS, debug_binary},
};
use bridge::{OfficialClient, Target};

#[derive(Args)]
pub(crate) struct Interop {
    /// The checks to run [default: all; the last two need Node.js 22]
    checks: Vec<Check>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Check {
    /// The TypeScript and Python SDKs, old and new, call every tool over both transports
    Clients,
    /// The Inspector's strict lint of the schemas
    Inspector,
    /// The protocol's conformance scenarios
    Conformance,
}

impl Interop {
    pub(crate) async fn run(self) -> Result<()> {
        for check in if self.checks.is_empty() { Check::value_variants() } else { &self.checks } {
            match check {
                Check::Clients => clients().await?,
                Check::Inspector => SERVERS.into_iter().try_for_each(suites::inspect)?,
                Check::Conformance => SERVERS.into_iter().try_for_each(suites::conform)?,
            }
        }
        Ok(())
    }
}

async fn clients() -> Result<()> {
    let clients = OfficialClient::install_all()?;
    for server in SERVERS {
        let binary = debug_binary(server)?;
        for (client, transport) in clients.iter().flat_map(|client| [(client, "stdio"), (client, "HTTP")]) {
            let store = TestStore::sqlite();
            let mut command = tour::prepare(server, &binary, &store)?;
            let http = (transport == "HTTP").then(|| HttpServer::start(&mut command, tour::http_flags(server)));
            let target = match &http {
                Some(http) => Target::address(http.mcp_url(), store.token(&binary, "human", "owner")),
                None => Target::program(command.arg("serve")),
            };
            let label = format!("{server}, {}, {transport}", client.name);
            let bridge = client.connect(&target).await.context(label.clone())?;
            let tools = tour::take(server, bridge).await.context(label.clone())?;
            output::line(format_args!("ok  {label}: {tools} tools, revision {}", client.revision));
        }
    }
    Ok(())
}
