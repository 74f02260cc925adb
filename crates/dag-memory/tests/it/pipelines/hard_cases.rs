//! Cases that engines often get wrong: floods of output, text that looks like code, limits and stray processes.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use super::{FILE, Workshop, assert_holds, id, stage, statuses};

on_both_back_ends!(
    megabytes_on_both_pipes_are_drained_and_logged,
    no_output_becomes_code,
    large_values_go_by_stdin_and_an_error_says_so,
    a_missing_field_is_an_error_and_a_failed_item_fails_its_stage,
    a_usage_limit_is_never_a_success,
    an_agent_that_hangs_after_its_result_is_ended,
    no_grandchild_outlives_a_time_out_or_a_cancel,
);

async fn megabytes_on_both_pipes_are_drained_and_logged(store: TestStore) {
    let shop = Workshop::new(store);
    shop.script("flood", "yes \"$1 of a flood, long enough to make few lines of it all\" | head -c $2");
    let run = shop.run("stages:\n  loud: { run: './flood error 2000000 >&2 & ./flood output 2000000; wait' }", 0);
    assert_eq!(stage(&run, "loud")["output"].as_str().unwrap().len(), 2_000_000);
    let tail = shop.call("run_get", json!({"run_id": id(&run), "stage": "loud", "offset": -100}));
    assert!(tail["text"]["total_bytes"].as_u64().unwrap() >= 4_000_000 && tail.to_string().len() < 30_000);
    assert_eq!((tail["text"]["text"].as_str().unwrap().len(), &tail["stages"][0]["truncated"]), (100, &json!(true)));
}

#[test]
fn an_output_over_the_limit_is_a_clear_error() {
    let run =
        Workshop::new(TestStore::sqlite()).run("stages:\n  endless: { run: 'yes $(printf %0999d 0)', retries: 3 }", 1);
    assert_holds(&stage(&run, "endless")["error"], "8 MiB");
    assert_eq!(stage(&run, "endless")["attempts"], 1);
}

async fn no_output_becomes_code(store: TestStore) {
    let shop = Workshop::new(store);
    let text = "\"; touch a; ' `touch b` $(touch c) {{ 6 * 7 }} \\n $HOME\n\u{202e}שלום 🦀";
    shop.write("text", text);
    let pipeline = r#"stages:
      source: { run: cat text }
      by_env: { needs: source, run: 'printf %s "$TEXT"', env: { TEXT: "{{ stages.source.output }}" } }
      by_stdin: { needs: source, run: cat, stdin: "{{ stages.source.output }}" }
      by_item: { needs: source, for_each: "[stages.source.output]", run: cat, stdin: "{{ item }}" }
      braces: { needs: source, run: "echo '{{ .Id }}'" }
      nul: { run: 'printf "a\000b"' }
      after_nul: { needs: nul, run: cat, stdin: "{{ stages.nul.output }}" }"#;
    let run = shop.run(pipeline, 0);
    let outputs =
        [&stage(&run, "by_env")["output"], &stage(&run, "by_stdin")["output"], &stage(&run, "by_item")["output"][0]];
    assert_eq!(outputs, [text; 3]);
    assert_eq!(stage(&run, "braces")["output"], "{{ .Id }}");
    assert!(["a", "b", "c"].iter().all(|file| !shop.path(file).exists()));
    assert_eq!(stage(&run, "after_nul")["output"], "a\0b");
    assert_eq!(shop.call("run_get", json!({"run_id": id(&run), "stage": "nul"}))["text"]["text"], "a\0b\n");
}

async fn large_values_go_by_stdin_and_an_error_says_so(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write("../claude.sh", "answer read");
    shop.write("../codex.sh", "answer read");
    let pipeline = r#"
    agents: { plain: { command: [wc, -c] } }
    stages:
      claude: &ask { agent: claude, prompt: "{{ 'word ' * 40000 }}", memory: false }
      codex: { <<: *ask, agent: codex }
      plain: { <<: *ask, agent: plain }
      by_env: { run: 'true', env: { BIG: "{{ 'word ' * 500000 }}" } }"#;
    let run = shop.run(pipeline, 1);
    assert_eq!(statuses(&run), "claude succeeded, codex succeeded, plain succeeded, by_env failed");
    assert_eq!([shop.read("../claude.prompt").len(), shop.read("../codex.prompt").len()], [200_000; 2]);
    assert_holds(&stage(&run, "plain")["output"], "200000");
    ["BIG", "stdin"].iter().for_each(|part| assert_holds(&stage(&run, "by_env")["error"], part));
}

async fn a_missing_field_is_an_error_and_a_failed_item_fails_its_stage(store: TestStore) {
    let shop = Workshop::new(store);
    let pipeline = r#"stages:
      plan: { run: "echo '{\"files\": [1, 2, 3]}'", output_schema: { type: object } }
      typo: { needs: plan, run: touch ran, stdin: "rm {{ stages.plan.output.folder }}/*" }
      fan: { needs: plan, for_each: stages.plan.output.files, run: 'echo $N >>items; test $N != 2 -o -f ok', env: { N: "{{ item }}" } }
      after: { needs: fan, run: 'true' }
      report: { needs: fan, always: true, run: cat, stdin: "{{ stages.fan.status }}" }"#;
    let run = shop.run(pipeline, 1);
    assert_eq!(statuses(&run), "plan succeeded, typo failed, fan failed, after skipped, report succeeded");
    assert_holds(&stage(&run, "typo")["error"], "stages.plan.output.folder");
    assert!(!shop.path("ran").exists());
    assert_holds(&stage(&run, "fan")["error"], "1 of 3 items failed");
    assert_eq!(stage(&run, "report")["output"], "failed");

    shop.write("ok", "");
    shop.write("items", "");
    let resumed = shop.json(&["resume", id(&run)], 1);
    assert_eq!(statuses(&resumed), "plan succeeded, typo failed, fan succeeded, after succeeded, report succeeded");
    assert_eq!(shop.read("items"), "2\n");
}

async fn a_usage_limit_is_never_a_success(store: TestStore) {
    let shop = Workshop::new(store);
    let claude = r#"if [ -f limited ]; then answer "The real answer."; else
      touch limited
      printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n' "$(date +%s)"
      answer "You've hit your limit" 0
    fi"#;
    shop.write("../claude.sh", claude);
    shop.write("../codex.sh", r#"answer "You've hit your usage limit.""#);
    let pipeline = "agents: { plain: { command: [echo, Usage limit reached] } }
stages:
  sleeps: { agent: claude, prompt: Go }
  codex: { agent: codex, prompt: Go }
  plain: { agent: plain, prompt: Go }";
    let run = shop.run(pipeline, 1);
    assert_eq!(statuses(&run), "sleeps succeeded, codex failed, plain failed");
    assert_eq!(
        (&stage(&run, "sleeps")["output"], &stage(&run, "sleeps")["attempts"]),
        (&json!("The real answer."), &json!(1))
    );
    assert_holds(&stage(&run, "plain")["error"], "usage limit");
}

async fn an_agent_that_hangs_after_its_result_is_ended(store: TestStore) {
    let shop = Workshop::new(store);
    ["../claude.sh", "../codex.sh"].iter().for_each(|file| shop.write(file, "echo $$ >>pids; answer Done.; sleep 600"));
    let run = shop.run("stages:\n  a: { agent: claude, prompt: Go }\n  b: { agent: codex, prompt: Go }", 0);
    assert_eq!([&stage(&run, "a")["output"], &stage(&run, "b")["output"]], ["Done."; 2]);
    shop.await_deaths("pids").await;
}

async fn no_grandchild_outlives_a_time_out_or_a_cancel(store: TestStore) {
    let shop = Workshop::new(store);
    shop.script("family", "sh -c 'trap \"\" TERM; sleep 600 & echo $$ $! >pids; wait' >/dev/null 2>&1 &\nwait");
    // The limit grows until the machine has been quick enough to start the grandchild within it.
    for millis in [300, 3000, 30_000] {
        if shop.read("pids").is_empty() {
            let run = shop.run(&format!("stages:\n  slow: {{ run: ./family, timeout: {millis}ms }}"), 1);
            assert_holds(&stage(&run, "slow")["error"], "timed out after");
        }
    }
    assert_eq!(shop.read("pids").split(' ').count(), 2);
    shop.await_deaths("pids").await;

    shop.write("pids", "");
    shop.write(FILE, "stages:\n  slow: { run: ./family }\n  next: { needs: slow, always: true, run: touch ran }");
    let mut owner = shop.start(&["run", "job"]);
    shop.await_file("pids").await;
    let run = shop.newest_run();
    shop.json(&["cancel", &run], 0);
    shop.await_deaths("pids").await;
    assert_eq!(owner.0.wait().unwrap().code(), Some(1));
    assert_eq!(statuses(&shop.json(&["show", &run], 0)), "slow cancelled, next cancelled");
}
