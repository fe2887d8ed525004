//! The names of features.

use core::fmt::{self, Display, Formatter};

use super::Model;
use crate::features::Feature;
use crate::rounded::Rounded;

impl Model<'_> {
    /// Names an index of a [`Cause`](crate::Cause): `z 12–16 Hz`, or plain `z` for a sensor fault.
    pub fn feature_name(&self, index: u16) -> impl Display + '_ {
        Name { model: self, index: index.into() }
    }
}

/// Prints a feature's name, or a channel's for the indices that follow the features'.
struct Name<'a> {
    model: &'a Model<'a>,
    index: usize,
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Model { contents, sizes, steps, .. } = self.model;
        let (sampling, per_channel) = (&contents.sampling, sizes.per_channel.max(1));
        let (channel, feature) = match self.index.checked_sub(sizes.features) {
            Some(channel) => (channel, None),
            None => (self.index / per_channel, Some(steps.describe(self.index % per_channel))),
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
            Some(Feature::Velocity) => match sampling.channels.get(channel) {
                Some(channel) if channel.lacks_velocity => f.write_str(" low frequencies"),
                _ => f.write_str(" velocity"),
            },
            Some(Feature::Duration) => f.write_str(" duration %"),
            Some(Feature::Highest) => f.write_str(" highest"),
            Some(Feature::Lowest) => f.write_str(" lowest"),
            Some(Feature::Part { index, count }) => write_part(f, "", index, count),
            Some(Feature::Ripple { index, count }) => write_part(f, " ripple", index, count),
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

/// Such as ` ripple at 25–50 %`.
fn write_part(f: &mut Formatter, what: &str, index: u8, count: u8) -> fmt::Result {
    let percent = |edge: usize| 100 * edge / usize::from(count.max(1));
    f.write_str(what)?;
    write!(f, " at {}–{} %", percent(index.into()), percent(usize::from(index) + 1))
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
