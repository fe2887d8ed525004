//! A matrix of int8 weights and its product with a vector.

use serde::{Deserialize, Serialize};

use super::aligned::Aligned;
use super::kernel::{self, Weights};
use super::layout::Layout;
use crate::error::{Error, require};

/// Packed int8 weights.
///
/// | bytes | holds |
/// | --- | --- |
/// | 2, 2 | rows and columns, little-endian, neither zero |
/// | 1 | the layout |
/// | 3 | zero, except in a [`Layer`](super::Layer) |
/// | rows × columns, each rounded up to four | the weights |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Matrix<'a>(#[serde(borrow)] Aligned<'a>);

impl<'a> Matrix<'a> {
    /// Borrows packed bytes, unchecked.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Aligned(bytes))
    }

    fn weights(&self) -> Option<Weights<'a>> {
        Weights::split(self.0.0).map(|(weights, ..)| weights)
    }

    /// Proves that the bytes are one whole matrix for 16-bit inputs.
    pub fn check(&self) -> Result<(), Error> {
        let (weights, spare, rest) = Weights::split(self.0.0).ok_or(Error::Malformed)?;
        let reads_bytes = matches!(weights.layout(), Layout::DspBytes | Layout::HeliumBytes);
        require(matches!(spare, [0, 0, 0]) && rest.is_empty() && !reads_bytes)
    }

    /// The number of outputs.
    pub fn rows(&self) -> usize {
        self.weights().map_or(0, |weights| weights.rows())
    }

    /// The number of inputs.
    pub fn columns(&self) -> usize {
        self.weights().map_or(0, |weights| weights.columns())
    }

    /// The working memory that [`multiply`](Self::multiply) needs.
    pub fn scratch_words(&self) -> usize {
        self.weights().map_or(0, |weights| weights.scratch_words())
    }

    /// The exact dot product of each row with `input`.
    pub fn multiply(&self, input: &[i16], output: &mut [i32], scratch: &mut [i32]) {
        let sums = self.weights().and_then(|weights| {
            kernel::accumulate(&weights, None, input, scratch)?.get(..weights.rows())
        });
        for (output, sum) in output.iter_mut().zip(sums.unwrap_or_default()) {
            *output = *sum;
        }
    }

    /// The weights of one row; none if there is no such row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = i8> + use<'a> {
        let weights = self.weights();
        (0..).map_while(move |column| weights?.get(row, column))
    }
}
