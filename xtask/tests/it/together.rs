//! The example pipeline that uses all three servers.

use std::fs;
use std::process::Command;

use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, run};
use serde_json::{Value, json};
use xtask::workspace::{SERVERS, root};

use crate::binary;

const COMMENT: &str = "Tell support before it goes out.";

on_both_back_ends!(a_cited_brief_is_debated_approved_logged_and_remembered);

async fn a_cited_brief_is_debated_approved_logged_and_remembered(store: TestStore) {
    for file in ["decide.yaml", "writer.sh", "calls.md", "longer-trial.diff", "council.toml", "brain.toml"] {
        fs::copy(root().join("examples/together").join(file), store.folder().join(file)).unwrap();
    }
    let own = SERVERS.map(|server| binary(server).parent().unwrap().to_owned());
    let path =
        std::env::join_paths(own.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()))).unwrap();
    let json_of = |command: &mut Command, code| {
        let outcome = run(command.env("PATH", &path).arg("--json"));
        assert_eq!(outcome.code, code, "{}\n{}", outcome.stdout, outcome.stderr);
        outcome.json()
    };
    let dag = |arguments: &[&str], code| json_of(store.command(binary("dag-memory")).args(arguments), code);
    let call = |server, db, tool, arguments: Value| {
        json_of(store.command_without_db(binary(server)).args(["--db", db, "call", tool, &arguments.to_string()]), 0)
    };
    let logged = |run: &Value| {
        let id = &output(run, "ask")["decision_id"];
        let decisions = call("decision-brain", "brain.db", "query_decisions", json!({}))["decisions"].take();
        decisions.as_array().unwrap().iter().find(|decision| decision["decision_id"] == *id).expect("the decision")["status"].clone()
    };

    let first = dag(&["run", "decide.yaml"], 3);
    let (quote, ruling) = (&output(&first, "ask")["brief"]["citations"][0]["quote"], output(&first, "ruling"));
    let context = call("magi-board", "board.db", "get_message", json!({"id": ruling["context_message_id"]}));
    assert!(text(quote).contains("trial") && text(&context["body"]).contains(text(quote)), "{context}");
    assert_eq!((&ruling["status"], &ruling["degraded"]), (&json!("closed"), &json!([])));
    assert_eq!(logged(&first), "pending");
    dag(&["approve", text(&first["run_id"]), "sign_off", "-m", COMMENT], 0);
    assert_eq!(logged(&first), "approved");

    let second = dag(&["run", "decide.yaml"], 3);
    let prompt = dag(&["logs", text(&second["run_id"]), "pitch", "--prompt"], 0);
    assert!(text(&prompt["text"]).contains(COMMENT), "{prompt}");
    assert!(text(output(&second, "pitch")).contains(COMMENT) && !text(output(&first, "pitch")).contains(COMMENT));
    dag(&["reject", text(&second["run_id"]), "sign_off"], 1);
    assert_eq!(logged(&second), "rejected");
}

fn output<'a>(run: &'a Value, stage: &str) -> &'a Value {
    &run["stages"].as_array().unwrap().iter().find(|candidate| candidate["name"] == stage).unwrap()["output"]
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}
