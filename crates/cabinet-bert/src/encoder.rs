//! A sentence model: text in, unit vectors out.

use std::io;
use std::path::Path;

use crate::network::{Network, Wanted, Window, add, dot};
use crate::tokenizer::Tokenizer;

/// The most tokens read at once. Sentence models are trained on no more, and attention's cost grows with its square.
const WINDOW: usize = 256;

/// A BERT whose states are averaged.
pub struct Encoder {
    /// Bytes from all over the weights, which tell two models apart.
    pub sample: Vec<u8>,
    /// The cosine of texts that have nothing to do with each other: near 0 for some models, and 0.7 for others.
    baseline: f32,
    network: Network,
    tokenizer: Tokenizer,
}

impl Encoder {
    /// Loads the model whose [`FILES`](crate::FILES) are in `folder`.
    pub fn load(folder: &Path) -> io::Result<Self> {
        let (config, tokenizer, mut weights) = crate::open(folder)?;
        let sample = weights.sample()?;
        let mut model = Self { sample, baseline: 0.0, network: Network::load(config, weights)?, tokenizer };
        model.baseline = model.measure_baseline()?;
        Ok(model)
    }

    /// The length of a vector.
    pub fn width(&self) -> usize {
        self.network.config.hidden_size
    }

    /// Whether enough of `text` is in a script that the model knows for its vector to mean something.
    pub fn can_read(&self, text: &str) -> bool {
        self.tokenizer.can_read(text)
    }

    /// For each text, a vector for each of its windows, so that a long text is found by its end too.
    pub fn window_vectors(&self, texts: &[&str]) -> io::Result<Vec<Vec<Vec<f32>>>> {
        let (mut windows, mut counts) = (Vec::new(), Vec::new());
        for text in texts {
            let tokens = self.tokenizer.tokens(text)?;
            let size = tokens.len().div_ceil(tokens.len().div_ceil(self.room()).max(1)).max(1);
            counts.push(tokens.len().div_ceil(size));
            windows.extend(tokens.chunks(size).map(|window| self.framed(window)));
        }
        let mut vectors = self.embed(&windows)?.into_iter();
        Ok(counts.into_iter().map(|count| vectors.by_ref().take(count).collect()).collect())
    }

    /// One vector for each text, for as much of it as fits a window.
    pub fn vectors(&self, texts: &[&str]) -> io::Result<Vec<Vec<f32>>> {
        let opening = |text: &&str| {
            let tokens = self.tokenizer.tokens(text)?;
            Ok(self.framed(&tokens[..tokens.len().min(self.room())]))
        };
        self.embed(&texts.iter().map(opening).collect::<io::Result<Vec<_>>>()?)
    }

    /// Puts a cosine on a scale that all models share: about 0 for unrelated texts, and 1 for the same meaning.
    pub fn similarity(&self, cosine: f32) -> f32 {
        (cosine - self.baseline) / (1.0 - self.baseline)
    }

    /// The [similarity](Self::similarity) of two of the model's vectors.
    pub fn compare(&self, left: &[f32], right: &[f32]) -> f32 {
        self.similarity(dot(left, right))
    }

    fn room(&self) -> usize {
        WINDOW.min(self.network.config.max_position_embeddings) - 2
    }

    fn framed(&self, tokens: &[u32]) -> Window {
        let tokens = [&[self.tokenizer.first], tokens, &[self.tokenizer.separator]].concat();
        Window { second_segment: tokens.len(), tokens }
    }

    /// The mean of each window's states, at unit length.
    fn embed(&self, windows: &[Window]) -> io::Result<Vec<Vec<f32>>> {
        let unit = |sum: &[f32]| {
            let length = dot(sum, sum).sqrt().max(f32::MIN_POSITIVE);
            sum.iter().map(|value| value / length).collect()
        };
        Ok(self.network.read(windows, Wanted::Sum)?.chunks(self.width()).map(unit).collect())
    }

    fn measure_baseline(&self) -> io::Result<f32> {
        let mean_of = |texts: [&str; 3]| {
            let mut sum = vec![0.0; self.width()];
            self.vectors(&texts)?.iter().for_each(|vector| add(&mut sum, vector));
            io::Result::Ok(Vec::from_iter(sum.iter().map(|value| value / 3.0)))
        };
        let questions = mean_of(["why does bread rise", "train times to the coast", "how to fix a compiler warning"])?;
        let statements = mean_of([
            "The orchestra rehearses on Monday evenings.",
            "Interest rates were left unchanged this quarter.",
            "Glaciers carve deep valleys as they move.",
        ])?;
        Ok(dot(&questions, &statements).min(0.95))
    }
}
