//! The slow time scale: has the machine changed?
//!
//! The trend is a running mean of the score. One window can pull it up only a little, however
//! high it scores, so a knock leaves it almost where it was.

use serde::{Deserialize, Serialize};

use crate::verdict::Score;

/// The trend rises no further, which leaves room to add to it. It is a score of 16,384.
const HIGHEST: u32 = 1 << 30;

/// How the trend follows the score, and when that is a change. Every value is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrendRule {
    /// The machine has changed when the trend is over this.
    pub level: Score,
    /// The trend is a mean over about two to this power of windows.
    pub span_log2: u8,
    /// One bit for each of the first 16 states: whether it is the machine standing still.
    pub standstill: u16,
}

/// The score of late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trend {
    /// The running mean.
    pub score: Score,
    /// Whether it is over the rule's level.
    pub is_high: bool,
}

impl TrendRule {
    /// A shorter mean would be too noisy to show a change below the threshold.
    pub const SHORTEST_SPAN_LOG2: u8 = 4;

    /// The rule of a model that no data could calibrate: its level is halfway from the
    /// `typical` score to the threshold.
    pub fn implied(typical: Score) -> Self {
        let level = Score::from_bits(typical.to_bits() / 2 + Score::THRESHOLD.to_bits() / 2);
        Self { level, span_log2: Self::SHORTEST_SPAN_LOG2, standstill: 0 }
    }

    /// Whether the state with this index is the machine standing still.
    pub fn is_standstill(&self, state: u8) -> bool {
        self.standstill.checked_shr(state.into()).is_some_and(|bits| bits & 1 == 1)
    }

    /// Moves the trend towards `score`.
    pub fn follow(&self, latest: &mut Trend, score: Score) {
        let (trend, level) = (latest.score.to_bits().min(HIGHEST), self.level.to_bits());
        // A score counts as no further above the trend than half of the trend or of the level.
        let score = score.to_bits().min(trend + trend.max(level) / 2).min(HIGHEST);
        let step = (score as i32 - trend as i32).wrapping_shr(self.span_log2.into());
        let trend = trend.wrapping_add_signed(step);
        // It goes off a sixteenth below the level, so that it does not flicker there.
        let level = if latest.is_high { level - level / 16 } else { level };
        *latest = Trend { score: Score::from_bits(trend), is_high: trend > level };
    }
}

impl Trend {
    /// That of a machine which scores as it did in training.
    pub fn typical(score: Score) -> Self {
        Self { score, is_high: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TYPICAL: f32 = 0.4;

    fn score(value: f32) -> Score {
        Score::from_bits((value * 65536.0) as u32)
    }

    /// The trend after each of the stretches, which are a score and a number of windows.
    fn after<const N: usize>(stretches: [(f32, usize); N]) -> [Trend; N] {
        let (rule, mut trend) =
            (TrendRule::implied(score(TYPICAL)), Trend::typical(score(TYPICAL)));
        stretches.map(|(value, windows)| {
            (0..windows).for_each(|_| rule.follow(&mut trend, score(value)));
            trend
        })
    }

    #[test]
    fn a_knock_moves_the_trend_little() {
        let [knocked] = after([(60_000.0, 2)]);
        assert!(knocked.score < score(1.12 * TYPICAL) && !knocked.is_high);
    }

    #[test]
    fn a_doubled_score_is_a_change_though_it_stays_below_the_threshold() {
        let [early, late, mended] = after([(0.8, 8), (0.8, 24), (TYPICAL, 16)]);
        assert_eq!([early.is_high, late.is_high, mended.is_high], [false, true, false]);
    }

    #[test]
    fn a_change_ends_lower_than_it_begins() {
        let changes = after([(0.68, 99), (0.72, 99), (0.68, 99), (0.64, 99)]).map(|it| it.is_high);
        assert_eq!(changes, [false, true, true, false]);
    }

    #[test]
    fn the_trend_reaches_any_lasting_score_and_never_wraps() {
        let [high, highest, zero] = after([(500.0, 400), (65_536.0, 999), (0.0, 999)]);
        assert!((high.score.to_f32() - 500.0).abs() < 0.1);
        assert_eq!((highest.score.to_f32().round(), zero.score), (16_384.0, Score::default()));
        let absurd = TrendRule { level: Score::from_bits(u32::MAX), span_log2: 255, standstill: 0 };
        absurd.follow(&mut Trend::typical(Score::from_bits(u32::MAX)), Score::from_bits(u32::MAX));
    }
}
