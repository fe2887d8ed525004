//! What the detector saw, in the units that an engineer would check. Only firmware that asks links it.

use super::Detector;
use super::coding::expect_len;
use crate::change::{Change, Changes};
use crate::error::Error;
use crate::features::{Block, Feature, Velocity};
use crate::format::Contents;
use crate::model::in_units;
use crate::scale::Scale;
use crate::verdict::{Cause, Status, Verdict};
use crate::window::Channel;

/// One feature of the latest window.
struct Latest {
    feature: Feature,
    channel: Channel,
    scale: Scale,
    /// Unscaled.
    value: f32,
    /// Whether scaling has cut it short.
    is_clipped: bool,
}

impl<'a> Detector<'a> {
    /// Lends the detector a word for each feature, in which it keeps them as measured. Without it,
    /// it has them only as the network took them: rounded, and clipped some 32 deviations out.
    pub fn keep_measured(&mut self, room: &'a mut [i32]) -> Result<(), Error> {
        expect_len(room, self.model.feature_count())?;
        self.measured = room;
        Ok(())
    }

    /// Writes the latest window's features as `misfit features` prints them: kurtosis as a ratio,
    /// velocity in mm/s, and all else in the sensor's units. See [`Self::keep_measured`].
    pub fn measured(&mut self, features: &mut [f32]) -> Result<(), Error> {
        expect_len(features, self.model.feature_count())?;
        for (index, slot) in features.iter_mut().enumerate() {
            let latest = self.latest(index);
            *slot = latest.map_or(0.0, |it| linear(it.feature, it.channel, it.value));
        }
        Ok(())
    }

    /// The latest window's RMS velocity in mm/s, from 10 to 1,000 Hz or as much of that as the
    /// model's rate and window allow. There is none if the model was trained without a unit, before
    /// the first window or after a restart, or if the window was clipped or had a sensor fault.
    pub fn velocity(&self, channel: usize) -> Option<f32> {
        let Contents { sampling, .. } = &self.model.contents;
        let (_, word) = self.model.steps.locate(|block| matches!(block, Block::Velocity(_)))?;
        let word = channel.checked_mul(self.model.sizes.state_words)?.checked_add(word)?;
        let log = Velocity::latest(*self.front_end.state.get(word)?)?;
        Some(linear(Feature::Velocity, sampling.channels.get(channel)?, log as f32))
    }

    /// Which way and how far the features of the latest `verdict`'s cause are from what is usual in
    /// the nearest normal state. For a warning, which has no cause, it takes the features that are
    /// furthest in this window. A sensor fault has none.
    pub fn changes(&mut self, verdict: &Verdict) -> Changes {
        let has_cause = verdict.cause != Cause::NONE;
        if verdict.status != Status::Ok || !(has_cause || verdict.warning) {
            return [None; _];
        }
        // Explaining the verdict may have overwritten the reconstruction.
        self.back_end.reconstruct();
        let measurement = self.measure();
        let cause = if has_cause { verdict.cause } else { self.explain(&measurement) };
        self.back_end.write_nearest_state(&measurement);
        cause.0.map(|index| {
            let Latest { feature, channel, scale, value, is_clipped } =
                self.latest(index.into())?;
            let usual = scale.centre as f32 + self.usual(index.into())? as f32;
            let amount = in_units(feature, channel, value) - in_units(feature, channel, usual);
            Some(Change { or_more: is_clipped, ..feature.change(index, amount) })
        })
    }

    fn latest(&mut self, index: usize) -> Option<Latest> {
        let (contents, per_channel) = (&self.model.contents, self.model.sizes.per_channel);
        let (&scaled, &centre) =
            self.back_end.scaled.get(index).zip(self.baseline.centres().get(index))?;
        let scale = Scale { centre, ..contents.scales.get(index)? };
        let is_clipped = matches!(scaled, i16::MIN | i16::MAX);
        let observed =
            self.observed(index).filter(|_| is_clipped).map(|it| it.saturating_add(centre));
        let kept = self.measured.get(index).copied().or(observed).map(|value| value as f32);
        Some(Latest {
            feature: contents
                .recipe
                .describe(contents.sampling.window, index.checked_rem(per_channel)?),
            channel: contents.sampling.channels.get(index.checked_div(per_channel)?)?,
            scale,
            value: kept.unwrap_or_else(|| scale.undo(scaled)),
            is_clipped: kept.is_none() && is_clipped,
        })
    }
}

/// An unscaled feature in its own units, with any logarithm undone.
fn linear(feature: Feature, channel: Channel, value: f32) -> f32 {
    let value = in_units(feature, channel, value);
    let doublings_per_decibel = core::f32::consts::LOG2_10 / 20.0;
    match feature {
        // It is a ratio of powers, not of amplitudes.
        Feature::Kurtosis => libm::exp2f(2.0 * doublings_per_decibel * value),
        _ if feature.is_logarithm() => libm::exp2f(doublings_per_decibel * value),
        _ => value,
    }
}

/// [`Detector::measured`], but with logarithms in decibels.
#[cfg(feature = "internals")]
pub fn features_in_units(detector: &mut Detector) -> impl Iterator<Item = f32> {
    let each = (0..detector.model.feature_count()).map_while(|index| detector.latest(index));
    each.map(|it| in_units(it.feature, it.channel, it.value))
}
