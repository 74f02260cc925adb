//! Compares short texts that are in no index, such as a few labels with the words of a question.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use cabinet_bert::Encoder;

/// Labels come again and again, so the vectors of this many texts of up to this length are kept: about 6 MiB.
const MOST_KEPT: usize = 4_096;
const LONGEST_KEPT: usize = 200;

#[derive(Default)]
pub(super) struct Phrases {
    kept: Mutex<HashMap<String, Arc<[f32]>>>,
}

impl Phrases {
    /// For each phrase, its similarity to each label. A text that the model cannot read is like no other.
    pub(super) fn likeness(&self, model: &Encoder, phrases: &[String], labels: &[String]) -> io::Result<Vec<Vec<f32>>> {
        let vectors = self.vectors(model, phrases.iter().chain(labels).map(String::as_str).collect())?;
        let [phrases, labels] =
            [phrases, labels].map(|texts| Vec::from_iter(texts.iter().map(|text| vectors.get(text.as_str()))));
        let compare = |phrase: Option<&Arc<[f32]>>, label: Option<&Arc<[f32]>>| {
            phrase.zip(label).map_or(0.0, |(phrase, label)| model.compare(phrase, label).clamp(0.0, 1.0))
        };
        Ok(phrases.iter().map(|&phrase| labels.iter().map(|&label| compare(phrase, label)).collect()).collect())
    }

    fn vectors<'a>(&self, model: &Encoder, mut texts: Vec<&'a str>) -> io::Result<HashMap<&'a str, Arc<[f32]>>> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let mut vectors: HashMap<_, _> =
            texts.iter().filter_map(|&text| Some((text, kept().get(text)?.clone()))).collect();
        texts.retain(|text| !vectors.contains_key(text) && model.can_read(text));
        texts.sort_unstable();
        texts.dedup();
        for (&text, vector) in texts.iter().zip(model.vectors(&texts)?) {
            let (vector, mut kept) = (Arc::<[f32]>::from(vector), kept());
            if kept.len() == MOST_KEPT {
                kept.clear();
            }
            if text.len() <= LONGEST_KEPT {
                kept.insert(text.to_owned(), vector.clone());
            }
            vectors.insert(text, vector);
        }
        Ok(vectors)
    }
}
