//! The view of a layer's bytes that kernels rely on.

use crate::error::Error;
use crate::network::activation::Activation;
use crate::network::layout::{Layout, padded};
use crate::network::sizes::LayerShape;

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
        let (header, rest) = bytes.split_first_chunk::<{ LayerShape::HEADER_LEN }>()?;
        let [shape, settings] = bytemuck::cast::<_, [u32; 2]>(*header).map(u32::from_le);
        // Taking one from both sides at once sets a top bit if either is zero or too large.
        // The boost and the shift are below 32 if the top three bits of both bytes are clear.
        if shape.wrapping_sub(0x0001_0001) & 0x8000_8000 != 0 || settings & 0xe0e0_0000 != 0 {
            return None;
        }
        let (rows, columns) = (usize::from(shape as u16), (shape >> 16) as usize);
        let [layout, activation, boost, shift] = settings.to_le_bytes();
        // The operator's tag is the top four bits of the layout's byte, and a dense layer's is 0.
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

    pub fn shape(&self) -> LayerShape {
        LayerShape { rows: self.rows, columns: self.columns, layout: self.layout }
    }

    /// The error for a layer that was refused: the first unknown tag in its header, if any.
    pub fn refusal(bytes: &[u8]) -> Error {
        let &[_, _, _, _, kind, activation, ..] = bytes else { return Error::Malformed };
        let (part, tag) =
            match (kind >> 4, Layout::from_tag(kind), Activation::from_tag(activation)) {
                (operator @ 1.., ..) => ("layer operator", operator),
                (_, None, _) => ("weight layout", kind),
                (.., None) => ("activation", activation),
                _ => return Error::Malformed,
            };
        Error::UnknownPart { part, tag: tag.into() }
    }
}
