//! Integer weights to the bytes that kernels read, with the proof that no sum overflows.

use anyhow::{Result, ensure};
use misfit_core::internals::network::{Activation, Layer, Layout, padded};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::plan::{Cpu, LAYER_HEADER_BYTES};

/// Whether `bias + row · input` fits `bits` signed bits for all inputs of `input_bits` bits.
/// Partial sums may wrap on the way: the final sum is right all the same.
fn fits(row: ArrayView1<i8>, bias: i64, input_bits: u32, bits: u32) -> bool {
    let magnitude: i64 = row.iter().map(|&weight| i64::from(weight).abs()).sum();
    (magnitude << (input_bits - 1)).saturating_add(bias.saturating_abs()) < 1 << (bits - 1)
}

fn pack_weights(weights: ArrayView2<i8>, layout: Layout, settings: [u8; 3]) -> Result<Vec<u8>> {
    let (rows, columns) = weights.dim();
    let mut bytes = vec![0; LAYER_HEADER_BYTES + padded(rows) * padded(columns)];
    let (header, packed) = bytes.split_at_mut(LAYER_HEADER_BYTES);
    for (field, side) in header.chunks_mut(2).zip([rows, columns]) {
        ensure!(
            (1..=1 << 15).contains(&side),
            "a layer is {side} values wide; choose a width from 1 to 32768"
        );
        field.copy_from_slice(&(side as u16).to_le_bytes());
    }
    header[4] = layout as u8;
    header[5..].copy_from_slice(&settings);
    for row in 0..padded(rows) {
        for column in 0..padded(columns) {
            let weight = weights.get((row, column)).copied().unwrap_or(0);
            packed[layout.column((rows, columns), column).row(row)] =
                weight as u8 ^ layout.flip(column);
        }
    }
    Ok(bytes)
}

/// The bytes of a [`Layer`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedLayer(pub(super) Vec<u8>);

impl OwnedLayer {
    /// Lends the layer.
    pub fn layer(&self) -> Layer<'_> {
        Layer::new(&self.0)
    }

    /// The packed bytes. Those of several layers, joined, are a half of a network.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// `activation(floor((bias + weights · input) · multiplier / 2^shift))`, before it is packed.
#[derive(Clone, Debug)]
pub struct IntegerLayer {
    /// One row an output.
    pub weights: Array2<i8>,
    /// One an output.
    pub biases: Vec<i64>,
    /// One an output.
    pub multipliers: Vec<i16>,
    /// From 0 to 39.
    pub shift: u8,
    /// Whether every input is promised to lie in −128..=127.
    pub byte_inputs: bool,
    /// Applied to each output.
    pub activation: Activation,
}

impl IntegerLayer {
    /// Whether every row's sum fits `bits` bits whatever the input.
    pub(super) fn fits(&self, bits: u32) -> bool {
        let input_bits = if self.byte_inputs { 8 } else { 16 };
        let mut rows = self.weights.rows().into_iter().zip(&self.biases);
        rows.all(|(row, &bias)| fits(row, bias, input_bits, bits))
    }

    /// Packs the layer in the fastest of the CPU's layouts that is exact for it.
    pub fn pack(&self, cpu: Cpu) -> Result<OwnedLayer> {
        ensure!(self.fits(32), "a layer's sums could overflow; use a narrower layer");
        let (layout, shift) = match cpu {
            Cpu::M4 if self.byte_inputs && self.fits(24) => (Layout::DspBytes, self.shift + 8),
            Cpu::M55 if self.byte_inputs => (Layout::HeliumBytes, self.shift),
            _ => (cpu.layout(), self.shift),
        };
        let settings =
            [self.activation as u8, 16u8.saturating_sub(shift), shift.saturating_sub(16)];
        let mut bytes = pack_weights(self.weights.view(), layout, settings)?;

        let padding = padded(self.biases.len()) - self.biases.len();
        for (row, &bias) in self.weights.rows().into_iter().zip(&self.biases) {
            // The layout may magnify its inputs and count them from elsewhere than zero.
            let gain = i64::from(layout.factor(0, 1));
            let products = row.iter().enumerate();
            let at_zero = products.map(|(c, &w)| i64::from(w) * i64::from(layout.factor(c, 0)));
            bytes.extend(((gain * bias - at_zero.sum::<i64>()) as i32).to_le_bytes());
        }
        bytes.extend(vec![0; 4 * padding]);
        bytes.extend(self.multipliers.iter().flat_map(|multiplier| multiplier.to_le_bytes()));
        bytes.extend(vec![0; 2 * padding]);
        Ok(OwnedLayer(bytes))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::plan::layer_bytes;

    const CPUS: [Cpu; 3] = [Cpu::M0, Cpu::M4, Cpu::M55];

    fn dot(row: ArrayView1<i8>, input: &[i16]) -> i64 {
        row.iter().zip(input).map(|(&w, &x)| i64::from(w) * i64::from(x)).sum()
    }

    #[test]
    fn a_layer_that_could_overflow_is_refused() {
        let layer = |columns| IntegerLayer {
            weights: Array2::from_elem((1, columns), -128),
            biases: vec![0],
            multipliers: vec![1],
            shift: 16,
            byte_inputs: false,
            activation: Activation::Linear,
        };
        assert!(layer(511).pack(Cpu::M4).is_ok());
        assert!(layer(512).pack(Cpu::M4).is_err());
    }

    #[test]
    fn bytes_whose_sums_need_more_than_24_bits_stay_exact() {
        let layer = IntegerLayer {
            weights: Array2::from_elem((1, 1024), -128),
            biases: vec![0],
            multipliers: vec![1],
            shift: 16,
            byte_inputs: true,
            activation: Activation::Linear,
        };
        let (owned, mut output) = (layer.pack(Cpu::M4).unwrap(), [0]);
        owned.layer().apply(&[-128; 1024], &mut output, &mut [0; 1024]);
        assert_eq!(output, [256]);
    }

    #[test]
    fn layers_follow_their_formula_in_every_layout() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        for _ in 0..300 {
            let (rows, columns) = (rng.random_range(1..10), rng.random_range(1..150));
            let (byte_inputs, byte_outputs) = (rng.random(), rng.random());
            let reach = 1 << rng.random_range(0..26);
            let layer = IntegerLayer {
                weights: Array2::from_shape_simple_fn((rows, columns), || rng.random()),
                biases: (0..rows).map(|_| rng.random_range(-reach..reach)).collect(),
                multipliers: (0..rows).map(|_| rng.random_range(1..=i16::MAX)).collect(),
                shift: rng.random_range(8..=39),
                byte_inputs,
                activation: if byte_outputs { Activation::Byte } else { Activation::Linear },
            };
            let narrowing = if byte_inputs { 8 } else { 0 };
            let input: Vec<i16> = (0..columns).map(|_| rng.random::<i16>() >> narrowing).collect();
            let most = if byte_outputs { 127 } else { 32767 };
            let expected = (0..rows).map(|row| {
                let sum = layer.biases[row] + dot(layer.weights.row(row), &input);
                ((sum * i64::from(layer.multipliers[row])) >> layer.shift).clamp(!most, most) as i16
            });
            let expected: Vec<i16> = expected.collect();
            for cpu in CPUS {
                let owned = layer.pack(cpu).unwrap();
                assert_eq!(owned.bytes().len(), layer_bytes(rows, columns));
                let mut output = vec![0; rows];
                let mut scratch = vec![-1; owned.layer().scratch_words()];
                owned.layer().apply(&input, &mut output, &mut scratch);
                assert_eq!(output, expected, "{cpu:?}");
            }
        }
    }
}
