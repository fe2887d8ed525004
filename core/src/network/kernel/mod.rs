//! The two loops that a network spends its time in: summing products, and scaling the sums.
//!
//! The portable kernel defines the results. The build script picks at most one tuned kernel, which
//! takes the work that suits it and leaves the rest to the portable one.

/// Tells the compiler, which counts lines, how many bytes the assembler's macros add. Without it,
/// branches and constants round the assembly could be placed out of reach.
#[cfg(tuned)]
macro_rules! unrolled {
    ($bytes:literal) => {
        concat!(".if 0\n.space ", $bytes, "\n.endif")
    };
}

mod dense;
mod portable;
#[cfg(tuned)]
#[cfg_attr(kernel = "thumb1", path = "thumb1.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium.rs")]
#[allow(unsafe_code)]
mod tuned;

pub use dense::Dense;

/// Sums each padded row's bias and products with `input`, and leaves the sums in `scratch`.
/// Gives `None` if a slice is too short.
#[inline(always)]
pub fn accumulate<'s>(
    layer: Dense,
    input: &[i16],
    scratch: &'s mut [i32],
) -> Option<&'s mut [i32]> {
    let input = input.get(..layer.columns())?;
    let (sums, rest) = scratch.split_at_mut_checked(layer.biases().len())?;
    let _prepared = rest.get_mut(..layer.prepared_words())?;
    #[cfg(tuned)]
    #[allow(unsafe_code)]
    // SAFETY: the three slices were just cut to the layer's lengths.
    if unsafe { tuned::accumulate(layer, input, _prepared, sums) } {
        return Some(sums);
    }
    portable::accumulate(layer.layout(), layer.weights(), layer.biases(), input, sums);
    Some(sums)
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
