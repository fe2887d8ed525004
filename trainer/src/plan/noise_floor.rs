//! The changes that are no fault, however steady the training data was.
//!
//! A few minutes of data cannot show how a sensor's offset creeps, or how much a healthy machine's
//! vibration varies from day to day. Without a floor, a steadier recording would make a more
//! nervous detector. Each feature has one, and screening, grouping, scaling, the code and the limits
//! all use it.

use misfit_core::internals::features::{Feature, LOG_ONE};
use misfit_core::internals::offset_tolerance;
use ndarray::{ArrayView1, ArrayView2, s};

use super::Plan;
use super::front_end::SHORTEST_RMS;
use super::split::FEWEST_RECORDINGS;
use super::summary::ChannelSummary;
use super::windows::Origin;
use crate::numeric::quantile;

/// A limit usually lies about this many deviations from its mean.
pub const LIMIT_DEVIATIONS: f32 = 4.0;
/// A doubling of an amplitude, in decibels.
const DOUBLING_DB: f64 = 6.02;
/// Vibration may rise by 15 %. It may fall by more, since wear seldom makes a machine quieter.
const RISE_DB: f64 = 1.2;
const FALL_DB: f64 = 2.0;
/// An event may take a twentieth more or less time, or as many samples as a reading may counts.
const DURATION_SHARE: f64 = 0.05;
/// A reading may be off by its last digit, and then by a little more than as much again.
const COUNTS: f64 = 2.5;
/// A constant channel's step is half a count to a count, so a flicker is under half of this.
const CONSTANT_STEPS: f64 = 4.0;
/// Its logarithms rest on rounding noise, and jump by up to three doublings at a flicker.
const CONSTANT_DOUBLINGS: f64 = 4.0;
/// The RMS of a few rows varies by chance by about a doubling, and at a jump by several.
const SHORT_RMS_DOUBLINGS: f64 = 2.0;
/// A drifting channel counts this many times less than a steady one, at most. Without this, SKAB
/// has 40 % false alarms.
const MOST_DRIFT: f64 = 10.0;
/// A smooth channel with less trend than this has come back several times, and so has shown its
/// range. With twice as much, it counts as drifting in full.
const LEAST_TREND: f64 = 0.125;

/// From one recording to the next, a slow reading's level is taken to deviate by this share of it at
/// most. That is about a process sensor's accuracy; a greater difference is another state.
const MOST_OFFSET: f64 = 0.005;

/// What one feature may do without being anomalous.
#[derive(Clone, Copy, Debug)]
pub struct NoiseFloor {
    /// The least distance from a state's mean to its upper limit.
    pub above: f32,
    /// The same to its lower limit.
    pub below: f32,
    /// The least deviation that it is credited with when windows are compared with each other.
    pub deviation: f32,
    /// The deviation of its level from one recording to the next, beyond what each one shows.
    pub offset: f32,
    /// Whether it is the RMS of a fast signal.
    pub is_loudness: bool,
    /// Whether its channel never changed.
    pub is_constant: bool,
}

impl NoiseFloor {
    /// For a feature that may rise by `above` and fall by `below`. Its least deviation is small
    /// enough for both limits to lie well outside the scatter, so the centres see a change first.
    fn fine(above: f64, below: f64) -> Self {
        let (above, below) = (above as f32, below as f32);
        Self {
            above,
            below,
            deviation: above / 6.0,
            offset: 0.0,
            is_loudness: false,
            is_constant: false,
        }
    }

    /// For a feature that may move as it likes within `change`, so its limits are nearly its only judge.
    fn coarse(change: f64) -> Self {
        Self { deviation: change as f32, ..Self::fine(change, change) }
    }

    /// For the RMS of a few rows, which may `rise` so far. It may fall further, since a few readings
    /// can be nearly equal. Its limits alone judge it: in the code its noise would drown the levels.
    fn erratic(rise: f64) -> Self {
        Self { deviation: LIMIT_DEVIATIONS * rise as f32, ..Self::fine(rise, 2.0 * rise) }
    }

    /// For a feature that never moved, and may flicker within `change`. A kind of model without
    /// limits accepts that only if it is a small part of a deviation.
    fn constant(change: f64) -> Self {
        Self { deviation: 3.0 * change as f32, is_constant: true, ..Self::fine(change, change) }
    }

    /// The same for a feature that is thought to have this much more deviation than it showed.
    fn with_unseen(self, deviation: f32) -> Self {
        let [above, below] =
            [self.above, self.below].map(|it| it.max(LIMIT_DEVIATIONS * deviation));
        Self { above, below, deviation: self.deviation.max(deviation), ..self }
    }

    /// The same for a feature that is multiplied by `gain`.
    pub fn times(self, gain: f32) -> Self {
        let [above, below, deviation, offset] =
            [self.above, self.below, self.deviation, self.offset].map(|it| it * gain);
        Self { above, below, deviation, offset, ..self }
    }
}

/// The floor of each column of the unscaled `features`, in its own units. The rows come from `origins`.
pub fn noise_floors(features: ArrayView2<i32>, origins: &[Origin], plan: &Plan) -> Vec<NoiseFloor> {
    let units = plan.units();
    let (level_steps, drifts) = (level_steps(features, plan), drifts(plan));
    let doublings = |count: f64| count * f64::from(LOG_ONE);
    let floor = |index: usize| {
        let (channel, feature) = units.feature(index);
        let summary = &units.summaries[channel];
        let floor = match (units.per_step(index), summary.is_constant()) {
            _ if plan.context.contains(&channel) => NoiseFloor::constant(1.0),
            _ if feature == Feature::Duration => {
                let usual = plan.recipe().event().map_or(1, |event| event.rule().usual);
                let change =
                    doublings((1.0 + DURATION_SHARE.max(COUNTS / f64::from(usual))).log2());
                NoiseFloor::fine(change, change)
            }
            (None, true) => NoiseFloor::constant(doublings(CONSTANT_DOUBLINGS)),
            (None, false) if units.choice.samples_summed_up() < SHORTEST_RMS.into() => {
                let floor = if plan.recipe().event().is_some() {
                    NoiseFloor::coarse
                } else {
                    NoiseFloor::erratic
                };
                floor(doublings(SHORT_RMS_DOUBLINGS))
            }
            (None, false) => {
                NoiseFloor::fine(doublings(RISE_DB / DOUBLING_DB), doublings(FALL_DB / DOUBLING_DB))
            }
            (Some(per_step), true) => NoiseFloor::constant(CONSTANT_STEPS * per_step),
            (Some(per_step), false) => {
                let count_steps = (summary.count / units.channels[channel].step()).max(1.0);
                let last_digit = per_step * COUNTS * f64::from(count_steps);
                match level_steps[channel].filter(|_| feature == Feature::Level) {
                    Some(steps) => NoiseFloor::coarse((per_step * steps).max(last_digit)),
                    None => NoiseFloor::fine(last_digit, last_digit),
                }
            }
        };
        let is_level = feature == Feature::Level
            || (feature == Feature::Sample(0) && units.choice.window == 1);
        let offset = match is_level && units.choice.is_slow && !floor.is_constant {
            true => offset(features.column(index), origins, units.unit_and_zero(index).1),
            false => 0.0,
        };
        let is_loudness = feature == Feature::Rms && !units.choice.is_slow;
        let floor = NoiseFloor { offset, is_loudness, ..floor.with_unseen(offset) };
        match drifts[channel] {
            1.0 => floor,
            drift => {
                let shown = features.column(index).mapv(f64::from).std(0.0);
                floor.with_unseen((shown * (drift * drift - 1.0).sqrt()) as f32)
            }
        }
    };
    (0..features.ncols()).map(floor).collect()
}

/// How much the level of some `values` differs from one recording to the next, beyond their scatter
/// within one. If each recording is flat at a level of its own, so will the next be, and that is normal.
/// A reading of nothing has the value `zero`. Needed by `oil-well` and the trap
/// `what_differs_between_flat_recordings_is_normal`.
fn offset(values: ArrayView1<i32>, origins: &[Origin], zero: f64) -> f32 {
    let (mut levels, mut variances, mut start) = (Vec::new(), Vec::new(), 0);
    for recording in origins.chunk_by(|a, b| a.source == b.source) {
        let own = values.slice(s![start..start + recording.len()]).mapv(f64::from);
        levels.push(own.sum() / own.len() as f64);
        variances.push(own.var(0.0));
        start += recording.len();
    }
    if levels.len() < FEWEST_RECORDINGS {
        return 0.0;
    }
    let between = quantile(levels.array_windows().map(|[a, b]| (a - b).powi(2)), 0.5);
    let level = quantile(levels.iter().map(|level| (level - zero).abs()), 0.5);
    (between - quantile(variances, 0.5)).max(0.0).sqrt().min(MOST_OFFSET * level) as f32
}

/// How many times its deviation so far each channel is expected to show. A temperature that wandered
/// smoothly through the training data has shown only part of its range, and will leave it with
/// nothing wrong. One that went from one level to another has shown two states.
/// Nor does a context drift, or a channel that mostly follows it.
pub fn drifts(plan: &Plan) -> Vec<f64> {
    let units = plan.units();
    let is_explained = |channel: usize| {
        plan.context.contains(&channel)
            || plan.explanation.shares.get(channel).is_some_and(|&it| it > 0.5)
    };
    let drift = |summary: &ChannelSummary| match units.choice.is_slow && !summary.has_levels {
        true => (1.0 / summary.roughness)
            .clamp(1.0, MOST_DRIFT)
            .powf((summary.trend / LEAST_TREND - 1.0).clamp(0.0, 1.0)),
        false => 1.0,
    };
    let varying = units.summaries.iter().filter(|summary| !summary.is_constant());
    let least = varying.map(drift).fold(f64::INFINITY, f64::min);
    let relative = |(channel, summary)| {
        if is_explained(channel) { 1.0 } else { (drift(summary) / least).max(1.0) }
    };
    units.summaries.iter().enumerate().map(relative).collect()
}

/// For each channel of a fast signal, how many of its steps its mean may move. A device that learns
/// by itself allows the same.
fn level_steps(features: ArrayView2<i32>, plan: &Plan) -> Vec<Option<f64>> {
    let median = |channel: usize, wanted: Feature| {
        let per_channel = plan.choice.features_per_channel();
        let mut indices = channel * per_channel..(channel + 1) * per_channel;
        let index = indices.find(|&index| plan.units().feature(index).1 == wanted)?;
        Some(quantile(features.column(index).iter().map(|&value| value.into()), 0.5) as i32)
    };
    let steps = |channel: usize| {
        let log_rms = median(channel, Feature::Rms).filter(|_| !plan.choice.is_slow)?;
        let level = |axis: usize| median(axis, Feature::Level).unwrap_or(0);
        Some(offset_tolerance(&plan.sampling(), channel, &level, log_rms).into())
    };
    (0..plan.channels.len()).map(steps).collect()
}
