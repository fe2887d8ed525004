//! The slow time scale: has the machine changed?
//!
//! The trend is a running mean of the score. One window can pull it up only a little, however
//! high it scores, so a knock leaves it almost where it was.

use serde::{Deserialize, Serialize};

use crate::verdict::Score;

/// The trend rises no further, which leaves room to add to it. It is a score of 16,384.
const HIGHEST: u32 = 1 << 30;

/// How the trend follows the score, and when it warns. Every value is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrendRule {
    /// The warning comes on when the trend is over this.
    pub level: Score,
    /// The trend is a mean over about two to this power of windows.
    pub span_log2: u8,
    /// One bit for each of the first 16 states: whether it is the machine standing still.
    pub standstill: u16,
}

/// The part of a [`Verdict`](crate::Verdict) that is about the machine rather than one window.
/// The fields are explained there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Health {
    /// The score of late.
    pub trend: Score,
    /// Whether the trend is too high.
    pub warning: bool,
    /// The learned state that the latest window is most like.
    pub state: Option<u8>,
    /// Whether that state is the machine standing still.
    pub standstill: bool,
}

impl TrendRule {
    /// A shorter mean would be too noisy to warn below the threshold.
    pub const SHORTEST_SPAN_LOG2: u8 = 4;

    /// The rule of a model that no data could calibrate: it warns halfway from the
    /// `typical` score to the threshold.
    pub fn implied(typical: Score) -> Self {
        let level = Score::from_bits(typical.to_bits() / 2 + Score::THRESHOLD.to_bits() / 2);
        Self { level, span_log2: Self::SHORTEST_SPAN_LOG2, standstill: 0 }
    }

    /// Whether the state with this index is the machine standing still.
    pub fn is_standstill(&self, state: u8) -> bool {
        self.standstill.checked_shr(state.into()).is_some_and(|bits| bits & 1 == 1)
    }

    /// Moves the trend towards `score`, and turns the warning on or off.
    pub fn follow(&self, health: &mut Health, score: Score) {
        let (trend, level) = (health.trend.to_bits().min(HIGHEST), self.level.to_bits());
        // A score counts as no further above the trend than half of the trend or of the level.
        let score = score.to_bits().min(trend + trend.max(level) / 2).min(HIGHEST);
        let step = (score as i32 - trend as i32).wrapping_shr(self.span_log2.into());
        let trend = trend.wrapping_add_signed(step);
        // It goes off a sixteenth below the level, so that it does not flicker there.
        let level = if health.warning { level - level / 16 } else { level };
        (health.trend, health.warning) = (Score::from_bits(trend), trend > level);
    }
}

impl Health {
    /// That of a machine which scores as it did in training.
    pub fn typical(trend: Score) -> Self {
        Self { trend, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TYPICAL: f32 = 0.4;

    fn score(value: f32) -> Score {
        Score::from_bits((value * 65536.0) as u32)
    }

    /// The health after each of the stretches, which are a score and a number of windows.
    fn after<const N: usize>(stretches: [(f32, usize); N]) -> [Health; N] {
        let (rule, mut health) =
            (TrendRule::implied(score(TYPICAL)), Health::typical(score(TYPICAL)));
        stretches.map(|(value, windows)| {
            (0..windows).for_each(|_| rule.follow(&mut health, score(value)));
            health
        })
    }

    #[test]
    fn a_knock_moves_neither_trend_nor_warning() {
        let [knocked] = after([(60_000.0, 2)]);
        assert!(knocked.trend < score(1.12 * TYPICAL) && !knocked.warning);
    }

    #[test]
    fn a_doubled_score_warns_though_it_stays_below_the_threshold() {
        let [early, late, mended] = after([(0.8, 8), (0.8, 24), (TYPICAL, 16)]);
        assert_eq!([early.warning, late.warning, mended.warning], [false, true, false]);
    }

    #[test]
    fn the_warning_goes_off_lower_than_it_comes_on() {
        let warnings = after([(0.68, 99), (0.72, 99), (0.68, 99), (0.64, 99)]).map(|it| it.warning);
        assert_eq!(warnings, [false, true, true, false]);
    }

    #[test]
    fn the_trend_reaches_any_lasting_score_and_never_wraps() {
        let [high, highest, zero] = after([(500.0, 400), (65_536.0, 999), (0.0, 999)]);
        assert!((high.trend.to_f32() - 500.0).abs() < 0.1);
        assert_eq!((highest.trend.to_f32().round(), zero.trend), (16_384.0, Score::default()));
        let absurd = TrendRule { level: Score::from_bits(u32::MAX), span_log2: 255, standstill: 0 };
        absurd.follow(&mut Health::typical(Score::from_bits(u32::MAX)), Score::from_bits(u32::MAX));
    }
}
