//! The mean of some samples, and how far they spread around it.

use super::passes::{Sums, sums};

/// The fraction bits of a mean. With them a sample's distance from it just fits an `i32`.
pub const FRACTION: u32 = 15;

/// The mean and spread of up to 65,535 samples.
#[derive(Clone, Copy)]
pub struct Moments {
    /// With [`FRACTION`] fraction bits, rounded down.
    pub mean: i32,
    /// The sum of the squared distances from the mean, with as many.
    pub energy: u64,
    /// The least and the greatest sample.
    pub extremes: [i16; 2],
}

impl Moments {
    #[inline(always)]
    pub fn of(samples: &[i16]) -> Self {
        let Sums { sum, squares, extremes } = sums(samples);
        // Counted from the lowest sample there can be, the divisions are unsigned.
        let count = (samples.len() as u32).max(1);
        let raised = (sum as u32).wrapping_add(count << 15);
        let (whole, rest) = ((raised / count) as i32 - (1 << 15), raised % count);
        let fraction = (rest << FRACTION) / count;
        // Exact around the mean's whole part, so that a large offset costs no precision.
        let around_whole = squares - i64::from(whole) * (i64::from(sum) + i64::from(rest));
        let energy = ((around_whole as u64) << FRACTION) - u64::from(rest * fraction);
        Self { mean: (whole << FRACTION) + fraction as i32, energy, extremes }
    }
}

/// One channel's window, with what several blocks want to know of it.
pub struct Input<'w> {
    pub samples: &'w [i16],
    /// Until they are measured, the least sample lies above the greatest. That spares the stack a flag.
    moments: Moments,
}

impl<'w> Input<'w> {
    pub fn new(samples: &'w [i16]) -> Self {
        Self { samples, moments: Moments { mean: 0, energy: 0, extremes: [1, 0] } }
    }

    /// [`Moments::extremes`], for a block that needs no more and whose frame is whole eights.
    #[inline(always)]
    pub fn extremes(&mut self) -> [i16; 2] {
        #[cfg(has_dsp)]
        if !self.is_measured() {
            return super::passes::extremes(self.samples);
        }
        self.moments().extremes
    }

    /// [`Moments::mean`], for a block that needs no more.
    #[inline(never)]
    pub fn mean(&mut self) -> i32 {
        self.moments().mean
    }

    /// Computed for the first block that asks.
    #[inline(always)]
    pub fn moments(&mut self) -> &Moments {
        if !self.is_measured() {
            self.measure();
        }
        &self.moments
    }

    #[inline(always)]
    fn is_measured(&self) -> bool {
        self.moments.extremes[0] <= self.moments.extremes[1]
    }

    #[cfg_attr(has_dsp, inline(always))]
    #[cfg_attr(not(has_dsp), inline(never))]
    fn measure(&mut self) {
        self.moments = Moments::of(self.samples);
    }
}
