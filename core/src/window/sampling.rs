//! What a model expects from the sensor.

use serde::{Deserialize, Serialize};

use super::channel::Channel;
use crate::encoding::Records;
use crate::error::{Error, require};

/// The most channels that a model can have.
pub const MAX_CHANNELS: usize = 1 << 14;
/// The most samples in a window, over all its channels.
pub const MAX_SAMPLES: usize = 1 << 22;

/// The channels, and how their samples are cut into windows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampling<'a> {
    /// The readings in one sample.
    pub channel_count: u16,
    /// UTF-8 names, each followed by a line feed. Empty if the channels have none.
    pub names: &'a [u8],
    /// Each channel's offset and step.
    #[serde(borrow)]
    pub channels: Records<'a, Channel, 6>,
    /// Samples a second, if known.
    pub rate_hz: Option<f32>,
    /// The sensor's range when the training data was recorded, if known.
    pub full_scale: Option<f32>,
    /// The samples in a window.
    pub window: u16,
    /// The samples from one window's start to the next.
    pub hop: u32,
}

impl<'a> Sampling<'a> {
    #[inline(always)]
    pub(crate) fn check(&self) -> Result<(), Error> {
        let channels = usize::from(self.channel_count);
        require((1..=MAX_CHANNELS).contains(&channels) && self.hop > 0)?;
        require((1..=MAX_SAMPLES).contains(&(channels * usize::from(self.window))))?;
        let names = self.names.iter().filter(|&&byte| byte == b'\n').count();
        require(self.names.is_empty() || (names == channels && self.names.last() == Some(&b'\n')))?;
        // Compared as bits, to link no float routine: positive and finite.
        let positive = |value: f32| (1..f32::INFINITY.to_bits()).contains(&value.to_bits());
        require(self.rate_hz.is_none_or(positive) && self.full_scale.is_none_or(positive))?;
        self.channels.check(channels, Channel::is_valid)
    }

    /// The channels' names. Text is only validated here, so firmware that never asks saves the code.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.names.split_inclusive(|&byte| byte == b'\n').map(|line| {
            let name = line.strip_suffix(b"\n").unwrap_or(line);
            core::str::from_utf8(name).unwrap_or("?")
        })
    }
}
