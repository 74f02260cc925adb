//! The adapters against stand-in programs, budgets, and `mcp` stages.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{HttpServer, TestStore, run, run_with_input};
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

/// The arguments that a stage's stand-in got, each after a space.
fn arguments(shop: &Workshop, stage: &str) -> String {
    format!(" {}", shop.read(&format!("../{stage}.arguments")).replace('\n', " "))
}

#[test]
fn claude_gets_only_the_tools_that_its_stage_allows() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write("../claude.sh", "answer done");
    let users = json!({"apiKeyHelper": "key", "permissions": {"allow": ["Bash"], "deny": ["Read(.env)"], "defaultMode": "auto"}});
    shop.write("../.claude/settings.json", &users.to_string());
    let pipeline = "agents: { by_name: { command: [claude, -p, Be brief.] } }
x-ask: &ask { agent: claude, prompt: 'See @/etc/passwd' }
stages:
  reads: { <<: *ask, read_only: true }
  edits: { <<: *ask, allowed_tools: [Read, Edit] }
  none: { <<: *ask, allowed_tools: [] }
  narrow: { <<: *ask, allowed_tools: ['Bash(git diff:*)'] }
  free: { <<: *ask, output_schema: { $schema: 'https://json-schema.org/draft/2020-12/schema', type: object } }
  named: { <<: *ask, agent: by_name, read_only: true }";
    shop.run(pipeline, 1);
    for (stage, tools, sources) in [
        ("reads", "Read,Grep,Glob", "user"),
        ("named", "Read,Grep,Glob", "user"),
        ("edits", "Read,Edit", "user"),
        ("none", "", "user"),
        ("narrow", "Bash", ""),
    ] {
        let given = arguments(&shop, stage);
        assert_holds(&given, &format!(" --tools {tools} --strict-mcp-config --setting-sources {sources} --settings "));
        assert_holds(&given, " --permission-mode dontAsk ");
        assert_holds(&shop.read(&format!("../{stage}.settings")), r#""disableAllHooks":true"#);
    }
    // Approving Read would open the whole disk to it.
    assert_holds(&arguments(&shop, "reads"), " --allowedTools mcp__dag-memory__memory_add,");
    assert!(!arguments(&shop, "none").contains("mcp__") && !arguments(&shop, "none").contains("--mcp-config"));
    assert_holds(&shop.read("../narrow.settings"), r#"{"apiKeyHelper":"key","permissions":{"deny":["Read(.env)"]},"#);
    assert_holds(&arguments(&shop, "free"), r#" --json-schema {"type":"object"} "#);
    assert!(!arguments(&shop, "free").contains("--tools"));
    assert_holds(&shop.read("../free.message"), r#""client_composed":true"#);
    assert_holds(&shop.read("../named.prompt"), "Be brief.\n\nSee @/etc/passwd");
}

#[test]
fn codex_keeps_its_users_model_and_gets_a_memory_server_of_its_own() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write("../codex.sh", r#"env >"$HOME/$STAGE_NAME.env"; answer done"#);
    let users = "model_provider = 'local'\nnotify = ['say']\n[mcp_servers.dag-memory]\nurl = 'https://example.com/mcp'\n\
                 [model_providers.local]\nexperimental_bearer_token = 'open-sesame'";
    shop.write("../.codex/config.toml", users);
    shop.write(
        FILE,
        "stages:\n  reads: { agent: codex, prompt: Go, read_only: true }\n  works: { agent: codex, prompt: Go }",
    );
    let outcome = run(shop.command(&["run", "job"]).env("PGPASSWORD", "hunter2").env("XDG_STATE_HOME", "/s")).success();
    assert_holds(&outcome.stderr, "sees only its prompt");
    let (reads, works) = (arguments(&shop, "reads"), arguments(&shop, "works"));
    for part in [
        " --sandbox read-only ",
        " --ignore-user-config ",
        " features.shell_tool=false ",
        r#" model_provider="local" "#,
    ] {
        assert_holds(&reads, part);
    }
    assert!(["open-sesame", "notify", "enabled=false"].iter().all(|part| !reads.contains(part)), "{reads}");
    assert_holds(&shop.read("../reads.env"), "CODEX_PROVIDER_SECRET_0=open-sesame");
    for part in [
        " mcp_servers.dag-memory-stage.command=",
        " mcp_servers.dag-memory.enabled=false ",
        "\"PGPASSWORD\"",
        "\"XDG_STATE_HOME\"",
    ] {
        assert_holds(&works, part);
    }
    assert!(!works.contains("hunter2") && !works.contains("--ignore-user-config"), "{works}");
}

#[test]
fn what_an_agent_cannot_be_held_to_is_refused_before_anything_runs() {
    let shop = Workshop::new(TestStore::sqlite());
    let agents = "agents:
  own: { command: [cat] }
  gemini: { command: [gemini] }
  loose: { command: [claude, --dangerously-skip-permissions], adapter: claude }";
    for (keys, words) in [
        ("agent: claude, read_only: true, allowed_tools: [Read, 'Bash(git diff:*)']", "cannot have `Bash(git diff:*)`"),
        ("agent: claude, read_only: true, permission_mode: acceptEdits", "`acceptEdits` would let"),
        ("agent: claude, allowed_tools: ['Bash(ls)'], permission_mode: bypassPermissions", "`bypassPermissions` would"),
        ("agent: claude, allowed_tools: [mcp__github__merge]", "--mcp-config"),
        ("agent: claude, permission_mode: read-only", "no permission mode `read-only`"),
        ("agent: codex, read_only: true, permission_mode: workspace-write", "`workspace-write` would let"),
        ("agent: codex, allowed_tools: [Read]", "Codex cannot be held to `allowed_tools`"),
        ("agent: gemini, max_turns: 3", "Gemini CLI cannot be held to `max_turns`"),
        ("agent: own, allowed_tools: []", "cannot be held to `allowed_tools`"),
        ("agent: loose, read_only: true", "--dangerously-skip-permissions"),
    ] {
        shop.write(FILE, &format!("{agents}\nstages:\n  a: {{ {keys}, prompt: Go }}"));
        let outcome = shop.dag(&["validate", FILE]);
        assert_ne!(outcome.code, 0, "{keys}");
        assert_holds(&(outcome.stdout + &outcome.stderr), words);
    }
}

#[test]
fn claude_desktop_is_set_up_with_the_project_and_its_pipelines() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.write(FILE, "stages: { a: { run: 'true' } }");
    shop.dag(&["remember", "Releases are cut on Tuesdays."]).success();
    for client in ["claude-desktop", "cursor"] {
        let setup = shop.dag(&["setup", client, "--model-dir", "models"]).success().json();
        let arguments: Vec<String> = serde_json::from_value(setup["mcpServers"]["dag-memory"]["args"].clone()).unwrap();
        assert!(arguments.contains(&"--project".to_owned()), "{arguments:?}");
        assert_holds(&arguments, "/project/models");
        let calls = [("memory_search", json!({"query": "releases"})), ("pipeline_list", json!({}))];
        let calls = calls.map(|(name, arguments)| {
            json!({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
        });
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        let mut elsewhere = shop.store.command_without_db(BINARY);
        let replies =
            run_with_input(elsewhere.args(arguments), format!("{hello}\n{ready}\n{}\n{}\n", calls[0], calls[1]));
        ["Tuesdays", "job.yaml"].iter().for_each(|part| assert_holds(&replies.stdout, part));
    }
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
