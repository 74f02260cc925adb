//! The adapters against stand-in programs, budgets, and `mcp` stages.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{HttpServer, TestStore, run};
use serde_json::json;

use super::{BINARY, FILE, Workshop, assert_holds, id, stage, statuses};

on_both_back_ends!(the_budget_covers_the_whole_run_across_resumes);

#[test]
fn each_agent_gets_its_settings_and_gives_checked_json() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write("../claude.sh", r#"answer "Here it is." 0.25 ',"structured_output":{"files":["a.rs"]}'"#);
    shop.write("../codex.sh", r#"answer 'Sure:\n{\"files\": [\"b.rs\"]}'"#);
    shop.script("mine", r#"grep -q 'JSON Schema' && test -f "$DAG_MEMORY_MCP_CONFIG" && echo '{"wrong": 1}'"#);
    let pipeline = "budget_usd: 2
agents: { mine: { command: [./mine] } }
x-ask: &ask { prompt: Plan, output_schema: { type: object, required: [files] } }
stages:
  claude: { <<: *ask, agent: claude, model: opus, allowed_tools: [Read, 'Bash(git diff:*)'], max_turns: 7, permission_mode: plan }
  codex: { <<: *ask, agent: codex, model: small, read_only: true }
  mine: { <<: *ask, agent: mine }";
    shop.write(FILE, pipeline);
    let outcome = run(shop.command(&["run", "job", "--json"]).env("CLAUDECODE", "1"));
    let run = outcome.json();
    assert_eq!(statuses(&run), "claude succeeded, codex succeeded, mine failed");
    assert_eq!(
        [&stage(&run, "claude")["output"]["files"][0], &stage(&run, "codex")["output"]["files"][0]],
        ["a.rs", "b.rs"]
    );
    assert_holds(&stage(&run, "mine")["error"], "does not fit `output_schema`");
    assert_eq!(
        json!([run["cost_usd"], run["cost_complete"], stage(&run, "codex")["cost_usd"]]),
        json!([0.25, false, null])
    );
    assert_holds(&outcome.stderr, "`codex` reports no cost");

    let arguments = shop.read("../claude.arguments").replace('\n', " ");
    let wanted = [
        "--model opus",
        "--max-turns 7",
        "--permission-mode plan",
        "--max-budget-usd 2",
        "Read,Bash(git diff:*),mcp__",
    ];
    wanted.iter().for_each(|part| assert_holds(&arguments, part));
    assert_holds(&shop.read("../codex.arguments").replace('\n', " "), "--sandbox read-only --model small");
}

#[test]
fn an_error_that_calls_itself_a_success_fails_and_a_missing_agent_is_named() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(
        "../claude.sh",
        r#"echo '{"type":"result","subtype":"success","is_error":true,"result":"API Error: 529"}'"#,
    );
    let pipeline = "agents: { gone: { command: [no-such-agent] } }
stages:
  a: { agent: claude, prompt: Go, retries: 1, retry_delay: 1ms }
  b: { agent: gone, prompt: Go }";
    let run = shop.run(pipeline, 1);
    assert_holds(&stage(&run, "a")["error"], "API Error: 529");
    assert_eq!(stage(&run, "a")["attempts"], 2);
    assert_holds(&stage(&run, "b")["error"], "no-such-agent");
    assert_holds(&shop.dag(&["doctor"]).stdout, "no-such-agent");
}

async fn the_budget_covers_the_whole_run_across_resumes(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write("../claude.sh", "answer done 0.6");
    let stages = "stages:
      a: &ask { agent: claude, prompt: Go }
      b: { <<: *ask, needs: a }
      c: { <<: *ask, needs: b }";
    let run = shop.run(&format!("budget_usd: 1\n{stages}"), 1);
    assert_holds(&stage(&run, "c")["error"], "$1.20 of $1.00");
    assert_holds(&shop.read("../b.arguments"), "--max-budget-usd\n0.4\n");
    assert_eq!(shop.json(&["resume", id(&run)], 1)["cost_usd"], 1.2);
    shop.write(FILE, &format!("budget_usd: 2\n{stages}"));
    assert_eq!(shop.json(&["resume", id(&run)], 0)["cost_usd"], 1.8);
}

#[test]
fn an_mcp_stage_calls_a_program_or_a_url() {
    let shop = Workshop::new(TestStore::sqlite());
    let token = shop.store.token(BINARY, "caller", "reader");
    let server = HttpServer::start(&mut shop.command(&[]), &[]);
    let pipeline = r#"stages:
      add: { mcp: { command: [dag-memory, serve], tool: memory_add, arguments: { content: "From {{ run.pipeline }}", tags: "{{ ['a'] }}" } } }
      find: { needs: add, mcp: { url: URL, token_env: KEY, tool: memory_search, arguments: { id: "{{ stages.add.output.id }}" } } }
      denied: { mcp: { command: [dag-memory, serve], tool: run_list } }"#;
    shop.write(FILE, &pipeline.replace("URL", &server.mcp_url()).replace("[dag-memory,", &format!("['{BINARY}',")));
    let run = run(shop.command(&["run", "job", "--json"]).env("KEY", token)).json();
    let memory = &stage(&run, "find")["output"]["memories"][0];
    assert_eq!(json!([memory["content"], memory["tags"], memory["sourceStage"]]), json!(["From job", ["a"], "add"]));
    assert_holds(&stage(&run, "denied")["error"], "The role agent may not");
}
