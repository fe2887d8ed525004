//! How far one window has risen above its state, and which level that would be if it lasted.
//!
//! A rise always counts from the training or the lesson. Nothing here follows the machine.

use crate::features::{LOG_ONE, log2};
use crate::level::{Level, Rise};
use crate::model::Model;
use crate::score::observation::Kind;
use crate::search::{Departure, Match};
use crate::verdict::Score;
use crate::watch::Finding;

/// The rises that are a warning and a danger, as logarithms. Maintenance standards step the overall
/// level by 3 to 4 dB a zone. One band of many moves further by chance, and long before the end.
const OVERALL: [i32; 2] = [LOG_ONE / 2, LOG_ONE];
const BAND: [i32; 2] = [LOG_ONE, 3 * LOG_ONE];

/// What a window shows, and the feature that shows it most.
#[derive(Clone, Copy, Default)]
pub struct Worst {
    pub finding: Finding,
    pub feature: Option<u16>,
    /// That feature's rise, as a logarithm.
    rise: i32,
}

impl Worst {
    /// Whether anything has risen as far as a band does at danger.
    pub fn is_gross(&self) -> bool {
        self.finding.rise >= in_decibels(BAND[1])
    }

    /// Takes in an anomalous window with this `score`, whose cause is known.
    #[inline(never)]
    pub fn add_anomaly(&mut self, model: &Model, found: &Match, score: Score) {
        if !model.measures_vibration {
            // A score is the square of a distance, in units of the normal range.
            let rise = (log2(score.to_bits().into()) - 16 * LOG_ONE) / 2;
            return self.add_rise(None, rise, BAND);
        }
        found.unusual(|index, Departure { kind, distance, range }| {
            // It counts from what nine normal windows in ten stay below.
            let (feature, rise) = (Some(index as u16), distance.saturating_sub(range / 3));
            match kind {
                Kind::RMS | Kind::VELOCITY => self.add_rise(feature, rise, OVERALL),
                Kind::BAND | Kind::ENVELOPE => self.add_rise(feature, rise, BAND),
                Kind::PEAK | Kind::KURTOSIS => {}
                // What is no amplitude counts either way, in units of its own normal range.
                _ => {
                    let log = |length: i32| log2(length.unsigned_abs().into());
                    self.add_rise(feature, log(distance) - log(range), BAND);
                }
            }
        });
    }

    /// Takes in the model's absolute limits, and tells whether any is passed.
    #[inline(always)]
    pub fn add_bounds(&mut self, model: &Model, found: &Match, centres: &[i32]) -> bool {
        let mut is_passed = false;
        for bound in model.contents.bounds.iter() {
            let index = usize::from(bound.feature);
            let Some((distance, centre)) = found.distance(index).zip(centres.get(index)) else {
                continue;
            };
            let level = bound.level(centre.saturating_add(distance));
            is_passed |= level > Level::Normal;
            if level > self.finding.level {
                (self.finding.level, self.feature) = (level, Some(bound.feature));
            }
        }
        is_passed
    }

    #[inline(never)]
    fn add_rise(&mut self, feature: Option<u16>, rise: i32, [warning, danger]: [i32; 2]) {
        let level = match rise {
            _ if rise >= danger => Level::Danger,
            _ if rise >= warning => Level::Warning,
            _ => Level::Normal,
        };
        let finding = &mut self.finding;
        if level > finding.level || (level == finding.level && rise > self.rise) {
            (finding.level, self.feature, self.rise) = (level, feature, rise);
        }
        finding.rise = finding.rise.max(in_decibels(rise));
    }
}

/// A doubling is 6 dB, or 24 quarters.
pub fn in_decibels(log: i32) -> Rise {
    Rise::from_bits((((log >> 8) * 24) >> 8).clamp(0, u8::MAX.into()) as u8)
}
