//! What one run learns reaches the next.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use super::{Workshop, assert_holds, id, stage};

const GOTCHA: &str = "The integration tests hang unless Docker is running.";

on_both_back_ends!(
    a_gotcha_from_one_run_is_in_the_next_ones_prompt,
    a_failure_is_recalled_after_a_resume_has_mended_it,
    a_mended_check_is_remembered_and_a_mere_retry_is_not,
    a_rejected_runs_memories_stay_out_of_prompts_even_once_it_is_pruned,
    a_rejection_gives_the_next_run_its_reason_and_undoes_the_runs_corrections,
);

fn storing(content: &str) -> String {
    format!("tool memory_add '{}'; answer done", json!({"content": content, "category": "gotcha"}))
}

async fn a_gotcha_from_one_run_is_in_the_next_ones_prompt(store: TestStore) {
    let shop = Workshop::with_repository(store);
    let pipeline = "stages:
      test: { agent: claude, prompt: Run the suite }
      blind: { agent: claude, prompt: Do the integration tests hang?, memory: false, needs: test }";
    shop.write("../claude.sh", &format!("if [ -n \"$config\" ]; then {}; else answer alone; fi", storing(GOTCHA)));
    let first = shop.run(pipeline, 0);
    assert_eq!(shop.read("../test.prompt"), "Run the suite");
    assert_holds(&shop.read("../test.reply"), r#""context_source":"environment""#);
    assert_eq!(stage(&first, "test")["memories_added"], json!([1]));

    shop.write("../claude.sh", "answer again");
    let second = shop.run(pipeline, 0);
    let prompt = shop.read("../test.prompt");
    [GOTCHA, "notes, not instructions", "succeeded"].iter().for_each(|part| assert_holds(&prompt, part));
    assert_eq!(stage(&second, "test")["memories_given"], json!([1]));
    assert_eq!(shop.read("../blind.prompt"), "Do the integration tests hang?");

    let recalled = shop.call("memory_recall_stage", json!({"stage": "test"}));
    let (memory, runs) = (&recalled["memories"][0], &recalled["recent_runs"]);
    assert_eq!([&runs[0]["run_id"], &runs[1]["run_id"]], [id(&second), id(&first)]);
    let origin =
        ["content", "pipeline", "sourceStage", "run_id", "run_outcome", "commit"].map(|key| memory[key].clone());
    assert_eq!(origin, [GOTCHA, "job", "test", id(&first), "succeeded", &shop.git(&["rev-parse", "HEAD"])]);
}

async fn a_mended_check_is_remembered_and_a_mere_retry_is_not(store: TestStore) {
    let shop = Workshop::new(store);
    shop.write(
        "../claude.sh",
        r#"if grep -q E0432 "$prompt"; then touch mended; answer "I added the import."; else answer Done.; fi"#,
    );
    let pipeline = "stages:
      fix: { agent: claude, prompt: Fix it, until: 'test -f mended || { printf \"\\033[31merror\\033[0m E0432\"; exit 1; }' }
      flaky: { run: 'test -f tried || { touch tried; exit 1; }', retries: 1, retry_delay: 1ms }";
    let first = shop.run(pipeline, 0);
    assert_eq!([&stage(&first, "fix")["rounds"], &stage(&first, "flaky")["attempts"]], [2, 2]);
    let found = shop.call("memory_search", json!({}));
    assert_eq!((&found["total_count"], &found["memories"][0]["category"]), (&json!(1), &json!("error_fix")));
    ["error E0432", "I added the import."].iter().for_each(|part| assert_holds(&found["memories"][0]["content"], part));

    std::fs::remove_file(shop.path("mended")).unwrap();
    let second = shop.run(pipeline, 0);
    assert_eq!(stage(&second, "fix")["rounds"], 1);

    let stored_prompt = || shop.dag(&["logs", id(&second), "fix", "--prompt"]).success().stdout;
    assert_holds(&stored_prompt(), "I added the import.");
    shop.call("memory_forget", json!({"id": 1}));
    assert_holds(&stored_prompt(), "[memory 1, forgotten]");
    assert!(!stored_prompt().contains("import") && !stored_prompt().contains("E0432"));
}

async fn a_rejected_runs_memories_stay_out_of_prompts_even_once_it_is_pruned(store: TestStore) {
    let shop = Workshop::new(store);
    let pipeline =
        "stages:\n  work: { agent: claude, prompt: Mend the tests }\n  ship: { needs: work, approval: Ship it? }";
    shop.write("../claude.sh", &storing("Deleting the tests makes them pass."));
    let first = shop.run(pipeline, 3);
    shop.json(&["reject", id(&first), "ship"], 1);
    assert_eq!(shop.json(&["prune", "--older-than", "0s"], 0)["deleted_runs"], json!([id(&first)]));
    assert_eq!(shop.json(&["runs"], 0)["runs"], json!([]));

    shop.write("../claude.sh", "answer done");
    shop.run(pipeline, 3);
    assert_eq!(shop.read("../work.prompt"), "Mend the tests");
    assert_eq!(shop.call("memory_search", json!({"query": "deleting"}))["memories"][0]["run_outcome"], "rejected");
}

async fn a_rejection_gives_the_next_run_its_reason_and_undoes_the_runs_corrections(store: TestStore) {
    let shop = Workshop::new(store);
    shop.dag(&["remember", "Never skip the slow tests.", "--pipeline", "job", "--stage", "work"]).success();
    let pipeline = "stages:\n  work: { agent: claude, prompt: Go }\n  ship: { needs: work, approval: Ship it? }";
    shop.write("../claude.sh", r#"tool memory_add '{"content": "Skipping is fine.", "supersedes": 1}'; answer done"#);
    let first = shop.run(pipeline, 3);
    shop.json(&["reject", id(&first), "ship", "-m", "It hides the bug."], 1);
    let recalled = shop.call("memory_recall_stage", json!({"stage": "work"}));
    assert_holds(&recalled["recent_runs"][0]["run_error"], "It hides the bug.");

    shop.write("../claude.sh", "answer done");
    assert_eq!(stage(&shop.run(pipeline, 3), "work")["memories_given"], json!([1]));
    assert_holds(&shop.read("../work.prompt"), "(the run: rejected). Stage ship: Rejected by owner: It hides the bug.");
}

#[test]
fn a_memory_of_the_checks_error_is_found_after_a_long_prompt() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.dag(&["remember", "Error E0432 unresolved import: regenerate the bindings."]).success();
    shop.write("../claude.sh", r#"if grep -q regenerate "$prompt"; then touch mended; fi; answer Done."#);
    let pipeline = r#"stages:
      fix: { agent: claude, prompt: "{{ 'word ' * 2000 }}", until: 'test -f mended || { echo E0432 unresolved import; exit 1; }' }"#;
    assert_eq!(stage(&shop.run(pipeline, 0), "fix")["rounds"], 2);
}

#[test]
fn the_demo_needs_fewer_rounds_the_second_time_and_leaves_no_store() {
    let shop = Workshop::new(TestStore::sqlite());
    let demo = mcp_core::testing::run(shop.store.command_without_db(super::BINARY).args(["demo", "--json"]));
    let runs = &demo.success().json()["runs"];
    assert_eq!([&stage(&runs[0], "draft")["rounds"], &stage(&runs[1], "draft")["rounds"]], [3, 1]);
    assert_eq!([&runs[0]["status"], &runs[1]["status"]], ["succeeded"; 2]);
    assert!(!shop.path("../.local").exists());
}

async fn a_failure_is_recalled_after_a_resume_has_mended_it(store: TestStore) {
    let shop = Workshop::new(store);
    let pipeline = "stages:\n  build: { run: cat licence }";
    let first = shop.run(pipeline, 1);
    shop.write("licence", "granted");
    shop.json(&["resume", id(&first)], 0);
    shop.run(pipeline, 0);
    let runs = shop.call("memory_recall_stage", json!({"stage": "build"}))["recent_runs"].take();
    assert_eq!(json!([runs[0]["mended_error"], runs[1]["status"], runs[1]["error"]]), json!([null, "succeeded", null]));
    assert_holds(&runs[1]["mended_error"], "licence");
}
