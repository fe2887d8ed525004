//! What the detector says about a window.

use core::fmt;

use serde::{Deserialize, Serialize};

use crate::level::{Level, Rise};

/// What the detector says about one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Verdict {
    /// How badly this window fits. It depends on no other window.
    pub score: Score,
    /// Whether the score is over the threshold. A sensor fault always is.
    pub anomalous: bool,
    /// Whether something has just happened: a sudden departure from how the machine has been of late,
    /// a sensor fault, or [`Level::Danger`].
    pub alarm: bool,
    /// Whether the samples could be trusted.
    pub status: Status,
    /// What made the latest anomalous window so, while `anomalous` or `alarm` is set.
    pub cause: Cause,
    /// The score of late: a slow mean, which a knock hardly moves. It holds while the machine stands
    /// still, and during a sensor fault.
    pub trend: Score,
    /// Whether the level is [`Level::Warning`] or higher.
    pub warning: bool,
    /// The state that the window is most like, from 0, if the model has states.
    pub state: Option<u8>,
    /// Whether that state is the machine standing still.
    pub standstill: bool,
    /// How bad the machine is.
    pub level: Level,
    /// How far the feature that has risen most has been above its normal of late.
    pub rise: Rise,
}

/// The part of a [`Verdict`] that is about the machine rather than one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Health {
    /// See [`Verdict::trend`].
    pub trend: Score,
    /// See [`Verdict::warning`].
    pub warning: bool,
    /// See [`Verdict::state`].
    pub state: Option<u8>,
    /// See [`Verdict::standstill`].
    pub standstill: bool,
    /// See [`Verdict::level`].
    pub level: Level,
    /// See [`Verdict::rise`].
    pub rise: Rise,
}

impl Verdict {
    /// The part that is about the machine.
    pub fn health(&self) -> Health {
        let Self { trend, warning, state, standstill, level, rise, .. } = *self;
        Health { trend, warning, state, standstill, level, rise }
    }

    /// This verdict with another [`Self::health`].
    pub fn with_health(self, health: Health) -> Self {
        let Health { trend, warning, state, standstill, level, rise } = health;
        Self { trend, warning, state, standstill, level, rise, ..self }
    }
}

/// How badly a window fits: never negative, and 1.0 is the threshold for every model.
///
/// ```
/// use misfit_core::Score;
///
/// let score = Score::from_bits(0x0002_8000);
/// assert!(score > Score::THRESHOLD);
/// assert_eq!(score.to_f32(), 2.5);
/// assert_eq!(score.to_string(), "2.50000");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Score(u32);

impl Score {
    /// 1.0, the highest score of a normal window.
    pub const THRESHOLD: Self = Self(1 << 16);
    /// The lowest anomalous score, which a window that cannot be scored gets.
    pub(crate) const JUST_OVER: Self = Self(Self::THRESHOLD.0 + 1);

    /// The score `bits / 65536`.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The score times 65536, exactly. It saturates at `u32::MAX`.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The score as a float.
    pub fn to_f32(self) -> f32 {
        self.0 as f32 / Self::THRESHOLD.0 as f32
    }

    /// Decibels above the threshold, from −48 to 48, for a meter or a row of LEDs.
    pub fn to_decibels(self) -> f32 {
        /// 10 · log₁₀ 2, since a score is a ratio of squares.
        const PER_DOUBLING: f32 = 3.0103;
        PER_DOUBLING * micromath::F32(self.max(Self(1)).to_f32()).log2().0
    }

    /// This score times a `gain` with 16 fraction bits. It saturates.
    #[inline(never)]
    pub(crate) fn times(self, gain: u32) -> Self {
        Self(u32::try_from((u64::from(self.0) * u64::from(gain)) >> 16).unwrap_or(u32::MAX))
    }

    /// The least short float that is no lower, with `mantissa_bits` after its leading one. A mantissa
    /// that rounds up carries into the exponent, so one more is always the next score.
    #[inline(never)]
    pub(crate) fn shorten(self, mantissa_bits: u32) -> u32 {
        let dropped = (self.0 | 1).ilog2().saturating_sub(mantissa_bits);
        let is_inexact = self.0 & ((1 << dropped) - 1) != 0;
        (dropped << mantissa_bits) + (self.0 >> dropped) + u32::from(is_inexact)
    }

    /// The score that a `code` from [`Self::shorten`] stands for.
    #[inline(never)]
    pub(crate) fn lengthen(code: u32, mantissa_bits: u32) -> Self {
        let dropped = (code >> mantissa_bits).saturating_sub(1);
        let mantissa = code - (dropped << mantissa_bits);
        Self(if dropped > mantissa.leading_zeros() { u32::MAX } else { mantissa << (dropped & 31) })
    }

    /// The whole part and five decimals, which are enough to tell any two scores apart.
    fn decimal(self) -> (u32, u32) {
        // Times 100,000 over 2¹⁶, with 32 cancelled from both so that the product fits 32 bits.
        (self.0 >> 16, ((self.0 & 0xffff) * (100_000 / 32)) >> 11)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (whole, decimals) = self.decimal();
        write!(f, "{whole}.{decimals:05}")
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Score {
    fn format(&self, f: defmt::Formatter<'_>) {
        let (whole, decimals) = self.decimal();
        defmt::write!(f, "{=u32}.{=u32:05}", whole, decimals);
    }
}

/// Whether a window's samples could be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// The window was scored as usual.
    #[default]
    Ok,
    /// A reading was NaN or infinite, a sample had the wrong number of readings, or counts were
    /// pushed before their size was stated.
    Invalid,
    /// A channel has not changed for far longer than ever in training.
    Frozen,
    /// Samples were lost just before this one.
    Gap,
    /// A reading was at least eight times as far out as any in training. A
    /// whole signal that has grown so far is the machine's fault instead: anomalous, and `Ok`.
    OutOfRange,
    /// The detector took this window as an example of the new normal.
    Learning,
    /// A context channel, which the cause names, is far outside its training. The window was not
    /// judged and is not anomalous, and the alarm and the level hold.
    UnknownContext,
}

impl Status {
    /// The word that `misfit score` prints, such as `ok` or `out-of-range`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Invalid => "invalid",
            Self::Frozen => "frozen",
            Self::Gap => "gap",
            Self::OutOfRange => "out-of-range",
            Self::Learning => "learning",
            Self::UnknownContext => "unknown-context",
        }
    }
}

/// The features that contributed most to an anomaly, or the channel that has a fault.
///
/// [`Model::feature_name`](crate::Model::feature_name) names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Cause(pub(crate) [u16; Self::MAX_FEATURES]);

impl Cause {
    /// The most features that a cause has.
    pub const MAX_FEATURES: usize = 3;
    pub(crate) const UNUSED: u16 = u16::MAX;
    pub(crate) const NONE: Self = Self([Self::UNUSED; Self::MAX_FEATURES]);

    pub(crate) fn one(index: u16) -> Self {
        Self([index, Self::UNUSED, Self::UNUSED])
    }

    /// The indices of the features, the largest contribution first.
    pub fn features(self) -> impl Iterator<Item = u16> {
        self.0.into_iter().filter(|&index| index != Self::UNUSED)
    }
}

impl Default for Cause {
    fn default() -> Self {
        Self::NONE
    }
}

/// Takes the first [`Cause::MAX_FEATURES`] indices.
impl FromIterator<u16> for Cause {
    fn from_iter<I: IntoIterator<Item = u16>>(indices: I) -> Self {
        let mut cause = Self::NONE;
        cause.0.iter_mut().zip(indices).for_each(|(slot, index)| *slot = index);
        cause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_score_is_over_one_exactly_when_the_score_is() {
        assert_eq!(Score::THRESHOLD.to_string(), "1.00000");
        assert_eq!(Score::JUST_OVER.to_string(), "1.00001");
        assert_eq!(Score::from_bits(u32::MAX).to_string(), "65535.99998");
        assert!((0..1 << 16).all(|bits| Score(bits).decimal() < Score(bits + 1).decimal()));
    }

    #[test]
    fn decibels_are_measured_from_the_threshold() {
        let decibels = [0, 1 << 16, 10 << 16].map(|bits| Score(bits).to_decibels().round());
        assert_eq!(decibels, [-48.0, 0.0, 10.0]);
    }
}
