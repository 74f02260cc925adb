//! The pipeline tools.

use mcp_core::child::Program;
use mcp_core::client::{Connector, ElicitationAnswer};
use mcp_core::on_both_back_ends;
use mcp_core::testing::{HttpServer, TestStore, program, run};
use serde_json::{Value, json};

use super::{BINARY, FILE, Workshop, assert_holds, id, stage, statuses};

const PIPELINE: &str = r#"description: Greets
inputs: { who: { description: Whom } }
stages:
  greet: { run: 'until test -f go; do test -d "$HOME" || exit; sleep 0.02; done; echo "héllo $WHO"', env: { WHO: "{{ inputs.who }}" } }
  gate: { needs: greet, approval: Go on? }
  last: { needs: gate, run: test -f ok }
"#;

on_both_back_ends!(
    a_run_outlives_the_client_that_started_it,
    each_refusal_has_its_code_and_leaves_no_run,
    long_runs_and_lists_come_in_pages,
    over_http_nothing_runs_unless_the_server_allows_it,
);

fn at_rest(shop: &Workshop, run: &str) -> Value {
    let mut looks = (0..6).map(|_| shop.call("run_get", json!({"run_id": run, "wait_secs": 20})));
    looks.find(|run| run["status"] != "running").expect("the run comes to rest")
}

async fn a_run_outlives_the_client_that_started_it(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write(FILE, PIPELINE);
    let listed = &shop.call("pipeline_list", json!({}))["pipelines"][0];
    assert_eq!(json!([listed["name"], listed["inputs"][0]["required"], listed["valid"]]), json!(["job", true, true]));

    let command = shop.command(&["serve"]);
    let program = Program::new(BINARY).args(command.get_args()).current_dir(shop.path(""));
    let program =
        program.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))).env_remove("XDG_DATA_HOME");
    let client = Connector::command(program).connect().await.unwrap();
    let request = json!({"pipeline": "job", "inputs": {"who": "Ada"}, "idempotency_key": "first"});
    let started = client.call_tool("pipeline_run", request.clone()).await.unwrap().json().unwrap();
    client.close().await;
    let (run, replayed) = (id(&started), shop.call("pipeline_run", request));
    assert_eq!((id(&replayed), &replayed["replayed"]), (run, &json!(true)));

    shop.write("go", "");
    let waiting = at_rest(&shop, run);
    assert_eq!([&waiting["status"], &stage(&waiting, "greet")["output"]], ["waiting", "héllo Ada"]);
    let range = shop.call("run_get", json!({"run_id": run, "stage": "greet", "offset": 1, "max_bytes": 5}));
    assert_eq!(
        json!([range["text"]["text"], range["text"]["next_offset"], range["steps"][0]["kind"]]),
        json!(["éllo", 6, "command"])
    );

    shop.call("run_approve", json!({"run_id": run, "stage": "gate"}));
    assert_eq!(statuses(&at_rest(&shop, run)), "greet succeeded, gate succeeded, last failed");
    shop.write("ok", "");
    shop.call("run_resume", json!({"run_id": run}));
    assert_eq!(at_rest(&shop, run)["status"], "succeeded");
    assert_eq!(shop.call("run_cancel", json!({"run_id": run}))["error"]["code"], "run_finished");
}

async fn each_refusal_has_its_code_and_leaves_no_run(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write("outside.yaml", "stages: { a: { run: touch ran } }");
    let run = shop.run("stages: { gate: { approval: Go? } }", 3);
    for (tool, arguments, code) in [
        ("pipeline_run", json!({"pipeline": "../../outside"}), "pipeline_not_found"),
        ("pipeline_run", json!({"pipeline": shop.path("outside.yaml")}), "pipeline_not_found"),
        ("pipeline_run", json!({"pipeline": "job", "inputs": {"nope": 1}}), "invalid_argument"),
        ("run_get", json!({"run_id": "ffff\0"}), "run_not_found"),
        ("run_get", json!({"run_id": id(&run), "stage": "gait"}), "stage_not_found"),
        ("run_get", json!({"run_id": id(&run), "wait_secs": 600}), "invalid_argument"),
        ("run_list", json!({"cursor": "nonsense"}), "invalid_cursor"),
    ] {
        assert_eq!(shop.call(tool, arguments.clone())["error"]["code"], code, "{arguments}");
    }
    assert_eq!(shop.json(&["show", id(&run), "--project", "another"], 2)["error"]["code"], "run_not_found");

    // A machine is known by a name in the folder that holds its working files.
    let work_folder = shop.path(if shop.store.location().is_postgres() {
        "../.local/share/dag-memory/runs"
    } else {
        "../store.db.runs"
    });
    std::fs::remove_dir_all(&work_folder).unwrap();
    assert_eq!(shop.call("run_resume", json!({"run_id": id(&run)}))["error"]["code"], "other_machine");
    std::fs::write(&work_folder, "in the way").unwrap();
    assert_eq!(shop.call("pipeline_run", json!({"pipeline": "job"}))["error"]["code"], "folder_unusable");

    assert_eq!(shop.call("run_cancel", json!({"run_id": id(&run), "dry_run": true}))["status"], "waiting");
    assert_eq!(shop.call("run_cancel", json!({"run_id": id(&run)}))["status"], "cancelled");
    assert_eq!(shop.call("run_list", json!({}))["total_count"], 1);
    assert!(!shop.path("ran").exists());
}

async fn long_runs_and_lists_come_in_pages(store: TestStore) {
    let shop = Workshop::new(store);
    let stages: String = (0..30).map(|n| format!("  s{n}: {{ run: 'printf %03000d {n}' }}\n")).collect();
    let run = shop.run(&format!("stages:\n{stages}"), 0);
    let (mut names, mut cursor) = (Vec::new(), Value::Null);
    while names.is_empty() || !cursor.is_null() {
        let page = shop.call("run_get", json!({"run_id": id(&run), "cursor": cursor}));
        assert!(page.to_string().len() < 30_000 && page["stages"][0]["truncated"] == true);
        names.extend(page["stages"].as_array().unwrap().iter().map(|stage| stage["name"].clone()));
        cursor = page["next_cursor"].clone();
    }
    assert_eq!(names, (0..30).map(|n| format!("s{n}")).collect::<Vec<_>>());
    let whole = shop.call("run_get", json!({"run_id": id(&run), "stage": "s7", "part": "output"}));
    assert_eq!(whole["text"]["text"], format!("{:03000}", 7));

    let failed = shop.run("stages: { a: { run: 'false' } }", 1);
    let first = shop.call("run_list", json!({"limit": 1}));
    let second = shop.call("run_list", json!({"limit": 1, "cursor": first["next_cursor"]}));
    assert_eq!([id(&first["runs"][0]), id(&second["runs"][0])], [id(&failed), id(&run)]);
    assert_eq!(shop.call("run_list", json!({"status": "failed"}))["total_count"], 1);
}

#[tokio::test]
async fn a_client_with_no_form_approves_nothing_and_is_given_a_command_that_works_from_any_folder() {
    let shop = Workshop::with_repository(TestStore::sqlite());
    let waiting = shop.run("stages:\n  gate: { approval: Deploy? }\n  ship: { needs: gate, run: touch shipped }", 3);
    let client = Connector::command(program(&shop.command(&["serve"]))).connect().await.unwrap();
    let request = json!({"run_id": id(&waiting), "stage": "gate", "comment": "It's fine"});
    let refusal = client.call_tool("run_approve", request).await.unwrap().json().unwrap();
    assert_eq!(refusal["error"]["code"], "confirmation_required");
    assert_eq!(statuses(&shop.json(&["show", id(&waiting)], 0)), "gate waiting, ship pending");

    let command = refusal["error"]["details"]["command"].as_str().unwrap();
    let path = format!("{}:/usr/bin:/bin", std::path::Path::new(BINARY).parent().unwrap().display());
    let mut shell = shop.store.command_without_db("sh");
    run(shell.args(["-c", command]).env("PATH", path).env("DAG_MEMORY_EMBEDDINGS", "off").current_dir("/")).success();
    assert_eq!(stage(&shop.json(&["show", id(&waiting)], 0), "gate")["decision"]["comment"], "It's fine");
    assert!(shop.path("shipped").exists());
}

async fn over_http_nothing_runs_unless_the_server_allows_it(store: TestStore) {
    let shop = Workshop::new(store);
    let run = shop.run("stages:\n  gate: { approval: Go? }\n  ship: { needs: gate, run: echo shipped }", 3);
    let token = shop.store.token(BINARY, "ada", "owner");
    let call = async |server: &HttpServer, tool: &str, arguments: Value| {
        let connector = Connector::url(server.mcp_url()).bearer_token(&token);
        let connector = connector.on_elicitation(|_| ElicitationAnswer::Accept(json!({"confirm": true})));
        connector.connect().await.unwrap().call_tool(tool, arguments).await.unwrap().json().unwrap()
    };
    let server = HttpServer::start(&mut shop.command(&[]), &[]);
    assert_holds(&call(&server, "pipeline_run", json!({"pipeline": "job"})).await["error"]["recovery"], "--allow-run");
    assert_eq!(call(&server, "run_resume", json!({"run_id": id(&run)})).await["error"]["code"], "forbidden");
    assert_holds(
        &call(&server, "run_approve", json!({"run_id": id(&run), "stage": "gate"})).await["message"],
        "dag-memory resume",
    );
    let answered = shop.json(&["show", id(&run)], 0);
    assert_eq!(
        (statuses(&answered).as_str(), &answered["status"]),
        ("gate succeeded, ship pending", &json!("interrupted"))
    );

    let server = HttpServer::start(&mut shop.command(&[]), &["--allow-run"]);
    call(&server, "run_resume", json!({"run_id": id(&run)})).await;
    assert_eq!(statuses(&at_rest(&shop, id(&run))), "gate succeeded, ship succeeded");
}

#[test]
fn an_empty_list_shows_a_valid_pipeline() {
    let shop = Workshop::new(TestStore::sqlite());
    let listed = shop.call("pipeline_list", json!({}));
    shop.write(FILE, listed["hint"].as_str().unwrap().split_once("\n\n").unwrap().1);
    let listed = &shop.call("pipeline_list", json!({}))["pipelines"][0];
    assert_eq!(json!([listed["valid"], listed["stages"]]), json!([true, ["diff", "review", "accept"]]));
}

#[test]
fn a_long_default_is_listed_by_its_start() {
    let shop = Workshop::new(TestStore::sqlite());
    let rules = "x".repeat(50_000);
    shop.write(FILE, &format!("inputs: {{ rules: {{ default: {rules} }} }}\nstages: {{ a: {{ run: 'true' }} }}"));
    let listed = shop.call("pipeline_list", json!({}));
    assert_eq!(listed["pipelines"][0]["inputs"][0]["default"], format!("{}…", &rules[..1000]));
}

#[test]
fn a_listed_name_starts_its_own_file_though_a_copy_declares_the_same() {
    let shop = Workshop::new(TestStore::sqlite());
    for (file, name) in [("a", "check"), ("b", "check"), ("deploy-staging", "deploy"), ("deploy", "deploy")] {
        shop.write(
            &format!(".dag-memory/pipelines/{file}.yaml"),
            &format!("name: {name}\nstages: {{ {file}: {{ run: 'true' }} }}"),
        );
    }
    let listed = shop.call("pipeline_list", json!({}))["pipelines"].as_array().unwrap().clone();
    assert_eq!(Vec::from_iter(listed.iter().map(|row| &row["name"])), ["check", "b", "deploy-staging", "deploy"]);
    assert_holds(&listed[2]["problems"], "a `name` of its own");
    for row in listed {
        assert_eq!(shop.json(&["run", row["name"].as_str().unwrap()], 0)["stages"][0]["name"], row["stages"][0]);
    }
}
