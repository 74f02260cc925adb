//! `doctor`: says what works and what to do about the rest.

use std::process::ExitCode;

use serde_json::json;

use crate::{
    Check, Health, Server,
    serve::cli::{App, Context, output},
};

pub(in crate::serve::cli) async fn run<A: App>(context: &Context<A>) -> ExitCode {
    let checks = examine(context).await;
    let is_healthy = checks.iter().all(|check| check.status != Health::Failed);
    if context.json() {
        output::json(&json!({ "ok": is_healthy, "checks": checks }));
    } else {
        let word = |status| match status {
            Health::Ok => "ok",
            Health::Warning => "warning",
            Health::Failed => "FAILED",
        };
        let rows = checks.into_iter().map(|check| [word(check.status).to_owned(), check.name, check.detail]);
        output::table(["status", "check", "detail"], rows);
    }
    if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn examine<A: App>(context: &Context<A>) -> Vec<Check> {
    let server = match context.open().await {
        Ok((server, _)) => server,
        Err(error) => {
            let part = if error.code().starts_with("store_") { "store" } else { "settings" };
            return vec![Check::new(part, Health::Failed, error.to_string())];
        }
    };
    let path = context.settings().path();
    let found = if path.exists() { "is valid" } else { "does not exist, so the defaults apply" };
    let settings = Check::new("settings", Health::Ok, format!("{} {found}.", path.display()));
    [vec![settings], server.store().examine().await, server.checks().await].concat()
}
