//! A threshold that the caller states, and the share of false alarms that follows from it.

use anyhow::{Result, ensure};

use super::levels::Calibration;
use super::threshold::{NormalScores, Threshold};

impl Threshold {
    /// The scores that can be made the threshold. A detector's `set_threshold` takes the same.
    pub const LEVELS: std::ops::RangeInclusive<f64> = 0.01..=100.0;

    /// The threshold once today's score `level` is 1.0, whatever the floor. Its share of false
    /// alarms is judged on new `normal` windows if there are any, or else on those of training.
    pub(crate) fn by_hand(&self, level: f64, normal: Option<&NormalScores>) -> Result<Self> {
        ensure!(Self::LEVELS.contains(&level), "the threshold must lie from 0.01 to 100");
        let unseen = normal.filter(|normal| !normal.has_training_data);
        let calibration = unseen.map_or(self.calibration.clone(), |it| Calibration::of(&it.scores));
        Ok(Self {
            false_alarms: share_over(&calibration, level),
            calibration: calibration.relative_to(level),
            floor: (f64::from(self.floor) / level) as f32,
            relearned_from: if unseen.is_some() { 0 } else { self.relearned_from },
            is_by_hand: true,
            ..self.clone()
        })
    }
}

/// The share of windows that scored above `level`, by bisection. A share under one window's is not
/// known, and neither is one over a half, so those are its limits.
fn share_over(calibration: &Calibration, level: f64) -> f64 {
    let most = *Threshold::SHARES.end();
    let (mut low, mut high) = (f64::from(calibration.windows).recip().min(most), most);
    for _ in 0..32 {
        let middle = (low * high).sqrt();
        *(if calibration.exceeded_by(middle) > level { &mut low } else { &mut high }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_over_a_level_is_known_only_within_the_data() {
        let scores = Vec::from_iter((1..=2000).map(|i| -(f64::from(i) / 2001.0).ln()));
        for (level, share) in [(0.1, 0.5), (3.0, (-3.0f64).exp()), (50.0, 1.0 / 2000.0)] {
            let found = share_over(&Calibration::of(&scores), level);
            assert!((found / share - 1.0).abs() < 0.05, "{level}: {found}");
        }
    }
}
