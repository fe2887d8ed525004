//! From a window's code and reconstruction to one number.

mod cause;
mod codebook;
pub(crate) mod learned;
mod limits;
mod minifloat;
pub(crate) mod observation;
mod offsets;
mod paths;
mod product;
mod states;
mod sums;

pub use cause::{furthest, largest};
pub use codebook::{Codebook, Nearest};
pub use learned::Learned;
pub use limits::Limit;
pub use minifloat::Minifloat;
pub use paths::Paths;
pub use product::fixed_product;
use serde::Serialize;
pub use states::{NearestState, State, States};
#[cfg(feature = "internals")]
pub use states::{RADIUS_BITS, WEIGHT_BITS};
pub use sums::energy;

use crate::error::{Error, require};
use crate::verdict::Score;

/// Where normal codes lie. A centre's weight applies to the reconstruction error too, since a state
/// that scatters widely also reconstructs less well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Centres<'a> {
    /// Anywhere.
    #[default]
    None,
    /// Near one of these.
    Codebook(Codebook<'a>),
    /// Near a centre of one of these states, and within that state's limits on each feature.
    States(States<'a>),
}

/// What a model knows to be normal, and the gain that puts the threshold at 1.0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scoring<'a> {
    /// Of the squared reconstruction error, with 16 fraction bits.
    pub residual_weight: u64,
    /// What training found.
    pub centres: Centres<'a>,
    /// The speeds between its states, if those are normal too.
    pub paths: Paths<'a>,
    /// What lessons have added, and the room for more.
    pub learned: Option<Learned<'a>>,
    /// Whether the total goes on growing with a feature that scaling has clipped.
    pub extrapolates: bool,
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
    pub matched: Option<NearestState<'a>>,
}

/// The searches, of which a model runs at most one. `plan` says which.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels {
    pub codebook: Option<Kernel>,
    pub states: Option<Kernel>,
}

/// Completes a measurement that has its residual, given the features, the code and spare room.
/// It gives the total.
type Kernel =
    for<'a> fn(&Centres<'a>, &mut Measurement<'a>, &[i16], &[i16], &mut [i16]) -> Option<u64>;

impl Kernels {
    pub const NONE: Self = Self { codebook: None, states: None };
    pub const ALL: Self = Self {
        codebook: Some(|centres, found, _, code, _| {
            let Centres::Codebook(codebook) = centres else { return None };
            Some(found.nearest.insert(codebook.nearest(code, found.residual)).total())
        }),
        states: Some(|centres, found, features, code, spare| {
            let Centres::States(states) = centres else { return None };
            states.measure(features, code, spare, found.residual, &mut found.matched)
        }),
    };
}

/// What a product of 64 bits leaves after 16 fraction bits, and room for a centre's weight.
const MAX_TOTAL: u64 = (1 << 48) - 1;

impl<'a> Scoring<'a> {
    #[inline(never)]
    pub(crate) fn check(&self, features: usize, code_len: usize) -> Result<(), Error> {
        if !cfg!(feature = "learn") && self.learned.is_some() {
            return Err(Error::MissingFeature { name: "learn" });
        }
        require(self.learned.is_none_or(|learned| learned.fits(features)))?;
        require(match self.centres {
            Centres::None => true,
            Centres::Codebook(codebook) => codebook.fits(code_len),
            Centres::States(states) => states.fits(features, code_len),
        })
    }

    /// Whether learned states are all that it has.
    pub fn is_self_taught(&self) -> bool {
        self.learned.is_some() && self.residual_weight == 0 && matches!(self.centres, Centres::None)
    }

    /// Whether it has none of those either.
    pub(crate) fn is_blank(&self) -> bool {
        let has_none = self.learned.is_some_and(|learned| learned.records.is_empty());
        cfg!(feature = "learn") && self.is_self_taught() && has_none
    }

    /// How many states a device can add.
    pub(crate) fn room_to_learn(&self, features: usize) -> usize {
        let learned = self.learned.filter(|_| cfg!(feature = "learn")).unwrap_or(Learned::NONE);
        usize::from(learned.room).saturating_sub(learned.count(features))
    }

    /// Measures a window against what training found. Every step saturates, so a worse window never
    /// scores less. `spare` is working memory, as long as the code.
    pub fn measure(
        &self,
        features: &[i16],
        code: &[i16],
        reconstruction: &[i16],
        spare: &mut [i16],
    ) -> Measurement<'a> {
        let mut measurement = Measurement::default();
        let energy = energy(features, reconstruction);
        self.measure_with(&Kernels::ALL, features, code, energy, spare, &mut measurement);
        measurement
    }

    /// The same with no more than these `kernels`, given the reconstruction's squared error. The
    /// `measurement` replaces that of an earlier window.
    #[inline(always)]
    pub(crate) fn measure_with(
        &self,
        kernels: &Kernels,
        features: &[i16],
        code: &[i16],
        energy: u64,
        spare: &mut [i16],
        measurement: &mut Measurement<'a>,
    ) {
        let residual = fixed_product(energy, self.residual_weight, 16);
        measurement.residual = residual;
        let mut search =
            |kernel: Option<Kernel>| kernel?(&self.centres, measurement, features, code, spare);
        let total = match self.centres {
            Centres::None => Some(residual),
            Centres::Codebook(_) => search(kernels.codebook),
            Centres::States(_) => search(kernels.states),
        };
        measurement.total = total.unwrap_or(MAX_TOTAL).min(MAX_TOTAL);
    }

    /// The score of a window whose terms came to `total`.
    pub fn score(&self, total: u64) -> Score {
        Score::from_bits(fixed_product(total, self.gain, 32) as u32)
    }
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
        Scoring { residual_weight: weight, gain, ..Scoring::default() }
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
