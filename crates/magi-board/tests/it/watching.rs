//! The pages show what is happening now: each attempt of a head, the latest split and the newest round.

use axum::http::StatusCode;
use mcp_core::testing::{Look, TestStore};
use serde_json::json;

use crate::heads::council;
use crate::rig::{Rig, visit};

#[tokio::test(flavor = "multi_thread")]
async fn each_attempt_of_a_head_is_shown_with_its_cause_but_not_its_leaning() {
    let store = TestStore::sqlite();
    let then_hangs = |first| format!("[ -e $MAGI_SEAT ] && await go; touch $MAGI_SEAT; {first}");
    let scripts = [
        "await go; say yes".to_owned(),
        then_hangs("echo 'Not logged in' >&2; exit 1"),
        then_hangs("echo '<think>'; say no 'Zeppelins leak.'"),
    ];
    store.set(&council(scripts.each_ref().map(String::as_str)));
    let Some((browser, server)) = visit(&store).await else { return };
    store.run(&["call", "start_decision", r#"{"title": "Ship it?"}"#]).success();
    for (path, seat) in [("decisions/1", "#at-work-"), ("seats", "#seat-")] {
        browser.open(&format!("{}/{path}", server.url())).await;
        browser.see(&format!("{seat}melchior"), "Attempt 1 is running").await;
        browser.see(&format!("{seat}balthasar li"), "exited with code 1: Not logged in").await;
        browser.see(&format!("{seat}balthasar"), "Attempt 2 is running").await;
        browser.see(&format!("{seat}casper li"), "did not end with a whole vote").await;
        browser.see("main", "Retrying").await;
        assert_eq!(browser.evaluate("return document.body.innerHTML.includes('Zeppelins')").await, false);
        browser.audit(&format!("attempts-{}", path.replace('/', "-"))).await;
    }
    std::fs::write(store.folder().join("go"), "").unwrap();
    browser.see("#seat-balthasar", "Absent from decision #1: after 3 attempts").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_head_that_waits_for_a_busy_api_says_so() {
    let busy =
        async || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "50")], r#"{"error": {"message": "Slow down"}}"#);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let api = format!(
        "type = 'api'\nprovider = 'openai'\nmodel = 'm'\nbase_url = 'http://{}'",
        listener.local_addr().unwrap()
    );
    tokio::spawn(async move { axum::serve(listener, axum::Router::new().fallback(busy)).await });
    let store = TestStore::sqlite();
    store.set(&council([&api, "type = 'external'", "type = 'external'"]));
    let Some((browser, server)) = visit(&store).await else { return };
    store.run(&["call", "start_decision", r#"{"title": "Ship it?"}"#]).success();
    browser.open(&format!("{}/decisions/1", server.url())).await;
    browser.see("#seat-1", "Retrying").await;
    browser.see("#at-work", "Slow down").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_head_that_cannot_start_says_why() {
    let store = TestStore::sqlite();
    store.set(&council(["say yes"; 3]));
    let folder = store.folder().join("gone");
    std::fs::create_dir(&folder).unwrap();
    let mut start = store.binary(&["call", "start_decision", r#"{"title": "Ship it?"}"#]);
    mcp_core::testing::run(start.current_dir(&folder)).success();
    std::fs::remove_dir(folder).unwrap();
    let Some((browser, server)) = visit(&store).await else { return };
    for (path, seat) in [("decisions/1", "#at-work-casper"), ("seats", "#seat-casper")] {
        browser.open(&format!("{}/{path}", server.url())).await;
        browser.see("main", "Cannot start").await;
        browser.see(seat, "The folder that the decision was opened from").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_latest_split_comes_first_and_the_newest_round_is_in_view() {
    let store = TestStore::sqlite();
    let client = store.client(&[]).await;
    let long = client.start(json!({"title": "The long debate", "protocol": "adaptive", "max_rounds": 9})).await;
    for _ in 0..11 {
        client.votes(client.start(json!({})).await, "yes no info").await;
    }
    for _ in 0..7 {
        client.votes(long, "yes no info").await;
    }
    let Some((browser, server)) = visit(&store).await else { return };
    browser.open(&format!("{}/decisions/{long}", server.url())).await;
    client.votes(long, "yes no info").await;
    browser.see("#grid thead", "Round 9").await;
    for phone in [true, false] {
        browser.look(Look { phone, dark: false }).await;
        let is_in_view = |css| {
            let edges = |css| format!("document.querySelector('{css}').getBoundingClientRect()");
            format!("{0}.left >= {1}.left - 1 && {0}.right <= {1}.right + 1", edges(css), edges("#grid"))
        };
        browser.until(&is_in_view("#grid thead th:last-child")).await;
        browser.until(&is_in_view("#seat-1 th")).await;
    }
    browser.audit("nine-rounds").await;

    client.votes(long, "yes no info").await;
    browser.open(server.url()).await;
    browser.see("section li:first-child", "The long debate").await;
    browser.open(&format!("{}/?status=split&limit=10", server.url())).await;
    browser.click_on("Next page").await;
    browser
        .until("[...document.querySelectorAll('.list a')].map((it) => it.href.split('/').pop()).join() === '3,2'")
        .await;
}
