//! The hour of the day, as a channel that no file has. It is always a model's last.

use anyhow::{Context, Result};
use misfit_recordings::{Stamp, Wanted};

/// The channel's name.
pub const HOUR: &str = "hour of the day";

/// From 0 to 24, in the time that the file has.
pub fn hour_at(stamp: Option<Stamp>, source: &str) -> Result<f32> {
    let stamp = stamp.filter(|stamp| stamp.is_date).with_context(|| {
        format!(
            "{source} has no dates, which the {HOUR} is taken from; name their column with --time"
        )
    })?;
    Ok((stamp.seconds.rem_euclid(86_400.0) / 3600.0) as f32)
}

/// What the files must hold of the channels that are `wanted`.
pub fn without_hour(mut wanted: Wanted) -> Wanted {
    let has_hour = wanted.names.pop_if(|name| name == HOUR).is_some();
    wanted.count -= usize::from(has_hour);
    wanted
}
