//! dag-memory's row of the table. Its one pipeline prints a line and waits for an approval.

use dag_memory::DagMemory;
use mcp_core::Server as _;

use super::{Parser, Server, Tool, Write};

const PIPELINE: &str = r#"name: release
inputs:
  note: { default: none }
stages:
  build:
    run: cat
    stdin: "{{ inputs.note }}"
  ship:
    needs: [build]
    approval: "Ship it?"
"#;

const AT_REST: &str = r#"{"run_id": "@pipeline_run/run_id", "wait_secs": 50}"#;

pub(super) const SERVER: Server = Server {
    name: DagMemory::ABOUT.name,
    prefix: "dag",
    main_table: "dag_memories",
    roles: DagMemory::ABOUT.roles,
    tools: Tool::all_of::<DagMemory>,
    http_flags: &["--allow-run"],
    files: &[(".dag-memory/pipelines/release.yaml", PIPELINE)],
    story: &[
        ("memory_add", r#"{"content": "The database is on port 5432. TEXT", "tags": ["db"], "stage": "test"}"#),
        ("memory_add", r#"{"content": "The database is on port 5433. TEXT", "supersedes": 1, "stage": "test"}"#),
        ("memory_add", r#"{"content": "Tests hang without Docker.", "category": "gotcha", "pipeline": "ci"}"#),
        ("memory_add", r#"{"content": "Tests hang without Docker.", "stage": "test"}"#),
        ("memory_add", r#"{"content": "Something private."}"#),
        ("memory_forget", r#"{"id": "@memory_add/id"}"#),
        ("pipeline_run", r#"{"pipeline": "release"}"#),
        ("run_get", AT_REST),
        ("run_cancel", r#"{"run_id": "@pipeline_run/run_id"}"#),
        ("pipeline_run", r#"{"pipeline": "release", "inputs": {"note": "TEXT"}}"#),
        ("run_get", AT_REST),
        (
            "run_approve",
            r#"{"run_id": "@pipeline_run/run_id", "stage": "ship", "decision": "approve", "comment": "TEXT"}"#,
        ),
        ("run_get", AT_REST),
    ],
    readings: &[
        ("memory_search", r#"{"include_superseded": true}"#),
        ("memory_search", r#"{"query": "docker"}"#),
        ("memory_search", r#"{"tags": ["db"], "include_superseded": true}"#),
        ("memory_recall_stage", r#"{"stage": "test"}"#),
        ("run_get", r#"{"run_id": "@pipeline_run/run_id"}"#),
        ("run_get", r#"{"run_id": "@pipeline_run/run_id", "stage": "build"}"#),
    ],
    writes: &[
        Write {
            call: ("memory_add", r#"{"content": "TEXT", "tags": ["parcel"]}"#),
            reply: r#"{"status": "added"}"#,
            list: ("memory_search", "{}"),
            rows: "memories",
            id: ("/id", "/id"),
            row: r#"{"content": "TEXT", "confirmations": 0}"#,
            twin: Some(("memory_search", r#"{"tags": ["parcel"]}"#)),
            search: Some(("memory_search", r#"{"query": "KEY"}"#)),
            sequel: None,
        },
        Write {
            call: ("pipeline_run", r#"{"pipeline": "release", "inputs": {"note": "TEXT"}}"#),
            reply: "{}",
            list: ("run_list", "{}"),
            rows: "runs",
            id: ("/run_id", "/run_id"),
            row: r#"{"pipeline": "release"}"#,
            twin: None,
            search: None,
            sequel: None,
        },
    ],
    audits: &["doctor"],
    parsers: &[
        Parser { samples: "pipelines", command: &["validate", "FILES"] },
        Parser { samples: "pipelines", command: &["graph", "FILE"] },
        Parser { samples: "notes", command: &["remember", "--from", "FILE"] },
        Parser { samples: "settings", command: &["--config", "FILE", "call", "memory_stats"] },
    ],
};
