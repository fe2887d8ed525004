//! Counts how many of the latest steps showed something. A step is a window, a few windows or a burst.

/// One bit a step, the latest lowest. Nothing is counted, so nothing can wrap however long it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Votes {
    pub bits: u64,
    /// The latest step's windows, and those of them that said yes.
    windows: u8,
    ayes: u8,
}

impl Votes {
    pub fn new(bits: u64) -> Self {
        Self { bits, windows: 0, ayes: 0 }
    }

    /// Ends the latest step, which says yes if at least half of its windows did.
    #[inline(never)]
    pub fn close(&mut self) {
        if self.windows > 0 {
            self.count_ayes(0);
        }
        (self.windows, self.ayes) = (0, 0);
    }

    /// The windows of the step that is open.
    pub fn windows(&self) -> u8 {
        self.windows
    }

    /// Adds a window to the open step, or begins one. It says yes once half of the `expected` windows
    /// have, or half of those that have come if they are more.
    #[inline(never)]
    pub fn push(&mut self, yes: bool, expected: u8) {
        self.bits <<= u32::from(self.windows == 0);
        self.windows = self.windows.saturating_add(1);
        self.ayes = self.ayes.saturating_add(yes.into());
        self.count_ayes(expected);
    }

    fn count_ayes(&mut self, expected: u8) {
        let says_yes = self.ayes >= self.windows.max(expected).div_ceil(2);
        self.bits = self.bits & !1 | u64::from(says_yes);
    }

    /// How many of the latest `span` steps said yes.
    #[inline(never)]
    pub fn count(&self, span: u8) -> u8 {
        let (mut bits, mut count) = (self.bits & !u64::MAX.unbounded_shl(span.into()), 0);
        while bits != 0 {
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn it_counts_the_latest_steps_in_which_half_of_the_windows_agreed() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        for span in 1..=64 {
            let (mut votes, mut steps) = (Votes::default(), Vec::new());
            for _ in 0..100 {
                let windows =
                    Vec::from_iter((0..random.random_range(1..5)).map(|_| random.random()));
                windows.iter().for_each(|&yes| votes.push(yes, 3));
                votes.close();
                steps.push(2 * windows.iter().filter(|&&yes| yes).count() >= windows.len());
                let expected = steps.iter().rev().take(span.into()).filter(|&&yes| yes).count();
                assert_eq!(usize::from(votes.count(span)), expected);
            }
        }
    }
}
