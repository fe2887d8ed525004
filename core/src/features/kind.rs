//! What a feature measures, in as much detail as the later stages need.

use super::block::Block;
use super::feature::{Feature, LEVEL_ONE, LOG_ONE};
use super::statistics::Statistics;

/// In an `Observation`, a doubling of a logarithmic feature is two to this power of counts: 0.006 dB each, and ±190 dB.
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

    pub fn is_logarithm(self) -> bool {
        self.0 < Self::OFFSET.0
    }

    /// A count of an `Observation` is two to this power of the feature's own.
    pub fn shift(self) -> u32 {
        match self {
            _ if self.is_logarithm() => LOG_ONE.ilog2() - DOUBLING_BITS,
            Self::SAMPLE => 0,
            _ => LEVEL_ONE.ilog2(),
        }
    }
}

/// The kinds of a block's features: the first one's, that of a run of them, that of one more, and
/// that of all the rest.
#[derive(Clone, Copy, Debug)]
pub struct Kinds {
    pub kinds: [Kind; 4],
    pub run: u8,
}

impl Kinds {
    /// Those of a `block`, in a recipe that may have a spectrum too.
    pub(super) fn of(block: &Block, has_spectrum: bool) -> Self {
        let all = |kind| Self { kinds: [kind; 4], run: 1 };
        match *block {
            Block::Samples => all(Kind::SAMPLE),
            Block::Statistics(chosen) => {
                let vibrates = has_spectrum && chosen.contains(Statistics::RMS);
                let kind = |index| match chosen.describe(index) {
                    Feature::Level if vibrates => Kind::OFFSET,
                    Feature::Level => Kind::MEAN,
                    Feature::Rms => Kind::RMS,
                    Feature::Peak => Kind::PEAK,
                    _ => Kind::KURTOSIS,
                };
                Self { kinds: core::array::from_fn(kind), run: 1 }
            }
            Block::Spectrum(_) => all(Kind::BAND),
            Block::Velocity(_) => all(Kind::VELOCITY),
            Block::Envelope(_) => all(Kind::ENVELOPE),
            Block::Segments(_) => all(Kind::MEAN),
            Block::Event(event) => Self {
                kinds: [Kind::PEAK, Kind::MEAN, Kind::PEAK, Kind::PEAK],
                run: event.levels(),
            },
        }
    }

    /// That of the feature at `index`.
    pub fn get(&self, index: usize) -> Kind {
        let place = index.saturating_sub(self.run.into()) + index.min(1);
        self.kinds[place.min(3)]
    }
}
