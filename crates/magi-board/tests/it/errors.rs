//! Every error code that a tool documents is really returned, with nothing half written.

use std::collections::BTreeSet;

use magi_board::Board;
use mcp_core::testing::TestStore;
use mcp_core::{Server, on_both_back_ends};
use serde_json::{Value, json};

use crate::rig::{Rig, mentions, vote, with};

on_both_back_ends!(each_documented_code_is_returned_and_changes_nothing);

async fn contents(board: &Board) -> String {
    let mut connection = board.store().read().await.unwrap();
    let mut contents = String::new();
    for table in ["messages", "threads", "counters", "decisions", "votes", "turns", "replies"] {
        let rows = connection.all(&format!("SELECT * FROM board_{table} ORDER BY 1, 2"), &[]).await.unwrap();
        contents += &format!("{rows:?}");
    }
    contents
}

const SEATS: &str = "[[seats]]\nname = 'melchior'\n[[seats]]\nname = 'balthasar'\n\
    [[seats]]\nname = 'casper'\nmax_context_chars = 3";

/// The code, the tool, its arguments, and words that the error must hold. Decision 1 is open, and decision 2 closed.
fn cases() -> Vec<(&'static str, &'static str, Value, &'static str)> {
    let post = |changes| with(json!({"thread": "t", "author": "human", "kind": "reply", "body": "Hi."}), changes);
    let start = |changes| with(json!({"title": "Ship it?"}), changes);
    let cast = |changes| with(vote(1, "balthasar", "yes"), changes);
    let cancel = |id: i64| json!({"decision_id": id, "reason": "Moot."});
    let too_long = "é".repeat(64 * 1024 + 1);
    vec![
        ("message_not_found", "get_message", json!({"id": 999}), "read_thread"),
        ("invalid_argument", "get_message", json!({"id": 1, "offset": 9999}), "past the end"),
        ("invalid_argument", "read_thread", json!({"thread": "t", "since": 1}), "since_id"),
        ("invalid_cursor", "read_thread", json!({"thread": "t", "cursor": "x"}), "next_cursor"),
        ("invalid_cursor", "search_messages", json!({"query": "t", "cursor": "x"}), "next_cursor"),
        ("invalid_argument", "search_messages", json!({"query": " "}), "blank"),
        ("unknown_author", "post_message", post(json!({"author": "caspar"})), "Did you mean casper?"),
        ("decision_not_found", "post_message", post(json!({"thread": "d9"})), "reserved"),
        ("too_large", "post_message", post(json!({"body": too_long})), "128 KiB"),
        ("too_large", "post_message", post(json!({"thread": "t".repeat(201)})), "200"),
        ("invalid_argument", "post_message", post(json!({"author": null})), "human, melchior"),
        ("invalid_argument", "post_message", post(json!({"body": " \n"})), "blank"),
        ("invalid_argument", "post_message", post(json!({"ruling": "yes"})), "arbitraje"),
        ("idempotency_conflict", "post_message", post(json!({"idempotency_key": "used"})), "new key"),
        ("unknown_seat", "start_decision", start(json!({"seats": ["melkior"]})), "Did you mean melchior?"),
        ("invalid_argument", "start_decision", start(json!({"seats": ["casper", "casper"]})), "twice"),
        ("unknown_author", "start_decision", start(json!({"created_by": "nobody"})), "human"),
        ("forbidden", "start_decision", start(json!({"created_by": "casper"})), "seat may not"),
        ("too_large", "start_decision", start(json!({"context": "x".repeat((2 << 20) + 1)})), "2 MiB"),
        ("decision_not_found", "cast_position", cast(json!({"decision_id": 9})), "list_decisions"),
        ("decision_not_open", "cast_position", cast(json!({"decision_id": 2})), "closed"),
        ("unknown_seat", "cast_position", cast(json!({"author": "human"})), "melchior, balthasar, casper"),
        ("wrong_round", "cast_position", cast(json!({"round": 2})), "round 1"),
        ("already_voted", "cast_position", cast(json!({"author": "melchior"})), "wait_messages"),
        ("seat_absent", "cast_position", cast(json!({"author": "casper"})), "max_context_chars is 3"),
        ("too_large", "cast_position", cast(json!({"body": too_long})), "128 KiB"),
        ("invalid_argument", "cast_position", cast(json!({"position": "conditional"})), "condition"),
        ("decision_not_found", "get_decision", json!({"decision_id": 9, "wait_secs": 300}), "list_decisions"),
        ("decision_not_found", "cancel_decision", cancel(9), "list_decisions"),
        ("unknown_author", "cancel_decision", with(cancel(1), json!({"author": "nobody"})), "human"),
        ("decision_not_open", "cancel_decision", cancel(2), "already closed"),
    ]
}

async fn each_documented_code_is_returned_and_changes_nothing(store: TestStore) {
    store.set(SEATS);
    let (owner, reader) = (store.client(&[]).await, store.client(&["--role", "reader"]).await);
    owner.votes(owner.start(json!({"context": "Too long for one seat."})).await, "yes").await;
    owner.votes(owner.start(json!({})).await, "no no no").await;
    let first = json!({"thread": "t", "author": "human", "kind": "reply", "body": "First.", "idempotency_key": "used"});
    owner.ok("post_message", first).await;
    let board = store.library().await;
    let before = contents(&board).await;

    let mut returned = BTreeSet::new();
    for (code, tool, arguments, words) in cases() {
        mentions(owner.refused(code, tool, arguments.clone()).await, words);
        returned.insert((tool, code));
        if code == "decision_not_found" && tool != "get_decision" {
            reader.refused("forbidden", tool, arguments).await;
            returned.insert((tool, "forbidden"));
        }
    }
    store.set("[[seats]]\nname = 'a'\ntype = 'robot'");
    for (tool, arguments) in [("list_seats", json!({})), ("start_decision", json!({"title": "Ship it?"}))] {
        mentions(owner.refused("invalid_settings", tool, arguments).await, "config.toml, line 3");
        returned.insert((tool, "invalid_settings"));
    }
    assert!(contents(&board).await == before);

    for tool in Board::tools() {
        for code in tool.spec().errors {
            assert!(returned.contains(&(tool.spec().name, code.name())), "{}: {}", tool.spec().name, code.name());
        }
    }
}
