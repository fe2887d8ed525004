//! The two loops that a network spends its time in: summing products, and scaling the sums.
//!
//! The portable kernel defines the results. A tuned kernel takes the work that suits it, which is
//! its own CPU's layouts, and leaves the rest to the portable one.

mod portable;
mod weights;

pub use weights::Weights;

use super::layout::padded;

/// Sums each padded row's products with `input`, starting from its bias or from zero.
/// The sums are left in `scratch`. Gives `None` if a slice is too short.
pub fn accumulate<'s>(
    weights: &Weights,
    biases: Option<&[[u8; 4]]>,
    input: &[i16],
    scratch: &'s mut [i32],
) -> Option<&'s mut [i32]> {
    let input = input.get(..weights.columns())?;
    let (sums, _) = scratch.split_at_mut_checked(padded(weights.rows()))?;
    portable::accumulate(weights, biases, input, sums);
    Some(sums)
}

/// Sets each output to `sum · multiplier >> (16 + shift)`, saturated to a byte or to 16 bits.
pub fn rescale(sums: &[i32], multipliers: &[[u8; 2]], shift: u32, byte: bool, output: &mut [i16]) {
    portable::rescale(sums, multipliers, shift, byte, output);
}
