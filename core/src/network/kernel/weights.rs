//! The view of packed weights that kernels rely on.

use crate::network::layout::{Layout, padded};

/// The most rows or columns, so that no size overflows 32 bits.
const MAX_SIDE: usize = 1 << 15;

/// Weights whose bytes are proved to be exactly as many as their padded shape, which is not empty.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    bytes: &'a [u8],
    rows: usize,
    columns: usize,
    layout: Layout,
}

impl<'a> Weights<'a> {
    /// Splits off a header and its weights; also gives the header's spare bytes and what follows.
    #[inline(always)]
    pub fn split(bytes: &'a [u8]) -> Option<(Self, [u8; 3], &'a [u8])> {
        let (&[r0, r1, c0, c1, tag, spare @ ..], rest) = bytes.split_first_chunk::<8>()?;
        let rows = usize::from(u16::from_le_bytes([r0, r1]));
        let columns = usize::from(u16::from_le_bytes([c0, c1]));
        if rows.wrapping_sub(1) | columns.wrapping_sub(1) >= MAX_SIDE {
            return None;
        }
        let (bytes, rest) = rest.split_at_checked(padded(rows) * padded(columns))?;
        Some((Self { bytes, rows, columns, layout: Layout::from_tag(tag)? }, spare, rest))
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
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

    /// Room for the sums and the prepared inputs.
    pub fn scratch_words(&self) -> usize {
        padded(self.rows) + self.layout.prepared_words(self.columns)
    }

    pub fn get(&self, row: usize, column: usize) -> Option<i8> {
        if row >= self.rows || column >= self.columns {
            return None;
        }
        let stored =
            self.bytes.get(self.layout.position((self.rows, self.columns), row, column))?;
        Some((stored ^ self.layout.flip(column)) as i8)
    }
}
