//! Posting, reading and waiting, from many processes at once.

use std::time::Duration;

use futures_util::future::join_all;
use magi_board::{Caller, GetMessage, Kind, PostMessage, WaitMessages};
use mcp_core::client::Era;
use mcp_core::on_both_back_ends;
use mcp_core::testing::{Cluster, TestStore};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::rig::{Rig, Session, check, column, with};

on_both_back_ends!(
    eight_processes_start_on_a_new_store_and_lose_nothing,
    a_reader_that_follows_since_id_sees_every_message_once,
    posts_that_share_a_commit_each_get_their_own_id,
    processes_that_post_in_turn_and_at_once_keep_one_chain,
    a_waiter_is_woken_by_another_process,
    a_wait_can_time_out_or_be_cancelled,
    a_walk_over_threads_skips_none_that_is_posted_to_meanwhile,
    long_messages_are_paged_and_can_be_read_whole,
    any_text_comes_back_as_it_was_posted,
    a_retried_post_is_stored_once,
    names_that_differ_only_by_spaces_are_one_thread,
    two_such_threads_that_were_stored_apart_stay_apart,
);

/// A client that is known to be waiting once the receiver has something.
async fn reporting_client(store: &TestStore) -> (Session, mpsc::UnboundedReceiver<()>) {
    let (report, reports) = mpsc::unbounded_channel();
    let connector = store.connector(&[]).on_progress(move |_| _ = report.send(()));
    (Session(connector.connect().await.unwrap()), reports)
}

async fn eight_processes_start_on_a_new_store_and_lose_nothing(store: TestStore) {
    let store = &store;
    let writer = async |number: usize| {
        let client = store.client(&[]).await;
        for post in 0..15 {
            client.post("shared", &format!("{number} {post:02}")).await;
        }
        client.start(json!({})).await
    };
    let mut decisions = join_all((0..8).map(writer)).await;
    decisions.sort();
    assert_eq!(decisions, Vec::from_iter(1..=8));

    let messages = store.client(&[]).await.thread("shared").await;
    let mut bodies: Vec<_> = messages.iter().map(|message| message["body"].as_str().unwrap()).collect();
    bodies.sort_by_key(|body| &body[..1]);
    assert_eq!(bodies, Vec::from_iter((0..120).map(|at| format!("{} {:02}", at / 15, at % 15))));
    check(&store.run(&["verify", "--json"]).success().json(), json!({"n_messages": 128, "n_decisions": 8}));
}

async fn a_reader_that_follows_since_id_sees_every_message_once(store: TestStore) {
    let (store, reader) = (&store, store.library().await);
    let writer = async |number: usize| {
        let client = store.client(&[]).await;
        // Two at a time from each process, of unlike sizes, so that commits overtake one another.
        for post in 0..20 {
            let long = "x".repeat(1 + 900 * ((number + post) % 7));
            tokio::join!(client.post("busy", &long), client.post("busy", "short"), client.post("other", "noise"));
        }
    };
    let follow = async {
        let (mut seen, mut since_id) = (Vec::new(), 0);
        while seen.len() < 4 * 40 {
            let waited = reader.wait_messages(&Caller::owner(), WaitMessages::new("busy", since_id)).await.unwrap();
            assert!(!waited.timed_out, "only {} messages came", seen.len());
            seen.extend(waited.page.messages.iter().map(|message| message.id));
            since_id = waited.page.next_since_id;
        }
        seen
    };
    let (_, seen) = tokio::join!(join_all((0..4).map(writer)), follow);
    assert_eq!(json!(seen), column(&store.client(&[]).await.thread("busy").await, "id"));
}

async fn posts_that_share_a_commit_each_get_their_own_id(store: TestStore) {
    let (boards, human) = ([store.library().await, store.library().await], Caller::named("human", "arbiter"));
    let post = async |number: usize| {
        // The two boards meet the threads in opposite orders.
        let thread = if number.is_multiple_of(2) { number % 7 } else { 6 - number % 7 };
        let message = PostMessage::new(format!("t\0{thread}"), Kind::Reply, number.to_string());
        let id = boards[number % 2].post_message(&human, message.clone()).await.unwrap().id.unwrap();
        let stored = boards[0].get_message(&human, GetMessage::whole(id)).await.unwrap().message;
        assert_eq!((stored.thread, stored.body), (message.thread, message.body));
    };
    join_all((0..150).map(post)).await;
    check(&store.run(&["verify", "--json"]).success().json(), json!({"n_messages": 150}));
    check(&store.run(&["call", "list_threads"]).json(), json!({"total_count": 7}));
}

async fn processes_that_post_in_turn_and_at_once_keep_one_chain(store: TestStore) {
    let (boards, human) = (join_all((0..4).map(|_| store.library())).await, Caller::named("human", "arbiter"));
    let post = async |board: usize, key: Option<String>| {
        let mut message = PostMessage::new("t", Kind::Reply, "Next.");
        message.idempotency_key = key.map(Into::into);
        boards[board].post_message(&human, message).await.unwrap();
    };
    for board in [0, 0, 1, 0, 0, 1, 1, 2] {
        post(board, None).await;
    }
    let keep_posting = async |board: usize| {
        for number in 0..40 {
            post(board, (board == 3).then(|| number.to_string())).await;
        }
    };
    join_all((0..4).map(keep_posting)).await;
    check(&store.run(&["verify", "--json"]).success().json(), json!({"heads.n_messages": [168]}));
}

async fn a_waiter_is_woken_by_another_process(store: TestStore) {
    let ((waiter, mut waiting), poster) = (reporting_client(&store).await, store.client(&[]).await);
    let first = poster.post("plan", "Before.").await;
    let posting = async {
        waiting.recv().await;
        poster.post("elsewhere", "Not this.").await;
        poster.post("plan", "After.").await
    };
    let wait = json!({"thread": "plan", "since_id": first, "timeout_secs": 100_000});
    let (woken, id) = tokio::join!(waiter.ok("wait_messages", wait), posting);
    check(&woken, json!({"messages.body": ["After."], "timed_out": false, "max_id": id, "next_since_id": id}));
}

async fn a_wait_can_time_out_or_be_cancelled(store: TestStore) {
    let (client, mut waiting) = reporting_client(&store).await;
    tokio::select! {
        _ = client.ok("wait_messages", json!({"thread": "quiet", "timeout_secs": 300})) => panic!("nothing was posted"),
        _ = waiting.recv() => {}
    }
    let waited = client.ok("wait_messages", json!({"thread": "quiet", "since_id": 7, "timeout_secs": 1})).await;
    check(&waited, json!({"messages": [], "timed_out": true, "max_id": null, "next_since_id": 7}));
    assert!(client.0.close().await.unwrap().ending.is_success());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_waiter_outlasts_a_restart_of_postgresql() {
    let Some(cluster) = Cluster::start() else { return };
    let store = TestStore::in_cluster(&cluster).await;
    let (waiter, mut waiting) = reporting_client(&store).await;
    let restart_and_post = async {
        waiting.recv().await;
        cluster.stop();
        tokio::time::sleep(Duration::from_millis(300)).await;
        cluster.resume();
        store.client(&[]).await.post("plan", "Back again.").await
    };
    let wait = json!({"thread": "plan", "timeout_secs": 300});
    let (woken, _) = tokio::join!(waiter.ok("wait_messages", wait), restart_and_post);
    check(&woken, json!({"messages.body": ["Back again."]}));
}

async fn a_walk_over_threads_skips_none_that_is_posted_to_meanwhile(store: TestStore) {
    let (client, other) = (store.client(&[]).await, store.client(&[]).await);
    assert!(client.ok("list_threads", json!({})).await["hint"].is_string());
    for thread in ["a", "b", "c", "d", "e", "b"] {
        client.post(thread, "Hello.").await;
    }
    let first = client.ok("list_threads", json!({"limit": 2})).await;
    check(&first, json!({"threads.thread": ["b", "e"], "threads.n_messages": [2, 1], "total_count": 5}));
    for thread in ["a", "e", "new"] {
        client.post(thread, "Again.").await;
    }
    let rest = other.walk("list_threads", "threads", json!({"limit": 2, "cursor": first["next_cursor"]})).await;
    assert_eq!(column(&rest, "thread"), json!(["d", "c", "a"]));
}

async fn long_messages_are_paged_and_can_be_read_whole(store: TestStore) {
    let client = store.client(&[]).await;
    let longest = "\"é🙂\n".repeat(16 * 1024);
    assert_eq!(longest.len(), 128 * 1024);
    let ids =
        [client.post("t", &"a".repeat(19_000)).await, client.post("t", &longest).await, client.post("t", "z").await];
    let messages = client.thread("t").await;
    assert_eq!((column(&messages, "id"), column(&messages, "truncated")), (json!(ids), json!([false, true, false])));

    let (mut whole, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let range = client.ok("get_message", json!({"id": ids[1], "offset": offset})).await;
        assert!(range.to_string().chars().count() <= 30_000);
        whole += range["body"].as_str().unwrap();
        offset = range["next_offset"].clone();
    }
    assert!(whole == longest);
}

async fn any_text_comes_back_as_it_was_posted(store: TestStore) {
    for era in [Era::Handshake, Era::Stateless] {
        let client = Session(store.connector(&[]).era(era).connect().await.unwrap());
        for text in
            ["a\0b", "\u{202E}שלום مرحبا", "👩‍👩‍👧 e\u{301}", "'; DROP TABLE board_messages; -- %_\\", "d07", "null"]
        {
            let thread = format!("{text}{era:?}");
            let message = json!({"thread": thread, "author": "casper", "kind": "Critique", "body": text});
            client.ok("post_message", with(message.clone(), json!({"artifact": thread}))).await;
            check(&client.thread(&thread).await[0], with(message, json!({"kind": "critica", "artifact": thread})));
            let id = client.start(json!({"title": text})).await;
            let reasons = json!({"body": text, "conditions": [text]});
            client.ok("cast_position", with(crate::rig::vote(id, "casper", "no"), reasons)).await;
            let cancelled = client.ok("cancel_decision", json!({"decision_id": id, "reason": text})).await;
            check(&cancelled, json!({"title": text, "positions.conditions": [[text]], "cancellation.reason": text}));
        }
    }
    store.run(&["verify"]).success();
}

async fn a_retried_post_is_stored_once(store: TestStore) {
    let clients = join_all([store.client(&[]), store.client(&[]), store.client(&[])]).await;
    let post = json!({"thread": "t", "author": "human", "kind": "reply", "body": "Once.", "idempotency_key": "k"});
    let replies: Vec<Value> = join_all(clients.iter().map(|client| client.ok("post_message", post.clone()))).await;
    assert_eq!(column(&replies, "id"), json!([1, 1, 1]));
    assert_eq!(replies.iter().filter(|reply| reply["replayed"] == true).count(), 2);

    let rehearsal = PostMessage::new("t", Kind::Reply, "Not stored.").by("human");
    let rehearsed = clients[0].ok("post_message", with(json!(rehearsal), json!({"dry_run": true}))).await;
    check(&rehearsed, json!({"id": null, "dry_run": true}));
    assert_eq!(clients[0].thread("t").await.len(), 1);
}

async fn names_that_differ_only_by_spaces_are_one_thread(store: TestStore) {
    let client = store.client(&[]).await;
    let ids = json!([
        client.post("ops ", "Walrus.").await,
        client.post("ops", "Two.").await,
        client.post("\tops", "Three.").await
    ]);
    check(&client.ok("list_threads", json!({})).await, json!({"threads.thread": ["ops"]}));
    for tool in ["read_thread", "wait_messages"] {
        check(&client.ok(tool, json!({"thread": " ops"})).await, json!({"messages.id": ids}));
    }
    check(
        &client.ok("search_messages", json!({"thread": "ops ", "query": "walrus"})).await,
        json!({"messages.id": [1]}),
    );
    let post = |thread| json!({"thread": thread, "author": "human", "kind": "reply", "body": "Hi."});
    client.refused("decision_not_found", "post_message", post("d5 ")).await;
    client.refused("invalid_argument", "post_message", post("\u{200B}")).await;
}

async fn two_such_threads_that_were_stored_apart_stay_apart(store: TestStore) {
    let client = store.client(&[]).await;
    client.post("ops", "Plain.").await;
    store.begin_thread_as_released("ops ").await;
    client.post("ops ", "Spaced again.").await;
    assert_eq!(column(&client.thread("ops").await, "body"), json!(["Plain."]));
    assert_eq!(column(&client.thread("ops ").await, "body"), json!(["Spaced.", "Spaced again."]));
    check(&store.run(&["verify", "--json"]).success().json(), json!({"heads.thread": ["ops", "ops "]}));
}
