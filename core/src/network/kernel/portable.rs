//! The kernel in plain Rust, for every layout, address and CPU.

use crate::network::layout::{Layout, padded};

#[inline(never)]
pub fn accumulate(
    layout: Layout,
    weights: &[u8],
    biases: &[[u8; 4]],
    input: &[i16],
    sums: &mut [i32],
) {
    if cfg!(not(tuned)) && matches!(layout, Layout::Dsp | Layout::DspBytes) {
        return accumulate_tiles(layout, weights, biases, input, sums);
    }
    let shape = (sums.len(), input.len());
    for column in 0..padded(input.len()) {
        let factor = layout.factor(column, input.get(column).copied().unwrap_or(0));
        let (flip, place) = (layout.flip(column), layout.column(shape, column));
        for (row, (sum, bias)) in sums.iter_mut().zip(biases).enumerate() {
            let weight = (weights.get(place.row(row)).unwrap_or(&0) ^ flip) as i8;
            let earlier = if column == 0 { i32::from_le_bytes(*bias) } else { *sum };
            *sum = earlier.wrapping_add(i32::from(weight).wrapping_mul(factor));
        }
    }
}

/// The same for the default layouts, a tile at a time, where no tuned kernel reads them.
fn accumulate_tiles(
    layout: Layout,
    weights: &[u8],
    biases: &[[u8; 4]],
    input: &[i16],
    sums: &mut [i32],
) {
    for (sum, bias) in sums.iter_mut().zip(biases) {
        *sum = i32::from_le_bytes(*bias);
    }
    let (tiles, group_tiles) = (weights.as_chunks::<16>().0, input.len().div_ceil(4));
    let flips = [0, 1, 2, 3].map(|column| layout.flip(column));
    for across in 0..group_tiles {
        let input = |column| input.get(4 * across + column).copied().unwrap_or(0);
        let factors = [0, 1, 2, 3].map(|column| layout.factor(column, input(column)));
        for (group, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let Some(tile) = tiles.get(group * group_tiles + across) else { return };
            for (sum, row) in sums.iter_mut().zip(tile.as_chunks::<4>().0) {
                for column in 0..4 {
                    let weight = i32::from((row[column] ^ flips[column]) as i8);
                    *sum = sum.wrapping_add(weight.wrapping_mul(factors[column]));
                }
            }
        }
    }
}

#[inline(never)]
pub fn rescale(sums: &[i32], multipliers: &[[u8; 2]], shift: u32, byte: bool, output: &mut [i16]) {
    let most = if byte { i8::MAX.into() } else { i32::from(i16::MAX) };
    for ((output, sum), multiplier) in output.iter_mut().zip(sums).zip(multipliers) {
        let multiplier = i32::from(i16::from_le_bytes(*multiplier));
        // The top 32 bits of the 48-bit product, without a 64-bit multiplication.
        let product = (sum >> 16) * multiplier + (((sum & 0xffff) * multiplier) >> 16);
        *output = product.wrapping_shr(shift).min(most).max(!most) as i16;
    }
}
