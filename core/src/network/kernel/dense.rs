//! The view of a layer's bytes that kernels rely on.

use crate::network::activation::Activation;
use crate::network::layout::{Layout, padded};

/// A layer that is proved to have a row and a column, a weight for each place in its padded
/// shape, and a bias and a multiplier for each padded row.
#[derive(Clone, Copy)]
pub struct Dense<'a> {
    rows: usize,
    columns: usize,
    layout: Layout,
    weights: &'a [u8],
    biases: &'a [[u8; 4]],
    multipliers: &'a [[u8; 2]],
    pub activation: Activation,
    pub boost: u8,
    pub shift: u8,
}

impl<'a> Dense<'a> {
    /// Splits off one layer; also gives what follows. Shifts are below 32, and neither side
    /// exceeds 32,768, so no size overflows.
    #[inline(always)]
    pub fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (header, rest) = bytes.split_first_chunk::<8>()?;
        let [shape, settings] = bytemuck::cast::<_, [u32; 2]>(*header).map(u32::from_le);
        // Taking one from both sides at once sets a top bit if either is zero or too large.
        if shape.wrapping_sub(0x0001_0001) & 0x8000_8000 != 0 || settings & 0xe0e0_0000 != 0 {
            return None;
        }
        let (rows, columns) = (usize::from(shape as u16), (shape >> 16) as usize);
        let [layout, activation, boost, shift] = settings.to_le_bytes();
        let (layout, activation) = (Layout::from_tag(layout)?, Activation::from_tag(activation)?);
        let (weights, rest) = rest.split_at_checked(padded(rows) * padded(columns))?;
        let (biases, rest) = rest.split_at_checked(4 * padded(rows))?;
        let (multipliers, rest) = rest.split_at_checked(2 * padded(rows))?;
        let (biases, multipliers) = (biases.as_chunks().0, multipliers.as_chunks().0);
        let layer =
            Self { rows, columns, layout, weights, biases, multipliers, activation, boost, shift };
        Some((layer, rest))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn weights(&self) -> &'a [u8] {
        self.weights
    }

    pub fn biases(&self) -> &'a [[u8; 4]] {
        self.biases
    }

    pub fn multipliers(&self) -> &'a [[u8; 2]] {
        self.multipliers
    }

    /// Room for the inputs as the layout's kernel rearranges them.
    pub fn prepared_words(&self) -> usize {
        match self.layout {
            Layout::Thumb1 => padded(self.columns) + 1,
            Layout::Dsp | Layout::DspBytes => padded(self.columns) / 2,
            Layout::Helium | Layout::HeliumBytes => 0,
        }
    }
}
