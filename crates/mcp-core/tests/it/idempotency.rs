//! A write with a key happens once.

use futures_util::future::join_all;
use mcp_core::{Caller, Registry, Result, Server, codes, on_both_back_ends, testing::TestStore};
use serde_json::{Value, json};

use crate::notes::Notes;

on_both_back_ends!(
    racing_calls_with_one_key_write_once,
    a_key_belongs_to_its_caller_and_its_arguments,
    a_key_is_forgotten_after_a_week,
    an_erased_reply_is_not_given_again,
);

async fn open(store: &TestStore) -> Registry<Notes> {
    Registry::new(Notes::open(store.location()).await.unwrap())
}

async fn add(notes: &Registry<Notes>, name: &str, text: &str) -> Result<Value> {
    notes.call(&Caller::named(name, "writer"), "add_note", json!({ "text": text, "idempotency_key": "k" })).await
}

async fn racing_calls_with_one_key_write_once(store: TestStore) {
    let handles = join_all((0..6).map(|_| open(&store))).await;
    let replies = join_all(handles.iter().map(|notes| async { add(notes, "ann", "milk").await.unwrap() })).await;
    assert!(replies.iter().all(|reply| reply["note"] == json!({ "id": 1, "text": "milk" })), "{replies:?}");
    assert_eq!(replies.iter().filter(|reply| reply["replayed"] == false).count(), 1);
}

async fn a_key_belongs_to_its_caller_and_its_arguments(store: TestStore) {
    let notes = open(&store).await;
    add(&notes, "ann", "milk").await.unwrap();
    assert!(add(&notes, "ann", "eggs").await.unwrap_err().is(codes::IDEMPOTENCY_CONFLICT));
    assert_eq!(add(&notes, "bob", "milk").await.unwrap()["note"]["id"], 2);
}

async fn a_key_is_forgotten_after_a_week(store: TestStore) {
    let notes = open(&store).await;
    add(&notes, "ann", "milk").await.unwrap();
    for (hours_later, id) in [(167, 1), (2, 2)] {
        let mut transaction = notes.server().store().write("test").await.unwrap();
        let age = format!("UPDATE notes_replies SET created_at = created_at - {hours_later} * 3600000");
        transaction.execute(&age, &[]).await.unwrap();
        transaction.commit().await.unwrap();
        assert_eq!(add(&notes, "ann", "milk").await.unwrap()["note"]["id"], id);
    }
}

async fn an_erased_reply_is_not_given_again(store: TestStore) {
    let notes = open(&store).await;
    add(&notes, "ann", "a secret").await.unwrap();
    notes.call(&Caller::owner(), "erase_note", json!({ "id": 1 })).await.unwrap();
    assert!(add(&notes, "ann", "a secret").await.unwrap_err().is(codes::ERASED));
}
