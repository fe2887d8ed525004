//! Hands out the caller's working memory piece by piece.

use bytemuck::Pod;

const WORD: usize = size_of::<i32>();

/// The words that `count` values of `T` occupy.
pub const fn words<T>(count: usize) -> usize {
    (count * size_of::<T>()).div_ceil(WORD)
}

/// The bytes that hold `words` aligned words, wherever they begin.
pub const fn bytes(words: usize) -> usize {
    words * WORD + (WORD - 1)
}

/// Memory that has not been handed out yet.
pub struct Arena<'a>(pub &'a mut [i32]);

impl<'a> Arena<'a> {
    /// The aligned part of `bytes`.
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self(bytemuck::pod_align_to_mut(bytes).1)
    }

    /// Takes `count` values with arbitrary contents. Sizes are checked once against
    /// [`crate::Model::ram_bytes`], so running out is a bug, which yields an empty slice.
    #[inline(never)]
    pub fn take<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        const { assert!(align_of::<T>() <= WORD) };
        let words = self.0.split_off_mut(..words::<T>(count));
        let values =
            words.and_then(|words| bytemuck::try_cast_slice_mut(words).ok()?.get_mut(..count));
        values.unwrap_or_default()
    }
}
