//! What the pages must not show or do.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, http_client};
use serde_json::json;

use super::{BINARY, Site, id};

const LISTS: [&str; 9] = ["", "ask", "charts", "facts", "signals", "conflicts", "decisions", "sources", "upload"];
const MARKUP: &str = "\"><script>alert(1)</script><img src=//elsewhere.test/a.png> [go](javascript:alert(1)) ![b](https://elsewhere.test/b.png) [1]";

on_both_back_ends!(stored_text_stays_text_on_every_page);

/// The ids in a store that has one of everything, with markup wherever text can go.
struct Filled {
    source: String,
    fact: String,
    conflict: String,
    decision: String,
}

fn fill(site: &Site) -> Filled {
    let item = |months: u32, date: &str| {
        let body = format!("We have {months} months of runway {MARKUP}");
        let fact = json!({
            "subject": "we", "subject_type": "venture", "predicate": "runway:months", "verbatim_quote": body,
            "value": { "number": months, "unit": "months" }, "condition": MARKUP, "speaker": MARKUP, "account": MARKUP,
        });
        let metadata = json!({ "title": MARKUP, "author": MARKUP, "participants": [MARKUP] });
        json!({ "source_type": "note", "source_ref": MARKUP, "valid_at": date, "body": body, "metadata": metadata, "facts": [fact] })
    };
    let ingested = site.call("ingest_items", json!({ "items": [item(18, "2026-03-02"), item(9, "2026-03-20")] }));
    let asked = site.call("ask", json!({ "question": format!("What is our runway? {MARKUP}"), "proposal": MARKUP }));
    let conflict = site.call("get_contradictions", json!({}))["contradictions"][0].take();
    Filled {
        source: id(&ingested["results"][1]["source_id"]),
        fact: id(&conflict["sides"][0]["facts"][0]["id"]),
        conflict: id(&conflict["id"]),
        decision: id(&asked["decision_id"]),
    }
}

impl Filled {
    fn pages(&self) -> Vec<String> {
        let Self { source, fact, conflict, decision } = self;
        let own = [
            format!("sources/{source}?start=3&end=50&fact={fact}"),
            format!("conflicts/{conflict}"),
            format!("decisions/{decision}"),
        ];
        LISTS.map(str::to_owned).into_iter().chain(own).collect()
    }

    /// Every form that only the owner may send.
    fn forms(&self) -> [(&str, Vec<(&str, &str)>); 9] {
        [
            ("decisions", vec![("decision_id", &self.decision), ("human_decision", "approved"), ("note", MARKUP)]),
            ("decisions/amend", vec![("decision_id", &self.decision), ("kind", "outcome"), ("note", MARKUP)]),
            ("conflicts", vec![("contradiction_id", &self.conflict), ("note", MARKUP)]),
            ("conflicts/undo", vec![("contradiction_id", &self.conflict)]),
            ("facts/correct", vec![("fact_id", &self.fact), ("reason", MARKUP)]),
            ("facts/undo", vec![("fact_id", &self.fact)]),
            ("settings", vec![("venture", MARKUP), ("team", MARKUP)]),
            ("team", vec![("person", MARKUP), ("answer", "yes")]),
            ("sources/forget", vec![("source_id", &self.source), ("reason", MARKUP)]),
        ]
    }
}

async fn get(site: &Site, token: &str, path: &str) -> (u16, String) {
    let response = http_client().get(site.url(path)).bearer_auth(token).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn post(site: &Site, token: &str, origin: &str, (path, fields): &(&str, Vec<(&str, &str)>)) -> u16 {
    let request = http_client().post(site.url(path)).bearer_auth(token).header("origin", origin);
    request.form(fields).send().await.unwrap().status().as_u16()
}

async fn upload(site: &Site, token: &str, file_name: &str, content: &str) -> (u16, String) {
    let body = format!(
        "--b\r\nContent-Disposition: form-data; name=\"files\"; filename=\"{file_name}\"\r\n\r\n{content}\r\n--b--\r\n"
    );
    let request = http_client()
        .post(site.url("upload"))
        .bearer_auth(token)
        .header("content-type", "multipart/form-data; boundary=b");
    let response = request.body(body).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[track_caller]
fn assert_inert(path: &str, (status, html): &(u16, String)) {
    let content = html.split_once("<main").unwrap().1;
    assert_eq!(*status, 200, "{path}: {content}");
    assert!(
        ["<script", "<img", "href=\"javascript"].iter().all(|markup| !content.contains(markup)),
        "{path}: {content}"
    );
}

async fn stored_text_stays_text_on_every_page(store: TestStore) {
    // The forms are posted with a bearer token, as by a program.
    let settings = store.folder().join(if cfg!(windows) { "decision-brain" } else { ".config/decision-brain" });
    std::fs::create_dir_all(&settings).unwrap();
    std::fs::write(settings.join("config.toml"), "require_confirmation = false").unwrap();
    let site = Site::start(store);
    let (filled, owner) = (fill(&site), site.store.token(BINARY, "ann", "owner"));
    let searched = ["facts?query=", "sources?query=runway+", "decisions?query=", "charts?subject=", "ask?question="];
    let searched = searched.map(|path| format!("{path}%22%3E%3Cscript%3E"));
    for path in filled.pages().iter().chain(&searched) {
        assert_inert(path, &get(&site, &owner, path).await);
    }
    assert_inert("upload", &upload(&site, &owner, "<img src=x>.md", MARKUP).await);
    let decision = get(&site, &owner, &format!("decisions/{}", filled.decision)).await.1;
    assert!(
        decision.contains("b.png) [1]") && decision.contains("class=\"marker\" href"),
        "a marker in a quote is no link"
    );

    for form in &filled.forms() {
        assert_eq!(post(&site, &owner, site.server.url(), form).await, 303, "{form:?}");
        for path in ["", "settings", "conflicts?resolved=true", &format!("decisions/{}", filled.decision)] {
            assert_inert(path, &get(&site, &owner, path).await);
        }
    }
}

#[tokio::test]
async fn a_page_allows_no_more_than_a_tool_does() {
    let site = Site::start(TestStore::sqlite());
    let filled = fill(&site);
    let [analyst, ops_lead, owner] =
        ["analyst", "ops_lead", "owner"].map(|role| site.store.token(BINARY, &format!("an {role}"), role));
    let state = || {
        ["query_decisions", "query_facts", "query_sources", "get_contradictions"].map(|tool| site.call(tool, json!({})))
    };
    let (before, here) = (state(), site.server.url());
    for path in filled.pages() {
        let (status, html) = get(&site, "guess", &path).await;
        assert!(status == 401 && !html.contains("runway"), "{path}");
        let (status, html) = get(&site, &analyst, &path).await;
        assert!(status == if path == "upload" { 403 } else { 200 } && !html.contains("data-confirm"), "{path}");
    }
    for form in &filled.forms() {
        for (token, origin, expected) in [
            ("guess", here, 401),
            (&analyst, here, 403),
            (&ops_lead, here, 403),
            (&owner, "https://elsewhere.test", 403),
        ] {
            assert_eq!(post(&site, token, origin, form).await, expected, "{form:?}");
        }
    }
    assert_eq!(get(&site, &ops_lead, "settings").await.0, 403);
    let dating = ("sources/date", vec![("source_id", filled.source.as_str()), ("valid_at", "2020-01-01")]);
    assert_eq!(post(&site, &analyst, here, &dating).await, 403);
    assert_eq!(upload(&site, &analyst, "a.md", "Words.").await.0, 403);
    assert_eq!(state(), before);
    assert!(upload(&site, &ops_lead, "a.md", "Words.").await.1.contains("1 new"));
}

#[tokio::test]
async fn a_bad_address_gets_a_page_that_says_so() {
    let site = Site::start(TestStore::sqlite());
    let owner = site.store.token(BINARY, "ann", "owner");
    for path in LISTS {
        assert_eq!(get(&site, &owner, path).await.0, 200, "{path} of an empty store");
    }
    let (source, nobody) = (site.note("a", "2026-03-02", "Zoë 😀 waved."), uuid::Uuid::nil());
    for (path, expected) in [
        ("decisions/7".to_owned(), 404),
        (format!("decisions/{nobody}"), 404),
        (format!("conflicts/{nobody}"), 404),
        (format!("sources/{nobody}"), 404),
        (format!("sources/{source}?start=5&end=2&fact={nobody}"), 200),
        (format!("sources/{source}?start=4&end=4000000000"), 200),
        (format!("sources/{source}?from=99"), 400),
        ("facts?cursor=x".to_owned(), 400),
        ("signals?status=high".to_owned(), 400),
    ] {
        let (status, html) = get(&site, &owner, &path).await;
        assert!(status == expected && html.contains("<h1"), "{path} gave {status}");
    }
    assert_eq!(upload(&site, &owner, "", "").await.0, 400);
}
