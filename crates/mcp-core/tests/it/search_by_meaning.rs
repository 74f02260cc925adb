//! Hybrid search: with a toy model that the tests make, and with the real one where `CI` is set.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use mcp_core::search::{Coverage, Embeddings, Index, Mode, Settings};
use mcp_core::testing::{TestStore, eventually};
use mcp_core::{Health, codes, now, on_both_back_ends, params};
use serde_json::json;

use crate::search::Notes;

on_both_back_ends!(
    a_text_is_found_by_meaning_even_at_its_end,
    a_script_that_the_model_cannot_read_is_searched_by_keyword,
    documents_are_embedded_in_the_background,
    the_backlog_is_counted_and_embedded_on_demand,
    another_model_embeds_everything_again,
    what_is_added_after_an_import_is_found_by_meaning,
    only_the_holder_of_the_lease_embeds_until_it_runs_out,
);

const WIDTH: usize = 32;
const SYNONYMS: [[&str; 2]; 3] = [["car", "automobile"], ["dog", "hound"], ["tea", "brew"]];

/// Writes a BERT whose one layer does nothing, and in which the two words of each pair have the same vector.
fn toy_model(folder: &Path, pairs: &[[&str; 2]]) -> PathBuf {
    let words: Vec<_> = ["[CLS]", "[SEP]", "[UNK]"].iter().chain(pairs.as_flattened()).copied().collect();
    let mut word_rows = vec![0.0; words.len() * WIDTH];
    (0..2 * pairs.len()).for_each(|word| word_rows[(3 + word) * WIDTH + word / 2] = 1.0);
    let filled =
        |name: String, shape: &[usize], value: f32| (name, shape.to_vec(), vec![value; shape.iter().product()]);
    let mut tensors = vec![
        ("embeddings.word_embeddings.weight".to_owned(), vec![words.len(), WIDTH], word_rows),
        filled("embeddings.position_embeddings.weight".into(), &[16, WIDTH], 0.0),
        filled("embeddings.token_type_embeddings.weight".into(), &[1, WIDTH], 0.0),
    ];
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        tensors.push(filled(format!("{norm}.LayerNorm.weight"), &[WIDTH], 1.0));
        tensors.push(filled(format!("{norm}.LayerNorm.bias"), &[WIDTH], 0.0));
    }
    let attention = ["self.query", "self.key", "self.value", "output.dense"].map(|part| format!("attention.{part}"));
    for dense in attention.iter().map(String::as_str).chain(["intermediate.dense", "output.dense"]) {
        tensors.push(filled(format!("encoder.layer.0.{dense}.weight"), &[WIDTH, WIDTH], 0.0));
        tensors.push(filled(format!("encoder.layer.0.{dense}.bias"), &[WIDTH], 0.0));
    }
    write_model(folder, &words, tensors, (1, 1))
}

/// A name, a shape and the values.
pub(crate) type Tensor = (String, Vec<usize>, Vec<f32>);

pub(crate) fn write_model(
    folder: &Path,
    words: &[&str],
    tensors: Vec<Tensor>,
    (layers, segments): (u8, u8),
) -> PathBuf {
    let (mut header, mut data) = (json!({}), Vec::new());
    for (name, shape, values) in tensors {
        let start = data.len();
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        header[name] = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string().into_bytes();
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": WIDTH,
        "num_attention_heads": 2, "num_hidden_layers": layers, "max_position_embeddings": 16,
        "type_vocab_size": segments, "vocab_size": words.len(), "layer_norm_eps": 1e-12,
    });
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("vocab.txt"), words.join("\n")).unwrap();
    fs::write(folder.join("model.safetensors"), [(header.len() as u64).to_le_bytes().to_vec(), header, data].concat())
        .unwrap();
    folder.to_owned()
}

async fn with_toy_model(store: &TestStore, embeddings: Embeddings) -> Notes {
    let folder = toy_model(&store.folder().join("toy"), &SYNONYMS);
    Notes::with(store, &Settings::new(embeddings).with_model_dir(folder)).await
}

async fn a_text_is_found_by_meaning_even_at_its_end(store: TestStore) {
    let notes = with_toy_model(&store, Embeddings::On).await;
    assert_eq!(notes.ranking("automobile").await.mode, Mode::Hybrid);
    notes.put(0, &["my car", &("tea ".repeat(28) + &"dog ".repeat(9)), "zebra", " "]).await;
    assert_eq!(notes.find("automobile").await, [0]);
    assert_eq!(notes.find("hound").await, [1]);
    assert_eq!(notes.find("zebra").await, [2]);
    assert_eq!(notes.find("poetry").await, [0; 0]);

    notes.put(0, &["now a dog"]).await;
    notes.remove(&[1]).await;
    assert_eq!(notes.find("automobile").await, [0; 0]);
    assert_eq!(notes.find("hound").await, [0]);
}

async fn a_script_that_the_model_cannot_read_is_searched_by_keyword(store: TestStore) {
    let notes = with_toy_model(&store, Embeddings::On).await;
    notes.put(0, &["数据库连接池必须关闭", "今天的天气很好", "тесты зависают", "新しいcarを買う", "🚀"]).await;
    let cases: [(&str, &[i64]); 4] = [("连接池", &[0]), ("средневековая поэзия", &[]), ("🚀", &[4]), ("🐈", &[])];
    for (query, expected) in cases {
        assert_eq!(notes.ranking(query).await.mode, Mode::Keyword, "{query}");
        assert_eq!(notes.find(query).await, expected, "{query}");
    }
    assert_eq!(notes.find("automobile").await, [3]);
}

async fn documents_are_embedded_in_the_background(store: TestStore) {
    let notes = with_toy_model(&store, Embeddings::Auto).await;
    notes.put(0, &vec!["tea"; 100]).await;
    let waiting = "SELECT COUNT(*) FROM notes_search_documents WHERE model NOT LIKE 'toy@%'";
    eventually("the vectors", async || (notes.count(waiting).await == 0).then_some(())).await;
    assert_eq!(notes.find("brew").await.len(), 100);

    Notes::open(&store).await.put(100, &["a car"]).await;
    assert_eq!(notes.find("car").await, [100]);
    eventually("another writer's row", async || (notes.find("automobile").await == [100]).then_some(())).await;
}

async fn the_backlog_is_counted_and_embedded_on_demand(store: TestStore) {
    let writer = Notes::open(&store).await;
    writer.put(0, &vec!["tea"; 100]).await;
    assert_eq!(writer.index.coverage(None).await.unwrap(), None);
    let index = with_toy_model(&store, Embeddings::Auto).await.index;
    assert_eq!(index.coverage(None).await.unwrap(), Some(Coverage { embedded: 0, total: 100 }));
    assert_eq!(index.coverage(Some("other")).await.unwrap(), Some(Coverage { embedded: 0, total: 0 }));
    assert!(index.check().await.detail.contains("100 of 100 texts are not embedded"));

    let last = std::sync::Mutex::new((0, 0));
    index.embed_waiting(&|done, total| *last.lock().unwrap() = (done, total)).await.unwrap();
    assert_eq!(last.into_inner().unwrap(), (100, 100));
    assert_eq!(index.check().await.status, Health::Ok);
}

#[tokio::test]
async fn phrases_are_compared_with_labels_by_meaning() {
    let store = TestStore::sqlite();
    let (phrases, labels) = (["hound", "чай", "car"].map(String::from), ["car", "dog"].map(String::from));
    assert_eq!(Notes::open(&store).await.index.likeness(&phrases, &labels).await.unwrap(), None);
    let index = with_toy_model(&store, Embeddings::Auto).await.index;
    for _ in ["new", "kept"] {
        let likeness = index.likeness(&phrases, &labels).await.unwrap().unwrap();
        assert_eq!(Vec::from_iter(likeness.concat().iter().map(|value| value.round())), [0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    }
}

async fn another_model_embeds_everything_again(store: TestStore) {
    let first = with_toy_model(&store, Embeddings::On).await;
    first.put(0, &["car", "dog"]).await;
    assert_eq!(first.find("automobile").await, [0]);

    let folder = toy_model(&store.folder().join("other/toy"), &[["dog", "automobile"]]);
    let second = Notes::with(&store, &Settings::new(Embeddings::On).with_model_dir(folder)).await;
    assert_eq!(second.find("automobile").await, [1]);
}

async fn what_is_added_after_an_import_is_found_by_meaning(store: TestStore) {
    let original = with_toy_model(&store, Embeddings::On).await;
    for id in 0..3 {
        original.put(id, &["car"]).await;
        original.find("automobile").await;
    }
    let mut export = Vec::new();
    original.store.export(&mut export).await.unwrap();

    let elsewhere = store.another().await;
    let copy = with_toy_model(&elsewhere, Embeddings::On).await;
    copy.store.import(export.as_slice(), &[]).await.unwrap();
    assert_eq!(copy.find("automobile").await.len(), 3);
    copy.put(3, &["dog"]).await;
    assert_eq!(copy.find("hound").await, [3]);
}

async fn only_the_holder_of_the_lease_embeds_until_it_runs_out(store: TestStore) {
    let notes = with_toy_model(&store, Embeddings::On).await;
    let expiry = now() + TimeDelta::seconds(2);
    let mut transaction = notes.store.write("lease").await.unwrap();
    transaction.execute("INSERT INTO notes_search_lease VALUES (1, 7, $1, 1)", params![expiry]).await.unwrap();
    transaction.commit().await.unwrap();
    notes.put(0, &["car"]).await;
    assert_eq!(notes.find("automobile").await, [0]);
    assert!(now() >= expiry);
}

#[tokio::test]
async fn a_missing_model_is_refused_and_a_damaged_one_leaves_keyword_search() {
    let store = TestStore::sqlite();
    let notes = with_toy_model(&store, Embeddings::On).await;
    let refusal = Index::open(&notes.store, &Settings::default().with_model_dir(store.folder().to_owned())).await;
    assert!(refusal.unwrap_err().is(codes::INVALID_SETTINGS));

    let weights = store.folder().join("toy/model.safetensors");
    let whole = fs::read(&weights).unwrap();
    fs::write(&weights, &whole[..whole.len() / 2]).unwrap();
    notes.put(0, &["car"]).await;
    let ranking = notes.ranking("car").await;
    assert_eq!((ranking.mode, ranking.hits.len()), (Mode::Keyword, 1));
    assert_eq!(notes.index.check().await.status, Health::Failed);

    fs::write(&weights, whole).unwrap();
    eventually("a later try", async || (notes.find("automobile").await == [0]).then_some(())).await;
}

#[tokio::test]
async fn the_real_model_finds_paraphrases_and_nothing_unrelated() {
    if std::env::var_os("CI").is_none() {
        return eprintln!("Set CI=true to fetch the embedding model and test with it.");
    }
    let store = TestStore::sqlite();
    let notes = Notes::with(&store, &Settings::new(Embeddings::On)).await;
    let pairs = [
        ("The image resizer runs out of memory on files over 50 MB", "OOM crash with big pictures"),
        ("Stripe webhooks arrive twice, so handlers must be idempotent", "duplicate payment events"),
        ("Secrets live in Vault, never in the repository", "where are credentials kept"),
        ("The car needs new tyres before winter", "automobile maintenance"),
    ];
    notes.put(0, &pairs.map(|(text, _)| text)).await;
    for (id, (_, query)) in (0..).zip(pairs) {
        assert_eq!(notes.find(query).await.first(), Some(&id), "{query}");
    }
    let unrelated = notes.ranking("medieval French poetry").await;
    assert_eq!((unrelated.mode, unrelated.hits.len()), (Mode::Hybrid, 0));
}
