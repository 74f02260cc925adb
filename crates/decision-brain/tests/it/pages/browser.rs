//! A founder's work, by clicking.

use mcp_core::testing::{Browser, TestStore};
use serde_json::json;

use super::Site;

const FIGURES: &str = "Month,Revenue\n2026-01,$41200\n2026-02,$43400\n2026-03,$47900\n";

pub(super) async fn signed_in() -> Option<(Browser, Site)> {
    let (browser, mut site) = (Browser::start().await?, Site::start(TestStore::sqlite()));
    browser.sign_in(&mut site.server).await;
    Some((browser, site))
}

pub(super) async fn upload(browser: &Browser, site: &Site, files: &[(&str, &str)]) {
    choose_files(browser, site, files).await;
    browser.click_on("Upload and read").await;
}

pub(super) async fn choose_files(browser: &Browser, site: &Site, files: &[(&str, &str)]) {
    let saved = |(name, content): &(&str, &str)| {
        let path = site.store.folder().join(name);
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    };
    browser.click("nav [href$=upload]").await;
    browser.fill("[type=file]", &files.iter().map(saved).collect::<Vec<_>>().join("\n")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_founder_uploads_asks_decides_and_is_told_when_the_evidence_changes() {
    let Some((browser, site)) = signed_in().await else { return };
    browser.see(".empty", "Start with what you already have").await;
    let update = format!(
        "---\ndate: 2026-03-02\n---\n{}We have 18 months of runway. That is all.",
        "Zoë 😀 waved.\n".repeat(900)
    );
    upload(&browser, &site, &[("update.md", &update), ("scan.pdf", "no PDF")]).await;
    browser.see("#results", "scan.pdf is damaged").await;
    browser.see("#results .good", "New").await;
    browser.audit("upload").await;

    browser.click_on("Ask a question").await;
    browser.fill("input.question", "What is our runway?").await;
    browser.fill("[name=proposal]", "Put off fundraising").await;
    browser.click("main .primary").await;
    browser.see("#answer", "18 months").await;
    browser.click("#answer a.marker").await;
    browser.see("mark", "18 months of runway").await;
    let shown = "const mark = document.querySelector('mark'), { top, bottom } = mark.getBoundingClientRect();
                 return [mark.textContent, top > 0 && bottom < innerHeight]";
    let quote = site.call("query_facts", json!({}))["facts"][0]["verbatim_quote"].take();
    assert_eq!(browser.evaluate(shown).await, json!([quote, true]));

    browser.click_on("Inbox").await;
    browser.click("#pending .whole").await;
    browser.click_on("Reject").await;
    browser.click_on("Go back").await;
    browser.fill("#decide textarea", "Enough until autumn.").await;
    browser.click("#decide [value=approved]").await;
    browser.confirm().await;
    browser.see("#record", "Enough until autumn.").await;
    let decision = site.call("query_decisions", json!({}))["decisions"][0].take();
    assert_eq!([&decision["status"], &decision["confirmed_via"]], ["approved", "web"]);

    browser.click_on("Inbox").await;
    browser.see(".empty", "Nothing needs you").await;
    browser.evaluate("window.wasNotReloaded = true").await;
    site.note("board.md", "2026-03-20", "We have 9 months of runway.");
    browser.see("#shaken", "Put off fundraising").await;
    assert_eq!(browser.evaluate("return window.wasNotReloaded").await, true);
    browser.audit("inbox").await;

    browser.click("#conflicts .whole").await;
    browser.see(".side + .side", "18 months").await;
    browser.audit("conflict").await;
    browser.click(".side button").await;
    browser.confirm().await;
    browser.see(".empty", "The sources agree").await;
    browser.click_on("Resolved").await;
    browser.see(".side.kept", "9 months").await;

    browser.click_on("Decisions").await;
    browser.click("main .whole").await;
    browser.see("#changes", "The evidence has changed").await;
    browser.audit("decision").await;
    browser.fill("#amend textarea", "We raise now.").await;
    browser.click("#amend [value=reversal]").await;
    browser.confirm().await;
    browser.see("#record", "Reversed").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn figures_are_charted_and_can_be_corrected_at_their_quote() {
    let Some((browser, site)) = signed_in().await else { return };
    upload(&browser, &site, &[("figures 2026-04-02.csv", FIGURES)]).await;
    browser.see("#results", "3 facts").await;
    browser.click_on("Facts").await;
    browser.see(".chart .figure", "$47,900").await;
    site.note("restated.md", "2026-04-10", "Revenue in February 2026 was $39,000.");
    site.note("plan.md", "2026-04-11", "We expect revenue of $55,000 in May 2026.");
    browser.see(".chart .point.forecast", "May 2026: $55,000").await;
    let disputed = "return [...document.querySelectorAll('.point.disputed')].map((it) => it.textContent)";
    assert_eq!(
        browser.evaluate(disputed).await,
        json!(["February 2026: $39,000 · In dispute", "February 2026: $43,400 · In dispute"])
    );
    browser.audit("charts").await;

    browser.click(".point circle:last-child").await;
    browser.see("mark", "$41200").await;
    browser.click_on("Correct it").await;
    browser.audit("source").await;
    browser.evaluate("document.querySelector('[name=number]').value = '42100'").await;
    browser.fill("#chosen [name=reason]", "Two digits were swapped.").await;
    browser.click_on("Save the correction").await;
    browser.see(".toast", "Corrected to $42,100").await;

    browser.click_on("Signals").await;
    browser.click_on("Show the metrics").await;
    browser.see(".signals", "Revenue").await;
    browser.click("#candidate").await;
    browser.see(".rung[aria-current]", "Candidate").await;
    browser.click(".signals summary").await;
    browser.see(".signals details[open]", "To reach emerging").await;
    browser.audit("signals").await;
    for (path, words) in [
        ("facts", "Revenue"),
        ("sources", "plan.md"),
        ("ask", "Or try"),
        ("conflicts", "Revenue"),
        ("decisions", "No decisions yet"),
    ] {
        browser.open(&site.url(path)).await;
        browser.see("main", words).await;
        browser.audit(&format!("brain-{path}")).await;
    }

    browser.click_on("Sources").await;
    browser.click_on("plan.md").await;
    browser.click_on("Forget this source").await;
    browser.fill("#forget [name=reason]", "A draft.").await;
    browser.click("#forget button").await;
    browser.confirm().await;
    browser.see(".toast", "Forgotten, with 1 fact").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_signed_is_shown_exactly_and_a_retry_records_once() {
    let Some((browser, site)) = signed_in().await else { return };
    let proposal = format!("Pay  2*3*4\n- {} \u{202e}000,01$", "then some more ".repeat(60));
    let shown = proposal.replace('\u{202e}', "⟨U+202E⟩");
    let asked = site.call("ask", json!({"question": "What is our runway?", "proposal": proposal}));
    browser.open(&site.url(&format!("decisions/{}", asked["decision_id"].as_str().unwrap()))).await;
    assert_eq!(browser.evaluate("return document.querySelector('h1').innerText").await, shown);
    browser.click("#decide [value=approved]").await;
    let question = browser.evaluate("return document.getElementById('confirmation-question').innerText").await;
    assert!(question.as_str().unwrap().contains(&shown), "{question}");
    browser.confirm().await;

    browser.fill("#amend textarea", "It went well.").await;
    browser.lose_next_reply().await;
    browser.click_on("Add note").await;
    browser.see(".form-error", "did not answer").await;
    browser.click_on("Add note").await;
    browser.see(".toast", "Recorded.").await;
    assert_eq!(browser.evaluate("return document.querySelectorAll('#record li').length").await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_needs_a_choice_names_the_field_on_the_page() {
    let Some((browser, site)) = signed_in().await else { return };
    upload(&browser, &site, &[("deals.csv", "Date,Account,Note\n03/04/2026,Acme,They want SSO.\n")]).await;
    browser.see("#results", "Choose “Dates in figures” under").await;
}
