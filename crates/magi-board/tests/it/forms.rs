//! The forms on the pages record what the person meant, once, and under their name.

use mcp_core::testing::{Browser, TestStore};
use serde_json::json;

use crate::rig::{Rig, check, column, mentions, visit, vote};

async fn error_shown(browser: &Browser) -> String {
    browser.see(".form-error", "").await;
    browser.evaluate("return document.querySelector('.form-error').innerText").await.to_string()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_act_is_recorded_under_the_name_that_was_chosen_and_that_name_is_kept() {
    let store = TestStore::sqlite();
    store.set("arbiters = ['ann', 'bo']");
    let client = store.client(&[]).await;
    client.start(json!({})).await;
    client.start(json!({})).await;
    let Some((browser, server)) = visit(&store).await else { return };
    browser.open(&format!("{}/decisions/1", server.url())).await;
    browser.click_on("Cancel this decision").await;
    browser.fill("[name=reason]", "Moot.").await;
    browser.until("document.querySelector('[action=cancel] select').validity.valueMissing").await;
    browser.fill("[action=cancel] select", "bo").await;
    browser.audit("cancel").await;
    browser.click_on("Cancel it").await;
    browser.confirm().await;
    browser.see("#outcome", "Cancelled by bo.").await;

    browser.open(&format!("{}/threads/view?name=talk", server.url())).await;
    for (body, choice) in [("One.", None), ("Two.", Some("casper")), ("Three.", None)] {
        if let Some(name) = choice {
            browser.fill("select[name=author]", name).await;
        }
        browser.fill("[name=body]", body).await;
        browser.evaluate("window.isOld = true").await;
        browser.click_on("Post").await;
        browser.until("!window.isOld").await;
    }
    assert_eq!(column(&client.thread("talk").await, "author"), json!(["bo", "casper", "casper"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn conditions_that_were_typed_earlier_do_not_go_with_a_no() {
    let store = TestStore::sqlite();
    let client = store.client(&[]).await;
    client.start(json!({"sealed": false})).await;
    let Some((browser, server)) = visit(&store).await else { return };
    browser.open(&format!("{}/decisions/1", server.url())).await;
    browser.click("[name=author][value=casper]").await;
    browser.click("[name=position][value=conditional]").await;
    browser.fill("[name='conditions[]']", "Add a test").await;
    browser.click("[name=position][value=no]").await;
    browser.until("!document.querySelector('.conditions').checkVisibility()").await;
    browser.fill("[name=body]", "Not at all.").await;
    browser.click_on("Cast the vote").await;
    browser.confirm().await;
    browser.see("#seat-3", "Not at all.").await;
    check(&client.dossier(1).await, json!({"positions.position": ["no"], "positions.conditions": [[]]}));
}

#[tokio::test(flavor = "multi_thread")]
async fn beginning_a_thread_makes_no_twin_and_never_writes_in_a_decision_s_journal() {
    let store = TestStore::sqlite();
    let client = store.client(&[]).await;
    client.start(json!({})).await;
    client.post("ops", "First.").await;
    let Some((browser, server)) = visit(&store).await else { return };
    let begin = async |name| {
        browser.open(&format!("{}/threads", server.url())).await;
        browser.click_on("Begin a thread").await;
        browser.fill("[name=thread]", name).await;
        browser.fill("[name=body]", "Second.").await;
        browser.click_on("Post").await;
    };
    for name in ["d1", "d5 "] {
        begin(name).await;
        mentions(error_shown(&browser).await, "is kept for the journal of decision");
    }
    assert_eq!(client.thread("d1").await.len(), 1);
    begin("ops ").await;
    browser.see(".toast", "was there already").await;
    browser.see("#journal", "First.").await;

    store.begin_thread_as_released("ops ").await;
    browser.open(&format!("{}/search?query=ops", server.url())).await;
    browser.see("main", "2 messages").await;
    browser.click_on("\"ops \"").await;
    browser.see("#journal", "Spaced.").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_that_is_sent_again_after_a_lost_reply_acts_once() {
    let store = TestStore::sqlite();
    let client = store.client(&[]).await;
    let Some((browser, _server)) = visit(&store).await else { return };
    browser.click_on("New decision").await;
    browser.fill("[name=title]", "Once?").await;

    // A wrong entry that is folded away is brought into view.
    browser.evaluate("document.querySelector('[name=max_rounds]').value = 99").await;
    browser.click_on("Open the decision").await;
    browser.until("document.activeElement.name === 'max_rounds' && document.querySelector('main details').open").await;
    browser.evaluate("document.querySelector('[name=max_rounds]').value = 2").await;

    browser.lose_next_reply().await;
    browser.click_on("Open the decision").await;
    mentions(error_shown(&browser).await, "did not answer");
    browser.click_on("Open the decision").await;
    browser.click_on("Journal").await;
    browser.fill("[name=body]", "Only once.").await;
    browser.lose_next_reply().await;
    browser.click_on("Post").await;
    mentions(error_shown(&browser).await, "did not answer");
    browser.evaluate("window.isOld = true").await;
    browser.click_on("Post").await;
    browser.until("!window.isOld").await;
    check(&client.ok("list_threads", json!({})).await, json!({"threads.n_messages": [2]}));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_typed_outlasts_its_round_and_an_error_speaks_of_the_page() {
    let store = TestStore::sqlite();
    let client = store.client(&[]).await;
    client.start(json!({"protocol": "adaptive"})).await;
    let Some((browser, server)) = visit(&store).await else { return };
    browser.open(&format!("{}/decisions/1", server.url())).await;
    browser.click("[name=author][value=casper]").await;
    browser.click("[name=position][value=yes]").await;
    browser.fill("[name=body]", "A long argument.").await;
    client.ok("cast_position", vote(1, "casper", "info")).await;
    browser.see("#seat-3", "Voted, sealed").await;
    browser.click_on("Cast the vote").await;
    browser.confirm().await;
    let error = error_shown(&browser).await;
    mentions(&error, "casper has already voted in round 1");
    mentions(&error, "The grid shows");
    assert!(!error.contains("wait_messages"), "{error}");

    client.votes(1, "yes no").await;
    browser.see("#vote-in-2", "Vote in round 2").await;
    let typed = "return [...document.querySelectorAll('[name=body]')].map((field) => field.value).sort()";
    assert_eq!(browser.evaluate(typed).await, json!(["", "A long argument."]));
    browser.audit("withdrawn-vote").await;

    browser.open(&format!("{}/decisions/9", server.url())).await;
    browser.see("main", "No decision has id 9.").await;
    assert_eq!(browser.evaluate("return document.body.innerText.includes('list_decisions')").await, false);
}
