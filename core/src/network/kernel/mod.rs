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
#[cfg_attr(kernel = "riscv", path = "riscv.rs")]
#[allow(unsafe_code)]
mod tuned;

pub use dense::Dense;

use super::activation::Activation;
use super::layout::Layout;
use super::operators;

type Portable = fn(Layout, &[u8], &[[u8; 4]], &[i16], &mut [i32], &mut [i32]);
/// It has the conditions for safety of a tuned `accumulate`.
type Tuned = unsafe fn(&Dense, &[i16], &mut [i32], &mut [i32]) -> bool;
type Chain = fn(&[u8], &[i16], &mut [i16], &mut [i32]) -> Option<()>;
type Energy = fn(&[u8], &[i16], &[i16]) -> Option<u64>;

/// The code that only some networks run. `plan` says which.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    /// For layers that take bytes, on a CPU whose loop for those is long.
    pub bytes: Option<Tuned>,
    /// For the layers that the tuned kernel leaves.
    pub portable: Option<Portable>,
    pub curves: Option<fn(Activation, &mut [i16])>,
    /// For chains that are more than dense layers.
    pub operators: Option<Chain>,
    /// The squared error of an encoder that may take amplitudes.
    pub energy: Option<Energy>,
}

impl Kernels {
    pub const NONE: Self =
        Self { bytes: None, portable: None, curves: None, operators: None, energy: None };
    pub const ALL: Self = Self {
        bytes: core::cfg_select! {
            kernel = "dsp" => { Some(tuned::accumulate_as::<true>) }
            _ => { None }
        },
        portable: Some(portable::accumulate),
        curves: Some(Activation::apply_curve),
        operators: if cfg!(feature = "convolution") { Some(operators::run) } else { None },
        energy: if cfg!(feature = "convolution") { Some(operators::energy) } else { None },
    };

    /// What this CPU needs beside its tuned kernel, for aligned layers of this layout or its twin for bytes.
    pub const fn for_layout(layout: Layout) -> Option<Portable> {
        let is_tuned = match layout {
            Layout::Thumb1 => cfg!(kernel = "thumb1"),
            Layout::Dsp | Layout::DspBytes => cfg!(any(kernel = "dsp", kernel = "riscv")),
            Layout::Helium | Layout::HeliumBytes => cfg!(kernel = "helium"),
        };
        if is_tuned { None } else { Self::ALL.portable }
    }
}

/// Sets each padded row's sum to its bias plus its products with `input`, which has a value for
/// each column. A fast kernel needs the layer's prepared words in `spare`.
#[inline(always)]
pub fn accumulate(
    kernels: &Kernels,
    layer: &Dense,
    input: &[i16],
    spare: &mut [i32],
    sums: &mut [i32],
) {
    #[cfg(tuned)]
    if (input.len(), sums.len()) == (layer.columns(), layer.biases().len()) {
        // Ruling out the call lets the other kernels keep the layer in registers.
        let bytes = kernels.bytes.filter(|_| cfg!(kernel = "dsp"));
        #[allow(unsafe_code)]
        // SAFETY: the lengths were just compared.
        if unsafe {
            tuned::accumulate(layer, input, spare, sums)
                || bytes.is_some_and(|bytes| bytes(layer, input, spare, sums))
        } {
            return;
        }
    }
    if let Some(portable) = kernels.portable {
        portable(layer.layout(), layer.weights(), layer.biases(), input, spare, sums);
    }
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
