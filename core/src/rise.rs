//! How far one window has risen above its state, and which level that would be if it lasted.
//!
//! A rise always counts from the training or the lesson. Nothing here follows the machine.

use crate::features::{Kind, LOG_ONE, log2, log2_each};
use crate::level::{Level, Rise};
use crate::search::{Departure, Match};
use crate::verdict::{Cause, Score};
use crate::watch::Finding;

/// The rises that are a warning and a danger, as logarithms. Maintenance standards step the overall
/// level by 3 to 4 dB a zone. One band of many moves further by chance, and long before the end.
const OVERALL: [i32; 2] = [LOG_ONE / 2, LOG_ONE];
const BAND: [i32; 2] = [LOG_ONE, 3 * LOG_ONE];

/// A rank holds a level above this many bits of a rise.
const RISE_BITS: u32 = 28;

/// The code that only some models run. `plan` says which.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::type_complexity, reason = "each is the signature of one function")]
pub struct Kernels {
    /// Takes in an anomalous window, given its score and its cause.
    pub anomaly: Option<fn(&mut Worst, &Match, Score, &Cause)>,
}

impl Kernels {
    pub const NONE: Self = Self { anomaly: None };
    pub const ALL: Self = Self { anomaly: Some(Worst::add_vibration) };
    /// For a model that measures no vibration.
    pub const READINGS: Self = Self { anomaly: Some(Worst::add_readings) };
}

/// What a window shows, and the feature that shows it most.
#[derive(Clone, Copy)]
pub struct Worst {
    /// That feature's level and then its rise, so that one comparison tells which is worse.
    rank: u32,
    feature: u16,
    /// The greatest rise of any feature, as a logarithm.
    rise: i32,
    /// Whether the machine is at a warning already.
    is_warned: bool,
    /// Whether any absolute limit is passed.
    pub is_bound_passed: bool,
}

impl Worst {
    /// For a window of a machine that is at this `level`.
    pub fn new(level: Level) -> Self {
        let is_warned = level >= Level::Warning;
        Self { rank: 0, feature: Cause::UNUSED, rise: 0, is_warned, is_bound_passed: false }
    }

    pub fn finding(&self) -> Finding {
        Finding { level: self.level(), rise: in_decibels(self.rise) }
    }

    fn level(&self) -> Level {
        Level::from_bits((self.rank >> RISE_BITS) as u8)
    }

    /// The feature that has risen to a warning or more, or else [`Cause::UNUSED`].
    pub fn risen(&self) -> u16 {
        if self.level() >= Level::Warning { self.feature } else { Cause::UNUSED }
    }

    /// Whether anything has risen as far as a band does at danger.
    pub fn is_gross(&self) -> bool {
        self.rise >= BAND[1]
    }

    fn add_vibration(&mut self, found: &Match, _: Score, _: &Cause) {
        let mut rises = Rises::default();
        found.unusual(|index, departure| rises.add(index as u16, departure));
        self.add_rise(rises.overall.1, rises.overall.0, &OVERALL);
        self.add_rise(rises.band.1, rises.band.0, &BAND);
    }

    fn add_readings(&mut self, found: &Match, score: Score, cause: &Cause) {
        // Readings that belong together may part while each stays in its range. Only the score shows
        // that: it is the square of a distance, and four times the threshold's is a warning.
        let parted = (log2(score.to_bits().into()) - 16 * LOG_ONE) / 2 - LOG_ONE;
        let rise = |index: u16| Some((index, beyond_range(&found.departure(index.into())?)));
        for (index, rise) in cause.features().filter_map(rise) {
            self.add_rise(index, rise, &BAND);
        }
        self.add_rise(Cause::UNUSED, parted.min(BAND[0]), &BAND);
    }

    /// Takes in a `feature` whose absolute limits put it at this `level`.
    pub fn add_bound(&mut self, feature: u16, level: Level) {
        self.is_bound_passed |= level > Level::Normal;
        self.rank_feature(feature, level, 0);
    }

    #[inline(never)]
    fn add_rise(&mut self, feature: u16, rise: i32, &[warning, danger]: &[i32; 2]) {
        // A warning ends a third below where it began, or slow wear would cross it for weeks.
        let warning = if self.is_warned { warning - warning / 3 } else { warning };
        let level = match rise {
            ..=0 => return,
            _ if rise >= danger => Level::Danger,
            _ if rise >= warning => Level::Warning,
            _ => Level::Normal,
        };
        self.rise = self.rise.max(rise);
        self.rank_feature(feature, level, (rise as u32).min((1 << RISE_BITS) - 1));
    }

    #[inline(always)]
    fn rank_feature(&mut self, feature: u16, level: Level, rise: u32) {
        let rank = (level as u32) << RISE_BITS | rise;
        if rank > self.rank {
            (self.rank, self.feature) = (rank, feature);
        }
    }
}

/// The greatest rise of each sort, with its feature.
#[derive(Default)]
struct Rises {
    overall: (i32, u16),
    band: (i32, u16),
}

impl Rises {
    #[inline(always)]
    fn add(&mut self, feature: u16, departure: &Departure) {
        let Departure { kind, distance, range, .. } = *departure;
        let rise = if !kind.is_logarithm() {
            beyond_range(departure)
        } else if distance > 0 && !matches!(kind, Kind::PEAK | Kind::KURTOSIS) {
            // It counts from what nine normal windows in ten stay below. An envelope's scatter is mostly
            // the noise of its few bins, which the votes average out.
            let usual = range.unsigned_abs() / if kind == Kind::ENVELOPE { 8 } else { 3 };
            departure.unscale(distance.unsigned_abs().saturating_sub(usual))
        } else {
            return;
        };
        let is_overall = matches!(kind, Kind::RMS | Kind::VELOCITY);
        let most = if is_overall { &mut self.overall } else { &mut self.band };
        if rise > most.0 {
            *most = (rise, feature);
        }
    }
}

/// What is no amplitude counts either way, in units of its own normal range.
#[inline(always)]
fn beyond_range(Departure { distance, range, .. }: &Departure) -> i32 {
    let [distance, range] =
        log2_each([distance.unsigned_abs().into(), range.unsigned_abs().into()]);
    distance - range
}

/// A doubling is 6 dB, or 24 quarters.
pub fn in_decibels(log: i32) -> Rise {
    Rise::from_bits((((log >> 8) * 24) >> 8).clamp(0, u8::MAX.into()) as u8)
}
