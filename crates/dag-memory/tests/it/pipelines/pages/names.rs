//! The longest names that a pipeline can have.

use mcp_core::testing::TestStore;
use serde_json::json;

use super::signed_in;
use crate::pipelines::{FILE, Workshop, id};

#[tokio::test]
async fn long_names_fit_a_phone_and_are_whole_in_the_graph() {
    let shop = Workshop::new(TestStore::sqlite());
    let long = |middle: &str| format!("deploy_the_billing_service_{middle}_to_the_production_cluster");
    let names = [long("europe"), long("america"), "W".repeat(64), "gate".repeat(16)];
    let ([europe, america, wide, gate], input) = (&names, "input".repeat(12));
    let pipeline = format!(
        "name: {}\ninputs: {{ {input}: {{ default: {wide} }} }}\nstages:\n  {europe}: {{ run: 'true' }}\n  \
         {america}: {{ run: 'true' }}\n  {wide}: {{ run: 'false', needs: {europe} }}\n  {gate}: {{ approval: Go? }}",
        "pipeline".repeat(12)
    );
    shop.write(FILE, &pipeline);
    let page = format!("runs/{}", id(&shop.json(&["run", "job"], 3)));
    let Some((browser, server)) = signed_in(&shop).await else { return };
    let timeline = format!("{page}?timeline=true");
    for (name, path) in
        [("runs", ""), ("list", "pipelines"), ("start", "pipelines/job"), ("timeline", &timeline), ("run", &page)]
    {
        browser.open(&format!("{}/{path}", server.url())).await;
        browser.audit(&format!("long-{name}")).await;
    }
    let drawn = "const right = (it) => it.getBoundingClientRect().right;
        return [...document.querySelectorAll('.node')].map((node) => [...node.querySelectorAll('.name')]
            .filter((line) => right(line) <= right(node.querySelector('.box'))).map((line) => line.textContent).join(''))";
    assert_eq!(browser.evaluate(drawn).await, json!(names));
}
