//! The figure that answers a question, and a checked draft, in a browser.

use serde_json::json;

use super::browser::signed_in;
use crate::instruments::{MONTHS, REPORT, ledger};

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_shows_its_figure_its_working_and_its_parts() {
    let Some((browser, site)) = signed_in().await else { return };
    for (name, body) in [("months.md", MONTHS), ("report.md", REPORT), ("ledger.csv", &ledger())] {
        site.note(name, "2026-04-02", body);
    }
    let ask = async |question: &str| {
        browser.open(&site.url("ask")).await;
        browser.fill("input.question", question).await;
        browser.click("main .primary").await;
    };
    ask("What was revenue in Q1 2026?").await;
    browser.see("#figure .headline", "$135,000").await;
    browser.see("#working", "$40,000").await;
    assert_eq!(
        browser.evaluate("return document.getElementById('answer').textContent.includes('Working.')").await,
        false
    );
    browser.see("#breakdown tbody tr:last-child", "$45,000").await;
    assert_eq!(browser.evaluate("return document.querySelectorAll('#breakdown .chart .bar').length").await, 3);
    browser.audit("answer-series").await;

    ask("How much did we pay by vendor?").await;
    browser.see("#breakdown tbody tr:first-child", "Nimbus").await;
    browser.see("#evidence .place", "the sum of Amount").await;
    browser.audit("answer-groups").await;

    ask("What were Tallinn's costs in 2024?").await;
    browser.see("#figure .headline", "$75,000").await;
    browser.click("#answer a.marker").await;
    browser.see("td mark", "75").await;
    assert_eq!(browser.evaluate("return document.querySelectorAll('mark').length").await, 1);
    browser.audit("cited-cell").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draft_is_shown_marked_up_and_stays_text() {
    let Some((browser, site)) = signed_in().await else { return };
    site.note("months.md", "2026-04-02", MONTHS);
    browser.open(&site.url("check")).await;
    let draft =
        "<img src=x onerror=alert(document)> Zoë:\n\nRevenue was $45k in March 2026, up 10%. <b>We hired 3 people.</b>";
    browser.fill("[name=text]", draft).await;
    browser.click_on("Check the figures").await;
    browser.see("#verdicts", "1 contradicted").await;
    let shown = "const draft = document.getElementById('draft');
                 return [draft.textContent, [...draft.querySelectorAll('p *')].map((it) => it.ariaLabel)]";
    assert_eq!(
        browser.evaluate(shown).await,
        json!([draft, ["$45k: supported", "10%: contradicted", "3: unsupported"]])
    );
    browser.click(".claim.bad").await;
    browser.see(".claims > li:target", "changed by -10%").await;
    browser.audit("check").await;
    assert_eq!(browser.evaluate("return document.querySelector('[name=text]').value").await, draft);
}
