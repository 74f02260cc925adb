//! Who may write under which name.

use mcp_core::client::Connector;
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::rig::{BINARY, Rig, SEATS, Session, check, mentions, vote};

on_both_back_ends!(
    a_seat_writes_only_as_itself,
    a_cancellation_is_not_put_down_to_an_arbiter_by_guess,
    an_owners_token_writes_as_itself_or_as_any_seat_or_arbiter,
    a_proposer_cannot_overrule_the_gate_on_its_own_work
);

fn post(author: Option<&str>, kind: &str) -> Value {
    json!({"thread": "d1", "author": author, "kind": kind, "body": "So ruled."})
}

async fn a_seat_writes_only_as_itself(store: TestStore) {
    let (owner, server) = (store.client(&[]).await, store.serve_http());
    owner.votes(owner.start(json!({})).await, "yes no info").await;
    let open = owner.start(json!({})).await;
    let token = store.token(BINARY, "casper", "seat");
    let over_http = Session(Connector::url(server.mcp_url()).bearer_token(token).connect().await.unwrap());

    for casper in [store.client(&["--as", "casper"]).await, over_http] {
        for other in ["human", "melchior", "magi"] {
            casper.refused("forbidden", "post_message", post(Some(other), "reply")).await;
            casper.refused("forbidden", "cast_position", vote(open, other, "yes")).await;
        }
        casper.refused("forbidden", "post_message", post(None, "arbitraje")).await;
        for engines_own in ["posicion", "result"] {
            casper.refused("invalid_argument", "post_message", post(None, engines_own)).await;
        }
        casper.refused("forbidden", "start_decision", json!({"title": "Mine?"})).await;
        casper.refused("forbidden", "cancel_decision", json!({"decision_id": open, "reason": "No."})).await;
        let id = casper.ok("post_message", post(None, "reply")).await["id"].take();
        check(&owner.ok("get_message", json!({"id": id})).await, json!({"author": "casper"}));
    }
    // The owner has only the powers of the name that it takes, and a misspelt name has none.
    owner.refused("forbidden", "post_message", post(Some("casper"), "arbitraje")).await;
    store.client(&["--as", "caspar"]).await.refused("forbidden", "post_message", post(None, "reply")).await;
    check(&owner.dossier(1).await, json!({"status": "split"}));
}

async fn an_owners_token_writes_as_itself_or_as_any_seat_or_arbiter(store: TestStore) {
    store.set("require_confirmation = false");
    let (server, token) = (store.serve_http(), store.token(BINARY, "ana", "owner"));
    let ana = Session(Connector::url(server.mcp_url()).bearer_token(token).connect().await.unwrap());
    let id = ana.start(json!({})).await;
    ana.votes(id, "yes no info").await;
    for (claimed, recorded) in [(None, "ana"), (Some("ana"), "ana"), (Some("casper"), "casper")] {
        let id = ana.ok("post_message", post(claimed, "reply")).await["id"].take();
        check(&ana.ok("get_message", json!({"id": id})).await, json!({"author": recorded}));
    }
    for unknown in ["stranger", "magi"] {
        ana.refused("unknown_author", "post_message", post(Some(unknown), "reply")).await;
    }
    ana.refused("forbidden", "post_message", post(Some("casper"), "arbitraje")).await;
    ana.ok("post_message", post(Some("human"), "arbitraje")).await;
    check(&ana.dossier(id).await, json!({"created_by": "ana", "positions.head": SEATS, "arbitration.by": "human"}));
}

async fn a_proposer_cannot_overrule_the_gate_on_its_own_work(store: TestStore) {
    mentions(store.run(&["setup", "claude-code"]).success().stdout, "--as agent --role proposer");
    let (owner, agent) = (store.client(&[]).await, store.client(&["--as", "agent", "--role", "proposer"]).await);
    let (own, others) = (agent.start(json!({})).await, owner.start(json!({})).await);
    agent.refused("forbidden", "cast_position", vote(own, "casper", "yes")).await;
    agent.refused("forbidden", "start_decision", json!({"title": "Whose?", "created_by": "human"})).await;
    let own_jury = json!({"title": "Just you?", "seats": ["casper"]});
    agent.refused("forbidden", "start_decision", own_jury.clone()).await;
    store.set("proposers_choose_seats = true");
    agent.start(own_jury).await;
    owner.votes(own, "yes no info").await;
    for author in [None, Some("human")] {
        agent.refused("forbidden", "post_message", post(author, "arbitraje")).await;
    }
    agent.refused("forbidden", "cancel_decision", json!({"decision_id": others, "reason": "Moot."})).await;
    let cancelled = agent.ok("cancel_decision", json!({"decision_id": own, "reason": "Moot."})).await;
    check(&cancelled, json!({"status": "cancelled", "ruling": null, "cancellation.by": "agent"}));
}

async fn a_cancellation_is_not_put_down_to_an_arbiter_by_guess(store: TestStore) {
    store.set("arbiters = ['ann', 'bo']");
    let owner = store.client(&[]).await;
    for (author, recorded) in [(None, "owner"), (Some("bo"), "bo")] {
        let cancel = json!({"decision_id": owner.start(json!({})).await, "reason": "Moot.", "author": author});
        check(&owner.ok("cancel_decision", cancel).await, json!({"cancellation.by": recorded}));
    }
    let as_a_seat = json!({"decision_id": owner.start(json!({})).await, "reason": "Moot.", "author": "casper"});
    owner.refused("forbidden", "cancel_decision", as_a_seat).await;
}
