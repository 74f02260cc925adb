//! A loop's finished rounds stay, whatever stops it.

use mcp_core::testing::{TestStore, eventually};
use serde_json::Value;

use super::{FILE, Workshop, assert_holds, branch, id, in_worktree, stage};

/// Adds a line to its item's file. In the round that `$HOME/mishap` names, it then does what the rest of that says, once.
const AGENT: &str = r#"echo "$ITEM$ROUND" >>"$HOME/paid"
echo "$ITEM$ROUND" >>"${WORK:-work$ITEM}"
if [ "$(cut -d ' ' -f 1 "$HOME/mishap")" = "$ITEM$ROUND" ]; then
  mishap=$(cut -d ' ' -f 2- "$HOME/mishap"); : >"$HOME/mishap"; eval "$mishap"
fi
answer "did $ROUND" 1"#;

fn workshop(mishap: &str) -> Workshop {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.write("../claude.sh", AGENT);
    shop.write("../mishap", mishap);
    shop
}

/// Its check passes in the fourth round.
fn pipeline(top: &str, keys: &str) -> String {
    format!(
        "{top}
stages:
  fix:
    agent: claude
    memory: false
    prompt: Go
    env: {{ ROUND: '{{{{ round }}}}', ITEM: \"{{{{ item | default('') }}}}\" }}
    until: echo \"wrong in $ROUND\"; test $ROUND -ge 4
    {}",
        keys.replace("; ", "\n    ")
    )
    .replace("item | default('')", if keys.contains("for_each") { "item" } else { "''" })
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn on_branch(shop: &Workshop, run: &Value, file: &str) -> String {
    words(&shop.git(&["show", &format!("{}:{file}", branch(run))]))
}

#[test]
fn a_loop_that_runs_out_of_rounds_or_money_goes_on_from_the_next_round() {
    let cases = [
        (("", "max_rounds: 2"), ("", "max_rounds: 2")),
        (("", "max_rounds: 1"), ("", "max_rounds: 3; timeout: 5m")),
        (("", "description: By default, three"), ("", "max_rounds: 9")),
        (("budget_usd: 2", "max_rounds: 4"), ("budget_usd: 9", "max_rounds: 4")),
    ];
    for worktree in [true, false] {
        for (first, second) in cases {
            let (shop, file) = (workshop(""), |(top, keys)| pipeline(&format!("worktree: {worktree}\n{top}"), keys));
            let run = shop.run(&file(first), 1);
            shop.write(FILE, &file(second));
            let ended = shop.json(&["resume", id(&run)], 0);
            assert_eq!(words(&shop.read("../paid")), "1 2 3 4", "{first:?}");
            assert_eq!(if worktree { on_branch(&shop, &run, "work") } else { words(&shop.read("work")) }, "1 2 3 4");
            assert_eq!([&stage(&ended, "fix")["rounds"], &stage(&ended, "fix")["attempts"]], [4, 2]);
            ["round 4 of", "did 3", "wrong in 3"]
                .iter()
                .for_each(|part| assert_holds(&shop.read("../fix.prompt"), part));
        }
    }
}

#[test]
fn only_the_round_that_failed_is_done_again() {
    let limited = r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1}}'; exit 1"#;
    let cases = [
        ("exit 1", "retries: 1; retry_delay: 1ms", false),
        (limited, "retries: 0", false),
        ("exit 1", "retries: 0", true),
        ("sleep 600", "timeout: 3s", true),
    ];
    for (mishap, keys, fails) in cases {
        let shop = workshop(&format!("3 {mishap}"));
        let run = shop.run(&pipeline("worktree: true", &format!("max_rounds: 4; {keys}")), fails.into());
        let ended = shop.json(&["resume", id(&run)], 0);
        assert_eq!(words(&shop.read("../paid")), "1 2 3 3 4", "{mishap}");
        assert_eq!(on_branch(&shop, &run, "work"), "1 2 3 4", "{mishap}");
        assert_eq!(ended["warnings"], serde_json::json!([]));
    }
}

#[tokio::test]
async fn a_loop_that_is_cancelled_or_killed_keeps_its_rounds_and_what_was_done_by_hand() {
    for is_killed in [false, true] {
        let shop = workshop(r#"3 echo $$ >"$HOME/pids"; sleep 600"#);
        shop.write(FILE, &pipeline("worktree: true", "max_rounds: 3"));
        let mut owner = shop.start(&["run", "job"]);
        shop.await_file("../pids").await;
        let run = shop.json(&["show", &shop.newest_run()], 0);
        if is_killed {
            owner.0.kill().unwrap();
        } else {
            shop.json(&["cancel", id(&run)], 0);
        }
        shop.await_deaths("../pids").await;
        let has_stopped = async || (shop.json(&["show", id(&run)], 0)["status"] != "running").then_some(());
        eventually("the run to stop", has_stopped).await;
        std::fs::write(in_worktree(&run, "mend"), "by hand").unwrap();

        let ended = shop.json(&["resume", id(&run)], 0);
        assert_eq!([words(&shop.read("../paid")), on_branch(&shop, &run, "work")], ["1 2 3 3 4", "1 2 3 4"]);
        // After a crash, it cannot be told from what the round had left.
        let set_aside = ended["warnings"][0].as_str().and_then(|warning| warning.rsplit(' ').nth(2));
        assert_eq!(set_aside.is_some(), is_killed);
        assert_eq!(shop.git(&["show", &format!("{}:mend", set_aside.unwrap_or(branch(&run)))]), "by hand");
    }
}

#[test]
fn each_item_keeps_its_rounds_until_the_stage_is_told_to_run_again() {
    let shop = workshop("a2 exit 1");
    let run = shop.run(&pipeline("worktree: true", "max_rounds: 3; for_each: [a, b]"), 1);
    shop.json(&["resume", id(&run)], 0);
    assert_eq!(words(&shop.read("../paid")), "a1 a2 b1 b2 b3 a2 a3 a4 b4");
    let files = || [on_branch(&shop, &run, "worka"), on_branch(&shop, &run, "workb")];
    assert_eq!(files(), ["a1 a2 a3 a4", "b1 b2 b3 b4"]);
    shop.json(&["resume", id(&run), "--from", "fix"], 1);
    assert_eq!(files(), ["a1 a2 a3", "b1 b2 b3"]);
}

#[test]
fn an_unfinished_round_stays_if_finished_ones_build_on_it() {
    let shop = workshop("a2 exit 1");
    let one_file = pipeline("worktree: true", "max_rounds: 4; for_each: [a, b]").replace("env: {", "env: { WORK: all,");
    let run = shop.run(&one_file, 1);
    assert_holds(&shop.json(&["resume", id(&run)], 0)["warnings"], "later changes build on it");
    assert_eq!(on_branch(&shop, &run, "all"), "a1 a2 b1 b2 b3 b4 a2 a3 a4");
}
