//! Scripts, conditions and inputs do what their author meant, or nothing.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{HttpServer, TestStore, http_client};
use serde_json::json;

use super::{BINARY, FILE, Workshop, assert_holds, id, stage, statuses};

on_both_back_ends!(a_run_that_began_under_fewer_checks_keeps_its_work_and_ships_nothing_wrongly);

#[test]
fn a_script_stops_at_its_first_failing_line() {
    let shop = Workshop::new(TestStore::sqlite());
    let pipeline = r##"on_failure: "false\ntouch hook-went-on"
stages:
  lines: { run: "false\ntouch went-on" }
  check: { run: 'true', until: "false\ntouch went-on", max_rounds: 1 }
  allowed: { run: "false || true\nfalse | cat" }
  sh: { shell: sh, run: "false\ntouch went-on" }
  bash: { shell: bash, run: "false | cat\ntouch went-on" }
  bash_check: { shell: bash, run: '[[ -n $BASH ]]; cat', stdin: given, until: '[[ $(cat) == given ]]' }
  own: { shell: 'bash {0}', run: "false\necho on" }
  other: { shell: 'sed "s/a b/c/" {0}', run: a b }
  first_line: { run: "#!/usr/bin/env bash\n[[ 1 ]] && echo bash\nfalse | cat\ntouch went-on" }
  missing: { shell: 'no-such-shell {0}', run: x }"##;
    let run = shop.run(pipeline, 1);
    assert_eq!(
        statuses(&run),
        "lines failed, check failed, allowed succeeded, sh failed, bash failed, bash_check succeeded, own succeeded, \
         other succeeded, first_line failed, missing failed"
    );
    assert_eq!(["own", "other", "first_line"].map(|name| &stage(&run, name)["output"]), ["on", "c", "bash"]);
    assert_holds(&stage(&run, "missing")["error"], "no-such-shell");
    assert_holds(&run["warnings"], "`on_failure` exited with code 1");
    assert!(!shop.path("went-on").exists() && !shop.path("hook-went-on").exists());

    let run = shop.run("shell: bash\non_failure: '[[ 1 ]] && touch told'\nstages: { a: { run: false | cat } }", 1);
    assert_eq!((statuses(&run).as_str(), shop.path("told").exists()), ("a failed", true));
}

#[test]
fn a_condition_on_text_is_read_as_it_is_meant_or_stops_the_stage() {
    let shop = Workshop::new(TestStore::sqlite());
    let pipeline = r#"inputs: { deploy: }
stages:
  text: { run: 'printf "%s\n\n" "$SAID"', env: &said { SAID: "{{ inputs.deploy }}" } }
  json: { run: 'printf "{\"go\": \"%s\", \"count\": \"2\"}" "$SAID"', env: *said, output_schema: { type: object } }
  by_input: { if: inputs.deploy, run: touch shipped }
  by_output: { needs: text, if: stages.text.output and true, run: touch shipped }
  by_field: { needs: json, if: stages.json.output.go == true or stages.json.output.count > 10, run: touch shipped }
  by_item: { for_each: "[inputs.deploy]", run: cat, stdin: "{% if item %}ship{% else %}hold{% endif %}" }
  gate: { run: echo "$SAID", env: *said, fail_if: not output }"#;
    shop.write(FILE, pipeline);
    let run = |text: &str, code| shop.json(&["run", "job", "-i", &format!("deploy={text}")], code);
    for no in ["false", "False", "no", "0", "off"] {
        let run = run(no, 1);
        assert_holds(
            &statuses(&run),
            "by_input skipped, by_output skipped, by_field skipped, by_item succeeded, gate failed",
        );
        assert_eq!(stage(&run, "by_item")["output"], json!(["hold"]));
    }
    let unclear = run("not yet", 1);
    for name in ["by_input", "by_output", "by_field", "by_item", "gate"] {
        assert_holds(&stage(&unclear, name)["error"], "the text \"not yet\" is neither true nor false");
    }
    assert!(!shop.path("shipped").exists());
    assert_eq!(stage(&run("Yes", 0), "by_item")["output"], json!(["ship"]));
    assert!(shop.path("shipped").exists());
}

#[tokio::test]
async fn an_input_reaches_its_stage_unchanged_or_is_refused() {
    let shop = Workshop::new(TestStore::sqlite());
    let pipeline = "inputs: { release: { default: 1.29 }, tag: { default: v1 } }
stages: { show: { run: cat, stdin: '{{ inputs.release }} {{ inputs.tag }}' } }";
    let first = shop.run(pipeline, 0);
    shop.write("release.txt", "1.30\n");
    for (arguments, expected) in [
        (&["run", "job", "-i", "release=1.30"][..], "1.30 is 1.3"),
        (&["run", "job", "--input-file", "release=release.txt"], "1.30 is 1.3"),
        (&["resume", id(&first), "-i", "release=1.30"], "1.30 is 1.3"),
        (&["run", "job", "-i", "tag=a", "-i", "tag=b"], "given twice"),
    ] {
        assert_holds(&shop.json(arguments, 2)["error"]["message"], expected);
    }
    for (inputs, expected) in [(json!({"release": "1.30"}), "`type: string`"), (json!({"tag": 1.30}), "as text")] {
        assert_holds(&shop.call("pipeline_run", json!({"pipeline": "job", "inputs": inputs}))["error"], expected);
    }
    let server = HttpServer::start(&mut shop.command(&[]), &["--allow-run"]);
    let form = (http_client().post(format!("{}/pipelines/job", server.url())))
        .bearer_auth(shop.store.token(BINARY, "ada", "owner"))
        .header("content-type", "application/x-www-form-urlencoded");
    assert_holds(&form.body("release=1.30").send().await.unwrap().text().await.unwrap(), "1.30 is 1.3");
    assert_eq!(shop.json(&["runs"], 0)["runs"].as_array().unwrap().len(), 1);

    shop.write(FILE, &pipeline.replace("default: 1.29", "default: 1.29, type: string"));
    let run = shop.json(&["run", "job", "-i", "release=1.30", "-i", "tag=010"], 0);
    assert_eq!(stage(&run, "show")["output"], "1.30 010");
}

#[test]
fn the_model_is_a_template() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write("../claude.sh", "answer Done");
    let pipeline =
        "inputs: { m: { default: '' } }\nstages: { ask: { agent: claude, prompt: Go, model: '{{ inputs.m }}' } }";
    let run = shop.run(pipeline, 0);
    assert!(!shop.read("../ask.arguments").contains("--model"));
    shop.json(&["resume", id(&run), "-i", "m=opus"], 0);
    assert_holds(&shop.read("../ask.arguments"), "--model\nopus\n");
    assert_holds(&shop.json(&["run", "job", "-i", "m=--help"], 1)["error"], "not the name of a model");
}

async fn a_run_that_began_under_fewer_checks_keeps_its_work_and_ships_nothing_wrongly(store: TestStore) {
    let shop = Workshop::new(store);
    let valid = "inputs: { dry: { default: true } }
stages:
  build:
    run: echo once >>built # first
  gate: { needs: build, approval: Ship? }
  notes: { needs: gate, run: echo notes }
  ship:
    needs: gate
    if: not inputs.dry
    run: touch shipped
";
    let run = shop.run(valid, 3);
    let faulty = valid.replace("# first", "#first").replace("not inputs", "!inputs");
    shop.store.sql(&format!("UPDATE dag_definitions SET source = '{faulty}'")).await;
    shop.write(FILE, &faulty);
    assert_eq!(shop.dag(&["run", "job"]).code, 2);

    assert_eq!(
        statuses(&shop.json(&["resume", id(&run)], 3)),
        "build succeeded, gate waiting, notes pending, ship pending"
    );
    let approved = shop.json(&["approve", id(&run), "gate"], 1);
    assert_eq!(statuses(&approved), "build succeeded, gate succeeded, notes succeeded, ship failed");
    assert_holds(&stage(&approved, "ship")["error"], "Line 9 of the file: YAML reads `!inputs.dry` as a tag");

    shop.write(FILE, &faulty.replace("echo notes", "! echo notes"));
    assert_eq!(shop.json(&["resume", id(&run)], 2)["error"]["code"], "invalid_pipeline");
    shop.write(FILE, &faulty.replace("!inputs", "not inputs"));
    shop.json(&["resume", id(&run)], 3);
    let ended = shop.json(&["approve", id(&run), "gate"], 0);
    assert_eq!(statuses(&ended), "build succeeded, gate succeeded, notes succeeded, ship skipped");
    assert_eq!((shop.read("built").as_str(), shop.path("shipped").exists()), ("once\n", false));
}

#[test]
fn a_value_in_an_aside_does_not_overrule_an_agents_answer() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.script("judge", r#"printf '{"ok": false}\nWith a test, I would say {"ok": true} instead.'"#);
    let pipeline = "agents: { judge: { command: [./judge] } }
stages: { a: { agent: judge, prompt: Judge, output_schema: { required: [ok] } } }";
    assert_holds(&shop.run(pipeline, 1)["error"], "several JSON values that differ");
}
