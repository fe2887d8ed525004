//! Fields of a FlatBuffers table, read by number with every offset checked.

use anyhow::{Context, Result};
use flatbuffers::{Verifier, VerifierOptions, field_index_to_field_offset};

use super::super::errors::DAMAGED;
use super::super::tensor::numbers;

/// A table in `file`. An absent field reads as zero or as empty, the default of all that are used.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    file: &'a [u8],
    position: usize,
}

impl<'a> Table<'a> {
    pub fn root(file: &'a [u8]) -> Result<Self> {
        Self { file, position: 0 }.follow(0)
    }

    pub fn byte(self, field: u16) -> Result<u8> {
        self.locate(field)?.map_or(Ok(0), |at| Ok(self.bytes(at, 1)?[0]))
    }

    pub fn word(self, field: u16) -> Result<usize> {
        self.locate(field)?.map_or(Ok(0), |at| self.word_at(at))
    }

    pub fn table(self, field: u16) -> Result<Option<Self>> {
        self.locate(field)?.map(|at| self.follow(at)).transpose()
    }

    pub fn tables(self, field: u16) -> Result<Vec<Self>> {
        let (start, count) = self.extent(field)?;
        (0..count).map(|index| self.follow(start + 4 * index)).collect()
    }

    /// A vector or string of numbers, each of which `read` makes from `N` bytes.
    pub fn vector<const N: usize, T>(self, field: u16, read: fn([u8; N]) -> T) -> Result<Vec<T>> {
        let (start, count) = self.extent(field)?;
        Ok(numbers(self.bytes(start, count.saturating_mul(N))?, read))
    }

    /// Where a vector's items start, and how many there are.
    fn extent(self, field: u16) -> Result<(usize, usize)> {
        let Some(Self { position, .. }) = self.table(field)? else { return Ok((0, 0)) };
        Ok((position + 4, self.word_at(position)?))
    }

    fn locate(self, field: u16) -> Result<Option<usize>> {
        Verifier::new(&VerifierOptions::default(), self.file)
            .visit_table(self.position)
            .and_then(|mut table| table.deref(field_index_to_field_offset(field)))
            .ok()
            .context(DAMAGED)
    }

    fn follow(self, at: usize) -> Result<Self> {
        Ok(Self { position: at.saturating_add(self.word_at(at)?), ..self })
    }

    fn word_at(self, at: usize) -> Result<usize> {
        Ok(u32::from_le_bytes(self.bytes(at, 4)?.try_into()?) as usize)
    }

    fn bytes(self, at: usize, len: usize) -> Result<&'a [u8]> {
        self.file.get(at..at.saturating_add(len)).context(DAMAGED)
    }
}
