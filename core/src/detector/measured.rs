//! What the detector saw, in the units that an engineer would check. Only firmware that asks links it.

use super::Detector;
use super::coding::expect_len;
use crate::change::Changes;
use crate::error::Error;
use crate::features::{Block, Feature, Velocity};
use crate::format::Contents;
use crate::level::Level;
use crate::model::in_units;
use crate::verdict::{Cause, Status, Verdict};
use crate::window::Channel;

impl<'a> Detector<'a> {
    /// Lends the detector a word for each feature, in which it keeps them as measured. Without it,
    /// it has them as the network took them, rounded to about a thousandth of a deviation.
    pub fn keep_measured(&mut self, room: &'a mut [i32]) -> Result<(), Error> {
        expect_len(room, self.model.feature_count())?;
        self.measured = room;
        Ok(())
    }

    /// Writes the latest window's features as `misfit features` prints them: kurtosis as a ratio,
    /// velocity in mm/s, and all else in the sensor's units. See [`Self::keep_measured`].
    pub fn measured(&self, features: &mut [f32]) -> Result<(), Error> {
        expect_len(features, self.model.feature_count())?;
        for (index, slot) in features.iter_mut().enumerate() {
            let latest = self.latest(index, self.measured);
            *slot = latest.map_or(0.0, |(feature, channel, value)| linear(feature, channel, value));
        }
        Ok(())
    }

    /// The latest window's RMS velocity in mm/s, from 10 to 1,000 Hz or as much of that as the
    /// model's rate and window allow. There is none if the channel was trained without a unit,
    /// before the first window or after a restart, or if the window was clipped or had a sensor fault.
    pub fn velocity(&self, channel: usize) -> Option<f32> {
        let Contents { sampling, .. } = &self.model.contents;
        let (_, word) = self.model.steps.locate(|block| matches!(block, Block::Velocity(_)))?;
        let word = channel.checked_mul(self.model.sizes.state_words)?.checked_add(word)?;
        let log = Velocity::latest(*self.front_end.state.get(word)?)?;
        let channel = sampling.channels.get(channel).filter(|it| !it.lacks_velocity)?;
        Some(linear(Feature::Velocity, channel, log as f32))
    }

    /// What is behind the latest `verdict`'s anomaly, alarm or level: which way and how far those
    /// features are from their means in the nearest state. While the machine stands, they are as it
    /// last ran. A sensor fault has none.
    pub fn changes(&self, verdict: &Verdict) -> Changes {
        let is_explained = verdict.status == Status::Ok
            && (verdict.cause != Cause::NONE || verdict.level > Level::Normal);
        let mut changes = [None; _];
        let moved = self.blame.moved.features().zip(self.blame.distances).filter(|_| is_explained);
        for ((index, distance), slot) in moved.zip(&mut changes) {
            *slot = self.describe(index.into()).map(|(feature, channel)| {
                // Without its offset, which would cost a small change its digits.
                let units = |value| in_units(feature, Channel { offset: 0, ..channel }, value);
                feature.change(index, units(distance as f32) - units(0.0))
            });
        }
        changes
    }

    fn describe(&self, index: usize) -> Option<(Feature, Channel)> {
        let per_channel = self.model.sizes.per_channel;
        let channel = self.model.contents.sampling.channels.get(index.checked_div(per_channel)?)?;
        Some((self.model.steps.describe(index.checked_rem(per_channel)?), channel))
    }

    /// One feature of the latest window, unscaled: as it is in `measured`, or else as the search has it.
    fn latest(&self, index: usize, measured: &[i32]) -> Option<(Feature, Channel, f32)> {
        let (feature, channel) = self.describe(index)?;
        let rounded =
            self.baseline.centres().get(index)?.saturating_add(self.search.distance(index)?);
        Some((feature, channel, measured.get(index).map_or(rounded, |&exact| exact) as f32))
    }
}

/// An unscaled feature in its own units, with any logarithm undone.
fn linear(feature: Feature, channel: Channel, value: f32) -> f32 {
    let value = in_units(feature, channel, value);
    // `exp2f` would link 1.5 KB of 64-bit floats.
    let nepers_per_decibel = core::f32::consts::LN_10 / 20.0;
    match feature {
        // It is a ratio of powers, not of amplitudes.
        Feature::Kurtosis => libm::expf(2.0 * nepers_per_decibel * value),
        _ if feature.is_logarithm() => libm::expf(nepers_per_decibel * value),
        _ => value,
    }
}

/// [`Detector::measured`], but with logarithms in decibels, and less what any context explains.
#[cfg(feature = "internals")]
pub fn features_in_units(detector: &Detector) -> impl Iterator<Item = f32> {
    let measured =
        if detector.model.contents.context.is_present() { &[] } else { &*detector.measured };
    let each = (0..detector.model.feature_count())
        .map_while(move |index| detector.latest(index, measured));
    each.map(|(feature, channel, value)| in_units(feature, channel, value))
}

/// The decibels by which the latest window's RMS or velocity has risen, counted as for its level.
/// It searches the states again, so that no firmware has to keep this.
#[cfg(feature = "internals")]
pub fn overall_rise(detector: &mut Detector) -> f32 {
    use crate::features::Kind;

    detector.search.measure(|| ());
    detector.search.find(detector.baseline.added());
    let (mut found, mut most) = (detector.search.matched(detector.baseline.added()), 0);
    found.cause();
    found.unusual(|_, it| {
        if [Kind::RMS, Kind::VELOCITY].contains(&it.kind) {
            most = most.max(it.unscale((it.distance - it.range / 3).max(0) as u32));
        }
    });
    crate::rise::in_decibels(most).to_f32()
}
