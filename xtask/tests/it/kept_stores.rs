//! The stores that each version wrote can still be opened, imported, read and added to.

use mcp_core::{on_both_back_ends, testing::TestStore};
use serde_json::{Value, json};
use xtask::{
    kept_store::{KeptStore, Reading},
    peer::{Calls, Http},
    servers::Built,
    template::Gaps,
};

on_both_back_ends!(an_export_of_every_version_is_imported_whole);

async fn an_export_of_every_version_is_imported_whole(first: TestStore) {
    for server in crate::servers() {
        for kept in KeptStore::all_of(&server).unwrap() {
            let store = first.another().await;
            server.run(&store, &["import", kept.export().to_str().unwrap()]).success();
            read_back(&server, &store, &kept).await;
        }
    }
}

#[tokio::test]
async fn a_sqlite_file_of_every_version_opens_whole() {
    for server in crate::servers() {
        let all = KeptStore::all_of(&server).unwrap();
        let is_this_versions = |kept: &KeptStore| kept.sqlite().parent().unwrap().ends_with(env!("CARGO_PKG_VERSION"));
        assert!(all.iter().any(is_this_versions), "run `cargo xtask keep-stores`");
        for kept in all {
            let store = TestStore::sqlite();
            std::fs::copy(kept.sqlite(), store.location().to_argument()).unwrap();
            read_back(&server, &store, &kept).await;
        }
    }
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
