//! Imports run one way, as docs/architecture.md says, and no folder holds more than a reader can take in.

mod source;

use std::collections::BTreeMap;

use source::{Module, modules_in};
use xtask::workspace::root;

const MOST_MODULES_IN_A_FOLDER: usize = 15;

/// What code that only decides may not name: the store, the clock, and all input and output.
const EFFECTS: &str = "mcp_core::store mcp_core::params mcp_core::now mcp_core::clock::now mcp_core::child \
    mcp_core::client mcp_core::search::Index std::fs std::io::stdin std::net std::process std::env tokio:: Utc::now";

/// What only a service or a store may name.
const SQL: &str = "mcp_core::params mcp_core::store::Connection mcp_core::store::Transaction mcp_core::store::Row";

/// A module with all below it, what else of its crate it may import, and what of other crates it may not.
/// `public` stands for the names that `lib.rs` exports, when they are imported from there.
type Layer = (&'static str, &'static str, &'static str);

const CRATES: [(&str, &[Layer]); 4] = [
    (
        "decision-brain",
        &[
            ("codes", "", EFFECTS),
            ("roles", "", EFFECTS),
            ("domain", "", EFFECTS),
            ("text", "domain::time domain::passage", EFFECTS),
            ("vocabulary", "domain text", SQL),
            ("files", "domain text rules::records::read", "mcp_core::store"),
            ("rules", "domain text vocabulary", EFFECTS),
            ("store", "domain rules::reconcile::group", ""),
            ("settings", "domain text vocabulary", SQL),
            ("service", "codes roles domain text vocabulary files rules store settings", "mcp_core::params"),
            ("front", "public codes roles domain text files service", SQL),
        ],
    ),
    (
        "magi-board",
        &[
            ("codes", "", EFFECTS),
            ("roles", "", EFFECTS),
            ("rules", "", EFFECTS),
            ("heads", "rules", SQL),
            ("settings", "codes roles rules heads", SQL),
            ("store", "rules", ""),
            ("service", "codes roles rules heads settings store", "mcp_core::params"),
            ("front", "public codes roles settings service", SQL),
        ],
    ),
    (
        "dag-memory",
        &[
            ("codes", "", EFFECTS),
            ("roles", "", EFFECTS),
            ("status", "", EFFECTS),
            ("text", "", EFFECTS),
            ("redaction", "text", EFFECTS),
            ("redaction::process", "redaction", "mcp_core::store"),
            ("pipeline", "text", EFFECTS),
            ("execute::step", "pipeline", EFFECTS),
            ("execute::adapters", "text pipeline execute::step", EFFECTS),
            ("scheduler", "status text redaction pipeline execute::step", EFFECTS),
            ("workspace", "codes redaction scheduler::Undo", SQL),
            ("execute", "text redaction pipeline workspace execute::step execute::adapters", "mcp_core::store"),
            ("project", "", ""),
            ("memory", "codes roles status text redaction project", ""),
            ("learning", "roles text memory scheduler::Lesson", ""),
            ("run::store", "status redaction pipeline scheduler workspace", ""),
            (
                "run::engine",
                "codes roles status text redaction pipeline scheduler execute workspace learning run::store \
             run::catalog run::watch run::Runner run::Receipt run::RunEvent run::reread",
                "mcp_core::params",
            ),
            (
                "run::query",
                "roles status text pipeline run::store run::catalog run::question run::report run::Runner \
             run::PipelineFile run::RunSummary run::StageText run::TextPart run::MAX_ID_CHARS run::reread \
             run::stage_not_found",
                "mcp_core::params",
            ),
            (
                "run::control",
                "codes roles status pipeline scheduler workspace learning run::store run::engine run::catalog \
             run::question run::Runner run::Receipt run::PipelineFile run::MAX_ID_CHARS run::reread \
             run::stage_not_found",
                "mcp_core::params",
            ),
            ("run", "codes roles status text pipeline scheduler execute workspace memory run", "mcp_core::params"),
            ("config", "project memory learning run::RunnerConfig", SQL),
            ("front", "public codes roles text redaction pipeline memory run", SQL),
        ],
    ),
    (
        "mcp-core",
        &[
            ("error", "", "std::fs std::net tokio::"),
            ("text", "", "std::fs std::net tokio::"),
            ("system", "error text", "sqlx:: rmcp:: axum::"),
            ("store", "error text system", "rmcp:: axum::"),
            ("contract", "error text system store", "sqlx:: rmcp:: axum::"),
            ("access", "error text system store contract", "sqlx:: rmcp:: axum::"),
            ("outbound", "error text system contract::caller::Progress", "sqlx:: axum::"),
            ("neural", "system outbound::http_client", "sqlx::"),
            ("search", "error system store search::keyword search::semantic", "sqlx::"),
            ("search::keyword", "error store search::Document", "sqlx::"),
            (
                "search::semantic",
                "error system store neural search::keyword search::Coverage search::Embeddings search::Settings",
                "sqlx::",
            ),
            ("serve", "", ""),
            ("serve::mcp", "error system store contract", "sqlx:: axum::"),
            ("serve::http", "error store contract access serve::mcp", "sqlx::"),
            ("serve::web", "error text system store contract access serve::http", "sqlx::"),
            ("serve::cli", "error system store contract access search serve::mcp serve::http serve::web", "sqlx::"),
            ("testing", "system store outbound::http_client", ""),
        ],
    ),
];

#[test]
fn each_layer_imports_only_what_it_may() {
    let faults = CRATES.map(|(name, layers)| {
        let modules = modules_in(&root().join("crates").join(name).join("src"), "");
        Vec::from_iter(faults_in(&modules, layers).iter().map(|fault| format!("{name}: {fault}")))
    });
    assert!(faults.concat().is_empty(), "\n{}", faults.concat().join("\n"));
}

#[test]
fn the_memory_bank_and_the_runs_query_none_of_each_others_tables() {
    let tables_of_runs =
        ["dag_runs", "dag_definitions", "dag_stages", "dag_tasks", "dag_steps", "dag_prompts", "dag_logs"];
    for (layer, foreign) in [("memory", &tables_of_runs[..]), ("run", &["dag_memories", "dag_memory_"])] {
        for module in modules_in(&root().join("crates/dag-memory/src").join(layer), layer) {
            assert_eq!(foreign.iter().find(|table| module.code.contains(**table)), None, "{}", module.path);
        }
    }
}

#[test]
fn no_folder_lists_too_many_modules() {
    for (name, _) in CRATES {
        let mut counts = BTreeMap::<_, usize>::new();
        let modules = modules_in(&root().join("crates").join(name).join("src"), "");
        for Module { path, .. } in modules.iter().filter(|module| !module.path.is_empty()) {
            *counts.entry(path.rsplit_once("::").map_or("src", |(folder, _)| folder)).or_default() += 1;
        }
        counts.retain(|_, count| *count > MOST_MODULES_IN_A_FOLDER);
        assert!(counts.is_empty(), "{name}: {counts:?}");
    }
}

#[test]
fn an_import_is_found_however_it_is_written() {
    let layers = [("store", "", ""), ("rules", "", EFFECTS), ("front", "public", SQL)];
    let lib = "pub use store::{Row, rows::Page as Listing};";
    for (path, code, fault) in [
        ("rules::a", "use crate::{rules::b, store::{self}};", Some("rules::a imports store")),
        ("rules::a", "fn f() { super::super::store::read() }", Some("rules::a imports store::read")),
        ("rules::a", "use crate::Listing;", Some("rules::a imports store::rows::Page")),
        ("rules::a", "use std::{fmt, fs::File};", Some("rules::a names std::fs::File")),
        ("rules::a", "use super::b;\n// crate::store\n#[cfg(test)]\nmod tests { use std::fs; }", None),
        ("front", "use crate::Row;", None),
        ("front", "use crate::store::Row;", Some("front imports store::Row")),
        ("stray", "", Some("stray is in no layer")),
    ] {
        let faults = faults_in(&[Module::new("", lib), Module::new(path, code)], &layers);
        assert_eq!(faults, Vec::from_iter(fault), "{code}");
    }
}

fn faults_in(modules: &[Module], layers: &[Layer]) -> Vec<String> {
    let exported = BTreeMap::from_iter(modules.iter().filter(|module| module.path.is_empty()).flat_map(Module::names));
    let layer_of =
        |path: &str| layers.iter().filter(|layer| is_within(path, layer.0)).max_by_key(|layer| layer.0.len());
    let mut faults = Vec::new();
    for module in modules.iter().filter(|module| !module.path.is_empty()) {
        let Some(layer @ (_, allowed, forbidden)) = layer_of(&module.path) else {
            faults.push(format!("{} is in no layer", module.path));
            continue;
        };
        let may_import = |path: &str| allowed.split_whitespace().any(|allowed| is_within(path, allowed));
        for import in module.imports() {
            let import = import.split(" as ").next().unwrap();
            let first = import.split("::").next().unwrap();
            let path = match exported.get(first) {
                Some(_) if may_import("public") => continue,
                Some(path) => import.replacen(first, path, 1),
                None => import.to_owned(),
            };
            if layer_of(&path).is_some_and(|its| its != layer) && !may_import(&path) {
                faults.push(format!("{} imports {path}", module.path));
            }
        }
        for path in forbidden.split_whitespace().map(|path| path.trim_end_matches("::")) {
            let named = module.paths_from(path.split("::").next().unwrap());
            let named = named.iter().filter(|named| is_within(named, path));
            faults.extend(named.map(|named| format!("{} names {named}", module.path)));
        }
    }
    faults
}

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', ' ']))
}
