//! The kernel in plain Rust, for every layout, address and CPU.

use crate::network::layout::Layout;

#[inline(never)]
pub fn accumulate(
    layout: Layout,
    weights: &[u8],
    biases: &[[u8; 4]],
    input: &[i16],
    sums: &mut [i32],
) {
    for (sum, bias) in sums.iter_mut().zip(biases) {
        *sum = i32::from_le_bytes(*bias);
    }
    match layout {
        Layout::Thumb1 | Layout::Dsp | Layout::DspBytes => add_bands(layout, weights, input, sums),
        Layout::Helium | Layout::HeliumBytes => add_panels(layout, weights, input, sums),
    }
}

fn add_bands(layout: Layout, weights: &[u8], input: &[i16], sums: &mut [i32]) {
    let tiles = weights.as_chunks::<16>().0;
    let tiles_in_band = input.len().div_ceil(4);
    for group in 0..tiles_in_band {
        let (mut factors, mut flips) = ([0; 4], [0; 4]);
        for column in 0..4 {
            let input = input.get(4 * group + column).unwrap_or(&0);
            (factors[column], flips[column]) = (layout.factor(column, *input), layout.flip(column));
        }
        for (band, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let Some(tile) = tiles.get(band * tiles_in_band + group) else { return };
            for (row, sum) in sums.iter_mut().enumerate() {
                for column in 0..4 {
                    let at =
                        if layout == Layout::Thumb1 { 4 * column + row } else { 4 * row + column };
                    let weight = (tile[at % 16] ^ flips[column]) as i8;
                    *sum = sum.wrapping_add(i32::from(weight).wrapping_mul(factors[column]));
                }
            }
        }
    }
}

fn add_panels(layout: Layout, weights: &[u8], input: &[i16], sums: &mut [i32]) {
    let mut rest = weights;
    let mut first = 0;
    while let Some(panel @ [_, ..]) = input.get(first..) {
        let width = layout.panel(input.len(), first);
        first += width;
        for sum in &mut *sums {
            let Some((row, later)) = rest.split_at_checked(width) else { return };
            for (&weight, &input) in row.iter().zip(panel) {
                *sum =
                    sum.wrapping_add(i32::from(weight as i8).wrapping_mul(layout.factor(0, input)));
            }
            rest = later;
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
