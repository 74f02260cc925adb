//! The cross-encoder, against the scores of another implementation: onnxruntime, in xtask/python/reranker.py.

use mcp_core::search::{Embeddings, Reranker, Settings};
use mcp_core::testing::TestStore;
use mcp_core::{Health, codes};

use crate::search_by_meaning::{Tensor, write_model};

const WORDS: [&str; 9] = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "car", "dog", "tea", "why"];
const WIDTH: usize = 32;

/// Writes a cross-encoder of two layers whose weights are arbitrary, so that each of them bears on a score.
fn toy_reranker(store: &TestStore) -> Reranker {
    let mut shapes = Vec::new();
    for (table, rows) in [("word", WORDS.len()), ("position", 16), ("token_type", 2)] {
        shapes.push((format!("bert.embeddings.{table}_embeddings.weight"), vec![rows, WIDTH]));
    }
    let mut add = |name: String, shape: Vec<usize>| {
        shapes.extend([(format!("{name}.bias"), vec![shape[0]]), (format!("{name}.weight"), shape)]);
    };
    add("bert.embeddings.LayerNorm".into(), vec![WIDTH]);
    for layer in ["bert.encoder.layer.0", "bert.encoder.layer.1"] {
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            add(format!("{layer}.attention.{part}"), vec![WIDTH, WIDTH]);
        }
        for part in ["intermediate.dense", "output.dense"] {
            add(format!("{layer}.{part}"), vec![WIDTH, WIDTH]);
        }
        for part in ["attention.output", "output"] {
            add(format!("{layer}.{part}.LayerNorm"), vec![WIDTH]);
        }
    }
    add("bert.pooler.dense".into(), vec![WIDTH, WIDTH]);
    add("classifier".into(), vec![1, WIDTH]);
    let mut state = 1_u32;
    let tensors = shapes.into_iter().map(|(name, shape)| -> Tensor {
        let centre = if name.ends_with("LayerNorm.weight") { 1.0 } else { 0.0 };
        let mut draw = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            centre + ((state >> 16) as f32 / 65_536.0 - 0.5) * 0.6
        };
        let values = (0..shape.iter().product::<usize>()).map(|_| draw()).collect();
        (name, shape, values)
    });
    let folder = write_model(&store.folder().join("toy"), &WORDS, tensors.collect(), (2, 2));
    Reranker::new(&Settings::default().with_reranker_dir(folder)).unwrap()
}

async fn assert_scores(reranker: &Reranker, question: &str, expected: &[(&str, f32)], tolerance: f32) {
    let texts = expected.iter().map(|(text, _)| (*text).to_owned()).collect();
    let scores = reranker.scores(question, texts).await.unwrap().unwrap();
    assert_eq!(scores.len(), expected.len());
    let is_near = scores.iter().zip(expected).all(|(score, (_, reference))| (score - reference).abs() < tolerance);
    assert!(is_near, "{scores:?} are not those of {expected:?}");
}

#[tokio::test]
async fn pairs_score_as_in_another_implementation_alone_and_together() {
    let store = TestStore::sqlite();
    let reranker = toy_reranker(&store);
    let expected =
        [("dog", 0.032), ("tea tea dog car", -0.459), ("car", -0.164), ("why tea dog dog dog tea car why", -0.813)];
    assert_scores(&reranker, "why car", &expected, 0.03).await;
    assert_scores(&reranker, "why car", &expected.repeat(20), 0.03).await;
    assert_scores(&reranker, "why car", &expected[1..2], 0.03).await;
    assert_scores(&reranker, "why car", &[], 0.03).await;
    assert_eq!(reranker.check().await.status, Health::Ok);
}

#[tokio::test]
async fn what_does_not_fit_is_cut_off_and_another_script_is_not_scored() {
    let store = TestStore::sqlite();
    let reranker = toy_reranker(&store);
    let scores =
        reranker.scores(&"why ".repeat(50), vec!["dog ".repeat(7), "dog ".repeat(500)]).await.unwrap().unwrap();
    assert_eq!(scores[0], scores[1]);
    assert_eq!(reranker.scores("почему", vec!["dog".into()]).await.unwrap(), None);
}

#[tokio::test]
async fn without_a_usable_model_there_are_no_scores() {
    let store = TestStore::sqlite();
    let off = Reranker::new(&Settings::new(Embeddings::Off)).unwrap();
    assert_eq!(off.scores("why", vec!["dog".into()]).await.unwrap(), None);

    let refusal = Reranker::new(&Settings::default().with_reranker_dir(store.folder().to_owned())).unwrap_err();
    assert!(refusal.is(codes::INVALID_SETTINGS) && refusal.to_string().contains("config.json"));

    let damaged = toy_reranker(&store);
    std::fs::write(store.folder().join("toy/model.safetensors"), "").unwrap();
    assert_eq!(damaged.scores("why", vec!["dog".into()]).await.unwrap(), None);
    assert_eq!(damaged.check().await.status, Health::Failed);
}

#[tokio::test]
async fn the_real_model_scores_as_in_another_implementation() {
    if std::env::var_os("CI").is_none() {
        return eprintln!("Set CI=true to fetch the cross-encoder and test with it.");
    }
    let expected = [
        ("The café closed because its rent had doubled.", 8.894),
        ("The café opens at nine on weekdays.", -3.111),
        ("Glaciers carve deep valleys as they move.", -11.031),
    ];
    // The weights are rounded to 8 bits, or to 7 on some processors.
    assert_scores(&Reranker::new(&Settings::new(Embeddings::On)).unwrap(), "Why did the café close?", &expected, 0.4)
        .await;
}
