//! The gain that relearning sets, from scores that come one by one.
//!
//! The scores are taken in blocks, and the gain is the mean of what each block gives. So a longer
//! lesson makes the threshold steadier, where the peak of all its scores would make it higher.

use super::baseline::MAX_GAIN;
use crate::verdict::Score;

/// The fewest scores in a block, unless the lesson has fewer.
const BLOCK: u16 = 20;
/// A knock falls into two overlapping windows, and may ring on into a third.
const SUSPECTS: usize = 3;
/// A suspect that scores this many times the highest of the other windows counts as that one does.
const KNOCK: u32 = 2;

#[derive(Clone, Copy, Default)]
pub struct LessonScores {
    /// The block's highest scores, falling: the suspects, and then the peak of the others.
    highest: [u32; SUSPECTS + 1],
    /// Its scores that are not among those, each divided by its length.
    rest: u32,
    /// The sum of the finished blocks' gains.
    gains: u32,
    count: u16,
}

impl LessonScores {
    /// The scores so far.
    pub fn count(&self) -> u16 {
        self.count
    }

    /// Adds one of `all` scores, and after the last gives the gain, with 16 fraction bits. `typical`
    /// is the mean score in training.
    pub fn add(&mut self, score: Score, all: u16, typical: Score) -> Option<u32> {
        let blocks = (all / BLOCK).max(1);
        let (len, mut score) = ((all / blocks).max(1), score.to_bits());
        for slot in &mut self.highest {
            (*slot, score) = (score.max(*slot), score.min(*slot));
        }
        self.rest = self.rest.saturating_add(score / u32::from(len));
        self.count = self.count.saturating_add(1);
        if self.count.is_multiple_of(len) && self.count / len <= blocks {
            let (mean, peak) = self.mean_and_peak(len.into());
            let gains = self.gains.saturating_add(gain(typical, mean, peak));
            *self = Self { gains, count: self.count, ..Self::default() };
        }
        (self.count >= all).then_some(self.gains / u32::from(blocks))
    }

    fn mean_and_peak(&self, len: u32) -> (u32, u32) {
        let [suspects @ .., others_peak] = self.highest;
        let (mut mean, mut peak) =
            (self.rest.saturating_add(others_peak / len.max(1)), others_peak);
        // In a very short lesson the others are too few to judge by.
        let limit =
            if len > 2 * SUSPECTS as u32 { others_peak.saturating_mul(KNOCK) } else { u32::MAX };
        for suspect in suspects {
            let score = if suspect > limit { others_peak } else { suspect };
            (mean, peak) = (mean.saturating_add(score / len.max(1)), peak.max(score));
        }
        (mean, peak)
    }
}

/// A few windows give their mean far better than their tail, so the threshold keeps its trained
/// ratio to the mean; but it stays a quarter above the block's highest score, since one normal
/// window in 21 passes the highest of 20.
fn gain(typical: Score, mean: u32, peak: u32) -> u32 {
    // Scores and gains have 16 fraction bits. A typical score is under 1.0, so it can take 16 more.
    let by_mean = (typical.to_bits().min(0xffff) << 16) / mean.max(1);
    // Their product has 32, so the gain that brings the peak to 4/5 is 2^32 · 4/5 over it.
    let by_peak = u32::MAX / 5 * 4 / peak.max(1);
    by_mean.min(by_peak).clamp(1, MAX_GAIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// To one decimal, for a model whose typical score is half of its threshold.
    fn threshold_of(scores: &[f32]) -> f32 {
        let (mut kept, typical) = (LessonScores::default(), Score::from_bits(1 << 15));
        let add = |score: &f32| {
            kept.add(Score::from_bits((score * 65536.0) as u32), scores.len() as u16, typical)
        };
        let gains = Vec::from_iter(scores.iter().map(add));
        assert_eq!(gains.iter().flatten().count(), 1);
        (655_360.0 / gains.last().unwrap().unwrap() as f32).round() / 10.0
    }

    #[test]
    fn the_mean_or_the_peak_decides_whichever_asks_for_more() {
        assert_eq!(threshold_of(&[3.0, 4.0, 2.0, 3.0, 3.0, 3.0, 3.0, 3.0, 4.0, 2.0]), 6.0);
        assert_eq!(threshold_of(&[1.0, 5.0, 4.0, 1.0, 4.0, 1.0, 8.0, 1.0, 1.0, 1.0]), 10.0);
        assert_eq!(threshold_of(&[1.0, 16.0]), 20.0);
    }

    #[test]
    fn a_knock_counts_as_the_highest_ordinary_score() {
        assert_eq!(threshold_of(&[1.0, 2.0, 1.0, 65_536.0, 900.0, 7.0, 1.0, 1.0, 1.0, 1.0]), 2.8);
    }

    #[test]
    fn high_scores_in_a_long_lesson_hardly_count() {
        let mut scores = vec![1.0; 2019];
        scores[700..710].fill(50.0);
        assert_eq!(threshold_of(&scores), 2.0);
    }
}
