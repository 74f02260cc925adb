//! A value whose name says that it is secret is shown nowhere, and still reaches the stages that need it.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{Outcome, TestStore, eventually, run};
use serde_json::json;

use super::{FILE, Workshop, assert_holds, branch, id, stage};

/// None of them fits a pattern, and each has `zq` in every line and at both ends.
const FROM_PROCESS: &str = "zq-lantern-41-river-zq";
const FROM_INPUT: &str = "zq \"copper\" 77 \\ kettle zq";
const IN_LINES: &str = "zq-first-line-of-it\nsecond-line-of-it-zq";

on_both_back_ends!(no_secret_is_shown_or_remembered_and_later_stages_get_the_real_ones);

fn with_secrets(shop: &Workshop, arguments: &[&str]) -> Outcome {
    run(shop.command(arguments).env("DEPLOY_TOKEN", FROM_PROCESS).env("SIGNING_KEY", IN_LINES))
}

#[track_caller]
fn assert_hidden(text: &str) {
    assert!(!text.contains("zq"), "{text}");
}

async fn no_secret_is_shown_or_remembered_and_later_stages_get_the_real_ones(store: TestStore) {
    let shop = Workshop::with_repository(store);
    shop.write(
        FILE,
        r#"worktree: true
inputs: { db_password: {}, link: {}, word: {} }
on_waiting: cat >~/hook-input; echo "hook saw $DEPLOY_TOKEN" >&2; false
x-env: &env { A: "{{ inputs.db_password }}", B: "{{ inputs.link }}", STAGE_SECRET: "{{ inputs.word }}" }
stages:
  print:
    run: printf '%s\n' "saw $DEPLOY_TOKEN" "$SIGNING_KEY" "$A" "$STAGE_SECRET" | tee /dev/stderr; touch made
    env: *env
  note:
    needs: print
    run: dag-memory remember "A script saw $A and $DEPLOY_TOKEN"; cat
    stdin: "{{ {'all': stages.print.output} | tojson }}"
    env: *env
  fix:
    needs: note
    agent: claude
    prompt: "Use {{ inputs.db_password }}"
    until: echo "refused $DEPLOY_TOKEN"; test $ROUND = 2
    env: { <<: *env, ROUND: "{{ round }}" }
  ask: { needs: fix, approval: "Ship {{ stages.print.output }}?" }
  use:
    needs: ask
    run: tee ~/got; echo "$B" | cut -d = -f 2 >&2; echo "$A" >&2; false
    stdin: "{{ stages.print.output }}"
    env: *env"#,
    );
    shop.write(
        "../claude.sh",
        r#"tool memory_add "{\"content\": \"An agent saw $DEPLOY_TOKEN and $STAGE_SECRET\"}"
touch "round$ROUND"; answer "I used $DEPLOY_TOKEN""#,
    );
    let (password, link) = (format!("db_password={FROM_INPUT}"), format!("link=x={FROM_PROCESS}"));
    let start = ["run", "job", "-i", &password, "-i", &link, "-i", "word=zq-marble-zq"];
    let first = with_secrets(&shop, &[&start[..], &["--verbose"]].concat());
    assert_eq!(first.code, 3, "{}\n{}", first.stdout, first.stderr);
    assert_holds(&first.stderr, "print | saw [REDACTED]");
    assert_holds(&shop.read("../fix.prompt"), &format!("Use {FROM_INPUT}"));
    assert_holds(&shop.read("../fix.prompt"), "refused [REDACTED]");

    // From here on, no process has the variables.
    let run = shop.newest_run();
    let second = shop.dag(&["approve", &run, "ask", "--verbose", "-m", &format!("Mind {FROM_PROCESS}")]);
    assert_eq!(shop.read("../got"), format!("saw {FROM_PROCESS}\n{IN_LINES}\n{FROM_INPUT}\nzq-marble-zq"));
    let shown = shop.json(&["show", &run], 0);
    assert_eq!(shown["inputs"], json!({"db_password": "[REDACTED]", "link": "x=[REDACTED]", "word": "[REDACTED]"}));
    assert_holds(&stage(&shown, "use")["error"], "[REDACTED]\n[REDACTED]");
    assert_holds(&shown["warnings"], "hook saw [REDACTED]");
    let memories = shop.json(&["search"], 0).to_string();
    for part in
        ["A script saw [REDACTED] and [REDACTED]", "An agent saw [REDACTED] and [REDACTED]", "I used [REDACTED]"]
    {
        assert_holds(&memories, part);
    }
    let commits = shop.git(&["log", branch(&shown)]);
    assert_holds(&commits, "I used [REDACTED]");
    let others = [
        shop.dag(&["logs", &run]).stdout,
        shop.dag(&["logs", &run, "print", "--output"]).stdout,
        shop.dag(&["logs", &run, "fix", "--prompt"]).stdout,
        shop.call("run_get", json!({"run_id": run})).to_string(),
        shop.read("../hook-input"),
    ];
    others.iter().for_each(|text| assert_holds(text, "[REDACTED]"));
    let printed = [first.stdout, first.stderr, second.stdout, second.stderr, shown.to_string(), memories, commits];
    printed.iter().chain(&others).for_each(|text| assert_hidden(text));

    assert_eq!(with_secrets(&shop, &start).code, 3);
    let prompt = shop.read("../fix.prompt");
    assert_hidden(prompt.split_once("<notes-from-earlier-runs>").unwrap().1);
}

#[test]
fn a_secret_that_no_stage_reads_is_not_stored_however_it_is_split() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.script(
        "split",
        r#"head=$(printf %.11s "$DEPLOY_TOKEN"); tail=${DEPLOY_TOKEN#"$head"}
printf 'one %s' "$head"; sleep 0.1; echo noise >&2; sleep 0.7; echo "$tail"
printf 'two ghp_zq12345678'; sleep 0.1; echo noise >&2; sleep 0.1; echo 12345678901234567890zq
printf 'three %s' "$head"; sleep 0.1; echo "$tail" >&2; false"#,
    );
    shop.write("../claude.sh", "answer done");
    shop.write(
        FILE,
        r#"stages:
  fix: { agent: claude, prompt: Fix it, until: ./split, max_rounds: 2 }
  cut: { run: 'printf "%s%01990d" "$DEPLOY_TOKEN" 0 >&2; false' }
  json: { run: 'printf "%0190d%s" 0 "$DEPLOY_TOKEN"', output_schema: { type: object } }"#,
    );
    assert_eq!(with_secrets(&shop, &["run", "job"]).code, 1);
    let prompt = shop.read("../fix.prompt");
    assert_holds(&prompt, "noise\none [REDACTED]\nnoise\ntwo [REDACTED]\n[REDACTED]\nthree [REDACTED]\n");
    [prompt, shop.dag(&["export"]).success().stdout].iter().for_each(|text| assert_hidden(text));
}

#[test]
fn an_output_that_a_later_stage_takes_as_a_secret_is_hidden_from_the_start() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.write("../session", r#"{"user": "ada", "session": "zq-harbour-zq"}"#);
    let pipeline = r#"worktree: true
stages:
  login: { run: touch made; echo signing in >&2; cat ~/session, output_schema: { type: object } }
  ask: { needs: login, approval: "Go on with {{ stages.login.output }}?" }
  call: { needs: ask, run: echo "$API_TOKEN" | tee ~/got, env: { API_TOKEN: "{{ stages.login.output.session }}" } }"#;
    let waiting = shop.run(pipeline, 3);
    assert_eq!(stage(&waiting, "login")["output"], json!({"user": "ada", "session": "[REDACTED]"}));
    let ended = shop.json(&["approve", id(&waiting), "ask"], 0);
    assert_eq!(shop.read("../got"), "zq-harbour-zq\n");
    let log = shop.dag(&["logs", id(&ended)]).stdout;
    ["stage call takes API_TOKEN from it", "signing in"].iter().for_each(|part| assert_holds(&log, part));
    [log, waiting.to_string(), ended.to_string(), shop.git(&["log", branch(&ended)])]
        .iter()
        .for_each(|text| assert_hidden(text));
}

#[test]
fn harmless_values_under_such_names_garble_nothing() {
    let shop = Workshop::new(TestStore::sqlite());
    let line = "true 1 4096 /tmp/ssh-Xk29fLq81a/agent.77 postgres";
    shop.write(
        FILE,
        &format!("inputs: {{ max_tokens: {{ default: 4096 }} }}\nstages: {{ say: {{ run: echo {line} }} }}"),
    );
    let names = ["MASK_SECRETS", "API_TOKEN", "MAX_TOKENS", "SSH_AUTH_SOCK", "POSTGRES_PASSWORD"];
    let ended = run(shop.command(&["run", "job", "--json"]).envs(names.into_iter().zip(line.split(' ')))).json();
    assert_eq!([&stage(&ended, "say")["output"], &ended["inputs"]["max_tokens"]], [&json!(line), &json!(4096)]);
    assert_eq!(shop.dag(&["logs", id(&ended), "say"]).stdout.trim(), line);
}

#[tokio::test]
async fn an_unfinished_line_is_logged_up_to_a_secret_and_a_crash_leaves_no_file_of_secrets() {
    let shop = Workshop::new(TestStore::sqlite());
    let script = r#"echo "$DAG_MEMORY_SECRETS_FILE" >file; printf 'Working... %.9s' "$A"; sleep 600"#;
    shop.script("work", script);
    shop.write(FILE, "inputs: { token: {} }\nstages: { work: { run: ./work, env: { A: '{{ inputs.token }}' } } }");
    let input = format!("token={FROM_PROCESS}");
    assert_hidden(&shop.json(&["run", "job", "--dry-run", "-i", &input], 0).to_string());
    let owner = shop.start(&["run", "job", "-i", &input]);
    shop.await_file("file").await;
    let (run, file) = (shop.newest_run(), std::path::PathBuf::from(shop.read("file").trim()));
    let log = async || Some(shop.dag(&["logs", &run, "work"]).stdout).filter(|log| !log.is_empty());
    assert_eq!(eventually("the line to be logged", log).await, "Working... ");
    assert!(file.exists());
    drop(owner);
    let is_interrupted = async || (shop.json(&["show", &run], 0)["status"] == "interrupted").then_some(());
    eventually("the run to show as interrupted", is_interrupted).await;
    assert!(!file.exists());
}

#[test]
fn the_list_of_pipelines_shows_no_secret_default() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(
        FILE,
        r#"inputs:
  db_password: { default: zq-marble-zq }
  login: { default: { user: ada, token: zq-harbour-zq } }
  address: { default: "postgres://app:zq-kettle-zq@db/main" }
  max_tokens: { default: 4096 }
stages: { say: { run: "true" } }"#,
    );
    let listed = shop.call("pipeline_list", json!({}));
    let inputs = listed["pipelines"][0]["inputs"].as_array().unwrap();
    let defaults: Vec<_> = inputs.iter().map(|input| input["default"].clone()).collect();
    let (login, address) = (json!({"user": "ada", "token": "[REDACTED]"}), "postgres://app:[REDACTED]@db/main");
    assert_eq!(defaults, [json!("[REDACTED]"), login, json!(address), json!(4096)]);
}
