//! The mean of some samples, and how far they spread around it.

use super::multiply::{add_dot, add_long_dot};

/// The fraction bits of a mean. With them a sample's distance from it just fits an `i32`.
pub const FRACTION: u32 = 15;

/// The mean and spread of up to 65,535 samples, each with [`FRACTION`] fraction bits.
pub struct Moments {
    /// Rounded down.
    pub mean: i32,
    /// The sum of the squared distances from the mean. Zero in a build without statistics.
    pub energy: u64,
}

impl Moments {
    #[inline(never)]
    pub fn of(samples: &[i16]) -> Self {
        let (mut sum, mut squares) = (0, 0);
        for_each_word(
            samples,
            #[inline(always)]
            |pair, _| {
                // The dot product with a one in each half adds both samples.
                sum = add_dot(sum, pair, 0x0001_0001);
                if cfg!(feature = "stats") {
                    squares = add_long_dot(squares, pair, pair);
                }
            },
        );
        // Counted from the lowest sample there can be, the divisions are unsigned.
        let count = (samples.len() as u32).max(1);
        let raised = (sum as u32).wrapping_add(count << 15);
        let (whole, rest) = ((raised / count) as i32 - (1 << 15), raised % count);
        let fraction = (rest << FRACTION) / count;
        Self {
            mean: (whole << FRACTION) + fraction as i32,
            energy: if cfg!(feature = "stats") {
                // Exact around the mean's whole part, so that a large offset costs no precision.
                let around_whole = squares - i64::from(whole) * (i64::from(sum) + i64::from(rest));
                ((around_whole as u64) << FRACTION) - u64::from(rest * fraction)
            } else {
                0
            },
        }
    }
}

/// Visits the samples in no set order, as the two halves of a word and `true`, or as the low half
/// and `false`. Most come four to a turn of the loop, which otherwise costs as much as the visit.
#[inline(always)]
pub fn for_each_word(samples: &[i16], mut visit: impl FnMut(i32, bool)) {
    let (head, fours, tail) = bytemuck::pod_align_to(samples);
    for &[a, b] in fours as &[[i32; 2]] {
        visit(a, true);
        visit(b, true);
    }
    for &sample in head.iter().chain(tail) {
        visit((sample as u16).into(), false);
    }
}
