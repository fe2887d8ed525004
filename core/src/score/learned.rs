//! States that lessons have taught. `crate::learn` makes them.
//!
//! A state is the mean and the deviation of every feature. Each has its own scaling, so no state can
//! make another less sensitive. Its bytes are the same in RAM, in a stored lesson and in a model file:
//!
//! | bytes | holds, little-endian |
//! | --- | --- |
//! | 8 | the gain from a distance to a total, with 16 fraction bits |
//! | 2 | the windows that it was learned from |
//! | 2 | the share of a score that goes into the trend, with 16 fraction bits; 0 for a standstill |
//! | 2 + 2 a feature | its mean, and its weight: 2^17 over its mean absolute deviation |

use serde::{Deserialize, Serialize};

use super::observation::Observation;
use super::product::fixed_product;

/// A feature's deviation times its weight. The weight is stored so that scoring never divides.
pub const WEIGHT_ONE: u32 = 1 << 17;
/// One deviation, and a distance of 1.
pub const ONE: u32 = 1 << 8;
/// A feature that changes alone reaches the least threshold at about this many deviations.
pub const LIMIT_DEVIATIONS: u32 = 5;
/// A fall in a logarithm counts this many sixteenths of a rise: wear seldom makes a machine quieter.
const FALL: u32 = 11;

/// The learned states in a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Learned<'a> {
    /// The most states that there may be, these included.
    pub room: u8,
    /// The states, back to back.
    pub records: &'a [u8],
}

impl Learned<'_> {
    /// What a model that states no room may learn: enough for a few more speeds.
    pub const NONE: Self = Self { room: 8, records: &[] };
    /// The bytes of a state before its features.
    pub const HEADER_LEN: usize = 12;

    /// The bytes of a state.
    pub const fn state_len(features: usize) -> usize {
        Self::HEADER_LEN + 4 * features
    }

    /// How many states it has.
    pub fn count(&self, features: usize) -> usize {
        self.records.len().checked_div(Self::state_len(features)).unwrap_or(0)
    }

    pub(super) fn fits(&self, features: usize) -> bool {
        // A build without the feature has refused them already, and so links no division.
        let count = if cfg!(feature = "learn") { self.count(features) } else { return false };
        count * Self::state_len(features) == self.records.len() && count <= self.room.into()
    }
}

/// A state's record.
#[derive(Clone, Copy)]
pub struct LearnedState<'s>(pub &'s [u8]);

impl<'s> LearnedState<'s> {
    /// The whole records in each of `lists`.
    pub fn each(lists: [&'s [u8]; 2], features: usize) -> impl Iterator<Item = Self> {
        let ([mut first, mut second], len) = (lists, Learned::state_len(features));
        core::iter::from_fn(move || {
            first.split_off(..len).or_else(|| second.split_off(..len)).map(Self)
        })
    }

    /// The total that it gives a window, in the units of the trained terms.
    pub fn total(self, window: &Observation) -> u64 {
        let gain = self.0.first_chunk().map_or(u64::MAX, |&bytes| u64::from_le_bytes(bytes));
        fixed_product(self.distance(window).into(), gain, 16)
    }

    /// The share of a score that goes into the trend, with 16 fraction bits. It brings the state's
    /// usual score down to the model's, which the warning level was set for.
    pub fn trend_share(self) -> u32 {
        let bytes = self.0.get(Learned::HEADER_LEN - 2..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |&bytes| u16::from_le_bytes(bytes).into())
    }

    /// Each feature's mean and weight.
    pub fn features(self) -> impl Iterator<Item = (i16, u16)> {
        self.0.get(Learned::HEADER_LEN..).unwrap_or_default().as_chunks().0.iter().map(parse)
    }

    fn feature(self, index: usize) -> Option<(i16, u16)> {
        self.0.get(Learned::HEADER_LEN..)?.as_chunks().0.get(index).map(parse)
    }

    /// The mean of the feature at `index`.
    pub fn mean(self, index: usize) -> Option<i16> {
        self.feature(index).map(|(mean, _)| mean)
    }

    /// The deviation of the feature at `index`.
    pub fn deviation(self, index: usize) -> Option<u32> {
        self.feature(index).and_then(|(_, weight)| WEIGHT_ONE.checked_div(weight.into()))
    }

    /// How many deviations out each feature is, in units of [`ONE`].
    pub fn deviations(self, window: &Observation) -> impl Iterator<Item = u32> {
        self.weighted(window, FALL)
    }

    /// How badly a window fits, in units of [`ONE`]. Gaussian noise gives about 2.
    pub fn distance(self, window: &Observation) -> u32 {
        self.distance_with(window, FALL)
    }

    /// The same with a fall counted in full, since a quieter speed is another state.
    pub fn even_distance(self, window: &Observation) -> u32 {
        self.distance_with(window, 16)
    }

    #[inline(always)]
    fn weighted(self, window: &Observation, fall: u32) -> impl Iterator<Item = u32> {
        let features = self.features().zip(&*window.values).zip(window.kinds);
        features.map(move |(((mean, weight), &value), &kind)| {
            let out = deviations_out(value, mean, weight);
            if value < mean && kind.is_logarithm() { out * fall / 16 } else { out }
        })
    }

    /// The mean of the squared deviations, which notices many features that move a little, plus a
    /// sixteenth of the largest, which notices one that moves alone.
    #[inline(never)]
    fn distance_with(self, window: &Observation, fall: u32) -> u32 {
        let (mut sum, mut largest) = (0u32, 0);
        for square in self.weighted(window, fall).map(|out| out * out / ONE) {
            (sum, largest) = (sum.saturating_add(square), largest.max(square));
        }
        sum.checked_div(window.values.len() as u32).unwrap_or(0).saturating_add(largest / 16)
    }
}

/// In units of [`ONE`], and within 16 bits so that it can be squared.
#[inline(always)]
pub fn deviations_out(value: i16, mean: i16, weight: u16) -> u32 {
    (u32::from(value.abs_diff(mean)) * u32::from(weight) / (WEIGHT_ONE / ONE)).min(u16::MAX.into())
}

/// A feature's mean and weight.
pub fn parse(&[a, b, c, d]: &[u8; 4]) -> (i16, u16) {
    (i16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]))
}
