//! A sentence model: text in, unit vectors out.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use rayon::prelude::*;
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

use crate::{
    neural::{
        bert::{Bert, Config, add},
        weights::Weights,
    },
    system::digest,
};

/// What a model's folder holds.
pub(super) const FILES: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];

/// The most tokens read at once. Sentence models are trained on no more, and attention's cost grows with its square.
const WINDOW: usize = 256;

/// Short texts are run together, up to this many tokens, since reading the weights is much of what they cost.
const PASS_TOKENS: usize = 128;

pub(super) struct Encoder {
    /// Stored with each vector. It differs between models whose folders have the same name.
    pub(super) name: String,
    /// The cosine of texts that have nothing to do with each other: near 0 for some models, and 0.7 for others.
    pub(super) baseline: f32,
    bert: Bert,
    normalizer: normalizers::Bert,
    pieces: WordPiece,
    first_and_last: [u32; 2],
    unknown: u32,
    /// An English model can spell out Russian or Chinese, but finds all such texts alike.
    reads_only_latin: bool,
}

impl Encoder {
    pub(super) fn load(folder: &Path) -> io::Result<Self> {
        let [config, vocabulary, weights] = FILES.map(|file| folder.join(file));
        let config: Config = serde_json::from_slice(&fs::read(config)?)?;
        let vocabulary: HashMap<_, _> = fs::read_to_string(vocabulary)?.lines().map(String::from).zip(0..).collect();
        let fits = vocabulary.values().all(|&token| (token as usize) < config.vocab_size);
        let [Some(&first), Some(&last), Some(&unknown)] =
            ["[CLS]", "[SEP]", "[UNK]"].map(|token| vocabulary.get(token))
        else {
            return Err(io::Error::other("vocab.txt is not a BERT vocabulary"));
        };
        if !fits || config.max_position_embeddings < 3 {
            return Err(io::Error::other("vocab.txt and config.json do not belong together"));
        }
        let is_uncased = !vocabulary.contains_key("The");
        let reads_only_latin = 5 * vocabulary.keys().filter(|piece| !piece.is_ascii()).count() < vocabulary.len();
        let mut weights = Weights::open(&weights)?;
        let folder_name = folder.file_name().unwrap_or_default().display();
        let mut model = Self {
            name: format!("{folder_name}@{}", &digest::sha256_hex(weights.sample()?)[..8]),
            baseline: 0.0,
            bert: Bert::load(config, weights)?,
            normalizer: normalizers::Bert::new(BertOptions { lowercase: is_uncased, strip_accents: is_uncased }),
            pieces: WordPiece::from_vocab(vocabulary, WordPieceOptions::default()),
            first_and_last: [first, last],
            unknown,
            reads_only_latin,
        };
        model.baseline = model.measure_baseline()?;
        Ok(model)
    }

    pub(super) fn width(&self) -> usize {
        self.bert.config.hidden_size
    }

    /// For each text, a vector for each of its windows, so that a long text is found by its end too.
    pub(super) fn vectors(&self, texts: &[&str]) -> io::Result<Vec<Vec<Vec<f32>>>> {
        let (mut passes, mut counts) = (Vec::<Vec<_>>::new(), Vec::new());
        for text in texts {
            let tokens = self.tokens(text)?;
            let size = tokens.len().div_ceil(tokens.len().div_ceil(self.room()).max(1)).max(1);
            counts.push(tokens.len().div_ceil(size));
            for window in tokens.chunks(size).map(|window| self.framed(window)) {
                match passes.last_mut() {
                    Some(pass) if pass.iter().chain([&window]).map(Vec::len).sum::<usize>() <= PASS_TOKENS => {
                        pass.push(window)
                    }
                    _ => passes.push(vec![window]),
                }
            }
        }
        let embedded: Vec<_> = passes.par_iter().map(|pass| self.embed(pass)).collect::<io::Result<_>>()?;
        let mut vectors = embedded.into_iter().flatten();
        Ok(counts.into_iter().map(|count| vectors.by_ref().take(count).collect()).collect())
    }

    /// Whether enough of `text` is in a script that the model knows for its vector to mean something.
    pub(super) fn can_read(&self, text: &str) -> bool {
        let letters = text.chars().filter(|character| character.is_alphanumeric());
        let balance = |letter: char| if self.knows(letter) { 1 } else { -(letter.len_utf8() as i64) };
        letters.map(balance).sum::<i64>() > 0
    }

    /// One vector, for as much of `text` as fits a window.
    pub(super) fn vector(&self, text: &str) -> io::Result<Vec<f32>> {
        let tokens = self.tokens(text)?;
        Ok(self.embed(&[self.framed(&tokens[..tokens.len().min(self.room())])])?.concat())
    }

    fn room(&self) -> usize {
        WINDOW.min(self.bert.config.max_position_embeddings) - self.first_and_last.len()
    }

    fn knows(&self, character: char) -> bool {
        !self.reads_only_latin
            || !character.is_alphabetic()
            || matches!(character, ..'\u{250}' | '\u{1e00}'..'\u{1f00}')
    }

    /// What the model does not know is left out: it would make unrelated texts seem alike.
    fn tokens(&self, text: &str) -> io::Result<Vec<u32>> {
        let mut known = String::with_capacity(text.len());
        for character in text.chars() {
            match character {
                _ if !self.knows(character) => known.push(' '),
                // BERT takes each Chinese character for a word.
                '\u{3400}'..='\u{9fff}' => known.extend([' ', character, ' ']),
                _ => known.push(character),
            }
        }
        let (text, _) = self.normalizer.normalize(&known).map_err(io::Error::other)?;
        let mut tokens = Vec::new();
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(io::Error::other)? {
            self.pieces.encode_with_offsets(word, &mut |_, token| tokens.push(token)).map_err(io::Error::other)?;
        }
        tokens.retain(|&token| token != self.unknown);
        Ok(tokens)
    }

    fn framed(&self, tokens: &[u32]) -> Vec<u32> {
        let [first, last] = self.first_and_last;
        [&[first], tokens, &[last]].concat()
    }

    /// The mean of each window's states, at unit length.
    fn embed(&self, windows: &[Vec<u32>]) -> io::Result<Vec<Vec<f32>>> {
        let states = self.bert.states(windows)?;
        let mut rows = states.chunks(self.width());
        let pooled = windows.iter().map(|window| {
            let mut sum = vec![0.0; self.width()];
            rows.by_ref().take(window.len()).for_each(|row| add(&mut sum, row));
            let length = dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
            sum.iter().map(|value| value / length).collect()
        });
        Ok(pooled.collect())
    }

    fn measure_baseline(&self) -> io::Result<f32> {
        let mean_of = |texts: [&str; 3]| {
            let mut sum = vec![0.0; self.width()];
            texts.iter().try_for_each(|text| self.vector(text).map(|vector| add(&mut sum, &vector)))?;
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

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
