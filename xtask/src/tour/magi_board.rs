//! A post is read back, a council splits, and the arbiter rules.

use anyhow::Result;
use serde_json::json;

use super::{Tour, Visitor};

pub(super) async fn visit(tour: &mut Tour<impl Visitor>) -> Result<()> {
    let body = "The migration locks the orders table.";
    let post = json!({ "thread": "release", "author": "casper", "kind": "analysis", "body": body });
    let id = tour.call("post_message", post, json!({ "/arbitrated_decision": null })).await?["id"].take();
    tour.call("list_threads", json!({}), json!({ "/threads/0/thread": "release" })).await?;
    tour.call("read_thread", json!({ "thread": "release" }), json!({ "/messages/0/kind": "analisis" })).await?;
    tour.call("get_message", json!({ "id": id }), json!({ "/body": body })).await?;
    tour.call("wait_messages", json!({ "thread": "release", "since_id": 0 }), json!({ "/timed_out": false })).await?;
    tour.call("search_messages", json!({ "query": "locked orders" }), json!({ "/messages/0/id": id })).await?;
    tour.call("list_seats", json!({}), json!({ "/seats/0/name": "melchior" })).await?;

    let question = json!({ "title": "Migrate by day?", "max_rounds": 1 });
    let started = tour.call("start_decision", question.clone(), json!({ "/decision_id": 1 })).await?;
    for (seat, position, action) in
        [("melchior", "yes", "wait"), ("balthasar", "no", "wait"), ("casper", "info", "split")]
    {
        let vote = json!({ "decision_id": 1, "author": seat, "position": position, "body": "My reasons." });
        tour.call("cast_position", vote, json!({ "/action": action })).await?;
    }
    tour.call("list_decisions", json!({ "status": "split" }), json!({ "/total_count": 1 })).await?;
    let ruling = json!({
        "thread": started["thread"], "author": "human", "kind": "arbitration", "body": "By night.", "ruling": "no",
    });
    tour.call("post_message", ruling, json!({ "/arbitrated_decision": 1 })).await?;
    let closed = json!({ "/ruling": "no", "/arbitration/confirmed_via": "elicitation" });
    tour.call("get_decision", json!({ "decision_id": 1 }), closed).await?;

    tour.call("start_decision", question, json!({ "/decision_id": 2 })).await?;
    let withdrawal = json!({ "decision_id": 2, "reason": "Asked twice." });
    tour.call("cancel_decision", withdrawal, json!({ "/status": "cancelled" })).await?;
    tour.refused("get_decision", json!({ "decision_id": 7 }), "decision_not_found").await
}
