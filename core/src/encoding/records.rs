//! Tables of fixed-size records that are read where they lie in the model file.

use core::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::error::{Error, require};

/// A value with a little-endian encoding of `N` bytes.
pub trait Record<const N: usize>: Sized {
    /// Decodes a record. Every byte pattern is one.
    fn parse(bytes: &[u8; N]) -> Self;

    /// The bytes that [`Self::parse`] reads.
    #[cfg(feature = "internals")]
    fn emit(&self) -> [u8; N];
}

/// One record an item, or a single record for all of them, as for the pixels of an image.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Records<'a, T, const N: usize> {
    bytes: &'a [u8],
    record: PhantomData<T>,
}

impl<'a, T: Record<N>, const N: usize> Records<'a, T, N> {
    /// Borrows emitted records.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, record: PhantomData }
    }

    /// What [`Self::new`] borrowed.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Checks that each of `items` has a record and that every record is `valid`.
    #[inline(always)]
    pub fn check(self, items: usize, valid: impl Fn(T) -> bool) -> Result<(), Error> {
        require(self.bytes.len() == N || self.bytes.len() == items.saturating_mul(N))?;
        require(self.stored().all(valid))
    }

    /// Each record once, even one that serves all.
    #[inline(always)]
    pub(crate) fn stored(&self) -> impl Iterator<Item = T> + use<'a, T, N> {
        self.bytes.as_chunks().0.iter().map(T::parse)
    }

    /// The record of one item. Only a table that fails its check has none.
    #[inline(always)]
    pub fn get(&self, item: usize) -> Option<T> {
        let records = self.bytes.as_chunks().0;
        records.get(if records.len() == 1 { 0 } else { item }).map(T::parse)
    }

    /// The records of `count` items from `first` on: the bytes from the first one's, and how far
    /// each lies from the one before. That is zero if one record serves all.
    #[inline(always)]
    pub(crate) fn run(&self, first: usize, count: usize) -> Option<(&'a [u8], usize)> {
        if self.bytes.len() == N {
            return Some((self.bytes, 0));
        }
        Some((self.bytes.as_chunks::<N>().0.get(first..)?.get(..count)?.as_flattened(), N))
    }

    /// The record of item 0, 1 and so on. It may have no end: zip it with the items.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T, N> {
        let records = Self::new(self.bytes);
        (0..usize::MAX).map_while(move |item| records.get(item))
    }
}
