//! From a window's code and reconstruction to one number.

mod cause;
mod codebook;
pub(crate) mod learned;
mod limits;
pub(crate) mod marks;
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

/// A window as the search of the centres takes it.
pub struct Coded<'w> {
    features: &'w [i16],
    code: &'w [i16],
    spare: &'w mut [i16],
    unusual: &'w mut [u32],
    /// Finds the nearest centre sooner.
    #[cfg(feature = "index")]
    pub index: Option<&'w dyn Index>,
}

impl<'w> Coded<'w> {
    /// `spare` is working memory, as long as the code. `unusual` gets a bit for each feature that is
    /// [`Limit::UNUSUAL`] in the nearest state.
    #[inline(always)]
    pub fn new(
        features: &'w [i16],
        code: &'w [i16],
        spare: &'w mut [i16],
        unusual: &'w mut [u32],
    ) -> Self {
        Self {
            features,
            code,
            spare,
            unusual,
            #[cfg(feature = "index")]
            index: None,
        }
    }
}

/// What a PC has the memory for: a way to the nearest of many centres that passes most of them by.
#[cfg(feature = "index")]
pub trait Index: Sync {
    /// The numbers of the state and of its centre that a search of them all would find.
    fn nearest(&self, code: &[i16], earlier: u64) -> (u8, usize);
}

/// The search that a model's centres need. `plan` says which.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels {
    pub centres: Option<Kernel>,
}

/// Completes a measurement that has its residual, and gives the total.
type Kernel = for<'a> fn(&Centres<'a>, &mut Coded, &mut Measurement<'a>) -> Option<u64>;

impl Kernels {
    pub const NONE: Self = Self { centres: None };
    pub const ALL: Self = Self {
        centres: Some(|centres, window, found| {
            Self::STATES(centres, window, found).or_else(|| Self::CODEBOOK(centres, window, found))
        }),
    };
    pub const CODEBOOK: Kernel = |centres, window, found| {
        let Centres::Codebook(codebook) = centres else { return None };
        Some(found.nearest.insert(codebook.nearest(window.code, found.residual)).total())
    };
    pub const STATES: Kernel = |centres, window, found| {
        let Centres::States(states) = centres else { return None };
        states.measure(window, found.residual, &mut found.matched)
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
    /// scores less.
    pub fn measure(&self, window: &mut Coded, reconstruction: &[i16]) -> Measurement<'a> {
        let mut measurement = Measurement::default();
        let energy = energy(window.features, reconstruction);
        self.measure_with(&Kernels::ALL, window, energy, &mut measurement);
        measurement
    }

    /// The same with no more than these `kernels`, given the reconstruction's squared error. The
    /// `measurement` replaces that of an earlier window.
    #[inline(always)]
    pub(crate) fn measure_with(
        &self,
        kernels: &Kernels,
        window: &mut Coded,
        energy: u64,
        measurement: &mut Measurement<'a>,
    ) {
        measurement.residual = fixed_product(energy, self.residual_weight, 16);
        let total = match self.centres {
            Centres::None => Some(measurement.residual),
            _ => kernels.centres.and_then(|search| search(&self.centres, window, measurement)),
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
        let total = scoring.measure(&mut Coded::new(&[8, 5], &[], &mut [], &mut []), &[0, 5]).total;
        assert_eq!((total, scoring.score(total)), (128, Score::THRESHOLD));
    }

    #[test]
    fn extreme_windows_saturate() {
        assert_eq!(square(i16::MIN, i16::MAX), 65535 * 65535);
        let scoring = residual_only(u64::MAX, u64::MAX);
        let total = scoring
            .measure(&mut Coded::new(&[i16::MIN; 99], &[], &mut [], &mut []), &[i16::MAX; 99])
            .total;
        assert_eq!(scoring.score(total).to_bits(), u32::MAX);
    }
}
