//! The web pages, served by the real binary while other processes write.

mod browser;
mod figures;
mod guards;
mod upkeep;

use mcp_core::testing::{HttpServer, TestStore};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");

struct Site {
    store: TestStore,
    server: HttpServer,
}

impl Site {
    fn start(store: TestStore) -> Self {
        let server = HttpServer::start(store.command(BINARY).args(["--embeddings", "off"]), &[]);
        Self { store, server }
    }

    fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.server.url())
    }

    /// Calls a tool from another process.
    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> Value {
        self.store.call(BINARY, tool, arguments).success().json()
    }

    /// Adds a note, and gives its id.
    #[track_caller]
    fn note(&self, name: &str, date: &str, body: &str) -> String {
        let item = json!({ "source_type": "note", "source_ref": name, "valid_at": date, "body": body });
        id(&self.call("ingest_items", json!({ "items": [item] }))["results"][0]["source_id"])
    }
}

#[track_caller]
fn id(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
