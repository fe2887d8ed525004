//! Chains that are more than dense layers: convolutions, pooling, tables and rearrangements.
//!
//! Such a chain holds only the operators of this module, so its first tag tells it from a dense one.
//! Its dense layers are convolutions with a single step. A compiled-in model without one
//! links none of this.
//!
//! Values lie line by line with their channels last, and a signal is one line. A window of a signal
//! is then a slice, which the dense kernel reads in place.
//!
//! # Memory
//!
//! An operator writes its outputs in front of its inputs, and over those that it no longer needs.
//! The trainer works out the `lead` that this takes:
//!
//! ```text
//! │ work │ … │ outputs                   │
//!            │◀── lead ──▶│ inputs                │ … │
//! ```

mod amplitudes;
mod convolution;
mod copy;
mod gather;
mod pool;
mod table;
mod window;

use core::cell::Cell;

#[cfg(feature = "internals")]
pub use self::amplitudes::Amplitude;
use self::amplitudes::Amplitudes;
pub use self::amplitudes::energy;
use self::convolution::Convolution;
use self::copy::copy;
use self::gather::Gather;
use self::pool::Pool;
use self::table::Table;
pub use self::window::{Axis, Window};
use super::sizes::{ChainSizes, LayerShape};
use crate::memory::words;

/// The most values that an operator reads or writes, which keeps every size within 32 bits.
pub const MAX_VALUES: usize = 1 << 23;

/// What an operator does. A dense layer's tag is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// A dense layer over each window.
    Convolution = 1,
    /// Each channel's greatest value in each window.
    Maximum = 2,
    /// Each channel's mean in each window.
    Average = 3,
    /// A function of each value.
    Table = 4,
    /// The same values in another order, perhaps repeated or left out.
    Gather = 5,
    /// Logarithmic features as amplitudes.
    Amplitudes = 6,
    /// And back.
    Logarithms = 7,
}

impl Tag {
    /// That of the operator that `bytes` start with, if it is one of these.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes.get(4)? {
            0x10 => Some(Self::Convolution),
            0x20 => Some(Self::Maximum),
            0x30 => Some(Self::Average),
            0x40 => Some(Self::Table),
            0x50 => Some(Self::Gather),
            0x60 => Some(Self::Amplitudes),
            0x70 => Some(Self::Logarithms),
            _ => None,
        }
    }
}

/// The lengths of what an operator reads, writes and borrows.
#[derive(Clone, Copy)]
struct Sizes {
    inputs: usize,
    outputs: usize,
    work_words: usize,
}

enum Body<'a> {
    Convolution(Convolution<'a>),
    Pool(Pool),
    Table(Table<'a>),
    Gather(Gather<'a>),
    Amplitudes(Amplitudes<'a>),
}

/// An operator that is proved whole.
///
/// | bytes | holds |
/// | --- | --- |
/// | 4 | the length of the body |
/// | 1 | the tag, in the top four bits |
/// | 3 | the lead, in words |
/// | | the body |
pub struct Operator<'a> {
    body: Body<'a>,
    sizes: Sizes,
    lead_words: usize,
}

impl<'a> Operator<'a> {
    /// Splits off one operator; also gives what follows.
    #[inline(never)]
    pub fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (tag, lead_words, body, rest) = body(bytes)?;
        let (body, sizes) = match tag {
            Tag::Convolution => Convolution::parse(body).map(|(it, n)| (Body::Convolution(it), n)),
            Tag::Maximum | Tag::Average => {
                Pool::parse(body, tag).map(|(it, n)| (Body::Pool(it), n))
            }
            Tag::Table => Table::parse(body).map(|(it, n)| (Body::Table(it), n)),
            Tag::Gather => Gather::parse(body).map(|(it, n)| (Body::Gather(it), n)),
            Tag::Amplitudes | Tag::Logarithms => {
                let (amplitudes, sizes) = Amplitudes::parse(body, tag);
                Some((Body::Amplitudes(amplitudes), sizes))
            }
        }?;
        let is_length = |len| (1..=MAX_VALUES).contains(&len);
        let is_whole = is_length(sizes.inputs)
            && is_length(sizes.outputs)
            && words::<i16>(sizes.outputs) <= lead_words + words::<i16>(sizes.inputs);
        is_whole.then_some((Self { body, sizes, lead_words }, rest))
    }

    /// The dense layer that a convolution gives to the kernel.
    pub fn shape(&self) -> Option<LayerShape> {
        if let Body::Convolution(convolution) = &self.body { convolution.shape() } else { None }
    }

    /// How often it runs that layer, or a layer of groups, times the layer's weights.
    #[cfg(feature = "internals")]
    pub fn products(&self) -> usize {
        if let Body::Convolution(convolution) = &self.body { convolution.products() } else { 0 }
    }

    /// The outputs go at the start of `values`, and the inputs lie from the lead on.
    #[inline(always)]
    fn apply(&self, values: &mut [i16], work: &mut [i32]) -> Option<()> {
        let lead = 2 * self.lead_words;
        let values = values.get_mut(..(lead + self.sizes.inputs).max(self.sizes.outputs))?;
        match &self.body {
            Body::Convolution(convolution) => convolution.apply(values, lead, work),
            Body::Pool(pool) => pool.apply(values, lead, work),
            Body::Table(table) => table.apply(values, lead),
            Body::Gather(gather) => gather.apply(values, lead),
            Body::Amplitudes(amplitudes) => amplitudes.apply(values, lead),
        }
    }
}

/// The first operator's tag, lead and body, and what follows.
#[inline(never)]
fn body(mut bytes: &[u8]) -> Option<(Tag, usize, &[u8], &[u8])> {
    let (tag, len, lead_words) =
        (Tag::of(bytes)?, take_u32(&mut bytes)?, take_u32(&mut bytes)? >> 8);
    let (body, rest) = bytes.split_at_checked(len)?;
    Some((tag, lead_words, body, rest))
}

/// Proves that the bytes are whole operators whose lengths chain, or gives them from the first that
/// is not.
#[inline(never)]
pub fn check(mut bytes: &[u8]) -> Result<ChainSizes, &[u8]> {
    let mut chain = ChainSizes::default();
    while !bytes.is_empty() {
        let split = Operator::split(bytes);
        let &(Operator { sizes, lead_words, .. }, rest) = split.as_ref().ok_or(bytes)?;
        if chain.layers == 0 {
            chain.inputs = sizes.inputs;
        } else if chain.outputs != sizes.inputs {
            return Err(bytes);
        }
        let scratch_words = sizes.work_words + lead_words + words::<i16>(sizes.inputs);
        chain.scratch_words = chain.scratch_words.max(scratch_words);
        (chain.layers, chain.outputs, bytes) = (chain.layers + 1, sizes.outputs, rest);
    }
    Ok(chain)
}

/// Runs the operators in `bytes`.
#[inline(never)]
pub fn run(mut bytes: &[u8], input: &[i16], output: &mut [i16], scratch: &mut [i32]) -> Option<()> {
    // The word of `scratch` where the latest values start.
    let mut latest = None;
    loop {
        // It is borrowed, since a move would put a second one on the stack.
        let split = Operator::split(bytes);
        let &(ref operator, rest) = split.as_ref()?;
        let Sizes { inputs, outputs, work_words } = operator.sizes;
        let back = scratch.len().checked_sub(words::<i16>(inputs))?;
        let source = match latest {
            Some(start) if start >= work_words + operator.lead_words => start,
            Some(start) => {
                move_back(scratch.get_mut(start..)?, back.checked_sub(start)?);
                back
            }
            None => {
                copy(input, halves(scratch.get_mut(back..)?), inputs)?;
                back
            }
        };
        let target = source.checked_sub(operator.lead_words)?;
        let (work, values) = scratch.split_at_mut_checked(target)?;
        operator.apply(halves(values), work)?;
        if rest.is_empty() {
            return copy(halves(values), output, outputs);
        }
        (bytes, latest) = (rest, Some(target));
    }
}

/// Moves every word that has room `distance` places on.
fn move_back(words: &mut [i32], distance: usize) {
    // `copy_within` would link 1.5 KB.
    let words = Cell::from_mut(words).as_slice_of_cells();
    let pairs = words.iter().zip(words.get(distance..).unwrap_or_default());
    pairs.rev().for_each(|(source, target)| target.set(source.get()));
}

#[inline(always)]
fn halves(words: &mut [i32]) -> &mut [i16] {
    bytemuck::try_cast_slice_mut(words).unwrap_or_default()
}

fn take_u16(bytes: &mut &[u8]) -> Option<usize> {
    let (number, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u16::from_le_bytes(*number).into())
}

#[inline(never)]
fn take_u32(bytes: &mut &[u8]) -> Option<usize> {
    Some(take_u16(bytes)? | take_u16(bytes)? << 16)
}

/// The product, if it is no more than [`MAX_VALUES`].
#[inline(never)]
fn product(factors: [usize; 3]) -> Option<usize> {
    factors.into_iter().try_fold(1, usize::checked_mul).filter(|&product| product <= MAX_VALUES)
}
