//! How far the mean of a vibrating channel may move with nothing wrong.
//!
//! A few minutes of data cannot show how a sensor's offset creeps. Training and lessons both allow this.

use core::ops::Range;

use crate::features::{LEVEL_ONE, LOG_ONE, exp2};
use crate::window::Sampling;

/// The share of its sensor's mean over all axes, in hundredths. For an accelerometer that is 80 mg:
/// a tilt of 5°, and several times the drift of its offset.
const PERCENT_OF_MEAN: u64 = 8;

/// The tolerance of `channel`, in its own steps: 8 % of its sensor's mean, or twice its RMS if that
/// is more, since a microphone has no mean to speak of.
///
/// `level` gives each channel's unscaled level, and `log_rms` is this channel's unscaled RMS.
pub fn offset_tolerance(
    sampling: &Sampling,
    channel: usize,
    level: &dyn Fn(usize) -> i32,
    log_rms: i32,
) -> u32 {
    let mean_in_own_steps = |axis: usize| {
        let (own, other) = (sampling.channels.get(channel)?, sampling.channels.get(axis)?);
        let steps = (level(axis) / LEVEL_ONE).saturating_add(other.offset).unsigned_abs();
        let doublings = i32::from(other.exponent) - i32::from(own.exponent);
        let steps = match doublings.unsigned_abs().min(31) {
            halvings if doublings < 0 => steps >> halvings,
            doublings => steps.saturating_mul(1 << doublings),
        };
        // So that three squares fit 64 bits.
        Some(u64::from(steps.min(1 << 31)))
    };
    let squares = axes(sampling, channel).filter_map(mean_in_own_steps).map(|mean| mean * mean);
    let of_mean = squares.sum::<u64>().isqrt() * PERCENT_OF_MEAN / 100;
    exp2(log_rms.saturating_add(LOG_ONE)).max(of_mean as u32)
}

/// The channels of the sensor that has `channel`: up to three in a row whose names differ in one
/// character, as `accX` and `accY` do, or that have no names.
fn axes(sampling: &Sampling, channel: usize) -> Range<usize> {
    let mut names = sampling.names.split(|&byte| byte == b'\n');
    let (mut axes, mut first) = (0..0, &[][..]);
    for index in 0..usize::from(sampling.channel_count) {
        let name = names.next().unwrap_or_default();
        let differences = first.iter().zip(name).filter(|(a, b)| a != b).count();
        if index > 0 && axes.len() < 3 && name.len() == first.len() && differences <= 1 {
            axes.end = index + 1;
        } else if index > channel {
            break;
        } else {
            (axes, first) = (index..index + 1, name);
        }
    }
    axes
}

#[cfg(all(test, feature = "internals"))]
mod tests {
    use super::*;
    use crate::encoding::{Record, Records};
    use crate::window::Channel;

    fn sampling(channel_count: u16, names: &'static str) -> Sampling<'static> {
        let channel = Channel { offset: 0, exponent: 0, frozen_log2: 0, lacks_velocity: false }
            .emit()
            .to_vec();
        let (names, channels) = (names.as_bytes(), Records::new(channel.leak()));
        let (rate_hz, full_scale) = (None, None);
        Sampling { channel_count, names, channels, rate_hz, full_scale, window: 64, hop: 64 }
    }

    #[test]
    fn axes_are_told_from_other_channels_by_their_names() {
        let named = sampling(7, "ax\nay\naz\nwx\nwy\nwz\ncurrent\n");
        assert_eq!([0, 2, 3, 6].map(|at| axes(&named, at)), [0..3, 0..3, 3..6, 6..7]);
        assert_eq!([1, 3].map(|at| axes(&sampling(4, ""), at)), [0..3, 3..4]);
    }

    #[test]
    fn it_is_a_share_of_gravity_or_twice_the_rms() {
        let level = |axis: usize| [0, 3000, -4000][axis] * LEVEL_ONE;
        let tolerance = |log_rms| offset_tolerance(&sampling(3, ""), 0, &level, log_rms * LOG_ONE);
        assert_eq!([3, 10].map(tolerance), [400, 2048]);
    }
}
