//! `verify` finds what was changed behind the board's back.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use crate::rig::{Rig, check, mentions};

on_both_back_ends!(a_change_by_sql_is_named, kept_heads_show_a_thread_that_was_rewritten_whole);

async fn a_change_by_sql_is_named(store: TestStore) {
    let client = store.client(&[]).await;
    for thread in ["a", "b", "c", "d", "e", "f"] {
        for body in ["One.", "Two.", "Three."] {
            client.post(thread, body).await;
        }
    }
    for positions in ["yes yes no", "yes yes no", "no"] {
        client.votes(client.start(json!({})).await, positions).await;
    }
    for (sealed, positions) in [(false, "no no yes"), (true, "conditional conditional no"), (true, "yes no info")] {
        client.votes(client.start(json!({"sealed": sealed})).await, positions).await;
    }
    store.run(&["arbitrate", "6", "--ruling", "no", "--reason", "Too risky."]).success();
    for _ in 7..=10 {
        client.start(json!({"artifact": "plan.md", "context": "The plan.", "deadline_secs": 3600})).await;
    }
    mentions(store.run(&["verify"]).success().stdout, "Intact.");

    let tamperings = [
        ("UPDATE board_messages SET body = 'Too.' WHERE id = 2", "\"a\": message 2 was altered"),
        ("UPDATE board_messages SET author = 'casper' WHERE id = 6", "\"b\": message 6 was altered"),
        ("DELETE FROM board_messages WHERE id = 8", "\"c\": 1 message is missing between message 7 and message 9"),
        ("DELETE FROM board_messages WHERE id = 12", "\"d\": 1 message is missing at the end of the thread"),
        ("DELETE FROM board_messages WHERE thread = 'e'", "\"e\": 3 messages are missing"),
        ("UPDATE board_decisions SET ruling = 'no' WHERE id = 1", "decision 1 differs from its journal in its outcome"),
        ("UPDATE board_votes SET position = 'yes' WHERE decision_id = 2", "the vote of casper in round 1"),
        ("UPDATE board_votes SET position = 'yes' WHERE decision_id = 3", "the vote of melchior in round 1"),
        (
            "UPDATE board_votes SET position = 'no', message_id = NULL WHERE decision_id = 4 AND seat = 'casper'",
            "decision 4 differs from its journal in the vote of casper",
        ),
        // This would leave the ruling without its conditions.
        (
            "UPDATE board_decisions SET ruling_round = 2 WHERE id = 5",
            "decision 5 differs from its journal in its outcome",
        ),
        (
            "UPDATE board_decisions SET arbitration = NULL WHERE id = 6",
            "decision 6 differs from its journal in its outcome",
        ),
        ("UPDATE board_decisions SET seats = '[]' WHERE id = 7", "decision 7 differs from its journal in its title"),
        (
            "UPDATE board_decisions SET artifact = 'x.md' WHERE id = 8",
            "decision 8 differs from its journal in its title",
        ),
        (
            "UPDATE board_decisions SET deadline_at = NULL WHERE id = 9",
            "decision 9 differs from its journal in its title",
        ),
        (
            "UPDATE board_decisions SET context_message_id = 1 WHERE id = 10",
            "decision 10 differs from its journal in its context",
        ),
    ];
    for (statement, _) in tamperings {
        store.sql(statement).await;
    }
    let audit = store.run(&["verify"]);
    assert_eq!(audit.code, 1);
    tamperings.iter().for_each(|(_, finding)| mentions(&audit.stdout, finding));
    check(&store.run(&["verify", "--json"]).json(), json!({"ok": false, "heads.thread": ["f"]}));
}

async fn kept_heads_show_a_thread_that_was_rewritten_whole(store: TestStore) {
    let (client, forgery) = (store.client(&[]).await, store.another().await);
    client.post("plan", "We ship on Monday.").await;
    let kept = store.folder().join("heads.json");
    std::fs::write(&kept, store.run(&["verify", "--json"]).success().stdout).unwrap();
    let against_kept = ["verify", "--against", kept.to_str().unwrap()];

    client.post("plan", "Agreed.").await;
    store.run(&against_kept).success();

    forgery.client(&[]).await.post("plan", "We ship on Friday.").await;
    forgery.run(&["verify"]).success();
    let audit = forgery.run(&against_kept);
    assert_eq!(audit.code, 1);
    mentions(audit.stdout, "rewritten at or before message 1");
}
