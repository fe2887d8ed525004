//! The codes of normal operation, as a handful of centres.

use serde::{Deserialize, Serialize};

use super::square;

/// Centres in code space: an autoencoder with a one-hot code, on top of the network's.
///
/// A window far along the directions that the network has learned reconstructs perfectly, so the
/// residual cannot see it. Its code, though, is far from every centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Codebook<'a> {
    /// For each position in the code, the value of one count of a centre.
    pub steps: &'a [u8],
    /// For each centre a weight, larger where normal data lies closer, then its `i8` counts.
    pub centres: &'a [u8],
}

/// The centre that explains a window best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nearest<'a> {
    /// `(earlier terms + squared distance) · weight`.
    weighted: u64,
    weight: u8,
    steps: &'a [u8],
    counts: &'a [u8],
}

impl<'a> Codebook<'a> {
    /// The weight that leaves a total as it is.
    pub const UNIT_WEIGHT: u8 = 32;

    /// The bytes of one centre: its weight, and a count for each value of the code.
    pub const fn centre_len(code_len: usize) -> usize {
        1 + code_len
    }

    pub(super) fn fits(self, code_len: usize) -> bool {
        let whole_centres = self.centres.len().is_multiple_of(Self::centre_len(code_len));
        self.steps.len() == code_len && !self.centres.is_empty() && whole_centres
    }

    /// Finds the centre with the least weighted total, given `earlier` terms below 2^55.
    ///
    /// A code has under 2^16 values, so a distance is below 2^48 and no product overflows.
    pub(super) fn nearest(&self, code: &[i16], earlier: u64) -> Nearest<'a> {
        let mut best = Nearest { weighted: u64::MAX, weight: 0, steps: self.steps, counts: &[] };
        let mut centres = self.centres;
        while let &[weight, ref rest @ ..] = centres
            && let Some((counts, rest)) = rest.split_at_checked(code.len())
        {
            centres = rest;
            let centre = Nearest { weighted: earlier * u64::from(weight), weight, counts, ..best };
            let weighted = centre.add_distance(code, best.weighted);
            if weighted < best.weighted {
                best = Nearest { weighted, ..centre };
            }
        }
        best
    }
}

impl Nearest<'_> {
    /// Stops at `limit`: most centres are ruled out by their first few values.
    #[inline(never)]
    fn add_distance(&self, code: &[i16], limit: u64) -> u64 {
        let mut weighted = self.weighted;
        for ((&value, &step), &count) in code.iter().zip(self.steps).zip(self.counts) {
            weighted += u64::from(square(value, position(step, count))) * u64::from(self.weight);
            if weighted >= limit {
                break;
            }
        }
        weighted
    }

    /// The new total of the terms.
    pub fn total(&self) -> u64 {
        self.weighted / u64::from(Codebook::UNIT_WEIGHT)
    }

    /// Whether the earlier terms and the distance, before the weight, exceed `total`.
    pub fn exceeds(&self, total: u64) -> bool {
        self.weighted > total.wrapping_mul(self.weight.into())
    }

    /// Writes the centre's own code.
    pub fn write_code(&self, code: &mut [i16]) {
        for ((value, &step), &count) in code.iter_mut().zip(self.steps).zip(self.counts) {
            *value = position(step, count);
        }
    }
}

fn position(step: u8, count: u8) -> i16 {
    i16::from(step) * i16::from(count as i8)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tight centre at (0, 0) and a loose one at (100, −10).
    const CODEBOOK: Codebook = Codebook { steps: &[10, 1], centres: &[64, 0, 0, 16, 10, 246] };

    #[test]
    fn a_loose_centre_wins_from_further_away() {
        let mut centre = [1; 2];
        for (code, expected, weighted) in [([3, 4], [0, 0], 50), ([40, -10], [100, -10], 1800)] {
            let nearest = CODEBOOK.nearest(&code, 0);
            nearest.write_code(&mut centre);
            assert_eq!((centre, nearest.total()), (expected, weighted));
        }
    }

    #[test]
    fn the_weight_covers_the_earlier_terms_too() {
        assert_eq!(CODEBOOK.nearest(&[100, -10], 1000).total(), 500);
        let nearest = CODEBOOK.nearest(&[3, 4], 10);
        assert!(nearest.exceeds(34) && !nearest.exceeds(35));
    }

    #[test]
    fn centres_must_be_whole() {
        assert!(CODEBOOK.fits(2));
        assert!(!Codebook { centres: &[64, 0], ..CODEBOOK }.fits(2));
    }
}
