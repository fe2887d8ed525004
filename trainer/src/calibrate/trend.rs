//! The trend's policy: how slow it is, and the level at which it warns.

use misfit_core::Score;
use misfit_core::internals::{Trend, TrendRule};

use super::threshold::Threshold;

/// The trend is a mean over about this long, so that a passing lorry is no change of the machine,
const SPAN_SECONDS: f64 = 5.0;
/// unless the held-back windows would then make fewer than this many spans,
const FEWEST_SPANS: usize = 16;
/// or it would be more windows than two to this power.
const LONGEST_SPAN_LOG2: u32 = 8;
/// The level lies this many times as far above the typical score as the held-back stretches took
/// the trend. They are a few, and those to come are many.
const ROOM: f64 = 1.5;
/// A machine varies more from day to day than one recording shows. So the level is also at least
/// halfway from the typical score to the threshold, or this many times the typical score if that is
/// less, which a doubled score passes.
const LEAST_RISE: f64 = 1.75;

/// The span for `windows` held-back windows, of which `in_a_row` usually follow without a pause and
/// `a_second` come in a second.
pub fn span_log2(windows: usize, in_a_row: usize, a_second: Option<f64>) -> u8 {
    let wanted = (SPAN_SECONDS * a_second.unwrap_or(0.0)) as usize;
    let span = wanted.min(in_a_row).min(windows / FEWEST_SPANS).max(1);
    (span.ilog2().min(LONGEST_SPAN_LOG2) as u8).max(TrendRule::SHORTEST_SPAN_LOG2)
}

/// `rule` with the level for these unseen normal `scores`, which are in the order of time.
pub fn calibrated(
    rule: TrendRule,
    scores: impl Iterator<Item = f64>,
    threshold: &Threshold,
) -> TrendRule {
    let typical = f64::from(threshold.calibration.typical);
    let (mut trend, mut highest) = (Trend::typical(to_score(typical)), typical);
    let least = ((typical + 1.0) / 2.0).min(LEAST_RISE * typical);
    // What the threshold's floor accepts in every window is no lasting change either.
    let least = least.max(threshold.floor.into());
    // The level bounds how far one window pulls, so it needs a likely one to begin with.
    let rule = TrendRule { level: to_score(least), ..rule };
    for score in scores {
        rule.follow(&mut trend, to_score(score));
        highest = highest.max(trend.score.to_f32().into());
    }
    let level = (typical + ROOM * (highest - typical)).min(highest.max(1.0)).max(least);
    TrendRule { level: to_score(level), ..rule }
}

/// `rule` for a model whose score of `threshold` has become 1.0. It warns at the same windows.
pub fn relative_to(rule: TrendRule, threshold: f64) -> TrendRule {
    TrendRule { level: to_score(f64::from(rule.level.to_f32()) / threshold), ..rule }
}

fn to_score(value: f64) -> Score {
    Score::from_bits((value * f64::from(Score::THRESHOLD.to_bits())) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibrate::Calibration;

    /// The level for scores that alternate round 0.4 in stretches of this length.
    fn level(stretch: usize) -> f32 {
        let scores = Vec::from_iter((0..1000).map(|at| [0.1, 0.7][at / stretch % 2]));
        let calibration = Calibration::of(&scores);
        let threshold = Threshold {
            false_alarms: 0.01,
            calibration,
            floor: 0.0,
            relearned_from: 0,
            correlation_time: 1,
            is_by_hand: false,
        };
        calibrated(TrendRule::implied(Score::default()), scores.into_iter(), &threshold)
            .level
            .to_f32()
    }

    #[test]
    fn scores_that_wander_get_a_higher_level_than_the_same_scores_shuffled() {
        assert!((level(1) - 0.7).abs() < 0.01 && (level(100) - 0.85).abs() < 0.01);
    }

    #[test]
    fn the_span_is_seconds_long_if_the_data_can_show_that() {
        let spans = [
            (9999, 9999, Some(16.0)),
            (9999, 7, Some(16.0)),
            (600, 600, Some(99.0)),
            (9999, 9999, None),
        ];
        assert_eq!(spans.map(|(all, in_a_row, rate)| span_log2(all, in_a_row, rate)), [6, 4, 5, 4]);
    }
}
