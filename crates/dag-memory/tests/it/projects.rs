//! A repository keeps its memories wherever it goes, and shares them with no other.

use std::fs;

use mcp_core::testing::{TestStore, run};

const BINARY: &str = env!("CARGO_BIN_EXE_dag-memory");

fn git(store: &TestStore, arguments: &str) {
    let mut git = store.command_without_db("git");
    run(git.args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]).args(arguments.split(' '))).success();
}

fn remember(store: &TestStore, folder: &str) {
    run(store.command(BINARY).current_dir(store.folder().join(folder)).args(["remember", "a lesson"])).success();
}

fn knows(store: &TestStore, folder: &str, flags: &[&str]) -> bool {
    let mut search = store.command(BINARY);
    run(search.current_dir(store.folder().join(folder)).args(flags).args(["search", "--json"])).json()["total_count"]
        == 1
}

#[test]
fn worktrees_subfolders_clones_and_moves_are_one_project() {
    let store = TestStore::sqlite();
    for name in ["shop", "other"] {
        git(&store, &format!("init -q {name}"));
        git(&store, &format!("-C {name} commit -q --allow-empty -m {name}"));
    }
    remember(&store, "shop");
    git(&store, "-C shop commit -q --allow-empty -m second");
    git(&store, "-C shop worktree add -q ../tree");
    git(&store, "clone -q shop clone");
    fs::create_dir(store.folder().join("shop/src")).unwrap();
    for folder in ["shop/src", "tree", "clone"] {
        assert!(knows(&store, folder, &[]), "{folder}");
    }
    git(&store, "-C shop remote add origin https://example.com/shop.git");
    fs::rename(store.folder().join("shop"), store.folder().join("moved")).unwrap();
    assert!(knows(&store, "moved", &[]));
    assert!(!knows(&store, "other", &[]) && !knows(&store, "", &[]) && !knows(&store, "moved", &["--project", "x"]));
}

#[test]
fn a_shallow_clone_is_known_by_its_remote_however_that_is_spelt() {
    let store = TestStore::sqlite();
    git(&store, "init -q shop");
    git(&store, "-C shop commit -q --allow-empty -m first");
    git(&store, "-C shop commit -q --allow-empty -m second");
    git(&store, "-C shop remote add origin https://example.com/team/shop.git");
    remember(&store, "shop");
    git(&store, "clone -q --depth 1 --no-local shop shallow");
    git(&store, "-C shallow remote set-url origin git@example.com:team/shop");
    assert!(knows(&store, "shallow", &[]));
}

#[test]
fn what_was_learned_before_the_first_commit_is_kept_after_it() {
    let store = TestStore::sqlite();
    git(&store, "init -q shop");
    remember(&store, "shop");
    git(&store, "-C shop commit -q --allow-empty -m first");
    assert!(knows(&store, "shop", &[]));
    git(&store, "clone -q shop clone");
    assert!(knows(&store, "clone", &[]));
}
