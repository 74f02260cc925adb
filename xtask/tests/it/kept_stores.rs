//! The stores that each version wrote can still be opened, imported, read and added to.

use std::fs;

use mcp_core::{digest, on_both_back_ends, testing::TestStore};
use serde_json::{Value, json};
use xtask::{
    kept_store::{self, KeptStore, Reading, folder_of_versions},
    peer::{Calls, Http},
    servers::Built,
    template::Gaps,
};

/// The digest of each released version's list of digests.
const RELEASED: [(&str, &str); 1] = [("0.1.0", "101c78ac054ae1593591d1d5c0597c9a9f932f9f0384fe60f9c9a179e7404448")];

on_both_back_ends!(an_export_of_every_version_is_imported_whole, a_store_of_every_version_opens_whole);
#[cfg(unix)]
on_both_back_ends!(runs_that_the_first_release_left_unfinished_go_on);

#[tokio::test]
async fn the_stores_of_a_release_are_as_it_wrote_them_and_cannot_be_written_again() {
    for (version, frozen) in RELEASED {
        let folder = folder_of_versions().join(version);
        let digests = kept_store::digests_of(&folder).unwrap();
        assert_eq!(digests, fs::read_to_string(folder.join("SHA256SUMS")).unwrap());
        assert_eq!(digest::sha256_hex(digests), frozen);
    }
    let Some(home) = TestStore::postgres().await else { return };
    kept_store::write_all(home.folder()).await.unwrap();
    assert!(kept_store::write_all(home.folder()).await.unwrap_err().to_string().contains("is frozen"));
}

async fn an_export_of_every_version_is_imported_whole(first: TestStore) {
    for server in crate::servers() {
        for kept in KeptStore::all_of(&server, &folder_of_versions()).unwrap() {
            let store = first.another().await;
            server.run(&store, &["import", kept.export().to_str().unwrap()]).success();
            read_back(&server, &store, &kept).await;
        }
    }
}

async fn a_store_of_every_version_opens_whole(first: TestStore) {
    for server in crate::servers() {
        let new = first.another().await;
        server.run(&new, &["doctor"]).success();
        for kept in KeptStore::all_of(&server, &folder_of_versions()).unwrap() {
            let store = first.another().await;
            if store.location().is_postgres() {
                store.restore(&fs::read_to_string(kept.dump()).unwrap()).await;
            } else {
                fs::copy(kept.sqlite(), store.location().to_argument()).unwrap();
            }
            read_back(&server, &store, &kept).await;
            assert_eq!(tables_of(&store).await, tables_of(&new).await, "a released migration has changed");
        }
    }
}

/// One run waits for its approval. The other was killed in the second of two items.
#[cfg(unix)]
async fn runs_that_the_first_release_left_unfinished_go_on(store: TestStore) {
    let (server, kept) = (&crate::servers()[2], folder_of_versions().join("0.1.0/unfinished-runs"));
    if store.location().is_postgres() {
        server.run(&store, &["import", kept.with_extension("jsonl").to_str().unwrap()]).success();
    } else {
        fs::copy(kept.with_extension("sqlite"), store.location().to_argument()).unwrap();
    }
    // What they had outside the store is put into the test's folder.
    let here = store.folder();
    store.sql(&format!("UPDATE dag_runs SET site = replace(site, '/tmp/release', '{}')", here.display())).await;
    let site: Value = serde_json::from_str(&store.sql("SELECT site FROM dag_runs").await.unwrap()).unwrap();
    fs::create_dir(here.join("store.db.runs")).unwrap();
    fs::write(here.join("store.db.runs/machine"), site["machine"].as_str().unwrap()).unwrap();
    fs::write(here.join("release.yaml"), store.sql("SELECT source FROM dag_definitions").await.unwrap()).unwrap();

    let (waiting, killed) = ("d0eb", "8b7d");
    server.run(&store, &["approve", waiting, "sign_off"]).success();
    let resumed = server.run(&store, &["resume", killed]);
    assert!(resumed.code == 3 && (resumed.stdout + &resumed.stderr).contains("Ship built 1.30?"));
    server.run(&store, &["approve", killed, "sign_off"]).success();
    assert_eq!(fs::read_to_string(here.join("done.txt")).unwrap(), "ship\nbrowser\nship\n");
}

/// The statements that would make the store's tables, indexes and triggers.
async fn tables_of(store: &TestStore) -> String {
    if store.location().is_postgres() {
        return store.dump(&["--schema-only"]);
    }
    let select = "SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'";
    store.sql(select).await.unwrap()
}

#[test]
fn a_composed_sentence_may_be_reworded_but_not_lost_and_a_stored_one_may_not_change() {
    let reply = |composed: Value, stored| json!({ "contradictions": [{ "reason": composed, "resolution": { "reason": stored } }] });
    let kept =
        Reading { tool: "get_contradictions".into(), arguments: json!({}), reply: reply("9 or 18.".into(), "Ann's.") };
    assert!(kept.is_upheld_by(&reply("18 or 9.".into(), "Ann's.")));
    for (composed, stored) in [(json!(""), "Ann's."), (Value::Null, "Ann's."), (json!("9 or 18."), "Bo's.")] {
        assert!(!kept.is_upheld_by(&reply(composed, stored)));
    }
}

async fn read_back(server: &Built, store: &TestStore, kept: &KeptStore) {
    let (contents, served) = (kept.contents().unwrap(), server.over_http(store, &[]));
    let mut caller = Http::new(&served, Some(&contents.token));
    assert!(!contents.readings.is_empty());
    for reading in contents.readings {
        let reply = caller.succeed(&reading.tool, &reading.arguments).await.unwrap();
        assert!(reading.is_upheld_by(&reply), "{} gave\n{reply}\nand once gave\n{}", reading.tool, reading.reply);
    }
    let write = &server.writes[0];
    caller.succeed(write.call.0, &write.arguments(&Gaps::keyed("later")).unwrap()).await.unwrap();
    for command in server.audits {
        server.run(store, &[command]).success();
    }
}
