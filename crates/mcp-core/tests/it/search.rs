//! Keyword search, on both back ends.

use std::future::ready;

use mcp_core::search::{self, Document, Embeddings, Index, Mode, Query, Ranking, Settings};
use mcp_core::store::{Schema, Store};
use mcp_core::testing::TestStore;
use mcp_core::{codes, on_both_back_ends};

on_both_back_ends!(
    queries_are_plain_text,
    a_write_is_found_at_once_from_elsewhere_unless_undone,
    the_order_is_the_same_however_and_wherever_the_index_grew,
    a_removed_document_leaves_no_row_behind,
    a_filter_is_asked_until_enough_pass,
    writers_in_different_scopes_lose_nothing,
);

/// An index with connections and caches of its own, as another process would have.
pub(crate) struct Notes {
    pub(crate) store: Store,
    pub(crate) index: Index,
}

impl Notes {
    pub(crate) async fn with(store: &TestStore, settings: &Settings) -> Self {
        let schema = Schema { server: "notes", prefix: "notes", parts: &[search::MIGRATIONS] };
        let store = Store::open(store.location(), schema).await.unwrap();
        Self { index: Index::open(&store, settings).await.unwrap(), store }
    }

    pub(crate) async fn open(store: &TestStore) -> Self {
        Self::with(store, &Settings::new(Embeddings::Off)).await
    }

    pub(crate) async fn put(&self, first_id: i64, texts: &[impl AsRef<str>]) {
        let documents: Vec<_> = (first_id..).zip(texts).map(|(id, text)| Document::new(id, text.as_ref())).collect();
        let mut transaction = self.store.write(&format!("from {first_id}")).await.unwrap();
        self.index.put(&mut transaction, "notes", &documents).await.unwrap();
        transaction.commit().await.unwrap();
    }

    pub(crate) async fn remove(&self, ids: &[i64]) {
        let mut transaction = self.store.write("removals").await.unwrap();
        self.index.remove(&mut transaction, "notes", ids).await.unwrap();
        transaction.commit().await.unwrap();
    }

    pub(crate) async fn ranking(&self, query: &str) -> Ranking {
        self.index.search(&Query::new("notes", query)).await.unwrap()
    }

    pub(crate) async fn find(&self, query: &str) -> Vec<i64> {
        self.ranking(query).await.hits.iter().map(|hit| hit.id).collect()
    }

    pub(crate) async fn count(&self, sql: &str) -> i64 {
        self.store.read().await.unwrap().scalar(sql, &[]).await.unwrap()
    }
}

fn varied_texts(count: usize) -> Vec<String> {
    let text = |number: usize| format!("note n{number} kind{} {}", number % 7, "colour ".repeat(number % 5));
    (0..count).map(text).collect()
}

async fn queries_are_plain_text(store: TestStore) {
    let notes = Notes::open(&store).await;
    let texts = [
        "The C++ build needs cmake",
        "Never run rm -rf in \"prod\" AND staging",
        "parseConfig rejects tabs",
        "Le café est fermé",
        "数据库连接池必须在测试后关闭",
        "Migrations were running\0slowly",
        "The C build, what's left of it",
    ];
    notes.put(0, &texts).await;
    let cases: &[(&str, &[i64])] = &[
        ("C++", &[0]),
        ("rm -rf", &[1]),
        ("\"prod", &[1]),
        ("AND", &[1]),
        ("what's", &[6]),
        ("parse config", &[2]),
        ("PARSECONFIG", &[2]),
        ("cafe ferme", &[3]),
        ("连接池", &[4]),
        ("池", &[4]),
        ("migration slowly\0", &[5]),
        ("medieval poetry", &[]),
        ("* ( %", &[]),
    ];
    for (query, expected) in cases {
        assert_eq!(notes.find(query).await, *expected, "{query}");
    }
    assert_eq!(notes.ranking("build").await.mode, Mode::Keyword);
    assert_eq!(notes.index.search(&Query::new("elsewhere", "build")).await.unwrap().hits, []);
    let too_long = Query::new("notes", "x".repeat(search::MAX_QUERY_CHARS + 1));
    assert!(notes.index.search(&too_long).await.unwrap_err().is(codes::TOO_LARGE));
}

async fn a_write_is_found_at_once_from_elsewhere_unless_undone(store: TestStore) {
    let (writer, reader) = (Notes::open(&store).await, Notes::open(&store).await);
    // Ids that go down as well as up, and enough of them to make and merge segments.
    for (number, text) in (0..).zip(varied_texts(200)) {
        let id = if number % 3 == 0 { -number } else { number };
        writer.put(id, &[text]).await;
        assert_eq!(reader.find(&format!("n{number}")).await, [id]);
    }
    for id in [1, 199] {
        writer.put(id, &[format!("rewritten{id}")]).await;
        assert_eq!(reader.find(&format!("rewritten{id}")).await, [id]);
        assert_eq!(reader.find(&format!("n{id}")).await, [0; 0]);
    }
    let mut undone = writer.store.write("notes").await.unwrap();
    writer.index.put(&mut undone, "notes", &[Document::new(500, "phantom")]).await.unwrap();
    drop(undone);
    assert_eq!(writer.find("phantom").await, [0; 0]);
}

async fn the_order_is_the_same_however_and_wherever_the_index_grew(store: TestStore) {
    let texts = varied_texts(700);
    let reference_store = TestStore::sqlite();
    let (at_once, in_pieces) = (Notes::open(&reference_store).await, Notes::open(&store).await);
    at_once.put(0, &texts[..650]).await;
    for (number, piece) in (0..).zip(texts.chunks(35)) {
        in_pieces.put(number * 35, piece).await;
    }
    in_pieces.remove(&Vec::from_iter(650..700)).await;
    for query in ["kind3 colour", "note", "n17 kind2"] {
        let expected = at_once.ranking(query).await;
        assert!(expected.hits.len() > 90 && expected.hits.len() <= search::MAX_HITS);
        assert_eq!(in_pieces.ranking(query).await, expected, "{query}");
    }
}

async fn a_removed_document_leaves_no_row_behind(store: TestStore) {
    let notes = Notes::open(&store).await;
    notes.put(0, &varied_texts(150)).await;
    notes.put(150, &["a fresh note"]).await;
    let index_size = "SELECT CAST(SUM(length(postings)) AS BIGINT) FROM notes_search_pages";
    let size_before = notes.count(index_size).await;
    assert_eq!(notes.find("n7 fresh").await.len(), 2);

    notes.remove(&[7, 150, 999]).await;
    assert_eq!(notes.find("n7 fresh").await, [0; 0]);
    assert_eq!(notes.find("n8").await, [8]);
    assert!(notes.count(index_size).await < size_before);

    notes.remove(&Vec::from_iter(0..150)).await;
    for table in ["documents", "fresh", "segments", "pages"] {
        assert_eq!(notes.count(&format!("SELECT COUNT(*) FROM notes_search_{table}")).await, 0, "{table}");
    }
}

async fn a_filter_is_asked_until_enough_pass(store: TestStore) {
    let notes = Notes::open(&store).await;
    notes.put(0, &vec!["the same note"; 3_000]).await;
    let passing = |ids: Vec<i64>| ready(Ok(ids.into_iter().filter(|id| id % 500 == 0).collect()));
    let ranking = notes.index.search_where(&Query::new("notes", "note").best(5), passing).await.unwrap();
    assert_eq!(Vec::from_iter(ranking.hits.iter().map(|hit| hit.id)), [2_500, 2_000, 1_500, 1_000, 500]);
}

async fn writers_in_different_scopes_lose_nothing(store: TestStore) {
    let write = async |writer: i64| {
        let notes = Notes::open(&store).await;
        for piece in 0..20 {
            notes.put(writer * 1_000 + piece * 7, &vec![format!("writer{writer}"); 7]).await;
            assert_eq!(notes.find(&format!("writer{writer}")).await.len() as i64, (piece + 1) * 7);
        }
    };
    futures_util::future::join_all((0..4).map(write)).await;
    let reader = Notes::open(&store).await;
    for writer in 0..4 {
        assert_eq!(reader.find(&format!("writer{writer}")).await.len(), 140);
    }
}
