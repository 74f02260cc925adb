//! A dense layer that multiplies in 8-bit integers.

use std::io;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

use crate::integers::{MULTIPLIER, nearest_byte, to_integers};
use crate::weights::Weights;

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
        // Some processors add pairs of products in 16 bits, which only 7-bit weights cannot overflow.
        let limit = if MULTIPLIER.with(GemmExecutor::may_saturate) { 63.0 } else { 127.0 };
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
        let weights = MULTIPLIER.with(|multiplier| multiplier.prepack_b(matrix.transposed()));
        Ok(Self { weights, inputs, scales, sums, biases })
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
