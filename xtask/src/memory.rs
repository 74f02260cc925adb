//! dag-memory and its peers, each driven over stdio as a client would, for evaluations and benchmarks.

mod peers;
pub(crate) mod sets;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub(crate) use self::peers::{MEMORY_SERVICE, SERVER_MEMORY};
use crate::footprint;
use crate::session::Session;

/// A running memory server.
pub(crate) struct MemoryServer {
    kind: Kind,
    session: Session,
    added: usize,
}

#[derive(Clone, Copy)]
enum Kind {
    DagMemory,
    ServerMemory,
    MemoryService,
}

/// dag-memory on the store `db`. The environment passes through, so `DAG_MEMORY_MODEL_DIR` tries another model.
pub(crate) fn dag_memory(binary: &Path, db: impl AsRef<std::ffi::OsStr>, embeddings: &str) -> Command {
    let mut command = Command::new(binary);
    command.arg("--db").arg(db).args(["--project", "measured", "--embeddings", embeddings]);
    command
}

impl MemoryServer {
    /// Serves what [`dag_memory`] gave.
    pub(crate) fn ours(mut command: Command) -> Result<Self> {
        Self::start(Kind::DagMemory, command.arg("serve"))
    }

    /// The protocol's reference server, with its file in `folder` and `texts` already in that.
    pub(crate) fn server_memory(folder: &Path, texts: &[String]) -> Result<Self> {
        let lines = texts.iter().enumerate().map(|(number, text)| entity(&format!("stored {number}"), text));
        let lines = lines.map(|mut entity| {
            entity["type"] = "entity".into();
            format!("{entity}\n")
        });
        let file = folder.join("memory.jsonl");
        std::fs::write(&file, lines.collect::<String>())?;
        Self::start(Kind::ServerMemory, &mut peers::server_memory(&file)?)
    }

    /// mcp-memory-service, with its store in `folder`.
    pub(crate) fn memory_service(folder: &Path) -> Result<Self> {
        Self::start(Kind::MemoryService, &mut peers::memory_service(folder)?)
    }

    /// From the start of the process to its first reply.
    pub(crate) fn start_time(&self) -> Duration {
        self.session.start_time
    }

    /// The most memory that the process has held, in MiB. Only Linux tells.
    pub(crate) fn peak_mib(&self) -> Option<f64> {
        Some(footprint::peak_kib(self.session.process_id()).ok()? as f64 / 1024.0)
    }

    pub(crate) fn add(&mut self, text: &str) -> Result<(Value, Duration)> {
        self.added += 1;
        match self.kind {
            Kind::DagMemory => self.session.call("memory_add", json!({"content": text})),
            Kind::MemoryService => self.session.call("memory_store", json!({"content": text})),
            Kind::ServerMemory => {
                let entities = [entity(&format!("added {}", self.added), text)];
                self.session.call("create_entities", json!({"entities": entities}))
            }
        }
    }

    pub(crate) fn search(&mut self, query: &str, limit: usize) -> Result<(Value, Duration)> {
        match self.kind {
            Kind::ServerMemory => self.session.call("search_nodes", json!({"query": query})),
            _ => self.session.call("memory_search", json!({"query": query, "limit": limit})),
        }
    }

    /// The ids of dag-memory's best `count` memories, from as many pages as that takes, and its mode.
    pub(crate) fn best_ids(&mut self, query: &str, count: usize) -> Result<(Vec<i64>, String)> {
        let (mut ids, mut arguments) = (Vec::new(), json!({"query": query, "limit": count}));
        loop {
            let (page, _) = self.session.call("memory_search", arguments.clone())?;
            let memories = page["memories"].as_array().context("a page of memories")?;
            ids.extend(memories.iter().filter_map(|memory| memory["id"].as_i64()).take(count - ids.len()));
            if ids.len() == count || page["has_more"] != true {
                return Ok((ids, page["mode"].as_str().unwrap_or_default().to_owned()));
            }
            arguments["cursor"] = page["next_cursor"].clone();
        }
    }

    fn start(kind: Kind, command: &mut Command) -> Result<Self> {
        Ok(Self { kind, session: Session::start(command)?, added: 0 })
    }
}

fn entity(name: &str, text: &str) -> Value {
    json!({"name": name, "entityType": "fact", "observations": [text]})
}
