//! `cargo xtask screenshots`: the README's pictures, of each server's pages on what its `demo` stores.

use anyhow::{Context, Result};
use mcp_core::{
    cli::output,
    testing::{Browser, HttpServer, TestStore, run},
};

use crate::workspace::{debug_binary, root};

const HEIGHT: u32 = 1000;

/// Each server, and the link on its first page that leads to the view that shows it best.
const VIEWS: [(&str, &str); 3] = [
    ("decision-brain", "#shaken .whole"),
    ("magi-board", "main a[href^='decisions/']:not([href$='new'])"),
    ("dag-memory", "main a[href^='runs/']"),
];

pub(crate) async fn take() -> Result<()> {
    let browser = Browser::start().await.context("this needs Chromium and chromedriver")?;
    let folder = root().join("docs/images");
    std::fs::create_dir_all(&folder)?;
    for (server, link) in VIEWS {
        let (binary, store) = (debug_binary(server)?, TestStore::sqlite());
        run(store.command(&binary).arg("demo")).success();
        let mut http = HttpServer::start(&mut store.command(&binary), &[]);
        browser.sign_in(&mut http).await;
        browser.click(link).await;
        let path = folder.join(format!("{server}.png"));
        browser.screenshot(&path, HEIGHT).await;
        output::line(path.display());
    }
    Ok(())
}
