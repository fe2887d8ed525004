//! The distances of a lesson's windows, each measured before it was learned from.

use bytemuck::{Pod, Zeroable};

use crate::score::Minifloat;
use crate::score::learned::ONE;

/// A distance's bin is its [`Minifloat`], which is close to a logarithm with 16 steps a doubling.
/// The bins run from a distance of 0.5 to one of 32.
const FIRST_BIN: u8 = 3 * 16;
const BINS: usize = 6 * BINS_A_DOUBLING;
const BINS_A_DOUBLING: usize = 16;
/// Features that hardly vary would give a threshold that any drift passes. This one is passed by
/// one feature at six deviations, or by all at 1.6.
pub const LEAST_THRESHOLD: u32 = 5 * ONE / 2;
/// One window in this many may be over the threshold.
const FALSE_ALARM_EVERY: u32 = 100;
/// With fewer windows, fewer than five lie beyond the threshold, which is too few to place it.
const ENOUGH_WINDOWS: u32 = 5 * FALSE_ALARM_EVERY;

/// A knock falls into two overlapping windows, and may ring on into a third.
const KNOCK_WINDOWS: u32 = 3;

/// A histogram, so that a lesson of any length takes the same memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Distances([u16; BINS]);

impl Distances {
    /// Counts one window.
    pub fn add(&mut self, distance: u32) {
        let bin = Minifloat::at_most(distance).0.saturating_sub(FIRST_BIN);
        let Some(count) = self.0.get_mut(usize::from(bin).min(BINS - 1)) else { return };
        *count = count.saturating_add(1);
        if *count == u16::MAX {
            self.0.iter_mut().for_each(|count| *count /= 2);
        }
    }

    /// The distance that one normal window in a hundred exceeds.
    pub fn threshold(&self) -> u32 {
        let mut bin = self.bin_of_one_in(FALSE_ALARM_EVERY);
        if self.windows() - self.knocks() < ENOUGH_WINDOWS {
            // Half, a tenth and a hundredth of a log-normal distribution lie beyond 0, 1.28 and
            // 2.33 deviations. So the last step is 0.82 of the first.
            let (median, tenth) = (self.bin_of_one_in(2), self.bin_of_one_in(10));
            bin = bin.max(tenth + tenth.saturating_sub(median) * 13 / 16);
        }
        upper_edge(bin).max(LEAST_THRESHOLD)
    }

    /// The threshold that these windows need themselves, with no guess at those of a longer lesson.
    pub fn needed(&self) -> u32 {
        upper_edge(self.bin_of_one_in(FALSE_ALARM_EVERY))
    }

    /// The bin that one in so many windows exceed, knocks apart. The very highest is always passed
    /// over, since it may be a faint knock.
    #[inline(never)]
    fn bin_of_one_in(&self, so_many: u32) -> usize {
        let knocks = self.knocks();
        let windows = self.windows() - knocks;
        self.bin_below(knocks + (windows / so_many.max(1)).max(windows.min(1)))
    }

    /// The distance that half of the windows exceed.
    pub fn median(&self) -> u32 {
        upper_edge(self.bin_below(self.windows() / 2))
    }

    /// How many of the few highest windows are over twice as far out as all the others. In a very
    /// short lesson the others are too few to judge by.
    fn knocks(&self) -> u32 {
        let beyond = self.0.iter().skip(self.bin_below(KNOCK_WINDOWS) + BINS_A_DOUBLING + 1);
        if self.windows() > 2 * KNOCK_WINDOWS { beyond.map(|&it| u32::from(it)).sum() } else { 0 }
    }

    fn windows(&self) -> u32 {
        self.0.iter().map(|&count| u32::from(count)).sum()
    }

    /// The bin of the window that has `higher` windows above it.
    fn bin_below(&self, higher: u32) -> usize {
        let mut passed = 0;
        let reaches = |&count: &u16| {
            passed += u32::from(count);
            passed > higher
        };
        self.0.iter().rposition(reaches).unwrap_or(0)
    }
}

fn upper_edge(bin: usize) -> u32 {
    Minifloat((usize::from(FIRST_BIN) + bin + 1).min(u8::MAX.into()) as u8).value()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The threshold for `windows` distances that are spread like 4 plus an exponential variable.
    fn threshold(windows: u32) -> f64 {
        let mut distances = Distances::zeroed();
        for index in 0..windows {
            // The golden ratio visits the shares evenly, in no order.
            let share = ((f64::from(index) + 1.0) * 0.618_033_988_75).fract();
            distances.add(((4.0 - share.ln()) * f64::from(ONE)) as u32);
        }
        f64::from(distances.threshold()) / f64::from(ONE)
    }

    #[test]
    fn it_nears_the_true_level_however_long_the_lesson() {
        let level = 4.0 + 100f64.ln();
        for (windows, error) in [(40, 0.15), (1000, 0.07), (3_000_000, 0.07)] {
            assert!((threshold(windows) / level - 1.0).abs() < error, "{windows}");
        }
        assert_eq!(threshold(0), 2.5);
    }

    #[test]
    fn a_knock_has_no_say() {
        let (mut quiet, mut knocked) = (Distances::zeroed(), Distances::zeroed());
        for distance in (0..17).map(|index| 3 * ONE + index * ONE / 16) {
            quiet.add(distance);
            knocked.add(distance);
        }
        [9, 900, 20].into_iter().for_each(|distance| knocked.add(distance * ONE));
        assert_eq!(knocked.threshold(), quiet.threshold());
    }
}
