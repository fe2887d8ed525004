//! Chooses each channel's offset and step, which put its readings into 16 bits.

use misfit_core::internals::Channel;
use misfit_core::internals::features::Recipe;

use super::Plan;
use super::scaling::Scaling;
use super::summary::ChannelSummary;

/// Training readings span at most this many steps each way, which leaves eight times the room.
const REACH_STEPS: f64 = 4096.0;
/// A reading this many times further out than the usual ones is a glitch, and gets no room.
const GLITCH: f32 = 64.0;
/// A quiet sensor may repeat a reading so many times by chance.
pub const STILL_BY_CHANCE: usize = 32;

/// What the samples are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleUse {
    /// They are the features, and share one unit and one zero, as pixels do.
    SharedUnit,
    /// They are the features.
    Raw,
    /// They go into statistics and spectra.
    Summarised,
}

impl SampleUse {
    pub fn of(recipe: &Recipe, scaling: Scaling) -> Self {
        match scaling {
            _ if !recipe.is_raw() => Self::Summarised,
            Scaling::Unit(_) => Self::SharedUnit,
            Scaling::Standard | Scaling::Common => Self::Raw,
        }
    }
}

/// Each channel's offset and step. `can_freeze` says that rows are successive readings,
/// not separate examples.
pub fn channels(
    summaries: &[ChannelSummary],
    sample_use: SampleUse,
    can_freeze: bool,
) -> Vec<Channel> {
    let largest = summaries.iter().fold(0.0f32, |most, s| most.max(s.max).max(-s.min));
    let finest_count = match summaries.iter().all(|summary| summary.is_whole) {
        true => 1.0,
        false => summaries.iter().fold(1.0f32, |finest, summary| finest.min(summary.count)),
    };
    let channel = |summary: &ChannelSummary| {
        let (centre, step) = match sample_use {
            SampleUse::SharedUnit => (0.0, f64::from(largest) / REACH_STEPS),
            _ if summary.is_constant() => {
                (summary.median, likely_count(summary.median, finest_count) / 2.0)
            }
            _ => (summary.median, step(summary, sample_use, largest)),
        };
        // No step is finer than an `f32` can resolve at the centre.
        let step = step.max(f64::from(centre).abs() / f64::from(1 << 24));
        let limit = f64::from(Channel::MAX_EXPONENT);
        let exponent = if step > 0.0 { step.log2().ceil().clamp(-limit, limit) } else { 0.0 };
        Channel {
            offset: (f64::from(centre) / exponent.exp2()).round() as i32,
            exponent: exponent as i8,
            lacks_velocity: false,
            frozen_log2: if can_freeze && !summary.is_constant() {
                frozen_log2(summary.longest_still)
            } else {
                0
            },
        }
    };
    summaries.iter().map(channel).collect()
}

fn step(summary: &ChannelSummary, sample_use: SampleUse, largest: f32) -> f64 {
    let median = f64::from(summary.median);
    let mut reach = (f64::from(summary.max) - median).max(median - f64::from(summary.min));
    if summary.usual_reach > 0.0 {
        reach = reach.min(f64::from(GLITCH) * f64::from(summary.usual_reach));
    }
    // Steps far finer than the sensor's count would spend room on nothing, and room is what lets a
    // remounted sensor, which feels gravity on another axis, be relearned. So the step
    // grows to a quarter of a count, or until the largest reading of any channel takes half the
    // range, but only while this channel's own reach keeps 64 or 512 steps.
    let by_count = (f64::from(summary.count) / 4.0).min(reach / 64.0);
    let by_room = (f64::from(largest) / (4.0 * REACH_STEPS)).min(reach / 512.0);
    // A pressure that hardly varied can still fall to nothing, and that is no fault of the sensor. So
    // the range takes in zero, while the reach, which is some 4 deviations, keeps 16 steps.
    let to_zero = (median.abs() / f64::from(i16::MAX)).min(reach / 16.0);
    let for_room = if sample_use == SampleUse::Summarised { by_count.max(by_room) } else { 0.0 };
    (reach / REACH_STEPS).max(for_room).max(to_zero)
}

/// The flicker to expect of a channel that never moved: its last decimal, unless the other
/// channels resolve more finely and that decimal is more than half a per cent of the value.
fn likely_count(value: f32, finest_count: f32) -> f64 {
    let decimals = value.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
    0.1f64.powi(decimals as i32).min(f64::from(finest_count.max(value.abs() / 200.0)))
}

/// A channel is frozen after at least eight times its longest stillness in training, and never by
/// chance. 0 means never.
fn frozen_log2(longest_still: usize) -> u8 {
    match (8 * longest_still).max(STILL_BY_CHANCE).next_power_of_two().ilog2() {
        log2 @ ..32 => log2 as u8,
        _ => 0,
    }
}

impl Plan<'_> {
    /// Readings that move by less than a step give equal samples, and the device sees only those. So
    /// a channel whose step is coarser than its sensor's count was still for longer than it seemed.
    pub(super) fn with_rounded_stillness(mut self) -> Self {
        let dataset = self.dataset;
        for (index, (channel, summary)) in self.channels.iter_mut().zip(self.summaries).enumerate()
        {
            if channel.frozen_log2 == 0 || channel.step() <= summary.count {
                continue;
            }
            let stillness = dataset.stretches.iter().flat_map(|stretch| {
                let samples =
                    dataset.rows(stretch.rows.clone()).map(|row| channel.sample(row[index]));
                samples.scan((None, 0), |(last, still), sample| {
                    *still = if last.replace(sample) == Some(sample) { *still + 1 } else { 1 };
                    Some(*still)
                })
            });
            channel.frozen_log2 = frozen_log2(stillness.max().unwrap_or(0));
        }
        self.channel_records = super::record_bytes(&self.channels);
        self
    }
}
