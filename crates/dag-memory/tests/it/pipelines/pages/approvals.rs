//! What a person is shown before they approve, and after they reject.

use std::sync::{Arc, Mutex};

use mcp_core::client::{Connector, ElicitationAnswer};
use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, program};
use serde_json::json;

use super::signed_in;
use crate::pipelines::{FILE, Workshop, assert_holds, id, stage};

const ASKS: &str =
    "stages:\n  diff: { run: cat change.diff }\n  gate: { needs: diff, approval: '{{ stages.diff.output }}' }";
const WAITS_WHILE_RUNNING: &str = r#"stages:
  slow: { run: 'until test -f "$HOME/go"; do test -d "$HOME" || exit; sleep 0.05; done' }
  gate: { approval: Go? }
  ship: { needs: gate, run: 'false' }
"#;

on_both_back_ends!(a_list_tells_open_questions_and_rejections_from_other_runs);

/// A diff of this many lines, and how it must be shown.
fn diff(lines: usize) -> (String, String) {
    let middle: String = (0..lines).map(|line| format!("\n+  kept   {line}")).collect();
    let text = |hidden: &str| format!("# Not a title\n- rm -rf /srv/*/data/*{middle}\n+ <b>2*3*4</b> {hidden} `end`");
    (text("a\u{202e}b\r\x1b[2K\u{200b}"), text("a⟨U+202E⟩b⟨U+000D⟩⟨U+001B⟩[2K⟨U+200B⟩"))
}

#[tokio::test]
async fn the_card_shows_a_question_exactly_and_whole() {
    let shop = Workshop::new(TestStore::sqlite());
    let Some((browser, server)) = signed_in(&shop).await else { return };
    for lines in [3, 5000, 100_000] {
        let (change, shown) = diff(lines);
        shop.write("change.diff", &change);
        browser.open(&format!("{}/runs/{}", server.url(), id(&shop.run(ASKS, 3)))).await;
        let card = browser.evaluate("return document.querySelector('.question-text').textContent").await;
        if lines == 100_000 {
            assert!(shown.starts_with(card.as_str().unwrap()));
            browser.see(".question .callout", "This is not the whole question").await;
            let whole = "return fetch(document.querySelector('.question .callout a').href).then((it) => it.text())";
            assert!(browser.evaluate(whole).await == shown);
        } else {
            assert!(card == shown, "{card:.300}");
        }
        if lines == 3 {
            browser.audit("question").await;
        }
    }
}

#[tokio::test]
async fn the_terminal_and_an_mcp_client_get_a_question_exactly_and_are_told_of_a_cut() {
    let shop = Workshop::new(TestStore::sqlite());
    for (lines, fits_a_result) in [(300, true), (5000, false)] {
        let (change, shown) = diff(lines);
        shop.write("change.diff", &change);
        let run = shop.run(ASKS, 3);
        assert_holds(&shop.dag(&["show", id(&run)]).stdout, &shown.replace('\n', "\n    "));
        assert_holds(&shop.dag(&["logs", id(&run), "gate", "--prompt"]).stdout, &shown);

        let got = shop.call("run_get", json!({"run_id": id(&run)}));
        let rehearsed = shop.json(&["approve", id(&run), "gate", "--dry-run"], 0);
        for text in [&stage(&got, "gate")["question"], &rehearsed["message"]] {
            assert_holds(text, if fits_a_result { &shown } else { "This is not the whole question" });
        }

        let asked = Arc::new(Mutex::new(String::new()));
        let heard = asked.clone();
        let connector = Connector::command(program(&shop.command(&["serve"]))).on_elicitation(move |form| {
            *heard.lock().unwrap() = form.message;
            ElicitationAnswer::Decline
        });
        let client = connector.connect().await.unwrap();
        assert!(client.call_tool("run_approve", json!({"run_id": id(&run), "stage": "gate"})).await.unwrap().is_error);
        assert!(asked.lock().unwrap().ends_with(&shown));
    }
}

#[tokio::test]
async fn a_question_is_listed_while_another_branch_runs_and_its_rejection_reads_rejected() {
    let shop = Workshop::new(TestStore::sqlite());
    let Some((browser, server)) = signed_in(&shop).await else { return };
    shop.write(FILE, WAITS_WHILE_RUNNING);
    let run = shop.json(&["run", "job", "--detach"], 0);
    browser.click_on("Waiting").await;
    browser.see(".runs", "Running · Needs approval").await;
    browser.see("header p", "One run needs an approval.").await;
    assert_holds(&shop.dag(&["runs", "--needs-approval"]).stdout, "running, needs approval");
    browser.audit("runs-waiting").await;

    // A comment outlives its card, when someone else answers first.
    browser.click(".runs .whole").await;
    browser.fill("[name=comment]", "Looks fine to me").await;
    shop.json(&["reject", id(&run), "gate", "--detach"], 0);
    shop.write("../go", "");
    browser.see("#status", "Rejected").await;
    let kept = "return document.querySelector('[data-withdrawn] [name=comment]').value";
    assert_eq!(browser.evaluate(kept).await, "Looks fine to me");
    browser.audit("run-rejected").await;
    browser.click_on("Discard it").await;
    browser.click("#node-gate .box").await;
    browser.see("#stage .meta", "Rejected").await;
    let says_failed = "return /failed/i.test(document.title + document.querySelector('main').innerText)";
    assert_eq!(browser.evaluate(says_failed).await, false);

    browser.open(&format!("{}/?status=failed", server.url())).await;
    browser.see("h2", "No such runs").await;
    browser.click_on("Rejected").await;
    browser.see(".runs .badge", "Rejected").await;
    for arguments in [&["runs", "--rejected"][..], &["show", id(&run)]] {
        let said = shop.dag(arguments).stdout;
        assert!(said.contains("rejected") && !said.contains("failed"), "{said}");
    }
}

async fn a_list_tells_open_questions_and_rejections_from_other_runs(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write("../go", "");
    let [waiting, rejected, failed] = [(); 3].map(|()| shop.run(WAITS_WHILE_RUNNING, 3));
    for run in [&rejected, &failed] {
        let ended = shop.json(&["reject", id(run), "gate"], 1);
        assert_eq!(json!([ended["status"], ended["rejected"]]), json!(["failed", true]));
    }
    shop.json(&["resume", id(&failed)], 3);
    assert_eq!(shop.json(&["approve", id(&failed), "gate"], 1)["rejected"], false);
    for (filter, run) in [
        (json!({"needs_approval": true}), &waiting),
        (json!({"rejected": true}), &rejected),
        (json!({"status": "failed", "rejected": false}), &failed),
    ] {
        let list = shop.call("run_list", filter);
        assert_eq!((list["total_count"].as_u64(), id(&list["runs"][0])), (Some(1), id(run)));
    }
}
