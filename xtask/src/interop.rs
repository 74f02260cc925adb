//! `cargo xtask interop`: the official clients, the Inspector and the conformance suite, against the real binaries.

mod bridge;
mod suites;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use mcp_core::{cli::output, testing::TestStore};

use crate::{servers, tour, workspace::SERVERS};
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
    for server in servers::ALL {
        let server = server.debug()?;
        for (client, transport) in clients.iter().flat_map(|client| [(client, "stdio"), (client, "HTTP")]) {
            let store = TestStore::sqlite();
            server.furnish(&store)?;
            let http = (transport == "HTTP").then(|| server.over_http(&store, &[]));
            let target = match &http {
                Some(http) => Target::address(http.mcp_url(), store.token(server.binary(), "human", "owner")),
                None => Target::program(server.command(&store).arg("serve")),
            };
            let label = format!("{}, {}, {transport}", server.name, client.name);
            let mut bridge = client.connect(&target).await.context(label.clone())?;
            let tools = tour::take(server.name, &mut bridge).await.context(label.clone())?;
            bridge.close().await.context(label.clone())?;
            output::line(format_args!("ok  {label}: {tools} tools, revision {}", client.revision));
        }
    }
    Ok(())
}
