//! Every tool works over MCP on both back ends, and what the tools stored survives a move to the other and back.

use mcp_core::{
    client::{Connector, ElicitationAnswer, Era},
    on_both_back_ends,
    testing::{TestStore, program, run, run_with_input},
};
use serde_json::json;
use xtask::{servers::Built, tour};

use crate::{binary, servers};

on_both_back_ends!(every_tool_works_and_its_data_survives_a_move);

async fn take_tour(server: &str, connector: Connector) {
    let connector = connector.on_elicitation(|_| ElicitationAnswer::Accept(json!({ "confirm": true })));
    let client = connector.connect().await.unwrap();
    tour::take(server, &client).await.unwrap();
    client.close().await;
}

fn export(server: &Built, store: &TestStore) -> String {
    server.run(store, &["export"]).success().stdout
}

/// All three servers use one store, as they may.
async fn every_tool_works_and_its_data_survives_a_move(store: TestStore) {
    let is_postgres = store.location().is_postgres();
    let other = if is_postgres { None } else { TestStore::postgres().await }.unwrap_or_else(TestStore::sqlite);
    let back = store.another().await;
    for server in servers() {
        let token = store.token(server.binary(), "human", "owner");
        server.furnish(&store).unwrap();
        let http = server.over_http(&store, &[]);
        take_tour(server.name, Connector::url(http.mcp_url()).bearer_token(&token).era(Era::Stateless)).await;
        drop(http);

        let original = export(&server, &store);
        for (from, to) in [(&store, &other), (&other, &back)] {
            run_with_input(server.command(to).args(["import", "-"]), export(&server, from)).success();
            assert_eq!(export(&server, to), original, "{}", server.name);
        }
        let http = server.over_http(&other, &[]);
        Connector::url(http.mcp_url()).bearer_token(&token).connect().await.expect("the token still works");
    }
    run(other.command(binary("magi-board")).arg("verify")).success();
    let found = other.call(binary("dag-memory"), "memory_search", json!({ "query": "database port" })).json();
    assert_eq!(found["memories"][0]["content"], "The test database listens on port 5433.");
    let asked = other.call(binary("decision-brain"), "ask", json!({ "question": "What is our runway?" })).json();
    assert_eq!(asked["brief"]["citations"][0]["fact"]["value"]["number"], 16.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_tool_works_in_a_stdio_session() {
    for server in servers() {
        let store = TestStore::sqlite();
        server.furnish(&store).unwrap();
        take_tour(server.name, Connector::command(program(&server.command(&store))).era(Era::Handshake)).await;
    }
}
