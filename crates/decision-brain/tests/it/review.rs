//! A decision comes back for review when what its brief gave as current is overtaken.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(
    only_a_later_result_that_differs_overtakes_a_current_figure,
    a_deals_next_status_overtakes_its_stage,
    the_reason_is_the_same_in_any_order_and_goes_with_its_source,
    a_fall_that_was_seen_is_no_news_but_a_further_one_is,
    a_merge_brings_a_later_result_to_the_figure,
);

const CASH: &str = "How much cash do we have?";

fn cash(month: &str, day: &str, sum: &str) -> Value {
    note(month, day, &format!("Cash at the end of {month} was {sum}."))
}

async fn with_cash(store: TestStore) -> Company {
    let company = Company::open(store).await;
    company.ingest([cash("January", "2026-02-03", "$2M"), cash("February", "2026-03-03", "$900,000")]).await;
    company
}

async fn reasons(company: &Company, id: &Value) -> Vec<Value> {
    let decision = company.decision(id).await;
    let reasons = column(&decision["review_reasons"], "/reason");
    assert_eq!(decision["needs_review"], !reasons.is_empty());
    reasons
}

async fn only_a_later_result_that_differs_overtakes_a_current_figure(store: TestStore) {
    for (question, later, expected) in [
        (CASH, "Cash at the end of March was $300,000.", 1),
        (CASH, "We have $300,000 in the bank.", 1),
        (CASH, "Cash at the end of March was $850,000.", 0),
        (CASH, "Cash at the end of December 2025 was $300,000.", 0),
        (CASH, "We expect cash of $300,000 in June.", 0),
        ("How much cash did we have in February 2026?", "Cash at the end of March was $300,000.", 0),
        ("What was our highest cash balance?", "Cash at the end of March was $300,000.", 0),
    ] {
        let company = with_cash(store.another().await).await;
        let id = company.approve(question, "Prepay the servers").await;
        assert_eq!(company.ingest([note("later", "2026-04-03", later)]).await[0]["facts_added"], 1, "{later}");
        assert_eq!(reasons(&company, &id).await.len(), expected, "{question} {later}");
    }
}

async fn a_deals_next_status_overtakes_its_stage(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("a", "2026-03-02", "We are negotiating with Acme.")]).await;
    let id = company.approve("What is the status of the Acme deal?", "Build their connector").await;
    company.ingest([note("b", "2026-02-02", "Acme started a pilot.")]).await;
    assert!(reasons(&company, &id).await.is_empty());
    company.ingest([note("c", "2026-03-20", "We lost the Acme deal.")]).await;
    let expected = "Acme's deal status was cited as negotiating, which has been overtaken by lost (c, 20 March 2026).";
    assert_eq!(reasons(&company, &id).await, [expected]);
}

async fn the_reason_is_the_same_in_any_order_and_goes_with_its_source(store: TestStore) {
    let [march, april] = [cash("March", "2026-04-03", "$300,000"), cash("April", "2026-05-03", "$880,000")];
    for items in [[&march, &april], [&april, &march]] {
        let company = with_cash(store.another().await).await;
        let id = company.approve(CASH, "Prepay the servers").await;
        let mut sources = Vec::new();
        for item in items {
            sources.push(company.ingest([item.clone()]).await[0].take());
        }
        let expected = "Cash for February 2026 was cited as $900,000, which has been overtaken by $300,000 for \
                        March 2026 (March, 3 April 2026).";
        assert_eq!(reasons(&company, &id).await, [expected]);
        let source = &sources[usize::from(items[0] == &april)]["source_id"];
        company.call("forget_source", json!({"source_id": source, "reason": "Another firm's."})).await;
        assert!(reasons(&company, &id).await.is_empty());
    }
}

async fn a_fall_that_was_seen_is_no_news_but_a_further_one_is(store: TestStore) {
    let company = with_cash(store).await;
    let id = company.approve(CASH, "Prepay the servers").await;
    company.ingest([cash("March", "2026-04-03", "$300,000")]).await;
    company.call("amend_decision", json!({"decision_id": id, "kind": "outcome", "note": "As planned."})).await;
    company.ingest([cash("April", "2026-05-03", "$290,000")]).await;
    assert!(reasons(&company, &id).await.is_empty());
    company.ingest([cash("May", "2026-06-03", "$90,000")]).await;
    assert_eq!(column(&company.decision(&id).await["review_reasons"], "/kind"), ["overtaken"]);
}

async fn a_merge_brings_a_later_result_to_the_figure(store: TestStore) {
    let company = Company::with(store, |settings| settings.venture = None).await;
    let items = [
        note("a", "2026-03-03", "Loom's MRR was $90,000 in February."),
        note("b", "2026-03-03", "We have 9 customers."),
    ];
    let reply = company.call("ingest_items", json!({"items": items})).await;
    assert!(reply["hint"].as_str().unwrap().contains("update_settings"));
    let gaps = company.brief("What is Loom's runway?", "2026-03-10").await["open_gaps"].to_string();
    assert!(gaps.contains("No venture is set, so Loom counts as another company"), "{gaps}");
    let id = company.approve("What is Loom's MRR?", "Prepay the servers").await;
    company.ingest([note("c", "2026-04-03", "Our MRR was $30,000 in March.")]).await;
    assert!(reasons(&company, &id).await.is_empty());

    let entity = async |filter| company.list("query_entities", filter).await[0]["id"].take();
    let (ours, named) = (entity(json!({"type": "venture"})).await, entity(json!({"name": "Loom"})).await);
    company.call("merge_entities", json!({"keep_id": ours, "merge_id": named, "reason": "That is us."})).await;
    assert_eq!(reasons(&company, &id).await.len(), 1);
    let reply = company.call("ingest_items", json!({"items": [note("d", "2026-04-04", "Hello.")]})).await;
    assert_eq!(reply.get("hint"), None);
}
