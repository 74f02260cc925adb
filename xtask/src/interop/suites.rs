//! The protocol's own checkers: the Inspector's lint and the conformance suite.

use std::{fs, path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};
use mcp_core::{
    cli::output,
    testing::{self, HttpServer, TestStore},
};
use serde::Deserialize;

use crate::workspace::{cache, debug_binary, run};

const PACKAGES: [&str; 2] =
    ["@modelcontextprotocol/inspector@2.12", "@modelcontextprotocol/conformance@0.2.0-alpha.12"];

/// The others want a server that was written for the suite.
const SCENARIOS: [&str; 9] = [
    "tools-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
    "server-initialize",
    "ping",
    "server-session-lifecycle",
    "http-header-validation",
    "server-stateless",
    "caching",
];

/// Checks that need the suite's fixture tools, or prompts or resources, which our servers do not offer.
const INAPPLICABLE: [&str; 7] = [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
];

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    id: String,
    status: String,
    error_message: Option<String>,
}

pub(super) fn inspect(server: &str) -> Result<()> {
    let home = TestStore::sqlite();
    let mut inspector = home.command_without_db(installed("mcp-inspector")?);
    inspector.arg("--cli").arg(debug_binary(server)?).args(["--method", "tools/list", "--strict"]);
    let outcome = testing::run(&mut inspector);
    ensure!(outcome.code == 0 && !outcome.stderr.contains("Warning"), "{server}: {}", outcome.stderr);
    let tools = outcome.json()["tools"].as_array().map_or(0, Vec::len);
    output::line(format_args!("ok  {server}, Inspector: {tools} tools, no errors or warnings"));
    Ok(())
}

pub(super) fn conform(server: &str) -> Result<()> {
    let store = TestStore::sqlite();
    // The suite sends no token.
    let http = HttpServer::start(&mut store.command(debug_binary(server)?), &["--no-auth", "--role", "owner"]);
    let mut checks = Vec::new();
    for scenario in SCENARIOS {
        let mut suite = store.command_without_db(installed("conformance")?);
        suite.args(["server", "--url", &http.mcp_url(), "--scenario", scenario, "--output-dir", scenario]);
        let outcome = testing::run(&mut suite);
        let report = store.folder().join(scenario).read_dir().ok().and_then(|mut reports| reports.next());
        let report = report.with_context(|| format!("{scenario} did not run: {}", outcome.stderr))??;
        checks.extend(serde_json::from_slice::<Vec<Check>>(&fs::read(report.path().join("checks.json"))?)?);
    }
    let passed = checks.iter().filter(|check| check.status == "SUCCESS").count();
    checks.retain(|check| matches!(check.status.as_str(), "FAILURE" | "WARNING"));
    let (inapplicable, failed): (Vec<_>, Vec<_>) = checks.iter().partition(|check| INAPPLICABLE.contains(&&*check.id));
    let failures: Vec<_> = failed.iter().map(|check| (&check.id, &check.error_message)).collect();
    ensure!(passed > 0 && failures.is_empty(), "{server} does not conform: {failures:#?}");
    output::line(format_args!("ok  {server}, conformance: {passed} checks pass, {} do not apply", inapplicable.len()));
    Ok(())
}

fn installed(program: &str) -> Result<PathBuf> {
    let folder = cache("mcp-suites")?;
    let path = folder.join("node_modules/.bin").join(program);
    if !path.exists() {
        let install = ["install", "--engine-strict", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"];
        run(Command::new("npm").args(install).arg(&folder).args(PACKAGES)).context("these need Node.js 22 or later")?;
    }
    Ok(path)
}
