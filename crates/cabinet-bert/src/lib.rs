//! Runs a small BERT model on the processor, as a sentence [`Encoder`] or as a [`CrossEncoder`]. It serves mcp-core, and
//! is no part of Cabinet's API.
//!
//! It is a crate of its own so that it can be optimised in a debug build too, where it would be many times slower.

mod cross_encoder;
mod encoder;
mod integers;
mod linear;
mod network;
mod tokenizer;
mod weights;

pub use cross_encoder::CrossEncoder;
pub use encoder::Encoder;
pub use integers::{dot_products, to_integers};

/// What a model's folder holds.
pub const FILES: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];

/// Reads what a folder holds, but for the tensors themselves.
fn open(folder: &std::path::Path) -> std::io::Result<(network::Config, tokenizer::Tokenizer, weights::Weights)> {
    let [config, vocabulary, weights] = FILES.map(|file| folder.join(file));
    let config: network::Config = serde_json::from_slice(&std::fs::read(config)?)?;
    let tokenizer = tokenizer::Tokenizer::load(&vocabulary, config.vocab_size)?;
    Ok((config, tokenizer, weights::Weights::open(&weights)?))
}
