//! With default settings, an MCP client that cannot ask a person does none of a person's acts.

use std::fs;

use mcp_core::testing::{TestStore, run};
use serde_json::{Value, json};
use xtask::{
    peer::{Calls, Http},
    servers::Built,
    template::Gaps,
};

/// Whether this call of a server's story is a person's act.
fn is_a_persons_act(tool: &str, arguments: &Value) -> bool {
    ["log_decision", "forget_source", "run_approve"].contains(&tool)
        || ["arbitration", "reversal"].contains(&arguments["kind"].as_str().unwrap_or_default())
}

fn with_default_settings(server: &Built, store: &TestStore) {
    server.furnish(store).unwrap();
    fs::remove_dir_all(store.folder().join(".config")).unwrap();
}

async fn export(server: &Built, store: &TestStore) -> String {
    let rows = server.run(store, &["export"]).success().stdout;
    rows.lines().filter(|row| !row.contains("_search_")).collect()
}

mcp_core::on_both_back_ends!(an_agent_is_refused_and_the_command_in_its_error_does_the_act);

async fn an_agent_is_refused_and_the_command_in_its_error_does_the_act(first: TestStore) {
    let mut acts = Vec::new();
    for server in crate::servers() {
        let (store, elsewhere) = (first.another().await, TestStore::sqlite());
        with_default_settings(&server, &store);
        let mut agent = server.over_stdio(&store).await.unwrap();
        let mut story = Gaps { text: "-it's $(not) \"run\"".into(), ..Gaps::default() };
        let reversal = ("amend_decision", r#"{"decision_id": "@ask/decision_id", "kind": "reversal", "note": "TEXT"}"#);
        for (tool, arguments) in server.story.iter().chain([&reversal].into_iter().filter(|_| server.prefix == "brain"))
        {
            let arguments = story.fill(arguments).unwrap();
            if !is_a_persons_act(tool, &arguments) {
                story.replies.insert(tool, agent.succeed(tool, &arguments).await.unwrap());
                continue;
            }
            let before = export(&server, &store).await;
            let error = agent.fail(tool, &arguments).await.unwrap();
            assert_eq!(error["code"], "confirmation_required", "{error}");
            assert_eq!(export(&server, &store).await, before, "{tool} changed something");

            let command = error["details"]["command"].as_str().unwrap();
            assert!(error["recovery"].as_str().unwrap().ends_with(command), "{error}");
            let mut shell = elsewhere.command_without_db("sh");
            run(shell.env("HOME", store.folder()).args(["-c", command])).success();
            let notes = |export: &str| export.matches("-it's $(not)").count();
            let after = export(&server, &store).await;
            assert!(after != before && (notes(&after) > notes(&before) || *tool == "forget_source"), "{command}");
            acts.push(*tool);
        }
    }
    assert_eq!(acts, ["log_decision", "forget_source", "amend_decision", "post_message", "run_approve"]);
}

#[tokio::test]
async fn over_http_the_error_gives_the_page_that_has_the_button() {
    for server in crate::servers() {
        let store = TestStore::sqlite();
        with_default_settings(&server, &store);
        let (token, served) = (store.token(server.binary(), "human", "owner"), server.over_http(&store, &[]));
        let (mut agent, mut story) = (Http::new(&served, Some(&token)), Gaps { text: "x".into(), ..Gaps::default() });
        let mut calls = server.story.iter();
        let error = loop {
            let (tool, arguments) = calls.next().expect("a person's act");
            match agent.call(tool, &story.fill(arguments).unwrap()).await.unwrap() {
                Ok(reply) => story.replies.insert(tool, reply),
                Err(error) => break error,
            };
        };
        assert_eq!(error["code"], "confirmation_required", "{error}");
        let page = error["details"]["page"].as_str().unwrap();
        assert!(page.starts_with(served.url()) && error["recovery"].as_str().unwrap().contains(page), "{error}");
        let shown = mcp_core::testing::http_client().get(page).bearer_auth(&token).send().await.unwrap();
        let shown = shown.error_for_status().unwrap().text().await.unwrap();
        assert!(shown.contains(if server.prefix == "board" { "arbitrate" } else { "Approve" }), "{shown}");
    }
}

#[tokio::test]
async fn the_command_holds_no_password_of_the_store() {
    let Some(store) = TestStore::postgres().await else { return };
    let address = store.location().to_argument().replace("postgres@", "postgres:hunter2@") + "?password=hunter2";
    let (store, brain) = (store.at(address.parse::<mcp_core::store::Location>().unwrap()), &crate::servers()[0]);
    let mut agent = brain.over_stdio(&store).await.unwrap();
    let asked = agent.succeed("ask", &json!({ "question": "Hire?", "proposal": "Hire two." })).await.unwrap();
    let approval = json!({ "decision_id": asked["decision_id"], "human_decision": "approved" });
    let error = agent.fail("log_decision", &approval).await.unwrap().to_string();
    assert!(error.contains("postgres://postgres@127.0.0.1") && !error.contains("hunter2"), "{error}");
}
