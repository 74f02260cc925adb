//! The pages of runs and pipelines, in a real browser.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{Browser, HttpServer, TestStore, http_client};
use serde_json::json;

use super::{BINARY, FILE, Workshop, assert_holds, id, stage, statuses};

mod approvals;
mod following;
mod forms;
mod names;

const ATTACK: &str = "<script>window.pwned=1</script><img src=x onerror=window.pwned=1> [go](javascript:window.pwned=1) \
    ![pixel](http://127.0.0.1:9/pixel.png)";

const PIPELINE: &str = r#"description: Builds a feature, and ships it once a person agrees
inputs:
  task: { description: What to build }
  shards: { default: 3, description: Into how many parts to split the tests }
  announce: { default: false }
budget_usd: 5
worktree: true
stages:
  build:
    agent: claude
    prompt: "Build this: {{ inputs.task }}"
    until: test -f mended || { echo 'error[E0432] unresolved import'; exit 1; }
  test:
    needs: build
    for_each: range(inputs.shards)
    run: echo compiling; until test -f "$HOME/go"; do test -d "$HOME" || exit; sleep 0.05; done; echo "ran the tests"; test -f "$HOME/ok"
  lint: { needs: build, run: echo clean }
  sign_off: { needs: [test, lint], approval: "Ship **{{ inputs.task }}**?" }
  ship: { needs: sign_off, run: cat, stdin: "{{ stages.sign_off.output.comment }}" }
"#;

on_both_back_ends!(a_role_can_do_on_a_page_only_what_it_can_with_a_tool);

/// A browser at the first page of a server that starts runs.
async fn signed_in(shop: &Workshop) -> Option<(Browser, HttpServer)> {
    let browser = Browser::start().await?;
    std::fs::create_dir_all(shop.path("")).unwrap();
    let mut server = HttpServer::start(&mut shop.command(&[]), &["--allow-run"]);
    browser.sign_in(&mut server).await;
    Some((browser, server))
}

#[tokio::test]
async fn a_run_is_started_followed_resumed_approved_and_cancelled_by_clicking() {
    let Some(browser) = Browser::start().await else { return };
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.write("../claude.sh", r#"if grep -q E0432 "$prompt"; then touch mended; answer "I added the import." 0.21; else answer Done. 0.43; fi"#);
    shop.write(FILE, PIPELINE);
    shop.write(".dag-memory/pipelines/broken.yaml", "stages: { a: { rum: x } }");
    let mut server = HttpServer::start(&mut shop.command(&[]), &["--allow-run"]);
    browser.sign_in(&mut server).await;
    browser.see("h2", "No runs yet").await;
    browser.click_on("Start a pipeline").await;
    browser.see(".callout", "Did you mean run?").await;
    browser.audit("pipelines").await;
    browser.click("a[href='pipelines/job']").await;
    browser.fill("[name=task]", "CSV export").await;
    browser.audit("start").await;
    browser.click("form.card button").await;

    // From here on, another process makes every change.
    browser.see("#node-test.is-running", "0/3").await;
    browser.evaluate("window.notReloaded = true").await;
    browser.see("#text", "[2] compiling").await;
    browser.see("#cost", "$0.64").await;
    browser.see("#learned", "I added the import.").await;
    browser.audit("run-running").await;
    shop.write("../go", "");
    browser.see("#text", "ran the tests").await;
    browser.see("#status", "Failed").await;
    assert_eq!(browser.evaluate("return window.notReloaded").await, true);

    shop.write("../ok", "");
    browser.click_on("Resume").await;
    browser.see(".question-text", "Ship **CSV export**?").await;
    browser.click_on("Timeline").await;
    browser.click("#row-build a").await;
    browser.see("#stage-name", "build").await;
    browser.click_on("Steps").await;
    browser.see(".steps", "Check, round 2").await;
    browser.audit("run-waiting").await;
    browser.fill("[name=comment]", "Good to go").await;
    browser.click("button[value=approve]").await;
    browser.confirm().await;
    browser.see("#status", "Succeeded").await;
    let run = shop.json(&["show", &shop.newest_run()], 0);
    assert_eq!(
        [&stage(&run, "ship")["output"], &stage(&run, "sign_off")["decision"]["confirmed_via"]],
        ["Good to go", "web"]
    );

    browser.open(server.url()).await;
    browser.see(".runs", id(&run)).await;
    let second = shop.json(&["run", "job", "-i", "task=PDF export"], 3);
    browser.see(".runs", "Needs approval").await;
    browser.see(".runs", "task: PDF export").await;
    browser.audit("runs").await;
    browser.click(&format!("#run-{} a", id(&second))).await;
    browser.click("#node-build .box").await;
    browser.click("#stage a[href*='tab=memories']").await;
    browser.see("#given", "I added the import.").await;
    browser.audit("run-memories").await;
    browser.click_on("Cancel run").await;
    browser.confirm().await;
    browser.see("#status", "Cancelled").await;
}

#[tokio::test]
async fn sixty_stages_are_readable_and_stored_text_does_nothing() {
    let Some(browser) = Browser::start().await else { return };
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(FILE, &large_pipeline());
    let run = shop.json(&["run", "job", "--input", &format!("note={ATTACK}")], 3);
    assert_eq!(run["stages"].as_array().unwrap().len(), 60);
    let mut server = HttpServer::start(&mut shop.command(&[]), &[]);
    browser.sign_in(&mut server).await;
    let harm = "return [window.pwned, document.querySelectorAll('main :is(script, img, [href^=javascript])').length]";
    let page = format!("runs/{}", id(&run));
    for path in ["", "pipelines", "pipelines/job", &format!("{page}?stage=notes&tab=output&timeline=true"), &page] {
        browser.open(&format!("{}/{path}", server.url())).await;
        browser.see("main", "<script>").await;
        assert_eq!(browser.evaluate(harm).await, json!([null, 0]), "{path}");
    }
    let drawn = "const nodes = [...document.querySelectorAll('.node')], graph = document.getElementById('graph');
        const width = (node, part) => node.querySelector(part).getBoundingClientRect();
        return [nodes.length, graph.scrollWidth <= graph.clientWidth,
            nodes.every((node) => width(node, '.name').right <= width(node, '.box').right && width(node, '.box').height >= 35)]";
    assert_eq!(browser.evaluate(drawn).await, json!([60, true, true]));
    browser.audit("run-large").await;
}

/// Five services of a monorepo, each built, checked and deployed.
fn large_pipeline() -> String {
    let services = ["api", "web", "billing", "search", "mailer"];
    let all = |prefix: &str| services.map(|service| format!("{prefix}_{service}")).join(", ");
    let mut stages = vec![
        ("checkout".to_owned(), String::new()),
        ("toolchain".into(), "checkout".into()),
        ("codegen".into(), "checkout".into()),
    ];
    for name in services {
        stages.push((format!("build_{name}"), if name.len() == 3 { "toolchain, codegen" } else { "toolchain" }.into()));
        stages.extend(["lint", "unit", "audit"].map(|check| (format!("{check}_{name}"), format!("build_{name}"))));
        stages.push((format!("image_{name}"), format!("lint_{name}, unit_{name}, audit_{name}")));
        stages.push((format!("deploy_{name}"), "sign_off".into()));
        stages.push((format!("smoke_{name}"), format!("deploy_{name}")));
    }
    stages.extend([
        ("staging".into(), all("image")),
        ("docs".into(), "codegen".into()),
        ("announce".into(), all("smoke") + ", docs"),
    ]);
    stages.extend((1..=17).map(|shard| (format!("e2e_{shard}"), "staging".into())));
    let lines: String =
        stages.iter().map(|(name, needs)| format!("  {name}: {{ run: 'true', needs: [{needs}] }}\n")).collect();
    let shards: Vec<String> = (1..=17).map(|shard| format!("e2e_{shard}")).collect();
    format!(
        "name: release <script>\ndescription: '{ATTACK}'\ninputs: {{ note: {{}} }}\nstages:\n{lines}  \
         notes: {{ run: 'cat >&2; false', stdin: '{{{{ inputs.note }}}}', needs: checkout }}\n  \
         sign_off: {{ approval: '{{{{ inputs.note }}}}', needs: [{}] }}\n",
        shards.join(", ")
    )
}

async fn a_role_can_do_on_a_page_only_what_it_can_with_a_tool(store: TestStore) {
    let shop = Workshop::new(store);
    let run = shop.run("stages:\n  talk: { run: seq 30000 }\n  gate: { approval: Go? }", 3);
    // A form that comes with a token was sent by a program, which by default cannot answer for a person.
    shop.write("../trusting.toml", "require_confirmation = false\n");
    let mut command = shop.command(&[]);
    let server = HttpServer::start(command.env("DAG_MEMORY_CONFIG", shop.path("../trusting.toml")), &["--allow-run"]);
    let (http, page) = (http_client(), format!("{}/runs/{}", server.url(), id(&run)));
    let [reader, agent, approver] = ["reader", "agent", "approver"].map(|role| shop.store.token(BINARY, role, role));
    let asked_at =
        stage(&run, "gate")["started_at"].as_str().unwrap().parse::<chrono::DateTime<chrono::Utc>>().unwrap();
    let answer = |asked_at: i64| format!("stage=gate&decision=reject&asked_at={asked_at}");
    let post = async |token: &str, url: String, form: String| {
        let request = http.post(url).bearer_auth(token).header("content-type", "application/x-www-form-urlencoded");
        request.body(form).send().await.unwrap().status().as_u16()
    };
    let log = format!("{page}/text?stage=talk&part=log");
    for url in [&page, &log] {
        assert_eq!(http.get(url).send().await.unwrap().status(), 401);
        assert_eq!(http.get(url).bearer_auth(&agent).send().await.unwrap().status(), 403);
    }
    let read = async |url: &str| http.get(url).bearer_auth(&reader).send().await.unwrap().text().await.unwrap();
    assert_eq!(read(&log).await.lines().count(), 30_000);
    let shown = read(&page).await;
    ["\n30000\n", "Earlier", "An approver or the owner"].iter().for_each(|part| assert_holds(&shown, part));

    assert_eq!(post(&reader, format!("{page}/answer"), answer(asked_at.timestamp_millis())).await, 403);
    assert_eq!(post(&reader, format!("{page}/cancel"), String::new()).await, 403);
    assert_eq!(post(&approver, format!("{page}/resume"), String::new()).await, 403);
    assert_eq!(post(&approver, format!("{}/pipelines/job", server.url()), String::new()).await, 403);
    assert_eq!(post(&approver, format!("{page}/answer"), answer(1)).await, 400, "an answer to an older question");
    assert_eq!(shop.json(&["runs"], 0)["total_count"], 1);
    assert_eq!(statuses(&shop.json(&["show", id(&run)], 0)), "talk succeeded, gate waiting");
    assert_eq!(post(&approver, format!("{page}/answer"), answer(asked_at.timestamp_millis())).await, 303);
    let ended = shop.call("run_get", json!({"run_id": id(&run), "wait_secs": 50}));
    assert_eq!(stage(&ended, "gate")["error"], "Rejected by approver");
}

#[tokio::test]
async fn a_memory_links_to_its_run_until_that_is_pruned() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write("../claude.sh", r#"tool memory_add '{"content": "The tests need Docker."}'; answer done"#);
    let link = format!("runs/{}", id(&shop.run("stages:\n  work: { agent: claude, prompt: Mend the tests }", 0)));
    let server = HttpServer::start(&mut shop.command(&[]), &["--no-auth"]);
    let page = async || http_client().get(format!("{}/memories/1", server.url())).send().await?.text().await;
    assert!(page().await.unwrap().contains(&link));
    shop.json(&["prune", "--older-than", "0s"], 0);
    let pruned = page().await.unwrap();
    assert!(pruned.contains("<dd>Succeeded</dd>") && !pruned.contains(&link), "{pruned}");
}
