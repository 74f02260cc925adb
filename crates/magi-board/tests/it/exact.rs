//! What a person rules on is shown exactly, and whole.

use mcp_core::client::ElicitationAnswer;
use mcp_core::testing::TestStore;
use serde_json::json;

use crate::rig::{Rig, SEATS, Session, check, mentions, visit, vote, with};

const TITLE: &str = "Is 2*3*4 right in `a_b`?";
const REASONS: &str = "2*3*4 is _not_ 234.\n- rm -rf /srv/*/data/*\n+ rm  -r \\# <b>[x](y)";
const CONDITION: &str = "Keep  /srv/*/data/*";

async fn split(store: &TestStore, context: &str) {
    let client = store.client(&[]).await;
    client.start(json!({"title": TITLE, "context": context})).await;
    for (seat, position) in SEATS.into_iter().zip(["conditional", "no", "info"]) {
        let said = json!({"body": REASONS, "conditions": [CONDITION, "if admin \u{202E} gone"]});
        client.ok("cast_position", with(vote(1, seat, position), said)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_pages_show_every_character_of_a_decision() {
    let store = TestStore::sqlite();
    let context = "A line of the plan.\n".repeat(1000) + "The last line.\n";
    split(&store, &context).await;
    let Some((browser, server)) = visit(&store).await else { return };
    // `innerText` is what is drawn, after the browser has folded any white space.
    let drawn = async |css: &str| {
        browser.see(css, "").await;
        browser
            .evaluate(&format!("return document.querySelector({css:?}).innerText"))
            .await
            .as_str()
            .unwrap()
            .to_owned()
    };
    browser.open(&format!("{}/decisions/1", server.url())).await;
    assert_eq!(drawn("h1").await, TITLE);
    assert_eq!(drawn("#seat-1 td p").await, REASONS);
    assert_eq!(drawn("#vote-1-1 > p").await, REASONS);
    assert_eq!(drawn("#vote-1-1 .points").await, format!("{CONDITION}\nif admin ⟨U+202E⟩ gone"));
    assert_eq!(drawn("#context pre").await, context);
    browser.audit("exact-split").await;

    browser.click("#arbitrate [value=conditional]").await;
    browser.fill("[name=reasons]", "Only if a*b*c holds").await;
    browser.click_on("Close the decision").await;
    browser.confirm().await;
    browser.see("#outcome p", "Only if a*b*c holds").await;
    browser.click_on("Journal").await;
    let journal = drawn("#journal").await;
    [TITLE, REASONS, CONDITION, "Only if a*b*c holds"].iter().for_each(|text| mentions(&journal, text));

    // An ordinary post is Markdown, with its source a click away.
    store.client(&[]).await.post("talk", REASONS).await;
    browser.open(&format!("{}/threads/view?name=talk", server.url())).await;
    browser.see("#journal em", "not").await;
    browser.audit("exact-thread").await;
    browser.click_on("As written").await;
    mentions(drawn(".alone").await, REASONS);
}

#[tokio::test]
async fn the_record_gives_each_text_as_it_was_written_both_raw_and_rendered() {
    let store = TestStore::sqlite();
    split(&store, "The plan.").await;
    let record = store.run(&["report", "1"]).success().stdout;
    let rendered = mcp_core::web::markdown(&record).to_string().replace("&lt;", "<").replace("&gt;", ">");
    for text in [TITLE, REASONS, CONDITION] {
        mentions(record.replace("\n> ", "\n"), text);
        mentions(&rendered, text);
    }
}

#[tokio::test]
async fn an_arbiter_confirms_all_of_a_long_ruling_and_all_of_it_is_the_condition() {
    let store = TestStore::sqlite();
    split(&store, "The plan.").await;
    let reasons = "Only after a backup. ".repeat(3000) + "And never on a Friday.";
    let expected = reasons.clone();
    let connector = store.connector(&[]).on_elicitation(move |question| {
        [TITLE, &expected, CONDITION].iter().for_each(|text| mentions(&question.message, text));
        ElicitationAnswer::Accept(json!({"confirm": true}))
    });
    let client = Session(connector.connect().await.unwrap());
    let ruling =
        json!({"thread": "d1", "author": "human", "kind": "arbitraje", "ruling": "conditional", "body": reasons});
    check(&client.ok("post_message", ruling).await, json!({"arbitrated_decision": 1}));
    assert_eq!(store.run(&["wait", "1", "--json"]).json()["conditions"][0], reasons);

    // A tool's result has no room for it, and says so.
    let dossier = client.dossier(1).await;
    assert!(dossier.to_string().len() <= 30_000);
    mentions(
        &dossier["conditions"][0],
        &format!("(cut: message {} has all of it)", dossier["arbitration"]["message_id"]),
    );
}
