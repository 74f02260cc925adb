//! A model that reads a question together with a text, and scores how well the text answers it.

use std::io;
use std::path::Path;

use crate::linear::Linear;
use crate::network::{Network, Wanted, Window, dot};
use crate::tokenizer::Tokenizer;

/// A BERT with a classifier of one output on its first token.
pub struct CrossEncoder {
    network: Network,
    tokenizer: Tokenizer,
    pooler: Linear,
    classifier: Vec<f32>,
    bias: f32,
}

impl CrossEncoder {
    /// Loads the model whose [`FILES`](crate::FILES) are in `folder`.
    pub fn load(folder: &Path) -> io::Result<Self> {
        let (config, tokenizer, mut weights) = crate::open(folder)?;
        if config.type_vocab_size < 2 || config.hidden_size == 0 {
            return Err(io::Error::other("config.json is not that of a model that reads pairs"));
        }
        let width = config.hidden_size;
        Ok(Self {
            classifier: weights.tensor("classifier.weight", &[1, width])?,
            bias: weights.tensor("classifier.bias", &[1])?[0],
            pooler: Linear::load(&mut weights, &["pooler.dense".to_owned()], width, width)?,
            network: Network::load(config, weights)?,
            tokenizer,
        })
    }

    /// Whether enough of `text` is in a script that the model knows for its scores to mean something.
    pub fn can_read(&self, text: &str) -> bool {
        self.tokenizer.can_read(text)
    }

    /// The logit of each text, and how many tokens its pair has. What does not fit the model's positions is cut off, and
    /// the question gets at most half.
    pub fn scores(&self, question: &str, texts: &[String]) -> io::Result<(Vec<f32>, Vec<usize>)> {
        if texts.is_empty() {
            return Ok(Default::default());
        }
        let Tokenizer { first, separator, .. } = self.tokenizer;
        let room = self.network.config.max_position_embeddings - 3;
        let mut question = self.tokenizer.tokens(question)?;
        question.truncate(room / 2);
        let pair = |text: &String| {
            let mut text = self.tokenizer.tokens(text)?;
            text.truncate(room - question.len());
            let tokens = [&[first][..], &question, &[separator], &text, &[separator]].concat();
            Ok(Window { tokens, second_segment: question.len() + 2 })
        };
        let pairs = texts.iter().map(pair).collect::<io::Result<Vec<_>>>()?;
        let mut pooled = self.pooler.apply(&self.network.read(&pairs, Wanted::FirstToken)?)?;
        pooled.iter_mut().for_each(|value| *value = value.tanh());
        let logits = pooled.chunks(self.classifier.len()).map(|row| dot(row, &self.classifier) + self.bias);
        Ok((logits.collect(), pairs.iter().map(|pair| pair.tokens.len()).collect()))
    }
}
