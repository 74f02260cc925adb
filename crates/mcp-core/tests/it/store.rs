//! The store behaves the same on both back ends.

use std::{fs, time::Duration};

use chrono::{DateTime, Utc};
use futures_util::future::try_join_all;
use mcp_core::{
    Result, codes, now, on_both_back_ends, params,
    store::{Json, Location, Migration, Migrations, Schema, Store, ToParam, Word, placeholders},
    testing::{Cluster, TestStore, eventually},
};
use tokio::time::timeout;

const FIRST: Migration = Migration::new("CREATE TABLE test_cells (n BIGINT, x DOUBLE PRECISION, t TEXT, b {bytes})");
const LATER: &str = "ALTER TABLE test_cells ADD COLUMN later TEXT";
const SCHEMA: Schema =
    Schema { server: "test", prefix: "test", parts: &[Migrations { part: "test", steps: &[FIRST] }] };
const NEWER: Schema =
    Schema { parts: &[Migrations { part: "test", steps: &[FIRST, Migration::new(LATER)] }], ..SCHEMA };

on_both_back_ends!(
    values_come_back_as_they_were_written,
    many_rows_go_in_at_once,
    a_dropped_write_leaves_nothing,
    handles_that_open_a_new_store_together_lose_no_update,
    an_older_store_is_migrated_and_a_newer_one_refused,
    a_commit_wakes_only_its_topics_subscribers_on_another_handle,
);

async fn open(store: &TestStore) -> Store {
    Store::open(store.location(), SCHEMA).await.unwrap()
}

async fn insert(store: &Store, number: i64, topic: &str) -> Result<()> {
    let mut transaction = store.write("cells").await?;
    transaction.execute("INSERT INTO test_cells (n) VALUES ($1)", params![number]).await?;
    transaction.notify(topic);
    transaction.commit().await
}

async fn numbers(store: &Store) -> Result<Vec<i64>> {
    store.read().await?.column("SELECT n FROM test_cells ORDER BY n", &[]).await
}

async fn values_come_back_as_they_were_written(store: TestStore) {
    let mut transaction = open(&store).await.write("cells").await.unwrap();
    let sql = "INSERT INTO test_cells VALUES ($1, $2, $3, $4) RETURNING *";

    let nothing = params![None::<i64>, None::<f64>, None::<&str>, None::<Vec<u8>>];
    assert_eq!(transaction.one(sql, nothing).await.unwrap().get::<Option<String>>("t"), Ok(None));
    for text in ["", "123", "a\0b", "\u{FFFF}\u{FFFE}\0\u{FFFE}", "שלום 👩‍👩‍👧 ﬁ", "'); DROP TABLE test_cells; --"]
    {
        let time = now();
        let row = transaction.one(sql, params![time, 0.1, text, text.as_bytes()]).await.unwrap();
        assert_eq!(row.get::<DateTime<Utc>>("n"), Ok(time));
        assert_eq!((row.get("x"), row.get("t"), row.get("b")), (Ok(0.1), Ok(text.to_owned()), Ok(Vec::from(text))));
    }
    let select = "SELECT $1 AS word, $2 AS list, 1 < 2 AS flag, 7 AS small, count(*) AS total FROM test_cells";
    let row = transaction.one(select, params![Word("web"), Json([1, 2])]).await.unwrap();
    assert_eq!((row.word("word"), row.json("list")), (Ok(mcp_core::ConfirmedVia::Web), Ok([1, 2])));
    assert_eq!((row.get("flag"), row.get("small"), row.get("total")), (Ok(true), Ok(7), Ok(7)));
}

async fn many_rows_go_in_at_once(store: TestStore) {
    let mut transaction = open(&store).await.write("cells").await.unwrap();
    let rows: Vec<_> = (0..5001_i64).map(|number| (number, number.to_string())).collect();
    let cells: Vec<_> = rows.iter().flat_map(|(number, text)| [number.to_param(), text.to_param()]).collect();
    let returned = transaction.insert_many("INSERT INTO test_cells (n, t)", 2, &cells, "RETURNING n").await.unwrap();
    assert_eq!(returned.len(), 5001);

    let select = format!("SELECT t FROM test_cells WHERE n IN ({}) ORDER BY n", placeholders(1, 2));
    assert_eq!(transaction.column::<String>(&select, params![0, 5000]).await.unwrap(), ["0", "5000"]);
}

async fn a_dropped_write_leaves_nothing(store: TestStore) {
    let store = open(&store).await;
    store.write("cells").await.unwrap().execute("INSERT INTO test_cells (n) VALUES (1)", &[]).await.unwrap();
    insert(&store, 2, "cells").await.unwrap();
    assert_eq!(numbers(&store).await.unwrap(), [2]);
}

#[tokio::test]
async fn sqlites_ring_of_signals_keeps_only_its_last_laps() {
    let folder = TestStore::sqlite();
    let store = open(&folder).await;
    let mut transaction = store.write("cells").await.unwrap();
    (0..1000).for_each(|topic| transaction.notify(&topic.to_string()));
    transaction.commit().await.unwrap();
    let ids: Vec<i64> = store.read().await.unwrap().column("SELECT id FROM test_signals", &[]).await.unwrap();
    assert_eq!(ids, Vec::from_iter(513..=1000));
}

async fn handles_that_open_a_new_store_together_lose_no_update(store: TestStore) {
    let count_up = |store: TestStore| async move {
        let store = open(&store).await;
        for _ in 0..10 {
            let mut transaction = store.write("cells").await.unwrap();
            let next: i64 = transaction.scalar("SELECT count(*) FROM test_cells", &[]).await.unwrap();
            transaction.execute("INSERT INTO test_cells (n) VALUES ($1)", params![next]).await.unwrap();
            transaction.commit().await.unwrap();
        }
    };
    try_join_all((0..8).map(|_| tokio::spawn(count_up(store.clone())))).await.unwrap();
    assert_eq!(numbers(&open(&store).await).await.unwrap(), Vec::from_iter(0..80));
}

async fn an_older_store_is_migrated_and_a_newer_one_refused(store: TestStore) {
    insert(&open(&store).await, 1, "cells").await.unwrap();
    let newer = Store::open(store.location(), NEWER).await.unwrap();

    assert!(Store::open(store.location(), SCHEMA).await.unwrap_err().is(codes::STORE_TOO_NEW));
    let row = newer.read().await.unwrap().one("SELECT n, later FROM test_cells", &[]).await.unwrap();
    assert_eq!((row.get("n"), row.get("later")), (Ok(1), Ok(None::<String>)));
}

async fn a_commit_wakes_only_its_topics_subscribers_on_another_handle(store: TestStore) {
    let (writer, waiter) = (open(&store).await, open(&store).await);
    let mut wanted = waiter.subscribe("wanted");
    // A wait that is shorter than the unprompted one ends only by a signal.
    let mut is_woken = async || {
        insert(&writer, 1, "wanted").await.unwrap();
        timeout(Duration::from_secs(1), wanted.changed()).await.ok()
    };
    // The listener wakes everybody as it starts, so the first wake-up proves nothing.
    eventually("the listener", &mut is_woken).await;

    let mut other = waiter.subscribe("other");
    for _ in 0..3 {
        eventually("a wake-up", &mut is_woken).await;
    }
    assert!(timeout(Duration::ZERO, other.changed()).await.is_err());
}

#[tokio::test]
async fn a_file_that_is_no_store_is_refused_and_left_untouched() {
    let store = TestStore::sqlite();
    let foreign = open(&store).await;
    foreign.write("cells").await.unwrap().commit().await.unwrap();
    foreign.close().await;
    let mut foreign_database = fs::read(store.folder().join("store.db")).unwrap();
    foreign_database[68..72].copy_from_slice(b"Else");

    for contents in [b"x".to_vec(), b"name,amount\n".repeat(500), foreign_database] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("precious");
        fs::write(&path, &contents).unwrap();
        let refusal = Store::open(&Location::Sqlite(path.clone()), SCHEMA).await.unwrap_err();
        assert!(refusal.is(codes::STORE_CORRUPT), "{refusal}");
        assert!(fs::read(&path).unwrap() == contents);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_a_stores_files() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::Sqlite(folder.path().join("new/store.db")), SCHEMA).await.unwrap();
    insert(&store, 1, "cells").await.unwrap();
    for name in ["new", "new/store.db", "new/store.db-wal", "new/store.db-shm"] {
        assert_eq!(folder.path().join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_store_serves_again_by_itself_after_postgres_restarts() {
    let Some(cluster) = Cluster::start() else { return };
    let test_store = TestStore::in_cluster(&cluster).await;
    let store = open(&test_store).await;
    insert(&store, 1, "cells").await.unwrap();

    cluster.stop();
    let refusal = Store::open(test_store.location(), SCHEMA).await.unwrap_err();
    assert!(refusal.is(codes::STORE_UNAVAILABLE) && refusal.retry_after().is_some(), "{refusal}");
    cluster.resume();

    let attempt = async || numbers(&store).await.inspect_err(|error| assert!(error.is(codes::STORE_UNAVAILABLE))).ok();
    assert_eq!(eventually("the store", attempt).await, [1]);
}
