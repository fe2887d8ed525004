//! The mean and the peak of a lesson's scores, without those of a knock.
//!
//! One bump against the machine would otherwise raise the threshold above every real fault.

/// A knock falls into two overlapping windows, and may ring on into a third.
const SUSPECTS: usize = 3;
/// A suspect that scores this many times the mean of the other windows is left out.
const KNOCK: u32 = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct LessonScores {
    /// The highest scores, falling: the suspects, and then the peak of the others.
    highest: [u32; SUSPECTS + 1],
    /// The scores that are not among those, each divided by the lesson's length.
    rest: u32,
}

impl LessonScores {
    /// Adds one of `count` scores.
    pub fn add(&mut self, mut score: u32, count: u16) {
        for slot in &mut self.highest {
            (*slot, score) = (score.max(*slot), score.min(*slot));
        }
        self.rest = self.rest.saturating_add(score / u32::from(count).max(1));
    }

    /// Call it once all `count` scores are in.
    pub fn mean_and_peak(self, count: u16) -> (u32, u32) {
        let count = u32::from(count).max(1);
        let [suspects @ .., mut peak] = self.highest;
        let mut mean = self.rest.saturating_add(peak / count);
        // In a very short lesson the others are too few to judge by.
        let limit = if count > 2 * SUSPECTS as u32 { mean.saturating_mul(KNOCK) } else { u32::MAX };
        let others_peak = peak;
        for suspect in suspects {
            let score = if suspect > limit { others_peak } else { suspect };
            (mean, peak) = (mean.saturating_add(score / count), peak.max(score));
        }
        (mean, peak)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(scores: &[u32]) -> (u32, u32) {
        let (mut kept, count) = (LessonScores::default(), scores.len() as u16);
        scores.iter().for_each(|&score| kept.add(score, count));
        kept.mean_and_peak(count)
    }

    #[test]
    fn ordinary_scores_all_count() {
        assert_eq!(summary(&[100, 500, 200, 100, 300, 100, 900, 100, 200, 100]), (260, 900));
        assert_eq!(summary(&[100, 90_000]), (45_050, 90_000));
    }

    #[test]
    fn a_knock_counts_as_the_highest_ordinary_score() {
        let knocked = [100, 200, 100, u32::MAX, 90_000, 7000, 100, 100, 100, 100];
        assert_eq!(summary(&knocked), (140, 200));
    }
}
