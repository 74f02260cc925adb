//! All three servers in one axum application, on one store: `cargo run -p xtask --example one_app [STORE]`.
//!
//! An application of your own needs each server's crate with the feature `web`, and mcp-core with `http`.

use axum::{Router, routing::get};
use dag_memory::DagMemory;
use decision_brain::Brain;
use magi_board::Board;
use mcp_core::{Caller, cli::output, http::Options, store::Location, web};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let store: Location = match std::env::args().nth(1) {
        Some(named) => named.parse()?,
        None => folder.path().join("cabinet.db").into(),
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let origin = format!("http://{}", listener.local_addr()?);

    let brain = Brain::open(decision_brain::Config::new(store.clone())).await?;
    let board = Board::open(magi_board::Config::new(store.clone())).await?;
    let memory = DagMemory::open(dag_memory::Config::new(store)).await?;
    let app = Router::new()
        .route("/", get(async || "Your own pages go here."))
        .merge(mount(brain, &origin, "/brain").await?)
        .merge(mount(board, &origin, "/board").await?)
        .merge(mount(memory, &origin, "/memory").await?);
    Ok(axum::serve(listener, app).await?)
}

/// A server's MCP endpoint and pages below `path`, with its background work started.
async fn mount(server: impl web::Pages, origin: &str, path: &str) -> anyhow::Result<Router> {
    let sign_in = web::sign_in_path(server.store(), &Caller::owner()).await?;
    output::line(format_args!("MCP at {origin}{path}/mcp, pages at {origin}{path}/{sign_in}"));
    let worker = server.clone();
    tokio::spawn(async move { worker.background(Caller::owner()).await });
    Ok(Router::new().nest_service(path, web::router(server, &Options::default())))
}
