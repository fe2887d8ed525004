//! What unseen normal windows scored, in a few numbers.

use serde::{Deserialize, Serialize};

use super::{alarm, tail};

/// The shares of normal windows whose score [`Calibration::levels`] records.
const SHARES: [f64; 9] = [0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003, 0.001, 0.0001];

/// What unseen normal windows scored, in few enough bytes to travel with the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The windows that it was measured on.
    pub windows: u32,
    /// The scores that half, a fifth, a tenth and so on of the windows exceeded.
    pub levels: [f32; SHARES.len()],
    /// The mean score, with the highest twentieth capped.
    pub typical: f32,
    /// From 0, if a high score says nothing about the next, to 1, if it always stays high.
    pub persistence: f32,
}

impl Calibration {
    /// Summarises at least one score, in the order of time.
    pub fn of(scores: &[f64]) -> Self {
        let sorted = tail::sorted(scores);
        let cap = tail::level(&sorted, 0.05);
        let typical = scores.iter().map(|score| score.min(cap)).sum::<f64>() / scores.len() as f64;
        Self {
            windows: u32::try_from(scores.len()).unwrap_or(u32::MAX),
            levels: SHARES.map(|share| tail::level(&sorted, share) as f32),
            typical: typical as f32,
            persistence: alarm::persistence(scores, &sorted) as f32,
        }
    }

    /// The same windows, scored against a threshold of what was `threshold`.
    pub fn relative_to(&self, threshold: f64) -> Self {
        let divide = |score: f32| (f64::from(score) / threshold) as f32;
        Self { levels: self.levels.map(divide), typical: divide(self.typical), ..*self }
    }

    /// The score that `share` of the windows exceeded, interpolated on logarithmic axes.
    pub fn exceeded_by(&self, share: f64) -> f64 {
        let upper =
            SHARES.iter().position(|&known| known < share).unwrap_or(SHARES.len() - 1).max(1);
        let [low, high] = [upper - 1, upper].map(|i| f64::from(self.levels[i]).max(1e-9));
        let along = (share / SHARES[upper - 1]).ln() / (SHARES[upper] / SHARES[upper - 1]).ln();
        low * (high / low).powf(along)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_gives_the_levels_between_its_own() {
        let scores = Vec::from_iter((1..100_000).map(|i| -(f64::from(i) / 1e5).ln()));
        let summary = Calibration::of(&scores).relative_to(2.0);
        for share in [0.3, 0.05, 0.03, 0.005, 0.0005] {
            let error = 2.0 * summary.exceeded_by(share) / -share.ln() - 1.0;
            assert!(error.abs() < 0.09, "{share}: {error}");
        }
    }
}
