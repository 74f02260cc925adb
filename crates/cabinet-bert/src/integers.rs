//! Vectors in 8-bit integers, which take a quarter of the memory and a fraction of the time.

use std::io;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

thread_local! {
    /// Making one asks the processor what it can do, which is slow in a virtual machine.
    pub(crate) static MULTIPLIER: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// Scales `values` to integers no larger than `limit`, and gives the factor that restores them.
pub fn to_integers(values: &[f32], limit: f32) -> (Vec<i8>, f32) {
    let (low, high) = MinMax::new(values).dispatch();
    let scale = (high.max(-low) / limit).max(f32::MIN_POSITIVE);
    let inverse = scale.recip();
    (values.iter().map(|value| nearest_byte(value * inverse).cast_signed()).collect(), scale)
}

/// The product of `vector` with each of `rows`, which are as long as it is, and the factor that restores the products.
pub fn dot_products(vector: &[f32], rows: &[i8]) -> io::Result<(Vec<i32>, f32)> {
    MULTIPLIER.with(|multiplier| {
        // Some processors add pairs of products in 16 bits, which only a 7-bit vector cannot overflow.
        let zero: u8 = if multiplier.may_saturate() { 64 } else { 128 };
        let (integers, scale) = to_integers(vector, f32::from(zero - 1));
        let bytes: Vec<u8> = integers.iter().map(|&integer| zero.wrapping_add_signed(integer)).collect();
        let mut products = vec![0; rows.len() / vector.len()];
        let left = GemmInputA::Unpacked(Matrix::from_data([1, vector.len()], bytes.as_slice()));
        let rows = Matrix::from_data([products.len(), vector.len()], rows);
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &[zero] }), ..GemmOptions::default() };
        multiplier
            .gemm(&mut products, left, GemmInputB::Unpacked(rows.transposed()), options)
            .map_err(io::Error::other)?;
        Ok((products, scale))
    })
}

/// The low byte of the nearest integer. Unlike `round`, which is a call, this compiles to vector instructions: adding
/// 1.5 × 2²³ pushes the fraction out of the number's bits.
pub(crate) fn nearest_byte(value: f32) -> u8 {
    (value + 12_582_912.0).to_bits() as u8
}
