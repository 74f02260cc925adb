//! Installs the peers on first need, and says how to start them so that they use no network.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::workspace::{cache, run};

pub(crate) const SERVER_MEMORY: &str = "@modelcontextprotocol/server-memory@2026.8.31";
pub(crate) const MEMORY_SERVICE: &str = "mcp-memory-service[sqlite]==12.4.0";
const ITS_MODEL: &str =
    "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9";

pub(super) fn server_memory(file: &Path) -> Result<Command> {
    let folder = cache("server-memory")?;
    let script = folder.join("node_modules/@modelcontextprotocol/server-memory/dist/index.js");
    if !script.exists() {
        run(Command::new("npm").args(["install", "--silent", "--prefix"]).arg(&folder).arg(SERVER_MEMORY))?;
    }
    let mut command = Command::new("node");
    command.arg(script).env("MEMORY_FILE_PATH", file).stderr(Stdio::null());
    Ok(command)
}

pub(super) fn memory_service(store_folder: &Path) -> Result<Command> {
    let home = cache("mcp-memory-service")?;
    let programs = home.join("venv/bin");
    if !programs.join("memory").exists() {
        // It needs a Python whose SQLite can load extensions, as the system's can and many others cannot.
        let python = env::var_os("PYTHON").unwrap_or_else(|| "/usr/bin/python3".into());
        run(Command::new(python).args(["-m", "venv"]).arg(home.join("venv")))?;
        run(Command::new(programs.join("pip")).args(["install", "--quiet", MEMORY_SERVICE, "tokenizers<1"]))?;
    }
    let model = home.join(".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx");
    for (source, name) in [("onnx/model.onnx", "model.onnx"), ("tokenizer.json", "tokenizer.json")] {
        if !model.join(name).exists() {
            let (source, part) = (format!("{ITS_MODEL}/{source}"), model.join("part"));
            run(Command::new("curl").args(["-fsSL", "--create-dirs", &source, "--output"]).arg(&part))?;
            std::fs::rename(part, model.join(name))?;
        }
    }
    let mut command = Command::new(programs.join("memory"));
    command.arg("server").env_clear().env("HOME", &home).current_dir(store_folder).stderr(Stdio::null());
    command.env("MCP_MEMORY_BASE_DIR", store_folder).env("MCP_MEMORY_SQLITE_PATH", store_folder.join("service.db"));
    command.envs(["MCP_MEMORY_USE_ONNX", "HF_HUB_OFFLINE", "ORT_DISABLE_TELEMETRY"].map(|name| (name, "1")));
    // With semantic deduplication on, it would turn many of the texts away.
    let off = ["MCP_MDNS_ENABLED", "MCP_HTTP_ENABLED", "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD", "MCP_SEMANTIC_DEDUP_ENABLED"];
    command.envs(off.map(|name| (name, "false")));
    Ok(command)
}
