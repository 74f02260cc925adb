//! The forward pass of a BERT encoder, which is what the small sentence models and cross-encoders are.

use std::io;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use crate::{linear::Linear, weights::Weights};

/// Short windows are run together, up to this many tokens, since reading the weights is much of what they cost.
const PASS_TOKENS: usize = 128;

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
    pub(crate) type_vocab_size: usize,
    pub(crate) vocab_size: usize,
    layer_norm_eps: f32,
}

/// Tokens that are read together. They must fit the model's positions.
pub(crate) struct Window {
    pub(crate) tokens: Vec<u32>,
    /// Where the second text of a pair starts; the length, if there is none.
    pub(crate) second_segment: usize,
}

/// What is wanted of the last layer's states.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Sum,
    /// The last layer is then worked out for no other token.
    FirstToken,
}

pub(crate) struct Network {
    pub(crate) config: Config,
    /// A third of the file is the table of words, of which a text needs a few rows: they are read as needed.
    file: Mutex<Weights>,
    words_start: u64,
    positions: Vec<f32>,
    segments: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Network {
    pub(crate) fn load(config: Config, mut file: Weights) -> io::Result<Self> {
        let width = config.hidden_size;
        if config.model_type != "bert" || config.hidden_act != "gelu" {
            return Err(io::Error::other("config.json is not that of a BERT model with GELU"));
        }
        let sizes = [width, config.intermediate_size, config.num_hidden_layers, config.type_vocab_size];
        if sizes.contains(&0) || config.max_position_embeddings < 3 || !width.is_multiple_of(config.num_attention_heads)
        {
            return Err(io::Error::other("the sizes in config.json do not fit together"));
        }
        let words_start = file.locate("embeddings.word_embeddings.weight", &[config.vocab_size, width])?;
        let segments = file.tensor("embeddings.token_type_embeddings.weight", &[config.type_vocab_size, width])?;
        let positions =
            file.tensor("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        let norm = Norm::load(&mut file, "embeddings.LayerNorm", &config)?;
        let layers = (0..config.num_hidden_layers).map(|number| Layer::load(&mut file, number, &config));
        let layers = layers.collect::<io::Result<_>>()?;
        Ok(Self { config, file: Mutex::new(file), words_start, positions, segments, norm, layers })
    }

    /// One row for each window, worked out on all the threads of the current pool.
    pub(crate) fn read(&self, mut windows: &[Window], wanted: Wanted) -> io::Result<Vec<f32>> {
        let mut passes = Vec::new();
        while !windows.is_empty() {
            let mut tokens = 0;
            let fitting = windows.iter().take_while(|window| {
                tokens += window.tokens.len();
                tokens <= PASS_TOKENS
            });
            let (pass, rest) = windows.split_at(fitting.count().max(1));
            passes.push(pass);
            windows = rest;
        }
        let rows = passes.par_iter().with_max_len(1).map(|pass| self.pass(pass, wanted));
        Ok(rows.collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// The windows share each pass over the weights, and do not affect one another.
    fn pass(&self, windows: &[Window], wanted: Wanted) -> io::Result<Vec<f32>> {
        let width = self.config.hidden_size;
        let mut end = 0;
        let places = Vec::from_iter(windows.iter().map(|window| {
            let start = end;
            end += window.tokens.len() * width;
            start..end
        }));
        let mut states = self.inputs(windows)?;
        for (number, layer) in self.layers.iter().enumerate() {
            let only_first = wanted == Wanted::FirstToken && number + 1 == self.layers.len();
            let rows = layer.query_key_value.apply(&states)?;
            let mut attended = Vec::with_capacity(states.len());
            for place in &places {
                let asking = if only_first { 1 } else { place.len() / width };
                attended.extend(self.attend(&rows[3 * place.start..3 * place.end], asking)?);
            }
            if only_first {
                states = places.iter().flat_map(|place| &states[place.start..][..width]).copied().collect();
            }
            layer.attention_norm.add_and_apply(&mut states, &layer.attention_output.apply(&attended)?);
            let mut widened = layer.widen.apply(&states)?;
            Gelu {}.map_mut(&mut widened);
            layer.output_norm.add_and_apply(&mut states, &layer.narrow.apply(&widened)?);
        }
        if wanted == Wanted::FirstToken {
            return Ok(states);
        }
        let mut sums = vec![0.0; windows.len() * width];
        for (sum, place) in sums.chunks_mut(width).zip(places) {
            states[place].chunks(width).for_each(|row| add(sum, row));
        }
        Ok(sums)
    }

    /// For each token, the rows of its word, its position and its segment, added up.
    fn inputs(&self, windows: &[Window]) -> io::Result<Vec<f32>> {
        let width = self.config.hidden_size;
        let (mut words, mut places) = (Vec::new(), Vec::new());
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        for window in windows {
            for (position, &token) in window.tokens.iter().enumerate() {
                let start = self.words_start + u64::from(token) * (width * size_of::<f32>()) as u64;
                words.extend(file.read(start, width)?);
                let segment = &self.segments[usize::from(position >= window.second_segment) * width..][..width];
                places.extend(segment.iter().zip(&self.positions[position * width..]).map(|(one, other)| one + other));
            }
        }
        drop(file);
        self.norm.add_and_apply(&mut words, &places);
        Ok(words)
    }

    /// Self-attention for the first `asking` of the rows, which each hold a token's query, key and value.
    fn attend(&self, rows: &[f32], asking: usize) -> io::Result<Vec<f32>> {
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
        let (mut shares, mut head) = (vec![0.0; asking * count], vec![0.0; asking * head_width]);
        let mut attended = vec![0.0; asking * width];
        for start in (0..width).step_by(head_width) {
            let queries = rows.slice((..asking, start..start + head_width));
            let (keys, values) = (columns(width + start), columns(2 * width + start));
            multiply(&mut shares, queries, keys.transposed(), (head_width as f32).sqrt().recip())
                .map_err(io::Error::other)?;
            for row in shares.chunks_mut(count) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(&mut head, Matrix::from_data([asking, count], shares.as_slice()), values, 1.0)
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

pub(crate) fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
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
