//! The score that a given share of future normal windows will exceed.

/// The score that `share` of windows like these will exceed. There must be at least one.
pub fn exceeded_by(scores: &[f64], share: f64) -> f64 {
    level(&sorted(scores), share)
}

pub(super) fn sorted(scores: &[f64]) -> Vec<f64> {
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// A new score is equally likely to fall into each of the n + 1 gaps round n old ones, whatever
/// their distribution. So the k-th highest is exceeded k / (n + 1) of the time. Between scores and
/// beyond the highest, the level is the one that keeps its word on average for an exponential tail.
pub(super) fn level(sorted: &[f64], share: f64) -> f64 {
    let count = sorted.len();
    let above = share * (count + 1) as f64;
    if above >= 1.0 {
        let rank = above.floor();
        let [high, low] = [0, 1].map(|next| sorted[count.saturating_sub(rank as usize + next)]);
        return low + rank * ((rank + 1.0) / above - 1.0) * (high - low);
    }
    let top = &sorted[count - (count / 10).max(8).min(count)..];
    let excess = top.iter().map(|score| score - top[0]).sum::<f64>();
    let growth = (top.len() as f64 / above).powf(1.0 / (top.len() - 1).max(1) as f64);
    (top[0] + excess * (growth - 1.0)).max(sorted[count - 1])
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The mean share of exponential scores over a threshold that was set on `count` of them.
    fn achieved(count: usize, share: f64) -> f64 {
        let mut random = ChaCha8Rng::seed_from_u64(4);
        let trials = (0..2000).map(|_| {
            let scores = Vec::from_iter((0..count).map(|_| -random.random::<f64>().ln()));
            (-exceeded_by(&scores, share)).exp()
        });
        trials.sum::<f64>() / 2000.0
    }

    #[test]
    fn the_threshold_keeps_its_word_on_average() {
        for (count, share) in [(150, 0.01), (500, 0.01), (50, 0.2)] {
            assert!((achieved(count, share) / share - 1.0).abs() < 0.1, "{count} {share}");
        }
    }

    #[test]
    fn too_few_scores_still_come_near() {
        assert!((0.007..0.015).contains(&achieved(30, 0.01)));
        assert_eq!(exceeded_by(&[3.0], 0.01), 3.0);
    }
}
