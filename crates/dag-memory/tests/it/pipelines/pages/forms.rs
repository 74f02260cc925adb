//! Starting and resuming a run, and correcting a memory.

use mcp_core::testing::TestStore;
use serde_json::json;

use super::signed_in;
use crate::pipelines::{FILE, Workshop, id, stage};

#[tokio::test]
async fn inputs_may_have_any_name_and_a_retry_starts_one_run() {
    let shop = Workshop::new(TestStore::sqlite());
    let names = ["reset", "append", "action", "submit", "elements", "method", "idempotency_key"];
    let inputs = names.map(|name| format!("{name}: {{ default: old }}")).join(", ");
    shop.write(FILE, &format!("inputs: {{ {inputs} }}\nstages: {{ say: {{ run: 'true' }} }}"));
    let Some((browser, server)) = signed_in(&shop).await else { return };
    for runs in [1, 2] {
        browser.open(&format!("{}/pipelines/job", server.url())).await;
        browser.fill("[name=reset]", " and new").await;
        browser.lose_next_reply().await;
        browser.click("main form button").await;
        browser.see(".form-error", "did not answer").await;
        browser.click("main form button").await;
        browser.see("#status", "Succeeded").await;
        assert_eq!(shop.json(&["runs"], 0)["total_count"], runs);
    }
    let given = shop.json(&["show", &shop.newest_run()], 0)["inputs"].take();
    assert_eq!([&given["reset"], &given["append"]], ["old and new", "old"]);
}

#[tokio::test]
async fn a_secret_default_is_not_in_the_form_and_still_reaches_the_run() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(
        FILE,
        r#"inputs: { api_token: { default: hunter2hunter2 } }
stages: { say: { run: 'cat > seen', stdin: '{{ inputs.api_token }}' } }
"#,
    );
    let Some((browser, server)) = signed_in(&shop).await else { return };
    browser.open(&format!("{}/pipelines/job", server.url())).await;
    browser.see("main form", "api_token").await;
    assert_eq!(browser.evaluate("return document.body.innerHTML.includes('hunter2')").await, false);
    browser.click("main form button").await;
    browser.see("#status", "Succeeded").await;
    assert_eq!(shop.read("seen"), "hunter2hunter2");
}

#[tokio::test]
async fn a_failed_run_is_resumed_with_a_changed_input_and_keeps_the_others() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(
        FILE,
        r#"inputs: { from: {}, api_token: {}, note: {}, hosts: { default: [a] } }
stages:
  first: { run: 'cat >> seen', stdin: '{{ inputs.api_token }} {{ inputs.note }};' }
  second: { needs: first, run: 'grep -x v1.2', stdin: '{{ inputs.from }}' }
"#,
    );
    let run = shop.json(&["run", "job", "-i", "from=v1", "-i", "api_token=hunter2hunter2", "-i", "note=a\r\nb"], 1);
    let Some((browser, server)) = signed_in(&shop).await else { return };
    browser.open(&format!("{}/runs/{}", server.url(), id(&run))).await;
    browser.click_on("Change the inputs").await;
    assert_eq!(browser.evaluate("return document.body.innerHTML.includes('hunter2')").await, false);
    browser.fill("textarea[name=from]", ".2").await;
    browser.fill("[name=hosts]", ",").await;
    browser.click_on("Go on with these").await;
    browser.see(".form-error", "hosts").await;
    browser.audit("resume-inputs").await;
    browser.fill("[name=hosts]", "\u{e003}").await;
    browser.click_on("Go on with these").await;
    browser.see("#status", "Succeeded").await;
    assert_eq!(stage(&shop.json(&["show", id(&run)], 0), "second")["output"], "v1.2");
    assert_eq!(shop.read("seen"), "hunter2hunter2 a\r\nb;");
}

#[tokio::test]
async fn each_of_two_files_with_one_stem_starts_itself() {
    let shop = Workshop::new(TestStore::sqlite());
    for ending in ["yaml", "yml"] {
        shop.write(
            &format!(".dag-memory/pipelines/twin.{ending}"),
            &format!("stages: {{ say: {{ run: echo I am {ending}. }} }}"),
        );
    }
    let Some((browser, _server)) = signed_in(&shop).await else { return };
    for (row, ending) in [(1, "yaml"), (2, "yml")] {
        browser.click_on("Pipelines").await;
        browser.click(&format!(".list > li:nth-child({row}) .whole")).await;
        browser.see(".crumbs", &format!("twin.{ending}")).await;
        browser.click("main form button").await;
        browser.see("#text", &format!("I am {ending}.")).await;
    }
    let listed = shop.call("pipeline_list", json!({}));
    assert_eq!([&listed["pipelines"][0]["name"], &listed["pipelines"][1]["name"]], ["twin", "twin.yml"]);
}

#[tokio::test]
async fn a_refusal_speaks_of_the_page() {
    let shop = Workshop::new(TestStore::sqlite());
    let Some((browser, server)) = signed_in(&shop).await else { return };
    shop.write(FILE, "stages: { gate: { approval: Go? } }");
    browser.open(&format!("{}/pipelines/job", server.url())).await;
    std::fs::remove_file(shop.path(FILE)).unwrap();
    browser.click("main form button").await;
    browser.see(".form-error", "no pipeline called \"job\". Pipelines lists the files that are there now.").await;
}

#[tokio::test]
async fn a_memorys_page_tells_whether_prompts_get_it_and_changes_its_category() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.dag(&["remember", "Never skip the slow tests.", "--tag", "old"]).success();
    shop.write("../claude.sh", r#"tool memory_add '{"content": "Skipping is fine.", "supersedes": 1}'; answer done"#);
    let run = shop.run("stages:\n  work: { agent: claude, prompt: Go }\n  ship: { needs: work, approval: Ship? }", 3);
    let Some((browser, server)) = signed_in(&shop).await else { return };
    browser.open(&format!("{}/memories/1", server.url())).await;
    browser.see(".callout", "Searches and prompts leave this one out.").await;
    shop.json(&["reject", id(&run), "ship"], 1);
    browser.see(".callout", "prompts are given this one again").await;

    browser.click(".callout a").await;
    browser.see(".callout", "stays out of prompts").await;
    browser.click("#supersede summary").await;
    browser.fill("[name=category]", "Gotcha").await;
    browser.fill("[name=tags]", "zeppelin").await;
    browser.click("#supersede button").await;
    browser.see("header .badge", "Gotcha").await;
    let found = shop.call("memory_search", json!({"query": "zeppelin", "category": "gotcha"}))["memories"][0].take();
    assert_eq!(json!([found["id"], found["confirmations"]]), json!([2, 0]));

    shop.dag(&["remember", "Skipping is fine."]).success();
    browser.see(".callout", "confirmed elsewhere, so prompts are given it").await;
}
