//! The two loops that a network spends its time in: summing products, and scaling the sums.
//!
//! The portable kernel defines the results. The build script picks at most one tuned kernel, which
//! takes the work that suits it and leaves the rest to the portable one.

mod dense;
#[cfg(kernel = "helium")]
#[allow(unsafe_code)]
mod helium_split;
mod portable;
#[cfg(tuned)]
#[cfg_attr(kernel = "thumb1", path = "thumb1.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium.rs")]
#[allow(unsafe_code)]
mod tuned;

pub use dense::Dense;

/// Sets each padded row's sum to its bias plus its products with `input`, which has a value for
/// each column. A tuned kernel needs the layer's prepared words in `_spare`.
#[inline(always)]
pub fn accumulate(layer: Dense, input: &[i16], _spare: &mut [i32], sums: &mut [i32]) {
    #[cfg(tuned)]
    if (input.len(), sums.len()) == (layer.columns(), layer.biases().len()) {
        #[allow(unsafe_code)]
        // SAFETY: the lengths were just compared.
        if unsafe { tuned::accumulate(layer, input, _spare, sums) } {
            return;
        }
    }
    portable::accumulate(layer.layout(), layer.weights(), layer.biases(), input, sums);
}

/// Sets each output to `sum · multiplier >> (16 + shift)`, saturated to a byte or to 16 bits.
#[inline(always)]
pub fn rescale(sums: &[i32], multipliers: &[[u8; 2]], shift: u32, byte: bool, output: &mut [i16]) {
    let rows = output.len();
    let (Some(sums), Some(multipliers)) = (sums.get(..rows), multipliers.get(..rows)) else {
        return;
    };
    let done = core::cfg_select! {
        tuned => { tuned::rescale(sums, multipliers, shift, byte, output) }
        _ => { 0 }
    };
    if done < rows {
        portable::rescale(&sums[done..], &multipliers[done..], shift, byte, &mut output[done..]);
    }
}
