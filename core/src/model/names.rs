//! Features as people want them: by name, and in the sensor's units.

use core::fmt::{self, Display, Formatter};

use crate::features::{Feature, LEVEL_ONE, LOG_ONE};
use crate::format::Contents;
use crate::rounded::Rounded;
use crate::window::Channel;

/// Prints a feature's name, or a channel's for the indices that follow the features'.
pub struct Name<'a> {
    pub contents: &'a Contents<'a>,
    pub index: usize,
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Contents { sampling, recipe, network, .. } = self.contents;
        let per_channel = recipe.features_per_channel(sampling.window).max(1);
        let (channel, feature) = match self.index.checked_sub(network.features()) {
            Some(channel) => (channel, None),
            None => (
                self.index / per_channel,
                Some(recipe.describe(sampling.window, self.index % per_channel)),
            ),
        };
        match sampling.names().nth(channel) {
            Some(name) => f.write_str(name)?,
            None => write!(f, "column {}", channel + 1)?,
        }
        match feature {
            None => Ok(()),
            Some(Feature::Sample(_)) if sampling.window == 1 => Ok(()),
            Some(Feature::Sample(index)) => write!(f, "[{index}]"),
            Some(Feature::Segment { first, last }) => write!(f, "[{first}–{last}]"),
            Some(Feature::Level) => f.write_str(" level"),
            Some(Feature::Rms) => f.write_str(" RMS"),
            Some(Feature::Peak) => f.write_str(" peak"),
            Some(Feature::Kurtosis) => f.write_str(" kurtosis"),
            Some(Feature::Velocity) => f.write_str(" velocity"),
            Some(Feature::Band { frame, low, high, fft_len }) => {
                write_band(f, [low, high], fft_len, sampling.rate_hz)?;
                frame.map_or(Ok(()), |frame| write!(f, " frame {frame}"))
            }
            Some(Feature::Envelope { low, high, fft_len }) => {
                f.write_str(" envelope")?;
                write_band(f, [low, high], fft_len, sampling.rate_hz)
            }
        }
    }
}

fn write_band(
    f: &mut Formatter,
    [low, high]: [u16; 2],
    fft_len: u16,
    rate_hz: Option<f32>,
) -> fmt::Result {
    let bin = rate_hz.unwrap_or(1.0) / f32::from(fft_len);
    let width = f32::from(high.saturating_sub(low)) * bin;
    let edge = |bins: u16| Rounded { value: f32::from(bins) * bin, tolerance: width };
    let unit = if rate_hz.is_some() { "Hz" } else { "per sample" };
    write!(f, " {}–{} {unit}", edge(low), edge(high))
}

/// An unscaled feature in the channel's units; logarithms in decibels relative to one unit.
pub fn in_units(feature: Feature, channel: Channel, value: f32) -> f32 {
    /// 20 · log₁₀ 2.
    const DECIBELS_PER_DOUBLING: f32 = 6.0206;
    let doublings = value / LOG_ONE as f32;
    match feature {
        Feature::Sample(_) => channel.reading(value),
        Feature::Level | Feature::Segment { .. } => channel.reading(value / LEVEL_ONE as f32),
        // It is a ratio of powers, not of amplitudes.
        Feature::Kurtosis => doublings * DECIBELS_PER_DOUBLING / 2.0,
        Feature::Rms
        | Feature::Peak
        | Feature::Band { .. }
        | Feature::Velocity
        | Feature::Envelope { .. } => {
            (doublings + f32::from(channel.exponent)) * DECIBELS_PER_DOUBLING
        }
    }
}
