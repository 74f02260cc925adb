//! Sending forms, in a real browser.

use mcp_core::{testing::Browser, web::FORM_KEY};
use serde_json::json;

use super::scratch::Scratch;
use crate::served::Served;

#[tokio::test(flavor = "multi_thread")]
async fn a_field_may_have_the_name_of_any_member_of_a_form() {
    let Some(browser) = Browser::start().await else { return };
    let members = "const names = []; for (const name in document.createElement('form')) names.push(name); return names";
    let names: Vec<String> = serde_json::from_value(browser.evaluate(members).await).unwrap();
    assert!(["reset", "append", "action", "submit", "elements"].iter().all(|name| names.contains(&name.to_string())));
    let fields: String = names.iter().map(|name| format!(r#"<input name="{name}">"#)).collect();
    let form = |note: &str| format!(r#"<form method="post" action="./">{note}{fields}<button>Go</button></form>"#);
    let site = Scratch::open(&browser, &form("")).await;
    // The driver's own scripts loop for ever on any element inside such a form, so it is never handed one.
    let press = "document.querySelector('main form button').click()";

    browser.evaluate("document.querySelector('[name=reset]').value = 'typed'").await;
    site.update(&browser, &format!("<div>{}</div>", form("<p>New</p>"))).await;
    site.update(&browser, "").await;
    site.update(&browser, &form("<p>Newer</p>")).await;
    browser.lose_next_reply().await;
    browser.evaluate(press).await;
    browser.until("document.querySelector('.form-error')?.textContent.includes('did not answer')").await;
    browser.evaluate(press).await;
    browser.until("document.querySelector('.toast')").await;

    let received = site.received.lock().unwrap();
    assert_eq!((received.len(), &received[0]), (2, &received[1]));
    assert_eq!((received[0].len(), &*received[0][0].0), (names.len() + 1, FORM_KEY));
    assert!(received[0].contains(&("reset".into(), "typed".into())));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_retry_acts_once_and_a_second_sending_acts_again() {
    let Some(browser) = Browser::start().await else { return };
    let served = Served::fresh().await;
    browser.open(&served.sign_in_link().await).await;
    let send_unanswered = async || {
        browser.fill("textarea", "Buy milk").await;
        browser.lose_next_reply().await;
        browser.click_on("Add").await;
        browser.see(".form-error", "safe to send again").await;
    };

    send_unanswered().await;
    browser.see("#note-1", "Buy milk").await;
    browser.click_on("Add").await;
    browser.see(".toast", "Added.").await;
    assert_eq!(served.count().await, 1);

    send_unanswered().await;
    browser.fill("textarea", " and eggs").await;
    browser.click_on("Add").await;
    browser.see(".form-error", "This form was already taken once, with other entries.").await;
    assert_eq!(served.count().await, 2);
    browser.click_on("Add").await;
    browser.see("#note-3", "Buy milk and eggs").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invalid_field_is_shown_and_other_forms_keep_their_text() {
    let Some(browser) = Browser::start().await else { return };
    let page = r#"<form method="post" action="./" id="first">
        <details><summary>More</summary><details><summary>Yet more</summary><input name="deep" required></details></details>
        <button>Go</button></form><form method="post" action="./" id="second"><input name="other"></form>"#;
    let _site = Scratch::open(&browser, page).await;
    browser.fill("[name=other]", "not sent yet").await;
    browser.click_on("Go").await;
    browser.until("document.activeElement.name === 'deep' && document.activeElement.checkVisibility()").await;
    browser.fill("[name=deep]", "filled").await;
    browser.click_on("Go").await;
    browser.see(".toast", "Taken.").await;
    let values = "return ['deep', 'other'].map((name) => document.getElementsByName(name)[0].value)";
    assert_eq!(browser.evaluate(values).await, json!(["", "not sent yet"]));
}
