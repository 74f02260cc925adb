//! A founder with no settings file sets the company up, uploads, and takes mistakes back.

use mcp_core::testing::Browser;
use serde_json::json;

use super::browser::{choose_files, signed_in, upload};

async fn set(browser: &Browser, css: &str, value: &str) {
    browser.evaluate(&format!("document.querySelector({}).value = {}", json!(css), json!(value))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_company_is_asked_for_at_first_use_and_a_change_is_applied_to_what_is_stored() {
    let Some((browser, site)) = signed_in().await else { return };
    site.note("figures", "2026-04-02", "| Metric | 2026-03 |\n| - | - |\n| Revenue | 41200 |");
    browser.see("#first-use", "about your company").await;
    browser.audit("first-use").await;
    browser.fill("[name=venture]", "Loom").await;
    browser.fill("[name=team]", "Ann Lee\nbo@loom.test").await;
    browser.fill("[name=currency]", "beads").await;
    browser.click_on("Save").await;
    browser.see(".form-error", "USD, EUR or GBP").await;
    set(&browser, "[name=currency]", "eur").await;
    set(&browser, "[name=fiscal_year_start]", "7").await;
    browser.click_on("Save").await;
    browser.see(".toast", "Reading 1 source again").await;
    browser.see(".empty", "Nothing needs you").await;
    assert_eq!(browser.evaluate("return document.querySelector('#first-use')").await, json!(null));
    assert_eq!(site.call("query_facts", json!({}))["facts"][0]["value"]["unit"], "EUR");

    browser.click_on("Settings").await;
    browser.see("h1", "Settings").await;
    browser.audit("settings").await;
    set(&browser, "[name=currency]", "").await;
    set(&browser, "[name=date_order]", "day_first").await;
    browser.click_on("Save").await;
    browser.see(".toast", "Saved").await;
    let stored = site.call("update_settings", json!({"dry_run": true}));
    assert_eq!(
        json!([stored["team"], stored["currency"], stored["date_order"], stored["fiscal_year_start"]]),
        json!([["Ann Lee", "bo@loom.test"], null, "day_first", 7])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn uploads_of_one_name_are_two_sources_and_their_results_survive_back() {
    let Some((browser, site)) = signed_in().await else { return };
    let count = || site.call("query_sources", json!({}))["total_count"].take();
    upload(&browser, &site, &[("notes.md", "We have 18 months of runway.")]).await;
    browser.see("#results", "1 new").await;
    upload(&browser, &site, &[("notes.md", "We have 40 customers."), ("2026-03-02 plan.md", "Words.")]).await;
    browser.see("#results", "2 new").await;
    browser.see("#results li:first-child", "No date").await;
    browser.see("#results li:last-child", "2 Mar 2026").await;
    browser.see("#results li:last-child", "0 facts").await;
    browser.audit("upload-results").await;
    assert_eq!(count(), 3);

    browser.click_on("notes.md").await;
    browser.see("#undated", "When was it written?").await;
    browser.audit("source-undated").await;
    browser.evaluate("history.back()").await;
    browser.see("#results", "2 new").await;
    browser.click_on("notes.md").await;
    browser.see("#undated", "no date").await;
    set(&browser, "#date [name=valid_at]", "2026-01-05").await;
    browser.click_on("Save the date").await;
    browser.see(".toast", "Dated 5 Jan 2026").await;

    choose_files(&browser, &site, &[("notes.md", "We have 41 customers.")]).await;
    browser.click("[name=replace]").await;
    browser.click_on("Upload and read").await;
    browser.see("#results", "1 updated").await;
    browser.see("#results", "5 Jan 2026").await;
    choose_files(&browser, &site, &[("notes.md", "We have 18 months of runway.")]).await;
    set(&browser, "[name=source_type]", "research").await;
    browser.click_on("Upload and read").await;
    browser.see("#results li", "Research").await;
    assert_eq!(count(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_correction_a_ruling_and_a_merge_are_taken_back() {
    let Some((browser, site)) = signed_in().await else { return };
    site.note("a", "2026-04-02", "Revenue was $41,200 in March 2026. Acme has 40 employees. Birch has 12 customers.");
    browser.open(&site.url("facts")).await;
    browser.fill("[name=predicate]", "Revenue").await;
    browser.click_on("Filter").await;
    browser
        .until("location.search.includes('Revenue') && document.querySelectorAll('main .list li').length == 1")
        .await;
    browser.click("main .whole").await;
    browser.click_on("Correct it").await;
    browser.fill("#chosen [name=reason]", "It was Acme's plan for April.").await;
    browser.click_on("Save the correction").await;
    browser.see(".form-error", "Nothing was changed").await;
    set(&browser, "[name=number]", "-5").await;
    browser.click_on("Save the correction").await;
    browser.see(".form-error", "cannot be below 0").await;
    for (name, value) in [("number", "41200"), ("subject", "Acme"), ("period", "2026-04"), ("modality", "forecast")] {
        set(&browser, &format!("[name={name}]"), value).await;
    }
    browser.click_on("Save the correction").await;
    browser.see("#chosen", "Corrected").await;
    let revenue = || site.call("query_facts", json!({"predicate": "metric:revenue"}))["facts"][0].take();
    let right = revenue();
    assert_eq!([&right["subject"], &right["period"], &right["modality"]], ["Acme", "2026-04", "forecast"]);
    browser.audit("source-corrected").await;
    browser.click("#undo button").await;
    browser.confirm().await;
    browser.see(".toast", "Taken back").await;
    assert_eq!(revenue()["period"], "2026-03");

    site.note("b", "2026-04-03", "Revenue was $39,000 in March 2026.");
    browser.open(&site.url("conflicts")).await;
    browser.click_on("Both stand").await;
    browser.confirm().await;
    browser.see(".empty", "The sources agree").await;
    browser.click_on("Facts").await;
    browser.see(".chart", "$39,000 and $41,200").await;
    browser.open(&site.url("conflicts?resolved=true")).await;
    browser.see("main", "$39,000 and $41,200 both stand").await;
    browser.audit("conflicts-resolved").await;
    browser.click_on("Take it back").await;
    browser.confirm().await;
    browser.see(".toast", "open again").await;

    let id_of = |name| site.call("query_entities", json!({"name": name}))["entities"][0]["id"].take();
    site.call("merge_entities", json!({"keep_id": id_of("acme"), "merge_id": id_of("birch"), "reason": "One firm."}));
    browser.click_on("Settings").await;
    browser.see("#merges", "Birch counts as Acme").await;
    browser.audit("settings-merges").await;
    browser.click_on("Separate").await;
    browser.confirm().await;
    browser.see(".toast", "Separated, with 1 fact").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn changed_evidence_is_shown_before_signing_and_an_outcome_leaves_it_marked() {
    let Some((browser, site)) = signed_in().await else { return };
    site.note("a", "2026-03-02", "We have 18 months of runway.");
    let id = site.call("ask", json!({"question": "What is our runway?"}))["decision_id"].take();
    site.note("b", "2026-03-20", "We have 9 months of runway.");
    browser.open(&site.url(&format!("decisions/{}", id.as_str().unwrap()))).await;
    browser.see("#changes", "since this was asked").await;
    browser.click("#decide [value=approved]").await;
    browser.see("#confirmation-question", "contradicted by 9 months").await;
    browser.confirm().await;
    browser.fill("#amend textarea", "We hired one.").await;
    browser.click_on("Add note").await;
    browser.see("#record", "We hired one.").await;
    browser.see("#changes", "since this was decided").await;
    browser.fill("#amend textarea", "Nine will do.").await;
    browser.click_on("It holds").await;
    browser.see("#record", "Nine will do.").await;
    assert_eq!(site.call("query_decisions", json!({}))["decisions"][0]["needs_review"], false);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_inbox_asks_who_is_on_the_team_and_the_answer_can_be_taken_back() {
    let Some((browser, site)) = signed_in().await else { return };
    site.note("call", "2026-04-02", "Sven Torvik  0:01\nOur MRR is $9k.\n\nOdo Brandt  0:05\nGood.");
    site.note("plan", "2026-04-02", "We meet on 05/06/2026.");
    let facts = || site.call("query_facts", json!({"status": "active"}))["total_count"].take();
    browser.click_on("Inbox").await;
    browser.see("#speakers", "Our MRR is $9k.").await;
    browser.see("#dates", "05/06/2026").await;
    browser.see(".page-head", "2 things need you").await;
    browser.audit("inbox-questions").await;
    browser.click("#speakers [value=yes]").await;
    browser.see(".toast", "Sven Torvik is on the team").await;
    assert_eq!(facts(), 1);

    browser.click_on("Choose the order").await;
    browser.see("#answers", "Sven Torvik is on the team").await;
    browser.audit("settings-answers").await;
    browser.click_on("Ask again").await;
    browser.see("#speakers", "Sven Torvik").await;
    assert_eq!(facts(), 0);
}
