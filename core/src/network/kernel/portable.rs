//! The kernel in plain Rust, for every layout, address and CPU.

use crate::multiply::times_low;
use crate::network::layout::{Layout, padded};

#[inline(never)]
pub fn accumulate(
    layout: Layout,
    weights: &[u8],
    biases: &[[u8; 4]],
    input: &[i16],
    spare: &mut [i32],
    sums: &mut [i32],
) {
    if cfg!(not(tuned))
        && matches!(layout, Layout::Dsp | Layout::DspBytes)
        && accumulate_tiles(layout == Layout::DspBytes, weights, biases, input, spare, sums)
            .is_some()
    {
        return;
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

/// What each tile of the Cortex-M4's packing is multiplied by, in `spare` if need be. For `bytes` that is 256
/// times too little. It also gives what reading even weights as stored, 128 too high, adds to a sum.
#[inline(always)]
pub fn prepare_tiles<'s>(
    bytes: bool,
    input: &'s [i16],
    spare: &'s mut [i32],
) -> Option<(&'s [[i16; 4]], i32)> {
    if let (false, (tiles, [])) = (bytes, input.as_chunks::<4>()) {
        let add = |evens: i32, tile: &[i16; 4]| evens + i32::from(tile[0]) + i32::from(tile[2]);
        return Some((tiles, tiles.iter().fold(0, add) << 7));
    }
    let factors: &mut [[i16; 4]] =
        bytemuck::try_cast_slice_mut(spare.get_mut(..2 * input.len().div_ceil(4))?).ok()?;
    let (mut evens, (whole, part)) = (0i32, input.as_chunks::<4>());
    let mut prepare = |tile: &mut [i16; 4], [a, b, c, d]: [i16; 4]| {
        let byte = |input: i16| i16::from(input as i8);
        *tile = if bytes { [byte(a), byte(b) - 127, byte(c), byte(d) - 127] } else { [a, b, c, d] };
        evens = evens.wrapping_add(i32::from(tile[0]) + i32::from(tile[2]));
    };
    factors.iter_mut().zip(whole).for_each(|(tile, &[a, b, c, d])| prepare(tile, [a, b, c, d]));
    if let Some(tile) = factors.get_mut(whole.len()) {
        let at = |column| part.get(column).copied().unwrap_or(0);
        prepare(tile, [at(0), at(1), at(2), 0]);
    }
    Some((factors, evens << 7))
}

/// [`accumulate`] for the default layouts, where no tuned kernel reads them. Four rows' sums stay in
/// registers.
fn accumulate_tiles(
    bytes: bool,
    weights: &[u8],
    biases: &[[u8; 4]],
    input: &[i16],
    spare: &mut [i32],
    sums: &mut [i32],
) -> Option<()> {
    let (factors, excess) = prepare_tiles(bytes, input, spare)?;
    let (mut tiles, shift) = (weights.as_chunks::<16>().0, if bytes { 8 } else { 0 });
    for (sums, biases) in sums.as_chunks_mut::<4>().0.iter_mut().zip(biases.as_chunks::<4>().0) {
        let tiles = tiles.split_off(..factors.len())?.iter().zip(factors);
        let start = excess.wrapping_neg();
        let rows =
            tiles.fold([start, start, start, start], |rows, (tile, x)| add_tile(rows, tile, x));
        let sum = |row: usize| i32::from_le_bytes(biases[row]).wrapping_add(rows[row] << shift);
        *sums = [sum(0), sum(1), sum(2), sum(3)];
    }
    Some(())
}

#[inline(always)]
fn add_tile(rows: [i32; 4], tile: &[u8; 16], factors: &[i16; 4]) -> [i32; 4] {
    macro_rules! row {
        ($row:literal) => {{
            let even =
                |column: usize| i32::from(tile[4 * $row + column]) * i32::from(factors[column]);
            let odd = |column: usize| {
                i32::from(tile[4 * $row + column] as i8) * i32::from(factors[column])
            };
            rows[$row].wrapping_add(even(0) + odd(1) + even(2) + odd(3))
        }};
    }
    [row!(0), row!(1), row!(2), row!(3)]
}

#[inline(never)]
pub fn rescale(sums: &[i32], multipliers: &[[u8; 2]], shift: u32, byte: bool, output: &mut [i16]) {
    let most = if byte { i8::MAX.into() } else { i32::from(i16::MAX) };
    for ((output, sum), multiplier) in output.iter_mut().zip(sums).zip(multipliers) {
        let product = times_low(*sum, i16::from_le_bytes(*multiplier).into());
        *output = product.wrapping_shr(shift).min(most).max(!most) as i16;
    }
}
