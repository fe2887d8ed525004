//! How far one window has risen above its state, and which level that would be if it lasted.
//!
//! A rise always counts from the training or the lesson. Nothing here follows the machine.

use crate::features::{LOG_ONE, log2};
use crate::level::{Level, Rise};
use crate::model::Model;
use crate::score::observation::Kind;
use crate::search::{Departure, Match};
use crate::verdict::{Cause, Score};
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
    /// Whether the machine is at a warning already.
    is_warned: bool,
}

impl Worst {
    /// For a window of a machine that is at this `level`.
    pub fn new(level: Level) -> Self {
        Self { is_warned: level >= Level::Warning, ..Self::default() }
    }

    /// Whether anything has risen as far as a band does at danger.
    pub fn is_gross(&self) -> bool {
        self.finding.rise >= in_decibels(BAND[1])
    }

    /// Takes in an anomalous window with this `score` and `cause`.
    #[inline(never)]
    pub fn add_anomaly(&mut self, model: &Model, found: &Match, score: Score, cause: Cause) {
        if model.measures_vibration {
            let counts = |kind, may_have_risen| match kind {
                Kind::RMS | Kind::VELOCITY | Kind::BAND | Kind::ENVELOPE => may_have_risen,
                Kind::PEAK | Kind::KURTOSIS => false,
                _ => true,
            };
            return found.unusual(counts, |index, departure| {
                // It counts from what nine normal windows in ten stay below.
                let rise = departure.distance.saturating_sub(departure.range / 3);
                match departure.kind {
                    Kind::RMS | Kind::VELOCITY => self.add_rise(Some(index as u16), rise, OVERALL),
                    Kind::BAND => self.add_rise(Some(index as u16), rise, BAND),
                    // An envelope's scatter is mostly the noise of its few bins, which the votes average out.
                    Kind::ENVELOPE => self.add_rise(
                        Some(index as u16),
                        departure.distance.saturating_sub(departure.range / 8),
                        BAND,
                    ),
                    _ => self.add_reading(index as u16, departure),
                }
            });
        }
        for index in cause.features() {
            found.departure(index.into()).into_iter().for_each(|it| self.add_reading(index, it));
        }
        // Readings that belong together may part while each stays in its range. Only the score shows
        // that: it is the square of a distance, and four times the threshold's is a warning.
        let parted = (log2(score.to_bits().into()) - 16 * LOG_ONE) / 2 - LOG_ONE;
        self.add_rise(None, parted.min(BAND[0]), BAND);
    }

    /// What is no amplitude counts either way, in units of its own normal range.
    #[inline(never)]
    fn add_reading(&mut self, index: u16, Departure { distance, range, .. }: Departure) {
        let log = |length: i32| log2(length.unsigned_abs().max(1).into());
        self.add_rise(Some(index), log(distance) - log(range), BAND);
    }

    /// Takes in the model's absolute limits, and tells whether any is passed. They hold for the
    /// features as `measured`, if that has any.
    #[inline(always)]
    pub fn add_bounds(
        &mut self,
        model: &Model,
        found: &Match,
        centres: &[i32],
        measured: &[i32],
    ) -> bool {
        let mut is_passed = false;
        for bound in model.contents.bounds.iter() {
            let index = usize::from(bound.feature);
            let Some((distance, centre)) = found.distance(index).zip(centres.get(index)) else {
                continue;
            };
            let level =
                bound.level(measured.get(index).map_or(centre.saturating_add(distance), |&it| it));
            is_passed |= level > Level::Normal;
            if level > self.finding.level {
                (self.finding.level, self.feature) = (level, Some(bound.feature));
            }
        }
        is_passed
    }

    #[inline(never)]
    fn add_rise(&mut self, feature: Option<u16>, rise: i32, [warning, danger]: [i32; 2]) {
        // A warning ends a third below where it began, or slow wear would cross it for weeks.
        let warning = if self.is_warned { warning - warning / 3 } else { warning };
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
