//! A dense layer that multiplies in 8-bit integers, which takes a quarter of the memory and a fraction of the time.

use std::io;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

use super::weights::Weights;

thread_local! {
    /// Making one asks the processor what it can do, which is slow in a virtual machine.
    pub(crate) static MULTIPLIER: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub(crate) struct Linear {
    weights: PackedBMatrix<i8>,
    inputs: usize,
    /// For each output, the factor that restores its weights from integers.
    scales: Vec<f32>,
    /// For each output, the sum of its weights.
    sums: Vec<f32>,
    biases: Vec<f32>,
}

impl Linear {
    /// Loads the layers `names`, which share their input, as one whose outputs stand side by side.
    pub(crate) fn load(file: &mut Weights, names: &[String], inputs: usize, outputs_each: usize) -> io::Result<Self> {
        let multiplier = GemmExecutor::<u8, i8, i32>::new();
        // Some processors add pairs of products in 16 bits, which only 7-bit weights cannot overflow.
        let limit = if multiplier.may_saturate() { 63.0 } else { 127.0 };
        let (mut integers, mut scales, mut sums, mut biases) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for name in names {
            biases.extend(file.tensor(&format!("{name}.bias"), &[outputs_each])?);
            for row in file.tensor(&format!("{name}.weight"), &[outputs_each, inputs])?.chunks(inputs) {
                let (row, scale) = to_integers(row, limit);
                scales.push(scale);
                sums.push(scale * row.iter().map(|&weight| i32::from(weight)).sum::<i32>() as f32);
                integers.extend(row);
            }
        }
        let matrix = Matrix::from_data([biases.len(), inputs], integers.as_slice());
        Ok(Self { weights: multiplier.prepack_b(matrix.transposed()), inputs, scales, sums, biases })
    }

    /// Applies the layer to each row. Each row has a scale of its own, since a few tokens have far larger values.
    pub(crate) fn apply(&self, rows: &[f32]) -> io::Result<Vec<f32>> {
        let (count, width) = (rows.len() / self.inputs, self.biases.len());
        let mut bytes = Vec::with_capacity(rows.len());
        let mut ranges = Vec::with_capacity(count);
        for row in rows.chunks(self.inputs) {
            let (low, high) = MinMax::new(row).dispatch();
            let step = ((high - low) / 255.0).max(f32::MIN_POSITIVE);
            let per_step = step.recip();
            bytes.extend(row.iter().map(|value| nearest_byte((value - low) * per_step)));
            ranges.push((low, step));
        }
        let mut room = Vec::with_capacity(count * width);
        let (room, bytes) = (&mut room.spare_capacity_mut()[..count * width], bytes.as_slice());
        let (left, right) =
            (GemmInputA::Unpacked(Matrix::from_data([count, self.inputs], bytes)), GemmInputB::Packed(&self.weights));
        let products =
            MULTIPLIER.with(|multiplier| multiplier.gemm_uninit(room, left, right, GemmUninitOptions::default()));
        let products = products.map_err(io::Error::other)?;
        let mut result = Vec::with_capacity(count * width);
        for (row, (low, step)) in products.chunks(width).zip(ranges) {
            let outputs = row.iter().zip(&self.scales).zip(&self.sums).zip(&self.biases);
            result.extend(
                outputs.map(|(((&product, scale), sum), bias)| product as f32 * step * scale + low * sum + bias),
            );
        }
        Ok(result)
    }
}

/// Scales `values` to integers no larger than `limit`, and gives the factor that restores them.
pub(crate) fn to_integers(values: &[f32], limit: f32) -> (Vec<i8>, f32) {
    let (low, high) = MinMax::new(values).dispatch();
    let scale = (high.max(-low) / limit).max(f32::MIN_POSITIVE);
    let inverse = scale.recip();
    (values.iter().map(|value| nearest_byte(value * inverse).cast_signed()).collect(), scale)
}

/// The low byte of the nearest integer. Unlike `round`, which is a call, this compiles to vector instructions: adding
/// 1.5 × 2²³ pushes the fraction out of the number's bits.
fn nearest_byte(value: f32) -> u8 {
    (value + 12_582_912.0).to_bits() as u8
}
