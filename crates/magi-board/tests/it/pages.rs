//! The web pages, in a real browser and over plain HTTP.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{Browser, HttpServer, TestStore, http_client};
use serde_json::json;

use crate::rig::{BINARY, Rig, check, mentions, vote, with};

on_both_back_ends!(
    a_role_can_do_no_more_through_a_page_and_a_sealed_vote_stays_sealed,
    long_lists_and_threads_are_paged
);

/// The status and body of a page, or of a form if there are fields.
async fn request(server: &HttpServer, token: &str, path: &str, fields: &[(&str, &str)]) -> (u16, String) {
    let url = format!("{}/{path}", server.url());
    let request = if fields.is_empty() { http_client().get(url) } else { http_client().post(url).form(fields) };
    let response = request.bearer_auth(token).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_opens_a_decision_votes_and_arbitrates_by_clicking() {
    let Some(browser) = Browser::start().await else { return };
    let store = TestStore::sqlite();
    let (mut server, agents) = (store.serve_http(), store.client(&[]).await);
    browser.sign_in(&mut server).await;
    browser.see(".empty", "No decisions yet").await;
    browser.click_on("New decision").await;
    browser.fill("[name=title]", "Move the launch to Friday?").await;
    browser.fill("[name=context]", "The load test has not run.").await;
    browser.click_on("Adaptive").await;
    browser.audit("new-decision").await;
    browser.click_on("Open the decision").await;
    browser.see("#outcome", "round 1 is waiting for melchior, balthasar, casper").await;

    // What is being typed survives the votes that arrive meanwhile.
    browser.click("[name=author][value=casper]").await;
    browser.click_on("Conditional").await;
    browser.fill("[name=body]", "Only with a **load test**.").await;
    agents.votes(1, "yes no").await;
    browser.see("#seat-2", "Voted, sealed").await;
    browser.fill("[name='conditions[]']", "Run the load test\nWarn support").await;
    browser.audit("decision-open").await;
    browser.click_on("Cast the vote").await;
    browser.confirm().await;
    browser.see("#grid thead", "Round 2").await;
    check(&agents.dossier(1).await["positions"][2], json!({"conditions": ["Run the load test", "Warn support"]}));

    agents.votes(1, "yes no info").await;
    agents.votes(1, "yes no info").await;
    browser.see("#seat-3", "Changed from conditional").await;
    browser.click_on("Decisions").await;
    browser.see("section", "Needs a ruling").await;
    browser.audit("decisions").await;
    browser.click_on("Move the launch").await;
    browser.click("#arbitrate [value=no]").await;
    browser.fill("[name=reasons]", "Not before the load test.").await;
    browser.audit("decision-split").await;
    browser.click_on("Close the decision").await;
    browser.confirm().await;
    browser.see("#outcome", "Ruling: no, by human").await;
    browser.see("#minority", "Reasons for yes.").await;
    check(&agents.dossier(1).await, json!({"ruling": "no", "arbitration.confirmed_via": "web"}));

    browser.click_on("Journal").await;
    browser.fill("[name=body]", "We will try again on Monday.").await;
    browser.click_on("Post").await;
    browser.see("#journal", "try again on Monday").await;
    agents.post("d1", "Monday suits.").await;
    browser.see("#journal", "Monday suits.").await;
    browser.audit("thread").await;

    browser.click_on("Search in it").await;
    browser.fill("[name=query]", "suited\n").await;
    browser.see("mark", "suits").await;
    browser.audit("search").await;
    browser.click(".hits a").await;
    browser.see("[data-reveal]", "Monday suits.").await;
    for section in ["Threads", "Seats"] {
        browser.click_on(section).await;
        browser.see("h1", section).await;
        browser.audit(&section.to_lowercase()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn stored_text_stays_text() {
    const MARKUP: &str = "\"><script>alert(1)</script><img src=//a.invalid> [a](javascript:alert(1))";
    let Some(browser) = Browser::start().await else { return };
    let store = TestStore::sqlite();
    store.set(&format!("[[seats]]\nname = {0}\npersona = {0}\n[[seats]]\nname = 'b'", json!(MARKUP)));
    let (mut server, client) = (store.serve_http(), store.client(&[]).await);
    let text = format!("{MARKUP} ![b](https://a.invalid/b.png) {}", "W".repeat(300));
    client.start(json!({"title": text, "context": text, "artifact": text, "protocol": "adaptive"})).await;
    client.ok("cast_position", with(vote(1, MARKUP, "conditional"), json!({"body": text, "conditions": [text]}))).await;
    client.ok("cast_position", vote(1, "b", "no")).await;
    client.post(MARKUP, &text).await;

    browser.sign_in(&mut server).await;
    let thread = format!("threads/view?name={}", mcp_core::web::Visit::encode(MARKUP));
    let paths = ["", "decisions/1", "decisions/new", "threads", "threads/view?name=d1", &thread, "messages/2", "seats"];
    for path in paths.into_iter().chain(["search?query=script"]) {
        browser.open(&format!("{}/{path}", server.url())).await;
        browser.see("main", "<script>alert(1)</script>").await;
        let live_markup = "return document.querySelectorAll('main :is(script, img, [href^=javascript])').length";
        assert_eq!(browser.evaluate(live_markup).await, 0, "{path}");
        let overflow = "return document.documentElement.scrollWidth - innerWidth";
        assert_eq!(browser.evaluate(overflow).await, 0, "{path}");
    }
}

async fn a_role_can_do_no_more_through_a_page_and_a_sealed_vote_stays_sealed(store: TestStore) {
    // The forms are posted with bearer tokens, as by a program.
    store.set("require_confirmation = false");
    let (server, owner) = (store.serve_http(), store.client(&[]).await);
    owner.votes(owner.start(json!({})).await, "yes no info").await;
    owner.start(json!({})).await;
    let sealed = owner.ok("cast_position", with(vote(2, "melchior", "no"), json!({"body": "Zeppelins leak."}))).await;
    let callers = [("eve", "reader"), ("casper", "seat"), ("agent", "proposer"), ("human", "arbiter")];
    let [reader, seat, proposer, arbiter] = callers.map(|(name, role)| store.token(BINARY, name, role));

    let message = format!("messages/{}", sealed["message_id"]);
    for path in ["?status=open", "decisions/2", "decisions/2/record.md", "threads/view?name=d2", &message] {
        let (status, page) = request(&server, &arbiter, path, &[]).await;
        let page = page.split_once("<main").map_or(page.as_str(), |(_, content)| content);
        let tells = ["Zeppelins", "dot bad", "badge bad", "1 no", "| no |"];
        assert!(status == 200 && !tells.iter().any(|tell| page.contains(tell)), "{path}: {page}");
        assert_eq!(request(&server, "not-a-token", path, &[]).await.0, 401);
    }
    mentions(request(&server, &arbiter, "search?query=zeppelins", &[]).await.1, "Nothing matches");
    mentions(request(&server, &seat, "", &[]).await.1, "Needs your vote");
    let owners_page = request(&server, &store.token(BINARY, "ana", "owner"), "decisions/2", &[]).await.1;
    mentions(owners_page, r#"name="author" value="balthasar""#);

    let forms = [
        ("decisions", &[("title", "Mine?"), ("seats[]", "casper")][..], &arbiter, [&reader, &seat]),
        ("vote", &[("decision_id", "2"), ("position", "no"), ("body", "No.")], &seat, [&proposer, &arbiter]),
        ("arbitrate", &[("decision_id", "1"), ("reasons", "So.")], &arbiter, [&seat, &proposer]),
        ("cancel", &[("decision_id", "2"), ("reason", "Moot.")], &arbiter, [&seat, &proposer]),
        (
            "threads",
            &[("thread", "t"), ("author", "casper"), ("kind", "reply"), ("body", "Hi.")],
            &seat,
            [&reader, &arbiter],
        ),
    ];
    for (action, fields, allowed, refused) in forms {
        for token in refused {
            assert_eq!(request(&server, token, action, fields).await.0, 403, "{action}");
            if let Some((_, id)) = fields.iter().find(|(name, _)| *name == "decision_id") {
                let (_, page) = request(&server, token, &format!("decisions/{id}"), &[]).await;
                assert!(!page.contains(&format!("action=\"{action}\"")), "{action} is offered");
            }
        }
        assert_eq!(request(&server, allowed, action, fields).await.0, 303, "{action}");
    }
    // A second arbiter, whose page was stale, is told so.
    assert_eq!(request(&server, &arbiter, "arbitrate", forms[2].1).await.0, 400);
    for path in ["decisions/9", "decisions/x", "messages/999"] {
        assert_eq!(request(&server, &reader, path, &[]).await.0, 404);
    }
}

async fn long_lists_and_threads_are_paged(store: TestStore) {
    let (server, client, token) = (store.serve_http(), store.client(&[]).await, store.token(BINARY, "eve", "reader"));
    for number in 1..=60 {
        client.post("t", &format!("Number {number}. {}", "word ".repeat(200))).await;
    }
    for _ in 0..11 {
        client.start(json!({})).await;
    }
    let page = async |path| request(&server, &token, path, &[]).await.1;
    for (path, count, first, link) in [
        ("threads/view?name=t", 50, "Number 11.", "before=11"),
        ("threads/view?name=t&before=11", 10, "Number 1.", "from=11"),
        ("threads/view?name=t&from=5", 50, "Number 5.", "from=55"),
    ] {
        let page = page(path).await;
        assert_eq!(page.matches("<article").count(), count, "{path}");
        mentions(&page, first);
        mentions(&page, link);
    }
    mentions(page("").await, "See all 11");
    mentions(page("?status=open&limit=10").await, "Next page");
    mentions(page("threads?limit=10").await, "Next page");
}
