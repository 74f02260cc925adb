//! `remember` and `search`, through the real binary.

use std::fs;

use mcp_core::testing::{Outcome, TestStore, run};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_dag-memory");

fn dag(store: &TestStore, arguments: &[&str]) -> Outcome {
    run(store.command(BINARY).args(arguments))
}

#[test]
fn a_memory_is_stored_corrected_and_found_without_a_model() {
    let store = TestStore::sqlite();
    assert_eq!(dag(&store, &["remember", "Tests use port 5432"]).success().stdout, "Remembered as #1.\n");
    assert!(dag(&store, &["remember", "Tests use port 5433"]).stdout.contains("#1  Tests use port 5432"));
    dag(&store, &["remember", "Tests use port 5433", "--supersedes", "1"]).success();
    let listed = dag(&store, &["search", "which", "port"]).success().stdout;
    assert!(listed.contains("5433") && !listed.contains("5432"), "{listed}");
    assert_eq!(dag(&store, &["search", "port", "--json"]).json()["mode"], "keyword");
    assert!(dag(&store, &["search", "poetry"]).success().stderr.contains("No memory matches"));
}

#[test]
fn a_file_is_loaded_but_for_its_faulty_lines_and_loading_it_again_adds_nothing() {
    let store = TestStore::sqlite();
    let lines =
        "\u{feff}{\"content\": \"one\", \"category\": \"Gotcha\"}\r\n\r\nnonsense\r\n{\"content\": \"two\"}\r\n";
    fs::write(store.folder().join("notes.jsonl"), lines).unwrap();
    let first = dag(&store, &["remember", "--from", "notes.jsonl"]);
    assert_eq!((first.code, first.stdout.as_str()), (2, "2 added, 0 already known, 1 failed.\n"));
    assert!(first.stderr.contains("line 3"), "{}", first.stderr);

    fs::write(store.folder().join("NOTES.md"), "# Decisions\n- two\n- three\n").unwrap();
    let second = dag(&store, &["remember", "--from", "NOTES.md", "--json"]).success().json();
    assert_eq!(json!([second["added"], second["duplicates"]]), json!([1, 1]));
    let stats = store.call(BINARY, "memory_stats", json!({})).json();
    assert_eq!(stats["byCategory"], json!({"decision": 1, "fact": 1, "gotcha": 1}));
}

#[test]
fn the_environment_names_the_stage_and_a_run_without_one_is_warned() {
    let store = TestStore::sqlite();
    let add = |variables: &[(&str, &str)]| {
        run(store.command(BINARY).envs(variables.iter().copied()).args(["remember", "text", "--json"])).json()
    };
    let named = add(&[("PIPELINE_NAME", "fix"), ("STAGE_NAME", "test")]);
    assert_eq!(json!([named["stage"], named["context_source"], named["warnings"]]), json!(["test", "environment", []]));
    let lost = add(&[("DAG_MEMORY_RUN_ID", "r1"), ("STAGE_NAME", "${STAGE_NAME}")]);
    assert_eq!((&lost["context_source"], lost["warnings"].as_array().unwrap().len()), (&json!("default"), 1));
}
