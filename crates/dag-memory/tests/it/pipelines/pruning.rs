//! What `prune` removes, and what it keeps.

use std::fs;

use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use super::{FILE, Workshop, assert_holds, branch, id, in_worktree};

const TWO_COMMITS: &str = "worktree: true
stages:
  one: { run: echo one >>README.md }
  two: { needs: one, run: echo two >notes }";

fn with_ignored_results() -> (Workshop, Value) {
    let shop = Workshop::with_repository(TestStore::sqlite());
    shop.write(".git/info/exclude", "out/\n");
    let run = shop.run("worktree: true\nstages: { build: { run: mkdir out; echo 42 >out/result } }", 0);
    (shop, run)
}

fn prune_all(shop: &Workshop) -> Value {
    shop.json(&["prune", "--older-than", "0s"], 0)
}

#[test]
fn neither_a_recent_worktree_nor_ignored_results_are_removed() {
    let (shop, built) = with_ignored_results();
    let clean = shop.run("worktree: true\nstages: { look: { run: ls } }", 0);
    let pruned = shop.json(&["prune"], 0);
    assert_eq!([&pruned["removed_worktrees"], &pruned["deleted_runs"], &pruned["kept"]], [&json!([]); 3]);
    assert!(in_worktree(&clean, "README.md").exists());

    let pruned = prune_all(&shop);
    assert_eq!(pruned["deleted_runs"], json!([id(&clean)]));
    assert_holds(&pruned["kept"][0]["reason"], "files that git ignores (out/)");
    assert!(in_worktree(&built, "out/result").exists());
}

#[test]
fn a_branch_that_was_squashed_or_rebased_counts_as_merged_once_all_of_it_is() {
    for is_squashed in [true, false] {
        let shop = Workshop::with_repository(TestStore::sqlite());
        let run = shop.run(TWO_COMMITS, 0);
        let commit = |file: &str, text: &str| {
            shop.write(file, text);
            shop.git(&["add", file]);
            shop.git(&["commit", "--quiet", "--message=Other work"]);
        };
        commit("README.md", "A heading\n\nA project.\n");
        shop.git(&["cherry-pick", &format!("{}~", branch(&run))]);
        assert_holds(&prune_all(&shop)["kept"][0]["reason"], "not merged (2 commits");
        if is_squashed {
            shop.git(&["reset", "--quiet", "--hard", "HEAD~"]);
            shop.git(&["merge", "--quiet", "--squash", branch(&run)]);
            shop.git(&["commit", "--quiet", "--message=Squashed"]);
        } else {
            shop.git(&["cherry-pick", branch(&run)]);
        }
        commit("notes", "rewritten since\n");
        assert_eq!(prune_all(&shop)["removed_worktrees"], json!([branch(&run)]));
        assert_eq!(shop.git(&["branch", "--format=%(refname:short)"]), "main");
    }
}

#[test]
fn a_run_is_discarded_by_name_with_an_account_of_what_goes() {
    let (shop, other) = with_ignored_results();
    let run = shop.run(&format!("{TWO_COMMITS}\n  ask: {{ needs: two, approval: Keep it? }}"), 3);
    fs::create_dir(in_worktree(&run, "out")).unwrap();
    ["out/log", "draft", "notes"].iter().for_each(|file| fs::write(in_worktree(&run, file), "mine").unwrap());

    assert_eq!(shop.json(&["prune", id(&run), "ffffffffffff"], 2)["error"]["code"], "run_not_found");
    let preview = shop.dag(&["prune", &id(&run)[..6], "--dry-run"]).success().stdout;
    assert!(in_worktree(&run, "draft").exists());
    let account = shop.dag(&["prune", id(&run)]).success().stdout;
    for part in ["1 worktree and 1 run", "not merged (2 commits", "not committed (notes, draft)", "ignores (out/)"] {
        [&preview, &account].iter().for_each(|text| assert_holds(text, part));
    }
    assert!(!in_worktree(&run, "").exists() && in_worktree(&other, "out/result").exists());
    assert_eq!(shop.json(&["show", id(&run)], 2)["error"]["code"], "run_not_found");

    let (_, way_back) = account.trim().split_once(": git ").unwrap();
    shop.git(&way_back.split(' ').collect::<Vec<_>>());
    assert_eq!(shop.git(&["show", &format!("{}:draft", branch(&run))]), "mine");
}

#[tokio::test]
async fn a_run_that_is_running_is_not_discarded() {
    let shop = Workshop::new(TestStore::sqlite());
    shop.write(FILE, "stages: { wait: { run: echo $$ >pids; sleep 600 } }");
    let _owner = shop.start(&["run", "job"]);
    shop.await_file("pids").await;
    assert_eq!(shop.json(&["prune", &shop.newest_run()], 2)["error"]["code"], "run_active");
}
