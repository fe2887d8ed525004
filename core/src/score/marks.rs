//! One bit for each feature, so that a later step can go straight to the few that matter.

/// The words that hold a bit for each of so many features.
pub const fn words(features: usize) -> usize {
    features.div_ceil(u32::BITS as usize)
}

/// The index of each bit that is set, from the lowest.
pub struct Marked<'w> {
    later: &'w [u32],
    /// What is left of the present word, and the index that the next one begins with.
    bits: u32,
    end: usize,
}

impl<'w> Marked<'w> {
    pub fn new(words: &'w [u32]) -> Self {
        Self { later: words, bits: 0, end: 0 }
    }
}

impl Iterator for Marked<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            (self.bits, self.end) = (*self.later.split_off_first()?, self.end + 32);
        }
        let index = self.end - 32 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_come_in_order_across_empty_words() {
        assert!(Marked::new(&[0x8000_0005, 0, 2, 0]).eq([0, 2, 31, 65]));
    }
}
