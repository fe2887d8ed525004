//! From a window's code and reconstruction to one number.

mod cause;
mod codebook;

pub use cause::furthest;
pub use codebook::{Codebook, Nearest};
use serde::{Deserialize, Serialize};

use crate::error::{Error, require};
use crate::verdict::Score;

/// One way in which a window can be unlike the training data. Each adds to a running total.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Term<'a> {
    /// The squared reconstruction error, against features that the network did not clip.
    Residual {
        /// With 16 fraction bits.
        weight: u64,
    },
    /// The squared distance from the code to a centre. The centre's weight applies to the whole
    /// total, since a state that scatters widely also reconstructs less well.
    Centre(#[serde(borrow)] Codebook<'a>),
}

/// The terms, and the gain that puts the threshold at 1.0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scoring<'a> {
    /// Applied in order.
    #[serde(borrow)]
    pub terms: [Option<Term<'a>>; 2],
    /// `score bits = total · gain / 2^32`.
    pub gain: u64,
}

/// The terms' findings for one window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Misfit<'a> {
    /// The sum of the terms, below 2^48.
    pub total: u64,
    /// The residual term alone.
    pub residual: u64,
    /// The normal state that the window is most like.
    pub nearest: Option<Nearest<'a>>,
}

const MAX_TOTAL: u64 = (1 << 48) - 1;

impl<'a> Scoring<'a> {
    #[inline(always)]
    pub(crate) fn check(&self, code_len: usize) -> Result<(), Error> {
        let fits = |term| match term {
            Some(Term::Centre(codebook)) => Codebook::fits(codebook, code_len),
            _ => true,
        };
        require(fits(self.terms[0]) && fits(self.terms[1]))
    }

    /// Applies the terms. Every step saturates, so a worse window never scores less.
    pub fn measure(&self, features: &[i16], code: &[i16], reconstruction: &[i16]) -> Misfit<'a> {
        let mut misfit = Misfit::default();
        for term in self.terms.iter().flatten() {
            let total = match term {
                Term::Residual { weight } => {
                    misfit.residual = fixed_product(energy(features, reconstruction), *weight, 16);
                    misfit.total + misfit.residual
                }
                Term::Centre(codebook) => {
                    misfit.nearest.insert(codebook.nearest(code, misfit.total)).total()
                }
            };
            misfit.total = total.min(MAX_TOTAL);
        }
        misfit
    }

    /// The score of a window whose terms came to `total`.
    pub fn score(&self, total: u64) -> Score {
        Score::from_bits(fixed_product(total, self.gain, 32) as u32)
    }
}

/// `value · factor / 2^fraction_bits`, saturating before the shift.
pub fn fixed_product(value: u64, factor: u64, fraction_bits: u32) -> u64 {
    saturating_product(value, factor) >> fraction_bits
}

#[inline(never)]
fn saturating_product(a: u64, b: u64) -> u64 {
    a.saturating_mul(b)
}

/// The squared distance between two vectors.
pub fn energy(a: &[i16], b: &[i16]) -> u64 {
    a.iter().zip(b).map(|(&a, &b)| u64::from(square(a, b))).sum()
}

/// `(a − b)²`, which always fits the 32-bit product that a Cortex-M0 has.
fn square(a: i16, b: i16) -> u32 {
    let difference = i32::from(a) - i32::from(b);
    difference.wrapping_mul(difference) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn residual_only(weight: u64, gain: u64) -> Scoring<'static> {
        Scoring { terms: [Some(Term::Residual { weight }), None], gain }
    }

    #[test]
    fn the_gain_puts_a_chosen_total_at_the_threshold() {
        let scoring = residual_only(1 << 17, (1 << 48) / 128);
        let total = scoring.measure(&[8, 5], &[], &[0, 5]).total;
        assert_eq!((total, scoring.score(total)), (128, Score::THRESHOLD));
    }

    #[test]
    fn extreme_windows_saturate() {
        assert_eq!(square(i16::MIN, i16::MAX), 65535 * 65535);
        let scoring = residual_only(u64::MAX, u64::MAX);
        let total = scoring.measure(&[i16::MIN; 99], &[], &[i16::MAX; 99]).total;
        assert_eq!(scoring.score(total).to_bits(), u32::MAX);
    }
}
