//! A window's features in 16 bits, on a scale that needs no training.
//!
//! A trained model's scaling would not do: it clips a new speed that lies 32 deviations out.

use crate::features::{Feature, LEVEL_ONE, LOG_ONE};
use crate::format::Contents;
use crate::memory::{Arena, words};

/// A doubling of a logarithmic feature is two to this power of counts: 0.006 dB each, and ±190 dB.
const DOUBLING_BITS: u32 = 10;
pub const DOUBLING: u32 = 1 << DOUBLING_BITS;

/// What a feature is, as far as learning cares. It is a byte so that it can lie in lent memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Kind(u8);

impl Kind {
    /// A logarithm, whose likely deviation is known before any is seen.
    pub const LOGARITHM: Self = Self(0);
    /// The mean of a vibrating channel, which creeps with temperature and tilt. Its RMS follows it.
    pub const OFFSET: Self = Self(1);
    /// The mean of a slow channel, or of a part of the window.
    pub const MEAN: Self = Self(2);
    /// A reading.
    pub const SAMPLE: Self = Self(3);

    /// A count is two to this power of the feature's own.
    pub fn shift(self) -> u32 {
        match self {
            Self::LOGARITHM => LOG_ONE.ilog2() - DOUBLING_BITS,
            Self::SAMPLE => 0,
            _ => LEVEL_ONE.ilog2(),
        }
    }
}

/// The latest window, as learned states see it.
pub struct Observation<'m> {
    /// Each feature less its centre in the baseline, so that relearning moves these states too.
    pub values: &'m mut [i16],
    pub kinds: &'m mut [Kind],
}

impl<'m> Observation<'m> {
    pub fn words(features: usize) -> usize {
        words::<i16>(features) + words::<Kind>(features)
    }

    #[inline(never)]
    pub fn in_memory(memory: &'m mut [i32], features: usize) -> Self {
        let mut memory = Arena(memory);
        Self { values: memory.take(features), kinds: memory.take(features) }
    }

    /// Fills in the kinds, once.
    pub fn classify(&mut self, contents: &Contents, per_channel: usize) {
        let describe = |index| contents.recipe.describe(contents.sampling.window, index);
        let mut index = 0;
        for kind in &mut *self.kinds {
            *kind = match describe(index) {
                Feature::Sample(_) => Kind::SAMPLE,
                Feature::Level if contents.recipe.spectrum().is_none() => Kind::MEAN,
                Feature::Level if describe(index + 1) == Feature::Rms => Kind::OFFSET,
                other if other.is_logarithm() => Kind::LOGARITHM,
                _ => Kind::MEAN,
            };
            index = if index + 1 < per_channel { index + 1 } else { 0 };
        }
    }

    /// Sets the values from `first` on.
    #[inline(never)]
    pub fn set(&mut self, first: usize, features: &[i32], centres: &[i32]) {
        let (Some(values), Some(kinds)) = (self.values.get_mut(first..), self.kinds.get(first..))
        else {
            return;
        };
        for (((value, kind), feature), &centre) in
            values.iter_mut().zip(kinds).zip(features).zip(centres)
        {
            let distance = feature.saturating_sub(centre) >> kind.shift();
            *value = distance.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        }
    }

    /// The distance from its centre that a `value` of the feature at `index` stands for.
    pub fn distance(&self, index: usize, value: i16) -> Option<i32> {
        Some(i32::from(value) << self.kinds.get(index)?.shift())
    }

    /// How far the [`Kind::OFFSET`] at `index` may move with nothing wrong, in its channel's steps.
    ///
    /// That is 8 % of the largest mean among its sensor's three axes, which for an accelerometer is
    /// a tilt of 5°, or else twice its RMS, since a microphone has no mean to speak of.
    pub fn tolerated_offset(&self, index: usize, contents: &Contents, per_channel: usize) -> u32 {
        // The trained centres take away any shift that relearning has made.
        let feature = |index: usize| {
            let distance = self.distance(index, *self.values.get(index)?)?;
            Some(distance.saturating_add(contents.scales.get(index)?.centre))
        };
        let (own, place) = (index / per_channel.max(1), index % per_channel.max(1));
        let channels = &contents.sampling.channels;
        let mean_in_own_steps = |axis: usize| {
            let (level, channel) = (feature(axis * per_channel + place)?, channels.get(axis)?);
            let steps = (level / LEVEL_ONE).saturating_add(channel.offset).unsigned_abs();
            let doublings = i32::from(channel.exponent) - i32::from(channels.get(own)?.exponent);
            Some(times_power_of_two(steps, doublings))
        };
        let first_axis = own - own % 3;
        let gravity = (first_axis..first_axis + 3).filter_map(mean_in_own_steps).max();
        // 2^x is near 1 + x from 0 to 1.
        let log_rms = feature(index + 1).unwrap_or(0);
        let rms =
            times_power_of_two((LOG_ONE | log_rms & (LOG_ONE - 1)) as u32, (log_rms >> 16) - 16);
        (gravity.unwrap_or(0) / 12).max(rms.saturating_mul(2))
    }
}

fn times_power_of_two(value: u32, exponent: i32) -> u32 {
    match exponent.unsigned_abs().min(31) {
        halvings if exponent < 0 => value >> halvings,
        doublings => value.saturating_mul(1 << doublings),
    }
}
