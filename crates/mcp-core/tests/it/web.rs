//! The web shell: signing in, protection, forms and live updates.

use mcp_core::{
    Server,
    http::Options,
    on_both_back_ends,
    testing::{Browser, TestStore, http_client},
    token,
};
use reqwest::{Method, Response, StatusCode};

use crate::served::Served;

mod forms;
mod live;
mod scratch;

on_both_back_ends!(the_owners_link_signs_in_once, a_session_has_its_tokens_role_and_ends_with_it);

fn cookie_of(response: &Response) -> String {
    response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

async fn sign_in(served: &Served, token: &str, next: &str) -> Response {
    let request = served.request(Method::POST, "sign-in").header("origin", &served.origin);
    request.form(&[("token", token), ("next", next)]).send().await.unwrap()
}

async fn the_owners_link_signs_in_once(store: TestStore) {
    let served = Served::start(&store, &Options::default()).await;
    served.add("a secret plan").await;
    let link = served.sign_in_link().await;

    let first = http_client().get(&link).send().await.unwrap();
    let page = served.request(Method::GET, "").header("cookie", cookie_of(&first)).send().await.unwrap();
    assert!(page.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    assert!(page.text().await.unwrap().contains("a secret plan"));
    assert_eq!(http_client().get(&link).send().await.unwrap().status(), StatusCode::UNAUTHORIZED);
}

async fn a_session_has_its_tokens_role_and_ends_with_it(store: TestStore) {
    let served = Served::start(&store, &Options::default()).await;
    let cookie = cookie_of(&sign_in(&served, &served.token("reader").await, "").await);
    let visit = async |method| {
        let request = served.request(method, "").header("cookie", &cookie).header("origin", &served.origin);
        request.form(&[("text", "hello")]).send().await.unwrap().status()
    };
    assert_eq!((visit(Method::GET).await, visit(Method::POST).await), (StatusCode::OK, StatusCode::FORBIDDEN));

    token::revoke(served.notes.store(), "a reader").await.unwrap();
    assert_eq!(visit(Method::GET).await, StatusCode::UNAUTHORIZED);
    assert_eq!(served.count().await, 0);
}

#[tokio::test]
async fn without_signing_in_nothing_is_shown_or_changed() {
    let served = Served::fresh().await;
    served.add("a secret plan").await;
    for (method, path) in
        [(Method::GET, ""), (Method::GET, "events"), (Method::GET, "nowhere"), (Method::POST, "erase")]
    {
        let request = served.request(method, path).header("origin", &served.origin).form(&[("id", "1")]);
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), StatusCode::UNAUTHORIZED, "{path}");
        assert!(!response.text().await.unwrap().contains("secret"));
    }
    assert_eq!(sign_in(&served, "cab_guess", "").await.status(), StatusCode::UNAUTHORIZED);
    assert_eq!(served.count().await, 1);
}

#[tokio::test]
async fn only_a_post_from_our_own_page_is_taken() {
    let served = Served::fresh().await;
    let cookie = cookie_of(&sign_in(&served, &served.token("writer").await, "").await);
    for (name, value, expected) in [
        ("origin", "https://elsewhere.example", StatusCode::FORBIDDEN),
        ("origin", "http://127.0.0.1:1", StatusCode::FORBIDDEN),
        ("origin", "null", StatusCode::FORBIDDEN),
        ("sec-fetch-site", "same-site", StatusCode::FORBIDDEN),
        ("accept", "text/html", StatusCode::FORBIDDEN),
        ("origin", &served.origin, StatusCode::SEE_OTHER),
    ] {
        let request = served.request(Method::POST, "").header("cookie", &cookie).header(name, value);
        assert_eq!(request.form(&[("text", "hello")]).send().await.unwrap().status(), expected, "{name}: {value}");
    }
    assert_eq!(served.count().await, 1);
}

#[tokio::test]
async fn signing_in_leads_back_to_a_page_of_this_host_only() {
    let served = Served::fresh().await;
    let token = served.token("reader").await;
    for (next, expected) in [
        ("?limit=2", "/notes/?limit=2"),
        ("..//elsewhere.example", "/elsewhere.example"),
        ("..\\\\elsewhere.example", "/elsewhere.example"),
        ("a\r\nSet-Cookie: b", "/notes/aSet-Cookie:%20b"),
    ] {
        assert_eq!(sign_in(&served, &token, next).await.headers()["location"], expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_works_in_the_browser_while_others_write() {
    let Some(browser) = Browser::start().await else { return };
    let store = TestStore::sqlite();
    let (served, other) =
        (Served::start(&store, &Options::default()).await, Served::start(&store, &Options::default()).await);
    browser.open(&served.url).await;
    browser.audit("sign-in").await;
    browser.fill("[name=token]", &served.token("owner").await).await;
    browser.click("main button").await;
    browser.see(".empty", "No notes yet").await;

    browser.fill("textarea", "half a ").await;
    other.add("From **elsewhere** <script>document.title = 'run'</script> ![x](http://127.0.0.1:1/x.png)").await;
    browser.see("#note-1", "From elsewhere <script>").await;
    assert_eq!(browser.evaluate("return document.activeElement.value").await, "half a ");
    browser.fill("textarea", "thought").await;
    browser.click_on("Add").await;
    browser.see(".toast", "Added.").await;
    browser.see("#note-2", "half a thought").await;

    browser.evaluate("document.querySelector('textarea').value = 'x'.repeat(2000)").await;
    browser.click_on("Add").await;
    let refusal = "“A new note” is 2000 bytes long, and the limit is 1 KiB. Shorten it, and send it again.";
    browser.see(".form-error", refusal).await;
    browser.audit("notes").await;

    browser.click("#note-1 button").await;
    browser.click_on("Go back").await;
    browser.click("#note-2 button").await;
    browser.confirm().await;
    browser.see(".toast", "Erased.").await;
    browser.see("#note-1", "From elsewhere").await;
    assert_eq!(served.count().await, 1);

    browser.open(&format!("{}nowhere", served.url)).await;
    browser.see("h1", "Not found").await;
    browser.audit("not-found").await;
}
