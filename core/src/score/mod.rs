//! From a window's code and reconstruction to one number.

mod cause;
mod codebook;
mod learned;
mod limits;
mod minifloat;
mod offsets;
mod states;
mod sums;

pub use cause::{furthest, largest};
pub use codebook::{Codebook, Nearest};
pub use learned::Learned;
pub use limits::Limit;
pub use minifloat::Minifloat;
use serde::{Deserialize, Serialize};
pub use states::{Match, States};
#[cfg(feature = "internals")]
pub use states::{RADIUS_BITS, WEIGHT_BITS};
pub use sums::energy;

use crate::encoding::List;
use crate::error::{Error, require};
use crate::verdict::Score;

/// One way in which a window can be unlike the training data. Each adds to a running total.
/// A variant's place is its tag in a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Term<'a> {
    /// The squared reconstruction error, against features that the network did not clip.
    Residual {
        /// With 16 fraction bits.
        weight: u64,
    },
    /// The squared distance from the code to a centre. The centre's weight applies to the whole
    /// total, since a state that scatters widely also reconstructs less well.
    Centre(#[serde(borrow)] Codebook<'a>),
    /// Like [`Self::Centre`], with the centres grouped into states. The total is then raised to
    /// what that state's limits on each feature give.
    States(#[serde(borrow)] States<'a>),
    /// States that a device has learned, and room for more. It comes last.
    Learned(#[serde(borrow)] Learned<'a>),
}

/// The terms, and the gain that puts the threshold at 1.0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scoring<'a> {
    /// Applied in order.
    pub terms: List<'a, Term<'a>>,
    /// `score bits = total · gain / 2^32`.
    pub gain: u64,
}

/// The terms' findings for one window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement<'a> {
    /// The sum of the terms, below 2^48.
    pub total: u64,
    /// The residual term alone.
    pub residual: u64,
    /// The centre of a codebook that the window is most like.
    pub nearest: Option<Nearest<'a>>,
    /// The state that it is most like.
    pub matched: Option<Match<'a>>,
}

/// What a product of 64 bits leaves after 16 fraction bits, and room for a centre's weight.
const MAX_TOTAL: u64 = (1 << 48) - 1;

impl<'a> Scoring<'a> {
    #[inline(always)]
    pub(crate) fn check(&self, features: usize, code_len: usize) -> Result<(), Error> {
        if !cfg!(feature = "learn") && self.terms.iter().any(|it| matches!(it, Term::Learned(_))) {
            return Err(Error::MissingFeature { name: "learn" });
        }
        require(self.terms.iter().all(|term| match term {
            Term::Residual { .. } => true,
            Term::Centre(codebook) => codebook.fits(code_len),
            Term::States(states) => states.fits(features, code_len),
            Term::Learned(learned) => learned.fits(features),
        }))
    }

    /// The learned states, if it has such a term.
    #[inline(never)]
    pub fn learned(&self) -> Option<Learned<'a>> {
        self.terms.iter().find_map(|term| match term {
            Term::Learned(learned) => Some(learned),
            _ => None,
        })
    }

    /// Applies the terms. Every step saturates, so a worse window never scores less. `spare` is
    /// working memory, as long as the code.
    pub fn measure(
        &self,
        features: &[i16],
        code: &[i16],
        reconstruction: &[i16],
        spare: &mut [i16],
    ) -> Measurement<'a> {
        let mut measurement = Measurement::default();
        for term in self.terms.iter() {
            let total = match term {
                Term::Residual { weight } => {
                    measurement.residual =
                        fixed_product(energy(features, reconstruction), weight, 16);
                    measurement.total + measurement.residual
                }
                Term::Centre(codebook) => {
                    measurement.nearest.insert(codebook.nearest(code, measurement.total)).total()
                }
                Term::States(states) => states
                    .measure(features, code, spare, measurement.total, &mut measurement.matched)
                    .unwrap_or(MAX_TOTAL),
                Term::Learned(_) => measurement.total,
            };
            measurement.total = total.min(MAX_TOTAL);
        }
        measurement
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

/// `(a − b)²`, which always fits the 32-bit product that a Cortex-M0 has.
fn square(a: i16, b: i16) -> u32 {
    let difference = i32::from(a) - i32::from(b);
    difference.wrapping_mul(difference) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn residual_only(weight: u64, gain: u64) -> Scoring<'static> {
        Scoring {
            terms: List::new(List::emit::<Vec<u8>>(&[Term::Residual { weight }]).leak()),
            gain,
        }
    }

    #[test]
    fn the_gain_puts_a_chosen_total_at_the_threshold() {
        let scoring = residual_only(1 << 17, (1 << 48) / 128);
        let total = scoring.measure(&[8, 5], &[], &[0, 5], &mut []).total;
        assert_eq!((total, scoring.score(total)), (128, Score::THRESHOLD));
    }

    #[test]
    fn extreme_windows_saturate() {
        assert_eq!(square(i16::MIN, i16::MAX), 65535 * 65535);
        let scoring = residual_only(u64::MAX, u64::MAX);
        let total = scoring.measure(&[i16::MIN; 99], &[], &[i16::MAX; 99], &mut []).total;
        assert_eq!(scoring.score(total).to_bits(), u32::MAX);
    }
}
