//! `search_messages`.

use futures_util::future::join_all;
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use crate::rig::{Rig, check, column, mentions};

on_both_back_ends!(
    a_post_is_found_at_once_from_another_process,
    searches_among_writers_miss_nothing,
    a_thread_is_found_by_its_name_even_if_it_was_indexed_without
);

async fn a_post_is_found_at_once_from_another_process(store: TestStore) {
    let (writer, reader) = (store.client(&[]).await, store.client(&["--role", "reader"]).await);
    let search = async |arguments| reader.ok("search_messages", arguments).await;
    assert!(search(json!({"query": "anything"})).await["hint"].is_string());

    let plan = writer.post("plan", "The migration locks the orders table.").await;
    let lunch = writer.post("lunch", "I booked a table.").await;
    check(&search(json!({"query": "locking tables"})).await, json!({"messages.id": [plan, lunch], "mode": "keyword"}));
    check(&search(json!({"query": "table", "thread": "lunch"})).await, json!({"messages.id": [lunch]}));
    check(&search(json!({"query": "zeppelin"})).await, json!({"messages": [], "total_count": 0}));

    let context = "An ordinary line.\n".repeat(3000) + "Here parseConfig rejects tabs.";
    writer.start(json!({"context": context})).await;
    let found = search(json!({"query": "parse config"})).await;
    check(&found, json!({"messages.kind": ["contexto"], "messages.truncated": [true]}));
    mentions(&found["messages"][0]["excerpt"], "Here parseConfig rejects tabs.");
}

async fn searches_among_writers_miss_nothing(store: TestStore) {
    let store = &store;
    let post_and_find = async |writer| {
        let client = store.client(&[]).await;
        for number in 0..10 {
            let word = format!("{writer}{}", 100 + number);
            let id =
                client.post(&format!("thread {writer}"), &format!("Walrus {word} {}", "padding ".repeat(200))).await;
            check(&client.ok("search_messages", json!({"query": word})).await["messages"][0], json!({"id": id}));
        }
    };
    join_all((1..=3).map(post_and_find)).await;
    let mut hits = store.client(&[]).await.walk("search_messages", "messages", json!({"query": "walrus"})).await;
    hits.sort_by_key(|hit| hit["id"].as_i64());
    assert_eq!(column(&hits, "id"), json!(Vec::from_iter(1..=30)));
}

async fn a_thread_is_found_by_its_name_even_if_it_was_indexed_without(store: TestStore) {
    store.import_released();
    let client = store.client(&[]).await;
    let first = client.post("billing-outage", "It is down.").await;
    client.post("billing-outage", "It is up.").await;
    for (query, id) in [("plan", 1), ("billing", first), ("billing-outage", first)] {
        check(&client.ok("search_messages", json!({"query": query})).await, json!({"messages.id": [id]}));
    }
}
