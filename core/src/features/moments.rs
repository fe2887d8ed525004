//! The mean of some samples, and how far they spread around it.

/// The fraction bits of a mean. With them a sample's distance from it just fits an `i32`.
pub const FRACTION: u32 = 15;

/// The mean and spread of up to 65,535 samples, each with [`FRACTION`] fraction bits.
pub struct Moments {
    /// Rounded down.
    pub mean: i32,
    /// The sum of the squared distances from the mean.
    #[cfg(feature = "stats")]
    pub energy: u64,
}

impl Moments {
    #[inline(never)]
    pub fn of(samples: &[i16]) -> Self {
        let (mut sum, mut squares) = (0, 0);
        for_each(samples, |x| {
            sum += x;
            squares += i64::from(x) * i64::from(x);
        });
        // Counted from the lowest sample there can be, the divisions are unsigned.
        let count = (samples.len() as u32).max(1);
        let raised = (sum as u32).wrapping_add(count << 15);
        let (whole, rest) = ((raised / count) as i32 - (1 << 15), raised % count);
        let fraction = (rest << FRACTION) / count;
        Self {
            mean: (whole << FRACTION) + fraction as i32,
            #[cfg(feature = "stats")]
            energy: {
                // Exact around the mean's whole part, so that a large offset costs no precision.
                let around_whole = squares - i64::from(whole) * (i64::from(sum) + i64::from(rest));
                ((around_whole as u64) << FRACTION) - u64::from(rest * fraction)
            },
        }
    }
}

/// Visits the samples, four to a turn of the loop, which otherwise costs as much as the visit.
#[inline(always)]
pub fn for_each(samples: &[i16], mut visit: impl FnMut(i32)) {
    let (fours, rest) = samples.as_chunks();
    for &[a, b, c, d] in fours {
        visit(a.into());
        visit(b.into());
        visit(c.into());
        visit(d.into());
    }
    rest.iter().for_each(|&x| visit(x.into()));
}
