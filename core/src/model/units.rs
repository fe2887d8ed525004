//! Features in the units that people want.

use crate::features::{Feature, LEVEL_ONE, LOG_ONE, exp2};
use crate::window::Channel;

/// An unscaled feature in the channel's units; logarithms in decibels relative to one unit.
pub fn in_units(feature: Feature, channel: Channel, value: f32) -> f32 {
    /// 20 · log₁₀ 2.
    const DECIBELS_PER_DOUBLING: f32 = 6.0206;
    let doublings = value / LOG_ONE as f32;
    match feature {
        Feature::Sample(_) => channel.reading(value),
        _ if feature.is_level() => channel.reading(value / LEVEL_ONE as f32),
        // In per cent of the usual one. Ten doublings more keep the fraction of a whole number.
        Feature::Duration if cfg!(feature = "events") => {
            exp2((value as i32).saturating_add(10 * LOG_ONE)) as f32 * (100.0 / 1024.0)
        }
        // It is a ratio of powers, not of amplitudes.
        Feature::Kurtosis => doublings * DECIBELS_PER_DOUBLING / 2.0,
        _ => (doublings + f32::from(channel.exponent)) * DECIBELS_PER_DOUBLING,
    }
}
