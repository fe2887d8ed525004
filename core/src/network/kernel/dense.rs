//! The view of a layer's bytes that kernels rely on.

use crate::network::activation::Activation;
use crate::network::layout::{Layout, padded};

/// The most rows or columns, so that no size overflows 32 bits.
const MAX_SIDE: usize = 1 << 15;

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
    /// Splits off one layer; also gives what follows.
    #[inline(always)]
    pub fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&[r0, r1, c0, c1, layout, activation, boost, shift], rest) =
            bytes.split_first_chunk()?;
        let rows = usize::from(u16::from_le_bytes([r0, r1]));
        let columns = usize::from(u16::from_le_bytes([c0, c1]));
        if rows.wrapping_sub(1) | columns.wrapping_sub(1) >= MAX_SIDE || boost | shift >= 32 {
            return None;
        }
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
            Layout::Thumb1 => padded(self.columns),
            Layout::Dsp | Layout::DspBytes => padded(self.columns) / 2,
            Layout::Helium | Layout::HeliumBytes => 0,
        }
    }
}
