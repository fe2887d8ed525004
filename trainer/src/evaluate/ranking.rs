//! The figures that hold for every threshold: the ROC curve and the areas.

/// How many normal and anomalous windows score at or above each distinct score, highest first.
pub struct Ranking {
    /// Counts of (normal, anomalous), from (0, 0) to the totals.
    steps: Vec<(f64, f64)>,
}

impl Ranking {
    /// Ranks scores, each with whether it is truly anomalous. Both kinds must occur.
    pub fn new<S: Ord + Copy>(scores: impl Iterator<Item = (S, bool)>) -> Option<Self> {
        let mut scores: Vec<(S, bool)> = scores.collect();
        scores.sort_unstable();
        let (mut normal, mut anomalous) = (0.0, 0.0);
        let mut steps = vec![(normal, anomalous)];
        // No threshold can separate equal scores, so they make one step.
        for tied in scores.chunk_by(|a, b| a.0 == b.0).rev() {
            let hits = tied.iter().filter(|(_, anomalous)| *anomalous).count();
            anomalous += hits as f64;
            normal += (tied.len() - hits) as f64;
            steps.push((normal, anomalous));
        }
        (normal > 0.0 && anomalous > 0.0).then_some(Self { steps })
    }

    /// The ROC curve: the share of normal and of anomalous windows over each threshold.
    pub fn curve(&self) -> impl Iterator<Item = (f64, f64)> {
        let (normal, anomalous) = self.totals();
        self.steps.iter().map(move |step| (step.0 / normal, step.1 / anomalous))
    }

    /// The area under the curve: the chance that an anomalous window outscores a normal one.
    pub fn auc(&self) -> f64 {
        let (normal, anomalous) = self.totals();
        let trapezoids = self.steps.array_windows().map(|[a, b]| (b.0 - a.0) * (a.1 + b.1) / 2.0);
        trapezoids.sum::<f64>() / (normal * anomalous)
    }

    /// The mean precision at the score of each anomalous window, without interpolation.
    pub fn average_precision(&self) -> f64 {
        let precisions = self.steps.array_windows().map(|[a, b]| (b.1 - a.1) * b.1 / (b.0 + b.1));
        precisions.sum::<f64>() / self.totals().1
    }

    fn totals(&self) -> (f64, f64) {
        self.steps[self.steps.len() - 1]
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_areas_equal_their_definitions_with_many_ties() {
        let mut random = ChaCha8Rng::seed_from_u64(3);
        let normal: Vec<u32> = (0..200).map(|_| random.random_range(0..12)).collect();
        let anomalous: Vec<u32> = (0..70).map(|_| random.random_range(5..20)).collect();
        let all = normal.iter().map(|&s| (s, false)).chain(anomalous.iter().map(|&s| (s, true)));
        let ranking = Ranking::new(all).unwrap();

        let from = |scores: &[u32], least| scores.iter().filter(|&&s| s >= least).count() as f64;
        let mean = |of: &dyn Fn(u32) -> f64| anomalous.iter().map(|&s| of(s)).sum::<f64>() / 70.0;
        let auc = mean(&|s| 1.0 - (from(&normal, s) + from(&normal, s + 1)) / 400.0);
        let precision = mean(&|s| from(&anomalous, s) / (from(&anomalous, s) + from(&normal, s)));
        assert!((ranking.auc() - auc).abs() < 1e-12);
        assert!((ranking.average_precision() - precision).abs() < 1e-12);
    }

    #[test]
    fn one_kind_alone_has_no_ranking() {
        assert!(Ranking::new([(1, true), (2, true)].into_iter()).is_none());
    }
}
