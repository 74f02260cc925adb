//! The memory pages, in a real browser and over plain HTTP.

use mcp_core::testing::{Browser, HttpServer, TestStore, http_client, run_with_input};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_dag-memory");
const MARKUP: &str =
    "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"> [a](javascript:1)";

#[tokio::test]
async fn a_person_finds_supersedes_and_forgets_a_memory() {
    let Some(browser) = Browser::start().await else { return };
    let store = TestStore::sqlite();
    let add = |arguments| store.call(BINARY, "memory_add", arguments).success();
    let mut server = HttpServer::start(&mut store.command(BINARY), &[]);
    browser.sign_in(&mut server).await;
    browser.open(&format!("{}/memories", server.url())).await;
    browser.see("main", "No memories yet").await;

    add(json!({"content": "The test database listens on port 5432", "stage": "test", "tags": ["infra"]}));
    add(json!({"content": MARKUP, "category": "gotcha", "tags": ["<b>&"], "pipeline": "<i>"}));
    browser.see("#memory-2", MARKUP).await;
    assert_eq!(browser.evaluate("return document.querySelectorAll('main :is(script, img, b, i)').length").await, 0);
    browser.audit("memories").await;
    browser.click("#memory-2 .memory-tag").await;
    browser.see(".memory-filter", "Tag: <b>&").await;
    browser.click(".memory-filter").await;
    browser.see("#memory-1", "port 5432").await;

    browser.fill("[name=query]", "which port").await;
    browser.click("[role=search] button").await;
    browser.see("main", "Best first").await;
    assert_eq!(browser.evaluate("return document.querySelectorAll('.memories > li').length").await, 1);
    browser.click("#memory-1 .whole").await;
    browser.click("#supersede summary").await;
    browser.fill("[name=content]", ", or on 5433 in CI").await;
    browser.click("#supersede button").await;
    browser.see("#replaced", "port 5432").await;
    browser.audit("memory").await;
    let recalled = store.call(BINARY, "memory_recall_stage", json!({"stage": "test"})).json();
    assert_eq!(json!([recalled["total_count"], recalled["memories"][0]["id"]]), json!([1, 3]));

    browser.click_on("Forget").await;
    browser.confirm().await;
    browser.see("body", "Memory 1 is active again").await;
    browser.click("#add-memory summary").await;
    browser.fill("[name=content]", "Deploy with postgres://app:swordfish@db").await;
    browser.lose_next_reply().await;
    browser.click("#add-memory button").await;
    browser.see(".form-error", "did not answer").await;
    browser.click("#add-memory button").await;
    browser.see(".toast", "Remembered.").await;
    browser.see(".memory-text", "postgres://app:[REDACTED]@db").await;
}

#[tokio::test]
async fn thousands_are_set_apart() {
    let store = TestStore::sqlite();
    let notes: String = (0..1000).map(|number| format!("- lesson {number}\n")).collect();
    let loaded = run_with_input(store.command(BINARY).args(["remember", "--from", "-", "--category", "Gotcha"]), notes);
    assert_eq!(loaded.stdout, "1,000 added, 0 already known, 0 failed.\n");
    let server = HttpServer::start(&mut store.command(BINARY), &["--no-auth"]);
    let page = http_client().get(format!("{}/memories", server.url())).send().await.unwrap().text().await.unwrap();
    assert!(page.contains("1,000 active"), "{page}");
}

#[tokio::test]
async fn a_reader_is_offered_no_change_and_can_make_none() {
    let store = TestStore::sqlite();
    store.call(BINARY, "memory_add", json!({"content": "a lesson"})).success();
    let server = HttpServer::start(&mut store.command(BINARY), &["--no-auth"]);
    let (client, url) = (http_client(), server.url());
    let page = client.get(format!("{url}/memories/1")).send().await.unwrap().text().await.unwrap();
    assert!(page.contains("a lesson") && !page.contains("Forget") && !page.contains("<form class=\"stack"));
    for path in ["memories", "memories/1", "memories/1/forget"] {
        let post = client.post(format!("{url}/{path}")).header("origin", url).form(&[("content", "other")]);
        let refusal = post.send().await.unwrap();
        assert_eq!(refusal.status(), 403, "{path}");
        assert!(refusal.text().await.unwrap().contains("change memories"), "{path}");
    }
    for path in ["memories/9", "memories/one"] {
        assert_eq!(client.get(format!("{url}/{path}")).send().await.unwrap().status(), 404);
    }
    assert_eq!(store.call(BINARY, "memory_stats", json!({})).json()["active"], 1);
}
