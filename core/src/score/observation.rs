//! A window's features in 16 bits, on a scale that needs no training.
//!
//! A trained model's own scaling clips a feature that lies 32 deviations out, as those of a new speed
//! or a ruined bearing do. Learned states are kept on this scale, and a clipped feature is read from it.

use crate::features::{Block, Feature, LEVEL_ONE, LOG_ONE, Statistics, Steps};
use crate::memory::{Arena, words};

/// A doubling of a logarithmic feature is two to this power of counts: 0.006 dB each, and ±190 dB.
const DOUBLING_BITS: u32 = 10;
pub const DOUBLING: u32 = 1 << DOUBLING_BITS;

/// What a feature measures. It is a byte so that it can lie in lent memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Kind(u8);

impl Kind {
    pub const RMS: Self = Self(0);
    pub const VELOCITY: Self = Self(1);
    pub const BAND: Self = Self(2);
    pub const ENVELOPE: Self = Self(3);
    pub const PEAK: Self = Self(4);
    pub const KURTOSIS: Self = Self(5);
    /// The mean of a vibrating channel, which creeps with temperature and tilt. Its RMS follows it.
    pub const OFFSET: Self = Self(6);
    /// The mean of a slow channel, or of a part of the window.
    pub const MEAN: Self = Self(7);
    /// A reading.
    pub const SAMPLE: Self = Self(8);

    /// That of a block's feature at `index`.
    fn of(block: &Block, index: usize, has_spectrum: bool) -> Self {
        match block {
            Block::Samples => Self::SAMPLE,
            Block::Statistics(chosen) => match chosen.describe(index) {
                Feature::Level if has_spectrum && chosen.contains(Statistics::RMS) => Self::OFFSET,
                Feature::Level => Self::MEAN,
                Feature::Rms => Self::RMS,
                Feature::Peak => Self::PEAK,
                _ => Self::KURTOSIS,
            },
            Block::Spectrum(_) => Self::BAND,
            Block::Velocity(_) => Self::VELOCITY,
            Block::Envelope(_) => Self::ENVELOPE,
            Block::Segments(_) => Self::MEAN,
            Block::Event(event) if event.is_level(index) => Self::MEAN,
            Block::Event(_) => Self::PEAK,
        }
    }

    pub fn is_logarithm(self) -> bool {
        self.0 < Self::OFFSET.0
    }

    /// A count is two to this power of the feature's own.
    pub fn shift(self) -> u32 {
        match self {
            _ if self.is_logarithm() => LOG_ONE.ilog2() - DOUBLING_BITS,
            Self::SAMPLE => 0,
            _ => LEVEL_ONE.ilog2(),
        }
    }
}

/// The latest window on that scale.
pub struct Observation<'m> {
    /// Each feature less its centre, so that relearning, which moves the centres, moves learned
    /// states too.
    pub values: &'m mut [i16],
    pub kinds: &'m [Kind],
}

impl<'m> Observation<'m> {
    pub fn words(features: usize) -> usize {
        words::<i16>(features) + words::<Kind>(features)
    }

    /// For so many `channels`, whose `features` are those of these `steps` for each.
    #[inline(always)]
    pub fn new(steps: &Steps, [channels, features]: [usize; 2], memory: &mut Arena<'m>) -> Self {
        let (kinds, has_spectrum) = (memory.take(features), steps.spectra().next().is_some());
        let mut rest = &mut *kinds;
        for _ in 0..channels {
            for (block, sizes) in steps.iter() {
                let own: &mut [Kind] = rest.split_off_mut(..sizes.features).unwrap_or_default();
                for (index, kind) in own.iter_mut().enumerate() {
                    *kind = Kind::of(block, index, has_spectrum);
                }
            }
        }
        Self { values: memory.take(features), kinds }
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
            *value = saturate(feature.saturating_sub(centre) >> kind.shift());
        }
    }

    /// The unscaled length that so many `counts` of the feature at `index` stand for.
    pub fn unscaled(&self, index: usize, counts: i32) -> Option<i32> {
        Some(counts << self.kinds.get(index)?.shift())
    }

    /// How far the feature at `index` is from its centre, unscaled.
    pub fn distance(&self, index: usize) -> Option<i32> {
        self.unscaled(index, (*self.values.get(index)?).into())
    }
}

pub fn saturate(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
