//! Submodules in a run's worktree.

use std::fs;

use mcp_core::testing::TestStore;
use serde_json::json;

use super::{Workshop, assert_holds, branch, id, in_worktree, stage};

const FROM_FOLDERS: [&str; 2] = ["-c", "protocol.file.allow=always"];

/// The project has `vendor/lib`, which has `deep`. The repositories that they came from are gone.
fn workshop() -> Workshop {
    let shop = Workshop::with_repository(TestStore::sqlite());
    let add = |to: &str, name: &str, path: &str| {
        let (to, from) = (shop.path(to), shop.path(&format!("../{name}")));
        let inside = ["-C", to.to_str().unwrap()];
        shop.git(
            &[&inside[..], &FROM_FOLDERS, &["submodule", "add", "--quiet", from.to_str().unwrap(), path]].concat(),
        );
        shop.git(&[&inside[..], &["commit", "--quiet", "--message=Add a submodule"]].concat());
    };
    for name in ["deep", "lib"] {
        shop.write(&format!("../{name}/file"), &format!("{name}\n"));
        for command in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message=First"]] {
            shop.git(&[&["-C", &format!("../{name}")], command].concat());
        }
    }
    add("../lib", "deep", "deep");
    add("", "lib", "vendor/lib");
    shop.git(&[&FROM_FOLDERS[..], &["submodule", "update", "--quiet", "--init", "--recursive"]].concat());
    ["../deep", "../lib"].iter().for_each(|folder| fs::remove_dir_all(shop.path(folder)).unwrap());
    shop
}

#[test]
fn they_are_checked_out_from_the_projects_own_copies_and_pruned() {
    let shop = workshop();
    let settings = || [shop.read(".git/config"), shop.read(".git/modules/vendor/lib/config")];
    let before = settings();
    let script = "cat vendor/lib/file vendor/lib/deep/file; git -C vendor/lib remote get-url origin";
    let run = shop.run(&format!("worktree: true\nstages: {{ read: {{ run: {script} }} }}"), 0);
    assert_eq!(stage(&run, "read")["output"], format!("lib\ndeep\n{}", shop.path("../lib").display()));
    assert_eq!([&run["warnings"], &run["worktree"]["diffstat"]], [&json!([]), &json!("no changes")]);
    assert_eq!(settings(), before);

    let prune = || shop.json(&["prune", "--older-than", "0s"], 0);
    fs::write(in_worktree(&run, "vendor/lib/deep/draft"), "mine").unwrap();
    assert_holds(&prune()["kept"][0]["reason"], "not committed (vendor/lib/deep/draft)");
    fs::remove_file(in_worktree(&run, "vendor/lib/deep/draft")).unwrap();
    assert_eq!(prune()["removed_worktrees"], json!([branch(&run)]));
    assert!(!in_worktree(&run, "").exists());
    assert_eq!(shop.git(&["status", "--porcelain", "vendor"]), "");
}

#[test]
fn edits_in_them_are_committed_taken_back_and_outlive_the_worktree() {
    let shop = workshop();
    shop.git(&["config", "--file", ".gitmodules", "submodule.vendor/lib.ignore", "all"]);
    shop.git(&["commit", "--quiet", "--all", "--message=Ignore changes"]);
    let pipeline = "worktree: true
stages:
  edit:
    run: echo edit >>vendor/lib/deep/file; echo new >>vendor/lib/new; test -f ~/tried || { touch ~/tried; false; }
    retries: 1
    retry_delay: 1ms";
    let run = shop.run(pipeline, 0);
    fs::write(in_worktree(&run, "mend"), "by hand").unwrap();
    shop.json(&["resume", id(&run), "--from", "edit"], 0);
    assert_eq!(shop.read("vendor/lib/deep/file"), "deep\n");
    assert_holds(&shop.json(&["prune", "--older-than", "0s"], 0)["kept"][0]["reason"], "not merged");

    shop.git(&["merge", "--quiet", branch(&run)]);
    let pruned = shop.json(&["prune", "--older-than", "0s"], 0);
    assert_eq!(pruned["removed_worktrees"], json!([branch(&run)]));
    assert_holds(&pruned["notes"], "in the submodule vendor/lib/deep stay there");
    shop.git(&["submodule", "update", "--quiet", "--recursive", "--no-fetch"]);
    assert_eq!([shop.read("vendor/lib/deep/file"), shop.read("vendor/lib/new")], ["deep\nedit\n", "new\n"]);
}

#[test]
fn one_that_the_project_lacks_too_is_warned_of_and_no_file_in_its_folder_is_pruned() {
    let shop = workshop();
    shop.git(&["submodule", "deinit", "--quiet", "--all"]);
    let run = shop.run("worktree: true\nstages: { read: { run: cat vendor/lib/deep/file } }", 0);
    assert_eq!(stage(&run, "read")["output"], "deep");
    shop.json(&["prune", id(&run)], 0);

    fs::remove_dir_all(shop.path(".git/modules")).unwrap();
    let run = shop.run("worktree: true\nstages: { write: { run: touch vendor/lib/result } }", 0);
    assert_holds(&run["warnings"], "The submodule vendor/lib could not be checked out");
    assert_holds(&shop.json(&["prune", "--older-than", "0s"], 0)["kept"][0]["reason"], "in no commit (vendor/lib)");
}
