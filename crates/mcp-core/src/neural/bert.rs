//! The forward pass of a BERT encoder, which is what the small sentence models are.

use std::io;
use std::sync::{Mutex, PoisonError};

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use super::{linear::Linear, weights::Weights};

thread_local! {
    static MULTIPLIER: GemmExecutor<f32> = GemmExecutor::new();
}

/// The part of a model's `config.json` that shapes it.
#[derive(Deserialize)]
pub(crate) struct Config {
    model_type: String,
    hidden_act: String,
    pub(crate) hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    pub(crate) max_position_embeddings: usize,
    type_vocab_size: usize,
    pub(crate) vocab_size: usize,
    layer_norm_eps: f32,
}

pub(crate) struct Bert {
    pub(crate) config: Config,
    /// A third of the file is the table of words, of which a text needs a few rows: they are read as needed.
    file: Mutex<Weights>,
    words_start: u64,
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    pub(crate) fn load(config: Config, mut file: Weights) -> io::Result<Self> {
        let width = config.hidden_size;
        if config.model_type != "bert" || config.hidden_act != "gelu" {
            return Err(io::Error::other("config.json is not that of a BERT model with GELU"));
        }
        let sizes = [width, config.intermediate_size, config.type_vocab_size];
        if sizes.contains(&0) || !width.is_multiple_of(config.num_attention_heads) {
            return Err(io::Error::other("the sizes in config.json do not fit together"));
        }
        let words_start = file.locate("embeddings.word_embeddings.weight", &[config.vocab_size, width])?;
        let kinds = file.tensor("embeddings.token_type_embeddings.weight", &[config.type_vocab_size, width])?;
        let mut positions =
            file.tensor("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        positions.chunks_mut(width).for_each(|position| add(position, &kinds));
        let norm = Norm::load(&mut file, "embeddings.LayerNorm", &config)?;
        let layers = (0..config.num_hidden_layers).map(|number| Layer::load(&mut file, number, &config));
        let layers = layers.collect::<io::Result<_>>()?;
        Ok(Self { config, file: Mutex::new(file), words_start, positions, norm, layers })
    }

    /// The last layer's state for each token of each window, row after row. A window must fit the model's positions.
    /// The windows share each pass over the weights, and do not affect one another.
    pub(crate) fn states(&self, windows: &[Vec<u32>]) -> io::Result<Vec<f32>> {
        let width = self.config.hidden_size;
        let mut states = self.word_rows(&windows.concat())?;
        let positions = Vec::from_iter(windows.iter().map(|window| &self.positions[..window.len() * width]));
        self.norm.add_and_apply(&mut states, &positions.concat());
        for layer in &self.layers {
            let rows = layer.query_key_value.apply(&states)?;
            let mut attended = Vec::with_capacity(states.len());
            for window in windows {
                attended.extend(self.attend(&rows[3 * attended.len()..][..3 * window.len() * width])?);
            }
            layer.attention_norm.add_and_apply(&mut states, &layer.attention_output.apply(&attended)?);
            let mut widened = layer.widen.apply(&states)?;
            Gelu {}.map_mut(&mut widened);
            layer.output_norm.add_and_apply(&mut states, &layer.narrow.apply(&widened)?);
        }
        Ok(states)
    }

    fn word_rows(&self, tokens: &[u32]) -> io::Result<Vec<f32>> {
        let width = self.config.hidden_size;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut rows = Vec::with_capacity(tokens.len() * width);
        for &token in tokens {
            rows.extend(file.read(self.words_start + u64::from(token) * (width * size_of::<f32>()) as u64, width)?);
        }
        Ok(rows)
    }

    /// Self-attention over rows that each hold a token's query, key and value.
    fn attend(&self, rows: &[f32]) -> io::Result<Vec<f32>> {
        let width = self.config.hidden_size;
        let head_width = width / self.config.num_attention_heads;
        let count = rows.len() / (3 * width);
        let rows = Matrix::from_data([count, 3 * width], rows);
        let columns = |start: usize| rows.slice((.., start..start + head_width));
        let multiply = |result: &mut [f32], left: Matrix, right: Matrix, alpha: f32| {
            let options = GemmOptions { alpha, ..GemmOptions::default() };
            MULTIPLIER.with(|multiplier| {
                multiplier.gemm(result, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options)
            })
        };
        let (mut shares, mut head) = (vec![0.0; count * count], vec![0.0; count * head_width]);
        let mut attended = vec![0.0; count * width];
        for start in (0..width).step_by(head_width) {
            let (queries, keys, values) = (columns(start), columns(width + start), columns(2 * width + start));
            multiply(&mut shares, queries, keys.transposed(), (head_width as f32).sqrt().recip())
                .map_err(io::Error::other)?;
            for row in shares.chunks_mut(count) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(&mut head, Matrix::from_data([count, count], shares.as_slice()), values, 1.0)
                .map_err(io::Error::other)?;
            for (row, part) in attended.chunks_mut(width).zip(head.chunks(head_width)) {
                row[start..start + head_width].copy_from_slice(part);
            }
        }
        Ok(attended)
    }
}

pub(crate) fn add(sum: &mut [f32], values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

struct Layer {
    query_key_value: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Layer {
    fn load(file: &mut Weights, number: usize, config: &Config) -> io::Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let attention = ["attention.self.query", "attention.self.key", "attention.self.value"].map(name);
        Ok(Self {
            query_key_value: Linear::load(file, &attention, width, width)?,
            attention_output: Linear::load(file, &[name("attention.output.dense")], width, width)?,
            attention_norm: Norm::load(file, &name("attention.output.LayerNorm"), config)?,
            widen: Linear::load(file, &[name("intermediate.dense")], width, wide)?,
            narrow: Linear::load(file, &[name("output.dense")], wide, width)?,
            output_norm: Norm::load(file, &name("output.LayerNorm"), config)?,
        })
    }
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(file: &mut Weights, name: &str, config: &Config) -> io::Result<Self> {
        Ok(Self {
            scale: file.tensor(&format!("{name}.weight"), &[config.hidden_size])?,
            bias: file.tensor(&format!("{name}.bias"), &[config.hidden_size])?,
            epsilon: config.layer_norm_eps,
        })
    }

    fn add_and_apply(&self, states: &mut [f32], change: &[f32]) {
        add(states, change);
        let width = self.scale.len();
        for row in states.chunks_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}
