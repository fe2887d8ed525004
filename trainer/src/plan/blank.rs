//! The front end of a model that has no data yet.

use anyhow::{Result, ensure};
use misfit_core::internals::{Channel, MAX_CHANNELS};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Plan, Planner, record_bytes};
use crate::data::{Dataset, MemoryTable, ReadOptions, Source};
use crate::progress::ignore;

/// The noise lasts this long, so that the planner has no reason to shorten its window; but it has
/// no fewer and no more readings than these.
const SECONDS: f64 = 120.0;
const READINGS: std::ops::RangeInclusive<usize> = 1 << 16..=1 << 20;
/// The sensor's range is at most this many steps, which leaves as much room again.
const RANGE_STEPS: f64 = 16_384.0;
/// A fast channel is frozen after this many windows of equal samples. A slow one may rest for days.
const FROZEN_WINDOWS: u32 = 4;

/// What is known of a sensor before it has measured anything.
#[derive(Clone, Debug)]
pub struct SensorFacts {
    /// The channels' names, or none.
    pub names: Vec<String>,
    /// How many channels it has.
    pub channels: usize,
    /// Samples a second.
    pub rate_hz: f32,
    /// The largest reading, either way from zero.
    pub full_scale: f32,
}

impl SensorFacts {
    /// A long recording of noise. Planning on it gives the front end that training would choose.
    pub(crate) fn noise(&self) -> Result<Dataset> {
        let Self { ref names, channels, rate_hz, full_scale } = *self;
        ensure!(
            (1..=MAX_CHANNELS).contains(&channels),
            "a model has from 1 to {MAX_CHANNELS} channels"
        );
        ensure!(names.is_empty() || names.len() == channels, "name all of the channels, or none");
        ensure!(
            [rate_hz, full_scale].iter().all(|number| number.is_normal() && *number > 0.0),
            "the rate and the full scale must be above 0"
        );
        let readings = (SECONDS * f64::from(rate_hz) * channels as f64) as usize;
        let rows = readings.clamp(*READINGS.start(), *READINGS.end()).div_ceil(channels);
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let values =
            Array2::from_shape_simple_fn((rows, channels), || random.random_range(-1.0..1.0));
        let source = Source::memory("noise", MemoryTable { names: Vec::new(), values });
        let options = ReadOptions { rate: Some(rate_hz), ..ReadOptions::default() };
        let mut noise = Dataset::read(&[source], &options, &mut ignore)?;
        (noise.layout.names, noise.layout.full_scale) = (names.clone(), Some(full_scale));
        Ok(noise)
    }
}

impl<'a> Planner<'a> {
    /// The plans for a sensor whose [`SensorFacts::noise`] is the dataset: the best first, then ever
    /// smaller ones. They take no shortcuts, which only real data can show to be harmless.
    pub fn blank(self, full_scale: f32) -> Result<Vec<Plan<'a>>> {
        let limit = f64::from(Channel::MAX_EXPONENT);
        let exponent =
            (f64::from(full_scale) / RANGE_STEPS).log2().ceil().clamp(-limit, limit) as i8;
        let mut plans = self.candidates()?;
        for plan in &mut plans {
            let still = (FROZEN_WINDOWS * u32::from(plan.choice.window)).max(256);
            let frozen_log2 = if plan.choice.is_slow { 0 } else { still.ilog2() as u8 };
            for channel in &mut plan.channels {
                *channel = Channel { offset: 0, exponent, frozen_log2, ..*channel };
            }
            plan.channel_records = record_bytes(&plan.channels);
        }
        Ok(plans)
    }
}
